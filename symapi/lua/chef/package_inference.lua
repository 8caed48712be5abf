-- Chooses the arguments of a call: from annotations, else from recorded calls, else by probing guesses.
local literal = require "chef.literal"
local native = require "chef.native"
local probing = require "chef.package_probing"
local recording = require "chef.package_recording"

local concat, unpack = table.concat, table.unpack or unpack

local MAX_PARAMETERS, MAX_EXAMPLES, MAX_CHOICES, SAMPLE_COUNT = 6, 32, 8, 3
-- A later candidate must reach this many times the lines, so the earlier stays where the code treats them alike.
local MARGIN = 1.15

---The source code that gives one argument.
---@class chef.Candidate
---@field input? string nil for a constant, which is `template`
---@field samples string[] literals of what `input` draws
---@field template? string turns the drawn value, `$`, into the argument
---@field types? string[] those that the argument has or contains

---@class chef.Call
---@field callee string
---@field import string
---@field names string[]
---@field candidates chef.Candidate[] one for each name
---@field guessed_types table<string, boolean>
---@field examples string[][] a literal for each candidate
---@field probe chef.Probe

local TEXT_SAMPLES = {'"a"', '"x:12"', '"[b]\\nkey = c d\\n"'}
local NIL = {template = "nil", samples = {"nil"}}
local CANDIDATES = {
  string = {input = "chef.string{max_size = 32}", samples = TEXT_SAMPLES, types = {"string"}},
  integer = {input = "chef.integer{-16, 256}", samples = {"1", "2", "7"}, types = {"number"}},
  boolean = {input = "chef.boolean()", samples = {"false", "true"}, types = {"boolean"}},
  strings = {
    input = "chef.list(chef.string{max_size = 8}, {max_size = 6})", samples = {'{"a", "b"}', '{"12"}'},
    types = {"table", "string"},
  },
  integers = {
    input = "chef.list(chef.integer(), {max_size = 6})", samples = {"{2, 1, 7}", "{1}"}, types = {"table", "number"},
  },
  map = {
    input = "chef.map(chef.string{max_size = 8}, chef.string{max_size = 8}, {max_size = 3})", samples = {'{a = "b"}'},
    types = {"table", "string"},
  },
  path = {input = "chef.string{max_size = 32}", samples = TEXT_SAMPLES, template = "create_file($)"},
  stream = {input = "chef.string{max_size = 32}", samples = TEXT_SAMPLES, template = "create_stream($)"},
}
local GUESS_ORDER = {"string", "integer", "strings", "integers", "map", "path", "stream"}
local ANNOTATED = {
  string = CANDIDATES.string, boolean = CANDIDATES.boolean,
  integer = {input = "chef.integer()", samples = CANDIDATES.integer.samples},
  number = {input = "chef.one_of(chef.integer(), chef.number())", samples = {"1", "2.5", "7"}},
  ["string[]"] = CANDIDATES.strings, ["integer[]"] = CANDIDATES.integers, ["number[]"] = CANDIDATES.integers,
  ["table<string, string>"] = CANDIDATES.map, ["file*"] = CANDIDATES.stream,
}
-- In each pattern, NAME stands for the parameter.
local USES = {
  {"integer", "NAME%s*[-+*/%%<>]", "[-+*/%%<>]=?%s*NAME[^%w_.:[(]", "NAME%s*[=~]=%s*%-?%d"},
  {"strings", "ipairs%(NAME%)", "NAME%[%w+%]"},
  {"map", "[^i]pairs%(NAME%)"},
  {"stream", "NAME:read", "NAME:lines"},
}
-- Each of these leaves no doubt, although a probe may prefer a type that is rejected early, or that a loop skips.
local STRING_USES = {"NAME:byte%(", "NAME:g?sub%(", "NAME:gmatch%(", "NAME:lower%(", "NAME:upper%("}
local LIST_USES, TYPE_TESTS = {"ipairs%(NAME%)"}, {"type%s*%(NAME%)", "NAME%s*=[^=]"}
local PATTERN_NAMES = " fmt format pat patt pattern re repl "
local OPTIONAL_USES = {"NAME%s+or%s", "NAME%s+and%s", "not%s+NAME", "if%s+NAME%s+then", "NAME%s*[=~]=%s*nil"}

local inference = {candidates = CANDIDATES}

---@type table<string, string[]>
local lines_by_source = {}

