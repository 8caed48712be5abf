-- Tables with equal contents are the same.
local chef = require "chef"
local luassert = require "luassert"

chef.test("same", chef.string{max_size = 12}, function(data)
  luassert.are.same({data:byte(1, -1)}, {data:reverse():reverse():byte(1, -1)})
end)
