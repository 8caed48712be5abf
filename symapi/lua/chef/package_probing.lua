-- Runs the calls of a harness on samples, to measure how well the arguments suit the code.
local discovery = require "chef.package_discovery"
local rejections = require "chef.rejections"

local getinfo, sethook, load_text = debug.getinfo, debug.sethook, rawget(_G, "loadstring") or load

local MAX_LINE_EVENTS = 200000
local TYPE_ERRORS = {"attempt to ", "bad argument", "must be a", "expected", "'for' "}
-- A harness must not reach these, as its cases are replayed on the user's machine.
local IS_SYSTEM_FUNCTION = {
  [os.execute] = true, [os.remove] = true, [os.rename] = true, [io.popen] = true, [os.exit] = true,
}
local IS_FILE_FUNCTION = {[io.open] = true, [io.lines] = true, [io.input] = true, [io.output] = true, [dofile] = true}

---@class chef.Probe
---@field fitness number the mean over the samples: 1 if accepted or rejected, 0.5 for a failure, 0 for an error of type
---@field line_count integer
---@field reach table<string, integer> the lines of each function that ran
---@field return_count integer
---@field accesses_system boolean
---@field result any the first result that is not nil, or nil
---@field result_index? integer that of the expression that gave `result`

local probing = {}

---The functions that a harness may call.
probing.helpers = {
  create_file = [[
local path = os.tmpname()

local function create_file(content)
  local file = assert(io.open(path, "wb"))
  file:write(content)
  file:close()
  return path
end]],
  create_stream = [[
local function create_stream(content)
  local file = assert(io.tmpfile())
  file:write(content)
  file:seek("set")
  return file
end]],
  is_equal = [[
local function is_equal(a, b)
  if type(a) ~= "table" or type(b) ~= "table" then
    return a == b
  end
  for _, fields in ipairs{a, b} do
    for key in pairs(fields) do
      if not is_equal(a[key], b[key]) then
        return false
      end
    end
  end
  return true
end]],
}

local helpers = {}
for name, source in pairs(probing.helpers) do
  helpers[name] = load_text(source .. " return " .. name)()
end
local temporary_path = helpers.create_file("")

---@param body function
---@return string
function probing.get_function_key(body)
  local info = getinfo(body, "S")
  return info.source .. ":" .. info.linedefined
end

---@param probe chef.Probe
---@param seen_lines table<string, boolean>
---@param on_misuse fun()
---@return fun(event: string, line: integer?)
local function create_hook(probe, seen_lines, on_misuse)
  local event_count, keys = 0, {}
  return function(event, line)
    local body = getinfo(2, "f").func
    if event ~= "line" then
      local _, path = debug.getlocal(2, 1)
      probe.accesses_system = probe.accesses_system or IS_SYSTEM_FUNCTION[body] or false
      if IS_SYSTEM_FUNCTION[body] or IS_FILE_FUNCTION[body] and type(path) == "string" and path ~= temporary_path then
        on_misuse()
        error("access to the system", 0)
      end
      return
    end
    event_count = event_count + 1
    if event_count > MAX_LINE_EVENTS then
      error("timeout", 0)
    elseif keys[body] == nil then
      local info = getinfo(body, "S")
      keys[body] = discovery.is_own_source(info.source) and info.what ~= "main" and probing.get_function_key(body)
      if keys[body] then
        probe.reach[keys[body]] = info.lastlinedefined - info.linedefined + 1
      end
    end
    if keys[body] and not seen_lines[keys[body] .. ":" .. line] then
      seen_lines[keys[body] .. ":" .. line], probe.line_count = true, probe.line_count + 1
    end
  end
end

---@param raised chef.RaisedError
---@return number
local function rate_error(raised)
  for _, text in ipairs(TYPE_ERRORS) do
    -- A parser says "expected" too, and names no type.
    local is_about_type = not raised.is_deliberate or raised.text:find("string") or raised.text:find("table")
      or raised.text:find("number") or raised.text:find("function")
    if is_about_type and raised.text:find(text, 1, true) then
      return 0
    end
  end
  return rejections.classify(rejections.create_rule(), raised) and 0.5 or 1
end

---@param import string a statement
---@param expressions string[]
---@return chef.Probe
function probing.run_probe(import, expressions)
  local probe = {fitness = 0, line_count = 0, reach = {}, return_count = 0, accesses_system = false}
  local seen_lines = {}
  for _, file_function in pairs(package.loaded.lfs or {}) do
    IS_FILE_FUNCTION[file_function] = true
  end
  for i, expression in ipairs(expressions) do
    local source = ("local create_file, create_stream, is_equal = ... %s return function() return (%s) end")
    local call = assert(load_text(source:format(import, expression)))(
      helpers.create_file, helpers.create_stream, helpers.is_equal)
    local is_misuse = false
    sethook(create_hook(probe, seen_lines, function() is_misuse = true end), "cl")
    local has_returned, result = xpcall(call, function(value)
      sethook()
      local raised = rejections.describe_error(value, 2)
      return raised
    end)
    sethook()
    local fitness = is_misuse and 0 or has_returned and 1 or type(result) == "table" and rate_error(result) or 0
    probe.fitness = probe.fitness + fitness / #expressions
    probe.return_count = probe.return_count + (has_returned and 1 or 0)
    if has_returned and result ~= nil and probe.result == nil then
      probe.result, probe.result_index = result, i
    end
  end
  return probe
end

return probing
