-- Runs the file of --prelude, which defines what a host would.
local hosts = require "chef.hosts"
local limits = require "chef.limits"
local native = require "chef.native"
local stubs = require "chef.stubs"

local error, format, getmetatable, globals, ipairs = error, string.format, getmetatable, _G, ipairs
local loaded, next, rawget, setmetatable, type = package.loaded, next, rawget, setmetatable, type

local MAX_API_DEPTH = 3

local prelude = {}

---@type string?
prelude.path = nil

---A prelude seldom defines all of a host's API, so a read of any other field is unmodeled. A table that has a
---metatable, or that is a module, is taken as complete.
---@param value any
---@param name string
---@param depth integer
---@param is_module table<any, boolean>
local function guard_missing_fields(value, name, depth, is_module)
  local is_partial = type(value) == "table" and getmetatable(value) == nil and not is_module[value]
  if is_partial then
    setmetatable(value, {__index = function(_, key)
      if type(key) == "string" then
        limits.report_unsimulated(format("%s.%s, which the prelude does not define", name, native.mask_symbolic(key)))
      end
    end})
  end
  local fields = depth < MAX_API_DEPTH and (is_partial and value or stubs.get_real_fields(value))
  for key, field in next, fields or {}, nil do
    if type(key) == "string" and not (hosts.DATA_TABLES[name] or {})[key] then
      guard_missing_fields(field, name .. "." .. key, depth + 1, is_module)
    end
  end
end

function prelude.run()
  if not prelude.path then
    return
  end
  local chunk, message = native.load_file(prelude.path, true)
  local _ = (chunk or error(message, 0))()
  local is_module = {}
  for _, module in next, loaded, nil do
    is_module[module] = true
  end
  for _, name in ipairs(hosts.list_api_names()) do
    guard_missing_fields(rawget(globals, name), name, 1, is_module)
  end
end

return prelude
