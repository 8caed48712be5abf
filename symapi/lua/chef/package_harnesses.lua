-- Writes the harnesses of `chef check PACKAGE`. It serves the request `package` of docs/engines.md.
local discovery = require "chef.package_discovery"
local inference = require "chef.package_inference"
local json = require "chef.json"
local literal = require "chef.literal"
local modules = require "chef.modules"
local native = require "chef.native"
local probing = require "chef.package_probing"
local recording = require "chef.package_recording"

local concat, unpack = table.concat, table.unpack or unpack

local MAX_METHODS, MAX_CALLS, LONG_EXAMPLE_SIZE = 24, 6, 32
local RESERVED_NAMES = " _ call calls create_file create_stream instance ipairs "
-- The domains of a round trip, the widest first.
local DOMAINS = {
  {
    input = "chef.recursive(chef.one_of(chef.string{max_size = 8}, chef.integer(), chef.boolean()), function(item)\n"
      .. "  return chef.one_of(chef.list(item, {max_size = 3}), "
      .. "chef.map(chef.string{max_size = 4}, item, {max_size = 3}))\nend)",
    samples = {'"a"', "1", "true", '{1, "a"}', "{a = {b = 1}}"},
  },
  inference.candidates.string,
  inference.candidates.map,
}

---@class chef.Harness
---@field kind "function"|"class"|"round_trip"
---@field names string[]
---@field inputs string[]
---@field body string[]
---@field examples string[]
---@field calls chef.Call[]

---@type table<string, chef.EntryPoint>
local entry_points = {}

---@param call chef.Call
---@param index integer
---@return string? input with no size if an example is long, so that it grows
local function format_input(call, index)
  local input = call.candidates[index].input
  for _, row in ipairs(input and call.examples or {}) do
    input = #row[index] > LONG_EXAMPLE_SIZE and input:gsub("{max_size = 32}", "()") or input
  end
  return input
end

