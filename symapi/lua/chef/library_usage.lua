-- What the standard library does with its arguments, for chef.inference.
local usage = require "chef.usage"

local add_trait, create, get_part, unify = usage.add_trait, usage.create, usage.get_part, usage.unify
local ipairs, match, rawget, string_library = ipairs, string.match, rawget, string

local PATTERN_FUNCTIONS = {find = true, match = true, gmatch = true, gsub = true}
local NUMBER_RESULTS = {find = true, len = true, byte = true}

local library_usage = {}

---Each returns the results of a function. `arguments` has a usage at any index.
---@type table<string, fun(arguments: chef.Usage[]): chef.Usage[]>
local models = {}

---@param list chef.Usage
---@return chef.Usage element
local function use_as_list(list)
  add_trait(list, "list")
  return get_part(list, "element")
end

function models.ipairs(arguments)
  return {{loop_values = {create("number"), use_as_list(arguments[1])}, traits = {}, parts = {}}}
end

function models.next(arguments)
  add_trait(arguments[1], "iterated")
  return {get_part(arguments[1], "key"), get_part(arguments[1], "element")}
end

function models.pairs(arguments)
  return {{loop_values = models.next(arguments), traits = {}, parts = {}}}
end

function models.unpack(arguments)
  local element = use_as_list(arguments[1])
  add_trait(element, "escaped")
  return {element}
end

function models.type(arguments)
  return {{type_of = arguments[1], traits = {}, parts = {}}}
end

function models.tostring(arguments)
  add_trait(arguments[1], "formatted")
  return {create("string")}
end

function models.tonumber(arguments)
  add_trait(arguments[1], "numeral")
  return {create("number")}
end

function models.assert(arguments)
  add_trait(arguments[1], "tested")
  return arguments
end

function models.print(arguments)
  for i = 1, arguments.n do
    add_trait(arguments[i], "formatted")
  end
  return {}
end

models.error = models.print
models["table.unpack"] = models.unpack

models["table.insert"] = function(arguments)
  unify(use_as_list(arguments[1]), arguments[arguments.n])
  return {}
end

models["table.remove"] = function(arguments)
  return {use_as_list(arguments[1])}
end

models["table.concat"] = function(arguments)
  add_trait(use_as_list(arguments[1]), "formatted")
  return {create("string")}
end

models["table.getn"] = function(arguments)
  use_as_list(arguments[1])
  return {create("number")}
end

models["table.sort"] = function(arguments)
  local element = use_as_list(arguments[1])
  unify(element, get_part(arguments[2], "parameter 1"))
  unify(element, get_part(arguments[2], "parameter 2"))
  return {}
end

models["string.format"] = function(arguments)
  local index = 1
  for conversion in (arguments[1].constant or ""):gmatch("%%[^%a%%]*(.)") do
    index = conversion == "%" and index or index + 1
    add_trait(arguments[index], match(conversion, "[sq%%]") and "formatted" or "number")
  end
  models.print(arguments)
  return {create("string")}
end

---@param name string
---@param arguments chef.Usage[]
---@return chef.Usage[]
local function call_string_function(name, arguments)
  add_trait(arguments[1], "string")
  add_trait(arguments[1], "compared")
  add_trait(arguments[1], "inspected")
  if PATTERN_FUNCTIONS[name] then
    add_trait(arguments[1], "constant_length", usage.find(arguments[2]).traits.constant_length or 0)
  end
  local result = create(NUMBER_RESULTS[name] and "number" or "string")
  -- A constant that the result is compared with must fit the argument.
  return {(name == "lower" or name == "upper" or name == "sub") and arguments[1] or result}
end

---@param name string? that of a global function, or of a field of a global, as "table.insert"
---@param arguments chef.Usage[]
---@return chef.Usage[]? results nil if the function is not known
function library_usage.apply(name, arguments)
  local library, field = match(name or "", "^(%a+)%.(%w+)$")
  if models[name or ""] then
    return models[name](arguments)
  elseif library == "string" and rawget(string_library, field) then
    return call_string_function(field, arguments)
  elseif library == "math" then
    for _, argument in ipairs{arguments[1], arguments[2]} do
      add_trait(argument, "number")
    end
    return {create("number")}
  end
  return nil
end

return library_usage
