-- The functions of the standard library whose results depend on the user's machine. Each reports an unmodeled operation
-- of docs/engines.md, and in a simulation succeeds with drawn results. See native.intercept for what a handler returns.
local limits = require "chef.limits"
local native = require "chef.native"
local text_search = require "chef.text_search"
local version = require "chef.version"

local ceil, floor, random, randomseed = math.ceil, math.floor, math.random, math.randomseed
local getenv, setlocale = os.getenv, os.setlocale
local find, gmatch, lower = string.find, string.gmatch, string.lower
local getmetatable, ipairs, pcall, select, tonumber, type = getmetatable, ipairs, pcall, select, tonumber, type
local clock, collect_garbage, open, tmpfile = os.clock, collectgarbage, io.open, io.tmpfile
local contains, draw_integer, mask_symbolic = text_search.contains, native.draw_integer, native.mask_symbolic
local report_unmodeled, report_unset_variable = native.report_unmodeled, native.report_unset_variable

local IS_GOPHER_LUA, IS_FROM_LUA_54 = native.engine == "gopher-lua", math.type ~= nil
local MAX_TEXT_SIZE = 32
local CLOCK_SCALES = {[0] = 1, 1e-3, 1e6}

local system = {}

-- What a simulation has drawn for the whole process.
local simulated_variables, clock_scale = {}, nil

---The commands that a simulation has run, one a line.
---@type string?
local commands
local is_random_seeded = false

---@return string
local function draw_text()
  return native.draw_string(0, MAX_TEXT_SIZE, "\1\127")
end

---@param name any
---@return string? ...
local function handle_getenv(name)
  if type(name) ~= "string" or getenv(name) then
    return
  end
  local masked_name = mask_symbolic(name)
  if report_unset_variable(name) then
    simulated_variables[masked_name] = simulated_variables[masked_name] or draw_text()
    return simulated_variables[masked_name]
  end
  limits.add_nil_result("the environment variable " .. masked_name, function(failure)
    return failure.has_message and text_search.has_word(text_search.strip_position(failure.text), masked_name)
  end)
end

---@param name string of the function that starts the process
---@param command string
---@return boolean is_simulated
local function start_process(name, command)
  if report_unmodeled(name) then
    commands = (commands or "") .. mask_symbolic(command) .. "\n"
    return true
  end
  limits.add_nil_result(name, function(failure)
    return contains(lower(failure.text), "not implemented")
  end)
  return false
end

---@return any ... the results of os.execute
local function draw_exit_status()
  local status = draw_integer(0, IS_GOPHER_LUA and 1 or 255)
  if IS_FROM_LUA_54 then
    return status == 0 or nil, "exit", status
  end
  return IS_GOPHER_LUA and status or status * 256
end

---@param command any
---@return any ...
local function handle_execute(command)
  if type(command) == "string" and start_process("os.execute", command) then
    return draw_exit_status()
  end
end

---@param command any
---@param mode any
---@return file*? ...
local function handle_popen(command, mode)
  if type(command) ~= "string" or not start_process("io.popen", command) then
    return
  end
  local pipe = tmpfile()
  if mode ~= "w" then
    pipe:write(draw_text())
    pipe:seek("set")
  end
  -- Closing a pipe returns the exit status, except on PUC Lua 5.1.
  local methods = getmetatable(pipe).__index
  local close = methods.close
  function methods.close(file)
    if file ~= pipe or not (IS_FROM_LUA_54 or IS_GOPHER_LUA) then
      return close(file)
    end
    close(file)
    return draw_exit_status()
  end
  return pipe
end

---@param path string
---@return boolean
local function is_named_by_command(path)
  for name in gmatch(path, "[^/]+") do
    if find(name, "%w") and text_search.has_word(commands, name) then
      return true
    end
  end
  return false
end

---A process may have written any file, and its simulation writes none.
---@param path any
local function handle_path(path)
  if type(path) ~= "string" then
    return
  end
  path = mask_symbolic(path)
  if commands and is_named_by_command(path) then
    native.report_limit("a file that a process may have written")
  end
  local is_outside = native.is_system_path(path)
  if not is_outside and not commands then
    return
  end
  local file = open(path)
  if file then
    file:close()
    return
  end
  local name = is_outside and "a file outside the sandbox" or "a file that a process may have written"
  limits.add_nil_result(name, function(failure)
    local text = failure.text
    return contains(text, path) and (contains(lower(text), "no such file") or find(text, "can ?not open"))
  end)
