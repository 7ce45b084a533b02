-- What may be told of a dotenv file in place of its content: the names, and the values that are plainly settings.
local among = require("lib.among")
local has_any = require("lib.files.has-any")
local mewkit = require("mewkit")

local SWITCHES = "true false on off yes no enabled disabled"
local SECRET_NAMES = { "key", "token", "secret", "pass", "pw", "auth", "cred", "salt", "seed", "private", "sig" }
local SECRET_WORDS = "pin puk otp totp code cvv cvc ssn card account"
local TEMPLATES = { ".env.example", ".env.sample", ".env.template", ".env.dist" }
local MOST_NAMES, LONGEST_NUMBER, LARGEST_FILE = 100, 9, 1 << 20

---@param file string
---@return table<string, string>
local function variables_in(file)
  local stat = mewkit.fs.stat(file)
  if not stat or stat.kind ~= "file" or stat.size > LARGEST_FILE then
    return {}
  end
  return mewkit.text.dotenv(mewkit.fs.read(file) or "")
end

---@param name string
---@return boolean
local function is_secret_name(name)
  for word in name:gsub("(%l)(%u)", "%1_%2"):lower():gmatch("%a+") do
    if among(SECRET_WORDS, word) or has_any(word, SECRET_NAMES) then
      return true
    end
  end
  return false
end

---The last line of a pasted key also reads as `NAME=`, with a piece of the key for its name.
---@param name string
---@return boolean
local function is_name(name)
  return #name <= 64 and (name:find("_") ~= nil or (#name <= 20 and (name:upper() == name or name:lower() == name)))
end

---@param file string
---@return string? outline One line for each variable; nil when it has none.
return function(file)
  local templates = { variables_in(file .. ".example") }
  for _, name in ipairs(TEMPLATES) do
    table.insert(templates, variables_in(mewkit.path.join(mewkit.path.parent(file) or ".", name)))
  end
  local lines = {}
  for name, value in pairs(variables_in(file)) do
    local is_setting = (value:find("^%-?%d+%.?%d*$") and #value <= LONGEST_NUMBER) or among(SWITCHES, value:lower())
    for _, template in ipairs(templates) do
      is_setting = is_setting or template[name] == value
    end
    if value ~= "" and (is_secret_name(name) or not is_setting) then
      value = "(hidden)"
    end
    if is_name(name) then
      table.insert(lines, name .. "=" .. mewkit.text.one_line(value, 200))
    end
  end
  table.sort(lines)
  if #lines > 0 then
    return table.concat(lines, "\n", 1, math.min(#lines, MOST_NAMES))
  end
end
