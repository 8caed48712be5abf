-- Loads a test file and collects its tests. A spec runs as it does under busted, but that no plain test runs.
local blocks = require "chef.blocks"
local errors = require "chef.errors"
local native = require "chef.native"
local text_search = require "chef.text_search"

local concat, find, format, gmatch, match = table.concat, string.find, string.format, string.gmatch, string.match
local error, getinfo, ipairs, loaded, pcall = error, debug.getinfo, ipairs, package.loaded, pcall
local read_code = text_search.read_code
local require, setfenv, set_upvalue, tostring, type = require, rawget(_G, "setfenv"), debug.setupvalue, tostring, type

local BLOCK_KINDS = {describe = "describe", context = "describe", insulate = "insulate", expose = "expose"}
local HOOK_NAMES = "before_each after_each strict_setup strict_teardown lazy_setup lazy_teardown"
local GLOBAL_NAMES = HOOK_NAMES .. " describe context insulate expose it setup teardown pending finally spy stub mock"

---@class chef.LoadOptions
---@field selected_name? string loading stops at this test, in the state that its first case has under busted
---@field describe_error? fun(error_value: any): string, string? returns its message, and a limit that has caused it
---@field settings? chef.BustedSettings
---@field is_spec? boolean whether the file is a spec even if it uses nothing of busted's
---@field load_luassert? fun(): table<string, table> replaces spec.load_luassert

---@class chef.LoadingFile
---@field options chef.LoadOptions
---@field is_spec boolean
---@field tests chef.Test[]
---@field is_named table<string, boolean> the names of the tests
---@field code_by_source table<string, string> the results of read_code

local spec = {}

---Why the running test has skipped itself.
---@type string?
spec.skip_reason = nil

---The file that is being loaded.
---@type chef.LoadingFile?
local loading

---@param code string
---@return boolean
local function uses_busted(code)
  code = "\n" .. code
  for name in gmatch(GLOBAL_NAMES, "%S+") do
    local is_declared = find(code, "function%s+" .. name .. "%s*%(") or find(code, "local%s+" .. name .. "%s*=")
    if find(code, "[^%w_.:]" .. name .. '%s*[(".]') and not is_declared then
      return true
    end
  end
  return find(code, "[^%w_.:]assert[.:]%a") ~= nil or text_search.has_word(code, "busted")
end

