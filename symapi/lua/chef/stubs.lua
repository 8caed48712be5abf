-- Replaces the modules and globals of --stub, and modules that the engine lacks, and ends a test that uses one.
-- See interp/lua/puc/support/stubs.c for the operations that have no metamethod.
local call_stack = require "chef.call_stack"
local limits = require "chef.limits"
local native = require "chef.native"

local find, format, getinfo, sub = string.find, string.format, debug.getinfo, string.sub
local error, getmetatable, ipairs, package, select = error, getmetatable, ipairs, package, select
local globals, newproxy, rawequal, rawget, rawset, type = _G, rawget(_G, "newproxy"), rawequal, rawget, rawset, type

-- What the interpreter's errors call a stub.
local KIND = newproxy and "userdata" or "chef.stub"
-- These give a value, for which another stub can stand while a module loads.
local DERIVING = {"add", "sub", "mul", "div", "idiv", "mod", "pow", "unm", "concat", "len", "band", "bor", "bxor",
  "bnot", "shl", "shr"}
-- These decide something, so any result would be a guess.
local DECIDING = {"lt", "le", "pairs", "tostring", "close"}

---What a stub, and each that is derived from it, replaces.
---@class chef.StubOrigin
---@field limit? string the limit that a use is. Without one, a use is an error of --stub
---@field is_pure? boolean whether a call neither changes a table nor calls a function among its arguments

local stubs = {}

---Whether the test file is still loading.
stubs.is_loading = true

---The message that says which stub was used, and where.
---@type string?
stubs.use = nil

local has_stubs = false

---A name of --stub is a global too, until it is required as a module.
---@type table<string, any>
local stubbed_globals = {}

---The limit of the latest stub that has one.
---@type string?
local latest_limit

---@return boolean
local function is_importing()
  return stubs.is_loading or call_stack.is_in_require()
end

---@param name string
---@param origin chef.StubOrigin
local function report_use(name, origin)
  local level, frame = 1, getinfo(1, "Sl")
  while frame and (frame.currentline <= 0 or find(frame.source, "^@/chef/lib/chef")) do
    level = level + 1
    frame = getinfo(level, "Sl")
  end
  local where = frame and format("%s:%d: ", sub(frame.source, 2), frame.currentline) or ""
  if origin.limit then
    native.report_limit(origin.limit)
    error(format("%s%s was used, but Chef has only a stub for %s", where, name, origin.limit), 0)
  end
  stubs.use = stubs.use or format("%s%s was used, but --stub has replaced it", where, name)
  if stubs.is_loading then
    error(stubs.use, 0)
  end
  native.finish_test()
end

---Precedes an operation whose result is another stub.
---@param name string
---@param origin chef.StubOrigin
local function check_derivation(name, origin)
  if not is_importing() then
    report_use(name, origin)
  elseif not native.create_stub then
    limits.report_unsimulated("the stub " .. name)
  elseif call_stack.is_protected(true) and native.report_unmodeled("an error of the stub " .. name)
    and native.draw_integer(0, 1) == 1 then
    error(name .. " has failed", 0)
  end
end

---@param ... any
---@return boolean
local function has_table_or_function(...)
  for i = 1, select("#", ...) do
    local type_name = type((select(i, ...)))
    if type_name == "table" or type_name == "function" then
      return true
    end
  end
  return false
end

---@param name string
---@param origin chef.StubOrigin
---@param fields table? the real fields of a stub that is known to exist
---@param get_container (fun(): any)? returns such a stub, which it stores in the field that this one was read from
---@return any
local function create_stub(name, origin, fields, get_container)
  local stub = native.create_stub and native.create_stub("a decision on the stub " .. name, fields ~= nil)
    or newproxy(true)
  local metatable = getmetatable(stub)
  metatable.__name = KIND
  fields = fields or {}
  metatable.real_fields = fields
  -- A package adds its Lua functions to the table of its C module, and a prelude adds to a host's. Those are real.
  function metatable.__newindex(_, key, value)
    fields[key] = value
    if get_container then
      get_container()[key] = value
    end
  end
  function metatable.__index(_, key)
    if fields[key] ~= nil then
      return fields[key]
    elseif type(key) ~= "string" then
      report_use(name, origin) -- `ipairs` would never end.
    end
    local field_name = name .. "." .. native.mask_symbolic(key)
    check_derivation(field_name, origin)
    return create_stub(field_name, origin, nil, function()
      stub[key] = fields[key] or create_stub(field_name, origin, {})
      return fields[key]
    end)
  end
  function metatable.__call(_, ...)
    check_derivation(name, origin)
    if not origin.is_pure and has_table_or_function(...) then
      limits.report_unsimulated(format("what the stub %s does with its arguments", name))
    end
    return create_stub(name .. "()", origin)
  end
  for _, event in ipairs(DERIVING) do
    metatable["__" .. event] = function()
      check_derivation(name, origin)
      return create_stub(name, origin)
    end
  end
  for _, event in ipairs(DECIDING) do
    metatable["__" .. event] = function()
      report_use(name, origin)
    end
  end
  return stub
end

---@param name string
---@param origin chef.StubOrigin
---@param fields table? the real ones
---@return any
function stubs.create_module(name, origin, fields)
  has_stubs, latest_limit = has_stubs or not origin.limit, origin.limit or latest_limit
  return create_stub(name, origin, fields or {})
end

---@param value any
---@return table? fields those that have been stored, if the value is a stub
function stubs.get_real_fields(value)
  local metatable = type(value) == "userdata" and getmetatable(value)
  return type(metatable) == "table" and rawget(metatable, "real_fields") or nil
end

---@param name string
---@return any
local function load_stub(name)
  if rawequal(rawget(globals, name), stubbed_globals[name]) then
    rawset(globals, name, nil)
  end
  return stubs.create_module(name, {})
end

---@param names string[] globals or modules, each with its submodules
function stubs.install(names)
  for _, name in ipairs(names) do
    if find(name, "^[%a_][%w_]*$") and rawget(globals, name) == nil then
      stubbed_globals[name] = stubs.create_module(name, {})
      rawset(globals, name, stubbed_globals[name])
    end
  end
  local searchers = package.searchers or package.loaders
  local search_preloaded = searchers[1]
  searchers[1] = function(module_name)
    for _, name in ipairs(names) do
      if sub(module_name .. ".", 1, #name + 1) == name .. "." then
        return load_stub
      end
    end
    return search_preloaded(module_name)
  end
end

---Detects an error in which the interpreter rejected a stub by its type alone, which calls no metamethod.
---@param error_value any
function stubs.check_error(error_value)
  if not (has_stubs or latest_limit) or type(error_value) ~= "string" or not find(error_value, KIND, 1, true) then
    return
  elseif has_stubs then
    stubs.use = stubs.use or error_value .. ": that may be a value that --stub has replaced"
  else
    native.report_limit(latest_limit)
  end
end

---Returns the limit that may have caused a failure to load: a decision on a stub, whose outcome was a guess.
---@return chef.Limit?
function stubs.find_load_limit()
  local name = native.get_stub_decision and native.get_stub_decision()
  return name and {name = name, explain = function(message)
    return format("%s (this follows %s; assign that field in a --prelude)", message, name)
  end}
end

return stubs
