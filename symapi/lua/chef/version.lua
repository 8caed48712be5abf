-- The request `version`: a failure on a name or on syntax of the project's version of Lua, which the engine lacks, is a
-- limit. A test for such a name, or of _VERSION, is unmodeled. The names that only the engine has are removed.
local limits = require "chef.limits"
local native = require "chef.native"
local text_search = require "chef.text_search"

local find, format, gmatch, gsub, match = string.find, string.format, string.gmatch, string.gsub, string.match
local error, ipairs, next, open, rawget, require = error, ipairs, next, io.open, rawget, require
local globals, rawset, setmetatable, tonumber, tostring, type = _G, rawset, setmetatable, tonumber, tostring, type
local loaded, number_type = package.loaded, math.type
local contains, has_word = text_search.contains, text_search.has_word

-- Only this many of the source files that were last requested can be found to have the project's syntax.
local MAX_SOURCES = 64
local ENGINE_VERSION = _VERSION
local IS_LUAJIT = native.engine == "luajit-compat"
local FLOAT_ARITHMETIC = "a single type of numbers"

local version = {}

---The project's version for people, such as "Lua 5.2", or nil if it is the engine's.
---@type string?
version.name = nil

---@type string
local version_id

---Whether the engine has integers, and the project's version does not.
local lacks_integers = false

---The module chef.version_differences, if the engine stands in for Lua 5.2 or 5.3.
---@type table?
local differences
local is_checking_differences = false

---The names that only the project's version has, as "unpack", "table.create" or "require:bit".
---@type table<string, boolean>
local missing_names = {}

---Where the code has read a missing name, by "name file line".
---@type table<string, {name: string, file: string?, line: integer?}>
local reads = {}

---@type string[]
local sources, source_count = {}, 0

---@param file string?
---@param line_number integer?
---@return string line empty if it cannot be read
local function read_line(file, line_number)
  local stream = file and line_number and line_number > 0 and open(file)
  local line = nil
  for _ = 1, stream and line_number or 0 do
    line = stream:read("*l")
  end
  if stream then
    stream:close()
  end
  return line or ""
end

---Reports whether a failure is on a variable that a line assigns, as in `local band = bit32 and bit32.band`.
---@param failure chef.Failure
---@param line string
---@return boolean
local function is_on_assigned_variable(failure, line)
  local _, variable = text_search.get_variable(failure.text)
  local targets = match(line, "^(.-[^=~<>])=[^=]") or ""
  if native.engine ~= "gopher-lua" and not failure.is_deliberate and not find(failure.text, "bad argument") then
    return variable ~= nil and has_word(targets, variable)
  end
  -- The message names no variable, so any on the failing line may be the one. One with a fallback is not nil.
  for name in gmatch(has_word(line, "or") and "" or read_line(failure.file, failure.line), "[%a_][%w_]*") do
    if name ~= "local" and has_word(targets, name) then
      return true
    end
  end
  return false
end

---@param failure chef.Failure
---@return string? name
local function find_missing_name(failure)
  -- A strict mode replaces the metatable that records the reads.
  local global_name = match(failure.text, "global '([%w_]+)'") or match(failure.text, "variable '([%w_]+)'")
  if global_name and missing_names[global_name] then
    return global_name
  end
  local is_use_of_nil, found = limits.is_use_of_nil(failure), nil
  local _, variable = text_search.get_variable(failure.text)
  for _, read in next, reads, nil do
    local last_part, is_cause = match(read.name, "[^.]*$"), false
    if is_use_of_nil then
      local is_on_line = read.file == failure.file and read.line == failure.line
      is_cause = is_on_line and (variable == nil or variable == last_part)
        or is_on_assigned_variable(failure, read_line(read.file, read.line))
    elseif failure.has_message then
      is_cause = has_word(text_search.strip_position(failure.text), read.name)
    end
    -- The result must not depend on the order of the table.
    if is_cause and (not found or read.name < found) then
      found = read.name
    end
  end
  return found
end

---Returns the source around a syntax error, without the strings and comments, after the error's own message.
---@param failure chef.Failure
---@return string?
local function get_rejected_source(failure)
  for _, path in ipairs(sources) do
    local _, message = native.load_file(path, true)
    local line_number = message and contains(failure.text, message)
      and tonumber(match(message, ":(%d+): ") or match(message, "line:(%d+)"))
    if line_number then
      local code = text_search.strip_literals(read_line(path, line_number - 1) .. "\n" .. read_line(path, line_number))
      return (match(message, "invalid escape sequence") or "") .. "\n" .. code .. "\n"
    end
  end
  -- The name of a chunk that is loaded from a string is the start of its source.
  local code, token = match(failure.text, '%[string "([^\n]*)"%]:%d+: [^\n]* near \'?([^\n\']*)')
  return code and "\n" .. code .. "\n" .. token .. "\n"
end

---@param feature string
---@return string
local function describe_feature(feature)
  return format("%s, which %s has and the engine %s lacks", feature, version.name, native.engine)
end

---@param message string
---@return boolean
local function is_integer_error(message)
  return contains(message, "no integer representation") or contains(message, "attempt to perform 'n")
end

