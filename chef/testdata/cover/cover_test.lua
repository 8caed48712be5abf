local chef = require "chef"
local subject = require "subject"

chef.test("run", chef.integer{min = 0, max = 9}, function(n)
  subject.run(n)
end)
