-- Makes the one test of `chef check`, for a function or a script, and that of `chef diff`.
local annotations = require "chef.annotations"
local callee = require "chef.callee"
local chef = require "chef"
local difference = require "chef.difference"
local endings = require "chef.endings"
local failures = require "chef.failures"
local inputs = require "chef.inputs"
local limits = require "chef.limits"
local rejections = require "chef.rejections"
local script = require "chef.script"
local version = require "chef.version"

local find, format, gmatch = string.find, string.format, string.gmatch
local insert, match, unpack = table.insert, string.match, table.unpack or unpack
local error, ipairs, tonumber, type = error, ipairs, tonumber, type

local KINDS = {text = "string", bytes = "string", int = "integer", float = "float", bool = "boolean"}
local NUMBER_FLAGS = {args = true, ["max-size"] = true, ["arg-size"] = true, ["stdin-size"] = true}

local check = {}

---The names of the test's parameters.
---@type string[]?
check.parameters = nil

---@class chef.Flags
---@field arg string[]
---@field allow string[]
---@field against string[] the function to compare with, if any
---@field ["allow-rejections"] string[]
---@field ["max-size"]? integer
---@field global string[]
---@field args integer
---@field ["arg-size"]? integer
---@field ["stdin-size"]? integer

---@param spec string
---@return chef.Flags
local function parse_flags(spec)
  local flags = {arg = {}, allow = {}, against = {}, global = {}, ["allow-rejections"] = {}, args = 2}
  for line in gmatch(spec, "[^\n]+") do
    local name, value = match(line, "^(.-)=(.*)$")
    if type(flags[name]) == "table" then
      flags[name][#flags[name] + 1] = value
    elseif not NUMBER_FLAGS[name] then
      error("unknown flag " .. line, 0)
    elseif not find(value, "^%d+$") or tonumber(value) > inputs.MAX_SIZE then
      error(format("%s must be an integer from 0 to %d, and it is %s", name, inputs.MAX_SIZE, value), 0)
    else
      flags[name] = tonumber(value)
    end
  end
  return flags
end

---@param target string
---@return chef.Callee
local function resolve_callee(target)
  version.note_source(match(target, "^(.+):"))
  return callee.resolve(target)
end

---@param error_value any
---@return boolean
local function is_limit(error_value)
  return limits.has_candidates and limits.find(failures.get(error_value)) ~= nil
end

---@param target string
---@param flags chef.Flags
local function declare_function(target, flags)
  if flags.global[1] then
    error("--global is for a script; for a function, define the global in a --prelude", 0)
  end
  local found = resolve_callee(target)
  local tested, body, names = found.call, found.body, found.names
  if flags.against[1] then
    tested = difference.compare(tested, resolve_callee(flags.against[1]).call, flags.allow, is_limit, endings.locate)
  end
  local arguments = {}
  for i, kind in ipairs(flags.arg) do
    if not KINDS[kind] then
      error(format("unknown kind of argument %s: the kinds are text, bytes, int, float and bool", kind), 0)
    end
    arguments[i] = annotations.get_basic_input(KINDS[kind], flags["max-size"])
  end
  if #arguments == 0 then
    arguments = annotations.get_inputs(body, target, names, flags["max-size"])
  end
  local constructor = found.constructor
  if constructor and constructor.names[1] then
    local leading = annotations.get_inputs(constructor.body, "the constructor of " .. target, constructor.names,
      flags["max-size"], "annotate it, or write a test")
    for i, name in ipairs(constructor.names) do
      insert(arguments, i, leading[i])
      insert(names, i, "self." .. name)
    end
  end
  check.parameters = names
  arguments[#arguments + 1] = tested
  arguments[#arguments + 1] = {allow = flags.allow}
  chef.test(target, unpack(arguments))
  local allows_rejections = flags["allow-rejections"][1] == "true"
  chef.tests[#chef.tests].rejection_rule = allows_rejections and rejections.create_rule() or nil
end

---@param path string
---@param flags chef.Flags
local function declare_script(path, flags)
  local names, arguments, body = script.load(path, flags)
  check.parameters = names
  arguments[#arguments + 1] = body
  arguments[#arguments + 1] = {allow = flags.allow}
  chef.test(match(path, "[^/]*$"), unpack(arguments))
end

---@param target string MODULE:FUNCTION, or a script's absolute path
---@param spec string the flags, one name=value a line
function check.declare(target, spec)
  local flags = parse_flags(spec)
  chef.tests = {}
  if find(target, "^/") and not find(target, "%.lua:[%w_.]+$") then
    declare_script(target, flags)
  else
    declare_function(target, flags)
  end
end

return check
