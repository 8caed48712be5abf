-- Chooses the values of a global variable by what a script does with it.
local inputs = require "chef.inputs"
local literal = require "chef.literal"
local usage = require "chef.usage"

local ceil, concat, ipairs, max, min = math.ceil, table.concat, ipairs, math.max, math.min
local match, sub = string.match, string.sub

-- Each length of a list multiplies the paths, and so does each length of a string that is concatenated, each shape of a
-- numeral, and each count of digits of a number that is formatted.
local LIST_SIZE, STRING_SIZE, MAX_FORMATTED_NUMBER = 2, 2, 2
-- A table that holds a table of its own usage, as a tree does, is nested this many times.
local MAX_RECURSION, MAX_LIST_SIZE = 2, 64

---@class chef.Shape
---@field input? chef.Input that of a scalar
---@field choices? (chef.Shape|false)[] the alternatives, in which false stands for nil
---@field names? string[] those of a table's fields, in order
---@field fields? table<string, chef.Shape>
---@field element? chef.Shape the values of a list, or those under any other key
---@field key? chef.Input the keys of a table that is traversed and is no list
---@field length? chef.Input the count of its elements, if that is drawn
---@field is_lazy? boolean whether a field is drawn only when it is read
---@field is_inferred? boolean whether `fields` should have each field that is read
---@field selector? chef.Input draws an index of choices

local shapes = {}

---@param choices (chef.Shape|false)[]
---@return chef.Shape
function shapes.create_choice(choices)
  return #choices == 1 and choices[1] or {choices = choices, selector = inputs.integer{1, #choices}}
end

---@param element chef.Shape
---@param max_size integer
---@param min_size integer?
---@return chef.Shape
function shapes.create_list(element, max_size, min_size)
  return {names = {}, element = element, length = inputs.integer{min_size or 0, max_size}}
end

---@param element chef.Shape
---@return chef.Shape table that may have such a value under any string
function shapes.create_dictionary(element)
  return {names = {}, fields = {}, element = shapes.create_choice{false, element}, is_lazy = true}
end

---@class chef.ShapeOptions
---@field max_size? integer of strings and lists
---@field host_functions table<chef.Usage, boolean> gets each field that the script calls
---@field open_counts table<chef.Usage, integer> how often each usage is among the tables around the value
---@field is_escaped? boolean whether code that has not been analyzed may traverse the value
---@field is_string? boolean whether the host makes the value a string, however the script uses it

