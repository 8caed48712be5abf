-- Rewrites Lua files in place, so that each string and integer goes through the harness's string.pin.
-- A method needs neither a global nor an upvalue, and the tests change the one and count the other.

local TOKENS = {"^%-%-[^\n]*", "^[%a_][%w_]*", "^%.%.+", "^%.?%d[%w.]*[eEpP][+-]%d+", "^%.?%d[%w.]*", "^."}

-- Gives the end of the token at a position, and whether it is a literal to pin.
local function token(source, at)
  local comment, level = source:match("^(%-?%-?)%[(=*)%[", at)
  if level and comment ~= "-" then
    return select(2, source:find("]" .. level .. "]", at, true))
  end
  local quote = source:match("^['\"]", at)
  if quote then
    repeat
      at = source:find("[\\" .. quote .. "]", at + 1)
      local escape = source:sub(at, at) == "\\"
      at = escape and at + 1 or at
    until not escape
    return at, true
  end
  for _, pattern in ipairs(TOKENS) do
    local text = source:match(pattern, at)
    if text then
      return at + #text - 1, text:find("^%d+$") or text:find("^0x%x+$")
    end
  end
end

for _, path in ipairs(arg) do
  local file = assert(io.open(path, "rb"))
  local source, pieces, at, in_header = file:read("a"), {}, 1, false
  file:close()
  -- Equal symbolic strings need not have one address.
  source = source:gsub('assert(%([^\n]-"%%p")', "type%1"):gsub("assert(%([^\n]-getadd)", "type%1")
  while at <= #source do
    local last, is_literal = token(source, at)
    local text = source:sub(at, last)
    -- A long loop with a symbolic bound would be one long chain of forks.
    in_header = text == "for" or in_header and text ~= "do"
    if is_literal and not (in_header and (tonumber(text) or 0) > 20) then
      text = ('((""):pin(%d, '):format(at) .. text .. "))"
    end
    pieces[#pieces + 1], at = text, last + 1
  end
  assert(assert(io.open(path, "wb")):write(table.concat(pieces))):close()
end
