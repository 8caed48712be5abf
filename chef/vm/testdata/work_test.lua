-- Ordinary work for the VM and wazero to agree on.
local chef = require "chef"

chef.test("text", chef.string{max_size = 8}, function(text)
  local counts = {}
  for word in text:lower():gmatch("%w+") do
    counts[word] = (counts[word] or 0) + 1
  end
  print(next(counts), ("%q"):format(text))
  io.stdout:flush()
  assert(not text:find("%d%a"))
end)

chef.test("numbers", chef.string{max_size = 4}, chef.integer{min = -1000, max = 1000}, function(data, n)
  local ok, value = pcall(function() return data:byte(1) * 256 + data:byte(2) end)
  value = ok and math.floor(value / 7) % 10 or #data
  assert(tostring(value + n / 4):sub(-1) ~= "5")
end)

chef.test("coroutines", chef.string{max_size = 6}, function(text)
  local bytes = coroutine.wrap(function()
    for i = 1, #text do
      coroutine.yield(assert(text:byte(i) < 200 and text:byte(i)))
    end
  end)
  local sorted = {}
  for byte in bytes do
    sorted[#sorted + 1] = byte
  end
  table.sort(sorted)
  return table.concat(sorted, ",")
end)