end

---@param path any
local function handle_source_path(path)
  version.note_source(path)
  handle_path(path)
end

---@param name any
---@param category any
---@return string? ...
local function handle_setlocale(name, category)
  -- The C library reports a locale that it lacks as unmodeled.
  local is_valid, result = pcall(setlocale, name, category)
  if is_valid and not result then
    limits.add_nil_result("a missing locale", function(failure)
      return failure.has_message and contains(lower(text_search.strip_position(failure.text)), "locale")
    end)
  end
  if is_valid then
    return result
  end
end

---Each draw is an offset from the generator's own result, so that the simplest draws do not repeat one number.
---@param ... any
---@return number ...
local function handle_random(...)
  if is_random_seeded or not report_unmodeled("a random number with no seed") then
    return
  end
  local is_valid, result = pcall(random, ...)
  if not is_valid then
    return
  elseif select("#", ...) == 0 then
    local scale = 2 ^ 24
    return result + draw_integer(ceil(-result * scale), ceil((1 - result) * scale) - 1) / scale
  end
  local low, high = ...
  if not high then
    low, high = 1, low
  end
  low, high = floor(tonumber(low)), floor(tonumber(high))
  if low > high then
    return draw_integer(math.mininteger, math.maxinteger)
  elseif high + 0.0 - low > 2 ^ 53 then
    return draw_integer(low, high)
  end
  return result + draw_integer(low - result, high - result)
end

---@param seed any
local function handle_randomseed(seed)
  -- Another version of Lua has another generator.
  is_random_seeded = seed ~= nil and not version.name
end

---@param option any
---@return number|boolean ...
local function handle_collectgarbage(option)
  if option == "count" and report_unmodeled("the size of the heap") then
    return draw_integer(16, 2 ^ 21) + 0.0
  elseif option == "step" and report_unmodeled("the size of the heap") then
    return draw_integer(0, 1) == 0 and collect_garbage() == 0
  end
end

---In a simulation the processor may be much faster or much slower.
---@return number ...
local function handle_clock()
  if report_unmodeled("the processor time") then
    clock_scale = clock_scale or CLOCK_SCALES[draw_integer(0, #CLOCK_SCALES)]
    return clock() * clock_scale
  end
end

---@param time any the argument that replaces the present time, or nil
local function handle_time(time)
  if time == nil then
    report_unmodeled("the sandbox's fixed clock")
  end
end

---@param _ any
---@param time any
local function handle_date(_, time)
  handle_time(time)
end

---@param library table
---@param names string separated by spaces
---@param handler function
local function install_handler(library, names, handler)
  for name in gmatch(names, "%S+") do
    library[name] = native.intercept(library[name], handler)
  end
end

function system.install()
  for _, entry in ipairs{
    {os, "getenv", handle_getenv}, {os, "execute", handle_execute}, {io, "popen", handle_popen},
    {io, "open lines input output", handle_path}, {os, "remove rename", handle_path},
    {_G, "dofile loadfile", handle_source_path}, {os, "clock", handle_clock},
    {os, "time", handle_time}, {os, "date", handle_date},
  } do
    install_handler(entry[1], entry[2], entry[3])
  end
  -- GopherLua has no locales and does not count its heap. Since Go 1.24 its math.randomseed has no effect.
  if not IS_GOPHER_LUA then
    install_handler(os, "setlocale", handle_setlocale)
    install_handler(_G, "collectgarbage", handle_collectgarbage)
  end
  -- Only stock Lua 5.1 has this generator, and starts from a fixed seed.
  if native.engine ~= "lua5.1" then
    install_handler(math, "random", handle_random)
  end
  if IS_FROM_LUA_54 then
    install_handler(math, "randomseed", handle_randomseed)
  end
end

---Returns math.random the state that it has in a new process.
function system.reset_random()
  if IS_FROM_LUA_54 then
    randomseed()
    is_random_seeded = false
  end
end

return system
