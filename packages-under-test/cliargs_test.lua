-- Parsing a command line returns its errors, and never raises one.
local chef = require "chef"
-- The module "cliargs" is a single parser that unloads itself after one use.
local new_parser = require "cliargs.core"

local word = chef.string{max_size = 4}

chef.test("parse", word, word, function(first, second)
  local cli = new_parser()
  cli:argument("INPUT", "the file to read")
  cli:option("-o, --out=FILE", "the file to write")
  cli:flag("-v, --[no-]verbose", "say more")
  cli:parse{first, second}
end)
