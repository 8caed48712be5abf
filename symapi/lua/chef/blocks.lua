-- The blocks of a busted spec: their hooks, and the scopes of the spec's global variables, as busted 2 has them.
local error, format, globals, ipairs, loaded, next = error, string.format, _G, ipairs, package.loaded, next
local get_metatable, rawget, rawset, set_metatable = debug.getmetatable, rawget, rawset, debug.setmetatable
local setmetatable = setmetatable

---@class chef.Block
---@field kind "root"|"file"|"describe"|"insulate"|"expose"|"hook"|"test"
---@field parent? chef.Block
---@field name? string with those of the blocks around it
---@field body? function
---@field variables table
---@field hooks table<string, function[]> by the name of the function that registers them
---@field children (chef.Block|chef.Test)[]
---@field saved_globals? chef.SavedGlobals what the end of an insulated block restores

---@class chef.SavedGlobals
---@field variables table
---@field modules table
---@field metatable? table

local blocks = {}

---The innermost block that is running.
---@type chef.Block?
blocks.current = nil

---@param kind string
---@param parent chef.Block?
---@return chef.Block
function blocks.create(kind, parent)
  return {kind = kind, parent = parent, variables = {}, hooks = {}, children = {}}
end

---@param block chef.Block
---@param name string
---@return string
function blocks.qualify_name(block, name)
  return block.name and block.name .. "::" .. name or name
end

---Returns the running block, in which a function such as `describe` is to add something.
---@param function_name string
---@return chef.Block
function blocks.get_open_block(function_name)
  local block = blocks.current
  if block.kind == "hook" or block.kind == "test" then
    error(format("'%s' not supported inside current context block", function_name), 3)
  end
  return block
end

---@return table environment for the functions of a spec
function blocks.create_environment()
  return setmetatable({}, {
    __index = function(_, name)
      local block = blocks.current
      while block and not block.variables[name] do
        block = block.parent
      end
      return (block and block.variables or globals)[name]
    end,
    __newindex = function(_, name, value)
      local block = blocks.current
      block = block.kind == "hook" and block.parent or block.kind == "expose" and block.parent.parent or block
      block.variables[name] = value
    end,
  })
end

---@param source table
---@param target table
---@return table target with the fields of source, and no others
local function copy_fields(source, target)
  for key in next, target, nil do
    rawset(target, key, rawget(source, key))
  end
  for key, value in next, source, nil do
    rawset(target, key, value)
  end
  return target
end

---@return chef.SavedGlobals
local function save_globals()
  return {variables = copy_fields(globals, {}), modules = copy_fields(loaded, {}), metatable = get_metatable(globals)}
end

---@param block chef.Block
function blocks.enter(block)
  blocks.current = block
  block.saved_globals = block.kind == "insulate" and save_globals() or nil
end

---@param block chef.Block
function blocks.leave(block)
  local saved, parent = block.saved_globals, block.parent
  if saved then
    copy_fields(saved.variables, globals)
    copy_fields(saved.modules, loaded)
    set_metatable(globals, saved.metatable)
  elseif block.kind == "expose" and parent.saved_globals then
    parent.saved_globals = save_globals()
  end
  blocks.current = parent
end

---@param block chef.Block
---@param hook_name string
function blocks.run_hooks(block, hook_name)
  for _, hook in ipairs(block.hooks[hook_name] or {}) do
    blocks.current = blocks.create("hook", block)
    hook()
  end
  blocks.current = block
end

---Runs the hooks of a block and of those around it, from the outermost.
---@param block chef.Block
---@param hook_name string
function blocks.run_hooks_inwards(block, hook_name)
  if block.parent then
    blocks.run_hooks_inwards(block.parent, hook_name)
  end
  blocks.run_hooks(block, hook_name)
end

---@param block chef.Block?
---@return boolean has_teardown whether the block or one around it has such a hook
local function has_teardown(block)
  if not block then
    return false
  end
  return (block.hooks.lazy_teardown or block.hooks.strict_teardown) ~= nil or has_teardown(block.parent)
end

---Runs the teardown of a block and of those around it, from the innermost.
---@param block chef.Block?
local function tear_down_outwards(block)
  while block do
    blocks.run_hooks(block, "lazy_teardown")
    blocks.run_hooks(block, "strict_teardown")
    block = block.parent
  end
end

---Gives a test the steps that busted runs around an `it`, and if its blocks have a teardown, its `last_call`.
---@param test chef.Test
---@param block chef.Block the one that declares it
function blocks.add_steps(test, block)
  local scope
  function test.before()
    scope = blocks.create("test", block)
    blocks.run_hooks_inwards(block, "before_each")
    blocks.current = scope
  end
  function test.after()
    blocks.run_hooks(scope, "finally")
    local outer = block
    while outer do
      blocks.run_hooks(outer, "after_each")
      outer = outer.parent
    end
  end
  local function finish_last_call()
    test.after()
    tear_down_outwards(block)
  end
  test.last_call = has_teardown(block) and setmetatable({after = finish_last_call}, {__index = test}) or nil
end

return blocks
