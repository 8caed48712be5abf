-- stock.lua MODULE FUNCTION: calls it on each line of standard input, and prints a number for the trace, and the error.
-- A hook cannot see the program counter, so a trace is the line of each instruction.
local own = debug.getinfo(1, "S").source
local trace, numbers, count = {}, {}, 0

local function follow()
  local frame = debug.getinfo(2, "Sl")
  if frame.source ~= own then
    trace[#trace + 1] = frame.currentline
  end
end

-- Each coroutine has its own hook.
for _, name in ipairs{"create", "wrap"} do
  local make = coroutine[name]
  rawset(coroutine, name, function(body)
    return make(function(...)
      debug.sethook(follow, "", 1)
      return body(...)
    end)
  end)
end

local subject = dofile(arg[1] .. ".lua")[arg[2]]
for literal in io.lines() do
  local value = assert((loadstring or load)("return " .. literal))()
  trace = {}
  debug.sethook(follow, "", 1)
  local passed = pcall(subject, value)
  debug.sethook()
  local key = table.concat(trace, " ")
  if not numbers[key] then
    numbers[key], count = count, count + 1
  end
  io.write(numbers[key], passed and "\n" or " error\n")
end
