-- Keeps a case from blocking or ending a stock interpreter.
local clock, create, wrap = os.clock, coroutine.create, coroutine.wrap
local gethook, getinfo, sethook, traceback = debug.gethook, debug.getinfo, debug.sethook, debug.traceback
local error, rawset, xpcall = error, rawset, xpcall

local INSTRUCTIONS_PER_CHECK = 1000

local guard = {}

---The running case.
---@type {deadline: number, seconds: number, stop: string?, message: string?}?
local case

---@param stack string
---@return string
local function strip_runner_frames(stack)
  return stack:match("^(.-)\n[^\n]*'xpcall'") or stack
end

local function check_deadline()
  if case and not case.stop and clock() > case.deadline then
    case.stop = "hung"
    case.message = strip_runner_frames(traceback(("did not finish in %g seconds"):format(case.seconds), 2))
  end
  if case and case.stop and getinfo(2, "f").func ~= guard.call then
    -- From now on each instruction fails, so that no pcall can carry on.
    sethook(check_deadline, "", 1)
    error(case.message, 0)
  end
end

---Ends the running case. No pcall can catch that.
---@param ending string
---@param message string
function guard.stop(ending, message)
  if case and not case.stop then
    case.stop, case.message = ending, message
    sethook(check_deadline, "", 1)
  end
  error(message, 0)
end

---A coroutine does not inherit the hook.
---@param create_coroutine function
---@return function
local function add_hook(create_coroutine)
  return function(body)
    return create_coroutine(type(body) ~= "function" and body or function(...)
      sethook(check_deadline, "", INSTRUCTIONS_PER_CHECK)
      return body(...)
    end)
  end
end

---@param status any
local function stop_on_exit(status)
  guard.stop("exited", "the process exited with status " .. tostring(status or 0))
end

---Calls a function for up to CHEF_CASE_SECONDS of processor time.
---@param body fun()
---@param on_error? fun(error_value: any) is called where an error is raised
---@return string ending "returned", "raised", "hung", "exited", or what was given to `stop`
---@return any error_value the error value, or a message
---@return string? stack where the error was raised
function guard.call(body, on_error)
  local seconds, exit, stack = tonumber(os.getenv("CHEF_CASE_SECONDS") or "") or 10, os.exit, nil
  local hook, mask, count = gethook()
  local current = {seconds = seconds, deadline = clock() + seconds}
  rawset(os, "exit", stop_on_exit)
  rawset(coroutine, "create", add_hook(create))
  rawset(coroutine, "wrap", add_hook(wrap))
  case = current
  sethook(check_deadline, "", INSTRUCTIONS_PER_CHECK)
  local has_returned, error_value = xpcall(body, function(raised)
    stack = traceback("", 2)
    if on_error then
      on_error(raised)
    end
    return raised
  end)
  case = nil
  sethook(type(hook) == "function" and hook or nil, mask, count)
  rawset(os, "exit", exit)
  rawset(coroutine, "create", create)
  rawset(coroutine, "wrap", wrap)
  if current.stop then
    return current.stop, current.message
  end
  return has_returned and "returned" or "raised", error_value, stack and strip_runner_frames(stack)
end

return guard
