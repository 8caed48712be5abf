local chef = require "chef"

local function parse_header(line)
  local name, value = line:match("^(%a+):(.*)")
  if name == "Age" then
    return tonumber(value) * 1000
  end
  return value
end

chef.test("header", chef.string{max_size = 4}, parse_header)
