-- Finds the draws that give a value: the inverse of each input's `draw`.
local literal = require "chef.literal"

local byte, char, find, format = string.byte, string.char, string.find, string.format
local floor, max, number_type = math.floor, math.max, math.type
local ipairs, next, rawget, tostring, type = ipairs, next, rawget, tostring, type

---@class chef.Draw
---@field value number|string
---@field low? number the lower bound of an integer
---@field input? chef.Input the input of a string or a float

---@class chef.Encoding
---@field draws chef.Draw[]
---@field overflows [chef.SizeBounds, integer][] each max_size that was left out and is too low, and the length needed
---@field is_inexact? boolean whether an integer stands for a float, or the reverse

local encoding = {}

---Each adds the draws of a value, or returns why the input cannot give it.
---@type table<string, fun(result: chef.Encoding, input: chef.Input, value: any): string?>
local encoders = {}

---@param result chef.Encoding
---@param input chef.Input
---@param value any
---@return string? mismatch
local function add_value(result, input, value)
  local source_type = literal.get_type(value)
  if not input.source_types[source_type] and input.kind ~= "constant" and input.kind ~= "one_of" then
    return "its type is " .. source_type
  end
  return encoders[input.kind](result, input, value)
end

---@param list any[]
---@param item any
local function append(list, item)
  list[#list + 1] = item
end

---@param result chef.Encoding
---@param sizes chef.SizeBounds
---@param length integer
---@return string? mismatch
local function check_length(result, sizes, length)
  if length < sizes.low then
    return format("its length is %d, and min_size is %d", length, sizes.low)
  elseif length > sizes.high and sizes.is_stated then
    return format("its length is %d, and max_size is %d", length, sizes.high)
  elseif length > sizes.high then
    append(result.overflows, {sizes, length})
  end
end

function encoders.string(result, input, value)
  for i = 1, input.alphabet and #value or 0 do
    local character = char(byte(value, i))
    if not find(input.alphabet, character, 1, true) then
      return format("its byte %s is not in the alphabet", literal.encode(character))
    end
  end
  append(result.draws, {value = value, input = input})
  return check_length(result, input.sizes, #value)
end

function encoders.integer(result, input, value)
  if value ~= floor(value) or value < input.low or value > input.high then
    return "it is no integer from min to max"
  end
  result.is_inexact = result.is_inexact or (number_type and number_type(value) == "float") or 1 / value == -1 / 0
  append(result.draws, {value = floor(value), low = input.low})
end

function encoders.number(result, input, value)
  if not (input.allows_nan or (value >= input.low and value <= input.high)) then
    return "it is not from min to max"
  end
  result.is_inexact = result.is_inexact or (number_type and number_type(value) == "integer")
  append(result.draws, {value = value, input = input})
end

function encoders.boolean(result, _, value)
  append(result.draws, {value = value and 1 or 0, low = 0})
end

function encoders.constant(result, input, value)
  if value ~= input.value and (value == value or input.value == input.value) then
    return "it is none of the listed values"
  end
  result.is_inexact = result.is_inexact or literal.encode(value) ~= literal.encode(input.value)
end

function encoders.mapped(result, input, tag)
  return add_value(result, input.parts[1], tag[1])
end

function encoders.filtered(result, input, value)
  return add_value(result, input.parts[1], value)
end

---Only a run of the test shows which inputs it draws from.
function encoders.data()
end

encoders.lazy = encoders.data

function encoders.one_of(result, input, value)
  if literal.get_type(value) == "choice" then
    append(result.draws, {value = value[1], low = 1})
    return not input.parts[value[1]] and "it names no choice" or add_value(result, input.parts[value[1]], value[2])
  end
  local best, best_penalty, mismatch = nil, 1 / 0, nil
  for index, choice in ipairs(input.parts) do
    local attempt = {draws = {{value = index, low = 1}}, overflows = {}}
    local reason = add_value(attempt, choice, value)
    local penalty = (attempt.is_inexact and 2 or 0) + (attempt.overflows[1] and 1 or 0)
    if not reason and penalty < best_penalty then
      best, best_penalty = attempt, penalty
    elseif not mismatch or choice.kind ~= "constant" and choice.source_types[type(value)] then
      mismatch = reason or mismatch
    end
  end
  if not best then
    return mismatch
  end
  result.is_inexact = result.is_inexact or best.is_inexact
  for _, name in ipairs{"draws", "overflows"} do
    for _, item in ipairs(best[name]) do
      append(result[name], item)
    end
  end
end

function encoders.list(result, input, list)
  -- An element may be nil, and leave a hole.
  local MAX_HOLES, length, count = 65536, input.sizes.low, 0
  for key in next, list, nil do
    if type(key) ~= "number" or key < 1 or key ~= floor(key) then
      return "it has a key that is no index"
    end
    length, count = max(length, key), count + 1
  end
  if length > max(count + MAX_HOLES, input.sizes.high) then
    return "it has a key that is no index"
  end
  append(result.draws, {value = length, low = input.sizes.low})
  local mismatch = check_length(result, input.sizes, length)
  for i = 1, length do
    mismatch = mismatch or add_value(result, input.parts[1], rawget(list, i))
  end
  return mismatch
end

function encoders.record(result, input, record)
  local is_field = {}
  for i, key in ipairs(input.keys) do
    is_field[key] = true
    local mismatch = add_value(result, input.parts[i], rawget(record, key))
    if mismatch then
      return mismatch
    end
  end
  for key in next, record, nil do
    if not is_field[key] then
      return "it has the unknown field " .. tostring(key)
    end
  end
end

function encoders.map(result, input, map)
  local entries = {}
  for i, key in ipairs((literal.get_sorted_keys(map))) do
    entries[i] = {key, map[key]}
  end
  return encoders.list(result, input, entries)
end

---@param inputs chef.Input[]
---@param values any[] one for each input
---@return chef.Encoding?
---@return string? mismatch why an input cannot give its value
function encoding.encode(inputs, values)
  local result = {draws = {}, overflows = {}}
  for i, input in ipairs(inputs) do
    local mismatch = add_value(result, input, values[i])
    if mismatch then
      return nil, mismatch
    end
  end
  return result
end

return encoding
