-- Operations that the patches touch. Each prints what it makes of one value, to be compared with stock Lua.
local load, unpack = loadstring or load, table.unpack or unpack
local probes = {string = {}, integer = {}, number = {}}

local function show(value)
  if type(value) == "number" then
    -- The sign of a NaN depends on the processor.
    return value ~= value and "nan" or tostring(value) .. "~" .. string.format("%.17g", value)
  elseif type(value) == "table" then
    local entries = {}
    for key, item in pairs(value) do
      entries[#entries + 1] = show(key) .. "=" .. show(item)
    end
    table.sort(entries)
    return "{" .. table.concat(entries, ",") .. "}"
  end
  return type(value) == "string" and "<" .. value .. ">" or tostring(value)
end

local function add(kind, name, probe)
  table.insert(probes[kind], {name = name, probe = probe})
end

local function each(list, operation)
  local results = {}
  for i, item in ipairs(list) do
    results[i] = {pcall(operation, item)}
  end
  return results
end

local LONG = ("long "):rep(10)
local WORDS = {"", "a", "b", "ab", "a\0", "a\0b", "0", "12", "\255", "nil"}
local BY_STRING = {a = 1, b = -300, ["0"] = "x", ["1"] = "yy", ["."] = 0.5, [" "] = true, ["-"] = false, ["\0"] = 1e6,
  ["\255"] = LONG, e = "", x = {}, ab = true, ba = true, aa = 2, ["12"] = "twelve", [""] = "empty", [LONG .. "a"] = 3}
local BY_NUMBER = {"one", "two", 3, 4.5, {}, [0] = true, [-1] = "minus", [255] = 7, [256] = 8, [0.5] = "half",
  [2 ^ 40] = "far", [1 / 0] = "infinite"}

add("string", "equal", function(s)
  return each(WORDS, function(word)
    return s == word, rawequal(word, s), s < word, s <= word, word < s, LONG .. s == LONG .. word,
      s .. word == word .. s
  end)
end)
add("string", "read", function(s)
  local inherited = setmetatable({}, {__index = BY_STRING})
  return BY_STRING[s], BY_STRING[s:sub(1, 1)], rawget(BY_STRING, s:sub(-1)), BY_STRING[LONG .. s],
    inherited[s:sub(2, 2)], ({})[s], BY_NUMBER[s:byte() or 1], s:gsub(".", {a = "A", ["1"] = 2, [" "] = false})
end)
add("string", "store", function(s)
  local t = {10, 20, a = 1, ab = 2, [true] = 3}
  for i = 0, #s do
    t[s:sub(i, i + 1)] = (t[s:sub(i, i + 1)] or 0) + 10
    t[s:byte(i) or 0] = i
  end
  t.b, t[s], t[LONG .. s], t.a = "b", "whole", "long", nil
  return t, t.b, t[true], t[1], t[LONG .. "a"], {[s] = 0, unpack(WORDS)}
end)
add("string", "clear", function(s)
  local t, visited = {[s] = 1, [s .. "x"] = 2, a = 3, 4}, 0
  for key, value in pairs(t) do
    t[key], visited = nil, visited + value
    if #s == 1 then
      collectgarbage()
    end
  end
  return visited, next(t)
end)
add("string", "metamethod", function(s)
  local name = (s .. "__index"):sub(-7)
  return setmetatable({}, {[name] = {found = true}}).found, (("x")[s] ~= nil)
end)
add("string", "patterns", function(s)
  local patterns = {"%a+", "%W", "[%d.]+", "[^%s%p]", "[a-c%-]*$", "[]a]", "[a-]", "[^^]", "%c", "%x%X", "%u?%l",
    "(.)%1", "%f[%w]%w", "%b()", "^%s*(.-)%s*$", "()a()"}
  return each(patterns, function(pattern)
    return s:find(pattern)
  end), s:gsub("%w", "%0%0"), s:gmatch("%S+")()
end)
add("string", "as pattern", function(s)
  return each({"ab 12.5", s}, function(subject)
    return subject:find(s)
  end), pcall(string.match, s, "[" .. s .. "]")
end)
add("string", "find", function(s)
  return each(WORDS, function(word)
    return s:find(word, 1, true), s:find(word, 2, true), s:find(word, -1, true), word:find(s, 1, true)
  end)
end)
add("string", "transform", function(s)
  return s:upper(), s:lower(), s:reverse(), s:rep(2), #s, s:sub(2, -2), table.concat({s, 1, s}, s), {s:byte(1, -1)}
end)
add("string", "format", function(s)
  return each({"%s", "%5s|", "%-5.2s|", "%q", "%d"}, function(format)
    return format:format(s)
  end), pcall(string.format, s, 12)
end)
add("string", "tonumber", function(s)
  return tonumber(s), tonumber(s, 16), tonumber(s, 36), tonumber(s, 2), pcall(function()
    return s + 1
  end)
end)
add("string", "errors", function(s)
  local resumed = coroutine.wrap(function(first)
    error({coroutine.yield(first .. "!")})
  end)
  return resumed(s), select(2, pcall(resumed, s)), select(2, pcall(error, s)), select(2, pcall(assert, false, s))
end)
add("string", "load", function(s)
  local chunk = load("local a, ab = 1, 2 return " .. s, "=probe")
  return chunk and pcall(chunk)
end)
add("string", "file", function(s)
  local file = io.tmpfile()
  file:write(s)
  local results = each({"*n", "*l", "*a", 2}, function(format)
    file:seek("set")
    return file:read(format)
  end)
  file:close()
  return results
end)

for _, kind in ipairs{"integer", "number"} do
  add(kind, "format", function(n)
    local formats = {"%d", "%5d", "%-5d|", "%+05d", "% d", "%.3d", "%8.3d", "%.0d", "%x", "%04X", "%#x", "%o", "%.25o",
      "%g", "%.3g", "%.0g", "%5.0f", "%08.2f", "%f", "%e", "%#g", "%c"}
    return tostring(n), n .. "", each(formats, function(format)
      return format:format(n)
    end)
  end)
  add(kind, "arithmetic", function(n)
    -- Releases of 5.4 differ in the line that they give to a division by zero.
    local divisor = n == 0 and 7 or n
    return n ^ 2, 2 ^ (n % 8), -n, each({1, 3, -3, 16, 0.5, divisor}, function(m)
      return n % m, m % divisor, math.fmod(n, m), math.fmod(m, divisor), math.floor(n / m), (n - n % m) / m
    end)
  end)
  add(kind, "read", function(n)
    local big = {}
    for i = 1, 260 do
      big[i] = i * i
    end
    return BY_NUMBER[n], rawget(BY_NUMBER, n), big[n], ({})[n], BY_STRING[tostring(n)]
  end)
  add(kind, "store", function(n)
    local t = {1, 2, 3, x = 0}
    t[n] = "n"
    for i = 4, 9 do
      t[i] = t[i] or i
    end
    t[n + 1] = nil
    return t, t[n], t[0.5], {[n] = 0, unpack(WORDS)}
  end)
  add(kind, "positions", function(n)
    local digits = "0123456789abcdef"
    return digits:sub(n, n), digits:sub(n), digits:sub(1, n), digits:byte(n), digits:find("%x", n)
  end)
end

add("string", "precompiled", function(s)
  -- The name of the field reaches the loader as symbolic bytes.
  local chunk, offset = string.dump(function() return math.pi end), (s:byte() or 0) % 2
  local function disguise(c) return string.char(({c:byte(), c:byte()})[offset + 1]) end
  return load((chunk:gsub("[pi]", disguise)))()
end)

---@param kind "string"|"integer"|"number"
---@param value string|number
return function(kind, value)
  for _, entry in ipairs(probes[kind]) do
    io.write(entry.name, ": ", show{pcall(entry.probe, value)}, "\n")
  end
end
