-- Prints the names that this interpreter has, sorted, in indented lines.
local MAX_LINE_LENGTH = 116

local names = {}
for name, value in pairs(_G) do
  names[#names + 1] = name ~= "arg" and name or nil
  for field in pairs(name ~= "_G" and package.loaded[name] == value and value or {}) do
    names[#names + 1] = name .. "." .. field
  end
end
for _, modules in ipairs{package.loaded, package.preload} do
  for name in pairs(modules) do
    names[#names + 1] = "require:" .. name
  end
end
table.sort(names)

local line = "   "
for _, name in ipairs(names) do
  if #line + #name >= MAX_LINE_LENGTH then
    print(line)
    line = "   "
  end
  line = line .. " " .. name
end
print(line)
