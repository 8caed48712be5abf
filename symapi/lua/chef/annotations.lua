-- Inputs from the LuaLS annotations in a function's source file.
local combinators = require "chef.combinators"
local inputs = require "chef.inputs"

local error, find, format, getinfo, lines = error, string.find, string.format, debug.getinfo, io.lines
local ipairs, match, sub, tonumber = ipairs, string.match, string.sub, tonumber

-- Lists within lists get this size, as the values to draw multiply with each level.
local NESTED_SIZE = 4

local annotations = {}

---@param name string
---@param max_size? integer
---@return chef.Input?
function annotations.get_basic_input(name, max_size)
  if name == "string" then
    return inputs.string{max_size = max_size}
  elseif name == "integer" then
    return inputs.integer()
  elseif name == "float" then
    return inputs.number()
  elseif name == "number" then
    return inputs.one_of(inputs.integer(), inputs.number())
  elseif name == "boolean" then
    return inputs.boolean()
  elseif name == "any" then
    return inputs.one_of(nil, inputs.boolean(), inputs.integer(), inputs.string{max_size = max_size})
  elseif name == "nil" then
    return inputs.one_of(nil)
  elseif name == "true" or name == "false" then
    return inputs.one_of(name == "true")
  end
end

---Returns the file's aliases and classes, each as the text of a type.
---@param source string[]
---@return table<string, string>
local function get_named_types(source)
  local types, parents, open = {}, {}, nil
  for _, line in ipairs(source) do
    local tag, rest = match(line, "^%s*%-%-%-%s*([@|]%l*)%s*(.-)%s*$")
    if tag == "@alias" then
      open = match(rest, "^[%w_.]*")
      types[open] = sub(rest, #open + 1)
    elseif tag == "@class" then
      open = match(rest, "^%(exact%)%s*([%w_.]*)") or match(rest, "^[%w_.]*")
      parents[open] = match(rest, ":%s*([%w_.]+)")
      types[open] = types[parents[open]] or "{"
    elseif tag == "@field" and open then
      local name, kind = match(match(rest, "^public%s+(%S+%s.*)") or rest, "^(%S+)%s*(.*)$")
      types[open] = format("%s%s: %s\n", types[open], name or "", kind or "")
    elseif tag and find(tag, "^|") and open then
      types[open] = types[open] .. "|" .. match(line, "|([^#]*)")
    elseif not find(line, "^%s*%-%-") then
      open = nil
    end
  end
  return types
end

---A parser of one type. Whatever follows the type is its description.
---@class chef.TypeParser
---@field text string
---@field at integer
---@field subject string what the type belongs to, for errors
---@field advice string what to do about an error
---@field types table<string, string>
---@field open table<string, boolean> the named types that are being expanded
---@field max_size? integer
---@field lists integer how many lists have been made
local Parser = {}
Parser.__index = Parser

---@param pattern string
---@return string?
function Parser:take(pattern)
  local _, last, token = find(self.text, "^ *(" .. pattern .. ")", self.at)
  self.at = last and last + 1 or self.at
  return token
end

---@param reason string
function Parser:fail(reason)
  error(format("cannot make inputs for %s: %s; %s", self.subject, reason, self.advice), 0)
end

---@param pattern string
---@return string
function Parser:expect(pattern)
  return self:take(pattern) or self:fail("its type is not understood at '" .. sub(self.text, self.at) .. "'")
end

---@param lists_before integer the value of `lists` before the element was parsed
---@return chef.Sizes
function Parser:get_sizes(lists_before)
  local nested = self.lists > lists_before and (not self.max_size or self.max_size > NESTED_SIZE)
  self.lists = self.lists + 1
  return {max_size = nested and NESTED_SIZE or self.max_size}
end

---Parses the fields after an opening brace. Those of a class stand one a line, and have no closing brace.
---@return chef.Input
function Parser:parse_record()
  local fields, lists = {}, self.lists
  while not (self:take("}") or self.at > #self.text) do
    if self:take("%[") then
      local key = self:parse_union()
      self:expect("%] *:")
      local map = combinators.map(key, self:parse_union(), self:get_sizes(lists))
      self:take("}")
      return map
    end
    local name, optional = self:expect("[%w_]+"), self:take("%?")
    self:expect(":")
    fields[name] = optional and inputs.one_of(nil, self:parse_union()) or self:parse_union()
    if not self:take("[^\n]*\n") then
      self:take(",")
    end
  end
  return inputs.record(fields)
end

---@param name string
---@return chef.Input
function Parser:parse_named(name)
  if not self.types[name] then
    self:fail(format("there is no input of the type %s", name))
  elseif self.open[name] then
    self:fail(format("the type %s holds itself", name))
  end
  local text, at = self.text, self.at
  self.text, self.at, self.open[name] = self.types[name], 1, true
  local input = self:parse_union()
  self.text = text
  self.at = at
  self.open[name] = nil
  return input
end

---@return chef.Input
function Parser:parse_primary()
  local quoted = self:take('"[^"]*"') or self:take("'[^']*'")
  local number = not quoted and self:take("%-?%d+")
  if quoted or number then
    return inputs.one_of(quoted and sub(quoted, 2, -2) or tonumber(number))
  elseif self:take("{") then
    return self:parse_record()
  elseif self:take("%(") then
    local inner = self:parse_union()
    self:expect("%)")
    return inner
  elseif self:take("%[") then
    local elements = {}
    repeat
      elements[#elements + 1] = self:parse_union()
    until not self:take(",")
    self:expect("%]")
    return inputs.record(elements)
  elseif self:take("table *<") then
    local lists = self.lists
    local key = self:parse_union()
    self:expect(",")
    local map = combinators.map(key, self:parse_union(), self:get_sizes(lists))
    self:expect(">")
    return map
  end
  local name = self:expect("[%w_.]+")
  return annotations.get_basic_input(name, self.max_size) or self:parse_named(name)
end

---@return chef.Input
function Parser:parse_union()
  local choices = {}
  self:take("|")
  repeat
    local lists = self.lists
    local input = self:parse_primary()
    while self:take("%[%]") do
      input = inputs.list(input, self:get_sizes(lists))
    end
    choices[#choices + 1] = input
  until not self:take("|")
  local input = #choices == 1 and choices[1] or inputs.one_of(choices)
  return self:take("%?") and inputs.one_of(nil, input) or input
end

---@param body function
---@param target string the function's name, for errors
---@param names string[] its parameters
---@param max_size? integer
---@param advice? string ends the message of an error
---@return chef.Input[]
function annotations.get_inputs(body, target, names, max_size, advice)
  local info, source = getinfo(body, "S"), {}
  local parser = setmetatable({subject = target, open = {}, max_size = max_size, lists = 0}, Parser)
  parser.advice = advice or "give the kinds of its arguments with --arg"
  for line in lines(match(info.source, "^@(.*)") or parser:fail("it has no source file")) do
    source[#source + 1] = line
  end
  parser.types = get_named_types(source)
  local declared, row = {}, info.linedefined - 1
  while source[row] and find(source[row], "%-%-") and not find(source[row], "^%s*%a") do
    local name, optional, kind = match(source[row], "%-%-%-%s*@param%s+([%w_.]+)(%??)%s+(.*)")
    if name then
      declared[name] = {optional = optional == "?", kind = kind}
    end
    row = row - 1
  end
  local function parse(name)
    parser.subject = format("the parameter %s of %s", name, target)
    local annotation = declared[name] or parser:fail("it has no ---@param annotation")
    parser.text, parser.at = annotation.kind, 1
    return annotation.optional and inputs.one_of(nil, parser:parse_union()) or parser:parse_union()
  end
  local all = {}
  for i, name in ipairs(names) do
    all[i] = parse(name)
  end
  all[#all + 1] = declared["..."] and parse("...") or nil
  return all
end

return annotations
