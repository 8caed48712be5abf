-- The global `redis` of a Redis script, made of the replies to its commands.
local native = require "chef.native"

local error, floor, ipairs, pairs, select = error, math.floor, ipairs, pairs, select
local find, huge, tonumber = string.find, math.huge, tonumber
local match, tostring, type, upper = string.match, tostring, type, string.upper

-- The commands by the type of their reply. Those of READERS are made of the others.
local COMMANDS = {
  string = "GET GETSET GETDEL GETEX HGET LINDEX LPOP RPOP RPOPLPUSH LMOVE SPOP SRANDMEMBER DUMP",
  substring = "GETRANGE",
  entry_id = "XADD",
  count = "APPEND BITCOUNT HLEN LLEN LPUSHX RPUSHX LREM PFCOUNT PUBLISH SCARD STRLEN XLEN XTRIM ZCARD ZCOUNT"
    .. " ZREMRANGEBYRANK ZREMRANGEBYSCORE",
  length = "LPUSH RPUSH",
  flag = "EXPIRE EXPIREAT PEXPIRE PEXPIREAT PERSIST GETBIT SETBIT HEXISTS HSETNX MSETNX PFADD RENAMENX SETNX"
    .. " SISMEMBER SMOVE",
  integer = "INCR INCRBY DECR DECRBY HINCRBY",
  duration = "TTL PTTL",
  rank = "ZRANK ZREVRANK LPOS",
  value_list = "HVALS LRANGE",
  key_list = "KEYS",
  member_list = "HKEYS SDIFF SINTER SMEMBERS SUNION ZRANGE ZRANGEBYLEX ZRANGEBYSCORE ZREVRANGE ZREVRANGEBYSCORE",
  key_count = "DEL UNLINK EXISTS",
  member_count = "HDEL SADD SREM XACK XDEL ZREM",
  pair_count = "HSET ZADD",
  numeral = "HINCRBYFLOAT INCRBYFLOAT ZINCRBY",
  optional_numeral = "ZSCORE",
  hash = "HGETALL",
  scored_list = "ZPOPMAX ZPOPMIN",
  status = "SET SETEX PSETEX MSET HMSET LSET LTRIM RENAME SELECT",
  key_values = "MGET",
  field_values = "HMGET",
}
-- Each argument of these commands may be a key. Of the others only the first is.
local MULTIPLE_KEY_COMMANDS = " DEL EXISTS KEYS LMOVE MGET MSET MSETNX PFCOUNT RENAME RENAMENX RPOPLPUSH"
  .. " SDIFF SINTER SMOVE SUNION UNLINK "
-- With more arguments than this, the reply has another type.
local MAX_ARGUMENT_COUNTS = {LPOP = 1, RPOP = 1, SPOP = 1, SRANDMEMBER = 1, LPOS = 2, ZRANK = 2, ZREVRANK = 2}
local CONSTANTS = {LOG_DEBUG = 0, LOG_VERBOSE = 1, LOG_NOTICE = 2, LOG_WARNING = 3}

local redis = {}

local reply_types = {}
for reply_type, names in pairs(COMMANDS) do
  for name in names:gmatch("%S+") do
    reply_types[name] = reply_type
  end
end

---@param arguments any[]
---@param first_index integer
---@param option string
---@return integer? index
local function find_option(arguments, first_index, option)
  for i = first_index, #arguments do
    if arguments[i] == option or arguments[i] == option:lower() then
      return i
    end
  end
end

---Unlike tonumber, this does not fork on each shape of a float in a symbolic string.
---@param argument string|number|nil
---@return number?
local function parse_integer(argument)
  if type(argument) == "string" then
    return find(argument, "^%-?%d+$") and tonumber(argument)
  end
  return argument
end