---@param body function
---@return string code
---@return string comment the lines of comment above it
local function read_function(body)
  local info = debug.getinfo(body, "S")
  if not lines_by_source[info.source] then
    lines_by_source[info.source] = {}
    for line in io.lines(info.source:sub(2)) do
      table.insert(lines_by_source[info.source], line)
    end
  end
  local lines, first = lines_by_source[info.source], info.linedefined
  while first > 1 and lines[first - 1]:find("^%s*%-%-") do
    first = first - 1
  end
  return concat(lines, "\n", info.linedefined, info.lastlinedefined), concat(lines, "\n", first, info.linedefined - 1)
end

---@param code string
---@param name string
---@param patterns string[]
---@param first integer the index of the first pattern
---@return boolean
local function has_use(code, name, patterns, first)
  for i = first, #patterns do
    if code:find((patterns[i]:gsub("NAME", "%%f[%%w_]" .. name .. "%%f[^%%w_]"))) then
      return true
    end
  end
  return false
end

---@param text string|false a recorded literal
---@return chef.Candidate?
local function find_candidate(text)
  local value = text and literal.decode(text)
  if type(value) == "table" then
    return type(value[1]) == "number" and CANDIDATES.integers or value[1] and CANDIDATES.strings or CANDIDATES.map
  end
  return text and (value == nil and NIL or CANDIDATES[type(value) == "number" and "integer" or type(value)]) or nil
end

