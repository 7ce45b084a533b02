-- Turns a bare Lua state into the one that scripts see. It contains mistakes; it is no defence against malice.
---@type fun(name: string): function?, string?
local find_module = select(1, ...)
---With no name, it lists the topics.
---@type fun(name?: string, raising?: function): any, string?
local open_topic = select(2, ...)

local error, load, rawset, clock, date, time = error, load, rawset, os.clock, os.date, os.time

---@param ok boolean
---@param ... any
---@return any ...
local function raise_unless(ok, ...)
  if ok then
    return ...
  end
  error((...), 2)
end

-- A binding reports misuse by returning it, so that the error is a plain string with the script's own line.
---@param binding function
---@return function
local function raising(binding)
  return function(...)
    return raise_unless(binding(...))
  end
end

---@type mewkit
local mewkit = setmetatable({}, {
  __index = function(self, name)
    local topic, problem = open_topic(name, raising)
    if topic == nil then
      error(problem, 2)
    end
    rawset(self, name, topic)
    return topic
  end,
  __pairs = function(self)
    for _, name in ipairs(open_topic()) do
      local _ = self[name]
    end
    return next, self
  end,
})

---@type table<string, any>
local loaded = { mewkit = mewkit }

---@param name string
---@return any
function _G.require(name)
  if loaded[name] == nil then
    local chunk, problem = find_module(name)
    if not chunk then
      error(problem, 2)
    end
    local module = chunk(name)
    loaded[name] = module == nil or module
  end
  return loaded[name]
end

function _G.print(...)
  mewkit.log.info(...)
end

function _G.load(chunk, name, _, ...)
  return load(chunk, name, "t", ...)
end

_G.os = {
  clock = clock,
  difftime = os.difftime,
  time = function(fields)
    return fields and time(fields) or math.floor(mewkit.time.now())
  end,
  date = function(format, seconds)
    return date(format, seconds or math.floor(mewkit.time.now()))
  end,
  getenv = function(name)
    return mewkit.env.get(name)
  end,
}
_G.dofile, _G.loadfile, _G.warn = nil, nil, _G.print