---@param command string
---@param arguments any[]
---@return number max_length the most elements, or bytes of GETRANGE, that the arguments allow in the reply
local function get_max_length(command, arguments)
  local limit_index = find(command, "^Z") and find_option(arguments, 4, "LIMIT")
  if limit_index then
    local count = parse_integer(arguments[limit_index + 2]) or -1
    return count >= 0 and count or huge
  elseif find(command, "^ZPOP") then
    return parse_integer(arguments[2] or 1) or huge
  elseif find_option(arguments, 4, "BYSCORE") or find_option(arguments, 4, "BYLEX") then
    return huge
  elseif find(command, "RANGE$") then
    local start, stop = parse_integer(arguments[2]), parse_integer(arguments[3])
    if start and stop and (start < 0) == (stop < 0) then
      return stop - start + 1
    end
  end
  return huge
end

---@alias chef.ReplyReader fun(reply_type: string?): any

---@param read chef.ReplyReader
---@param max_count integer
---@return integer
local function read_count(read, max_count)
  local count = read("count")
  native.assume(count <= max_count)
  return count
end

---@param read chef.ReplyReader
---@param arguments any[]
---@param command string
---@param reply_type "list"|"text"|nil a list by default
---@return any
local function read_range(read, arguments, command, reply_type)
  local reply = read(reply_type or "list")
  native.assume(#reply == 0 or #reply <= get_max_length(command, arguments))
  return reply
end

---@param read chef.ReplyReader
---@param arguments any[]
---@param command string
---@return string[] members no two of which are equal
local function read_members(read, arguments, command)
  local members = read_range(read, arguments, command)
  for i = 2, #members do
    for j = 1, i - 1 do
      native.assume(members[i] ~= members[j])
    end
  end
  return members
end

---@param pattern string|number|nil
---@return string? prefix nil unless the glob pattern is a literal and a final "*"
local function get_glob_prefix(pattern)
  return match(pattern or "", "^([^*?[\\]*)%*$")
end

---@param read chef.ReplyReader
---@param arguments any[]
---@param command string
---@return string[] keys each of which matches the glob pattern
local function read_matching_keys(read, arguments, command)
  local prefix, keys = get_glob_prefix(arguments[1]), {}
  for i, suffix in ipairs(read_members(read, arguments, command)) do
    keys[i] = prefix .. suffix
  end
  return keys
end

---@param keys string[]
---@param read_value fun(): string
---@return string[] keys and values in turn
local function read_pairs(keys, read_value)
  local reply = {}
  for i, key in ipairs(keys) do
    reply[2 * i - 1] = key
    reply[2 * i] = read_value()
  end
  return reply
end

---@param score number
---@param bound string|number a limit of a range of scores, which "(" makes exclusive
---@param sign integer 1 for a lower limit, and -1 for an upper one
local function assume_within_bound(score, bound, sign)
  local exclusive_limit = type(bound) == "string" and match(bound, "^%((.*)")
  local limit = exclusive_limit or bound
  limit = limit == "-inf" and -huge or (limit == "+inf" or limit == "inf") and huge or tonumber(limit)
  if limit then
    native.assume(sign * score > sign * limit or score == limit and not exclusive_limit)
  end
end

---@param read chef.ReplyReader
---@param arguments any[]
---@param command string
---@return string[] members and their sorted scores in turn
local function read_scored_members(read, arguments, command)
  local is_descending = find(command, "^ZREV") or command == "ZPOPMAX" or find_option(arguments, 4, "REV")
  local sign, previous_score = is_descending and -1 or 1, nil
  local has_bounds = find(command, "BYSCORE$") or find_option(arguments, 4, "BYSCORE")
  return read_pairs(read_members(read, arguments, command), function()
    local score = read("score")
    if has_bounds then
      assume_within_bound(score, arguments[2], sign)
      assume_within_bound(score, arguments[3], -sign)
    end
    native.assume(not previous_score or sign * previous_score <= sign * score)
    previous_score = score
    return tostring(score)
  end)
end

---@param read chef.ReplyReader
---@param arguments any[]
---@param first_index integer that of the first key or field
---@return (string|false)[] values the same for a name that is repeated
local function read_values(read, arguments, first_index)
  local values = {}
  for i = first_index, #arguments do
    local earliest_index = first_index
    while earliest_index < i and tostring(arguments[earliest_index]) ~= tostring(arguments[i]) do
      earliest_index = earliest_index + 1
    end
    values[#values + 1] = earliest_index == i and read("string") or values[earliest_index - first_index + 1] or false
  end
  return values
end

---@type table<string, fun(read: chef.ReplyReader, arguments: any[], command: string): any>
local READERS = {
  key_count = function(read, arguments) return read_count(read, #arguments) end,
  member_count = function(read, arguments) return read_count(read, #arguments - 1) end,
  pair_count = function(read, arguments) return read_count(read, floor((#arguments - 1) / 2)) end,
  numeral = function(read) return tostring(read("score")) end,
  optional_numeral = function(read) return read("boolean") and tostring(read("score")) end,
  entry_id = function(read) return read("score") + 1 .. "-" .. read("score") end,
  substring = function(read, arguments, command) return read_range(read, arguments, command, "text") end,
  value_list = read_range,
  member_list = read_members,
  key_list = read_matching_keys,
  scored_list = read_scored_members,
  hash = function(read, arguments, command)
    return read_pairs(read_members(read, arguments, command), function() return read("text") end)
  end,
  key_values = function(read, arguments) return read_values(read, arguments, 1) end,
  field_values = function(read, arguments) return read_values(read, arguments, 2) end,
  status = function() return {ok = "OK"} end,
  optional_status = function(read) return read("boolean") and {ok = "OK"} end,
}

---@param command string
---@param arguments any[]
---@return string? reply_type nil if it is not modeled
local function get_reply_type(command, arguments)
  local has_count = #arguments > (MAX_ARGUMENT_COUNTS[command] or #arguments)
  if has_count or command == "ZADD" and find_option(arguments, 2, "INCR")
    or command == "KEYS" and not get_glob_prefix(arguments[1])
    or command == "XADD" and not find_option(arguments, 2, "*") then
    return nil
  elseif command == "SET" and find_option(arguments, 3, "GET") then
    return "string"
  elseif command == "SET" and (find_option(arguments, 3, "NX") or find_option(arguments, 3, "XX")) then
    return "optional_status"
  elseif reply_types[command] == "member_list" and find_option(arguments, 4, "WITHSCORES") then
    return "scored_list"
  end
  return reply_types[command]
end

---The message of the error that Redis raises for an argument of another type.
redis.ARGUMENT_ERROR = "Lua redis lib command arguments must be strings or integers"

---@param ... any
---@return boolean
local function are_valid_arguments(...)
  for i = 1, select("#", ...) do
    local type_name = type((select(i, ...)))
    if type_name ~= "string" and type_name ~= "number" then
      return false
    end
  end
  return true
end

---@param read_reply fun(index: integer, reply_type: string?, keys: any[], earlier_keys: any[]): any takes no type for a
---command that is not modeled, and the keys of the command and of those before it
---@return table
function redis.create(read_reply)
  local api, reply_count, earlier_keys = {}, 0, {}
  for name, value in pairs(CONSTANTS) do
    api[name] = value
  end

  local function run_command(is_protected, command, ...)
    if not are_valid_arguments(command, ...) then
      return is_protected and {err = redis.ARGUMENT_ERROR} or error(redis.ARGUMENT_ERROR, 0)
    end
    command = upper(command)
    local arguments = {...}
    local keys = find(MULTIPLE_KEY_COMMANDS, " " .. command .. " ", 1, true) and arguments or {arguments[1]}
    local function read(reply_type)
      reply_count = reply_count + 1
      return read_reply(reply_count, reply_type, keys, earlier_keys) or false
    end
    local reply_type, reply = get_reply_type(command, arguments), {err = "ERR the command has failed"}
    if not (is_protected and read("boolean")) then
      reply = (READERS[reply_type or ""] or function() return read(reply_type) end)(read, arguments, command)
    end
    for _, key in ipairs(keys) do
      earlier_keys[#earlier_keys + 1] = key
    end
    return reply
  end

  function api.call(...)
    return run_command(false, ...)
  end
  function api.pcall(...)
    return run_command(true, ...)
  end
  function api.error_reply(message)
    return {err = message}
  end
  function api.status_reply(message)
    return {ok = message}
  end
  function api.log() end
  function api.replicate_commands()
    return true
  end
  return api
end

return redis
