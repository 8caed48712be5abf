local chef = require "chef"

local function validate_email(email)
  if not email:find("^[^@]+@") then
    error("invalid e-mail")
  end
  if not email:find("@.*%.") then
    error("invalid e-mail")
  end
end

chef.test("email", chef.string{max_size = 6}, function(email)
  validate_email(email)
end, {allow = {"invalid e%-mail"}})
