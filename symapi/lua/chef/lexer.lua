-- Splits Lua source that has compiled into tokens.
local text_search = require "chef.text_search"

local find, gsub, ipairs, match, sub = string.find, string.gsub, ipairs, string.match, string.sub

local PATTERNS = {
  {"name", "^[%a_][%w_]*"}, {"number", "^%.?%d[%d.]*[eE][-+]%d+"}, {"number", "^%.?%d[%w.]*"},
  {"symbol", "^%.%.%.?"}, {"symbol", "^[=~<>]="}, {"symbol", "^<<"}, {"symbol", "^>>"}, {"symbol", "^//"},
  {"symbol", "^::"}, {"symbol", "^."},
}

---@class chef.Token
---@field kind "name"|"number"|"string"|"symbol"|"end" a keyword is a name
---@field text string "" for a string, and at the end
---@field value? string the content of a string, with its escapes as they are written
---@field line integer

local lexer = {}

---@param source string
---@param start integer
---@return chef.Token? token nil for a comment. It has no line yet
---@return integer last the index of its last byte
local function read_token(source, start)
  local is_comment = sub(source, start, start + 1) == "--"
  if is_comment or find(source, "^[\"']", start) or find(source, "^%[=*%[", start) then
    local last = text_search.find_literal_end(source, start)
    local quote_length = #(match(source, "^%[=*%[", start) or '"')
    local value = sub(source, start + quote_length, last - quote_length)
    return not is_comment and {kind = "string", text = "", value = value} or nil, last
  end
  for _, pattern in ipairs(PATTERNS) do
    local text = match(source, pattern[2], start)
    if text then
      return {kind = pattern[1], text = text}, start + #text - 1
    end
  end
end

---@param source string
---@return chef.Token[]
function lexer.split(source)
  source = gsub(gsub(source, "^\239\187\191", ""), "^#[^\n]*", "")
  local tokens, line, counted_length, start = {}, 1, 0, find(source, "%S")
  while start do
    local _, line_count = gsub(sub(source, counted_length + 1, start), "\n", "")
    local token, last = read_token(source, start)
    line, counted_length = line + line_count, start
    if token then
      token.line = line
      tokens[#tokens + 1] = token
    end
    start = last < #source and find(source, "%S", last + 1)
  end
  tokens[#tokens + 1] = {kind = "end", text = "", line = line}
  return tokens
end

return lexer
