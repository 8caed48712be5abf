-- The functions that LuaJIT adds to those of Lua 5.1, for the engine luajit-compat. See native.intercept for what a
-- handler returns.
local native = require "chef.native"

local byte, concat, find, format, gmatch = string.byte, table.concat, string.find, string.format, string.gmatch
local gsub, rep, sub, error, pairs, select = string.gsub, string.rep, string.sub, error, pairs, select
local load, loadfile, loadstring, log10, setfenv = load, loadfile, loadstring, math.log10, setfenv
local exit, log, open, running, tostring, type = os.exit, math.log, io.open, coroutine.running, tostring, type
local tonumber, unpack, xpcall = tonumber, unpack, xpcall
local file_methods = getmetatable(io.stdin).__index
local read = file_methods.read

local luajit = {}

---@param chunk function?
---@param message string?
---@param mode string?
---@param is_binary boolean
---@param environment table?
---@return function? chunk
---@return string? message
local function finish_chunk(chunk, message, mode, is_binary, environment)
  if mode and not find(mode, is_binary and "b" or "t") then
    return nil, "attempt to load chunk with wrong mode"
  elseif not chunk then
    return nil, message
  end
  return type(environment) == "table" and setfenv(chunk, environment) or chunk
end

local function handle_load(source, name, mode, environment)
  if type(source) == "function" then
    local chunk, message = load(source, name)
    return finish_chunk(chunk, message, nil, false, environment)
  elseif type(source) == "string" then
    local chunk, message = loadstring(source, name)
    return finish_chunk(chunk, message, mode, mode and byte(source) == 27, environment)
  end
end

local function handle_loadfile(path, mode, environment)
  if mode or environment then
    local chunk, message = loadfile(path)
    return finish_chunk(chunk, message, chunk and mode, false, environment)
  end
end

local function handle_xpcall(body, handler, ...)
  local count, arguments = select("#", ...), {...}
  if count > 0 then
    return xpcall(function()
      return body(unpack(arguments, 1, count))
    end, handler)
  end
end

local function handle_log(number, base)
  if tonumber(number) and tonumber(base) then
    return base == 10 and log10(number) or log(number) / log(base)
  end
end

local function handle_rep(text, count, separator)
  count = tonumber(count)
  if separator and count and count >= 1 and (type(text) == "string" or type(text) == "number") then
    return rep(text .. separator, count - 1) .. text
  end
end

---@param character string
---@param following string
---@return string
local function escape_control_character(character, following)
  return format(following == "" and "\\%d" or "\\%03d", byte(character)) .. following
end

---%s takes any value, and %q escapes every control character.
local function handle_format(template, ...)
  if type(template) ~= "string" then
    return
  end
  local arguments, count, index, is_changed = {...}, select("#", ...), 0, false
  template = gsub(template, "%%([-+ #%d.]*)(.)", function(flags, conversion)
    index = conversion == "%" and index or index + 1
    local value = arguments[index]
    if index <= count and conversion == "s" and type(value) ~= "string" and type(value) ~= "number" then
      arguments[index], is_changed = tostring(value), true
    elseif index <= count and conversion == "q" then
      local text = gsub(tostring(value), '["\\\n]', "\\%0")
      text = gsub(text, "([%z\1-\9\11-\31\127])(%d?)", escape_control_character)
      arguments[index], is_changed = '"' .. text .. '"', true
      return "%" .. flags .. "s"
    end
  end)
  if is_changed then
    return format(template, unpack(arguments, 1, count))
  end
end

---@param file file*
---@return string? line with its line break, if it has one
local function read_whole_line(file)
  local characters = {}
  repeat
    characters[#characters + 1] = read(file, 1)
  until characters[#characters] == "\n" or not read(file, 0)
  return characters[1] and concat(characters)
end

---A format needs no star, and "L" keeps the line break.
local function handle_read(file, ...)
  local results, formats = {}, {...}
  for i = 1, io.type(file) == "file" and #formats or 0 do
    local kind = type(formats[i]) == "string" and "*" .. gsub(formats[i], "^%*", "") or formats[i]
    if type(kind) == "string" and sub(kind, 2, 2) == "L" then
      results[i] = read_whole_line(file)
    else
      results[i] = read(file, kind)
    end
    if results[i] == nil or i == #formats then
      return unpack(results, 1, i)
    end
  end
end

local function handle_file_lines(file, ...)
  local formats = {...}
  if formats[1] then
    return function()
      return handle_read(file, unpack(formats))
    end
  end
end

local function handle_lines(path, ...)
  local file = select("#", ...) > 0 and (path and open(path) or not path and io.input())
  if file then
    return handle_file_lines(file, ...)
  end
end

local function handle_exit(status)
  if type(status) == "boolean" then
    exit(status and 0 or 1)
  end
end

local function move(source, first, last, start, target)
  target = target or source
  local is_backward = start > first and start <= last and target == source
  for offset = is_backward and last - first or 0, is_backward and 0 or last - first, is_backward and -1 or 1 do
    target[start + offset] = source[first + offset]
  end
  return target
end

local function search_path(name, templates, separator, replacement)
  local lines = {}
  separator = separator or "."
  name = separator ~= "" and gsub(name, gsub(separator, "%p", "%%%0"), replacement or "/") or name
  for template in gmatch(templates, "[^;]+") do
    local path = gsub(template, "%?", (gsub(name, "%%", "%%%%")))
    local file = open(path)
    if file and file:close() then
      return path
    end
    lines[#lines + 1] = format("\n\tno file '%s'", path)
  end
  return nil, concat(lines)
end

local function clear_table(fields)
  for key in pairs(fields) do
    fields[key] = nil
  end
end

local function create_table(array_size, hash_size)
  if not tonumber(array_size) or not tonumber(hash_size) then
    error("bad argument to 'new' (number expected)", 2)
  end
  return {}
end

local function do_nothing() end

local function install_modules()
  local jit = {
    arch = "x64", os = "Linux", version = "LuaJIT 2.1.0-beta3", version_num = 20100, opt = {start = do_nothing},
    attach = do_nothing, flush = do_nothing, off = do_nothing, on = do_nothing, status = function()
      return true
    end,
  }
  rawset(_G, "jit", jit)
  package.loaded.jit = jit
  package.loaded["jit.opt"] = jit.opt
  native.c_modules.bit()
  for name, body in pairs{clear = clear_table, new = create_table} do
    package.preload["table." .. name] = function()
      rawset(table, name, body)
      return body
    end
  end
end

function luajit.install()
  for _, entry in ipairs{
    {_G, "load", handle_load}, {_G, "loadstring", handle_load}, {_G, "loadfile", handle_loadfile},
    {_G, "xpcall", handle_xpcall}, {math, "log", handle_log}, {os, "exit", handle_exit}, {string, "rep", handle_rep},
    {string, "format", handle_format}, {file_methods, "read", handle_read}, {file_methods, "lines", handle_file_lines},
    {io, "lines", handle_lines}, {io, "read", function(...)
      return handle_read(io.input(), ...)
    end},
  } do
    entry[1][entry[2]] = native.intercept(entry[1][entry[2]], entry[3])
  end
  rawset(table, "move", move)
  rawset(package, "searchpath", search_path)
  rawset(coroutine, "isyieldable", function()
    return running() ~= nil
  end)
  install_modules()
end

return luajit
