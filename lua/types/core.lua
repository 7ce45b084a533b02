---@meta
-- The general-purpose parts of the `mewkit` module.

---@class mewkit.project_state
local project_state = {}

---@param key string
---@return any value nil when the key has none.
function project_state.get(key) end

---Replaces a value under a lock. Return nil to remove the key.
---@param key string
---@param change fun(old: any): any
---@return any new
---@return string? problem Why it was not saved; `new` is then nil.
function project_state.update(key, change) end

---@param key string
---@param value any nil removes the key.
---@return any value
---@return string? problem
function project_state.set(key, value) end

---The same, for this session alone.
---@class mewkit.state: mewkit.project_state
local state = {}

---Removes the state of other sessions that have been idle for this long.
---@param days number
---@return integer removed
function state.remove_old(days) end

---@class mewkit.fs
local fs = {}

---@param path string
---@return string? content
---@return string? problem
function fs.read(path) end

---@param path string
---@return string? hex SHA-256 of the content.
---@return string? problem
function fs.hash(path) end

---@param path string
---@return boolean
function fs.exists(path) end

---@param path string
---@return { kind: "file"|"directory", size: integer, modified: number }? stat
---@return string? problem
function fs.stat(path) end

---@param directory string
---@return string[]? names Sorted.
---@return string? problem
function fs.list(directory) end

---Where a path lies, in the terms of `event.edits`.
---@param path string
---@return mewkit.Place
function fs.locate(path) end

---Where a path leads once symlinks are followed. It need not exist.
---@param path string
---@return string absolute
function fs.realpath(path) end

---@param path string
---@param content string
---@return true? written
---@return string? problem
function fs.write(path, content) end

---@param path string
---@param content string
---@return true? written
---@return string? problem
function fs.append(path, content) end

---Reads, changes and writes a file under one lock. Return nil to leave it as it is.
---@param path string
---@param change fun(old: string?): string?
---@return true? done
---@return string? problem
function fs.update(path, change) end

---@param path string A file.
---@return true? gone
---@return string? problem
function fs.remove(path) end

---@class mewkit.process
local process = {}

---@class (exact) mewkit.Finished
---@field code? integer nil when it was killed.
---@field stdout string
---@field stderr string
---@field timed_out boolean
---@field truncated boolean A stream went past 1 MiB.

---Runs a program without a shell. `timeout` is 10 seconds by default.
---@param argv string[]
---@param options? { timeout?: number, cwd?: string, stdin?: string, env?: table<string, string> }
---@return mewkit.Finished? finished
---@return string? problem Why it did not start.
function process.run(argv, options) end

---@class (exact) mewkit.Outcome
---@field runs mewkit.Finished[] One for each command, up to the first that timed out.
---@field seconds number
---@field tag? string
---@field problem? string Why the next command did not run.

---Has a detached process run the commands in turn, within one `timeout`. A queue runs one key's commands at a time, and
---these take the place of any with the same key that have not begun.
---@param queue string
---@param key string
---@param commands string[][]
---@param options? { timeout?: number, cwd?: string, stdin?: string, env?: table<string, string>, tag?: string }
---@return boolean? started
---@return string? problem
function process.start(queue, key, commands, options) end

---@param queue string
---@param key string
---@param seconds number The longest to wait.
---@return mewkit.Outcome? outcome Of the last commands started with that key; nil while they wait or run.
function process.wait(queue, key, seconds) end

---@param program string A name on PATH, or a path.
---@return string? path nil when it is not installed.
function process.which(program) end

---@class mewkit.git
local git = {}

---@class (exact) mewkit.GitStatus
---@field branch? string nil when HEAD is detached.
---@field head? string nil before the first commit.
---@field changes { path: string, staged: boolean, unstaged: boolean, untracked: boolean }[]

---@param options? { cwd?: string, every_file?: boolean } `every_file` lists an untracked directory file by file.
---@return mewkit.GitStatus? status
---@return string? problem
function git.status(options) end

