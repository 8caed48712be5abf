-- Parses a script, and finds what it does with each global variable.
local lexer = require "chef.lexer"
local library_usage = require "chef.library_usage"
local usage = require "chef.usage"

local add_trait, create, get_part, unify = usage.add_trait, usage.create, usage.get_part, usage.unify
local ipairs, next, rawget, rawset, setmetatable, tonumber = ipairs, next, rawget, rawset, setmetatable, tonumber
local abs, max, string_library = math.abs, math.max, string

-- The left priority of each binary operator. The right one is the same, but for `..` and `^`.
local PRIORITIES = {
  ["or"] = 1, ["and"] = 2, ["<"] = 3, [">"] = 3, ["<="] = 3, [">="] = 3, ["~="] = 3, ["=="] = 3, ["|"] = 4, ["~"] = 5,
  ["&"] = 6, ["<<"] = 7, [">>"] = 7, [".."] = 9, ["+"] = 10, ["-"] = 10, ["*"] = 11, ["/"] = 11, ["//"] = 11,
  ["%"] = 11, ["^"] = 14,
}
local UNARY_PRIORITY = 12
local BLOCK_ENDS = {["end"] = true, ["else"] = true, ["elseif"] = true, ["until"] = true}

---The usage of an expression may also have these fields, which unification does not pass on.
---@class chef.Expression: chef.Usage
---@field alternatives? chef.Expression[] the operands of `or`, which are unified only if the value is used
---@field constant? string
---@field integer? number
---@field type_of? chef.Usage the argument of the call of `type` that gave it
---@field loop_values? chef.Usage[] what a loop over it gives

---@class chef.Parser
---@field tokens chef.Token[]
---@field index integer
---@field scope table<string, chef.Usage>
---@field globals table<string, chef.Usage>
---@field running_function chef.Usage
---@field calls {callee: chef.Usage, arguments: chef.Usage[], line: integer}[]
---@field values chef.Usage[] each constructor, and each value of a list of expressions
---@field lookups {table: chef.Usage, key: chef.Usage}[]
local Parser = {}
Parser.__index = Parser

local inference = {}

-- A list of values that has a usage at any index.
local VALUES = {__index = function(values, index)
  rawset(values, index, index ~= "n" and create() or nil)
  return rawget(values, index)
end}

