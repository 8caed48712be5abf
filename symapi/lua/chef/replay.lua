-- Runs a saved case on a stock interpreter under the conditions that its finding needs.
local allocation = require "chef.allocation"
local conversion = require "chef.conversion"
local errors = require "chef.errors"
local guard = require "chef.guard"
local isolation = require "chef.isolation"
local rejections = require "chef.rejections"
local shuffle = require "chef.shuffle"

-- The first has the interpreter's own order.
local ORDER_COUNT = 100

local replay = {}

---Calls a test once, with its hooks.
---@param test chef.Test
---@param sources any[]
---@param count integer that of the sources
---@return string ending as guard.call returns it, or "failed" if only the hooks after the call fail
---@return any error_value
---@return string? stack
function replay.call(test, sources, count)
  local raised
  local ending, error_value, stack = guard.call(function()
    if test.before then
      test.before()
    end
    conversion.call_body(test, sources, count)
  end, test.on_error or test.rejection_rule and function(value)
    -- Above this are the guard's handler, and the function that raised.
    raised = rejections.describe_error(value, 3)
  end)
  local is_rejection = ending == "raised" and raised and not rejections.classify(test.rejection_rule, raised)
  if is_rejection or ending == "exited" and test.rejection_rule then
    ending = "returned"
  end
  if test.after then
    local last_ending, last_error_value, last_stack = guard.call(test.after)
    local is_allowed = ending == "raised" and errors.find_allowing_pattern(test.allow, error_value)
    if (ending == "returned" or is_allowed) and last_ending ~= "returned" then
      return "failed", last_error_value, last_stack
    end
  end
  return ending, error_value, stack
end

---@class chef.Conditions
---@field is_memory? boolean whether it is a finding of kind `memory`
---@field is_seeded? boolean whether it is a finding that depends on the hash seed

---@param run fun(): string? loads the test anew, runs the case, and returns its failure
---@param conditions chef.Conditions
---@return string? failure
function replay.run_isolated(run, conditions)
  for seed = 0, conditions.is_seeded and ORDER_COUNT - 1 or 0 do
    local leave = isolation.enter()
    if seed > 0 then
      shuffle.install(seed)
    end
    local has_returned, failure
    if conditions.is_memory then
      allocation.install()
      has_returned, failure = pcall(allocation.measure, run)
    else
      has_returned, failure = pcall(run)
    end
    leave()
    if not has_returned then
      error(failure, 0)
    elseif failure then
      return seed > 0 and "with the order of `pairs` under another hash seed: " .. failure or failure
    end
  end
  return nil
end

return replay
