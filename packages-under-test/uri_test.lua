-- Parsing a URI returns its errors, and never raises one.
local chef = require "chef"
local uri = require "uri"

chef.test("parse", chef.string{max_size = 20}, function(data)
  uri:new(data)
end)