---@return chef.Token
function Parser:peek(offset)
  return self.tokens[self.index + (offset or 0)] or self.tokens[#self.tokens]
end

---@return chef.Token
function Parser:advance()
  self.index = self.index + 1
  return self:peek(-1)
end

---@param text string
---@return chef.Token?
function Parser:accept(text)
  return self:peek().text == text and self:advance() or nil
end

---@param expression chef.Expression
---@return chef.Expression
local function use_value(expression)
  local alternatives = expression.alternatives
  return alternatives and unify(use_value(alternatives[1]), use_value(alternatives[2])) or expression
end

---@param expression chef.Expression
local function use_truth(expression)
  for _, alternative in ipairs(expression.alternatives or {}) do
    use_truth(alternative)
  end
  add_trait(expression, "tested")
end

---@param parse fun(self: chef.Parser)
function Parser:parse_in_scope(parse)
  local outer = self.scope
  self.scope = setmetatable({}, {__index = outer})
  parse(self)
  self.scope = outer
end

---@param name string
---@return chef.Usage
function Parser:get_variable(name)
  self.globals[name] = self.globals[name] or not self.scope[name] and create() or nil
  return self.scope[name] or self.globals[name]
end

---@return chef.Usage[] values with their count as n
function Parser:parse_values()
  local values, results = {}
  repeat
    local expression
    expression, results = self:parse_expression()
    values[#values + 1] = use_value(expression)
    self.values[#self.values + 1] = values[#values]
  until not self:accept(",")
  values.n = #values
  -- A call may give more values. Few give more than these.
  for i = 2, results and 4 or 0 do
    values[values.n + i - 1] = results[i]
  end
  return setmetatable(values, VALUES)
end

---@param value chef.Usage
---@param has_self? boolean
---@return chef.Usage value
function Parser:parse_function(value, has_self)
  local outer = self.running_function
  self.running_function = value
  self:parse_in_scope(function()
    local count = has_self and 1 or 0
    self.scope.self = has_self and get_part(value, "parameter 1") or nil
    self:advance()
    while not self:accept(")") and self:peek().kind ~= "end" do
      count = count + 1
      local name = self:advance().text
      add_trait(value, name == "..." and "vararg" or "defined")
      self.scope[name] = get_part(value, "parameter " .. count)
      self:accept(",")
    end
    add_trait(value, "defined")
    self:parse_block()
  end)
  self.running_function = outer
  self:advance()
  return value
end

---@param container chef.Usage
---@param key chef.Expression
---@return chef.Usage value
function Parser:index_table(container, key)
  if key.constant then
    return get_part(container, "." .. key.constant)
  elseif key.integer then
    add_trait(container, "list", key.integer)
  end
  self.lookups[#self.lookups + 1] = {table = container, key = unify(get_part(container, "key"), key)}
  return get_part(container, "element")
end

---@return chef.Usage
function Parser:parse_constructor()
  local value = create("table")
  self.values[#self.values + 1] = value
  while not self:accept("}") and self:peek().kind ~= "end" do
    local field
    if self:accept("[") then
      field = self:index_table(value, use_value((self:parse_expression())))
      self.index = self.index + 2
    elseif self:peek(1).text == "=" then
      field = get_part(value, "." .. self:advance().text)
      self:advance()
    end
    unify(field or get_part(value, "element"), use_value((self:parse_expression())))
    local _ = self:accept(",") or self:accept(";")
  end
  return value
end

---@param receiver chef.Usage?
---@return chef.Usage[]
function Parser:parse_arguments(receiver)
  local values = setmetatable({n = 0}, VALUES)
  if not self:accept("(") then
    values = setmetatable({self:parse_simple(), n = 1}, VALUES)
  elseif not self:accept(")") then
    values = self:parse_values()
    self:advance()
  end
  local arguments = {receiver, n = values.n + (receiver and 1 or 0)}
  for i = 1, values.n do
    arguments[#arguments + 1] = values[i]
  end
  return setmetatable(arguments, VALUES)
end

---@param callee chef.Usage
---@param arguments chef.Usage[]
---@return chef.Usage[] results
function Parser:call_function(callee, arguments)
  self.calls[#self.calls + 1] = {callee = callee, arguments = arguments, line = self:peek(-1).line}
  add_trait(callee, "called")
  return setmetatable({}, {__index = function(_, index)
    return get_part(callee, "result " .. index)
  end})
end

---@param arguments chef.Usage[] those of `pcall`
---@return chef.Usage[] results
function Parser:call_protected(arguments)
  local passed = setmetatable({n = max(arguments.n - 1, 0)}, VALUES)
  for i = 1, passed.n do
    passed[i] = arguments[i + 1]
  end
  local results = self:call_function(arguments[1], passed)
  return {create("boolean"), results[1], results[2], results[3]}
end

---@return chef.Expression
---@return chef.Usage[]? results if it is a call
function Parser:parse_suffixed()
  local token = self:advance()
  local value, results
  local global_name = token.kind == "name" and not self.scope[token.text] and token.text or nil
  if token.text == "(" then
    value = self:parse_expression()
    self:advance()
  else
    value = self:get_variable(token.text)
  end
  while true do
    local field_name = (self:accept(".") or self:accept(":")) and self:advance().text
    local is_method, next_token = field_name and self:peek(-2).text == ":", self:peek()
    if field_name and not is_method then
      value, results = get_part(use_value(value), "." .. field_name), nil
      global_name = global_name and global_name .. "." .. field_name
    elseif not is_method and self:accept("[") then
      value, results, global_name = self:index_table(use_value(value), use_value((self:parse_expression()))), nil, nil
      self:advance()
    elseif next_token.text == "(" or next_token.text == "{" or next_token.kind == "string" then
      value = use_value(value)
      local arguments = self:parse_arguments(is_method and value or nil)
      if is_method then
        global_name = rawget(string_library, field_name) and "string." .. field_name
      end
      results = global_name == "pcall" and self:call_protected(arguments) or library_usage.apply(global_name, arguments)
      results = results and setmetatable(results, VALUES)
        or self:call_function(is_method and get_part(value, "." .. field_name) or value, arguments)
      value, global_name = results[1], nil
    else
      return value, results
    end
  end
end

---@return chef.Expression
---@return chef.Usage[]? results
function Parser:parse_simple()
  local token = self:peek()
  if token.kind == "string" then
    local value = create("string")
    value.constant = self:advance().value
    add_trait(value, "constant_length", #token.value)
    add_trait(value, token.value:find("\\", 1, true) and "inspected" or "equal to " .. token.value)
    return value
  elseif token.kind == "number" then
    local value = create("number")
    value.integer = tonumber(self:advance().text)
    add_trait(value, "constant_magnitude", abs(value.integer or 0))
    return value
  elseif self:accept("true") or self:accept("false") then
    return create("boolean")
  elseif self:accept("nil") or self:accept("...") then
    return create()
  elseif self:accept("{") then
    return self:parse_constructor()
  elseif self:accept("function") then
    return self:parse_function(create())
  end
  return self:parse_suffixed()
end

---@param operator string
---@param left chef.Expression
---@param right chef.Expression
---@return chef.Expression
local function apply_operator(operator, left, right)
  if operator == "or" then
    add_trait(left, "defaulted")
    return {alternatives = {left, right}, traits = {}, parts = {}}
  elseif operator == "and" then
    use_truth(left)
    return right
  end
  local first, second = use_value(left), use_value(right)
  if first.type_of and second.constant then
    add_trait(first.type_of, "may be " .. second.constant)
    return create("boolean")
  elseif PRIORITIES[operator] == PRIORITIES["=="] then
    add_trait(unify(first, second), (operator == "==" or operator == "~=") and "compared" or "ordered")
    return create("boolean")
  end
  add_trait(first, operator == ".." and "formatted" or "number")
  add_trait(second, operator == ".." and "formatted" or "number")
  return create(operator == ".." and "string" or "number")
end

---@param limit? integer the operators to take have a higher priority
---@return chef.Expression
---@return chef.Usage[]? results if it is a call
function Parser:parse_expression(limit)
  local value, results
  if self:accept("not") then
    use_truth((self:parse_expression(UNARY_PRIORITY)))
    value = create("boolean")
  elseif self:accept("#") or self:accept("-") or self:accept("~") then
    local trait = self:peek(-1).text == "#" and "measured" or "number"
    add_trait(use_value((self:parse_expression(UNARY_PRIORITY))), trait)
    value = create("number")
  else
    value, results = self:parse_simple()
  end
  while (PRIORITIES[self:peek().text] or 0) > (limit or 0) do
    local operator = self:advance().text
    local right = self:parse_expression(PRIORITIES[operator] - ((operator == ".." or operator == "^") and 1 or 0))
    value, results = apply_operator(operator, value, right), nil
  end
  return value, results
end

---@return string[]
function Parser:parse_names()
  local names = {}
  repeat
    names[#names + 1] = self:advance().text
    self.index = self.index + (self:peek().text == "<" and 3 or 0)
  until not self:accept(",")
  return names
end

---@type table<string, fun(self: chef.Parser)>
local statements = {}

statements["if"] = function(self)
  repeat
    use_truth((self:parse_expression()))
    self:advance()
    self:parse_in_scope(self.parse_block)
  until not self:accept("elseif")
  if self:accept("else") then
    self:parse_in_scope(self.parse_block)
  end
  self:advance()
end

statements["while"] = statements["if"]

statements["do"] = function(self)
  self:parse_in_scope(self.parse_block)
  self:advance()
end

statements["repeat"] = function(self)
  self:parse_in_scope(function()
    self:parse_block()
    self:advance()
    use_truth((self:parse_expression()))
  end)
end

statements["for"] = function(self)
  local names, is_numeric = self:parse_names(), self:advance().text == "="
  local values = self:parse_values()
  for i = 1, values.n do
    add_trait(values[i], is_numeric and "number" or "escaped")
  end
  self:parse_in_scope(function()
    for i, name in ipairs(names) do
      self.scope[name] = is_numeric and create("number") or (values[1].loop_values or {})[i] or create()
    end
    self:advance()
    statements["do"](self)
  end)
end

statements["function"] = function(self)
  local value = self:get_variable(self:advance().text)
  while self:accept(".") or self:accept(":") do
    value = get_part(value, "." .. self:advance().text)
  end
  self:parse_function(value, self:peek(-2).text == ":")
end

statements["local"] = function(self)
  if self:accept("function") then
    self.scope[self:peek().text] = create()
    return statements["function"](self)
  end
  local names = self:parse_names()
  local values = self:accept("=") and self:parse_values() or {}
  for i, name in ipairs(names) do
    self.scope[name] = unify(create(), values[i] or create())
  end
end

statements["return"] = function(self)
  local token = self:peek()
  if not (BLOCK_ENDS[token.text] or token.text == ";" or token.kind == "end") then
    for i, value in next, self:parse_values(), nil do
      local _ = i ~= "n" and unify(get_part(self.running_function, "result " .. i), value)
    end
  end
end

statements["break"] = function() end
statements[";"] = statements["break"]

statements["goto"] = function(self)
  self:advance()
end

statements["::"] = function(self)
  self.index = self.index + 2
end

function Parser:parse_block()
  while not BLOCK_ENDS[self:peek().text] and self:peek().kind ~= "end" do
    if statements[self:peek().text] then
      statements[self:advance().text](self)
    else
      local targets = {}
      repeat
        targets[#targets + 1] = self:parse_suffixed()
      until not self:accept(",")
      local values = self:accept("=") and self:parse_values()
      for i, target in ipairs(values and targets or {}) do
        unify(target, values[i])
      end
    end
  end
end

---Passes the arguments of each call to the script's own functions. Those of any other function escape. That may show
---that another callee is defined, so it is repeated.
function Parser:bind_arguments()
  local has_changed = true
  while has_changed do
    has_changed = false
    for _, call in ipairs(self.calls) do
      if not call.is_bound and usage.find(call.callee).traits.defined then
        call.is_bound, has_changed = true, true
        for i = 1, call.arguments.n do
          unify(get_part(call.callee, "parameter " .. i), call.arguments[i])
        end
      end
    end
  end
  for _, call in ipairs(self.calls) do
    for i = 1, (not call.is_bound or usage.find(call.callee).traits.vararg) and call.arguments.n or 0 do
      add_trait(call.arguments[i], "escaped")
    end
  end
end

---A key that is not constant may be the name of any field.
function Parser:compare_keys()
  for _, lookup in ipairs(self.lookups) do
    for name, field in next, usage.find(lookup.table).parts, nil do
      if name:sub(1, 1) == "." then
        add_trait(lookup.key, "compared")
        add_trait(lookup.key, "constant_length", #name - 1)
        add_trait(lookup.key, "equal to " .. name:sub(2))
        add_trait(field, "escaped")
      end
    end
  end
end

---Whatever an escaped value holds or returns escapes too. So do the named fields of a table that is traversed.
function Parser:propagate_escapes()
  local pending, is_visited = self.values, {}
  for _, value in ipairs(pending) do
    value = usage.find(value)
    local state = value.traits.escaped and "escaped" or "plain"
    if is_visited[value] ~= state then
      is_visited[value] = state
      for name, part in next, value.parts, nil do
        if value.traits.escaped and not name:find("^parameter") or value.traits.iterated and name:sub(1, 1) == "." then
          add_trait(part, "escaped")
        end
        pending[#pending + 1] = part
      end
    end
  end
end

---@param source string of a chunk that has compiled
---@return table<string, chef.Usage> globals
---@return {callee: chef.Usage, line: integer}[] calls
function inference.analyze(source)
  local parser = setmetatable({
    tokens = lexer.split(source), index = 1, scope = {}, globals = {}, running_function = create(), calls = {},
    lookups = {}, values = {},
  }, Parser)
  parser:parse_block()
  parser:bind_arguments()
  parser:compare_keys()
  parser:propagate_escapes()
  return parser.globals, parser.calls
end

return inference
