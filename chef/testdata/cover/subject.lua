local subject = {}
local LIMIT = 3

local function count(n, ...)
  local total = select("#", ...)
  for i = 1, n do
    if i ~= LIMIT then
      total = total + i
    else
      total = total - 1
    end
  end
  return total
end

function subject.unused(x)
  local y = x + 1 -- never
  return y -- never
end

local function check(n)
  if n == 0 then
    error("zero")
  end
end

function subject.run(n)
  if n == 99 then
    return nil -- never
  elseif n == 7 then
    return require("lazy").twice(n)
  end
  if not pcall(check, n) then
    n = 1
  end
  return count(n, n)
end

return subject
