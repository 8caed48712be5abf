-- Serves the requests that turn literals and sample files into draws, and back.
local encoding = require "chef.encoding"
local growth = require "chef.growth"
local json = require "chef.json"
local native = require "chef.native"
local runner = require "chef.runner"
local samples = require "chef.samples"

local byte, char, concat, format = string.byte, string.char, table.concat, string.format
local error, gsub, ipairs, rep, sub, type = error, string.gsub, ipairs, string.rep, string.sub, type

local CHUNK_SIZE = 64

local seeds = {}

---@param data string
---@return string
local function encode_hex(data)
  local chunks = {}
  for start = 1, #data, CHUNK_SIZE do
    local chunk = sub(data, start, start + CHUNK_SIZE - 1)
    chunks[#chunks + 1] = format(rep("%02x", #chunk), byte(chunk, 1, -1))
  end
  return concat(chunks)
end

---@param hex string
---@return string
local function decode_hex(hex)
  local chunks, bytes_by_hex = {}, {}
  for value = 0, 255 do
    bytes_by_hex[format("%02x", value)] = char(value)
  end
  for start = 1, #hex, 2 * CHUNK_SIZE do
    chunks[#chunks + 1] = gsub(sub(hex, start, start + 2 * CHUNK_SIZE - 1), "..", bytes_by_hex)
  end
  return concat(chunks)
end

---@param draw chef.Draw
---@return string
local function format_draw(draw)
  local input, value = draw.input, draw.value
  if not input then
    return format('{"value":"%s"}', native.encode_integer(draw.low, value))
  elseif input.kind == "number" then
    return format('{"value":"%s"}', native.encode_float(input.low, input.high, input.allows_nan, value))
  end
  local sizes = format('"min":%d,"max":%d', input.sizes.low, input.sizes.high)
  return '{"element_size":1,' .. sizes .. ',"elements":"' .. encode_hex(value) .. '"}'
end

---@param test chef.Test
---@return integer index
---@return chef.Input string_input
local function get_sample_input(test)
  local index, input = samples.find_input(test.inputs)
  if not index then
    error(test.name .. " has no parameter that takes a string", 0)
  end
  return index, input
end

---@param result chef.Encoding?
---@param mismatch string?
---@return string reply
local function format_encoding(result, mismatch)
  if not result then
    return format('{"mismatch":%s}', json.encode_string(mismatch))
  end
  return '{"draws":' .. json.encode_array(result.draws, format_draw) .. "}"
end

---@param test chef.Test
---@param sources any[]
---@return string reply
function seeds.encode_arguments(test, sources)
  local result, mismatch = encoding.encode(test.inputs, sources)
  if result then
    runner.observe_draws(test, sources, "on_draw", function(input, source)
      local encoded, reason = encoding.encode({input}, {source})
      mismatch = reason
      native.assume(encoded)
      for _, draw in ipairs(encoded.draws) do
        result.draws[#result.draws + 1] = draw
      end
      native.reply(format_encoding(result))
    end)
  end
  return format_encoding(not mismatch and result or nil, mismatch)
end

---@param test chef.Test
---@param hex string
---@return string reply
function seeds.encode_sample(test, hex)
  local index = get_sample_input(test)
  for i = 1, index - 1 do
    test.inputs[i]:draw()
  end
  return format_encoding(encoding.encode({test.inputs[index]}, {decode_hex(hex)}))
end

---@param test chef.Test
---@param arguments any[]
---@return string reply
function seeds.extract_sample(test, arguments)
  local value = arguments[get_sample_input(test)]
  return type(value) == "string" and '{"data":"' .. encode_hex(value) .. '"}' or "{}"
end

---Grows the size of the input that takes samples, unless it is stated.
---@param test chef.Test
---@param length integer
function seeds.fit_samples(test, length)
  local _, input = get_sample_input(test)
  if not input.sizes.is_stated and length > input.sizes.high then
    local message = growth.grow_sizes(test, {{input.sizes, length}})
    if message then
      error(test.name .. ": " .. message, 0)
    end
  end
end

return seeds
