-- Decoding returns its errors, and never raises one.
local chef = require "chef"
local json = require "dkjson"

chef.test("decode", chef.string{max_size = 16}, function(data)
  json.decode(data)
end)
