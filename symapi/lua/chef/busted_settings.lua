-- Evaluates a `.busted` file, and takes from it what `busted` with no arguments would.
local text_search = require "chef.text_search"

local DEFAULTS = {ROOT = "spec", pattern = "_spec", lpath = "./src/?.lua;./src/?/?.lua;./src/?/init.lua"}

local error, ipairs, loadfile, tostring, type = error, ipairs, loadfile, tostring, type
local find, gmatch, gsub, match, sub = string.find, string.gmatch, string.gsub, string.match, string.sub

---@class chef.BustedSettings
---@field templates string[] those of `lpath`. All paths are absolute
---@field roots string[]
---@field patterns string[]
---@field excluded_patterns string[]
---@field helper? string a file or a module
---@field is_lazy boolean

local busted_settings = {}

---@param directory string
---@param path string
---@return string
local function resolve_path(directory, path)
  path = find(path, "^/") and path or directory .. "/" .. path
  return (gsub(gsub(gsub(path .. "/", "/%./", "/"), "//+", "/"), "/$", ""))
end

---@param path string the absolute path of the file
---@return chef.BustedSettings
function busted_settings.evaluate(path)
  local chunk, message = loadfile(path)
  local tasks = (chunk or error(message, 0))()
  if type(tasks) ~= "table" then
    error(path .. ": it must return a table, got a " .. type(tasks), 0)
  end
  local function get_option(name)
    for _, task in ipairs{tasks.default or {}, tasks._all or {}} do
      if type(task) == "table" and task[name] ~= nil then
        return task[name]
      end
    end
    return DEFAULTS[name]
  end
  local function get_strings(name)
    local value, strings = get_option(name), {}
    for i, item in ipairs(type(value) == "table" and value or {value}) do
      if type(item) ~= "string" then
        error(path .. ": " .. name .. " must be a string or a list of strings, got " .. tostring(item), 0)
      end
      strings[i] = item
    end
    return strings
  end

  local directory = resolve_path(match(path, "^(.*)/"), get_strings("directory")[1] or ".")
  local settings = {
    templates = {}, roots = {}, patterns = get_strings("pattern"), excluded_patterns = get_strings("exclude-pattern"),
    helper = get_strings("helper")[1], is_lazy = get_option("lazy") == true,
  }
  for template in gmatch(get_strings("lpath")[1] or "", "[^;]+") do
    settings.templates[#settings.templates + 1] = resolve_path(directory, template)
  end
  for i, root in ipairs(get_strings("ROOT")) do
    settings.roots[i] = resolve_path(directory, root)
  end
  if settings.helper and find(settings.helper, "%.lua$") then
    settings.helper = resolve_path(directory, settings.helper)
  end
  settings.helper = settings.helper ~= "" and settings.helper or nil
  return settings
end

---Reports whether busted would run a file.
---@param settings chef.BustedSettings
---@param path string
---@return boolean
function busted_settings.is_spec(settings, path)
  local name = match(path, "[^/]*$")
  local is_named = text_search.matches_any(name, settings.patterns)
    and not text_search.matches_any(name, settings.excluded_patterns)
  for _, root in ipairs(settings.roots) do
    if root == path or is_named and sub(path, 1, #root + 1) == root .. "/" then
      return true
    end
  end
  return false
end

return busted_settings
