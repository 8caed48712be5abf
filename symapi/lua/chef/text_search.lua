-- Searches in the messages of errors, and in lines of source. GopherLua's patterns have no frontier, %f.
local concat, find, gsub, match, sub = table.concat, string.find, string.gsub, string.match, string.sub
local open = io.open

local VARIABLE_KINDS = {"local", "upvalue", "global", "field", "method"}

local text_search = {}

---@param text string
---@param part string
---@return boolean
function text_search.contains(text, part)
  return find(text, part, 1, true) ~= nil
end

---@param text string
---@param patterns string[]
---@return boolean
function text_search.matches_any(text, patterns)
  for i = 1, #patterns do
    if find(text, patterns[i]) then
      return true
    end
  end
  return false
end

---Reports whether a word occurs other than as part of a longer identifier.
---@param text string
---@param word string
---@return boolean
function text_search.has_word(text, word)
  local first, last = find(text, word, 1, true)
  while first and word ~= "" do
    local before = first > 1 and sub(text, first - 1, first - 1) or ""
    if not find(before .. sub(text, last + 1, last + 1), "[%w_]") then
      return true
    end
    first, last = find(text, word, first + 1, true)
  end
  return false
end

---@param source string
---@param start integer the index of a quote, a long bracket or a comment
---@return integer last the index at which that ends
function text_search.find_literal_end(source, start)
  local level = match(source, "^%-?%-?%[(=*)%[", start)
  if level then
    local _, last = find(source, "]" .. level .. "]", start, true)
    return last or #source
  end
  local quote = sub(source, start, start)
  local last = find(source, quote == "-" and "\n" or "[\\\n" .. quote .. "]", start + 1)
  while last and sub(source, last, last) == "\\" do
    last = find(source, "[\\\n" .. quote .. "]", last + 2)
  end
  return last or #source
end

---Returns Lua source with no comments, and with "" for each string. Each line keeps its number.
---@param source string
---@return string
function text_search.strip_literals(source)
  local parts, copied_count, start = {}, 0, find(source, "[\"'%-%[]")
  while start do
    local is_comment, last = sub(source, start, start + 1) == "--", start
    if is_comment or find(source, "^[\"']", start) or find(source, "^%[=*%[", start) then
      last = text_search.find_literal_end(source, start)
      parts[#parts + 1] = sub(source, copied_count + 1, start - 1) .. (is_comment and " " or '""')
        .. gsub(sub(source, start, last), "[^\n]+", "")
      copied_count = last
    end
    start = find(source, "[\"'%-%[]", last + 1)
  end
  return concat(parts) .. sub(source, copied_count + 1)
end

---@param path string
---@return string source empty if the file cannot be read
function text_search.read_source(path)
  local file = open(path, "rb")
  local source = file and file:read("*a") or ""
  if file then
    file:close()
  end
  return source
end

---@param path string
---@return string code as strip_literals returns it
function text_search.read_code(path)
  return text_search.strip_literals(text_search.read_source(path))
end

---@param message string
---@return string message without the "file:line: " that starts it
function text_search.strip_position(message)
  return match(message, "^[^\n]-:%d+: (.+)") or message
end

---Returns the variable that an error of PUC Lua names, as in "attempt to call a nil value (global 'unpack')".
---@param message string
---@return string? kind
---@return string? name
function text_search.get_variable(message)
  for i = 1, #VARIABLE_KINDS do
    local name = match(message, VARIABLE_KINDS[i] .. " '([^']*)'")
    if name then
      return VARIABLE_KINDS[i], name
    end
  end
  return nil
end

return text_search
