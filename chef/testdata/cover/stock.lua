-- Prints the lines that subject.run runs on an argument.
package.path = "./?.lua"
local subject = require "subject"

debug.sethook(function(_, line)
  local name = debug.getinfo(2, "S").source:match("%w+%.lua$")
  if name ~= "stock.lua" then
    print(name .. ":" .. line)
  end
end, "l")
subject.run(tonumber(arg[1]))
