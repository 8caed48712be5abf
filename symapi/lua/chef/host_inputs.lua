-- The inputs of `chef check SCRIPT --global NAME`.
local hosts = require "chef.hosts"
local inference = require "chef.inference"
local inputs = require "chef.inputs"
local lazy = require "chef.lazy"
local limits = require "chef.limits"
local native = require "chef.native"
local redis = require "chef.redis"
local shapes = require "chef.shapes"
local usage = require "chef.usage"

local ceil, format, ipairs, max, min = math.ceil, string.format, ipairs, math.max, math.min
local error, globals, next, rawget, setmetatable, unpack = error, _G, next, rawget, setmetatable, table.unpack or unpack
local find, gmatch, type = string.find, string.gmatch, type

local LIST_SIZE, MAX_LIST_SIZE, MAX_COUNT, MAX_SCORE = 2, 64, 2147483647, 99

-- nginx sets these in each request.
local REQUEST_VARIABLES = "host remote_addr request_method request_uri scheme server_addr server_name server_port uri"

local host_inputs = {}

---@param shape chef.Shape
---@param name string
---@return chef.Shape? field which is now never absent, if the script reads it
local function require_field(shape, name)
  local field = shape.fields and shape.fields[name]
  if field and field.choices and not field.choices[1] then
    field = shapes.create_choice{unpack(field.choices, 2)}
    shape.fields[name] = field
  end
  return field
end

---@param shape chef.Shape that of a Kubernetes object
local function require_identity(shape)
  require_field(shape, "apiVersion")
  require_field(shape, "kind")
  require_field(require_field(shape, "metadata") or {}, "name")
end

---@param value chef.Usage
---@param max_size integer?
---@param is_keys boolean whether the caller passes each element that the script reads without a test
---@return chef.Shape
local function get_string_list(value, max_size, is_keys)
  local traits, element = usage.find(value).traits, usage.get_part(value, "element")
  local highest_index = min(ceil(traits.list or 0), MAX_LIST_SIZE)
  local is_tested = element.traits.tested or element.traits.defaulted
  local min_length = is_keys and not (traits.measured or is_tested) and highest_index or 0
  local max_length = max(max_size or max(LIST_SIZE, highest_index), min_length)
  local text = {input = shapes.get_string_input(element, max_size)}
  return shapes.create_list(text, max_length, min_length)
end

---@param name string what the script has used
local function fail_on_unmodeled(name)
  local message = format("Chef does not model %s, so define that in a --prelude", name)
  native.report_limit(name)
  limits.add{name = name, has_caused = function(failure)
    return failure.text == message
  end}
  error(message, 0)
end

---@param name string that of the global
---@param fields table
---@param get_data fun(key: any): any
---@return table fields on which any key that get_data has no value for is a limit
local function guard_api(name, fields, get_data)
  return setmetatable(fields, {__index = function(_, key)
    local masked_key = type(key) == "string" and native.mask_symbolic(key) or "?"
    return get_data(key) or fail_on_unmodeled(format("%s.%s of the host", name, masked_key))
  end})
end

---@param keys any[]
---@param earlier_keys any[]
---@return boolean
local function has_common_key(keys, earlier_keys)
  for _, key in ipairs(keys) do
    for _, earlier_key in ipairs(earlier_keys) do
      if key == earlier_key then
        return true
      end
    end
  end
  return false
end

