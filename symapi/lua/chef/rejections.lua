-- Tells a bug from a rejection, by the rule of docs/check.md. It runs in an engine and on a stock interpreter.
local find, getinfo, gsub, match = string.find, debug.getinfo, string.gsub, string.match
local assert, error, ipairs, type = _G.assert, error, ipairs, type

-- The starts of the interpreter's own messages, which a package may catch and raise again.
local RUNTIME_MESSAGES = {"^attempt to %l+ .* value", "^attempt to compare", "^stack overflow", "^assertion failed!$"}
local INTERNAL_MESSAGES = {"^[Ii]nternal", "^[Uu]nreachable", "^[Ii]mpossible", "^[Ss]hould n", "^BUG", "^bug"}
local RANGE_MESSAGES = {"to 'char' %(invalid value", "^bad argument .* out of range%)"}
-- The messages of the string library for an invalid pattern or format.
local PATTERN_MESSAGES = {
  "^malformed pattern", "capture", "^invalid use of", "^missing '%[' after", "^unbalanced pattern", "to 'format'",
}

---@class chef.RejectionRule
---@field guessed_types string[]
---@field test_source? string the chunk of the test's own function, which has these lines
---@field first_line? integer
---@field last_line? integer

---@class chef.RaisedError
---@field value any
---@field text string the value if that is a string, and otherwise ""
---@field is_deliberate boolean whether `error` or `assert` raised it
---@field file? string
---@field line? integer

local rejections = {}

---@param body? function the test's function, unless that is the code under test
---@param guessed_types? string[]
---@return chef.RejectionRule
function rejections.create_rule(body, guessed_types)
  local info = body and getinfo(body, "S") or {}
  return {
    guessed_types = guessed_types or {},
    test_source = info.source, first_line = info.linedefined, last_line = info.lastlinedefined,
  }
end

---@param patterns string[]
---@param message string
---@return boolean
local function matches_any(patterns, message)
  for _, pattern in ipairs(patterns) do
    if find(message, pattern) then
      return true
    end
  end
  return false
end

---@param rule chef.RejectionRule
---@param message string that of the interpreter
---@return boolean
local function is_wrong_guess(rule, message)
  local actual_type = match(message, "a (%l+) value") or match(message, "got (%l+)") or match(message, "compare (%l+)")
  local is_nil = find(message, "nil") ~= nil
  for _, name in ipairs(rule.guessed_types) do
    if name == "pattern" and matches_any(PATTERN_MESSAGES, message)
      or name == "number" and matches_any(RANGE_MESSAGES, message) then
      return true
    end
    -- A guessed table may lack a field, and a guessed string a method.
    if is_nil and (name == "table" or find(message, "call.*method '")) or not is_nil and name == actual_type then
      return true
    end
  end
  return false
end

---@param rule chef.RejectionRule
---@param raised chef.RaisedError
---@return "bug"|"property"|"raise"|nil class nil for a rejection
function rejections.classify(rule, raised)
  local message, file = raised.text, raised.file or ""
  for _ = 1, 2 do
    message = gsub(message, "^[^\n]-:%d+: ", "", 1)
  end
  local is_in_test = "@" .. file == rule.test_source
    and raised.line >= rule.first_line and raised.line <= rule.last_line
  local is_in_framework = rule.test_source and (find(file, "/luassert/") or find(file, "luaunit%.lua$"))
  if raised.is_deliberate and (is_in_test or is_in_framework) then
    return "property"
  elseif not raised.is_deliberate or matches_any(RUNTIME_MESSAGES, message) then
    return not (is_wrong_guess(rule, message) or find(message, "No such file")) and "bug" or nil
  end
  return (raised.value == nil or matches_any(INTERNAL_MESSAGES, message)) and "raise" or nil
end

---Describes an error from inside a message handler.
---@param value any
---@param level integer that of the function that raised it, for the caller
---@return chef.RaisedError
function rejections.describe_error(value, level)
  local raiser, caller = getinfo(level + 1, "f").func, getinfo(level + 2, "Sl")
  return {
    value = value, text = type(value) == "string" and value or "", is_deliberate = raiser == error or raiser == assert,
    file = caller and match(caller.source, "^@(.*)"), line = caller and caller.currentline,
  }
end

return rejections
