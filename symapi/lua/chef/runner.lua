-- Calls a test, and classifies how the call ends.
local conversion = require "chef.conversion"
local errors = require "chef.errors"
local failures = require "chef.failures"
local hosts = require "chef.hosts"
local json = require "chef.json"
local limits = require "chef.limits"
local native = require "chef.native"
local rejections = require "chef.rejections"
local script = require "chef.script"
local spec = require "chef.spec"
local stubs = require "chef.stubs"
local version = require "chef.version"

local call_test, format, unpack = native.call_test, string.format, table.unpack or unpack
local os, rawset = os, rawset

local PASSED, REJECTED, FAILED, UNSUPPORTED = 0, 1, 2, 3
local NO_PATTERNS = {}

local runner = {}

---@alias chef.Reporter fun(outcome: chef.Outcome, detail: any, limit: chef.Limit?, class: string?): any, any

---@param allow string[]
---@param error_value any
---@return chef.Outcome
---@return any detail the error value of a failure, or the pattern that allows the error
---@return chef.Limit?
local function classify_error(allow, error_value)
  if limits.has_candidates or script.path then
    local failure = failures.get(error_value)
    local limit = limits.find(failure)
    if limit then
      native.report_limit(limit.name)
      return FAILED, error_value, limit
    elseif script.is_refusal(failure) then
      return PASSED
    end
  end
  local pattern = errors.find_allowing_pattern(allow, error_value)
  return pattern and PASSED or FAILED, pattern or error_value
end

---@param allow string[]
---@param outcome chef.Outcome
---@param error_value any
---@return chef.Outcome
---@return any detail as classify_error returns it
---@return chef.Limit?
local function classify(allow, outcome, error_value)
  if outcome == FAILED then
    stubs.check_error(error_value)
    if not stubs.use then
      return classify_error(allow, error_value)
    end
  end
  return stubs.use and UNSUPPORTED or outcome
end

---@param keeps_stacks boolean
---@param body function
---@param ... any
---@return chef.Outcome
---@return any error_value
local function call_step(keeps_stacks, body, ...)
  if keeps_stacks then
    native.keep_stacks()
  end
  return call_test(body, ...)
end

---@param test chef.Test
---@param sources any[]
---@param keeps_stacks boolean
---@return chef.Outcome
---@return any detail
---@return chef.Limit?
local function call_up_to_body(test, sources, keeps_stacks)
  if test.before then
    local outcome, error_value = call_step(keeps_stacks, test.before)
    if outcome ~= PASSED or stubs.use then
      return classify(NO_PATTERNS, outcome, error_value)
    end
  end
  if test.has_callbacks then
    return classify(test.allow, call_step(keeps_stacks, conversion.call_body, test, sources, #test.inputs))
  end
  return classify(test.allow, call_step(keeps_stacks, test.body, unpack(sources, 1, #test.inputs)))
end

---@param test chef.Test
---@param sources any[]
---@param keeps_stacks boolean
---@param report chef.Reporter is called while the engine still has the records of a failure's errors
---@return any ... the results of report
local function execute(test, sources, keeps_stacks, report)
  stubs.use, spec.skip_reason = nil, nil
  if limits.has_candidates then
    limits.clear()
  end
  if test.rejection_rule then
    rawset(os, "exit", native.finish_test)
  end
  local outcome, detail, limit = call_up_to_body(test, sources, keeps_stacks)
  version.finish_call(outcome == FAILED and not test.allow[1])
  local class
  if outcome == FAILED and not limit and test.rejection_rule then
    class = rejections.classify(test.rejection_rule, failures.get(detail))
    outcome, detail = class and FAILED or PASSED, class and detail
  end
  hosts.check_caught_errors(outcome == FAILED and 1 or 0)
  local first, second = report(outcome, detail, limit, class)
  if test.after then
    local last_outcome, error_value = call_step(keeps_stacks, test.after)
    if outcome == PASSED and (last_outcome ~= PASSED or stubs.use) then
      return report(classify(NO_PATTERNS, last_outcome, error_value))
    end
  end
  return first, second
end

---@type chef.Reporter
local function get_key(outcome, error_value)
  return outcome, outcome == FAILED and failures.get_key(error_value) or 0
end

---@param test chef.Test
---@param sources any[]
---@return chef.Outcome
---@return number key
function runner.get_outcome(test, sources)
  return execute(test, sources, false, get_key)
end

---@param failure chef.Failure
---@return string fields of a JSON object
local function format_identity(failure)
  local variant = failure.variant and ',"variant":' .. json.encode_string(failure.variant) or ""
  return format('"type":%s,"stack":%s%s', json.encode_string(failure.type), failure.stack or "[]", variant)
end

---@type chef.Reporter
local function format_result(outcome, detail, limit, class)
  if outcome == PASSED and detail then
    return format('{"outcome":"passed","type":"error","message":%s}', json.encode_string(detail))
  elseif outcome == PASSED then
    return '{"outcome":"passed"}'
  elseif outcome == REJECTED then
    return format('{"outcome":"rejected","skip":%s}', json.encode_string(spec.skip_reason or ""))
  elseif outcome == UNSUPPORTED then
    return format('{"outcome":"unsupported","message":%s}', json.encode_string(stubs.use))
  end
  local failure = failures.get(detail)
  local message, cause = errors.get_message(detail), failures.get_root_cause(failure)
  -- This reads the source, which is too slow for chef_run. Every finding is confirmed through a request.
  limit = limit or hosts.find_limit(failure)
  if limit then
    native.report_limit(limit.name)
  end
  message = limit and limit.explain and limit.explain(message) or message
  return format('{"outcome":"failed","class":"%s","message":%s,%s%s}',
    class or "", json.encode_string(message), format_identity(failure),
    cause and format(',"cause":{%s}', format_identity(cause)) or "")
end

---@param test chef.Test
---@param sources any[]
---@return string result as docs/engines.md defines it
function runner.get_result(test, sources)
  return (execute(test, sources, true, format_result))
end

---Runs a test to see its draws.
---@param test chef.Test
---@param sources any[]
---@param hook_name "on_draw"|"on_record" a field of chef.conversion
---@param hook function
function runner.observe_draws(test, sources, hook_name, hook)
  if test.is_dynamic then
    conversion[hook_name] = hook
    runner.get_outcome(test, sources)
    conversion[hook_name] = nil
  end
end

return runner
