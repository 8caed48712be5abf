-- Returns the interpreter to an earlier state, as if a new process had come to it.
local native = require "chef.native"
local snapshot = require "chef.snapshot"
local system = require "chef.system"

local pcall, set_input, set_output, stdin, stdout = pcall, io.input, io.output, io.stdin, io.stdout
-- GopherLua has no hooks.
local clear_hook = debug.sethook or function() end

local process = {}

---@return fun() restart
function process.save()
  local restore_globals = snapshot.take()
  return function()
    restore_globals()
    native.reset_process()
    clear_hook()
    system.reset_random()
    pcall(set_input, stdin)
    pcall(set_output, stdout)
  end
end

return process
