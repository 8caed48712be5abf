-- What Lua 5.2 and 5.3 share with 5.4 by name, and do in another way. These checks run only in a simulation, which each
-- failure under such a version has. Each reports a limit.
local native = require "chef.native"
local syntax = require "chef.syntax"
local text_search = require "chef.text_search"

local find, format, gmatch = string.find, string.format, string.gmatch
local get_metatable, globals, ipairs, next, rawget, rawset = debug.getmetatable, _G, ipairs, next, rawget, rawset
local pcall, rawlen, require, select, tonumber, type = pcall, rawlen, require, select, tonumber, type
local math, string, table, utf8 = math, string, table, utf8

-- native.get_error has no more records than this.
local MAX_ERROR_COUNT = 32
-- Lua 5.3 and 5.4 word these errors alike.
local SHARED_MESSAGES = {
  "^attempt to compare ", "^attempt to index a %a+ value %(%a+ '[%a_][%w_]*'%)$",
  "^attempt to call a %a+ value %(%a+ '[%a_][%w_]*'%)$", "^attempt to concatenate a %a+ value %(%a+ '[%a_][%w_]*'%)$",
}
-- Lua 5.2 and 5.3 may not raise these errors.
local LATER_MESSAGES = {"'for' step is zero", "invalid conversion", "string contains zeros"}

local differences = {}

---@type string, fun(feature: string)
local version_id, report

---@param source any
function differences.check_source(source)
  if type(source) ~= "string" then
    return
  end
  local code = "\n" .. text_search.strip_literals(source) .. "\n"
  local feature = syntax.find_feature(code, "5.4", version_id)
    or version_id == "5.2" and find(code, "0[xX]" .. ("%x"):rep(16)) and "a hexadecimal numeral of 64 bits"
  if feature then
    report(feature)
  end
end

---@param record chef.ErrorRecord one of the interpreter or its library
---@return boolean
local function has_other_wording(record)
  if not record.file or find(record.value, "module '.*' not found") then
    return false
  end
  return version_id == "5.2"
    or not text_search.matches_any(text_search.strip_position(record.value), SHARED_MESSAGES)
end

---Checks the errors of the latest call, or of loading.
---@param is_last_unread boolean as in version.finish_call
function differences.check_errors(is_last_unread)
  for age = 0, MAX_ERROR_COUNT - 1 do
    local record = native.get_error(age)
    if not record then
      return
    end
    local is_builtin_error = not record.is_deliberate and type(record.value) == "string"
    if is_builtin_error and text_search.matches_any(record.value, LATER_MESSAGES) then
      report("an error")
    elseif is_builtin_error and not (is_last_unread and age == 0) and has_other_wording(record) then
      report("the wording of an error")
    end
  end
  report("the wording of an error")
end

---@param value any
---@param previous_key any
---@return boolean
local function has_hashed_number(value, previous_key)
  if type(value) ~= "table" or previous_key ~= nil then
    return false
  end
  local key_count, length, has_number = 0, rawlen(value), false
  for key in next, value, nil do
    key_count = key_count + 1
    has_number = has_number or type(key) == "number" and (key < 1 or key > length or key % 1 ~= 0)
  end
  return key_count > 1 and (has_number or key_count < length)
end

local function has_string(...)
  for i = 1, select("#", ...) do
    if type((select(i, ...))) == "string" then
      return true
    end
  end
  return false
end

local function is_not_plain_table(value)
  local metatable = get_metatable(value) or {}
  return type(value) == "string" or rawget(metatable, "__index") or rawget(metatable, "__newindex")
    or rawget(metatable, "__ipairs")
end

local function has_second_argument(_, second)
  return second ~= nil
end

local function has_third_argument(_, _, third)
  return third ~= nil
end

local function matches_empty_text(_, pattern)
  return type(pattern) == "string" and not find(pattern, "^%^") and select(2, pcall(find, "", pattern)) == 1
end

local function formats_differently(template, ...)
  if type(template) ~= "string" then
    return false
  end
  local index = 0
  for conversion in gmatch(template, "%%[^%a%%]*(.)") do
    index = conversion == "%" and index or index + 1
    local value = select(index == 0 and 1 or index, ...)
    if conversion == "p" or conversion == "q" and type(value) ~= "string"
      or conversion == "s" and type(value) == "string" and find(value, "\0", 1, true) then
      return true
    end
  end
  return false
end

local function are_numerals(left, right)
  return tonumber(left) and tonumber(right)
end

-- For each version that has them: a library, the names of its functions, and a predicate on their arguments.
local function list_differences()
  return {
    {"5.2 5.3", globals, "next pairs", has_hashed_number},
    {"5.2 5.3", globals, "load", differences.check_source},
    {"5.2 5.3", string, "gmatch", has_third_argument},
    {"5.2 5.3", string, "format", formats_differently},
    {"5.2 5.3", get_metatable(""), "__add __sub __mul __div __mod __pow __idiv __unm", are_numerals},
    {"5.3", utf8, "len codepoint codes", function(text)
      return type(text) == "string" and find(text, "\237[\160-\191]")
    end},
    {"5.2", globals, "ipairs", is_not_plain_table},
    {"5.2", table, "concat insert remove sort unpack", is_not_plain_table},
    {"5.2", string, "gmatch gsub", matches_empty_text},
    {"5.2", math, "atan", has_second_argument},
    {"5.2", math, "max min", has_string},
    {"5.2", math, "fmod modf ceil", function(number, divisor)
      return divisor == 0 or (tonumber(number) or 0) < 0
    end},
    {"5.2", globals, "tonumber", function(value, base)
      return base and type(value) == "number"
    end},
  }
end

---@param id "5.2"|"5.3"
function differences.install(id)
  version_id = id
  function report(feature)
    native.report_limit(format("%s, which differs between Lua %s and the engine %s", feature, id, native.engine))
  end
  for _, entry in ipairs(list_differences()) do
    local library, differs = entry[2], entry[4]
    for name in gmatch(find(entry[1], id, 1, true) and entry[3] or "", "%S+") do
      rawset(library, name, native.intercept(library[name], function(...)
        if differs(...) then
          report(name)
        end
      end))
    end
  end
  -- Only Lua 5.4 also returns the module's file.
  rawset(globals, "require", native.intercept(require, function(name)
    return (require(name))
  end))
  if id == "5.2" then
    native.limit_integer_arithmetic("arithmetic on integers, which Lua 5.2 does on floats")
  end
end

return differences