---@param failure chef.Failure
---@return chef.Limit?
local function check_failure(failure)
  local feature = find_missing_name(failure) or lacks_integers and is_integer_error(failure.text) and FLOAT_ARITHMETIC
  feature = feature or contains(failure.text, "attempt to yield across metamethod") and "a yield across pcall"
  local source = not feature and get_rejected_source(failure)
  feature = feature or source and require("chef.syntax").find_feature(source, version_id)
  if not feature then
    return nil
  end
  local name = describe_feature(feature)
  return {name = name, explain = function(message)
    return message .. " (this uses " .. name .. ")"
  end}
end

---@param library table
---@param prefix string
local function record_reads(library, prefix)
  setmetatable(library, {__index = function(_, key)
    local name = type(key) == "string" and prefix .. native.mask_symbolic(key)
    if name and missing_names[name] then
      local file, line = native.get_location()
      if file then
        native.report_unmodeled(describe_feature(name))
      end
      reads[format("%s %s %s", name, tostring(file), tostring(line))] = {name = name, file = file, line = line}
    end
    return nil
  end})
end

---@param name string as in chef.version_names
---@return table? library
---@return string field
---@return string prefix the part of name before the field
local function split_name(name)
  local library_name, field = match(name, "^([%w_]+)%.([%w_]+)$")
  return rawget(globals, library_name or "_G"), field or name, library_name and library_name .. "." or ""
end

---@param engine_names string
---@param names string those of the project's version
local function remove_other_names(engine_names, names)
  for name in gmatch(engine_names, "%S+") do
    local is_used_by_require = name == "package.searchers" or name == "package.loaders"
    if not is_used_by_require and not find(names, "%s" .. gsub(name, "%p", "%%%0") .. "%s") then
      local library, field = split_name(name)
      rawset(library or {}, field, nil)
      loaded[match(name, "^require:(.*)") or false] = nil
    end
  end
end

---@param id string "5.1" to "5.5", or "luajit"
function version.set(id)
  -- These are loaded now, as `load` replaces package.path.
  local names = require("chef.version_names")[id] or error("unknown version of Lua: " .. tostring(id), 0)
  require "chef.syntax"
  version.name = id == "luajit" and "LuaJIT" or "Lua " .. id
  version_id = id
  if ENGINE_VERSION == "Lua 5.4" and (id == "5.2" or id == "5.3") then
    differences = require "chef.version_differences"
  end
  lacks_integers = number_type ~= nil and not contains(names, "math.type")
  if lacks_integers then
    native.limit_float_text(describe_feature(FLOAT_ARITHMETIC))
  end
  remove_other_names(require("chef.version_names")[match(ENGINE_VERSION, "[%d.]+")], names)
  local libraries = {}
  for name in gmatch(names, "%S+") do
    local library, field, prefix = split_name(name)
    if library and rawget(library, field) == nil then
      missing_names[name] = true
      libraries[library] = not find(name, "^require:") and prefix or libraries[library]
    end
  end
  for library, prefix in next, libraries, nil do
    record_reads(library, prefix)
  end
  limits.check_version = check_failure
  limits.clear()
end

---@return boolean is_simulation
local function report_differences()
  return version.name ~= nil and not IS_LUAJIT
    and native.report_unmodeled(format("the differences between %s and the engine %s", version.name, native.engine))
end

function version.start_loading()
  if differences and report_differences() and not is_checking_differences then
    is_checking_differences = true
    differences.install(version_id)
  end
end

---Follows loading, and each call of a test. What both versions have may differ in ways that are not modeled.
---@param is_error_unread boolean whether an error has ended the call, and no pattern of `allow` is matched against it
function version.finish_call(is_error_unread)
  if report_differences() and is_checking_differences then
    differences.check_errors(is_error_unread)
  end
end

---@param name string a module that `require` has not found
---@return string? version_name set if the project's version has that module built in
function version.get_module_provider(name)
  return missing_names["require:" .. name] and version.name
end

---The engines of Lua 5.1 read the escapes of later versions as other characters.
---@param source string
---@param path string
local function check_escapes(source, path)
  if number_type or IS_LUAJIT or version_id == "5.1" then
    return
  end
  local text, name = gsub(source, "\\\\", ""), format("an escape sequence of %s in %s", version.name, path)
  if find(text, "\\x%x%x") or find(text, "\\u{") or find(text, "\\z") then
    limits.report_unsimulated(name)
  end
end

---Any mention but an assignment counts as a read, as a strict mode would defeat a metatable on the globals.
---@param source string
local function check_version_read(source)
  local project_value = version_id == "luajit" and "Lua 5.1" or version.name
  local is_read = contains(source, "_VERSION") and has_word((gsub(source, "_VERSION%s*=[^=]", "")), "_VERSION")
  if is_read and project_value ~= ENGINE_VERSION
    and native.report_unmodeled(format("_VERSION, which is %s in the project", project_value)) then
    rawset(globals, "_VERSION", project_value)
  end
end

---Precedes the loading of a file.
---@param path any
function version.note_source(path)
  if not version.name or type(path) ~= "string" then
    return
  end
  path = native.mask_symbolic(path)
  sources[source_count % MAX_SOURCES + 1] = path
  source_count = source_count + 1
  local source = not find(path, "^/chef/lib/") and text_search.read_source(path) or ""
  check_escapes(source, path)
  check_version_read(source)
  if is_checking_differences then
    differences.check_source(source)
  end
end

return version
