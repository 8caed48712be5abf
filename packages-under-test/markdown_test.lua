-- Any text is valid Markdown. The package needs Lua 5.1: run this with --engine lua5.1 or gopher-lua.
local chef = require "chef"
local markdown = require "markdown"

local function convert(data)
  markdown(data)
end

chef.test("convert", chef.string{max_size = 16}, convert)
chef.test("short", chef.string{max_size = 12}, convert)
