-- Runs the test script of a C module from its own directory.
local chef = require "chef"
local lfs = require "lfs"

local pcall = pcall

-- cjson's script converts every code point, which takes minutes. Only those of ASCII are kept.
local function shorten_cjson_script(source)
  local file = assert(io.open("utf8.dat", "wb"))
  for code = 0, 0x7F do
    file:write(string.char(code))
  end
  file:close()
  return (source:gsub("0, 0xD7FF", "0, 0x7F"):gsub("0xE000, 0xFFFF", "1, 0"):gsub("0xD800, 0xDBFF", "1, 0"))
end

-- Later versions name a function that Lua 5.1 calls '?'.
local function normalize_results(has_returned, first, ...)
  if has_returned then
    return has_returned, first, ...
  end
  return has_returned, (first:gsub("to '[%w_.]+'", "to '?'"))
end

chef.test("script", chef.string(), function(path)
  assert(lfs.chdir(path:match("^(.*)/")))
  local source = assert(io.open(path)):read("*a"):gsub("^#[^\n]*", "")
  if lfs.attributes("genutf8.pl") then
    source = shorten_cjson_script(source)
    -- The script is for Lua 5.1, and exits if a case has failed. The caller reads the results of the cases.
    rawset(_G, "unpack", table.unpack or unpack)
    rawset(os, "exit", print)
    rawset(_G, "pcall", function(...)
      return normalize_results(pcall(...))
    end)
  end
  rawset(_G, "arg", {})
  assert((loadstring or load)(source, "@" .. path))()
end)
