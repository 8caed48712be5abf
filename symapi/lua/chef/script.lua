-- Runs the script of `chef check SCRIPT`, each time as a new process would.
local host_inputs = require "chef.host_inputs"
local inputs = require "chef.inputs"
local lazy = require "chef.lazy"
local native = require "chef.native"
local process = require "chef.process"
local redis = require "chef.redis"
local script_system = require "chef.script_system"
local shapes = require "chef.shapes"
local text_search = require "chef.text_search"
local version = require "chef.version"

local error, globals, rawget, rawset, unpack = error, _G, rawget, rawset, table.unpack or unpack
local char, concat, find, gmatch, ipairs = string.char, table.concat, string.find, string.gmatch, ipairs

local script = {}

---The script's path, once one is loaded.
---@type string?
script.path = nil

---@param max_size integer?
---@return chef.Input text with no NUL, which neither an argument nor a variable can hold
local function create_word_input(max_size)
  local alphabet = {}
  for code = 1, 255 do
    alphabet[code] = char(code)
  end
  return inputs.string{max_size = max_size, alphabet = concat(alphabet)}
end

---@param code string
---@param words string separated by spaces
---@return boolean
local function mentions_any(code, words)
  for word in gmatch(words, "%S+") do
    if text_search.has_word(code, word) then
      return true
    end
  end
  return false
end

---A script has only the parameters that it, or a module that it requires, may read.
---@param source string
---@param flags chef.Flags
---@return string[] names
---@return chef.Input[]
local function list_system_inputs(source, flags)
  local code, names, list = text_search.strip_literals(source), {}, {}
  local function add(name, input)
    names[#names + 1] = name
    list[#list + 1] = input
  end
  if not flags.global[1] or mentions_any(code, "arg io") then
    add("arg", inputs.list(create_word_input(flags["arg-size"]), {max_size = flags.args}))
    add("stdin", inputs.string{max_size = flags["stdin-size"]})
    if flags.args > 0 and mentions_any(code, "open lines input output require") then
      add("files", lazy.create_input(shapes.create_dictionary{input = inputs.string{max_size = flags["stdin-size"]}}))
    end
  end
  if mentions_any(code, flags.global[1] and "getenv" or "getenv require") then
    local value = create_word_input(flags["arg-size"])
    local bounds = "map(any, optional(string{max_size = " .. value.sizes.high .. "}))"
    add("environ", lazy.create_input(shapes.create_dictionary{input = value}, bounds))
  end
  return names, list
end

---@param path string
---@param flags chef.Flags
---@return string[] names of the parameters
---@return chef.Input[]
---@return function body
function script.load(path, flags)
  version.note_source(path)
  local chunk, message = native.load_file(path)
  if not chunk then
    error(message, 0)
  end
  script.path = path
  rawset(rawget(globals, "os"), "exit", native.finish_test)
  local source = text_search.read_source(path)
  local names, list = list_system_inputs(source, flags)
  local system_count, global_inputs, converters = #names, {}, {}
  if flags.global[1] then
    global_inputs, converters = host_inputs.create(path, source, flags.global, flags["max-size"])
  end
  for i, name in ipairs(flags.global) do
    names[system_count + i] = name
    list[system_count + i] = global_inputs[i]
  end
  local restart, has_run, remove_files = process.save(), false, nil
  return names, list, function(...)
    local values = script_system.name_values(names, system_count, ...)
    native.set_stdin(values.stdin or "")
    if has_run then
      remove_files()
      restart()
    end
    has_run, remove_files = true, script_system.install(path, source, values, converters)
    chunk(unpack(values.arg or {}))
  end
end

---Reports whether a failure is how the script rejects its input: an error with a message, in its own file.
---@param failure chef.Failure
---@return boolean
function script.is_refusal(failure)
  return script.path ~= nil and failure.file == script.path and failure.is_deliberate and failure.value ~= nil
    and not find(failure.text, "assertion failed!$") and failure.text ~= redis.ARGUMENT_ERROR
end

return script
