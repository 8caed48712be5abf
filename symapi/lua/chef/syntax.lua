-- The syntax that only some versions of Lua have.
local find, ipairs = string.find, ipairs

---@type {name: string, versions: string, [integer]: string}[] each with the patterns that recognize it
local FEATURES = {
  {name = "goto", versions = "5.2 5.3 5.4 5.5 luajit", "[^%w_.:]goto%s+[%a_]", "::%s*[%a_][%w_]*%s*::"},
  {name = "goto as a name", versions = "5.1 luajit", "[^%w_]goto%s*[=(.,:)[]", "local%s+goto[^%w_]", "[.:]goto[^%w_]"},
  {name = "an unknown escape sequence", versions = "5.1", "^invalid escape sequence"},
  {name = "an empty statement", versions = "5.2 5.3 5.4 5.5", ";%s*;", "[^%w_]do%s*;", "[^%w_]then%s*;", "\n%s*;"},
  {name = "break within a block", versions = "5.2 5.3 5.4 5.5", "[^%w_]break[%s;]+[%a_:]"},
  {name = "a hexadecimal float", versions = "5.2 5.3 5.4 5.5 luajit", "0[xX]%x*%.", "0[xX]%x+[pP]"},
  {name = "an attribute of a variable", versions = "5.4 5.5", "<%s*const%s*>", "<%s*close%s*>"},
  {name = "an integer operator", versions = "5.3 5.4 5.5", "//", "<<", ">>", "[&|]", "~[^=]"},
  {name = "a global declaration", versions = "5.5", "[^%w_.:]global%s+[%a_]", "[^%w_.:]global%s*[*<]"},
  {name = "a named vararg table", versions = "5.5", "%.%.%.%s*[%a_][%w_]*%s*%)"},
  {name = "an attribute before a list of names", versions = "5.5", "local%s*<"},
  {name = "a numeral of LuaJIT", versions = "luajit", "[^%w_]%d%x*[xX]?%x*[uU]?[lL][lL]", "[^%w_]%d[%d.]*[iI][^%w_]",
    "[^%w_]0[bB][01]"},
}

local syntax = {}

---@param source string lines, without their strings and comments
---@param version_id string
---@param lacking_id string? a version that must not have the feature
---@return string? name that of a feature of version_id which the source uses
function syntax.find_feature(source, version_id, lacking_id)
  for _, feature in ipairs(FEATURES) do
    local is_lacked = not lacking_id or not find(feature.versions, lacking_id, 1, true)
    for _, pattern in ipairs(is_lacked and find(feature.versions, version_id, 1, true) and feature or {}) do
      if find(source, pattern) then
        return feature.name
      end
    end
  end
  return nil
end

return syntax
