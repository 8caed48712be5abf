package puc_test

import (
	"strings"
	"testing"

	"github.com/chef-symex/chef/chef/guest"
	"github.com/chef-symex/chef/chef/host"
	"github.com/chef-symex/chef/chef/input"
)

const annotated = `local M = {inner = {}, limit = 3}

---@alias Mode
---| "read" # to look
---| 'write'

---@class Point
---@field x integer the column, from the left
---@field label? string

---Does much.
---@param text string what to read
---@param mode Mode
---@param points Point[]
---@param extra? table<string, boolean|nil>
---@param pair [1|2, {on: true}]
function M.inner.rich(text, mode, points, extra, pair) end

---@param n integer
function M:method(n) assert(n ~= self.limit, "at the limit") end

---@param callback fun(): string
function M.hard(callback) end

function global(a, b) end

return M`

func (l *lua) check(target, spec string) reply {
	l.t.Helper()
	return l.must(nil, "check", target, spec, host.ToGuestPath(l.dir))
}

func TestCheckFunction(t *testing.T) {
	files := map[string]string{"m.lua": strings.ReplaceAll(annotated, "\n", "\r\n")}
	forEachVersion(t, files, func(t *testing.T, l *lua) {
		expect(t, "the parameters", l.check("m:inner.rich", "max-size=1").Tests[0].Parameters,
			[]string{"text", "mode", "points", "extra", "pair"})
		expect(t, "the arguments", l.must(input.Input{1, 't', 1, 0, 1, 1, 1, 'p', 1 << 31, 1, 1, 1, 'k', 0, 1, 1}, "describe", "0").Args,
			[]string{`"t"`, `"write"`, `{{label = "p", x = 0}}`, "{k = true}", "{2, {on = true}}"})

		expect(t, "the parameters", l.check("m:method", "").Tests[0].Parameters, []string{"n"})
		expectContains(t, l.must(nil, "call", "0", "3").Message, "at the limit")
		l.check("m:method", "allow=nothing\nallow=the l%a+\n")
		expect(t, "an allowed error", l.must(nil, "call", "0", "3").Outcome, "passed")

		l.check("m:global", "arg=bool\narg=text\nmax-size=2")
		expect(t, "the arguments", l.must(input.Input{1, 2, 'o', 'k', '!'}, "describe", "0").Args, []string{"true", `"ok"`})

		for _, c := range [][3]string{
			{"m:global", "", "the parameter a of m:global: it has no ---@param annotation"},
			{"m:hard", "", "there is no input of the type fun"},
			{"m:limit", "", "limit is not a function of the module m"},
			{"m:global", "arg=list", "unknown kind of argument list"},
			{"m:global", "max-size=-1", "max-size must be an integer"},
			{"none:f", "", "module 'none' not found"},
			{"m", "", "neither MODULE:FUNCTION nor"},
		} {
			expectContains(t, l.serve(nil, "check", c[0], c[1], host.ToGuestPath(l.dir)).Error, c[2])
		}
	})
}

const script = `#!/usr/bin/env lua
assert(runs == nil)
runs = 1
local command = ...
if command == "exit" then pcall(os.exit, 3) local _ = nil + 1 end
if command == "refuse" then error("bad input") end
if command == "open" then assert(io.open("none")) end
if command == "bare" then assert(false) end
if command == "library" then require("lib").fail() end
if command == "argument" then string.rep() end
if command == "wrapped" then coroutine.wrap(function() error("bad input") end)() end
if command == "echo" then
  print(#arg, arg[2], io.read("*n"), io.stdin:read(2))
  for line in io.lines() do print(line) end
end`

func TestCheckScript(t *testing.T) {
	files := map[string]string{"s.lua": script, "lib.lua": `return {fail = function() error("in a library") end}`}
	forEachVersion(t, files, func(t *testing.T, l *lua) {
		expect(t, "the parameters", l.check(l.path("s.lua"), "args=1\narg-size=8").Tests[0].Parameters, []string{"arg", "stdin", "files", "environ"})
		for command, expected := range map[string]guest.Status{
			"": guest.Passed, "exit": guest.Passed, "refuse": guest.Passed, "open": guest.Passed, "wrapped": guest.Passed,
			"bare": guest.Failed, "library": guest.Failed, "argument": guest.Failed,
		} {
			expect(t, command, l.Run(t.Context(), 0, append(input.Input{1}, encodeText(command)...), maxSteps).Status, expected)
		}
		expect(t, "the stack", formatFrames(l.must(nil, "call", "0", `{"library"}`, `""`, "{}", "{}").Stack),
			[]string{"s.lua:9:main chunk", "lib.lua:1:fail"})
		for range 2 {
			l.Host.ClearOutput()
			l.must(nil, "call", "0", `{"echo", "two"}`, `" 12abc\nlast"`, "{}", "{}")
			expect(t, "the output", string(l.Host.Stdout().Bytes), "2\ttwo\t12\tab\nc\nlast\n")
		}
	})
}
