-- Adapts luassert to an engine.
local modules = require "chef.modules"
local native = require "chef.native"
local spec = require "chef.spec"

local getinfo, get_running_thread, loaded = debug.getinfo, coroutine.running, package.loaded
local globals, pcall, rawget, require = _G, pcall, rawget, require

local assertions = {}

---@return table<string, table> globals
function assertions.load()
  -- luassert looks for this C module, to color its messages on a terminal.
  local term = loaded.term
  loaded.term = {isatty = function() end}
  modules.is_loading_luassert = true
  local luassert_globals = spec.load_luassert()
  modules.is_loading_luassert = false
  loaded.term = term
  return luassert_globals
end

---Reports whether an error that is raised now ends a run of chef_run, which reports no message. A request runs in a
---`pcall`, and the message may show the cause of a failure if an error has been caught.
---@return boolean
local function is_message_unused()
  local thread, is_main = get_running_thread()
  local level, frame = 1, getinfo(1, "f")
  while frame and frame.func ~= pcall and frame.func ~= rawget(globals, "xpcall") do
    level = level + 1
    frame = getinfo(level, "f")
  end
  return not frame and (is_main or not thread) and not native.get_error(0)
end

---Formatting a symbolic value forks on its digits, so luassert is to leave the values out of a message that is unused.
function assertions.skip_unused_messages()
  local state = require "luassert.state"
  local format_argument = state.format_argument
  function state.format_argument(...)
    if is_message_unused() then
      return "?"
    end
    return format_argument(...)
  end
end

return assertions
