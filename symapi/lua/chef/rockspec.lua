-- Evaluates a rockspec or a settings file of LuaRocks, in an environment like the one that LuaRocks gives it.
local setfenv = rawget(_G, "setfenv")

-- The platforms whose overrides apply, from the least specific.
local PLATFORMS = {"unix", "linux"}

local rockspec = {}

---A rockspec has no globals. A file named config-VERSION.lua has a few.
---@param name string
---@return table
local function create_environment(name)
  local lua_version = name:match("^config%-(%d+%.%d+)%.lua$")
  if not lua_version then
    return {}
  end
  return {
    home = os.getenv("HOME"),
    lua_version = lua_version,
    platforms = {unix = true, linux = true},
    processor = "x86_64",
    target_cpu = "x86_64",
    os_getenv = os.getenv,
    variables = {},
    dump_env = function() end,
  }
end

---@param name string
---@param source string
---@param environment table
---@return function
local function compile(name, source, environment)
  source = source:gsub("^#![^\n]*", "")
  if source:byte() == 27 then
    error(name .. ": expected source code, got a precompiled chunk", 0)
  end
  local chunk, message
  if setfenv then
    chunk, message = loadstring(source, "@" .. name)
  else
    chunk, message = load(source, "@" .. name, "t", environment)
  end
  if not chunk then
    error(message, 0)
  end
  return setfenv and setfenv(chunk, environment) or chunk
end

---@param value any
---@return table
local function to_table(value)
  return type(value) == "table" and value or {}
end

---An override replaces the dependency at its own index.
---@param name string
---@param declared any
---@return string[]
local function list_dependencies(name, declared)
  if declared ~= nil and type(declared) ~= "table" then
    error(name .. ": dependencies must be a table, got a " .. type(declared), 0)
  end
  local merged = to_table(declared)
  local overrides = to_table(merged.platforms)
  for _, platform in ipairs(PLATFORMS) do
    for index, dependency in pairs(to_table(overrides[platform])) do
      merged[index] = dependency
    end
  end
  local dependencies = {}
  for index, dependency in ipairs(merged) do
    if type(dependency) ~= "string" then
      error(name .. ": dependency " .. index .. " must be a string, got a " .. type(dependency), 0)
    end
    dependencies[index] = dependency
  end
  return dependencies
end

---@param value any
---@return string
local function to_string(value)
  return type(value) == "string" and value or ""
end

---@param name string the file's base name
---@param source string
---@return string[] dependencies
---@return string interpreter the name or the path that a settings file gives for Lua, or ""
---@return string returned the string that the file returns, or ""
function rockspec.evaluate(name, source)
  local environment = create_environment(name)
  local returned = compile(name, source, environment)()
  local interpreter = to_table(environment.variables).LUA or environment.lua_interpreter
  return list_dependencies(name, environment.dependencies), to_string(interpreter), to_string(returned)
end

return rockspec
