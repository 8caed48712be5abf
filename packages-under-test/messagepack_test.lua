-- Unpacking raises only the package's own errors.
local chef = require "chef"
local messagepack = require "MessagePack"

chef.test("unpack", chef.string{max_size = 16}, function(data)
  messagepack.unpack(data)
end, {allow = {"missing bytes", "extra bytes", "is unimplemented"}})
