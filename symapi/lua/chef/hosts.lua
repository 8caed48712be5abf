-- The global variables of the programs that embed Lua. A failure for the lack of one is a limit.
local limits = require "chef.limits"
local native = require "chef.native"
local text_search = require "chef.text_search"

local find, format, gmatch, match = string.find, string.format, string.gmatch, string.match
local concat, globals, ipairs, rawget, sub, type = table.concat, _G, ipairs, rawget, string.sub, type
local get_error = native.get_error

local HOSTS = {
  {"OpenResty", "ngx ndk"}, {"Kong", "kong"}, {"Neovim", "vim"}, {"Argo CD", "obj actionParams"},
  {"Redis", "redis KEYS ARGV bit cjson cmsgpack struct"}, {"LÖVE", "love"}, {"Tarantool", "box"}, {"HAProxy", "core"},
  {"pandoc", "pandoc"}, {"mpv", "mp"}, {"Hammerspoon", "hs"}, {"Luanti", "minetest"}, {"MediaWiki", "mw"},
  {"Rspamd", "rspamd_config"},
}
local DATA_GLOBALS = "KEYS ARGV obj actionParams"
local MAX_MESSAGE_SIZE = 200

local hosts = {}

---The tables of a host's API that hold data, which is any value or only strings. The rest are functions and constants.
hosts.DATA_TABLES = {
  kong = {ctx = "any"},
  ngx = {arg = "any", ctx = "any", header = "any", var = "string"},
  vim = {b = "any", env = "string", g = "any", t = "any", w = "any"},
}

---@type table<string, string>
local host_names = {}
for _, host in ipairs(HOSTS) do
  for name in gmatch(host[2], "%S+") do
    host_names[name] = host[1]
  end
end

---The lines of the script that call a function of a global of --global, which has none.
---@type table<string, boolean> by "file:line"
hosts.calling_lines = {}

---The limit of each error that check_caught_errors has seen, by its key.
---@type table<number, chef.Limit|false>
local caught_limits = {}

---@return string[] names of the globals that hold a host's functions
function hosts.list_api_names()
  local names = {}
  for _, host in ipairs(HOSTS) do
    for name in gmatch(host[2], "%S+") do
      names[#names + 1] = not text_search.has_word(DATA_GLOBALS, name) and name or nil
    end
  end
  return names
end

---@param global_name string
---@return string
function hosts.get_host_name(global_name)
  return host_names[global_name]
end

---@param code string
---@param name string
---@return boolean
local function mentions_variable(code, name)
  return find(" " .. code .. " ", "[^%w_.:]" .. name .. "[^%w_]") ~= nil
    or find(code .. " ", "_G%." .. name .. "[^%w_]") ~= nil
end

---Reports whether a file has a variable of its own by that name, other than a copy of the global.
---@param code string
---@param name string
---@return boolean
local function declares_variable(code, name)
  for line in gmatch(code, "[^\n]+") do
    local names, values = match(line, "local%s([^=]*)(.*)")
    local is_local = names and mentions_variable(names, name) and not mentions_variable(values, name)
    local other_names = match(line, "function[^(]*(%b())") or match(line, "for%s(.-)%sin%s") or ""
    if is_local or mentions_variable(other_names, name) or find(line, "^%s*" .. name .. "%s*=[^=]") and not names then
      return true
    end
  end
  return false
end

---@param failure chef.Failure
---@param code string that of its file
---@param name string
---@return boolean
local function is_caused_by_global(failure, code, name)
  if not mentions_variable(code, name) or rawget(globals, name) ~= nil then
    return false
  end
  local kind, variable = text_search.get_variable(failure.text)
  if kind == "global" and variable == name then
    return true
  elseif declares_variable(code, name) then
    return false
  elseif not limits.is_use_of_nil(failure) then
    return failure.has_message and text_search.has_word(text_search.strip_position(failure.text), name)
  end
  local line_number = 0
  for line in gmatch(code, "([^\n]*)\n?") do
    line_number = line_number + 1
    local is_on_line = line_number == failure.line and (variable == nil or variable == name)
    local is_assigned = variable and kind ~= "field" and mentions_variable(match(line, "^(.-)=") or "", variable)
    if (is_on_line or is_assigned) and mentions_variable(line, name) then
      return true
    end
  end
  return false
end

---Returns what may name the global that caused a failure: its message, and for a use of nil its line and the rest of
---each line that has its variable. The steps count towards the run's limit, so this only scans the file.
---@param failure chef.Failure
---@return string
local function get_related_text(failure)
  local texts = {sub(text_search.strip_position(failure.text), 1, MAX_MESSAGE_SIZE)}
  if limits.is_use_of_nil(failure) then
    local source, start = text_search.read_source(failure.file), 1
    for _ = 2, failure.line do
      start = (find(source, "\n", start, true) or #source) + 1
    end
    texts[2] = match(source, "^[^\n]*", start)
    local kind, variable = text_search.get_variable(failure.text)
    start = (kind == "local" or kind == "upvalue") and find(source, variable .. " =", 1, true)
    while start do
      texts[#texts + 1] = match(source, "^[^\n]*", start)
      start = find(source, variable .. " =", start + 1, true)
    end
  end
  return concat(texts, " ")
end

---@param name string
---@param advice string
---@return chef.Limit
local function create_limit(name, advice)
  return {name = name, explain = function(message)
    return message .. ": " .. advice
  end}
end

---@param failure chef.Failure?
---@return chef.Limit?
function hosts.find_limit(failure)
  if not failure or not failure.file then
    return failure and hosts.find_limit(failure.cause)
  end
  local is_failed_call = find(failure.text, "attempt to call") ~= nil
  if is_failed_call and hosts.calling_lines[format("%s:%d", failure.file, failure.line)] then
    return create_limit("a function of the host", "--global gives only data, so define that function in a --prelude")
  end
  for name in gmatch(get_related_text(failure), "[%a_][%w_]*") do
    local host = host_names[name]
    if host and is_caused_by_global(failure, text_search.read_code(failure.file), name) then
      return create_limit(format("the global %s of %s", name, host), format("%s sets %s. Define it in a file for"
        .. " --prelude, or pass --stub %s if the test does not use it, or --global %s to check a script",
        host, name, name, name))
    end
  end
  return hosts.find_limit(failure.cause)
end

---Reports each error of the latest call that the lack of a host's global has caused, and that was caught or allowed.
---@param age integer that of the latest such error
function hosts.check_caught_errors(age)
  local record = get_error(age)
  while record do
    if not record.is_deliberate and type(record.value) == "string" and caught_limits[record.key] == nil then
      record.text = native.mask_symbolic(record.value)
      local kind = text_search.get_variable(record.text)
      local may_be_global = kind ~= "field" and kind ~= "method" and limits.is_use_of_nil(record)
      caught_limits[record.key] = may_be_global and hosts.find_limit(record) or false
    end
    if caught_limits[record.key] then
      limits.report_unsimulated(caught_limits[record.key].name)
    end
    age = age + 1
    record = get_error(age)
  end
end

return hosts
