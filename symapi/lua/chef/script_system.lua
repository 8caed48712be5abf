-- Gives a script the arguments, files, environment and globals of one input, in an engine and in an export.
local native = require "chef.native"

local find, ipairs, rawget, rawset, sub, type = string.find, ipairs, rawget, rawset, string.sub, type
local globals, next, select, unpack = _G, next, select, table.unpack or unpack
local open, remove, tmpname = io.open, os.remove, os.tmpname

local NO_SUCH_FILE = 2

local script_system = {}

---@param path string
---@param words string[]
---@param source string the script's
---@return boolean
local function is_named_by_argument(path, words, source)
  for _, word in ipairs(words) do
    if path == word then
      return true
    end
  end
  local masked_path = native.mask_symbolic(path)
  local file = masked_path == path and open(path)
  local is_constant = find(source, masked_path .. '"', 1, true) or find(source, masked_path .. "'", 1, true)
  if file and file:close() or is_constant then
    return false
  end
  for _, word in ipairs(words) do
    if word ~= "" and find(path, word, 1, true) or find(word, path, 1, true) then
      return true
    end
  end
  return false
end

---Makes the files that the arguments name hold `contents`. Each is a temporary file, so its name need not be concrete.
---@param contents table<string, string> a file that is not in it is absent
---@param words string[] the arguments
---@param source string the script's
---@return fun() remove_files
local function redirect_files(contents, words, source)
  local temporary_paths, created_paths = {}, {}

  ---@return string? path nil if the file is absent
  local function get_temporary_path(path, is_created)
    local content = not temporary_paths[path] and (is_created and "" or contents[path])
    if content then
      -- Only a directory has such a name.
      native.assume(path ~= "" and sub(path, -1) ~= "/" and sub(path, -1) ~= ".")
      created_paths[#created_paths + 1] = tmpname()
      temporary_paths[path] = created_paths[#created_paths]
      local file = open(temporary_paths[path], "wb")
      file:write(content)
      file:close()
    end
    return temporary_paths[path]
  end

  for _, name in ipairs{"open", "lines", "input", "output"} do
    local stock = io[name]
    rawset(io, name, function(...)
      local path, mode = ...
      if type(path) ~= "string" or not is_named_by_argument(path, words, source) then
        return stock(...)
      end
      local is_created = name == "output" or name == "open" and type(mode) == "string" and find(mode, "^[wa]")
      local temporary_path = get_temporary_path(path, is_created)
      if not temporary_path and name == "open" then
        return nil, path .. ": No such file or directory", NO_SUCH_FILE
      end
      return stock(temporary_path or native.mask_symbolic(path), select(2, ...))
    end)
  end
  return function()
    for _, path in ipairs(created_paths) do
      remove(path)
    end
  end
end

---@param variables table<string, string> a variable that is not in it is not set, unless every login has it
local function set_variables(variables)
  local getenv = os.getenv
  rawset(os, "getenv", function(name)
    if type(name) ~= "string" or name == "HOME" or name == "PATH" or name == "PWD" or name == "USER" then
      return getenv(name)
    end
    return variables[name]
  end)
end

---@class chef.ScriptValues
---@field arg? string[]
---@field stdin? string
---@field files? table<string, string>
---@field environ? table<string, string>
---@field globals table<string, table>

---@param names string[] the parameters of a script's test
---@param system_count integer how many come before those of --global
---@param ... any the arguments
---@return chef.ScriptValues
function script_system.name_values(names, system_count, ...)
  local values, arguments = {globals = {}}, {...}
  for i = 1, #names do
    (i <= system_count and values or values.globals)[names[i]] = arguments[i]
  end
  return values
end

---Sets all but the standard input.
---@param path string
---@param source string
---@param values chef.ScriptValues
---@param converters table<string, fun(value: table): table> make some globals of their values
---@return fun() remove_files
function script_system.install(path, source, values, converters)
  rawset(globals, "arg", values.arg and {[-1] = "lua", [0] = path, unpack(values.arg)})
  for name, value in next, values.globals, nil do
    local global, predefined = converters[name] and converters[name](value) or value, rawget(globals, name)
    -- What a prelude has defined stays.
    for key, field in next, type(predefined) == "table" and predefined or {}, nil do
      rawset(global, key, field)
    end
    rawset(globals, name, global)
  end
  if values.environ then
    set_variables(values.environ)
  end
  return values.files and redirect_files(values.files, values.arg, source) or function() end
end

return script_system
