-- The side of docs/engines.md that all Lua engines share: chef_run, and the requests.
local busted_settings = require "chef.busted_settings"
local check = require "chef.check"
local chef = require "chef"
local inputs = require "chef.inputs"
local json = require "chef.json"
local literal = require "chef.literal"
local loader = require "chef.loader"
local modules = require "chef.modules"
local native = require "chef.native"
local prelude = require "chef.prelude"
local runner = require "chef.runner"
local samples = require "chef.samples"
local seeds = require "chef.seeds"
local stubs = require "chef.stubs"
local system = require "chef.system"
local version = require "chef.version"

local find, format, sub, unpack = string.find, string.format, string.sub, table.unpack or unpack
local error, ipairs, pcall, select, tonumber, tostring = error, ipairs, pcall, select, tonumber, tostring

if native.engine == "luajit-compat" then
  require("chef.luajit").install()
  version.set("luajit")
end
system.install()
modules.install()

local driver = {}

---The literals of the request `bind`.
---@type table<chef.Test, string[]>
local bound_literals = {}

---@param literals string[]
---@return any[]
local function decode_arguments(literals)
  local arguments = {}
  for i = 1, #literals do
    arguments[i] = literal.decode(literals[i])
  end
  return arguments
end

---@param test chef.Test
---@return any[]
local function draw_arguments(test)
  if bound_literals[test] then
    return decode_arguments(bound_literals[test])
  end
  local arguments = {}
  for i = 1, #test.inputs do
    arguments[i] = test.inputs[i]:draw()
  end
  return arguments
end

---Serves the requests of `defer`, and returns the index of the test that they have bound.
---@type (fun(): integer)?
local serve_deferred

---@param index integer
---@return chef.Outcome
---@return number key
function driver.run(index)
  if serve_deferred then
    index = serve_deferred()
  end
  local test = chef.tests[index + 1]
  return runner.get_outcome(test, draw_arguments(test))
end

---@param test chef.Test
---@return string
local function format_test(test)
  if not test.body then
    return format('{"name":%s,"skip":%s,"error":%s,"limit":%s}', json.encode_string(test.name),
      json.encode_string(test.skip or ""), json.encode_string(test.error or ""), json.encode_string(test.limit or ""))
  end
  local declared, names, bounds, stated_bounds = check.parameters or native.get_parameters(test.body), {}, {}, {}
  for i = 1, #test.inputs do
    names[i] = declared[i] or "arg" .. i
    bounds[i], stated_bounds[i] = inputs.describe(test.inputs[i], true), inputs.describe(test.inputs[i], false)
  end
  return '{"name":' .. json.encode_string(test.name) .. ',"parameters":' .. json.encode_strings(names)
    .. ',"bounds":' .. json.encode_strings(bounds) .. ',"stated_bounds":' .. json.encode_strings(stated_bounds)
    .. ',"has_grown":' .. tostring(test.has_grown == true) .. ',"needs_set_up":' .. tostring(test.before ~= nil)
    .. ',"is_dynamic":' .. tostring(test.is_dynamic == true)
    .. ',"examples":' .. json.encode_array(test.examples, json.encode_strings)
    .. ',"sample_parameter":' .. json.encode_string(names[samples.find_input(test.inputs) or 0] or "")
    .. ',"corpus":' .. json.encode_strings(test.corpus_paths)
    .. ',"dictionaries":' .. json.encode_strings(test.dictionary_paths) .. "}"
end

---@return string reply
local function finish_loading()
  version.finish_call(false)
  stubs.is_loading = false
  if stubs.use then
    error(stubs.use, 0)
  end
  return format('{"tests":%s}', json.encode_array(chef.tests, format_test))
end

---@param roots string[]
---@param load_tests fun()
---@return string reply
local function load_with_roots(roots, load_tests)
  modules.set_roots(roots)
  version.start_loading()
  modules.load_with_optional_modules(load_tests)
  return finish_loading()
end

---@param index string
---@return chef.Test
local function get_test(index)
  return chef.tests[(tonumber(index) or -1) + 1] or error("there is no test " .. tostring(index), 0)
end

