-- Values as source text that every version of Lua reads back as the same value.
local byte, find, format, gsub = string.byte, string.find, string.format, string.gsub
local concat, sort, sub = table.concat, table.sort, string.sub
local error, ipairs, next, pcall, tonumber, tostring, type = error, ipairs, next, pcall, tonumber, tostring, type
local abs, floor, number_type, min_integer = math.abs, math.floor, math.type, math.mininteger
local get_metatable, load, loadstring, rawget, setfenv = debug.getmetatable, load, loadstring, rawget, setfenv
local select, setmetatable = select, setmetatable

-- Lua's parser stops at 200 levels.
local MAX_DEPTH = 100
local INFINITY = 1 / 0
local ESCAPES = {['"'] = '\\"', ["\\"] = "\\\\", ["\n"] = "\\n", ["\r"] = "\\r", ["\t"] = "\\t"}
local KEYWORDS = " and break do else elseif end false for function goto if in local nil not or repeat return then"
  .. " true until while "

---A source that is no plain value, written as a call: mapped(source), choice(index, source) or draws(source...).
---@class chef.Tag
---@field name "mapped"|"choice"|"draws"|"open"
---@field n integer the count of its arguments, which are its elements
---@field record? any for an open source, that of what has been drawn so far
local Tag = {}

local literal = {}

---@param name string
---@param ... any
---@return chef.Tag
function literal.create_tag(name, ...)
  return setmetatable({name = name, n = select("#", ...), ...}, Tag)
end

---Returns the source of a value that is drawn as the test runs. Its literal is that of its record.
---@param record table
---@return chef.Tag
function literal.create_open_source(record)
  return setmetatable({name = "open", record = record}, Tag)
end

---Is `type`, but gives the name of a tag.
---@param value any
---@return string
function literal.get_type(value)
  return get_metatable(value) == Tag and value.name or type(value)
end

---Is `gsub` for a pattern of one byte. It works in chunks, as GopherLua copies the whole text at each match.
---@param text string
---@param pattern string
---@param replace fun(character: string): string
---@return string
function literal.replace_bytes(text, pattern, replace)
  local CHUNK_SIZE, chunks = 256, {}
  if #text <= CHUNK_SIZE then
    return (gsub(text, pattern, replace))
  end
  for start = 1, #text, CHUNK_SIZE do
    chunks[#chunks + 1] = gsub(sub(text, start, start + CHUNK_SIZE - 1), pattern, replace)
  end
  return concat(chunks)
end

---@param character string
---@return string
local function escape(character)
  return ESCAPES[character] or format("\\%03d", byte(character))
end

---@param value number
---@return string
local function encode_number(value)
  if number_type and number_type(value) == "integer" then
    -- The digits of the least integer alone would be read as a float.
    return value == min_integer and format("%d - 1", value + 1) or format("%d", value)
  elseif value ~= value then
    return "0/0"
  elseif abs(value) == INFINITY then
    return value > 0 and "1/0" or "-1/0"
  elseif value == 0 and 1 / value < 0 then
    -- Lua 5.1 merges the constant -0.0 with any 0 in the same function.
    return "-1/(1/0)"
  elseif value == floor(value) and abs(value) <= 2 ^ 53 then
    return format(number_type and "%.1f" or "%.0f", value)
  end
  local text
  for digits = 15, 17 do
    text = format("%." .. digits .. "g", value)
    text = find(text, "[.e]") and text or text .. ".0"
    if tonumber(text) == value then
      break
    end
  end
  return text
end

---@param value any
---@return boolean
function literal.is_scalar(value)
  return value == nil or type(value) == "string" or type(value) == "number" or type(value) == "boolean"
end

---Returns a table's scalar keys in an order that does not depend on hashing.
---@param fields table
---@return (string|number|boolean)[] keys
---@return string? other_type that of a key which is left out, if there is one
function literal.get_sorted_keys(fields)
  local keys, other_type = {}, nil
  for key in next, fields, nil do
    if literal.is_scalar(key) then
      keys[#keys + 1] = key
    else
      other_type = type(key)
    end
  end
  sort(keys, function(a, b)
    if type(a) ~= type(b) then
      return type(a) < type(b)
    elseif type(a) == "boolean" then
      return b and not a
    end
    return a < b
  end)
  return keys, other_type
end

---Is `get_sorted_keys` for a table that must have a literal.
---@param fields table
---@return (string|number|boolean)[]
function literal.get_literal_keys(fields)
  local keys, other_type = literal.get_sorted_keys(fields)
  if other_type then
    error(format("a %s as a key cannot be written as a literal", other_type), 0)
  end
  return keys
end

---@param value any
---@param depth integer
---@return string
local function encode(value, depth)
  local kind = type(value)
  if kind == "string" then
    return '"' .. literal.replace_bytes(value, "[^ !#-Z[%]^-~]", escape) .. '"'
  elseif kind == "number" then
    return encode_number(value)
  elseif kind == "nil" or kind == "boolean" then
    return tostring(value)
  elseif kind ~= "table" then
    error(format("a %s cannot be written as a literal", kind), 0)
  elseif depth > MAX_DEPTH then
    error(format("a table that holds itself, or has over %d levels, cannot be written as a literal", MAX_DEPTH), 0)
  end
  local items, is_listed = {}, {}
  if literal.get_type(value) == "open" then
    return encode(value.record, depth)
  elseif get_metatable(value) == Tag then
    for i = 1, value.n do
      items[i] = encode(value[i], depth + 1)
    end
    return value.name .. "(" .. concat(items, ", ") .. ")"
  end
  while rawget(value, #items + 1) ~= nil do
    is_listed[#items + 1] = true
    items[#items + 1] = encode(value[#items + 1], depth + 1)
  end
  for _, key in ipairs(literal.get_literal_keys(value)) do
    if not is_listed[key] then
      items[#items + 1] = literal.encode_key(key) .. " = " .. encode(value[key], depth + 1)
    end
  end
  return "{" .. concat(items, ", ") .. "}"
end

---@param value any
---@return string
function literal.encode(value)
  return encode(value, 1)
end

---Writes a key as a table's constructor has it.
---@param key string|number|boolean
---@return string
function literal.encode_key(key)
  local is_name = type(key) == "string" and find(key, "^[A-Za-z_][A-Za-z0-9_]*$")
    and not find(KEYWORDS, " " .. key .. " ", 1, true)
  return is_name and key or "[" .. encode(key, 1) .. "]"
end

---@param values any[]
---@param count integer
---@return string[]
function literal.encode_all(values, count)
  local literals = {}
  for i = 1, count do
    literals[i] = encode(values[i], 1)
  end
  return literals
end

---@param text string
---@return any
function literal.decode(text)
  local environment = {}
  for _, name in ipairs{"mapped", "choice", "draws"} do
    environment[name] = function(...)
      return literal.create_tag(name, ...)
    end
  end
  local chunk, value
  if setfenv then
    chunk, value = loadstring("return " .. text, "=literal")
    chunk = chunk and setfenv(chunk, environment)
  else
    chunk, value = load("return " .. text, "=literal", "t", environment)
  end
  if chunk then
    chunk, value = pcall(chunk)
  end
  if not chunk then
    error(format("%s is not a Lua literal (%s)", text, tostring(value)), 0)
  end
  return value
end

return literal
