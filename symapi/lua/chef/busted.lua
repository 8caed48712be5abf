-- Registers a test with busted, with an `it` for each of its examples, samples and saved cases.
local encoding = require "chef.encoding"
local errors = require "chef.errors"
local guard = require "chef.guard"
local isolation = require "chef.isolation"
local literal = require "chef.literal"
local replay = require "chef.replay"
local samples = require "chef.samples"
local saved = require "chef.saved"
local spec = require "chef.spec"

local unpack = table.unpack or unpack

---@param entry chef.Entry
---@return string[][] calls the literals of each, in order
local function get_calls(entry)
  local calls = {unpack(entry.earlier_calls or {})}
  calls[#calls + 1] = entry.args
  return calls
end

---Narrowing a test is one way to resolve a finding, so an input from before that must not fail it.
---@param test chef.Test
---@param entry chef.Entry
---@return boolean
local function is_within_bounds(test, entry)
  for _, literals in ipairs(get_calls(entry)) do
    if #literals ~= #test.inputs then
      return false
    end
    for i, input in ipairs(test.inputs) do
      local needs_check = entry.bounds and entry.bounds ~= "example"
      if needs_check and not encoding.encode({input}, {(literal.decode(literals[i]))}) then
        return false
      end
    end
  end
  return true
end

---@param test chef.Test
---@param entry chef.Entry
---@param last_call chef.Test? replaces the test in the last call
---@return string? failure that of the last call
local function run_calls(test, entry, last_call)
  local calls, ending, error_value, stack = get_calls(entry), nil, nil, nil
  for call_index, literals in ipairs(calls) do
    local arguments = {}
    for i, text in ipairs(literals) do
      arguments[i] = literal.decode(text)
    end
    ending, error_value, stack = replay.call(call_index == #calls and last_call or test, arguments, #literals)
  end
  local is_allowed = ending == "raised" and errors.find_allowing_pattern(test.allow, error_value)
  if ending == "raised" and errors.get_metafield(error_value, "__type") == "pending" then
    error(error_value, 0)
  elseif ending == "returned" or ending == "rejected" or is_allowed then
    return nil
  end
  return errors.get_message(error_value) .. (stack or "")
end

---Runs a test's file again, as Chef does.
---@param file string
---@param test chef.Test
---@return chef.Test reloaded the test itself if the file no longer declares it
local function reload_test(file, test)
  local chunk, reloaded = loadfile(file), nil
  guard.call(function()
    reloaded = spec.load_selected(chunk, file, {selected_name = test.name})
  end)
  return reloaded and reloaded.body and reloaded or test
end

---Other cases may have hidden a finding, or made this case fail, so those run from the state after loading.
---@param file string
---@param test chef.Test
---@param entry chef.Entry
---@return string? failure
local function run_entry(file, test, entry)
  local finding = entry.finding
  if not finding and not entry.earlier_calls and not run_calls(test, entry) then
    return nil
  end
  return replay.run_isolated(function()
    local reloaded = reload_test(file, test)
    return run_calls(reloaded, entry, reloaded.last_call)
  end, {is_memory = finding and finding.kind == "memory", is_seeded = finding and entry.hash_seed ~= nil})
end

---@param entry chef.Entry
---@return string
local function format_name(entry)
  local calls = {}
  for i, literals in ipairs(get_calls(entry)) do
    calls[i] = "(" .. table.concat(literals, ", ") .. ")"
  end
  -- busted reads a # in a name as a tag.
  return (table.concat(calls, " then "):gsub("#", "\\035"))
end

---@param file string
---@param test chef.Test
---@return chef.Entry[] entries the examples, and then the saved cases
local function list_entries(file, test)
  local entries, examples = {}, {}
  for i, literals in ipairs(test.examples) do
    entries[i] = {args = literals}
    examples[format_name(entries[i])] = entries[i]
  end
  for _, entry in ipairs(saved.get_entries(file, test.name)) do
    local example = entry.bounds == "example" and examples[format_name(entry)]
    if example then
      example.finding, example.hash_seed = entry.finding, entry.hash_seed
    elseif (entry.bounds ~= "example" or entry.earlier_calls) and is_within_bounds(test, entry) then
      entries[#entries + 1] = entry
    end
  end
  return entries
end

---@param path string
---@param files string[] gets the path itself, or the files below a directory, but for names that start with a dot
local function list_files(path, files)
  local lfs, names = require "lfs", {}
  if lfs.attributes(path, "mode") ~= "directory" then
    files[#files + 1] = path
    return
  end
  for name in lfs.dir(path) do
    names[#names + 1] = not name:find("^%.") and name or nil
  end
  table.sort(names)
  for _, name in ipairs(names) do
    list_files(path .. "/" .. name, files)
  end
end

---Lists the samples of a test with one input. Only an engine can draw others.
---@param file string
---@param test chef.Test
---@return {name: string, args: string[], mismatch: string?}[]
local function list_samples(file, test)
  local paths, entries = {}, {}
  for _, path in ipairs(#test.inputs == 1 and samples.find_input(test.inputs) and test.corpus_paths or {}) do
    list_files(path:find("^%a?:?[/\\]") and path or file:gsub("[^/\\]*$", "") .. path, paths)
  end
  for i, path in ipairs(paths) do
    local handle = assert(io.open(path, "rb"))
    local data = handle:read("*a")
    handle:close()
    local _, mismatch = encoding.encode(test.inputs, {data})
    entries[i] = {name = path:gsub("#", "\\035"), args = {literal.encode(data)}, mismatch = mismatch}
  end
  return entries
end

---@param busted table
---@param file string
---@param test chef.Test
local function register_entries(busted, file, test)
  local entries = list_entries(file, test)
  for _, sample in ipairs(list_samples(file, test)) do
    entries[#entries + 1] = sample
  end
  if #entries == 0 then
    busted.pending("has no examples and no saved cases; `chef test` finds some")
  end
  for _, entry in ipairs(entries) do
    if entry.mismatch then
      busted.pending("left out the sample " .. entry.name .. ": " .. entry.mismatch)
    else
      busted.it(entry.name or format_name(entry), function()
        local failure = run_entry(file, test, entry)
        if failure then
          busted.fail(failure, 0)
        end
      end)
    end
  end
end

---@param busted table
---@return fun(test: chef.Test) register
return function(busted)
  local running_block
  isolation.prepare()
  -- A subscriber's second result lets the next one run.
  busted.subscribe({"file", "start"}, function()
    return isolation.prepare(), true
  end)
  busted.subscribe({"describe", "start"}, function(block)
    running_block = block
    return nil, true
  end)
  return function(test)
    busted.describe(test.name, function()
      if test.error then
        error(test.error, 0)
      end
      local outer = busted.parent(running_block)
      while outer.descriptor == "describe" do
        test.name, outer = tostring(outer.name) .. "::" .. test.name, busted.parent(outer)
      end
      register_entries(busted, outer.name, test)
    end)
  end
end
