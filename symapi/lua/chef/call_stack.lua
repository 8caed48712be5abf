-- Questions about the functions that are running.
local find, getinfo, globals, pcall, rawget, require = string.find, debug.getinfo, _G, pcall, rawget, require

local call_stack = {}

---@return boolean
function call_stack.is_in_require()
  local level, frame = 1, getinfo(1, "f")
  while frame and frame.func ~= require do
    level = level + 1
    frame = getinfo(level, "f")
  end
  return frame ~= nil
end

---Reports whether the code under test would catch an error that is raised now.
---@param stops_at_require boolean? whether to ignore the callers of the innermost `require`
---@return boolean
function call_stack.is_protected(stops_at_require)
  local level, frame = 1, getinfo(1, "f")
  while frame and not (stops_at_require and frame.func == require) do
    local caller = getinfo(level + 1, "fS")
    local is_protected_call = frame.func == pcall or frame.func == rawget(globals, "xpcall")
    if is_protected_call and caller and not find(caller.source, "^@/chef/lib/chef") then
      return true
    end
    level, frame = level + 1, caller
  end
  return false
end

return call_stack
