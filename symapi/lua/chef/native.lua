-- The primitives that an engine gives the chef module. An engine puts its own table in
-- package.loaded["chef.native"], so this file is loaded only by a stock interpreter.
--
-- The engine calls two functions of chef.driver:
--   chef_run    calls run(test), and reports the outcome and the key that it returns. An error in run itself is the
--               outcome "unsupported".
--   chef_serve  calls serve(request), and replies with the string that it returns. The engine answers `where`
--               itself, since a stopped interpreter can run no Lua.
--
-- GopherLua does not clear the control variable of `for k in next, t`, so these modules write `next, t, nil`. It
-- also assigns to local variables one by one, so `a, b = c, a` gives both the value of c.

local guard = require "chef.guard"

---@alias chef.Outcome
---| 0 # passed
---| 1 # rejected
---| 2 # failed
---| 3 # unsupported

---An error that was raised, whether or not the code caught it.
---@class chef.ErrorRecord
---@field value any
---@field key number an integer below 2^44 that hashes the frame that docs/engines.md identifies the error by
---@field is_deliberate boolean whether `error` or `assert` raised it
---@field has_message boolean whether it is deliberate, and not the default error of `assert`
---@field is_nil_assertion boolean whether `assert` raised it for the condition nil
---@field file? string that of the innermost frame outside the chef module
---@field line? integer
---@field return_file? string that of the `return nil, message` that gave `error` or `assert` its message
---@field return_line? integer
---@field stack? string the JSON array of docs/engines.md, after `keep_stacks`

---@class chef.Native
---@field engine "lua5.1"|"lua5.4"|"lua5.5"|"luajit-compat"|"gopher-lua"
---@field c_modules? table<string, function> the loaders of the C modules in the image
---
---Draws an integer in the inclusive range.
---@field draw_integer fun(low: integer, high: integer): integer
---
---Draws a float in the inclusive range, or else NaN if `allows_nan` is true.
---@field draw_float fun(low: number, high: number, allows_nan: boolean): number
---
---Draws a string. `ranges` holds the lowest and the highest byte of each range of the alphabet, in order.
---@field draw_string fun(min_size: integer, max_size: integer, ranges: string): string
---
---These return the draw that gives a value, as an offset in decimal.
---@field encode_integer fun(low: integer, value: integer): string
---@field encode_float fun(low: number, high: number, allows_nan: boolean, value: number): string
---
---These are the calls `start_span` and `end_span` of docs/engines.md.
---@field start_span fun(label: integer, is_list: boolean)
---@field end_span fun()
---
---Returns a concrete string with "?" for each symbolic byte, or "?" alone if the length is symbolic. It does not fork.
---@field mask_symbolic fun(text: string): string
---
---Calls a function in protected mode, and returns the outcome and any error value. HLPCs are logged during this call
---alone, and never for the chef module.
---@field call_test fun(body: function, ...: any): chef.Outcome, any
---
---Ends the running `call_test` as rejected, unless the condition holds. No pcall can catch that.
---@field assume fun(condition: any)
---
---Ends the running `call_test` as passed. No pcall can catch that.
---@field finish_test fun()
---
---Makes the next `call_test` record the stack of each error, which is too slow for chef_run.
---@field keep_stacks fun()
---
---Returns one of the latest errors since `call_test` last started, where the age of the latest is 0.
---@field get_error fun(age: integer): chef.ErrorRecord?
---
---Returns the key of that record if it is the only one, which costs less than `get_error`.
---@field get_sole_key fun(): number?
---
---Returns the file and the line of the innermost running frame outside the chef module.
---@field get_location fun(): string?, integer?
---
---Gives the role "library" to a chunk and to the functions in it. If `ignores_order` is true, their results do not
---depend on the order of `pairs`.
---@field mark_library fun(chunk: function, ignores_order: boolean?)
---
---These are the calls `limit`, `unmodeled` and `unset_variable` of docs/engines.md.
---@field report_limit fun(name: string)
---@field report_unmodeled fun(name: string): boolean
---@field report_unset_variable fun(name: string): boolean
---
---Makes the conversion of a float to a string an unmodeled operation of this name, and in a simulation a limit. Only an
---engine with integers has it.
---@field limit_float_text? fun(name: string)
---
---Makes arithmetic whose result differs without integers a limit of this name.
---@field limit_integer_arithmetic? fun(name: string)
---
---Returns a userdata with an empty metatable. A test of its truth, equality or type, or its use as a key, is the
---unmodeled `operation`. A container is known to be true, and to equal only itself. An engine may lack these two.
---@field create_stub? fun(operation: string, is_container: boolean): userdata
---
---Returns the operation of the latest such test outside `call_test`.
---@field get_stub_decision? fun(): string?
---
---Reports whether a path is in a directory that Linux has and the sandbox lacks.
---@field is_system_path fun(path: string): boolean
---
---Returns a replacement for a function of the standard library. It calls `handler` with its arguments, and returns the
---handler's results if there are any. Otherwise it acts as `stock` does.
---@field intercept fun(stock: function, handler: function): function
---
---Is `loadfile` as the `lua` command has it. A byte-order mark in a test file is not reported as unmodeled.
---@field load_file fun(path: string, is_test_file: boolean?): function?, string?
---
---Sets the reply to the running request, for the case that it never returns.
---@field reply fun(json: string)
---
---Returns the names of a function's fixed parameters.
---@field get_parameters fun(body: function): string[]
---
---Makes `io.stdin` read this text, from its start.
---@field set_stdin fun(text: string)
---
---Returns the state that Lua code cannot reach the values that it has in a new process.
---@field reset_process fun()
local native = {}

function native.mask_symbolic(text)
  return text
end

---Lua 5.1 names a function's parameters only while it runs, so it is stopped as it starts.
function native.get_parameters(body)
  local names, probe = {}, coroutine.create(body)
  debug.sethook(probe, function()
    local count = debug.getinfo(2, "u").nparams or math.huge
    local name = debug.getlocal(2, 1)
    while name and #names < count and name:sub(1, 1) ~= "(" do
      names[#names + 1] = name
      name = debug.getlocal(2, #names + 1)
    end
    error()
  end, "c")
  coroutine.resume(probe)
  return names
end

function native.assume(condition)
  if not condition then
    guard.stop("rejected", "chef.assume: the input does not meet the assumption")
  end
end

return native
