-- The modules that a host or an interpreter has built in, and that the engine lacks or has in another version.
local hosts = require "chef.hosts"
local limits = require "chef.limits"
local native = require "chef.native"
local stubs = require "chef.stubs"
local text_search = require "chef.text_search"

local format, globals, match, next, rawget, rawset = string.format, _G, string.match, next, rawget, rawset
local setmetatable, type = setmetatable, type

local host_modules = {}

-- The modules table.NAME of OpenResty's LuaJIT.
local table_functions = {}

function table_functions.clone(fields)
  local copy = {}
  for key, value in next, fields, nil do
    copy[key] = value
  end
  return copy
end

function table_functions.isarray(fields)
  for key in next, fields, nil do
    if type(key) ~= "number" or key % 1 ~= 0 then
      return false
    end
  end
  return true
end

function table_functions.isempty(fields)
  return next(fields) == nil
end

function table_functions.nkeys(fields)
  local key_count = 0
  for _ in next, fields, nil do
    key_count = key_count + 1
  end
  return key_count
end

local function ignore_setting() end

-- Placeholders for the fields that OpenResty's fork of cjson adds. LuaRocks installs that fork.
local CJSON_EXTENSIONS = {
  array_mt = {}, empty_array = {}, empty_array_mt = {}, decode_allow_comment = ignore_setting,
  decode_array_with_array_mt = ignore_setting, encode_empty_table_as_object = ignore_setting,
  encode_escape_forward_slash = ignore_setting, encode_indent = ignore_setting,
  encode_skip_unsupported_value_types = ignore_setting,
}
local CJSON_METATABLE = {__index = function(_, key)
  if CJSON_EXTENSIONS[key] then
    limits.report_unsimulated(format("cjson.%s, which only OpenResty's fork has", native.mask_symbolic(key)))
  end
  return CJSON_EXTENSIONS[key]
end}

---@param cjson table
---@return table cjson
local function extend_cjson(cjson)
  local create = cjson.new
  cjson.new = native.intercept(create, function()
    return extend_cjson(create())
  end)
  return setmetatable(cjson, CJSON_METATABLE)
end

---@param name string
---@return function? loader that of a C module in the image
function host_modules.get_c_loader(name)
  local load_module = native.c_modules and native.c_modules[name]
  return load_module and match(name, "^cjson") and function(...)
    return extend_cjson(load_module(...))
  end or load_module
end

---@param name string a module
---@return string? global_name that of the host which has it built in
function host_modules.get_host_global(name)
  local is_openresty = match(name .. ".", "^resty%.core%.") or table_functions[match(name, "^table%.(.*)") or ""]
  return is_openresty and "ngx" or match(name, "^(ngx)%.") or match(name, "^(vim)%.")
end

---@param feature string
---@return boolean
local function has_abi_feature(feature)
  return text_search.has_word("64bit le fpu hardfp gc64", feature)
end

---@param name string
---@param limit string
---@return function loader
function host_modules.create_stub_loader(name, limit)
  return function()
    -- A function of ffi sees only C data.
    local is_ffi = name == "ffi"
    local fields = is_ffi and {abi = has_abi_feature, arch = "x64", os = "Linux"} or nil
    return stubs.create_module(name, {limit = limit, is_pure = is_ffi}, fields)
  end
end

---Is the loader of a C module that the user's machine has. Many such modules also set a global.
---@param name string
---@return any
function host_modules.load_c_stub(name)
  local module, global_name = stubs.create_module(name, {limit = "the C module " .. name}), match(name, "^[%a_][%w_]*$")
  if global_name and rawget(globals, global_name) == nil then
    rawset(globals, global_name, module)
  end
  return module
end

---@param name string a module that has no file
---@return function? loader if the host that has it is present, as --stub or a prelude has set its global
function host_modules.find_loader(name)
  local global_name = host_modules.get_host_global(name)
  if not global_name or rawget(globals, global_name) == nil then
    return nil
  end
  local body = table_functions[match(name, "^table%.(.*)") or ""]
  return body and function()
    return body
  end or host_modules.create_stub_loader(name, format("the module %s of %s", name, hosts.get_host_name(global_name)))
end

return host_modules
