-- Where `require` searches, and what it reports of a module that it does not find.
local call_stack = require "chef.call_stack"
local host_modules = require "chef.host_modules"
local hosts = require "chef.hosts"
local limits = require "chef.limits"
local native = require "chef.native"
local process = require "chef.process"
local text_search = require "chef.text_search"
local version = require "chef.version"

local concat, format, gmatch, gsub, match = table.concat, string.format, string.gmatch, string.gsub, string.match
local error, ipairs, next, open, package, type = error, ipairs, next, io.open, package, type
local contains, getenv, pcall, select = text_search.contains, os.getenv, pcall, select
local c_modules, is_optional = native.c_modules or {}, call_stack.is_protected

-- The test frameworks and assertion libraries, whose frames have the role "library".
local FRAMEWORKS = {
  busted = true, luassert = true, luaunit = true, lunatest = true, lunit = true, lunitx = true, lust = true,
  say = true, telescope = true, ["u-test"] = true,
}
-- The image has these modules, for a project that has not installed them.
local PINNED_MODULES, PINNED_TEMPLATES = {luassert = true, say = true}, "/chef/lib/?.lua;/chef/lib/?/init.lua"
local ADVICE = ": if it is written in Lua, add its directory with --path; a C module cannot be loaded,"
  .. " but --stub can replace one that the test does not use"
local HAS_C_MODULES = native.engine ~= "gopher-lua"

local searchers = package.searchers or package.loaders
local search_lua_file = searchers[2]

---Where C modules are looked for besides package.cpath, which holds only the import roots.
local other_c_templates = ""

---The C modules of the image that the code has tried inside `pcall`. Each maps to whether it is provided there.
---@type table<string, boolean>
local optional_modules = {}

local modules = {}

---Whether luassert is being loaded as a spec's framework, and so is not the code under test.
modules.is_loading_luassert = false

