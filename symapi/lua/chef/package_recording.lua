-- Runs the project's tests, and records the arguments that the package's functions receive.
local discovery = require "chef.package_discovery"
local literal = require "chef.literal"
local native = require "chef.native"
local spec = require "chef.spec"

local getinfo, getlocal, sethook = debug.getinfo, debug.getlocal, debug.sethook

local MAX_CALLS, MAX_LITERAL_SIZE = 200, 4096

local recording = {}

---The literals of the arguments of each call. An argument that has none is `false`.
---@type table<function, (string|false)[][]>
recording.calls = {}

---It has `false` for a function that is not the package's.
---@type table<function, string[]|false>
local parameters_by_function = {}

local function record_call()
  local body = getinfo(2, "f").func
  if parameters_by_function[body] == nil then
    parameters_by_function[body] = discovery.is_own_function(body) and native.get_parameters(body)
  end
  local calls = recording.calls[body] or {}
  if not parameters_by_function[body] or #calls == MAX_CALLS then
    return
  end
  local call = {}
  for i = 1, #parameters_by_function[body] do
    local _, value = getlocal(2, i)
    local is_plain, text = debug.getmetatable(value) == nil or type(value) == "string", nil
    if is_plain and parameters_by_function[body][i] ~= "self" then
      is_plain, text = pcall(literal.encode, value)
    end
    call[i] = is_plain and text and #text <= MAX_LITERAL_SIZE and text or false
  end
  calls[#calls + 1], recording.calls[body] = call, calls
end

---Returns busted's globals. Blocks, hooks and tests run where they are declared, and their errors are ignored.
---@return table
local function create_environment()
  local environment, hooks = spec.load_luassert(), {}
  local function run_block(name, body)
    local hook_count = #hooks
    pcall(body or name)
    for i = #hooks, hook_count + 1, -1 do
      hooks[i] = nil
    end
  end
  local function run_test(name, body)
    for _, hook in ipairs(hooks) do
      pcall(hook)
    end
    run_block(name, body)
  end
  local functions = {
    ["describe context insulate expose setup lazy_setup strict_setup"] = run_block,
    ["it spec test"] = run_test,
    ["before_each"] = function(hook) hooks[#hooks + 1] = hook end,
    ["after_each teardown lazy_teardown strict_teardown pending finally randomize"] = function() end,
  }
  for names, implementation in pairs(functions) do
    for name in names:gmatch("%S+") do
      environment[name] = implementation
    end
  end
  return setmetatable(environment, {__index = _G})
end

---@param path string
function recording.run_file(path)
  local chunk, message = native.load_file(path, true)
  local environment, exit = create_environment(), os.exit
  if not chunk then
    error(message, 0)
  elseif rawget(_G, "setfenv") then
    setfenv(chunk, environment)
  else
    debug.setupvalue(chunk, 1, environment)
  end
  rawset(_G, "arg", {[0] = path})
  rawset(os, "exit", error)
  sethook(record_call, "c")
  pcall(chunk)
  sethook()
  rawset(os, "exit", exit)
end

return recording
