-- Symbolic tests for Lua. docs/lua.md is the manual.
-- This module also loads on a stock interpreter, where it explores nothing. Under busted a test runs on its
-- examples and saved cases; elsewhere it is only recorded.
local combinators = require "chef.combinators"
local encoding = require "chef.encoding"
local growth = require "chef.growth"
local inputs = require "chef.inputs"
local literal = require "chef.literal"
local native = require "chef.native"
local rejections = require "chef.rejections"
local spec = require "chef.spec"

local error, find, format, ipairs, pairs = error, string.find, string.format, ipairs, pairs
local getinfo, match, pcall, select, tostring, type = debug.getinfo, string.match, pcall, select, tostring, type

local OPTIONS = {
  allow = true, allow_rejections = true, guessed_types = true, examples = true, corpus = true, dictionary = true,
}

---@class chef.Options
---@field allow? string[] patterns of the error messages that are no findings
---@field allow_rejections? boolean whether the errors with which the code rejects its input are no findings
---@field guessed_types? string[] with allow_rejections, the types of the arguments that are a guess
---@field examples? any[] lists of arguments to try first; a lone argument that is no table needs no list
---@field corpus? string|string[] sample files and directories of them, relative to the test's file
---@field dictionary? string|string[] files of tokens in libFuzzer's format, likewise

---@class chef.Test
---@field name string
---@field skip? string why it is skipped. A test with `skip` or `error` has no `body`
---@field error? string why it did not load
---@field limit? string the limit that caused `error`
---@field inputs chef.Input[]
---@field has_callbacks boolean whether an input has
---@field is_dynamic? boolean whether it draws as it runs
---@field body function
---@field before? function the hooks of a spec that precede each call
---@field after? function
---@field last_call? chef.Test the same test, whose `after` goes on to the teardown of its blocks
---@field allow string[]
---@field rejection_rule? chef.RejectionRule
---@field examples string[][] a literal for each argument of each example
---@field corpus_paths string[]
---@field dictionary_paths string[]
---@field has_grown? boolean whether a size has grown to fit an example or a sample

---@return string position "file:line: " of the call of the function that calls this one
local function get_position()
  local frame = getinfo(3, "Sl")
  return frame and frame.currentline > 0 and format("%s:%d: ", match(frame.source, "^@?(.*)"), frame.currentline) or ""
end

---A bad argument gives an invalid input, so that only the tests that use it fail to load.
---@generic F: function
---@param name string
---@param generator F
---@return F
local function defer_errors(name, generator)
  return function(...)
    local is_valid, input = pcall(generator, ...)
    if is_valid or inputs.is_input(input) then
      return input
    end
    return inputs.create_invalid(format("%s%s: %s", get_position(), name, tostring(input)))
  end
end

inputs.methods.map = defer_errors("map", combinators.mapped)
inputs.methods.filter = defer_errors("filter", combinators.filtered)

local chef = {
  string = defer_errors("chef.string", inputs.string),
  integer = defer_errors("chef.integer", inputs.integer),
  number = defer_errors("chef.number", inputs.number),
  boolean = inputs.boolean,
  one_of = defer_errors("chef.one_of", inputs.one_of),
  list = defer_errors("chef.list", inputs.list),
  record = defer_errors("chef.record", inputs.record),
  map = defer_errors("chef.map", combinators.map),
  optional = defer_errors("chef.optional", combinators.optional),
  recursive = defer_errors("chef.recursive", combinators.recursive),
  data = combinators.data,
}

---The tests of the file, in order.
---@type chef.Test[]
chef.tests = {}

---@param patterns any
---@return string[]
local function check_patterns(patterns)
  if type(patterns) ~= "table" then
    error("allow must be a list of patterns", 0)
  end
  for _, pattern in pairs(patterns) do
    if type(pattern) ~= "string" then
      error("allow must be a list of patterns, and it holds a " .. type(pattern), 0)
    end
    local is_valid, message = pcall(find, "", pattern)
    if not is_valid then
      error(format("allow holds %q: %s", pattern, message), 0)
    end
  end
  return patterns
