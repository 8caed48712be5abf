-- Finds the public functions of a package.
local literal = require "chef.literal"
local module_search = require "chef.modules"
local native = require "chef.native"
local version = require "chef.version"

-- A chunk has at most 200 local variables, and the test file has one for each module.
local MAX_MODULES = 150
-- Each pair has a part of the name of an encoder, and what replaces it in the name of the decoder.
local INVERSE_NAMES = {
  {"dump", "load"}, {"encode", "decode"}, {"serialize", "deserialize"}, {"compress", "decompress"},
  {"pack", "unpack"}, {"quote", "unquote"}, {"escape", "unescape"}, {"to", "from"},
}
local PARSER_WORDS, PARSER_FACTOR = {"parse", "load", "decode", "read", "from", "open"}, 4

---@class chef.EntryPoint
---@field name string that of its test
---@field callee string source code
---@field import string the statement that `callee` needs
---@field body function
---@field skipped_count integer how many of its first parameters `callee` supplies
---@field is_exported boolean
---@field inverse? string the callee of a round trip's decoder

local discovery = {}

---The names of the variables that hold modules.
---@type table<string, boolean>
discovery.variables = {chef = true}

---@type string, string
local package_name, source_prefix
---@type {name: string, value: any, globals: table}[]
local modules = {}

---@param source string that of a chunk
---@return boolean
function discovery.is_own_source(source)
  return source == source_prefix .. ".lua" or source:sub(1, #source_prefix + 1) == source_prefix .. "/"
end

---@param value any
---@return boolean
function discovery.is_own_function(value)
  return type(value) == "function" and discovery.is_own_source(debug.getinfo(value, "S").source)
end

---@param fields table
---@return string[] names the keys that are public identifiers, in order
function discovery.list_public_names(fields)
  local names = {}
  for _, key in ipairs((literal.get_sorted_keys(fields))) do
    names[#names + 1] = type(key) == "string" and key:find("^%a") and literal.encode_key(key) == key and key or nil
  end
  return names
end

---@param name string
function discovery.import_module(name)
  local earlier_globals, new_globals = {}, {}
  for key in pairs(_G) do
    earlier_globals[key] = true
  end
  version.note_source(name)
  local value = module_search.load_with_optional_modules(function()
    return require(name)
  end)
  for key, global in pairs(_G) do
    new_globals[key] = not earlier_globals[key] and global or nil
  end
  modules[#modules + 1] = #modules < MAX_MODULES and {name = name, value = value, globals = new_globals} or nil
end

---@param name string
function discovery.import_package(name)
  package_name, source_prefix = name, name
  for template in package.path:gmatch("[^;]+") do
    local path = template:gsub("%?", (name:gsub("%.", "/")))
    local file = source_prefix == name and io.open(path)
    if file and file:close() then
      source_prefix = "@" .. path:gsub("%.lua$", ""):gsub("/init$", "")
    end
  end
  discovery.import_module(name)
end

---@param module_name string
---@return string
local function create_variable(module_name)
  local name = module_name:gsub("%W", "_"):gsub("^%d", "_%0")
  while discovery.variables[name] or rawget(_G, name) or literal.encode_key(name) ~= name do
    name = name .. "_"
  end
  discovery.variables[name] = true
  return name
end

---@alias chef.EntryVisitor fun(path: string, callee: string, body: function, skipped_count: integer, inverse: string?)

---@param fields table
---@param name string
---@return string?
local function find_inverse(fields, name)
  for _, pair in ipairs(INVERSE_NAMES) do
    local inverse, count = name:gsub(pair[1], pair[2], 1)
    if count > 0 and discovery.is_own_function(rawget(fields, inverse)) then
      return inverse
    end
  end
  return nil
end

---@param value any
---@param path string
---@param callee string
---@param depth integer
---@param visit chef.EntryVisitor
local function visit_value(value, path, callee, depth, visit)
  local metatable = type(value) == "table" and debug.getmetatable(value)
  local call = metatable and rawget(metatable, "__call")
  if discovery.is_own_function(value) or discovery.is_own_function(call) then
    visit(path, callee, call or value, call and 1 or 0)
  end
  if type(value) ~= "table" or depth == 0 then
    return
  end
  local is_class = call or rawget(value, "new") or rawget(value, "__index")
  for _, name in ipairs(discovery.list_public_names(value)) do
    local field, inverse = rawget(value, name), find_inverse(value, name)
    local receiver = type(field) == "function" and native.get_parameters(field)[1]
    if receiver ~= "self" and receiver ~= "cls" and receiver ~= "class" then
      visit_value(field, path .. "." .. name, callee .. "." .. name, depth - 1, visit)
      if inverse and discovery.is_own_function(field) then
        visit(path .. "." .. name .. " round trip", callee .. "." .. name, field, 0, callee .. "." .. inverse)
      end
    elseif discovery.is_own_function(field) and (not is_class or name == "new" or receiver ~= "self") then
      visit(path .. "." .. name, callee .. ":" .. name, field, 1)
    end
  end
end

---Puts the exported entry points first, and then the longest, with a factor for the name of a parser.
---@param entries chef.EntryPoint[]
local function sort_entries(entries)
  local scores = {}
  for _, entry in ipairs(entries) do
    local info = debug.getinfo(entry.body, "S")
    scores[entry] = info.lastlinedefined - info.linedefined + 1
    for _, word in ipairs(PARSER_WORDS) do
      scores[entry] = scores[entry] * (entry.name:match("[^.]*$"):find(word) and PARSER_FACTOR or 1)
    end
  end
  table.sort(entries, function(a, b)
    if a.is_exported ~= b.is_exported then
      return a.is_exported
    end
    return scores[a] > scores[b] or scores[a] == scores[b] and a.name < b.name
  end)
end

---@return chef.EntryPoint[] entries the most promising first
function discovery.find_entry_points()
  local entries, is_listed, is_named, has_root_entry = {}, {}, {}, false
  for _, module in ipairs(modules) do
    local variable = create_variable(module.name)
    local import = ("local %s = require %q"):format(variable, module.name)
    local function add_entry(path, callee, body, skipped_count, inverse)
      -- Classes may share one __call.
      local key = (inverse or skipped_count > 0) and path or body
      if not is_listed[key] and not is_named[path] then
        is_listed[key], is_named[path] = true, true
        entries[#entries + 1] = {
          name = path, callee = callee, import = import, body = body, skipped_count = skipped_count, inverse = inverse,
          is_exported = module.name == package_name or not has_root_entry,
        }
      end
    end
    visit_value(module.value, module.name, variable, 2, add_entry)
    -- A top module that only sets globals does not make the other modules internal.
    has_root_entry = has_root_entry or module.name == package_name and #entries > 0
    for _, name in ipairs(discovery.list_public_names(module.globals)) do
      discovery.variables[name] = true
      visit_value(module.globals[name], name, name, 1, add_entry)
    end
  end
  sort_entries(entries)
  return entries
end

return discovery
