-- Runs a test's inputs on the stock interpreter: replay.lua lines|trace|end FILE TEST OWN,... [ROOT...]
-- Input and output are those of replay.py, with an error's message in place of its type.
local mode, file, name, own = ...
local HANG_SECONDS, CLOCK_INTERVAL, MODULUS = 1, 10000, 35184372088777

package.path = "symapi/lua/?.lua"
local prefixes = {}
for _, root in ipairs{select(5, ...)} do
  package.path = root .. "/?.lua;" .. root .. "/?/init.lua;" .. package.path
  for part in own:gmatch("[^,]+") do
    prefixes[#prefixes + 1] = "@" .. root .. "/" .. part
  end
end
local chef, literal = require "chef", require "chef.literal"

local observed, deadline, import_depth, covered = 0, 0, 0, {}

local stock_require = require
---@param module string
---@return any
function _G.require(module)
  import_depth = import_depth + 1
  local loaded, value = pcall(stock_require, module)
  import_depth = import_depth - 1
  if not loaded then
    error(value, 0)
  end
  return value
end

---@param source string
---@return table<integer, boolean>|false lines those covered so far, if the file's lines count
local function get_covered_lines(source)
  if covered[source] == nil then
    covered[source] = false
    for _, prefix in ipairs(prefixes) do
      covered[source] = covered[source] or source:sub(1, #prefix) == prefix and {}
    end
  end
  return covered[source]
end

---Stock Lua does not expose the program counter, so a trace is the line of each instruction.
---@param event string
---@param line? integer
local function hook(event, line)
  if event == "line" then
    local lines = import_depth == 0 and get_covered_lines(debug.getinfo(2, "S").source)
    if lines and not lines[line] then
      lines[line], observed = true, observed + 1
    end
  elseif os.clock() > deadline and debug.getinfo(2, "S").source ~= debug.getinfo(1, "S").source then
    error("hang")
  elseif mode == "trace" then
    observed = (observed * 251 + debug.getinfo(2, "l").currentline) % MODULUS
  end
end

---@param test chef.Test
---@param args any[]
---@return string outcome
local function run_input(test, args)
  observed, deadline = 0, os.clock() + HANG_SECONDS
  debug.sethook(hook, mode == "lines" and "l" or "", mode == "trace" and 1 or CLOCK_INTERVAL)
  local passed, message = pcall(test.body, (table.unpack or unpack)(args, 1, #test.inputs))
  debug.sethook()
  if os.clock() > deadline then
    return "hang\t"
  end
  for _, pattern in ipairs(test.allow) do
    passed = passed or tostring(message):find(pattern)
  end
  return passed and "passed\t" or "error\t" .. tostring(message):match("[^\n]*")
end

local results = io.stdout
io.output(io.stderr)
_G.print = function() end
dofile(file)
for _, test in ipairs(chef.tests) do
  if test.name == name then
    for line in io.stdin:lines() do
      if mode == "trace" then
        -- A first run fills the caches that would make two equal paths look different.
        run_input(test, literal.decode("{" .. line .. "}"))
      end
      local outcome = run_input(test, literal.decode("{" .. line .. "}"))
      results:write(("%.0f\t%s\n"):format(observed, outcome))
    end
  end
end
