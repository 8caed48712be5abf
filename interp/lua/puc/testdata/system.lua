-- Prints what could differ between wasm32 with WASI and 64-bit Linux.
local unpack = table.unpack or unpack

local function failure(action, ...)
  return (tostring(select(2, pcall(action, ...))):gsub("^.*:%d+: ", ""))
end

local function nest(depth)
  return (("x"):gsub(".", function()
    return nest(depth + 1)
  end))
end

local function recurse()
  return 1 + recurse()
end

local function resume()
  return coroutine.wrap(resume)()
end

print(failure(nest, 0), failure(recurse), failure(resume))
print(select(3, pcall(loadstring or load, ("("):rep(300), "=deep")))
print(failure(unpack, {}, 1, 1e7), failure(string.rep))
print(io.open("no such file"))
print(os.remove("no such file"))
print(io.open(""))
print(select(3, io.open(("x"):rep(300))), os.setlocale("no such locale"), os.setlocale("C"))
print(os.time{year = 2100, month = 1, day = 1}, os.date("!%Y-%m-%d %H:%M:%S", 2 ^ 33))
print(tonumber("ffffffffff", 16), ("%x %d"):format(-1, 2 ^ 40), ("abc"):sub(2 ^ 32 + 1), ("abc"):sub(-2 ^ 32 - 1))
print(type(math.pow), type(math.mod), type(string.gfind), type(table.getn), type(math.ldexp))

local name = os.tmpname()
local file = assert(io.open(name, "w+"))
print(file:write("abc") and file:seek("set", 2 ^ 32 + 1), file:read(1), file:close(), os.remove(name))

if string.pack then
  print(#string.pack("!lLTs", 1, 2, 3, "x"), failure(string.unpack, "s8", "\1\0\0\0\1\0\0\0x"))
  print(failure(utf8.len, "abc", -2 ^ 32 - 1))
else
  print(math.random(1000), math.random(1000))
end
math.randomseed(42)
print(math.random(1000), math.random(1000), math.random())

package.path, package.cpath = "/absent/?.lua;/absent/?/init.lua", "/absent/?.so"
print(pcall(require, "plain"))
print(pcall(require, "dotted.name"))
