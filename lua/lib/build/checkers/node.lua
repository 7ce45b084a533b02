-- JavaScript's syntax.

---Node's versions differ on a module in a .js file, so it is told what the text is.
---@param job build.Job
local function prepare(job)
  -- `--check` trips over a byte order mark before a `#!` line, though node runs such a module.
  local source = (job.text or ""):gsub("^\u{feff}", "")
  local text = "\n" .. source
  local looks_like_module = text:find("\n%s?%s?import[%s{*\"']") or text:find("\n%s?%s?export[%s{*]")
  if job.file:find("%.mjs$") or (job.file:find("%.js$") and looks_like_module) then
    job.argv, job.stdin = { job.argv[1], "--check", "--input-type=module" }, source
  end
end

---@param finished mewkit.Finished
---@param job build.Job
---@return build.Error[]?
local function parse(finished, job)
  local line, message = finished.stderr:match(":(%d+)\r?\n"), finished.stderr:match("\n(SyntaxError: [^\r\n]*)")
  if not message then
    return finished.code == 0 and {} or nil
  end
  -- JSX, Flow and decorators are for a bundler to read.
  local text = "\n" .. (job.text or "")
  if
    message:find("'<'", 1, true)
    or text:find("@flow", 1, true)
    or text:find("\n[ \t]*@%a")
    or text:find("<%u?%w*/>")
  then
    job.problem = "node cannot read JSX, Flow or decorators"
    return nil
  end
  return { { path = job.file, line = tonumber(line), message = message } }
end

---@type build.Tool
return {
  unless = "eslint biome oxlint",
  argv = { "node", "--check", "{file}" },
  quick = true,
  prepare = prepare,
  parse = parse,
}
