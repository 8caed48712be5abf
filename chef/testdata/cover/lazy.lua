local lazy = {}

function lazy.twice(n)
  if n < 0 then
    return 0 -- never
  end
  return n * 2
end

return lazy
