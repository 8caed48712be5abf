-- Compares two functions, for `chef diff`.
local errors = require "chef.errors"
local literal = require "chef.literal"

local concat, unpack, get_metatable = table.concat, table.unpack or unpack, debug.getmetatable
local error, next, pcall, rawget, select = error, next, pcall, rawget, select
local setmetatable, tostring, type = setmetatable, tostring, type

local BY_VALUE = {["nil"] = true, boolean = true, number = true, string = true}

---@alias chef.CallResult {n: integer, [integer]: any} the results of pcall

local difference = {}

---@return chef.CallResult
local function pack(...)
  return {n = select("#", ...), ...}
end

---@param value any a drawn value, so it has no cycle and no metatable
---@return any
local function copy_value(value)
  if type(value) ~= "table" then
    return value
  end
  local copied = {}
  for key, item in next, value, nil do
    copied[key] = copy_value(item)
  end
  return copied
end

---Like ==, but NaN equals NaN, and tables are the same if their contents are. All functions are equal.
---@param a any
---@param b any
---@param seen table<table, table<table, boolean>>
---@return boolean
local function are_equal(a, b, seen)
  if type(a) ~= type(b) then
    return false
  elseif BY_VALUE[type(a)] then
    return a == b or (a ~= a and b ~= b)
  elseif type(a) ~= "table" or (seen[a] and seen[a][b]) then
    return true
  end
  seen[a] = seen[a] or {}
  seen[a][b] = true
  local size_difference = 0
  for key, item in next, a, nil do
    if BY_VALUE[type(key)] and not are_equal(item, rawget(b, key), seen) then
      return false
    end
    size_difference = size_difference + 1
  end
  for _ in next, b, nil do
    size_difference = size_difference - 1
  end
  return size_difference == 0
end

---@param result chef.CallResult
---@return string
local function describe_result(result)
  local values = {}
  for i = 2, result.n do
    local metatable = type(result[i]) == "table" and get_metatable(result[i])
    local encode = metatable and rawget(metatable, "__tostring") and tostring or literal.encode
    local is_encoded, text = pcall(encode, result[i])
    values[i - 1] = is_encoded and text or "a " .. type(result[i])
  end
  return (result[1] and "returns " or "raises ") .. (values[1] and concat(values, ", ") or "nothing")
end

-- It is formatted only when shown, as that would fork on symbolic values.
local Difference = {__name = "difference", __chef = true}

function Difference:__tostring()
  return "old " .. describe_result(self.old) .. ", new " .. describe_result(self.new)
end

---@param a chef.CallResult
---@param b chef.CallResult
---@return boolean
local function are_equal_results(a, b)
  if a[1] ~= b[1] then
    return false
  end
  -- An error has no type, and its message contains its location, so any two count as the same.
  for i = 2, a[1] and (a.n > b.n and a.n or b.n) or 0 do
    if not are_equal(a[i], b[i], {}) then
      return false
    end
  end
  return true
end

---Returns a function that calls both, and raises an error if they differ.
---@param old function
---@param new function
---@param allow string[] if both raise an error, one that these patterns allow is raised again
---@param is_limit? fun(error_value: any): boolean such an error is always raised again
---@param locate? fun(result: chef.CallResult, call: function): chef.Ending gives a difference its `ending`
---@return function
function difference.compare(old, new, allow, is_limit, locate)
  ---@param result chef.CallResult
  ---@param other chef.CallResult
  local function propagate_error(result, other)
    local is_limited = not result[1] and is_limit and is_limit(result[2])
    if is_limited or not result[1] and not other[1] and errors.find_allowing_pattern(allow, result[2]) then
      error(result[2], 0)
    end
  end
  return function(...)
    -- Each gets a copy, as `pairs` may order a table and its copy differently.
    local old_result = pack(pcall(old, unpack(copy_value({...}), 1, select("#", ...))))
    local new_result = pack(pcall(new, unpack(copy_value({...}), 1, select("#", ...))))
    propagate_error(old_result, new_result)
    propagate_error(new_result, old_result)
    if not are_equal_results(old_result, new_result) then
      local found = setmetatable({old = old_result, new = new_result}, Difference)
      if locate then
        local arguments = pack(...)
        local function locate_ending(result, body)
          return locate(result, function()
            body(unpack(copy_value(arguments), 1, arguments.n))
          end)
        end
        local old_ending, new_ending = locate_ending(old_result, old), locate_ending(new_result, new)
        found.variant, found.ending = "old " .. old_ending.text .. ", new " .. new_ending.text, new_ending
      end
      error(found)
    end
  end
end

return difference
