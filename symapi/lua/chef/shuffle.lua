-- Replaces the hash seed, which a stock interpreter cannot set: `next` and `pairs` give string keys in another order.
local get_metatable, next, pairs, rawget, rawset, type = debug.getmetatable, next, pairs, rawget, rawset, type

local MODULUS, MULTIPLIER = 2147483647, 48271

local shuffle = {}

---Replaces the two globals. The order depends only on the seed and on the keys.
---@param seed integer from 1
function shuffle.install(seed)
  local ranks = setmetatable({}, {__index = function(known, key)
    local hash = seed
    for i = 1, #key do
      hash = (hash + key:byte(i)) * MULTIPLIER % MODULUS
      hash = hash % 65521 * (hash % 32749 + seed) % MODULUS
    end
    known[key] = ("%010d"):format(hash) .. key
    return known[key]
  end})

  local function next_shuffled(fields, previous)
    if type(previous) ~= "string" then
      local key, value = next(fields, previous)
      while type(key) == "string" do
        key, value = next(fields, key)
      end
      if key ~= nil then
        return key, value
      end
    end
    local lower_bound, found = type(previous) == "string" and ranks[previous] or "", nil
    for key in next, fields, nil do
      if type(key) == "string" and ranks[key] > lower_bound and (not found or ranks[key] < ranks[found]) then
        found = key
      end
    end
    return found, found and rawget(fields, found)
  end

  rawset(_G, "next", next_shuffled)
  rawset(_G, "pairs", function(fields)
    local metatable = get_metatable(fields)
    if type(fields) ~= "table" or metatable and rawget(metatable, "__pairs") then
      return pairs(fields)
    end
    return next_shuffled, fields, nil
  end)
end

return shuffle
