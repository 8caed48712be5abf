-- What a sample file means for a test: its bytes are the value of the first input that gives a string.
local ipairs = ipairs

local samples = {}

---Returns the first input that gives a string, itself or as one of its choices.
---@param inputs chef.Input[]
---@return integer? index
---@return chef.Input? string_input
function samples.find_input(inputs)
  for index, input in ipairs(inputs) do
    if input.kind == "string" then
      return index, input
    elseif input.kind == "one_of" or input.kind == "filtered" then
      local _, choice = samples.find_input(input.parts)
      if choice then
        return index, choice
      end
    end
  end
end

return samples