---Runs a git command that only reads, such as `{ "log", "-1" }`.
---@param args string[]
---@param options? { cwd?: string, stdin?: string }
---@return string? stdout
---@return string? problem
function git.read(args, options) end

---Whether git ignores the path. A tracked file is never ignored. A last `/` asks about all that a directory holds.
---@param path string
---@return boolean
function git.is_ignored(path) end

---Whether a repository, sound or damaged, has its top here. An empty `.git` is none.
---@param directory string
---@return boolean
function git.is_top(directory) end

---@class mewkit.json
local json = {}

---@param text string
---@param options? { comments?: boolean } `comments` allows comments and trailing commas.
---@return any value
---@return string? problem
function json.decode(text, options) end

---@param value any
---@param options? { pretty?: boolean }
---@return string
function json.encode(value, options) end

---Marks a table to be encoded as an object even when it is empty.
---@param fields? table
---@return table
function json.object(fields) end

---@class mewkit.regex
local regex = {}

---The groups are its list items; one that took no part is "".
---@class mewkit.Match
---@field text string
---@field first integer
---@field last integer
---@field [integer] string

---@param pattern string
---@param text string
---@return boolean
function regex.test(pattern, text) end

---@param pattern string
---@param text string
---@return mewkit.Match?
function regex.find(pattern, text) end

---@param pattern string
---@param text string
---@return mewkit.Match[]
function regex.find_all(pattern, text) end

---@param pattern string
---@param text string
---@param replacement string `${1}` stands for the first group.
---@return string
function regex.replace(pattern, text, replacement) end

---@param text string
---@return string pattern
function regex.escape(text) end

---@class mewkit.glob
local glob = {}

---@param globs string|string[] One that starts with `!` excludes.
---@param path string
---@return boolean
function glob.match(globs, path) end

---@class mewkit.env
local env = {}

---A variable from the environment or a dotenv file; nil when unset or empty.
---@param name string
---@return string?
function env.get(name) end

---An on/off variable of your own. A bad value is reported to the user.
---@param name string
---@param default boolean
---@return boolean
function env.switch(name, default) end

---@class mewkit.config
local config = {}

---@param key? string A dotted key of the config file; nil for all of it.
---@return any
function config.get(key) end

---The checked value of a setting that `mewkit config` lists, or its default.
---@param name string
---@return any
function config.setting(name) end

---Another manifest entry's options, whether or not it is on.
---@param handler string
---@return table<string, any>? options nil when there is no such entry.
function config.options(handler) end

---@class mewkit.log
local log = {}

---@param ... any
function log.info(...) end

---@param ... any
function log.warn(...) end

---@class mewkit.text
local text = {}

---@param content string
---@return string hex SHA-256.
function text.hash(content) end

---The first `limit` bytes at most, cut between characters.
---@param content string
---@param limit integer
---@return string
function text.cut(content, limit) end

---On one line, with an ellipsis where it was cut.
---@param content string
---@param limit integer
---@return string
function text.one_line(content, limit) end

---The YAML fields at the top of a Markdown text; empty when there are none.
---@param content string
---@return table<string, any>? fields
---@return string? problem
function text.front_matter(content) end

---Both parts as they were written, without the fences or a BOM.
---@param content string
---@return string? yaml nil when there is no front matter.
---@return string body
function text.split_front_matter(content) end

---The name from which `word` differs by one slip of the finger, in any letter case.
---@param word string
---@param names string[]
---@return string?
function text.slip_for(word, names) end

---The variables that a dotenv text sets. A bad line is left out.
---@param content string
---@return table<string, string>
function text.dotenv(content) end

---@class mewkit.time
local time = {}

---@return number seconds Since 1970.
function time.now() end

---@return string timestamp Such as "2030-01-31T09:00:00.000Z".
function time.iso() end

---@param timestamp string
---@return number? seconds
---@return string? problem
function time.parse(timestamp) end