---@param call chef.Call
---@param row string[]
---@return string[] literals those of the arguments that are drawn
local function select_drawn(call, row)
  local literals = {}
  for i, candidate in ipairs(call.candidates) do
    literals[#literals + 1] = candidate.input and row[i] or nil
  end
  return literals
end

---@param call chef.Call
---@return chef.Harness
local function create_function_harness(call)
  local harness, names = {kind = "function", inputs = {}, examples = {}, calls = {call}}, {}
  for i, name in ipairs(call.names) do
    local is_reserved = discovery.variables[name] or RESERVED_NAMES:find(" " .. name .. " ", 1, true)
    names[i], harness.inputs[#harness.inputs + 1] = is_reserved and name .. i or name, format_input(call, i)
  end
  harness.names, harness.body = select_drawn(call, names), {inference.format_call(call, names)}
  for i, row in ipairs(call.examples) do
    harness.examples[i] = concat(select_drawn(call, row), ", ")
  end
  return harness
end

---@param instance any
---@return table<string, function>
local function find_methods(instance)
  local methods, fields, is_visited = {}, instance, {}
  while type(fields) == "table" and not is_visited[fields] do
    for _, name in ipairs(discovery.list_public_names(fields)) do
      local method = rawget(fields, name)
      local is_method = name ~= "new" and name ~= "init" and discovery.is_own_function(method)
        and native.get_parameters(method)[1] == "self"
      methods[name] = methods[name] or is_method and method or nil
    end
    is_visited[fields], fields = true, rawget(debug.getmetatable(fields) or {}, "__index")
  end
  return methods
end

---Returns a harness that calls a sequence of the methods of a call's result, if that has any.
---@param constructor chef.Call
---@return chef.Harness?
local function create_class_harness(constructor)
  local harness, methods, choices = create_function_harness(constructor), find_methods(constructor.probe.result), {}
  local first_row = inference.list_rows(constructor)[constructor.probe.result_index]
  local example_prefix = concat(select_drawn(constructor, first_row), ", ") .. (harness.inputs[1] and ", " or "")
  local method_examples = {}
  harness.kind = harness.inputs[1] and "function" or "class"
  harness.body = {"local instance = " .. harness.body[1], "for _, call in ipairs(instance and calls or {}) do"}
  for _, name in ipairs(discovery.list_public_names(methods)) do
    local callee = inference.format_call(constructor, first_row) .. ":" .. name
    local call = #choices < MAX_METHODS and inference.infer_call(callee, constructor.import, methods[name], 1, true)
    if call then
      local fields, values = {literal.encode(name)}, {}
      for i in ipairs(call.candidates) do
        fields[#fields + 1] = format_input(call, i)
        values[i] = ("call[%d]"):format(#fields)
      end
      for _, row in ipairs(call.examples) do
        local step = concat({fields[1], unpack(select_drawn(call, row))}, ", ")
        table.insert(method_examples, ("%s{{%s}}"):format(example_prefix, step))
      end
      call.callee = "instance:" .. name
      -- The class of an instance may depend on the input.
      local condition = ("%s call[1] == %q and instance.%s then"):format(choices[1] and "elseif" or "if", name, name)
      table.insert(harness.body, ("  %s\n      %s"):format(condition, inference.format_call(call, values)))
      table.insert(choices, ("  chef.record{%s}"):format(concat(fields, ", ")))
      table.insert(harness.calls, call)
    end
  end
  for i, example in ipairs(harness.examples) do
    harness.examples[i] = example .. (harness.inputs[1] and ", {}" or "{}")
  end
  for _, example in ipairs(method_examples) do
    table.insert(harness.examples, example)
  end
  table.insert(harness.body, "  end\n  end")
  table.insert(harness.names, "calls")
  local input = ("chef.list(chef.one_of(\n%s\n), {max_size = %d})"):format(concat(choices, ",\n"), MAX_CALLS)
  table.insert(harness.inputs, input)
  return choices[1] and harness or nil
end

---Takes the widest domain on whose samples the round trip holds.
---@param entry chef.EntryPoint
---@return chef.Harness?
local function create_round_trip_harness(entry)
  for _, domain in ipairs(DOMAINS) do
    local expressions = {}
    for i, sample in ipairs(domain.samples) do
      expressions[i] = ("assert(is_equal(%s((%s(%s))), %s))"):format(entry.inverse, entry.callee, sample, sample)
    end
    local probe = probing.run_probe(entry.import, expressions)
    if probe.return_count == #expressions then
      local body = {
        ("local encoded = %s(original)"):format(entry.callee),
        "chef.assume(encoded ~= nil)",
        ("local has_returned, decoded = pcall(%s, encoded)"):format(entry.inverse),
        ('assert(has_returned and is_equal(decoded, original), "%s does not invert %s")')
          :format(entry.inverse, entry.callee),
      }
      local calls = {{probe = probe, guessed_types = {}}}
      return {
        kind = "round_trip", names = {"original"}, inputs = {domain.input}, body = body, examples = {}, calls = calls,
      }
    end
  end
  return nil
end

---@param entry chef.EntryPoint
---@param should_probe boolean
---@return chef.Harness?
local function create_harness(entry, should_probe)
  if entry.inverse then
    return should_probe and create_round_trip_harness(entry) or nil
  end
  local call = inference.infer_call(entry.callee, entry.import, entry.body, entry.skipped_count, should_probe)
  local harness = call and (call.probe.result ~= nil and create_class_harness(call) or create_function_harness(call))
  return harness and harness.inputs[1] and harness or nil
end

---@param name string
---@param harness chef.Harness
---@return string
local function format_test(name, harness)
  local is_guessed, options = {}, {"allow_rejections = true"}
  for _, call in ipairs(harness.calls) do
    for type_name in pairs(call.guessed_types) do
      is_guessed[type_name] = true
    end
  end
  options[2] = next(is_guessed) and "guessed_types = " .. literal.encode((literal.get_sorted_keys(is_guessed)))
  if harness.examples[1] then
    options[#options + 1] = ("examples = {\n  {%s},\n}"):format(concat(harness.examples, "},\n  {"))
  end
  return ("chef.test(%s, %s, function(%s)\n  %s\nend, {%s})"):format(literal.encode(name),
    concat(harness.inputs, ", "), concat(harness.names, ", "), concat(harness.body, "\n  "), concat(options, ", "))
end

local handlers = {}

function handlers.start(name, ...)
  modules.set_roots{...}
  discovery.import_package(name)
end

handlers.import = discovery.import_module

function handlers.list()
  local names = {}
  for i, entry in ipairs(discovery.find_entry_points()) do
    names[i], entry_points[entry.name] = entry.name, entry
  end
  return ('{"names":%s}'):format(json.encode_strings(names))
end

function handlers.collect(path)
  if path ~= "" then
    recording.run_file(path)
  end
end

function handlers.write(name, mode)
  local entry = entry_points[name]
  local harness = create_harness(entry, mode == "probe")
  if not harness then
    return nil
  end
  local source, helpers, reach = format_test(name, harness), {}, {}
  for helper, helper_source in pairs(probing.helpers) do
    helpers[#helpers + 1] = source:find(helper .. "(", 1, true) and helper_source or nil
  end
  for _, call in ipairs(harness.calls) do
    for key, size in pairs(call.probe.reach) do
      reach[#reach + 1] = json.encode_string(key) .. ":" .. size
    end
  end
  return ('{"source":%s,"imports":%s,"helpers":%s,"reach":{%s},"function":%s,"kind":"%s","is_exported":%s}'):format(
    json.encode_string(source), json.encode_strings{'local chef = require "chef"', entry.import},
    json.encode_strings(helpers), concat(reach, ","), json.encode_string(probing.get_function_key(entry.body)),
    harness.kind, tostring(entry.is_exported))
end

---@param verb string
---@param ... string
---@return string reply
return function(verb, ...)
  return (handlers[verb] or error("unknown request package " .. tostring(verb), 0))(...) or "{}"
end