end

---@param paths any
---@param option string
---@return string[]
local function check_paths(paths, option)
  paths = type(paths) == "table" and paths or {paths}
  for _, path in pairs(paths) do
    if type(path) ~= "string" then
      error(format("%s must be a path or a list of paths, and it holds a %s", option, type(path)), 0)
    end
  end
  return paths
end

---Also grows the test's sizes. An example that cannot fit still runs as it is.
---@param test chef.Test
---@param examples any
---@return string[][]
local function encode_examples(test, examples)
  local arity = #test.inputs
  if type(examples) ~= "table" then
    error("examples must be a list", 0)
  end
  local all = {}
  for i, example in ipairs(examples) do
    if arity == 1 and type(example) ~= "table" then
      example = {example}
    end
    if type(example) ~= "table" then
      error(format("example %d must be a list of %d arguments", i, arity), 0)
    end
    for key in pairs(example) do
      if type(key) ~= "number" or key > arity then
        error(format("example %d must be a list of the test's arguments, of which there are %d", i, arity), 0)
      end
    end
    all[i] = literal.encode_all(example, arity)
    local encoded = encoding.encode(test.inputs, example)
    growth.grow_sizes(test, encoded and encoded.overflows or {})
  end
  return all
end

---@param name any
---@param ... any
---@return chef.Test
local function new_test(name, ...)
  if type(name) ~= "string" or name == "" then
    error("the first argument must be the test's name", 0)
  end
  local given, last, options = {...}, select("#", ...), {}
  if type(given[last]) == "table" and not inputs.is_input(given[last]) then
    options, last = given[last], last - 1
  end
  if type(given[last]) ~= "function" then
    error("the inputs must be followed by the test's function", 0)
  end
  local test = {name = name, inputs = {}, body = given[last], has_callbacks = false}
  for i = 1, last - 1 do
    test.inputs[i] = inputs.copy(inputs.expect(given[i], "argument " .. (i + 1)))
    test.is_dynamic = test.is_dynamic or test.inputs[i].kind == "data" or test.inputs[i].kind == "lazy"
    test.has_callbacks = test.has_callbacks or test.inputs[i].has_callbacks
  end
  local message = growth.check_limit(test.inputs)
  if message then
    error(message, 0)
  end
  for key in pairs(options) do
    if not OPTIONS[key] then
      local names = "allow, allow_rejections, guessed_types, examples, corpus and dictionary"
      error(format("unknown option %s: the options are %s", tostring(key), names), 0)
    end
  end
  test.allow = check_patterns(options.allow or {})
  if type(options.guessed_types or {}) ~= "table" then
    error("guessed_types must be a list of the names of types", 0)
  end
  test.rejection_rule = options.allow_rejections and rejections.create_rule(test.body, options.guessed_types) or nil
  test.examples = encode_examples(test, options.examples or {})
  test.corpus_paths = check_paths(options.corpus, "corpus")
  test.dictionary_paths = check_paths(options.dictionary, "dictionary")
  return test
end

local busted = package.loaded.busted
local is_under_busted = not spec.is_loading() and type(busted) == "table" and busted.it
local register_with_busted = is_under_busted and require("chef.busted")(busted)

---Declares a test: its name, an input for each parameter, its function, and optionally a table of options.
---@param name string
---@param ... chef.Input|function|chef.Options
function chef.test(name, ...)
  local is_valid, test = pcall(new_test, name, ...)
  if not is_valid then
    local message = inputs.is_input(test) and test.error or get_position() .. "chef.test: " .. tostring(test)
    if type(name) ~= "string" or name == "" or not (spec.is_loading() or register_with_busted) then
      error(message, 0)
    end
    test = {name = name, error = message}
  end
  if spec.is_loading() then
    spec.add_test(test)
  elseif register_with_busted then
    register_with_busted(test)
  else
    chef.tests[#chef.tests + 1] = test
  end
end

---Discards the current input unless the condition holds.
---@type fun(condition: any)
chef.assume = native.assume

return chef