---@param body function
---@return boolean
local function has_generated_inputs(body)
  local info, line_number, lines = getinfo(body, "S"), 0, {}
  loading.code_by_source[info.source] = loading.code_by_source[info.source] or read_code(match(info.source, "^@?(.*)"))
  for line in gmatch(loading.code_by_source[info.source], "([^\n]*)\n?") do
    line_number = line_number + 1
    lines[#lines + 1] = line_number >= info.linedefined and line_number <= info.lastlinedefined and line or nil
  end
  return find(concat(lines, "\n"), 'chef%.test%s*[("]') ~= nil
end

---@return boolean
function spec.is_loading()
  return loading ~= nil
end

---Adds a test, or an entry with `skip` or `error`, to the running block.
---@param test chef.Test
function spec.add_test(test)
  local block = blocks.get_open_block("chef.test")
  block.children[#block.children + 1] = test
  test.name = blocks.qualify_name(block, test.name)
end

---@return table<string, table> luassert's globals
function spec.load_luassert()
  local modules = {assert = require "luassert"}
  for name in gmatch("spy mock stub match", "%S+") do
    modules[name] = require("luassert." .. name)
  end
  return modules
end

---Accepts what busted's functions do: a name and a function, a function alone, or a name and then in a second call the
---function.
---@param function_name string
---@param add fun(block: chef.Block, name: string, body: function)
---@return function
local function create_registrar(function_name, add)
  return function(name, body)
    local block = blocks.get_open_block(function_name)
    if not body and type(name) == "function" then
      body = name
      name = function_name
    end
    if body then
      return add(block, tostring(name), body)
    end
    return function(later_body)
      add(block, tostring(name), later_body)
    end
  end
end

---@param api table
local function add_plain_tests(api)
  for name in gmatch("it spec test", "%S+") do
    api[name] = create_registrar(name, function(_, test_name, body)
      if type(body) == "function" and has_generated_inputs(body) then
        spec.add_test{name = test_name, error = "chef.test is inside " .. name .. ", and must be beside it"}
      end
    end)
  end
  function api.pending(name, body)
    if blocks.current.kind == "test" then
      spec.skip_reason = type(name) == "string" and name ~= "" and native.mask_symbolic(name) or "pending"
      native.assume(false)
    end
    blocks.get_open_block("pending")
    if type(body) == "function" and has_generated_inputs(body) then
      spec.add_test{name = tostring(name), skip = "pending"}
    end
  end
  function api.finally(hook)
    blocks.current.hooks.finally = {hook}
  end
end

---@param options chef.LoadOptions
---@return table api the globals of a spec, which are also the module `busted`
local function create_api(options)
  local api = (options.load_luassert or spec.load_luassert)()
  for function_name in gmatch("describe context insulate expose", "%S+") do
    api[function_name] = create_registrar(function_name, function(parent, name, body)
      local block = blocks.create(BLOCK_KINDS[function_name], parent)
      block.name = blocks.qualify_name(parent, name)
      block.body = body
      parent.children[#parent.children + 1] = block
    end)
  end
  for hook_name in gmatch(HOOK_NAMES, "%S+") do
    api[hook_name] = create_registrar(hook_name, function(block, _, hook)
      local hooks = block.hooks[hook_name] or {}
      hooks[#hooks + 1] = hook
      block.hooks[hook_name] = hooks
    end)
  end
  local prefix = options.settings and options.settings.is_lazy and "lazy_" or "strict_"
  api.setup, api.teardown = api[prefix .. "setup"], api[prefix .. "teardown"]
  add_plain_tests(api)
  api.randomize = function() end
  return api
end

---@param test chef.Test
local function collect_test(test)
  local name, count = test.name, 1
  while loading.is_named[test.name] do
    count = count + 1
    test = {name = format("%s (%d)", name, count), error = format("there is already a test named %q", name)}
  end
  loading.is_named[test.name] = true
  loading.tests[#loading.tests + 1] = test
end

---@param name string
---@param error_value any
---@return chef.Test
local function create_failed_test(name, error_value)
  local message, limit = (loading.options.describe_error or errors.get_message)(error_value)
  return {name = name, error = message, limit = limit}
end

---@type fun(block: chef.Block): boolean
local run_block

---@param block chef.Block
---@return boolean is_selected whether the selected test has been reached
local function run_children(block)
  local is_set_up, error_value = pcall(blocks.run_hooks, block, "strict_setup")
  for _, child in ipairs(block.children) do
    if not is_set_up then
      collect_test(create_failed_test(child.name, error_value))
    elseif child.kind then
      if run_block(child) then
        return true
      end
    else
      collect_test(child)
      if loading.is_spec and child.body then
        blocks.add_steps(child, block)
      end
      if child.name == loading.options.selected_name then
        blocks.run_hooks_inwards(block, "lazy_setup")
        return true
      end
    end
  end
  pcall(blocks.run_hooks, block, "strict_teardown")
  return false
end

function run_block(block)
  blocks.enter(block)
  local has_run, error_value = pcall(block.body)
  if not has_run then
    collect_test(create_failed_test(block.name, error_value))
  elseif run_children(block) then
    return true
  end
  blocks.leave(block)
  return false
end

---@param helper string a file or a module
local function run_helper(helper)
  if find(helper, "%.lua$") then
    dofile(helper)
  else
    require(helper)
  end
end

---@param chunk function
---@param options chef.LoadOptions
local function run_file(chunk, options)
  local root = blocks.create("root")
  blocks.enter(root)
  if loading.is_spec then
    root.variables = create_api(options)
    loaded.busted = setmetatable({fail = error}, {__index = root.variables})
    loaded["busted.runner"] = function() end
    if options.settings and options.settings.helper then
      run_helper(options.settings.helper)
    end
    blocks.run_hooks(root, "strict_setup")
    if setfenv then
      setfenv(chunk, blocks.create_environment())
    else
      set_upvalue(chunk, 1, blocks.create_environment())
    end
  end
  local file = blocks.create("file", root)
  blocks.enter(file)
  chunk()
  run_children(file)
end

---Raises an error of the file's own code. One of a block or of a test gives an entry with `error`.
---@param chunk function
---@param path string the file of the chunk
---@param options chef.LoadOptions
---@return chef.Test[]
function spec.load(chunk, path, options)
  local tests, is_spec = {}, options.is_spec or uses_busted(read_code(path))
  loading = {options = options, tests = tests, is_named = {}, code_by_source = {}, is_spec = is_spec}
  local has_run, error_value = pcall(run_file, chunk, options)
  loading = nil
  if not has_run then
    error(error_value, 0)
  end
  return tests
end

---Is `load` for one test.
---@param chunk function
---@param path string
---@param options chef.LoadOptions
---@return chef.Test test the last entry with `error` if the file does not reach the test
function spec.load_selected(chunk, path, options)
  local found = {name = options.selected_name, error = "the file no longer declares this test"}
  for _, test in ipairs(spec.load(chunk, path, options)) do
    local is_outer_block = test.error and find(options.selected_name, test.name .. "::", 1, true) == 1
    found = (test.name == options.selected_name or is_outer_block) and test or found
  end
  return found
end

return spec
