-- Decoding undoes encoding.
local chef = require "chef"
local basexx = require "basexx"

chef.test("round_trip", chef.string{max_size = 12}, function(data)
  assert(basexx.from_base64(basexx.to_base64(data)) == data)
end)
