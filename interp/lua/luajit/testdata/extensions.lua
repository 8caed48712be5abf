-- Prints what LuaJIT's extensions give. Each line of the list is one case.
-- luacheck: no max line length
local function pack(...)
  return {n = select("#", ...), ...}
end

local function show(source)
  local chunk, message = load(source, "=source")
  local results = pack(pcall(chunk or error, message, 0))
  for i = 1, results.n do
    results[i] = tostring(results[i]):gsub("[^ -~]", function(character)
      return ("\\%d"):format(character:byte())
    end)
  end
  print(source, chunk and table.concat(results, " ", 1, results.n) or message:gsub(" near .*", ""))
end

for source in ([=[
local t = {} for i = 1, 5 do if i % 2 == 0 then goto continue end local x = i t[#t + 1] = x ::continue:: end return unpack(t)
local i = 0 ::top:: i = i + 1 if i < 3 then goto top end return i
for i = 1, 3 do for j = 1, 3 do if i * j == 4 then goto done end end end do return 0 end ::done:: return 1
local f, i = {}, 0 ::again:: local x = i f[#f + 1] = function() return x end i = i + 1 if i < 3 then goto again end return f[1](), f[3]()
local f = {} for i = 1, 2 do do local x = i f[i] = function() return x end goto next end ::next:: end return f[1](), f[2]()
local n = 0 ::a:: n = n + 1 do if n < 5 then goto a end n = n + 10 ::a:: end return n
local n = 0 repeat n = n + 1 if n < 3 then goto skip end n = n + 10 ::skip:: until n > 3 return n
local n = 0 while n < 3 do n = n + 1 if n then goto a end local x ::b:: ::a:: end return n
local goto = 1 goto = goto + 1 return goto
tostring(1) ::label:: return 1
goto nowhere
do ::inner:: end goto inner
::outer:: local function f() goto outer end
goto a local x ::a:: return x
repeat goto a local x ::a:: until x
::a:: ::a::
return "\x41\u{48}\u{e9}\u{20AC}\u{10FFFF}\65\z     b"
return "\q"
return "\xg0"
return "\u{110000}"
return 0x1.8p1, 0x.1p-4, 0xA, 0b101, 1e2, 3 .. ""
return [[a [[ b]]
return (function(...) return type(arg) == "table" and arg.n end)(1)
return bit.band(0xff0, 0x3c), bit.bxor(-1, 5), bit.tohex(-2), bit.rol(1, 33), bit.tobit(2 ^ 32 + 1), require "bit" == bit
return type(jit), jit.os, jit.arch, jit.version_num, (jit.status()), require "jit" == jit, getmetatable(_G)
return table.new, next(require "table.new"(4, 4)), type(table.new)
local t = {1, a = 2} require "table.clear"(t) return next(t)
return unpack(table.move({1, 2, 3}, 1, 3, 2))
return unpack(table.move({1, 2, 3}, 2, 3, 1, {}))
return xpcall(math.max, print, 1, 3, 2)
return load("return x", "=x", "t", {x = 5})(), loadstring("return 1")(), load("return 1", "=x", "b")
return math.log(8, 2), math.log(100, 10), math.log(1)
return ("ab"):rep(3, ","), ("ab"):rep(0, ","), ("ab"):rep(2)
return ("%s %5s %s|%%"):format(nil, true, setmetatable({}, {__tostring = function() return "x" end}))
return ("%q %d %a"):format("a\0001\r\n\"\1", 3, 0.5)
return ("a b"):match("%g+")
return math.mod, string.gfind, table.setn, table.pack, table.unpack
return coroutine.isyieldable(), coroutine.wrap(function() return coroutine.isyieldable() end)()
return package.searchpath("a.b", "/absent/?.lua;/absent/?.x")
local f = io.tmpfile() f:write("a\nb\n12 c") f:seek("set") return f:read("*L", "l", "n", "L", "L")
local f = io.tmpfile() f:write("abc") f:seek("set") local s = "" for c in f:lines(2) do s = s .. c .. "," end return s
]=]):gmatch("[^\n]+") do
  show(source)
end
