-- Saves and restores the globals, the standard library, the loaded modules and the metatables of the basic types.
local get_metatable, set_metatable = debug.getmetatable, debug.setmetatable
local globals, loaded, next, rawset, stdin, type = _G, package.loaded, next, rawset, io.stdin, type

-- A value of each type that has one metatable for all of its values. The one that is missing is nil.
local SAMPLES, SAMPLE_COUNT = {false, 0, "", type}, 5

local snapshot = {}

---@class chef.SavedTable
---@field fields table
---@field field_count integer
---@field metatable table?

---A module outside the standard library is not followed, so it keeps its state if it was loaded before the snapshot.
---@param value any
---@param saved table<table, chef.SavedTable>
local function save_table(value, saved)
  if type(value) ~= "table" or saved[value] then
    return
  end
  local copy = {fields = {}, field_count = 0, metatable = get_metatable(value)}
  saved[value] = copy
  for key, field in next, value, nil do
    copy.fields[key] = field
    copy.field_count = copy.field_count + 1
    if value ~= loaded then
      save_table(field, saved)
    end
  end
end

---@param value table
---@param copy chef.SavedTable
local function restore_table(value, copy)
  local fields, field_count = copy.fields, 0
  set_metatable(value, nil)
  for key in next, value, nil do
    local field = fields[key]
    value[key] = field
    if field ~= nil then
      field_count = field_count + 1
    end
  end
  if field_count < copy.field_count then
    for key, field in next, fields, nil do
      rawset(value, key, field)
    end
  end
  set_metatable(value, copy.metatable)
end

---@return fun() restore
function snapshot.take()
  local saved, metatables = {}, {}
  save_table(globals, saved)
  save_table(get_metatable(stdin), saved)
  for i = 1, SAMPLE_COUNT do
    metatables[i] = get_metatable(SAMPLES[i])
    save_table(metatables[i], saved)
  end
  return function()
    for value, copy in next, saved, nil do
      restore_table(value, copy)
    end
    for i = 1, SAMPLE_COUNT do
      set_metatable(SAMPLES[i], metatables[i])
    end
  end
end

return snapshot