---@param value chef.Usage
---@param max_size integer?
---@return chef.Input
function shapes.get_string_input(value, max_size)
  local traits = usage.find(value).traits
  local is_inspected = traits.inspected or traits.measured or traits.numeral or traits.ordered
  if max_size or is_inspected or not traits.formatted and (traits.escaped or not traits.compared) then
    return inputs.string{max_size = max_size or max(traits.compared and traits.constant_length or 0, STRING_SIZE)}
  end
  -- All strings that equal no constant take the same branches.
  local choices = {inputs.string{max_size = 1}}
  for _, trait in ipairs(traits.compared and literal.get_sorted_keys(traits) or {}) do
    choices[#choices + 1] = match(trait, "^equal to (..+)")
  end
  return choices[2] and inputs.one_of(choices) or choices[1]
end

---@param value chef.Usage
---@return string[]
local function list_field_names(value)
  local names = {}
  for _, name in ipairs((literal.get_sorted_keys(value.parts))) do
    names[#names + 1] = sub(name, 1, 1) == "." and sub(name, 2) or nil
  end
  return names
end

---@param value chef.Usage
---@return string
local function infer_type(value)
  local traits = value.traits
  if list_field_names(value)[1] or value.parts.element or traits.table or traits.measured and not traits.string then
    return "table"
  elseif traits.number or traits.ordered and not traits.string then
    return "number"
  end
  local is_text = traits.string or traits.numeral or traits.formatted and not traits.boolean
  return not is_text and (traits.boolean or traits.tested and not traits.compared) and "boolean" or "string"
end

---@type fun(value: chef.Usage, options: chef.ShapeOptions, is_optional: boolean): chef.Shape?, boolean?
local infer_shape

---@param value chef.Usage
---@param options chef.ShapeOptions
---@return chef.Shape
---@return boolean has_functions
local function infer_table(value, options)
  local traits, has_functions, open_count = value.traits, false, options.open_counts[value] or 0
  options.open_counts[value] = open_count + 1
  local inner = {
    max_size = options.max_size, host_functions = options.host_functions, open_counts = options.open_counts,
    is_escaped = options.is_escaped or traits.escaped, is_string = traits["of string"],
  }
  local shape = {names = {}, fields = {}, is_lazy = not (inner.is_escaped or traits.iterated)}
  for _, name in ipairs(open_count < MAX_RECURSION and list_field_names(value) or {}) do
    local field, is_function = infer_shape(value.parts["." .. name], inner, true)
    has_functions = has_functions or is_function
    shape.fields[name] = field
    shape.names[#shape.names + 1] = field and name
  end
  if open_count < MAX_RECURSION and (value.parts.element or traits.measured) then
    local key = usage.get_part(value, "key")
    local has_text_keys = key.traits.string or key.traits.compared or not traits.iterated
      or key.traits.formatted and infer_type(usage.get_part(value, "element")) ~= "table"
    local is_list = traits.list or traits.measured or key.traits.number or not has_text_keys
    shape.element = infer_shape(usage.get_part(value, "element"), inner, shape.is_lazy and not is_list)
    if shape.element and (is_list or not shape.is_lazy) then
      local size = options.max_size or min(max(LIST_SIZE, ceil(traits.list or 0)), MAX_LIST_SIZE)
      shape.length, shape.is_lazy = inputs.integer{0, size}, false
      shape.key = not is_list and shapes.get_string_input(key, options.max_size) or nil
    end
  end
  options.open_counts[value] = open_count
  shape.is_inferred = open_count < MAX_RECURSION and not shape.element
  return shape, has_functions
end

---@param value chef.Usage
---@param type_name string
---@param max_size integer?
---@return chef.Input
local function get_scalar_input(value, type_name, max_size)
  if type_name == "number" then
    local limit = min(ceil(value.traits.constant_magnitude or 0) + 1, 2 ^ 31)
    return inputs.integer(value.traits.formatted and {0, max(limit, MAX_FORMATTED_NUMBER)} or nil)
  end
  return type_name == "boolean" and inputs.boolean() or shapes.get_string_input(value, max_size)
end

---A function has no shape, and a table that has one is never absent.
function infer_shape(value, options, is_optional)
  value = usage.find(value)
  if value.traits.called then
    options.host_functions[value] = true
    return nil, true
  end
  local choices, inferred_type = {}, infer_type(value)
  if is_optional then
    choices[1] = false
  end
  if options.is_string then
    choices[#choices + 1] = {input = shapes.get_string_input(value, options.max_size)}
    return shapes.create_choice(choices), false
  end
  for _, type_name in ipairs{"string", "number", "boolean", "table"} do
    if type_name == "table" and (inferred_type == "table" or value.traits["may be table"]) then
      local shape, has_functions = infer_table(value, options)
      if has_functions then
        return shape, true
      end
      choices[#choices + 1] = shape
    elseif type_name == inferred_type or value.traits["may be " .. type_name] then
      choices[#choices + 1] = {input = get_scalar_input(value, type_name, options.max_size)}
    end
  end
  return shapes.create_choice(choices), false
end

---@param value chef.Usage
---@param max_size integer?
---@param host_functions table<chef.Usage, boolean> gets each field that the script calls
---@return chef.Shape
function shapes.infer_table(value, max_size, host_functions)
  return (infer_table(usage.find(value), {max_size = max_size, host_functions = host_functions, open_counts = {}}))
end

---Writes a shape like the inputs that give the same values.
---@param shape chef.Shape|false
---@return string
function shapes.describe(shape)
  if not shape or shape.input then
    return shape and inputs.describe(shape.input, true) or "nil"
  end
  local parts = {}
  for i, choice in ipairs(shape.choices or {}) do
    parts[i] = shapes.describe(choice)
  end
  if shape.choices then
    local is_optional = #parts == 2 and parts[1] == "nil"
    return is_optional and "optional(" .. parts[2] .. ")" or "one_of(" .. concat(parts, ", ") .. ")"
  end
  for i, name in ipairs(shape.names) do
    parts[i] = literal.encode_key(name) .. " = " .. shapes.describe(shape.fields[name])
  end
  local record, element = "record{" .. concat(parts, ", ") .. "}", shape.element and shapes.describe(shape.element)
  if shape.length then
    local start = shape.key and "map(" .. inputs.describe(shape.key, true) .. ", " or "list("
    local min_size = shape.length.low > 0 and ("min_size = %d, "):format(shape.length.low) or ""
    element = ("%s%s, {%smax_size = %d})"):format(start, element, min_size, shape.length.high)
  elseif element then
    element = "map(any, " .. element .. ")"
  end
  return element and parts[1] and record .. " and " .. element or element or record
end

return shapes
