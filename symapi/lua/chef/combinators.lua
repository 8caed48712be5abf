-- The inputs that are made of other inputs and of the test's own functions. chef.conversion calls those functions.
local inputs = require "chef.inputs"
local literal = require "chef.literal"
local native = require "chef.native"

local error, format, next, type = error, string.format, next, type
local end_span, start_span = native.end_span, native.start_span

local DEFAULT_DEPTH, MAX_DEPTH = 2, 8

local combinators = {}

---@param callback any
---@param what string
---@return function
local function expect_function(callback, what)
  if type(callback) ~= "function" then
    error(format("%s must be a function, and it is a %s", what, type(callback)), 0)
  end
  return callback
end

---@param input chef.Input with one part
---@return any source
local function draw_part(input)
  start_span(input.label, false)
  local source = input.parts[1]:draw()
  end_span()
  return source
end

---The result of a function on each value of an input.
---@param input chef.Input
---@param transform fun(value: any): any
---@return chef.Input
function combinators.mapped(input, transform)
  return inputs.create{
    kind = "mapped", parts = {inputs.expect(input, "the receiver")},
    callback = expect_function(transform, "the argument"),
    format_bounds = function(parts)
      return parts[1] .. ":map(...)"
    end,
    draw = function(self)
      return literal.create_tag("mapped", draw_part(self))
    end,
  }
end

---The values of an input for which a function returns a true value.
---@param input chef.Input
---@param predicate fun(value: any): any
---@return chef.Input
function combinators.filtered(input, predicate)
  return inputs.create{
    kind = "filtered", parts = {inputs.expect(input, "the receiver")}, draw = draw_part,
    callback = expect_function(predicate, "the argument"),
    format_bounds = function(parts)
      return parts[1] .. ":filter(...)"
    end,
  }
end

---A value of an input, or nil.
---@param input chef.Input|string|number|boolean
---@return chef.Input
function combinators.optional(input)
  return inputs.one_of(nil, inputs.to_input(input, "the argument"))
end

---@param input chef.Input
---@param format_bounds fun(parts: string[]): string
---@return chef.Input input
local function set_bounds_format(input, format_bounds)
  input.format_bounds = format_bounds
  return input
end

---@param parts string[]
---@return string
local function get_first_part(parts)
  return parts[1]
end

---A table with keys and values from two inputs.
---@param key chef.Input|string|number|boolean
---@param value chef.Input|string|number|boolean
---@param options? chef.Sizes
---@return chef.Input
function combinators.map(key, value, options)
  key, value = inputs.to_input(key, "the key"), inputs.to_input(value, "the value")
  local map = inputs.map(key, value, options)
  local min_size = map.sizes.low
  -- A key that is a table has no literal, and the source of a converted one may be a table.
  if key.has_callbacks or key.source_types.table or value.has_callbacks then
    map.kind, map.draw = "list", inputs.draw_list
    map = set_bounds_format(combinators.mapped(map, inputs.collect_entries), get_first_part)
  end
  -- An entry with a repeated key or a nil adds nothing.
  return min_size == 0 and map or set_bounds_format(combinators.filtered(map, function(entries)
    local count = 0
    for _ in next, entries, nil do
      count = count + 1
    end
    return count >= min_size
  end), get_first_part)
end

---A value of `base`, or one that `extend` makes of such values, nested up to `max_depth` times.
---@param base chef.Input|string|number|boolean
---@param extend fun(child: chef.Input): chef.Input
---@param options? {max_depth: integer?} 2 by default
---@return chef.Input
function combinators.recursive(base, extend, options)
  local max_depth = inputs.check_options(options, {"max_depth"}, 0).max_depth
  expect_function(extend, "the second argument")
  base = inputs.to_input(base, "the base")
  local input = base
  for _ = 1, inputs.get_optional_integer(max_depth, "max_depth", 0, MAX_DEPTH) or DEFAULT_DEPTH do
    input = inputs.one_of(base, inputs.expect(extend(input), "the result of the second argument"))
  end
  return input
end

---An object whose method `draw` gives a value of any input while the test runs.
---@return chef.Input
function combinators.data()
  return inputs.create{
    kind = "data",
    format_bounds = function()
      return "data()"
    end,
    draw = function()
      return literal.create_open_source(literal.create_tag("draws"))
    end,
  }
end

return combinators