---@param name string a module
---@param templates any as in package.path
---@return string[] paths
local function expand_templates(name, templates)
  local paths, relative_path = {}, gsub(gsub(name, "%.", "/"), "%%", "%%%%")
  for template in gmatch(type(templates) == "string" and templates or "", "[^;]+") do
    paths[#paths + 1] = gsub(template, "%?", relative_path)
  end
  return paths
end

---@param name string
---@return any ...
local function search_pinned_module(name)
  local path = package.path
  package.path = PINNED_TEMPLATES
  local loader, file = search_lua_file(name)
  package.path = path
  return loader, file
end

---@param name string
---@return any ...
local function handle_lua_search(name)
  local masked_name = native.mask_symbolic(name)
  if version.name then
    for _, path in ipairs(expand_templates(masked_name, package.path)) do
      version.note_source(path)
    end
  end
  -- A project's own copy is often in a subdirectory, as test.luaunit is.
  local first_part, last_part = match(masked_name, "^[^.]*"), match(masked_name, "^.*%.(.*)")
  if masked_name == "re" and c_modules.lpeg and type(search_lua_file(name)) ~= "function" and not is_optional() then
    return search_pinned_module(name)
  elseif FRAMEWORKS[first_part] or FRAMEWORKS[last_part] then
    local loader, path = search_lua_file(name)
    -- On GopherLua only the image's copy works; see interp/lua/library.
    local needs_pinned_copy = modules.is_loading_luassert and native.engine == "gopher-lua"
    if PINNED_MODULES[first_part] and (type(loader) ~= "function" or needs_pinned_copy) then
      loader, path = search_pinned_module(name)
    end
    if type(loader) == "function" then
      -- luassert.state reverts spies in the order of `pairs`. Elsewhere that order changes only a message.
      native.mark_library(loader, modules.is_loading_luassert and masked_name ~= "luassert.state")
    end
    return loader, path
  end
end

---@param name string
---@param templates any
---@return string[] paths that have been tried
---@return boolean is_found whether one of them exists
local function find_c_module(name, templates)
  local paths, root_name = expand_templates(name, templates), match(name, "^(.-)%.")
  for _, path in ipairs(root_name and expand_templates(root_name, templates) or {}) do
    paths[#paths + 1] = path
  end
  for _, path in ipairs(paths) do
    local file = open(path)
    if file and file:close() then
      return paths, true
    end
  end
  return paths, false
end

---Code that has a fallback takes it, except in a simulation.
---@param operation string
---@return boolean
local function needs_stub(operation)
  return not is_optional() or native.report_unmodeled(operation)
end

---@param name string
---@return string advice
local function get_advice(name)
  local global_name = host_modules.get_host_global(name)
  return global_name and format(": %s provides it, so pass --stub %s", hosts.get_host_name(global_name), global_name)
    or ADVICE
end

---Replaces the searchers of C modules, so it runs once the others have failed.
---@param name string
---@return function|string|nil
local function search_c_module(name)
  name = native.mask_symbolic(name)
  local c_loader, provider = host_modules.get_c_loader(name), version.get_module_provider(name)
  local built_in_name = provider and format("the module %s of %s", name, provider)
  local loader = (optional_modules[name] or not is_optional()) and c_loader or host_modules.find_loader(name)
  if loader then
    return loader
  end
  local lines, is_found = find_c_module(name, package.cpath)
  is_found = is_found or select(2, find_c_module(name, other_c_templates))
  if is_found and (c_loader or needs_stub("the C module " .. name)) then
    return c_loader or host_modules.load_c_stub
  elseif provider and needs_stub(built_in_name) then
    return c_loader or host_modules.create_stub_loader(name, built_in_name)
  elseif c_loader then
    optional_modules[name] = false
  end
  for i, path in ipairs(lines) do
    lines[i] = format("no file '%s'", path)
  end
  local message_start = format(HAS_C_MODULES and "module '%s' not found" or "module %s not found", name)
  limits.add{
    name = built_in_name or "the missing module " .. name,
    is_usage_error = not provider,
    has_caused = function(failure)
      return contains(failure.text, message_start)
    end,
    explain = not provider and function(message)
      return (match(message, "^(.- not found)") or message) .. get_advice(name)
    end or nil,
  }
  return lines[1] and (package.loaders and HAS_C_MODULES and "\n\t" or "") .. concat(lines, "\n\t")
end

---@param path any
local function handle_loadlib(path)
  local name = "the C library " .. native.mask_symbolic(type(path) == "string" and path or "")
  limits.report_unsimulated(name)
  limits.add_nil_result(name, function(failure)
    return contains(failure.text, "dynamic libraries not enabled")
  end)
end

---@param tree string a LuaRocks tree, or a prefix such as /usr
---@param lua_version string
---@return string templates those of its C modules
local function get_tree_templates(tree, lua_version)
  local templates = {}
  for i, library in ipairs{"lib", "lib64", "lib/x86_64-linux-gnu", "lib/aarch64-linux-gnu"} do
    templates[i] = format("%s/%s/lua/%s/?.so", tree, library, lua_version)
  end
  return concat(templates, ";")
end

---Returns where the user's interpreter may find C modules: by its variables, in the trees of the import roots, in those
---of a project, and in the shared ones.
---@param directories string[] those of the import roots
---@return string templates
local function get_other_c_templates(directories)
  local lua_version = match(version.name or _VERSION, "[%d.]+") or "5.1"
  local templates = {getenv("LUA_CPATH_" .. gsub(lua_version, "%.", "_")) or getenv("LUA_CPATH") or ""}
  for _, tree in ipairs{"/usr/local", "/opt/homebrew", "/usr", (getenv("HOME") or "") .. "/.luarocks"} do
    templates[#templates + 1] = get_tree_templates(tree, lua_version)
  end
  for _, directory in ipairs(directories) do
    local tree, tree_version = match(directory, "^(.*)/share/lua/([%d.]+)$")
    templates[#templates + 1] = tree and get_tree_templates(tree, tree_version)
      or gsub("lua_modules;.luarocks;.rocks", "[^;]+", function(name)
        return format("%s/%s/lib/lua/%s/?.so", directory, name, lua_version)
      end)
  end
  return concat(templates, ";")
end

---Moves the parts of the chef module to package.preload, as Lua 5.4 searches every loaded module to name a function.
local function hide_own_modules()
  for name, module in next, package.loaded, nil do
    if match(name, "^chef%.") and type(module) == "table" then
      package.loaded[name] = nil
      package.preload[name] = function()
        return module
      end
    end
  end
end

---Provides from now on each C module of the image that the code has tried inside `pcall`.
---@return boolean has_changed
local function provide_optional_modules()
  local has_changed = false
  for name in next, c_modules, nil do
    if optional_modules[name] == false then
      optional_modules[name], has_changed = true, true
    end
  end
  return has_changed
end

---Calls a function that loads code. If that fails after trying such a module, it may have no fallback, so it is loaded
---again with the module.
---@param load_code fun(): any
---@return any result
function modules.load_with_optional_modules(load_code)
  local restart = process.save()
  local has_loaded, result = pcall(load_code)
  while not has_loaded and provide_optional_modules() do
    restart()
    has_loaded, result = pcall(load_code)
  end
  return not has_loaded and error(result, 0) or result
end

function modules.install()
  hide_own_modules()
  searchers[2], searchers[3], searchers[4] = native.intercept(search_lua_file, handle_lua_search), search_c_module, nil
  if HAS_C_MODULES then
    package.loadlib = native.intercept(package.loadlib, handle_loadlib)
  end
end

---@param roots string[] directories, or templates as in LUA_PATH
function modules.set_roots(roots)
  local templates, c_templates, directories = {}, {}, {}
  for i, root in ipairs(roots) do
    if contains(root, "?") then
      templates[i] = root
    elseif contains(root, ";") then
      error(format("Lua cannot import from %s: its path contains a semicolon", root), 0)
    else
      root = gsub(root, "/$", "")
      templates[i] = format("%s/?.lua;%s/?/init.lua", root, root)
    end
    directories[i] = gsub(match(root, "^(.-)[^/]*%?") or root, "/$", "")
    c_templates[i] = HAS_C_MODULES and directories[i] .. "/?.so" or nil
  end
  other_c_templates = HAS_C_MODULES and get_other_c_templates(directories) or ""
  package.path, package.cpath = concat(templates, ";"), concat(c_templates, ";")
end

return modules
