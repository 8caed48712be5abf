-- Reading a configuration returns its errors.
local chef = require "chef"
local config = require "pl.config"
local stringio = require "pl.stringio"

chef.test("read", chef.string{max_size = 12}, function(data)
  config.read(stringio.open(data))
end)
