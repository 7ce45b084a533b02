-- Turns a bare Lua state into the one that scripts see. It contains mistakes; it is no defence against malice.
---@type fun(name: string): function?, string?
local find_module = select(1, ...)
---With no name, it lists the topics.
---@type fun(name?: string, raising?: function): any, string?
local open_topic = select(2, ...)
---Whether mewkit ships a `lib` module of this name.
---@type fun(name: string): boolean
local is_shipped = select(3, ...)

-- Most calls end before they have allocated a megabyte, nearly all of it code, so the collector waits that long.
collectgarbage("step", -1024)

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

---@param name string
---@return any
local function load_module(name)
  local chunk, problem = find_module(name)
  if not chunk then
    error(problem, 3)
  end
  local module = chunk(name)
  return module == nil or module
end

-- A shipped module has a stand-in until its first use, so that a script pays only for what it reaches.
---@type table<table, string>
local names = {}
---@type table<table, any>
local modules = setmetatable({}, {
  __index = function(self, stand_in)
    self[stand_in] = load_module(names[stand_in])
    return self[stand_in]
  end,
})
local STAND_IN = {
  __index = function(self, key)
    return modules[self][key]
  end,
  __newindex = function(self, key, value)
    modules[self][key] = value
  end,
  __call = function(self, ...)
    return modules[self](...)
  end,
  __pairs = function(self)
    return pairs(modules[self])
  end,
  __len = function(self)
    return #modules[self]
  end,
}

---@param name string
---@return table
local function deferred(name)
  local stand_in = setmetatable({}, STAND_IN)
  names[stand_in] = name
  return stand_in
end

---@type table<string, any>
local loaded = { mewkit = mewkit }

---@param name string
---@return any
function _G.require(name)
  if loaded[name] == nil then
    loaded[name] = is_shipped(name) and deferred(name) or load_module(name)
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

---@param topics string[]
---@param shipped string[]
return function(topics, shipped)
  for _, name in ipairs(topics) do
    local _ = mewkit[name]
  end
  for _, name in ipairs(shipped) do
    local _ = modules[require(name)]
  end
end
