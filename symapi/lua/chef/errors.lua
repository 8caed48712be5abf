-- The message of an error value, and whether a test allows it.
local literal = require "chef.literal"

local concat, find, format, sub = table.concat, string.find, string.format, string.sub
local getmetatable, next, pcall, rawget, tostring, type = debug.getmetatable, next, pcall, rawget, tostring, type

-- The bounds on what is shown of an error table: its levels, its fields in all, and the bytes of each string.
local MAX_DEPTH, MAX_FIELDS, MAX_STRING_SIZE = 3, 24, 200

local errors = {}

---@param value any
---@param name string
---@return any
function errors.get_metafield(value, name)
  local metatable = type(value) ~= "string" and getmetatable(value)
  return metatable and rawget(metatable, name) or nil
end

---@param value any
---@return string? text nil unless a __tostring gives one
local function call_tostring(value)
  if errors.get_metafield(value, "__tostring") then
    local is_converted, text = pcall(tostring, value)
    return is_converted and type(text) == "string" and text or nil
  end
  return nil
end

---@param value any
---@param depth integer
---@param state {field_count: integer, [table]: boolean} the count of fields shown, and the tables being shown
---@return string
local function format_value(value, depth, state)
  value = call_tostring(value) or value
  if type(value) == "string" and #value > MAX_STRING_SIZE then
    return literal.encode(sub(value, 1, MAX_STRING_SIZE)) .. "..."
  elseif literal.is_scalar(value) then
    return literal.encode(value)
  elseif type(value) ~= "table" then
    return "<" .. type(value) .. ">"
  elseif state[value] or depth > MAX_DEPTH then
    return "{...}"
  end
  state[value] = true
  local keys, has_more = literal.get_sorted_keys(value)
  local fields, next_index = {}, 1
  for i = 1, #keys do
    if state.field_count == MAX_FIELDS then
      has_more = true
      break
    end
    state.field_count = state.field_count + 1
    local prefix = ""
    if keys[i] == next_index then
      next_index = next_index + 1
    else
      prefix = sub(literal.encode_key(keys[i]), 1, MAX_STRING_SIZE) .. " = "
    end
    fields[i] = prefix .. format_value(rawget(value, keys[i]), depth + 1, state)
  end
  fields[#fields + 1] = has_more and "..." or nil
  state[value] = nil
  return "{" .. concat(fields, ", ") .. "}"
end

---@param value any
---@return string
local function describe_type(value)
  return format("(error object is a %s value)", type(value))
end

---Returns the text that the `lua` command would print, but the fields of a table that has no __tostring.
---@param value any an error value
---@return string
function errors.get_message(value)
  if type(value) == "string" then
    return value
  elseif type(value) == "number" then
    return tostring(value)
  end
  return call_tostring(value)
    or type(value) == "table" and format_value(value, 1, {field_count = 0})
    or describe_type(value)
end

---@param patterns string[]
---@param text string
---@return string?
local function find_pattern(patterns, text)
  for i = 1, #patterns do
    if find(text, patterns[i]) then
      return patterns[i]
    end
  end
  return nil
end

---@param pattern string
---@param fields table
---@param depth integer
---@return boolean
local function matches_field(pattern, fields, depth)
  for _, field in next, fields, nil do
    if type(field) == "string" and find(field, pattern) then
      return true
    elseif type(field) == "table" and depth < MAX_DEPTH and matches_field(pattern, field, depth + 1) then
      return true
    end
  end
  return false
end

---Returns a pattern that allows an error. It must match the message, or for a table that has no __tostring, one of its
---strings or what the `lua` command would print. None allows the error that `chef diff` raises.
---@param patterns string[]
---@param value any an error value
---@return string?
function errors.find_allowing_pattern(patterns, value)
  if type(value) == "string" then
    return find_pattern(patterns, value)
  elseif not patterns[1] or errors.get_metafield(value, "__chef") then
    return nil
  elseif type(value) ~= "table" or errors.get_metafield(value, "__tostring") then
    return find_pattern(patterns, errors.get_message(value))
  end
  -- The message comes last, as formatting it forks on symbolic fields.
  for i = 1, #patterns do
    if matches_field(patterns[i], value, 1) then
      return patterns[i]
    end
  end
  return find_pattern(patterns, describe_type(value)) or find_pattern(patterns, errors.get_message(value))
end

return errors
