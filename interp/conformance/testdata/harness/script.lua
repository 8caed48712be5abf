-- Makes one test of the script that FILE names.
local chef = require "chef"
local native = require "chef.native"

local byte, char, concat, type = string.byte, string.char, table.concat, type
local name = os.getenv("FILE"):match("[^/]*$")

-- With these, Lua's tests leave out what needs a shell, C libraries or gigabytes.
for _, flag in ipairs{"_port", "_soft", "_nomsg"} do
  rawset(_G, flag, true)
end

-- A script ends at its first failure, so the assertions on these lines are dropped to let the rest run.
local DROPPED = {
  -- Stock Lua 5.1 gives no negative number in a base other than 10. These lines are GopherLua's.
  ["Lua 5.1 math.lua"] = {[47] = true, [48] = true, [52] = true},
  -- These compare whole tracebacks, and the driver's frames are on the stack.
  ["Lua 5.1 issues.lua"] = {[78] = true, [83] = true, [90] = true, [107] = true},
}

local dropped, lines = DROPPED[_VERSION .. " " .. name] or {}, {}
for line in io.lines(name) do
  lines[#lines + 1] = dropped[#lines + 1] and line:gsub("assert", "type", 1) or line
end
-- GopherLua's pm.lua has an empty statement, which Lua 5.1 refuses.
local source = concat(lines, "\n"):gsub("^#[^\n]*", ""):gsub(" do; ", " do ")
local prefix = rawget(_G, "_GOPHER_LUA_VERSION") and "" or "@"
local chunk = assert((loadstring or load)(source, prefix .. name))

-- These need a stack of their own: the first yields, and the other counts the lines of a traceback.
local is_thread = _VERSION == "Lua 5.1" and (name == "big.lua" or name == "errors.lua")
local script = not is_thread and chunk or function()
  local thread = coroutine.create(chunk)
  repeat
    assert(coroutine.resume(thread))
  until coroutine.status(thread) == "dead"
end

-- Symbolic zeros, each of which a literal takes in turn.
local ZEROS, LONGEST = 5000, 100
local zeros, taken, shared = {}, 0, nil
-- A literal in a loop is symbolic only the first few times.
local USES, uses = 5, {}

local function draw_zero()
  taken = taken % ZEROS + 1
  shared = shared or native.draw_integer(0, 3)
  zeros[taken] = zeros[taken] or native.draw_integer(0, 3) + shared
  return zeros[taken]
end

local function pin(_, location, literal)
  local used = uses[location] or 0
  if used == USES or type(literal) == "string" and #literal > LONGEST then
    return literal
  end
  uses[location] = used + 1
  if type(literal) == "number" then
    return literal + draw_zero()
  end
  local characters, offset = {}, draw_zero()
  for i = 1, #literal do
    characters[i] = char(byte(literal, i) + offset)
  end
  return concat(characters)
end

if os.getenv("PINNED") ~= "true" then
  chef.test("script", script)
  return
end

rawset(string, "pin", pin)
local exit, match, pcall, tonumber, tostring = os.exit, string.match, pcall, tonumber, tostring
chef.test("script", function()
  local passed, error_value = pcall(script)
  -- The VM returns no message, so the exit status is the line.
  return passed or exit(tonumber(match(tostring(error_value), ":(%d+):") or 1))
end)
