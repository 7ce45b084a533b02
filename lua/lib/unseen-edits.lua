-- Commands that rewrite files which cannot be named, as `git ls-files | xargs sed -i` does.
local among = require("lib.among")
local files = require("lib.files")
local mewkit = require("mewkit")

-- What these print is taken for the project's files.
local LISTINGS =
  { "git ls%-files", "git ls%-tree", "git diff", "git grep", "[ef]?grep", "rg", "ag", "ls", "find", "fd" }
local TEMPORARY = "TMPDIR TMP TEMP RUNNER_TEMP"

---@param command mewkit.Command
---@param path string
---@return mewkit.FileKind
local function kind_of(command, path)
  return files.kind(mewkit.fs.locate(path:find("^%a?:?/") and path or command.cwd .. "/" .. path))
end

---Whether a name comes from a listing, and if so, whether that can hold a file that counts.
---@param command mewkit.Command
---@param write mewkit.ShellWrite
---@param counts fun(kind: mewkit.FileKind): boolean
---@return boolean? counts nil when it is from no listing.
local function listing_counts(command, write, counts)
  local text = write.path:match("^[^$`]*%$%(%s*([^|)]*)") or write.path:match("^[^$`]*`([^|`]*)") or ""
  local only = write.path:match("| *e?grep +['\"]?\\?(%.%w+)%$")
  if only and not counts(files.kind_by_name("a" .. only)) then
    return false
  end
  for _, listing in ipairs(LISTINGS) do
    local rest = (text .. " "):match("^" .. listing .. "( .*)")
    if rest then
      -- What is found or untracked, and then deleted, is most often litter.
      if write.kind == "delete" and (listing:find("^f") or rest:find(" %-o ") or rest:find(" %-%-others ")) then
        return false
      end
      local has_operands, searches = false, among("rg ag", listing) or listing:find("grep$")
      for word in rest:gsub("[\"']", ""):gmatch("%S+") do
        local is_pattern = searches
          and not word:find("^[/$]")
          and not word:find("^[%w_/-]*%*%.%w+$")
          and not mewkit.fs.exists(command.cwd .. "/" .. word)
        if not word:find("^%-") and not is_pattern then
          has_operands = true
          if word:find("[$`]") or counts(kind_of(command, word)) then
            return true
          end
        end
      end
      return not has_operands
    end
  end
end

---Whether the part of a name that is known already shows that it does not count: `/tmp/$name`, `$name.md`.
---@param command mewkit.Command
---@param name string
---@param counts fun(kind: mewkit.FileKind): boolean
---@return boolean
local function is_plainly_free(command, name, counts)
  local directory, extension = name:match("^([^$`]*/)"), name:match("%.%w+$")
  if among(TEMPORARY, name:match("^%${?([%w_]+)")) then
    return true
  elseif directory and (command.cwd .. "/"):find(directory, 1, true) ~= 1 then
    if not counts(kind_of(command, directory .. "any" .. (extension or ""))) then
      return true
    end
  end
  return extension ~= nil
    and (files.is_leftover("any" .. extension) or not counts(files.kind_by_name("a" .. extension)))
end

---@param command mewkit.Command
---@param counts fun(kind: mewkit.FileKind): boolean
---@return boolean
return function(command, counts)
  local git, flags = command.git, " " .. table.concat(command.args, " ", 1, math.min(#command.args, 10))
  if command.program == "patch" or (git and git.subcommand == "apply") then
    local only_looks = flags:find("--check", 1, true)
      or flags:find("--dry-run", 1, true)
      or flags:find("stat ", 1, true)
    return not command.writes[1] and not only_looks
  end
  local in_place = among("sed gsed perl ruby", command.program)
    and (flags:find(" %-[%dnplEr]*i") or flags:find(" %-%-in%-place")) ~= nil
  for _, write in ipairs(command.unnamed_writes) do
    if not is_plainly_free(command, write.path, counts) then
      local listed = listing_counts(command, write, counts)
      if listed or (listed == nil and in_place) then
        return true
      end
    end
  end
  return in_place and not command.writes[1] and not command.unnamed_writes[1]
end
