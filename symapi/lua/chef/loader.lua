-- Loads the test file in an engine, for the requests `load` and `set_up`.
local assertions = require "chef.assertions"
local busted_settings = require "chef.busted_settings"
local errors = require "chef.errors"
local failures = require "chef.failures"
local hosts = require "chef.hosts"
local inputs = require "chef.inputs"
local limits = require "chef.limits"
local native = require "chef.native"
local prelude = require "chef.prelude"
local process = require "chef.process"
local spec = require "chef.spec"
local stubs = require "chef.stubs"
local version = require "chef.version"

local error, globals, ipairs, rawset = error, _G, ipairs, rawset

local loader = {}

---The path of the `.busted` that applies to the file.
---@type string?
loader.settings_path = nil

---@type string, fun()
local path, restart

---@param error_value any one that has just been caught
---@return string message
---@return string? limit that has caused it
function loader.describe_error(error_value)
  local failure, message = failures.get(error_value), stubs.use or errors.get_message(error_value)
  local limit = limits.find(failure) or hosts.find_limit(failure) or not stubs.use and stubs.find_load_limit()
  stubs.use = nil
  return limit and limit.explain and limit.explain(message) or message,
    limit and not limit.is_usage_error and limit.name or nil
end

---@param selected_name string?
---@return function chunk
---@return string path
---@return chef.LoadOptions
local function compile_file(selected_name)
  local settings = loader.settings_path and busted_settings.evaluate(loader.settings_path)
  prelude.run()
  rawset(globals, "arg", {[0] = path})
  version.note_source(path)
  local chunk, message = native.load_file(path, true)
  return chunk or error(message, 0), path, {
    selected_name = selected_name, describe_error = loader.describe_error, load_luassert = assertions.load,
    settings = settings, is_spec = settings and settings.helper and busted_settings.is_spec(settings, path),
  }
end

---@param file string
---@return chef.Test[]
function loader.load(file)
  path, restart = file, process.save()
  return spec.load(compile_file())
end

---Loads a spec again, up to one of its tests, so that the blocks around that test stay open.
---@param test chef.Test
---@return chef.Test reloaded with the sizes that `test` has grown to
function loader.set_up(test)
  restart()
  stubs.is_loading = true
  local reloaded = spec.load_selected(compile_file(test.name))
  if reloaded.error then
    if reloaded.limit then
      native.report_limit(reloaded.limit)
    end
    error(reloaded.error, 0)
  end
  for i, input in ipairs(test.inputs) do
    inputs.copy_sizes(input, reloaded.inputs[i])
  end
  if not reloaded.allow[1] then
    assertions.skip_unused_messages()
  end
  return reloaded
end

return loader
