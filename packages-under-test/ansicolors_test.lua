-- Only an unknown key is an error.
local chef = require "chef"
local colors = require "ansicolors"

chef.test("format", chef.string{max_size = 12}, function(data)
  colors(data)
end, {allow = {"Unknown key"}})
