-- Inputs whose parts are drawn only when the test reads them. The literal of one holds just the parts that were read,
-- and a run on that literal gets it as a plain table.
local conversion = require "chef.conversion"
local inputs = require "chef.inputs"
local literal = require "chef.literal"
local native = require "chef.native"
local shapes = require "chef.shapes"

local get_metatable, ipairs, rawset, setmetatable, type = debug.getmetatable, ipairs, rawset, setmetatable, type

---One value, while the test runs.
---@class chef.LazyState
---@field record table the parts so far, as they were before the test could change them
---@field guide? table the literal to follow, if the draws of one are to be found

local lazy = {}

---@param state chef.LazyState
---@param input chef.Input
---@param guided_value any
---@return any
local function decide(state, input, guided_value)
  local value = guided_value
  if not state.guide then
    value = input:draw()
  end
  if conversion.on_draw then
    conversion.on_draw(input, value)
  end
  return value
end

---@param shape chef.Shape with choices
---@param value any
---@return integer? index that of the choice with the value's type
local function find_choice(shape, value)
  for i, choice in ipairs(shape.choices) do
    local types = choice and choice.input and choice.input.source_types or {[choice and "table" or "nil"] = true}
    if types[type(value)] then
      return i
    end
  end
end

---@type fun(parent: chef.LazyState, key: any, shape: chef.Shape|false): any
local draw_field

---Code outside the script may read a field that the script does not, and that is therefore always absent.
---@param shape chef.Shape
---@param key any
local function check_field_is_inferred(shape, key)
  if shape.is_inferred and type(key) == "string" and not shape.fields[key] then
    native.report_unmodeled("the field " .. native.mask_symbolic(key) .. " of a --global, whose type is not inferred")
  end
end

---@param state chef.LazyState
---@param shape chef.Shape
---@return table
local function create_lazy_table(state, shape)
  local is_decided = {}
  return setmetatable({}, {
    state = state,
    __index = function(fields, key)
      local field = shape.fields[key] or type(key) == "string" and shape.element
      if is_decided[key] then
        return nil
      elseif not field then
        check_field_is_inferred(shape, key)
        return nil
      end
      is_decided[key] = true
      local value = draw_field(state, key, field)
      rawset(fields, key, value)
      return value
    end,
    __newindex = function(fields, key, value)
      is_decided[key] = true
      rawset(fields, key, value)
    end,
  })
end

---@param state chef.LazyState
---@param shape chef.Shape
---@return table
local function draw_table(state, shape)
  if shape.is_lazy then
    return create_lazy_table(state, shape)
  end
  local fields, keys = {}, {}
  if shape.is_inferred then
    setmetatable(fields, {__index = function(_, key)
      check_field_is_inferred(shape, key)
    end})
  end
  for _, name in ipairs(shape.names) do
    fields[name] = draw_field(state, name, shape.fields[name])
  end
  for _, key in ipairs(state.guide and literal.get_sorted_keys(state.guide) or {}) do
    keys[#keys + 1] = not (shape.fields and shape.fields[key]) and key or nil
  end
  local previous_key
  for i = 1, shape.length and decide(state, shape.length, #keys) or 0 do
    local key = shape.key and decide(state, shape.key, keys[i]) or i
    -- A literal has its keys in order.
    native.assume(not shape.key or not shape.fields[key] and (not previous_key or previous_key < key))
    fields[key], previous_key = draw_field(state, key, shape.element), key
  end
  return fields
end

function draw_field(parent, key, shape)
  local guide, record = parent.guide and parent.guide[key], parent.record
  if shape.choices then
    shape = shape.choices[decide(parent, shape.selector, parent.guide and find_choice(shape, guide))]
  end
  local value = nil
  if shape and shape.input then
    value = decide(parent, shape.input, guide)
    record[key] = value
  elseif shape then
    native.assume(not parent.guide or type(guide) == "table")
    record[key] = {}
    value = draw_table({record = record[key], guide = guide}, shape)
  end
  if conversion.on_record then
    conversion.on_record()
  end
  return value
end

---@param fields table
---@return boolean
function lazy.is_lazy(fields)
  return get_metatable(fields) ~= nil
end

---@return table fields for `read`, whose draws are part of no input
function lazy.create_empty_table()
  return create_lazy_table({record = {}}, {fields = {}})
end

---Reads a field whose shape is known only now.
---@param fields table a lazy one, or a plain one
---@param key any one that has not been read
---@param shape chef.Shape
---@return any
function lazy.read(fields, key, shape)
  if lazy.is_lazy(fields) then
    return (draw_field(get_metatable(fields).state, key, shape))
  end
  return fields[key]
end

---@param shape chef.Shape that of a table
---@param bounds? string replaces the description of the shape
---@return chef.Input
function lazy.create_input(shape, bounds)
  return inputs.create{
    kind = "lazy",
    format_bounds = function()
      return bounds or shapes.describe(shape)
    end,
    draw = function()
      return literal.create_open_source{}
    end,
    callback = function(source)
      if literal.get_type(source) == "open" then
        return draw_table({record = source.record}, shape)
      end
      return conversion.on_draw and draw_table({record = {}, guide = source}, shape) or source
    end,
  }
end

return lazy
