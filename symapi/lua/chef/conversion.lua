-- Turns the source of a value into the value. A source is what an input draws, and what a literal holds: plain data,
-- before the functions of `map` and `filter` have run. Those run as part of the test, on symbolic values.
local encoding = require "chef.encoding"
local inputs = require "chef.inputs"
local literal = require "chef.literal"
local native = require "chef.native"

local assume, error, get_type, next, type = native.assume, error, literal.get_type, next, type
local unpack = table.unpack or unpack

local conversion = {}

---If set, it is called with each draw inside a test.
---@type fun(input: chef.Input, source: any)?
conversion.on_draw = nil

---If set, it is called whenever the record of an open source has changed.
---@type fun()?
conversion.on_record = nil

---An example may hold any value. One that is no source of its input stays as it is.
---@type table<string, fun(input: chef.Input, source: any): any>
local converters = {}

---@param input chef.Input
---@param source any
---@return any
local function convert(input, source)
  if not input.has_callbacks or not (input.source_types[get_type(source)] or get_type(source) == "open") then
    return source
  end
  return (converters[input.kind](input, source))
end

function converters.mapped(input, source)
  return (input.callback(convert(input.parts[1], source[1])))
end

function converters.lazy(input, source)
  return input.callback(source)
end

function converters.filtered(input, source)
  local value = convert(input.parts[1], source)
  assume((input.callback(value)))
  return value
end

function converters.one_of(input, source)
  if get_type(source) == "choice" then
    assume(input.parts[source[1]])
    return convert(input.parts[source[1]], source[2])
  end
  for i = 1, #input.parts do
    if input.parts[i].source_types[get_type(source)] then
      return convert(input.parts[i], source)
    end
  end
end

function converters.list(input, source)
  local list, length = {}, input.sizes.low
  for index in next, source, nil do
    length = type(index) == "number" and index > length and index or length
  end
  for i = 1, length do
    list[i] = convert(input.parts[1], source[i])
  end
  return list
end

function converters.record(input, source)
  local record = {}
  for i = 1, #input.keys do
    record[input.keys[i]] = convert(input.parts[i], source[input.keys[i]])
  end
  return record
end

---A saved case whose draws no longer suit the test is discarded.
function converters.data(_, draws)
  local data, draw_count = {}, 0
  function data.draw(receiver, input)
    if receiver ~= data then
      error("call it as data:draw(input)", 2)
    end
    local message = inputs.find_error(input, "the argument of data:draw")
    if message or input.kind == "data" then
      error(message or "data:draw cannot draw chef.data()", 2)
    end
    draw_count = draw_count + 1
    local source = draws[draw_count]
    if draws.record then
      source = input:draw()
    else
      assume(draw_count <= draws.n and encoding.encode({input}, {source}))
    end
    if conversion.on_draw then
      conversion.on_draw(input, source)
    end
    if conversion.on_record then
      -- The test may change the source, so the record gets a copy.
      draws.record[draw_count] = literal.decode(literal.encode(source))
      draws.record.n = draw_count
      conversion.on_record()
    end
    return convert(input, source)
  end
  return data
end

---Calls a test's function on the values of some sources.
---@param test chef.Test
---@param sources any[]
---@param count integer that of the sources
function conversion.call_body(test, sources, count)
  local arguments = {}
  for i = 1, count do
    arguments[i] = convert(test.has_callbacks and test.inputs[i] or {}, sources[i])
  end
  test.body(unpack(arguments, 1, count))
end

return conversion
