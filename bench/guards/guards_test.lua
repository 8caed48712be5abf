-- Checks of the kinds that stop fuzzers. Each test fails only on an input that passes its check.
-- They use no bit operators, so that every Lua engine runs them.
local chef = require "chef"

local function open_if(condition)
  if condition then
    error("opened")
  end
end

local function little_endian(data, first, last)
  local value = 0
  for i = last, first, -1 do
    value = value * 256 + data:byte(i)
  end
  return value
end

local function from_hex(digits)
  return string.char(tonumber(digits, 16))
end

-- Witness: "BM\128\2\224\1\54\16\14\0"
chef.test("packed_fields", chef.string{max_size = 16}, function(data)
  if #data >= 10 and data:sub(1, 2) == "BM" then
    local width, height, file_size = little_endian(data, 3, 4), little_endian(data, 5, 6), little_endian(data, 7, 10)
    open_if(width >= 640 and height >= 480 and file_size - 54 == width * height * 3)
  end
end)

-- Witness: "4339,1648"
chef.test("parsed_numbers", chef.string{max_size = 12}, function(text)
  local quantity, shipping = text:match("^(%d+),(%d+)$")
  quantity, shipping = tonumber(quantity or "0"), tonumber(shipping or "0")
  open_if(shipping < 1999 and quantity * 1999 + shipping == 8675309)
end)

-- Witness: "firmware"
chef.test("checksum", chef.string{max_size = 12}, function(data)
  local low, high = 1, 0
  for i = 1, #data do
    low = (low + data:byte(i)) % 65521
    high = (high + low) % 65521
  end
  open_if(high * 65536 + low == 0x0F2C035E)
end)

local function xor(a, b)
  local result, bit = 0, 1
  for _ = 1, 32 do
    result = result + (a + b) % 2 * bit
    a, b, bit = math.floor(a / 2), math.floor(b / 2), bit * 2
  end
  return result
end

local CRC_TABLE = {}
for byte = 0, 255 do
  local crc = byte
  for _ = 1, 8 do
    crc = xor(math.floor(crc / 2), crc % 2 * 0xEDB88320)
  end
  CRC_TABLE[byte] = crc
end

-- Witness: "boot"
chef.test("crc", chef.string{max_size = 6}, function(data)
  local crc = 0xFFFFFFFF
  for i = 1, #data do
    crc = xor(CRC_TABLE[xor(crc, data:byte(i)) % 256], math.floor(crc / 256))
  end
  open_if(0xFFFFFFFF - crc == 0x46EDAEC4)
end)

-- Witness: "reboot"
chef.test("rolling_hash", chef.string{max_size = 8}, function(command)
  local hash = 5381
  for i = 1, #command do
    hash = (hash * 33 + command:byte(i)) % 4294967296
  end
  open_if(hash == 0x19266B70)
end)

-- Witness: "v3.14.15-beta.92"
chef.test("pattern_groups", chef.string{max_size = 20}, function(text)
  local major, minor, patch, stage, build = text:match("^v(%d+)%.(%d+)%.(%d+)%-(%a+)%.(%d+)$")
  open_if(stage == "beta" and major + 0 == 3 and minor + 0 == 14 and patch + 0 == 15 and build + 0 == 92)
end)

local ROUTES = {accounts = {list = false, suspend = true}, invoices = {list = false, export = false}}

-- Witness: "accounts/suspend"
chef.test("table_keys", chef.string{max_size = 20}, function(path)
  local resource, action = path:match("^([^/]*)/(.*)$")
  open_if(ROUTES[resource] and ROUTES[resource][action])
end)

local BASE64 = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"

-- Witness: "cm9vdDpodW50ZXIy"
chef.test("base64", chef.string{max_size = 16}, function(header)
  local decoded = header:gsub("....", function(group)
    local value = 0
    for i = 1, 4 do
      value = value * 64 + (BASE64:find(group:sub(i, i), 1, true) or 1) - 1
    end
    return string.char(math.floor(value / 65536), math.floor(value / 256) % 256, value % 256)
  end)
  open_if(not header:find(":", 1, true) and decoded == "root:hunter2")
end)

-- Witness: "cafebabe0034"
chef.test("hex", chef.string{max_size = 16}, function(text)
  open_if(not text:find("%X") and text:gsub("..", from_hex) == "\202\254\186\190\0\52")
end)

-- Witness: "\255\254B\0\252\0c\0h\0e\0r\0"
chef.test("utf16", chef.string{max_size = 16}, function(data)
  local characters = {}
  for i = 3, #data - 1, 2 do
    local unit = little_endian(data, i, i + 1)
    characters[#characters + 1] = unit < 0x80 and string.char(unit)
      or unit < 0x800 and string.char(0xC0 + math.floor(unit / 64), 0x80 + unit % 64) or "?"
  end
  open_if(data:sub(1, 2) == "\255\254" and table.concat(characters) == "B\195\188cher")
end)

-- Witness: "%2e%2e%2fetc"
chef.test("percent", chef.string{max_size = 16}, function(path)
  open_if(not path:find("[./]") and path:gsub("%%(%x%x)", from_hex):sub(1, 6) == "../etc")
end)

-- Witness: "Content-Length"
chef.test("case_folding", chef.string{max_size = 16}, function(name)
  open_if(name ~= name:upper() and name ~= name:lower() and name:upper() == "CONTENT-LENGTH")
end)

local DAYS_BEFORE = {0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334}

-- Witness: "2038-01-19"
chef.test("date", chef.string{max_size = 12}, function(text)
  local year, month, day = text:match("^(%d%d%d%d)%-(%d%d)%-([0-2]%d)$")
  local before = year and DAYS_BEFORE[tonumber(month)]
  if before then
    local past = tonumber(year) - (before < 59 and 1 or 0)
    local leap_days = math.floor(past / 4) - math.floor(past / 100) + math.floor(past / 400) - 477
    open_if((tonumber(year) - 1970) * 365 + leap_days + before + tonumber(day) - 1 == 24855)
  end
end)
