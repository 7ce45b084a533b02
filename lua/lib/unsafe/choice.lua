-- Which of post-write's rules are on: the built-in ones for the mode, with `options.rules` laid over them.
local mewkit = require("mewkit")
local rules = require("lib.unsafe.rules")

local NEW = { level = "WARN", fix = "change it, or tell the user why it is needed" }
local FIELDS = {
  level = "string",
  what = "string",
  fix = "string",
  languages = "string",
  code = "string",
  text = "string",
  words = "table",
  unless = "table",
}

---@param given any What the manifest says of a rule.
---@param base? write.Rule
---@return string? problem
local function problem_with(given, base)
  if type(given) ~= "table" then
    local problem = base and "it must be true, false or a table" or "no built-in rule has that name"
    return not (base and type(given) == "boolean") and problem or nil
  end
  for field, value in pairs(given) do
    if not FIELDS[field] then
      return ("a rule has no field `%s`"):format(field)
    elseif type(value) ~= FIELDS[field] or (FIELDS[field] == "table" and not pcall(table.concat, value)) then
      return ("`%s` must be %s"):format(field, FIELDS[field] == "table" and "a list of texts" or "text")
    elseif (field == "code" or field == "text") and not pcall(mewkit.regex.test, value, "") then
      return ("`%s` is not a valid regex"):format(field)
    end
  end
  if given.level and given.level ~= "BLOCK" and given.level ~= "WARN" then
    return '`level` must be "BLOCK" or "WARN"'
  end
  return not (base or given.code or given.text) and "it needs a regex, in `code` or `text`" or nil
end

---@param given? table<string, boolean|table>
---@param is_strict boolean
---@return write.Rule[] chosen
---@return string? problems For the user. What has one is left as it was.
return function(given, is_strict)
  local known, chosen, problems, is_on = {}, {}, {}, {}
  for _, rule in ipairs(rules.built_in) do
    known[rule.name] = rule
  end
  if given ~= nil and (type(given) ~= "table" or given[1] ~= nil) then
    given, problems[1] = nil, "post-write: options.rules is ignored: write it as { NAME = false, NAME = { ... } }"
  end
  for name, setting in pairs(given or {}) do
    local problem = problem_with(setting, known[name])
    if problem then
      table.insert(problems, ("post-write: `%s` in options.rules is ignored: %s"):format(name, problem))
    elseif type(setting) == "table" then
      local base = known[name] or setmetatable({ name = name, what = name }, { __index = NEW })
      chosen[#chosen + 1], is_on[name] = setmetatable(setting, { __index = base }), false
    else
      is_on[name] = setting
    end
  end
  for name, rule in pairs(known) do
    if is_on[name] or (is_on[name] == nil and (is_strict or not rule.strict)) then
      table.insert(chosen, rule)
    end
  end
  table.sort(problems)
  return chosen, problems[1] and table.concat(problems, "\n")
end
