-- pparse returns the errors of a command line, and never raises one.
local chef = require "chef"
local argparse = require "argparse"

local word = chef.string{max_size = 4}

chef.test("pparse", word, word, function(first, second)
  -- The help option would end the process.
  local parser = argparse("program"):add_help(false)
  parser:argument("input")
  parser:option("-o --out")
  parser:flag("-v --verbose"):count("*")
  parser:pparse{first, second}
end)