---An optional parameter gets the values that it was seen with, and any other their most frequent type.
---@param calls (string|false)[][]
---@param index integer
---@param is_first boolean
---@return chef.Candidate?
local function read_recorded(calls, index, is_first)
  local counts, best, literals, is_listed = {}, nil, {}, {}
  for _, call in ipairs(calls) do
    local candidate = find_candidate(call[index])
    if candidate then
      counts[candidate] = (counts[candidate] or 0) + 1
      best = best and counts[best] >= counts[candidate] and best or candidate
      local is_choice = not is_listed[call[index]] and not call[index]:find("^{") and #literals < MAX_CHOICES
      literals[#literals + 1], is_listed[call[index]] = is_choice and call[index] or nil, true
    end
  end
  if counts[NIL] and not is_first and #literals > 1 then
    return {input = ("chef.one_of(%s)"):format(concat(literals, ", ")), samples = literals, choices = is_listed}
  end
  return best
end

---@param body function
---@param index integer
---@param is_first boolean
---@return chef.Candidate[]
---@return boolean is_guess
local function list_candidates(body, index, is_first)
  local name, code, comment = native.get_parameters(body)[index], read_function(body)
  local optional, annotation = (comment .. "\n"):match("@param%s+" .. name .. "(%??)%s+([^\n]*)")
  local annotated = annotation and (ANNOTATED[annotation:match("^table%b<>") or annotation:match("^[^%s?|]*")])
  local known = annotated or read_recorded(recording.calls[body] or {}, index, is_first)
  if known then
    local is_table = not annotated and known.types and known.types[1] == "table"
    return {known, known == CANDIDATES.string and CANDIDATES.path or nil}, is_table or false
  end
  local is_optional = optional == "?" or has_use(code, name, OPTIONAL_USES, 1)
  local has_one_type = not is_optional and not has_use(code, name, TYPE_TESTS, 1)
  if has_one_type and has_use(code, name, STRING_USES, 1) then
    return {CANDIDATES.string, (name:find("file") or name:find("path")) and CANDIDATES.path or nil}, false
  end
  if has_one_type and has_use(code, name, LIST_USES, 1) then
    return {CANDIDATES.strings, CANDIDATES.integers}, true
  end
  local candidates = {is_optional and not is_first and NIL or nil}
  for _, use in ipairs(USES) do
    candidates[#candidates + 1] = has_use(code, name, use, 2) and CANDIDATES[use[1]] or nil
  end
  for _, key in ipairs(GUESS_ORDER) do
    candidates[#candidates + 1] = CANDIDATES[key]
  end
  candidates[#candidates + 1] = not is_first and NIL or nil
  return candidates, true
end

---@param call chef.Call
---@param values string[] an expression for each candidate
---@return string
function inference.format_call(call, values)
  local arguments = {}
  for i, candidate in ipairs(call.candidates) do
    arguments[i] = (candidate.template or "$"):gsub("%$", function() return values[i] end)
  end
  while arguments[#arguments] == "nil" do
    arguments[#arguments] = nil
  end
  return ("%s(%s)"):format(call.callee, concat(arguments, ", "))
end

---@param call chef.Call
---@return string[][] rows the examples, or else the samples
function inference.list_rows(call)
  local rows = {}
  for row = 1, SAMPLE_COUNT do
    rows[row] = {}
    for i, candidate in ipairs(call.candidates) do
      rows[row][i] = candidate.samples[(row - 1) % #candidate.samples + 1]
    end
  end
  return call.examples[1] and call.examples or rows
end

---@param call chef.Call
---@param rows? string[][]
---@return chef.Probe
local function probe_call(call, rows)
  local expressions = {}
  for i, row in ipairs(rows or inference.list_rows(call)) do
    expressions[i] = inference.format_call(call, row)
  end
  return probing.run_probe(call.import, expressions)
end

---Changes one argument at a time, and keeps what fits best.
---@param call chef.Call
---@param choices chef.Candidate[][]
---@return boolean is_safe whether no run has accessed the system
local function search_candidates(call, choices)
  call.probe = probe_call(call)
  local is_safe = not call.probe.accesses_system
  for _ = 1, 2 do
    for i, candidates in ipairs(choices) do
      for _, candidate in ipairs(candidates) do
        local earlier, best = call.candidates[i], call.probe
        call.candidates[i] = candidate
        local probe = candidate == earlier and best or probe_call(call)
        local is_wider = probe.line_count > best.line_count * (best.fitness > 0 and MARGIN or 1)
        is_safe = is_safe and not probe.accesses_system
        if probe.fitness > best.fitness + 0.01 or probe.fitness > best.fitness - 0.01 and is_wider then
          call.probe = probe
        else
          call.candidates[i] = earlier
        end
      end
    end
    if call.probe.fitness > 0.99 then
      break
    end
  end
  return is_safe
end

---Adds the recorded calls that reach new lines.
---@param call chef.Call
---@param recorded_calls (string|false)[][]
---@param skipped_count integer
local function add_examples(call, recorded_calls, skipped_count)
  local is_known_count = {}
  for _, recorded in ipairs(recorded_calls) do
    local row = {}
    for i, candidate in ipairs(call.candidates) do
      local text = recorded[i + skipped_count]
      local is_choice = candidate.choices and candidate.choices[text] and not text:find("^{")
      row[i] = (is_choice or find_candidate(text) == candidate) and text or candidate.samples[1]
    end
    local probe = #call.examples < MAX_EXAMPLES and probe_call(call, {row})
    if probe and probe.fitness == 1 and not is_known_count[probe.line_count] then
      call.examples[#call.examples + 1], is_known_count[probe.line_count] = row, true
    end
  end
  call.probe = call.examples[1] and probe_call(call) or call.probe
end

---@param callee string
---@param import string
---@param body function
---@param skipped_count integer
---@param should_probe boolean
---@return chef.Call? call nil if no input suits the function
function inference.infer_call(callee, import, body, skipped_count, should_probe)
  local names = {unpack(native.get_parameters(body), skipped_count + 1, skipped_count + MAX_PARAMETERS)}
  local call = {callee = callee, import = import, names = {}, candidates = {}, guessed_types = {}, examples = {}}
  local choices, is_guess, has_guess = {}, {}, false
  for i, name in ipairs(names) do
    choices[i], is_guess[i] = list_candidates(body, i + skipped_count, i == 1)
    call.names[i], call.candidates[i], has_guess = name, choices[i][1], has_guess or is_guess[i]
  end
  call.probe = {reach = {}}
  if should_probe then
    local is_safe = search_candidates(call, choices)
    add_examples(call, recording.calls[body] or {}, skipped_count)
    if not is_safe or call.probe.fitness < 0.49 and (has_guess or not names[1]) then
      return nil
    end
  end
  for i, candidate in ipairs(call.candidates) do
    for _, name in ipairs(is_guess[i] and candidate.types or {}) do
      call.guessed_types[name] = true
    end
    if PATTERN_NAMES:find(" " .. names[i] .. " ", 1, true) then
      call.guessed_types.pattern = true
    end
    if choices[i][1] == NIL and not candidate.template then
      call.candidates[i] = {input = ("chef.optional(%s)"):format(candidate.input), samples = candidate.samples}
    end
  end
  return call
end

return inference
