-- Any string can be shown, as a key or a value.
local chef = require "chef"
local inspect = require "inspect"

chef.test("show", chef.string{max_size = 12}, function(data)
  inspect{[data] = data}
end)
