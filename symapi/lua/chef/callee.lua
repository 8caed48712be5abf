-- Finds what MODULE:FUNCTION names, for `chef check`, `chef diff` and their exports.
local errors = require "chef.errors"
local native = require "chef.native"

local find, format, gmatch, match = string.find, string.format, string.gmatch, string.match
local dofile, error, globals, ipairs, rawget, require, type = dofile, error, _G, ipairs, rawget, require, type
local select, unpack = select, table.unpack or unpack

---A function, and the parameters that a test draws for it.
---@class chef.Callee
---@field call function takes the arguments of `constructor`, and then those of `names`
---@field body function the function that has the annotations of `names`
---@field names string[]
---@field constructor? chef.Callee makes the receiver of a method

local callee = {}

---@param value any
---@param owner table? the table that holds it
---@return chef.Callee? nil if the value cannot be called
local function bind(value, owner)
  local body = type(value) == "table" and errors.get_metafield(value, "__call") or value
  if type(body) ~= "function" then
    return nil
  end
  local names = native.get_parameters(body)
  local receiver = body ~= value and value or names[1] == "self" and owner
  if not receiver then
    return {call = body, body = body, names = names}
  end
  return {body = body, names = {unpack(names, 2)}, receiver = receiver, call = function(...)
    return body(receiver, ...)
  end}
end

---A class is a table that is the `__index` of its instances, and that has `new` or can be called.
---@param method chef.Callee
---@param class table
---@return chef.Callee
local function bind_instance(method, class)
  local constructor = rawget(class, "__index") ~= nil and (bind(class.new, class) or bind(class))
  if not constructor or constructor.body == method.body then
    return method
  end
  local count = #constructor.names
  return {body = method.body, names = method.names, constructor = constructor, call = function(...)
    local instance = constructor.call(unpack({...}, 1, count))
    -- A constructor may refuse its arguments by returning nil.
    native.assume(instance)
    return method.body(instance, select(count + 1, ...))
  end}
end

---@param target string MODULE:FUNCTION. The module itself is called if FUNCTION repeats the last part of its name
---@return chef.Callee
function callee.resolve(target)
  local module_name, path = match(target, "^(.+):([^:]+)$")
  if not module_name then
    error(target .. " is neither MODULE:FUNCTION nor the absolute path of a script", 0)
  end
  local module = (find(module_name, "^/") and dofile or require)(module_name)
  for _, root in ipairs{module or {}, globals} do
    local value, owner = root, nil
    for name in gmatch(path, "[^.]+") do
      owner = type(value) == "table" and value or nil
      value = owner and owner[name]
    end
    local found = bind(value, owner)
    if found then
      return owner and found.receiver == owner and bind_instance(found, owner) or found
    end
  end
  return match(module_name, "[^.]*$") == path and bind(module)
    or error(format("%s is not a function of the module %s, nor a global one", path, module_name), 0)
end

return callee
