-- A model's tier, and the density of process that suits it. Owns the state keys `model:*`.
local mewkit = require("mewkit")

local M = {}

---@alias mewkit.Density "MINIMAL"|"LEAN"|"FULL"

---@class mewkit.Model
---@field id? string nil until some event names it.
---@field tier "TRIVIAL"|"STANDARD"|"COMPLEX"
---@field density mewkit.Density

local LEAN_FROM_OPUS = { major = 4, minor = 6 }
-- The first words of other makers' model names.
-- stylua: ignore
local OTHER_FAMILIES = {
  "gpt", "chatgpt", "codex", "gemini", "gemma", "grok", "llama", "codellama", "mistral", "mixtral", "codestral",
  "devstral", "magistral", "deepseek", "qwen", "qwq", "glm", "kimi", "minimax", "nova", "phi", "command", "nemotron",
  "composer",
}

---@param id string Lower case.
---@return boolean
local function is_lean_opus(id)
  local major, rest = id:match("opus[-_. ]?(%d%d?)%f[%D](.*)")
  if not major then
    major, rest = id:match("claude[-_. ](%d%d?)%f[%D](.*)")
  end
  -- More than two digits are a date, not a minor version.
  local minor = rest and tonumber(rest:match("^[-_.](%d%d?)%f[%D]")) or 0
  major = tonumber(major) or 0
  return major > LEAN_FROM_OPUS.major or (major == LEAN_FROM_OPUS.major and minor >= LEAN_FROM_OPUS.minor)
end

---@param id string Lower case.
---@return boolean
local function is_other_makers(id)
  for _, family in ipairs(OTHER_FAMILIES) do
    if id:find("%f[%a]" .. family .. "%f[%A]") then
      return true
    end
  end
  return id:find("%f[%w]o%d%f[%W]") ~= nil
end

---@param id? string
---@return mewkit.Model? model nil when the family is unknown.
local function classify(id)
  local name = (id or ""):lower()
  local is_opus = name:find("opus", 1, true)
  if name:find("haiku", 1, true) then
    return { id = id, tier = "TRIVIAL", density = "MINIMAL" }
  elseif name:find("sonnet", 1, true) then
    return { id = id, tier = "STANDARD", density = "FULL" }
  elseif name:find("%f[%a]fable%f[%A]") or name:find("%f[%a]mythos%f[%A]") or (is_opus and is_lean_opus(name)) then
    return { id = id, tier = "COMPLEX", density = "LEAN" }
  elseif not is_opus and not is_other_makers(name) then
    return nil
  elseif name:find("%-mini%f[%A]") or name:find("%-nano") or name:find("%-lite") then
    return { id = id, tier = "TRIVIAL", density = "FULL" }
  elseif name:find("%-flash") then
    return { id = id, tier = "STANDARD", density = "FULL" }
  end
  return { id = id, tier = "COMPLEX", density = "FULL" }
end

---@param model? mewkit.Model
---@return mewkit.Model
local function with_override(model)
  model = model or { tier = "STANDARD", density = "FULL" }
  model.density = mewkit.config.setting("MEOWKIT_AUTOBUILD_MODE") or model.density
  return model
end

---Works out this agent's model, and remembers it for the events that name none.
---@param event mewkit.Event
---@return mewkit.Model
function M.observe(event)
  local key = "model:" .. (event.agent_id or "")
  local known = mewkit.state.get(key)
  local id = event.model or (known and known.named) or (mewkit.state.get("model:") or {}).named
  local model = classify(id)
    or classify(mewkit.config.setting("MEOWKIT_MODEL_HINT"))
    or { id = id, tier = "STANDARD", density = "FULL" }
  if not (known and known.named == id and known.id == model.id and known.density == model.density) then
    mewkit.state.set(key, { named = id, id = model.id, tier = model.tier, density = model.density })
  end
  return with_override(model)
end

---What model-detector last made of this agent, or failing that of its parent.
---@param event mewkit.Event
---@return mewkit.Model
function M.current(event)
  return with_override(mewkit.state.get("model:" .. (event.agent_id or "")) or mewkit.state.get("model:"))
end

---How firmly checks are held. The model has no say in it: only a person does.
---@return mewkit.Density
function M.density_of_checks()
  return mewkit.config.setting("MEOWKIT_AUTOBUILD_MODE") or "FULL"
end

return M
