-- The generators of a test's arguments.
local literal = require "chef.literal"
local native = require "chef.native"

local byte, char, concat, format = string.byte, string.char, table.concat, string.format
local error, getmetatable, ipairs, pairs = error, getmetatable, ipairs, pairs
local select, setmetatable, tostring, type = select, setmetatable, tostring, type
local floor, max = math.floor, math.max
local draw_float, draw_integer, draw_string = native.draw_float, native.draw_integer, native.draw_string
local end_span, start_span = native.end_span, native.start_span

local DEFAULT_SIZE, MAX_SIZE = 16, 2097152
local INFINITY = 1 / 0
-- Before Lua 5.3 an integer is a double.
local MAX_INTEGER = math.maxinteger or 2 ^ 53
local MIN_INTEGER = math.mininteger or -MAX_INTEGER
local DEFAULT_MIN, DEFAULT_MAX = -2147483648, 2147483647

---The bounds of a length. If max_size was left out, `high` is a default that examples and samples may raise.
---@class chef.SizeBounds
---@field low integer
---@field high integer
---@field is_stated boolean

---@class chef.Input
---@field kind string the name of its generator, or "constant", "mapped" or "filtered"
---@field map fun(self: chef.Input, transform: fun(value: any): any): chef.Input
---@field filter fun(self: chef.Input, predicate: fun(value: any): any): chef.Input
---@field draw fun(self: chef.Input): any returns a source, which chef.conversion turns into the value
---Returns the values that it gives, written like the call that makes it, from the same for its parts and its sizes.
---@field format_bounds fun(parts: string[], sizes: string): string
---@field parts chef.Input[]
---@field label integer that of its spans: the same for two inputs if the draws of one suit the other
---@field sizes? chef.SizeBounds those of a string, a list or a map
---@field alphabet? string
---@field low? number
---@field high? number
---@field allows_nan? boolean
---@field value? any that of a constant
---@field keys? (string|integer)[] those of a record, one for each part
---@field callback? function that of `map` or `filter`
---@field has_callbacks boolean whether its values differ from their sources, or may be discarded
---@field source_types table<string, boolean> what literal.get_type may return for a source
---@field is_tagged? boolean[] for each choice of a one_of, whether its source must say that it is that choice
---@field error? string why its generator has rejected its arguments. It then has no other field
local Input = {__index = {}}

---@class chef.Sizes
---@field min_size? integer 0 by default
---@field max_size? integer 16 by default

---@class chef.StringOptions: chef.Sizes
---@field alphabet? string the bytes to draw from; all 256 by default

---@class chef.Range
---@field min? number
---@field max? number
---@field [1]? number the same as min
---@field [2]? number the same as max

local SHARED_FIELDS = {
  "kind", "draw", "format_bounds", "label", "alphabet", "low", "high", "allows_nan", "value", "keys",
  "callback", "has_callbacks", "source_types", "is_tagged",
}
local SOURCE_TYPES = {
  string = "string", integer = "number", number = "number", boolean = "boolean",
  list = "table", record = "table", map = "table", mapped = "mapped", data = "draws", lazy = "table",
}

local inputs = {MAX_SIZE = MAX_SIZE, methods = Input.__index}

---@type table<string, integer>
local labels, label_count = {}, 0

---@param input chef.Input
---@return table<string, boolean>
local function get_source_types(input)
  if SOURCE_TYPES[input.kind] or input.kind == "constant" then
    return {[SOURCE_TYPES[input.kind] or type(input.value)] = true}
  end
  local types = {}
  for i, part in ipairs(input.parts) do
    types.choice = types.choice or input.is_tagged and input.is_tagged[i] or nil
    for name in pairs(part.source_types) do
      types[name] = true
    end
  end
  return types
end

---@param input table the fields of a chef.Input, but for those that follow from the others
---@return chef.Input
local function new_input(input)
  input.parts = input.parts or {}
  input.source_types, input.has_callbacks = get_source_types(input), input.callback ~= nil or input.kind == "data"
  local part_labels = {}
  for i, part in ipairs(input.parts) do
    if part.kind == "data" then
      error("chef.data() must be an argument of chef.test", 0)
    end
    part_labels[i], input.has_callbacks = tostring(part.label), input.has_callbacks or part.has_callbacks
  end
  local shape = input.format_bounds(part_labels, "")
  if not labels[shape] then
    labels[shape], label_count = label_count, label_count + 1
  end
  input.label = labels[shape]
  return setmetatable(input, Input)
