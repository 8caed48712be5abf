-- Finds where each function of `chef diff` ends, which tells one difference from another.
local failures = require "chef.failures"
local text_search = require "chef.text_search"

local gethook, getinfo, sethook = debug.gethook, debug.getinfo, debug.sethook
local format, sub = string.format, string.sub
local pcall, type = pcall, type

---@class chef.Ending
---@field file string
---@field line integer 0 if it is unknown
---@field text string whether the function returned or raised, and where

local endings = {}

---Makes a call again, with a hook on returns that would be too slow for every input. GopherLua has no hooks.
---@param call function
---@return string? file
---@return integer? line that of the last `return` outside the chef module
local function find_return(call)
  if not sethook then
    return nil
  end
  local file, line = nil, nil
  local hook, mask, count = gethook()
  sethook(function()
    local info = getinfo(2, "Sl")
    if info and info.currentline > 0 and not text_search.contains(info.source, "/chef/lib/") then
      file, line = sub(info.source, 2), info.currentline
    end
  end, "r")
  pcall(call)
  sethook(type(hook) == "function" and hook or nil, mask, count)
  return file, line
end

---@param result chef.CallResult
---@param call function makes the call that gave result
---@return chef.Ending
function endings.locate(result, call)
  local file, line
  if result[1] then
    file, line = find_return(call)
  else
    local failure = failures.get(result[2])
    file, line = failure.file, failure.line
  end
  local verb = result[1] and "returns " .. type(result[2]) or "raises"
  return {file = file or "", line = line or 0, text = format("%s at %d", verb, line or 0)}
end

return endings
