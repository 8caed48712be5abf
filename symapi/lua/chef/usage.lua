-- What a program does with a value. Values that may meet in one variable share one usage, by unification.
local ipairs, max, next = ipairs, math.max, next

---@class chef.Usage
---@field merged_into? chef.Usage
---@field traits table<string, number> each is 1 or a maximum, as chef.shapes reads them
---@field parts table<string|integer, chef.Usage> by ".NAME" for a field, "element" and "key" for any other index, and
---"parameter N" and "result N" for a function

local usage = {}

---@param trait? string
---@param amount? number
---@return chef.Usage
function usage.create(trait, amount)
  return {traits = trait and {[trait] = amount or 1} or {}, parts = {}}
end

---@param value chef.Usage
---@return chef.Usage representative
function usage.find(value)
  while value.merged_into do
    value = value.merged_into
  end
  return value
end

---@param value chef.Usage
---@param trait string
---@param amount? number
function usage.add_trait(value, trait, amount)
  local traits = usage.find(value).traits
  traits[trait] = max(traits[trait] or 0, amount or 1)
end

---@param value chef.Usage
---@param name string
---@return chef.Usage
function usage.get_part(value, name)
  local parts = usage.find(value).parts
  parts[name] = parts[name] or usage.create()
  return usage.find(parts[name])
end

---@param first chef.Usage
---@param second chef.Usage
---@return chef.Usage merged
function usage.unify(first, second)
  local pending = {{first, second}}
  for _, pair in ipairs(pending) do
    local kept, merged = usage.find(pair[1]), usage.find(pair[2])
    if kept ~= merged then
      merged.merged_into = kept
      for trait, amount in next, merged.traits, nil do
        usage.add_trait(kept, trait, amount)
      end
      for name, part in next, merged.parts, nil do
        kept.parts[name] = kept.parts[name] or part
        pending[#pending + 1] = {kept.parts[name], part}
      end
    end
  end
  return usage.find(first)
end

return usage
