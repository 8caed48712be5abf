-- Reads the cases that Chef has saved, in the format of docs/results.md. Only a stock interpreter loads this.
local json = require "dkjson"
local lfs = require "lfs"

local MAX_VERSION = 2

local saved = {}

---@class chef.Entry
---@field args string[]
---@field bounds? string
---@field earlier_calls? string[][]
---@field hash_seed? integer
---@field finding? {kind: string}

---@param path string
---@param format string
---@return string?
local function read_file(path, format)
  local file = io.open(path, "rb")
  local text = file and file:read(format)
  if file then
    file:close()
  end
  return text and (text:gsub("^\239\187\191", ""))
end

---@param toml string?
---@return string?
local function find_out_setting(toml)
  return ("\n" .. (toml or "")):match("\n%s*out%s*=%s*[\"']([^\"']*)")
end

---@param root string
---@return string
local function get_output_directory(root)
  local pyproject = "\n" .. (read_file(root .. "/pyproject.toml", "*a") or "") .. "\n["
  local setting = find_out_setting(read_file(root .. "/chef.toml", "*a"))
    or find_out_setting(pyproject:match("\n%s*%[%s*tool%s*%.%s*chef%s*%](.-)\n%s*%["))
    or ".chef"
  local out = os.getenv("CHEF_OUT") or ""
  return out ~= "" and out or setting:find("^%a?:?[/\\]") and setting or root .. "/" .. setting
end

---@param file string
---@return string[] names the parts of its absolute path
local function split_path(file)
  local names = {}
  for name in ((file:find("^%a?:?[/\\]") and "" or lfs.currentdir() .. "/") .. file):gmatch("([^/\\]*)[/\\]?") do
    if name == ".." then
      names[#names] = nil
    elseif not names[1] or (name ~= "" and name ~= ".") then
      names[#names + 1] = name
    end
  end
  return names
end

---@param path string
---@param header table
local function check_version(path, header)
  if type(header.version) ~= "number" or header.version > MAX_VERSION then
    error(("%s has version %s of the format, and this module reads up to version %d: upgrade chef-symex"):format(
      path, tostring(header.version), MAX_VERSION), 0)
  end
end

---@param path string
---@return chef.Entry[]
local function read_entries(path)
  local entries, line_number = {}, 0
  for line in assert(read_file(path, "*a")):gmatch("([^\n]*)\n?") do
    line_number = line_number + 1
    if line_number > 1 and line:find("%S") then
      local entry = json.decode(line)
      -- A merge of two branches that each created the file leaves both headers in it.
      if type(entry) ~= "table" or (type(entry.args) ~= "table" and not entry.version) then
        error(("%s:%d: fix or remove this line"):format(path, line_number), 0)
      end
      if entry.args then
        entries[#entries + 1] = entry
      else
        check_version(path, entry)
      end
    end
  end
  return entries
end

---Returns a test's inputs. Any directory above its file may be the project's root.
---@param file string
---@param test string
---@return chef.Entry[]
function saved.get_entries(file, test)
  local names = split_path(file)
  for depth = #names - 1, 1, -1 do
    local directory = get_output_directory(table.concat(names, "/", 1, depth)) .. "/cases"
    if lfs.attributes(directory, "mode") == "directory" then
      for name in lfs.dir(directory) do
        local path = directory .. "/" .. name
        local header = name:find("^[^.].*%.jsonl$") and json.decode(read_file(path, "*l") or "")
        if type(header) == "table" and header.test == test and header.file == table.concat(names, "/", depth + 1) then
          check_version(path, header)
          return read_entries(path)
        end
      end
    end
  end
  return {}
end

return saved