---@param value chef.Usage that of the global `redis`
---@param max_size integer?
---@return chef.Input
---@return fun(replies: table): table create_api
local function create_redis_input(value, max_size)
  local reply = usage.unify(usage.get_part(usage.get_part(value, ".call"), "result 1"),
    usage.get_part(usage.get_part(value, ".pcall"), "result 1"))
  local text = {input = shapes.get_string_input(reply, max_size)}
  local function create_range(low, high)
    return {input = inputs.integer{low, high}}
  end
  local reply_shapes = {
    boolean = {input = inputs.boolean()}, count = create_range(0, MAX_COUNT), duration = create_range(-2, MAX_COUNT),
    flag = create_range(0, 1), integer = {input = inputs.integer()}, length = create_range(1, MAX_COUNT),
    list = shapes.create_list(text, LIST_SIZE), rank = shapes.create_choice{false, create_range(0, MAX_COUNT)},
    score = create_range(0, MAX_SCORE), string = shapes.create_choice{false, text}, text = text,
  }
  local bounds = format("any replies, with %s, scores from 0 to %d and lists of up to %d",
    inputs.describe(text.input, true), MAX_SCORE, LIST_SIZE)
  return lazy.create_input({names = {}, fields = {}, is_lazy = true}, bounds), function(replies)
    local api = redis.create(function(index, reply_type, keys, earlier_keys)
      if not reply_type then
        fail_on_unmodeled("the reply to this command of Redis")
      end
      -- Replies are drawn independently, so a real server may not give this one after the earlier ones. A failure must
      -- then occur with any reply from here on.
      if not lazy.is_lazy(replies) and has_common_key(keys, earlier_keys)
        and native.report_unmodeled("a reply of Redis on a key that an earlier command has used") then
        replies = lazy.create_empty_table()
      end
      return lazy.read(replies, index, reply_shapes[reply_type])
    end)
    return guard_api("redis", api, function() end)
  end
end

---@param name "ngx"|"vim"
---@param value chef.Usage
---@param max_size integer?
---@param host_functions table<chef.Usage, boolean>
---@return chef.Input
---@return fun(data: table): table create_api
local function create_api_input(name, value, max_size, host_functions)
  local data = usage.create()
  for table_name, value_type in next, hosts.DATA_TABLES[name], nil do
    local part = usage.find(value).parts["." .. table_name]
    data.parts["." .. table_name] = part
    if part then
      usage.add_trait(part, "table")
      usage.add_trait(part, "of " .. value_type)
    end
  end
  local shape = shapes.infer_table(data, max_size, host_functions)
  for _, table_name in ipairs(shape.names) do
    require_field(shape, table_name)
  end
  for variable in gmatch(name == "ngx" and shape.fields.var and REQUEST_VARIABLES or "", "%S+") do
    require_field(shape.fields.var, variable)
  end
  return lazy.create_input(shape), function(tables)
    return guard_api(name, {}, function(key)
      return shape.fields[key] and tables[key]
    end)
  end
end

---Leaves out of an input the fields that a prelude has defined.
---@param value chef.Usage
---@param name string
local function remove_predefined_fields(value, name)
  local predefined = rawget(globals, name)
  for key in next, type(predefined) == "table" and predefined or {}, nil do
    usage.find(value).parts[type(key) == "string" and "." .. key or false] = nil
  end
end

---@param path string
---@param source string
---@param names string[]
---@param max_size integer?
---@return chef.Input[]
---@return table<string, fun(value: table): table> converters for the globals that are made of their input's value
function host_inputs.create(path, source, names, max_size)
  local usages, calls = inference.analyze(source)
  local list, converters, host_functions = {}, {}, {}
  for i, name in ipairs(names) do
    if not find(name, "^[%a_][%w_]*$") then
      error(format("--global takes one Lua name, got %q; repeat the flag for each global", name), 0)
    end
    local value = usages[name] or usage.create()
    remove_predefined_fields(value, name)
    if name == "redis" then
      list[i], converters[name] = create_redis_input(value, max_size)
    elseif name == "KEYS" or name == "ARGV" then
      list[i] = lazy.create_input(get_string_list(value, max_size, name == "KEYS"))
    elseif name == "ngx" or name == "vim" then
      list[i], converters[name] = create_api_input(name, value, max_size, host_functions)
    else
      local shape = shapes.infer_table(value, max_size, host_functions)
      if name == "obj" then
        require_identity(shape)
      end
      list[i] = lazy.create_input(shape)
    end
  end
  for _, call in ipairs(calls) do
    local callee = usage.find(call.callee)
    if host_functions[callee] and not callee.traits.defined then
      hosts.calling_lines[format("%s:%d", path, call.line)] = true
    end
  end
  return list, converters
end

return host_inputs
