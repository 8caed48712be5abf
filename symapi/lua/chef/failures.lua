-- The identity of a failure: where its error was raised, and which caught error that was raised for.
local errors = require "chef.errors"
local json = require "chef.json"
local native = require "chef.native"
local text_search = require "chef.text_search"

local byte, format = string.byte, string.format
local next, rawequal, type = next, rawequal, type
local get_error, get_sole_key, mask_symbolic = native.get_error, native.get_sole_key, native.mask_symbolic

-- The bounds on the search of an error table for another error.
local MAX_DEPTH, MAX_FIELDS = 2, 64
-- A shorter field of a caught table is no evidence that a message was made from it.
local MIN_FIELD_SIZE = 4

---@class chef.Failure: chef.ErrorRecord
---@field type string
---@field text string the error value if that is a string, with its symbolic bytes masked
---@field variant? string tells apart the differences of `chef diff`
---@field cause? chef.Failure the caught error that this one was raised for

local failures = {}

---@class chef.ErrorParts
---@field texts string[] masked
---@field tables table<table, boolean>

---@param value any
---@param depth integer
---@param parts chef.ErrorParts
---@return chef.ErrorParts parts
local function collect_parts(value, depth, parts)
  if type(value) == "string" then
    parts.texts[#parts.texts + 1] = mask_symbolic(value)
  elseif type(value) == "table" and not parts.tables[value] then
    parts.tables[value] = true
    local field_count = 0
    for _, field in next, depth < MAX_DEPTH and value or {}, nil do
      field_count = field_count + 1
      if field_count > MAX_FIELDS then
        break
      end
      collect_parts(field, depth + 1, parts)
    end
  end
  return parts
end

---@param value any
---@return chef.ErrorParts
local function get_parts(value)
  return collect_parts(value, 0, {texts = {}, tables = {}})
end

---@param texts string[]
---@param message string with or without the position that starts it, as code may strip that
---@return boolean
local function contains_message(texts, message)
  message = text_search.strip_position(message)
  for i = 1, message == "" and 0 or #texts do
    if text_search.contains(texts[i], message) then
      return true
    end
  end
  return false
end

---Reports whether an error value is, or was made from, one that was caught.
---@param value any
---@param parts chef.ErrorParts those of value
---@param caught any
---@return boolean
local function is_derived(value, parts, caught)
  if type(caught) == "string" then
    return contains_message(parts.texts, mask_symbolic(caught))
  elseif type(caught) ~= "table" then
    return caught ~= nil and rawequal(value, caught)
  elseif parts.tables[caught] then
    return true
  end
  local fields = type(value) == "string" and get_parts(caught).texts or {}
  for i = 1, #fields do
    if #fields[i] >= MIN_FIELD_SIZE and contains_message(parts.texts, fields[i]) then
      return true
    end
  end
  return false
end

---@param hash number
---@param text string
---@return number
local function mix_text(hash, text)
  for i = 1, #text do
    hash = (hash * 31 + byte(text, i)) % 2 ^ 44
  end
  return hash
end

---@param file string
---@param line integer
---@return string stack the JSON array of one frame
local function format_stack(file, line)
  return format('[{"file":%s,"line":%d,"function":"?"}]', json.encode_string(file), line)
end

---@param record chef.ErrorRecord
---@param age integer that of the record
---@return chef.Failure
local function build_failure(record, age)
  local failure = record --[[@as chef.Failure]]
  local name = errors.get_metafield(record.value, "__name")
  failure.type = type(name) == "string" and mask_symbolic(name) or "error"
  failure.text = type(record.value) == "string" and mask_symbolic(record.value) or ""
  if errors.get_metafield(record.value, "__chef") and record.value.ending then
    local ending = record.value.ending
    failure.variant, failure.key = record.value.variant, mix_text(0.0, ending.file .. record.value.variant)
    failure.stack = ending.line > 0 and failure.stack and format_stack(ending.file, ending.line) or failure.stack
    return failure
  end
  local parts = nil
  while true do
    age = age + 1
    local caught = get_error(age)
    if not caught then
      return failure
    end
    parts = parts or get_parts(record.value)
    -- A message handler leaves two records of one error, and only the first has the value that was raised.
    local is_same_error = caught.key == record.key
    if (is_same_error or record.has_message) and is_derived(record.value, parts, caught.value) then
      local cause = build_failure(caught, age)
      failure.cause = is_same_error and cause.cause or not is_same_error and cause or nil
      return failure
    end
  end
end

---@param value any an error value that has just been caught
---@return chef.Failure
function failures.get(value)
  local age, record = 0, get_error(0)
  while record and not rawequal(record.value, value) do
    age = age + 1
    record = get_error(age)
  end
  -- The interpreter sets the value of an error such as "not enough memory" only after the record is made.
  if not record then
    age, record = 0, get_error(0) or {key = 0}
    record.value = value
  end
  return build_failure(record, age)
end

---Returns the first error of a chain of causes, or the `return` that gave its message, or nil if there is neither.
---@param failure chef.Failure
---@return {type: string, key: number, stack: string?}?
function failures.get_root_cause(failure)
  local first = failure
  while first.cause do
    first = first.cause
  end
  if not first.return_file then
    return first ~= failure and first or nil
  end
  local file, line = first.return_file, first.return_line
  -- Only a run that keeps stacks has the time to format one.
  local stack = first.stack and format_stack(file, line)
  return {type = "returned error", key = mix_text(line + 0.0, file), stack = stack}
end

---@param failure {type: string, key: number}
---@return number
local function hash_failure(failure)
  return failure.type == "error" and failure.key or mix_text(failure.key, failure.type)
end

---@param value any an error value that has just been caught
---@return number key an integer below 2^53
function failures.get_key(value)
  local key = type(value) == "string" and get_sole_key()
  if key then
    return key
  end
  local failure = failures.get(value)
  local cause = failures.get_root_cause(failure)
  return hash_failure(failure) + (cause and 251 * hash_failure(cause) + 1 or 0)
end

return failures