---@param test chef.Test
---@param ... string
---@return string[]
local function check_literals(test, ...)
  local count = select("#", ...)
  if count ~= #test.inputs then
    error(format("the test %s takes %d arguments, and it was given %d", test.name, #test.inputs, count), 0)
  end
  return {...}
end

---@type table<string, fun(...: string): string>
local handlers = {}

function handlers.stub(...)
  stubs.install{...}
  return "{}"
end

function handlers.prelude(path)
  prelude.path = path
  return "{}"
end

function handlers.version(id)
  version.set(id)
  return "{}"
end

function handlers.rockspec(name, ...)
  -- A NUL in the source splits it into several words.
  local dependencies, interpreter, returned = require("chef.rockspec").evaluate(name, table.concat({...}, "\0"))
  return format('{"dependencies":%s,"interpreter":%s,"returned":%s}',
    json.encode_strings(dependencies), json.encode_string(interpreter), json.encode_string(returned))
end

function handlers.busted(path, file)
  loader.settings_path = path
  if not file then
    return "{}"
  end
  local settings = busted_settings.evaluate(path)
  return format('{"templates":%s,"is_spec":%s}',
    json.encode_strings(settings.templates), tostring(busted_settings.is_spec(settings, file)))
end

function handlers.load(file, ...)
  return load_with_roots({...}, function()
    chef.tests = loader.load(file)
  end)
end

function handlers.order(...)
  local tests_by_name = {}
  for _, test in ipairs(chef.tests) do
    tests_by_name[test.name] = test.body and test
  end
  chef.tests = {...}
  for i, name in ipairs(chef.tests) do
    chef.tests[i] = tests_by_name[name] or {name = name, inputs = {}, allow = {}, body = function() end}
  end
  return "{}"
end

function handlers.set_up(index)
  local test = loader.set_up(get_test(index))
  chef.tests[tonumber(index) + 1] = test
  finish_loading()
  chef.tests[#chef.tests + 1] = test.last_call
  return format('{"has_shared_teardown":%s}', tostring(test.last_call ~= nil))
end

function handlers.check(target, spec, ...)
  return load_with_roots({...}, function()
    prelude.run()
    check.declare(target, spec)
  end)
end

function handlers.package(...)
  return require("chef.package_harnesses")(...)
end

function handlers.describe(index)
  local test = get_test(index)
  local sources = draw_arguments(test)
  local literals = literal.encode_all(sources, #test.inputs)
  local function format_reply()
    for i = 1, #literals do
      literals[i] = literal.get_type(sources[i]) == "open" and literal.encode(sources[i]) or literals[i]
    end
    return format('{"args":%s}', json.encode_strings(literals))
  end
  runner.observe_draws(test, sources, "on_record", function()
    native.reply(format_reply())
  end)
  return format_reply()
end

function handlers.run(index)
  local test = get_test(index)
  return runner.get_result(test, draw_arguments(test))
end

function handlers.call(index, ...)
  local test = get_test(index)
  return runner.get_result(test, decode_arguments(check_literals(test, ...)))
end

function handlers.bind(index, ...)
  local test = get_test(index)
  local literals = check_literals(test, ...)
  decode_arguments(literals)
  bound_literals[test] = literals
  return "{}"
end

function handlers.defer(...)
  local words = {...}
  function serve_deferred()
    local start = 1
    while true do
      local stop = start + tonumber(words[start])
      handlers[stop == #words and "bind" or words[start + 1]](unpack(words, start + 2, stop))
      if stop == #words then
        return tonumber(words[start + 2])
      end
      start = stop + 1
    end
  end
  return "{}"
end

function handlers.encode(index, ...)
  local test = get_test(index)
  return seeds.encode_arguments(test, decode_arguments(check_literals(test, ...)))
end

function handlers.sample(index, hex)
  return seeds.encode_sample(get_test(index), hex)
end

function handlers.extract(index, ...)
  local test = get_test(index)
  return seeds.extract_sample(test, decode_arguments(check_literals(test, ...)))
end

function handlers.grow(index, length)
  local test = get_test(index)
  seeds.fit_samples(test, tonumber(length))
  return format('{"tests":[%s]}', format_test(test))
end

---@param request string
---@return string reply
local function dispatch(request)
  local words, start = {}, 1
  while start <= #request do
    local stop = find(request, "\0", start, true) or #request + 1
    words[#words + 1], start = sub(request, start, stop - 1), stop + 1
  end
  local handle = handlers[words[1]] or error("unknown request " .. tostring(words[1]), 0)
  return handle(unpack(words, 2))
end

---@param request string words that each end in a NUL
---@return string reply
function driver.serve(request)
  local has_succeeded, result = pcall(dispatch, request)
  if has_succeeded then
    return result
  end
  local message, limit = loader.describe_error(result)
  if limit then
    native.report_limit(limit)
  end
  return format('{"error":%s}', json.encode_string(message))
end

return driver
