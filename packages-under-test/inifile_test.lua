-- inifile documents no error for any text.
local chef = require "chef"
local inifile = require "inifile"

chef.test("parse", chef.string{max_size = 12}, function(data)
  inifile.parse(data, "memory")
end)
