-- Makes a request for more than 2 GiB fail a case on a stock interpreter, which may well grant it.
local guard = require "chef.guard"

local MAX_BYTES = 2 ^ 31
-- The size of a string's header and terminator.
local STRING_OVERHEAD = 25

local allocation = {}

---@param value any
---@return number
local function get_length(value)
  return (type(value) == "string" or type(value) == "number") and #tostring(value) or 0
end

---@return number
local function get_repeated_size(text, count, separator)
  count = tonumber(count) or 0
  local size = (get_length(text) + 0.0) * count + (get_length(separator) + 0.0) * (count - 1)
  -- Lua 5.3 and 5.4 refuse such a string before they allocate.
  return count > 0 and not (_VERSION:find("5%.[34]") and size >= MAX_BYTES) and size or 0
end

---@return number
local function get_concatenated_size(list, separator, first, last)
  local size = 0
  for i = tonumber(first) or 1, type(list) == "table" and (tonumber(last) or #list) or 0 do
    if type(list[i]) ~= "string" and type(list[i]) ~= "number" then
      break
    end
    size = size + get_length(list[i]) + get_length(separator)
  end
  return size
end

---@return number
local function get_packed_size(format)
  local size = 0
  for digits in tostring(format):gmatch("c(%d+)") do
    size = size + tonumber(digits)
  end
  return size
end

---Lua 5.1 reads in chunks, and later versions take a negative count as a huge one.
---@param ... any
---@return number
local function get_read_size(...)
  local size = 0
  for i = 1, _VERSION == "Lua 5.1" and 0 or select("#", ...) do
    local count = select(i, ...)
    size = math.max(size, type(count) == "number" and (count < 0 and 2 ^ 64 + count or count) or 0)
  end
  return size
end

---@param library table
---@param name string
---@param get_size fun(...): number
local function check_requests(library, name, get_size)
  local stock = library[name]
  library[name] = stock and function(...)
    local size = get_size(...) + STRING_OVERHEAD
    if size > MAX_BYTES then
      guard.stop("oversized", ("%s requested %.0f bytes, which is more than 2 GiB"):format(name, size))
    end
    return stock(...)
  end
end

---Replaces the library functions that can make such a request, so that they end the case before they allocate.
function allocation.install()
  check_requests(string, "rep", get_repeated_size)
  check_requests(string, "pack", get_packed_size)
  check_requests(table, "concat", get_concatenated_size)
  check_requests(io, "read", get_read_size)
  check_requests(getmetatable(io.stdin).__index, "read", get_read_size)
end

---The operator `..` cannot be replaced, so this lets it allocate, and measures the heap afterwards.
---@param body fun(): string?
---@return string? failure that of body, or else that of its requests
function allocation.measure(body)
  collectgarbage("stop")
  local start_kilobytes = collectgarbage("count")
  local has_returned, failure = pcall(body)
  local size = (collectgarbage("count") - start_kilobytes) * 1024
  collectgarbage("restart")
  if not has_returned then
    error(failure, 0)
  end
  return failure or size > MAX_BYTES and ("the case allocated %.0f bytes, which is more than 2 GiB"):format(size) or nil
end

return allocation
