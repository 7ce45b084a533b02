-- Gives a starting session the lie of the land, and clears out the state of sessions long gone.
local mewkit = require("mewkit")
local scripts_in = require("lib.files.package-scripts")

local CONTEXT_FILE = "docs/project-context.md"
local PREFERENCES_FILE = ".meowkit/state/preferences.md"
local TOOLCHAINS = "cargo node bun deno npm pnpm yarn python3 uv go ruby java dotnet php swift make docker"
local NEVER_SHOWN = { node_modules = true, __pycache__ = true, ["session-state"] = true }
local MOST_PREFERENCE_BYTES = 4096
local MOST_SCRIPTS = 12
local MOST_PER_DIRECTORY = 8

---The first entries of a directory that are neither hidden nor ignored, with "…" if there may be more.
---@param directory string Empty, or with a slash at its end.
---@param limit integer
---@return string[]
local function entries(directory, limit)
  local shown = {}
  for index, name in ipairs(mewkit.fs.list(directory) or {}) do
    if #shown >= limit or index > 10 * limit + 50 then
      shown[#shown + 1] = "…"
      break
    elseif name:sub(1, 1) ~= "." and not NEVER_SHOWN[name] and not mewkit.git.is_ignored(directory .. name) then
      local stat = mewkit.fs.stat(directory .. name)
      shown[#shown + 1] = name .. (stat and stat.kind == "directory" and "/" or "")
    end
  end
  return shown
end

---Two levels. The top one comes first, and its directories share the room that is left.
---@param room integer
---@return string?
local function tree(room)
  local top, directories, top_files, lines = entries("", room), {}, {}, {}
  for _, name in ipairs(top) do
    table.insert(name:find("/$") and directories or top_files, name)
  end
  local share = math.min(MOST_PER_DIRECTORY, (room - #top) // math.max(1, #directories))
  for _, directory in ipairs(directories) do
    local inside = share > 0 and entries(directory, share) or {}
    lines[#lines + 1] = mewkit.text.one_line(directory .. "  " .. table.concat(inside, ", "), 300)
  end
  if #top_files > 0 then
    table.insert(lines, mewkit.text.one_line(table.concat(top_files, ", "), 1000))
  end
  if #lines > 0 then
    return "Project tree:\n  " .. table.concat(lines, "\n  ")
  end
end

---@return string?
local function toolchains()
  local found = {}
  for program in TOOLCHAINS:gmatch("%S+") do
    found[#found + 1] = mewkit.process.which(program) and program
  end
  return #found > 0 and "Toolchains on PATH: " .. table.concat(found, ", ") or nil
end

---@return string?
local function package_scripts()
  local lines = {}
  for name, command in pairs(scripts_in(".")) do
    lines[#lines + 1] = ("%s: %s"):format(name, command)
  end
  table.sort(lines)
  local shown = {}
  for index = 1, math.min(#lines, MOST_SCRIPTS) do
    shown[index] = mewkit.text.one_line(mewkit.scrub(lines[index]), 100)
  end
  if #lines > MOST_SCRIPTS then
    table.insert(shown, ("and %d more"):format(#lines - MOST_SCRIPTS))
  end
  return #shown > 0 and "Package scripts:\n  " .. table.concat(shown, "\n  ") or nil
end

---@param path string
---@return string? text nil for a missing or blank file.
local function read_text(path)
  -- A repository may hold a link to any file on the machine.
  local real = mewkit.fs.realpath(path)
  if not (real and mewkit.fs.locate(real).checkout and real:lower():find("%.md$")) then
    return nil
  end
  local text = (mewkit.fs.read(path) or ""):gsub("^\239\187\191", ""):gsub("\r\n", "\n")
  return text:find("%S") and text
end

---@param text string
---@param limit integer Bytes; 0 for all.
---@return string
local function up_to(text, limit)
  local kept = limit > 0 and mewkit.text.cut(text, limit) or text
  return kept .. (#kept < #text and ("\n[cut at %d bytes; read the file for the rest]"):format(limit) or "")
end

---@return string?
local function preferences()
  local text = read_text(PREFERENCES_FILE)
  if not text then
    return nil
  end
  -- The file must not be able to close the tag that marks it as data.
  text = mewkit.scrub(mewkit.text.cut(text, 4 * MOST_PREFERENCE_BYTES)):gsub("<(%s*/?%s*([%a-]+))", function(rest, tag)
    return tag:lower() == "preferences-data" and "&lt;" .. rest
  end)
  local kept = up_to(text, MOST_PREFERENCE_BYTES):gsub("\n$", "")
  return ("%s:\n<preferences-data>\n%s\n</preferences-data>"):format(PREFERENCES_FILE, kept)
end

---@return string?
local function project_context()
  local text, limit = read_text(CONTEXT_FILE), mewkit.config.setting("MEOWKIT_MAX_PROJECT_CONTEXT_BYTES")
  return text and ("%s:\n%s"):format(CONTEXT_FILE, up_to(text, math.floor(limit)))
end

---@param _ mewkit.Event
---@param options table<string, any>
---@return mewkit.Verdict|string|nil
return function(_, options)
  mewkit.state.remove_old(options.keep_days)
  local parts = {}
  parts[#parts + 1] = tree(options.tree_entries)
  parts[#parts + 1] = toolchains()
  parts[#parts + 1] = package_scripts()
  parts[#parts + 1] = preferences()
  parts[#parts + 1] = project_context()
  return table.concat(parts, "\n")
end
