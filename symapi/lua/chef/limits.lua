-- Decides whether a failure was caused by something that the sandbox lacks, and so is a limit.
local native = require "chef.native"
local text_search = require "chef.text_search"

local find = string.find

-- A call keeps only this many of the latest candidates.
local MAX_CANDIDATES = 64

---Something that the code has asked for, and has not received.
---@class chef.Limit
---@field name string a noun phrase
---@field has_caused fun(failure: chef.Failure): any
---@field explain? fun(message: string): string rewrites the message of the failure
---@field is_usage_error? boolean whether a load that fails on it is an error, and not inconclusive

local limits = {}

---@type chef.Limit[]
local candidates, candidate_count = {}, 0

---A check that applies to every failure, as that of chef.version does.
---@type (fun(failure: chef.Failure): chef.Limit?)?
limits.check_version = nil

---Whether `find` can return anything.
limits.has_candidates = false

function limits.clear()
  candidates, candidate_count, limits.has_candidates = {}, 0, limits.check_version ~= nil
end

---@param limit chef.Limit
function limits.add(limit)
  candidates[candidate_count % MAX_CANDIDATES + 1] = limit
  candidate_count, limits.has_candidates = candidate_count + 1, true
end

---Reports an unmodeled operation that a simulation cannot perform, so that any later failure is a limit.
---@param name string
function limits.report_unsimulated(name)
  if native.report_unmodeled(name) then
    native.report_limit(name)
  end
end

---Reports whether a failure is an operation on nil, or an assertion of it.
---@param failure chef.Failure
---@return boolean
function limits.is_use_of_nil(failure)
  if failure.is_deliberate then
    return failure.is_nil_assertion
  end
  local message = text_search.strip_position(failure.text)
  -- GopherLua does not name the type of a value that it cannot call.
  return text_search.has_word(message, "nil") or find(message, "non-function object", 1, true) ~= nil
end

---Adds a candidate for a function that is about to return nil. It has caused a failure that uses nil on the same line,
---unless the message says that this was a variable of another kind, and one for which `has_caused` is true.
---@param name string
---@param has_caused fun(failure: chef.Failure): any
function limits.add_nil_result(name, has_caused)
  local file, line = native.get_location()
  limits.add{name = name, has_caused = function(failure)
    local kind = text_search.get_variable(failure.text)
    local is_on_line = failure.line == line and failure.file == file
    return is_on_line and (kind == nil or kind == "local") and limits.is_use_of_nil(failure) or has_caused(failure)
  end}
end

---@param failure chef.Failure?
---@return chef.Limit? limit the one that has caused the failure, or one of its causes
function limits.find(failure)
  if not failure or not limits.has_candidates then
    return nil
  end
  local limit = limits.check_version and limits.check_version(failure)
  for i = 1, limit and 0 or #candidates do
    if candidates[i].has_caused(failure) then
      return candidates[i]
    end
  end
  return limit or limits.find(failure.cause)
end

return limits
