-- Lets a stock interpreter run a case from the state after loading, whatever other cases have run in the process.
local snapshot = require "chef.snapshot"

local RUNNER_PACKAGES = {busted = true, chef = true, luassert = true, say = true}

local isolation = {}

---@type fun()?
local restore_initial_globals

---Records the globals that `enter` starts from.
function isolation.prepare()
  restore_initial_globals = snapshot.take()
end

---@param name any
---@return boolean
local function is_of_runner(name)
  return type(name) == "string" and RUNNER_PACKAGES[name:match("^[^.]*")] == true
end

---A module with no source on package.path is built in, written in C, or a mock.
---@param name any
---@return boolean
local function is_reloadable(name)
  if type(name) ~= "string" or is_of_runner(name) then
    return false
  end
  local relative_path = name:gsub("%.", "/"):gsub("%%", "%%%%")
  for template in package.path:gmatch("[^;]+") do
    local file = io.open((template:gsub("%?", relative_path)))
    if file then
      return file:close()
    end
  end
  return false
end

---Restores the initial globals and unloads the project's modules, so that loading a test again gives it a new state.
---@return fun() leave restores the globals and the modules as they are now
function isolation.enter()
  local leave, path, runner_modules = snapshot.take(), package.path, {}
  for name, module in pairs(package.loaded) do
    runner_modules[name] = is_of_runner(name) and module or nil
  end
  restore_initial_globals = restore_initial_globals or leave
  restore_initial_globals()
  package.path = path
  for name, module in pairs(runner_modules) do
    package.loaded[name] = module
  end
  for name in pairs(package.loaded) do
    if is_reloadable(name) then
      package.loaded[name] = nil
    end
  end
  -- Only PUC Lua 5.1 starts each process with the same random numbers.
  if _VERSION == "Lua 5.1" and not package.loaded.jit then
    math.randomseed(1)
  end
  return leave
end

return isolation
