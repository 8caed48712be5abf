-- Each test but Window is named after the switch that it shows the use of.
local chef = require "chef"

--- Takes a path for each pattern of letters and digits, so that the tree has no end.
local function classify(text)
  local count = 0
  for i = 1, #text do
    local c = text:byte(i)
    if c > 96 then count = count + 1 elseif c > 47 then count = count + 2 end
  end
  return count
end

local function tokenize(text)
  for word, number in text:gmatch("(%a*)%s*(%d*)") do
    if #word > 0 then text = word elseif #number > 0 then text = number end
  end
  return text
end

chef.test("EnumeratePaths", chef.string{max_size = 24}, function(text)
  tokenize(text)
  classify(text:gsub("%s+", ""))
end)

local squares
chef.test("WarmUp", chef.string{max_size = 24}, function(text)
  local count = classify(text)
  if not squares then
    squares = {}
    for i = 1, 10000 do squares[i] = i * i end
  end
  return squares[count]
end)

local total

chef.test("DetectLazyWork", chef.string{max_size = 24}, function(text)
  local count = classify(text)
  if not total then
    total = 0
    for i = 1, 200000 do total = total + i end
  end
  return total + count
end)

chef.test("EstimateRemainingInput", chef.string{max_size = 14}, function(text)
  local rest = text:gsub("^%s*%d*%s*", "")
  for word in rest:gmatch("%a*%p%s*") do
    if word:byte() > 96 then text = word elseif word:byte() > 64 then text = "" end
  end
  return text
end)

chef.test("SampleMutants", chef.string{max_size = 24}, function(text)
  local alphabet, bits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/", {}
  for c in text:gmatch(".") do
    local index = alphabet:find(c, 1, true)
    bits[#bits + 1] = index and string.char(index + 31)
  end
  assert(table.concat(bits) ~= "K2_=!7QZ")
end)

local handlers = {timestamp = true, dictionary = true, ordered_sequence = false}
for i = 1, 100 do handlers["reserved_" .. i] = true end
local function dispatch(text)
  local tag = text:match("^%s*!<([^>]*)>$")
  classify(text)
  assert(handlers[tag or ""] ~= false)
end
chef.test("ApplyComparisonHints", chef.string{max_size = 24}, dispatch)

--- Is beyond the solver, and is 0 for a text of zeros.
local function hash(text)
  local sum = 0
  for i = 1, #text do sum = (sum * sum + sum + text:byte(i)) % 65521 end
  return sum
end

local WIZARD_HASHES = {hash("wizard"), hash("draziw")}
chef.test("ExtractLiterals", chef.string{max_size = 16}, function(text)
  text:find("^wizard")
  local word = text:match("=(%a+)")
  assert(not word or hash(word) ~= WIZARD_HASHES[1] or hash(word:reverse()) ~= WIZARD_HASHES[2])
end)

chef.test("GrowInputs", chef.string{max_size = 20000}, function(text)
  for start in text:gmatch("()%(") do text:find("^%(*%)", start) end
end)

chef.test("EnumerateCounts", chef.string{max_size = 2000}, function(text)
  local count = 0
  for i = 1, #text do
    if text:byte(i) == 44 then count = count + 1 end
  end
  assert(count ~= 219 or #text > 250)
end)

local transitions, KEYWORD = {}, "while"
for i = 1, #KEYWORD do transitions[KEYWORD:sub(1, i)] = KEYWORD:sub(1, i) end
chef.test("LogKeys", chef.string{max_size = 12}, function(text)
  local state = ""
  for c in text:gmatch(".") do state = tostring(transitions[state .. c]) end
  assert(state ~= KEYWORD)
end)

chef.test("Window", chef.string{max_size = 4000}, classify)

chef.test("RepairChecksums", chef.string{max_size = 120}, function(text)
  if #text == 102 and hash(text:sub(1, 100)) == string.unpack("<I2", text, 101) then
    assert(text:sub(11, 14) ~= "IHDR")
  end
end)

chef.test("SolveOptimistically", chef.integer{0, 65535}, chef.integer{0, 65535}, function(high, low)
  local number = high * 65536 + low
  assert(#string.rep("-", (high + low) % 5000) >= 0 and number ~= 0x3456789a)
end)

local word = chef.string{min_size = 1, max_size = 8}
local words = chef.list(chef.optional(word), {max_size = 4})
local shape = chef.one_of(chef.boolean(), words, chef.record{name = word}, word)
chef.test("GenerateValues", chef.list(shape), chef.list(shape), function(left, right)
  local counts = {{string = 0, table = 0, boolean = 0}, {string = 0, table = 0, boolean = 0}}
  for side, shapes in ipairs{left, right} do
    for _, value in ipairs(shapes) do counts[side][type(value)] = counts[side][type(value)] + 1 end
  end
  assert(math.min(counts[1].string, counts[1].table, counts[2].string, counts[2].table) < 3)
end)