end

inputs.create = new_input

---@param message string
---@return chef.Input invalid a test that is given it fails to load
function inputs.create_invalid(message)
  return setmetatable({error = message}, Input)
end

---Returns a copy whose sizes can grow. Tests may share the original.
---@param input chef.Input
---@return chef.Input
function inputs.copy(input)
  local copy = {}
  for _, name in ipairs(SHARED_FIELDS) do
    copy[name] = input[name]
  end
  copy.parts = {}
  for i, part in ipairs(input.parts) do
    copy.parts[i] = inputs.copy(part)
  end
  local sizes = input.sizes
  copy.sizes = sizes and {low = sizes.low, high = sizes.high, is_stated = sizes.is_stated}
  return setmetatable(copy, Input)
end

---@param source chef.Input
---@param target chef.Input? one that the same code has made
function inputs.copy_sizes(source, target)
  if target and source.sizes and target.sizes then
    target.sizes.high = source.sizes.high
  end
  for i, part in ipairs(target and source.parts or {}) do
    inputs.copy_sizes(part, target.parts[i])
  end
end

---@param input chef.Input
---@param fills_sizes boolean whether to write a max_size that was left out
---@return string
function inputs.describe(input, fills_sizes)
  local parts, options, sizes = {}, {}, input.sizes
  for i, part in ipairs(input.parts) do
    parts[i] = inputs.describe(part, fills_sizes)
  end
  if sizes and sizes.low > 0 then
    options[1] = format("min_size = %d", sizes.low)
  end
  if sizes and (sizes.is_stated or fills_sizes) then
    options[#options + 1] = format("max_size = %d", sizes.high)
  end
  return input.format_bounds(parts, concat(options, ", "))
end

---Returns the most values that one draw of each input takes from the engine.
---@param list chef.Input[]
---@return number
function inputs.count_draws(list)
  local total = 0.0
  for _, input in ipairs(list) do
    if input.kind == "one_of" then
      local largest = 0
      for _, part in ipairs(input.parts) do
        largest = max(largest, inputs.count_draws{part})
      end
      total = total + 1 + largest
    elseif input.sizes then
      total = total + 1 + input.sizes.high * max(inputs.count_draws(input.parts), 1.0)
    else
      total = total + ((input.parts[1] or input.kind == "constant") and inputs.count_draws(input.parts) or 1)
    end
  end
  return total
end

---@param value any
---@return boolean
function inputs.is_input(value)
  return getmetatable(value) == Input
end

---@param value any
---@param what string
---@return string? message nil for a valid input
function inputs.find_error(value, what)
  if not inputs.is_input(value) then
    return format("%s must be an input such as chef.string(), and it is a %s", what, type(value))
  end
  return value.error
end

---Raises an invalid input itself, so that the message keeps the position of its generator's call.
---@param value any
---@param what string
---@return chef.Input
function inputs.expect(value, what)
  local message = inputs.find_error(value, what)
  if message then
    error(inputs.is_input(value) and value or message, 0)
  end
  return value
end

---@param options any
---@param names string[]
---@param positions integer how many unnamed options there may be
---@return table
local function check_options(options, names, positions)
  if options == nil then
    return {}
  elseif type(options) ~= "table" then
    error("the options must be a table, and they are a " .. type(options), 0)
  end
  for key in pairs(options) do
    local known = type(key) == "number" and key >= 1 and key <= positions
    for _, name in ipairs(names) do
      known = known or key == name
    end
    if not known then
      error(format("unknown option %s: the options are %s", tostring(key), concat(names, ", ")), 0)
    end
  end
  return options
end

---@param value any
---@param name string
---@param low integer
---@param high integer
---@return integer?
local function get_optional_integer(value, name, low, high)
  if value ~= nil and not (type(value) == "number" and value >= low and value <= high and value == floor(value)) then
    error(format("%s must be an integer from %s to %s", name, literal.encode(low), literal.encode(high)), 0)
  end
  return value and floor(value)
end

inputs.check_options = check_options
inputs.get_optional_integer = get_optional_integer

---@param options chef.Sizes
---@return chef.SizeBounds
local function get_sizes(options)
  local low = get_optional_integer(options.min_size, "min_size", 0, MAX_SIZE) or 0
  local high = get_optional_integer(options.max_size, "max_size", 0, MAX_SIZE)
  if high and low > high then
    error("min_size is above max_size", 0)
  end
  return {low = low, high = high or max(low, DEFAULT_SIZE), is_stated = high ~= nil}
end

---@param low number
---@param high number
---@return string
local function describe_range(low, high)
  return format("{min = %s, max = %s}", literal.encode(low), literal.encode(high))
end

---@param alphabet any
---@return string ranges as native.draw_string takes them
local function get_byte_ranges(alphabet)
  if alphabet == nil then
    return "\0\255"
  elseif type(alphabet) ~= "string" or alphabet == "" then
    error("alphabet must be a string of at least one byte", 0)
  end
  local member, ranges = {}, {}
  for i = 1, #alphabet do
    member[byte(alphabet, i)] = true
  end
  for code = 0, 255 do
    if member[code] and not member[code - 1] then
      ranges[#ranges + 1] = char(code)
    end
    if member[code] and not member[code + 1] then
      ranges[#ranges + 1] = char(code)
    end
  end
  return concat(ranges)
end

---A string of bytes.
---@param options? chef.StringOptions
---@return chef.Input
function inputs.string(options)
  options = check_options(options, {"min_size", "max_size", "alphabet"}, 0)
  local bounds, ranges, alphabet = get_sizes(options), get_byte_ranges(options.alphabet), options.alphabet
  return new_input{
    kind = "string", sizes = bounds, alphabet = alphabet,
    format_bounds = function(_, sizes)
      local separator = sizes == "" and "" or ", "
      return "string{" .. sizes .. (alphabet and separator .. "alphabet = " .. literal.encode(alphabet) or "") .. "}"
    end,
    draw = function(self)
      return draw_string(self.sizes.low, self.sizes.high, ranges)
    end,
  }
end

---An integer. A bound that is left out is that of 32 bits, unless the other one is past it.
---@param options? chef.Range
---@return chef.Input
function inputs.integer(options)
  options = check_options(options, {"min", "max"}, 2)
  local low = get_optional_integer(options.min or options[1], "min", MIN_INTEGER, MAX_INTEGER)
  local high = get_optional_integer(options.max or options[2], "max", MIN_INTEGER, MAX_INTEGER)
  low = low or (high and high < DEFAULT_MIN and MIN_INTEGER) or DEFAULT_MIN
  high = high or (low > DEFAULT_MAX and MAX_INTEGER) or DEFAULT_MAX
  if low > high then
    error("min is above max", 0)
  end
  return new_input{
    kind = "integer", low = low, high = high,
    format_bounds = function()
      return "integer" .. describe_range(low, high)
    end,
    draw = function()
      return draw_integer(low, high)
    end,
  }
end

---A float. With no bound it may be NaN.
---@param options? chef.Range
---@return chef.Input
function inputs.number(options)
  options = check_options(options, {"min", "max"}, 2)
  local low, high = options.min or options[1], options.max or options[2]
  local nan = low == nil and high == nil
  low, high = low or -INFINITY, high or INFINITY
  if type(low) ~= "number" or type(high) ~= "number" or low ~= low or high ~= high then
    error("min and max must be numbers", 0)
  elseif low > high then
    error("min is above max", 0)
  end
  return new_input{
    kind = "number", low = low, high = high, allows_nan = nan,
    format_bounds = function()
      return "number" .. (nan and "()" or describe_range(low, high))
    end,
    draw = function()
      return draw_float(low, high, nan)
    end,
  }
end

---True or false.
---@return chef.Input
function inputs.boolean()
  return new_input{
    kind = "boolean",
    format_bounds = function()
      return "boolean()"
    end,
    draw = function()
      return draw_integer(0, 1) == 1
    end,
  }
end

---@param value any
---@param what string
---@return chef.Input
local function to_input(value, what)
  local kind = type(value)
  if kind == "nil" or kind == "boolean" or kind == "number" or kind == "string" then
    return new_input{
      kind = "constant", value = value,
      format_bounds = function()
        return literal.encode(value)
      end,
      draw = function()
        return value
      end,
    }
  end
  return inputs.expect(value, what)
end

inputs.to_input = to_input

---Reports whether the type of a source leaves open which of some choices is to convert it.
---@param choices chef.Input[]
---@param choice chef.Input one of them
---@return boolean
local function is_ambiguous(choices, choice)
  for _, other in ipairs(choices) do
    for name in pairs(other ~= choice and (other.has_callbacks or choice.has_callbacks) and other.source_types or {}) do
      if choice.source_types[name] then
        return true
      end
    end
  end
  return choice.source_types.choice == true
end

---One of some inputs and constants, given as arguments or as one list.
---@param ... chef.Input|string|number|boolean|nil|any[]
---@return chef.Input
function inputs.one_of(...)
  local given, count = {...}, select("#", ...)
  if count == 1 and type(given[1]) == "table" and not inputs.is_input(given[1]) then
    given = given[1]
    count = #given
  end
  if count == 0 then
    error("there must be at least one choice", 0)
  end
  local choices, is_tagged = {}, {}
  for i = 1, count do
    choices[i] = to_input(given[i], "choice " .. i)
  end
  for i = 1, count do
    is_tagged[i] = is_ambiguous(choices, choices[i]) or nil
  end
  return new_input{
    kind = "one_of", parts = choices, is_tagged = is_tagged,
    format_bounds = function(parts)
      return "one_of(" .. concat(parts, ", ") .. ")"
    end,
    draw = function(self)
      start_span(self.label, false)
      local index = draw_integer(1, count)
      local source = self.parts[index]:draw()
      end_span()
      return self.has_callbacks and is_tagged[index] and literal.create_tag("choice", index, source) or source
    end,
  }
end

---Draws a length and that many elements. Each has a span, which an element with parts marks itself.
---@param input chef.Input a list or a map
---@return any[]
local function draw_list(input)
  local list, element = {}, input.parts[1]
  start_span(input.label, true)
  for i = 1, draw_integer(input.sizes.low, input.sizes.high) do
    if element.kind == "record" or element.parts[1] then
      list[i] = element:draw()
    else
      start_span(element.label, false)
      list[i] = element:draw()
      end_span()
    end
  end
  end_span()
  return list
end

inputs.draw_list = draw_list

---A list, written chef.list(element, {max_size = 4}) or chef.list{element, max_size = 4}.
---@param element chef.Input|table
---@param options? chef.Sizes
---@return chef.Input
function inputs.list(element, options)
  local positions = 0
  if type(element) == "table" and not inputs.is_input(element) then
    options, positions = element, 1
    element = element[1]
  end
  return new_input{
    kind = "list", parts = {inputs.expect(element, "the element")}, draw = draw_list,
    sizes = get_sizes(check_options(options, {"min_size", "max_size"}, positions)),
    format_bounds = function(parts, sizes)
      return "list(" .. parts[1] .. ", {" .. sizes .. "})"
    end,
  }
end

---A table with these keys, each holding an input or a constant.
---@param fields table<string|integer, chef.Input|string|number|boolean>
---@return chef.Input
function inputs.record(fields)
  if type(fields) ~= "table" or inputs.is_input(fields) then
    error("the fields must be a table of inputs", 0)
  end
  local keys, values = literal.get_literal_keys(fields), {}
  for i, key in ipairs(keys) do
    values[i] = to_input(fields[key], "field " .. tostring(key))
  end
  return new_input{
    kind = "record", keys = keys, parts = values,
    format_bounds = function(parts)
      local bounds = {}
      for i, key in ipairs(keys) do
        bounds[i] = literal.encode_key(key) .. " = " .. parts[i]
      end
      return "record{" .. concat(bounds, ", ") .. "}"
    end,
    draw = function(self)
      local record, parts = {}, self.parts
      start_span(self.label, false)
      for i = 1, #keys do
        record[keys[i]] = parts[i]:draw()
      end
      end_span()
      return record
    end,
  }
end

---@param entries [any, any][]
---@return table map without the entries whose key is nil or NaN
function inputs.collect_entries(entries)
  local map = {}
  for _, entry in ipairs(entries) do
    if entry[1] ~= nil and entry[1] == entry[1] then
      map[entry[1]] = entry[2]
    end
  end
  return map
end

---A table whose sources are its values. combinators.map takes any inputs.
---@param key chef.Input
---@param value chef.Input
---@param options? chef.Sizes
---@return chef.Input
function inputs.map(key, value, options)
  local entry_input = inputs.record{key, value}
  entry_input.format_bounds = function(parts)
    return concat(parts, ", ")
  end
  return new_input{
    kind = "map", parts = {entry_input}, sizes = get_sizes(check_options(options, {"min_size", "max_size"}, 0)),
    format_bounds = function(parts, sizes)
      return "map(" .. parts[1] .. ", {" .. sizes .. "})"
    end,
    draw = function(self)
      return inputs.collect_entries(draw_list(self))
    end,
  }
end

return inputs
