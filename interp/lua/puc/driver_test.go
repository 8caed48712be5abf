package puc_test

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/chef-symex/chef/chef/guest"
	"github.com/chef-symex/chef/chef/host"
	"github.com/chef-symex/chef/chef/input"
)

const header = "local chef = require 'chef'\n"

func expect[T any](t *testing.T, what string, actual, expected T) {
	t.Helper()
	if fmt.Sprintf("%#v", actual) != fmt.Sprintf("%#v", expected) {
		t.Errorf("%s is %#v, not %#v", what, actual, expected)
	}
}

func expectContains(t *testing.T, actual, expected string) {
	t.Helper()
	if !strings.Contains(actual, expected) {
		t.Errorf("%q does not contain %q", actual, expected)
	}
}

// formatFrames returns a stack as file:line:function, with each file's name alone.
func formatFrames(stack []frame) (all []string) {
	for _, f := range stack {
		all = append(all, fmt.Sprintf("%s:%d:%s", f.File[strings.LastIndex(f.File, "/")+1:], f.Line, f.Function))
	}
	return all
}

func (l *lua) trace(test int, in input.Input) (events []uint64) {
	l.OnTrace = func(batch []uint64) { events = append(events, batch...) }
	defer func() { l.OnTrace = nil }()
	l.Run(l.t.Context(), test, in, maxSteps)
	return events
}

const outcomeTests = header + `local function inner(s)
  if s == "index" then return s.x.y end
  if s == "bytes" then error("caf\195\169 \255\0\"\\\n\237\160\128", 0) end
  if s == "object" then error(setmetatable({}, {__name = "Oops", __tostring = function() return "oops" end})) end
  if s == "table" then error({}) end
  if s == "fine" then error("expected 42") end
  if s == "skip" then pcall(coroutine.wrap(function() pcall(chef.assume, false) end)) error("unreachable") end
  if s == "module" then require "posix" end
  if s == "deep" then return 1 + inner(s) end
  if s == "hang" then
    while true do end
  end
end
chef.test("direct", chef.string(), function(s) inner(s) end, {allow = {"expected %d+"}})
chef.test("wrapped", chef.string(), function(s) coroutine.wrap(function() inner(s) end)() end)
chef.test("callback", chef.string(), function(s) local function each(word) inner(word) end s:gsub(".+", each) end)
`

func TestOutcomes(t *testing.T) {
	forEachVersion(t, map[string]string{"a.lua": outcomeTests}, func(t *testing.T, l *lua) {
		l.load("a.lua")
		keys := map[uint64]string{}
		for _, c := range []struct {
			input                  string
			status                 guest.Status
			outcome, kind, message string
		}{
			{"", guest.Passed, "passed", "", ""},
			{"fine", guest.Passed, "passed", "error", ""},
			{"skip", guest.Rejected, "rejected", "", ""},
			{"module", guest.Failed, "failed", "error", "a.lua:9: module 'posix' not found: if it is written in Lua"},
			{"index", guest.Failed, "failed", "error", "a.lua:3: attempt to index"},
			{"bytes", guest.Failed, "failed", "error", "café \\255\x00\"\\\n\\237\\160\\128"},
			{"object", guest.Failed, "failed", "Oops", "oops"},
			{"table", guest.Failed, "failed", "error", "{}"},
			{"deep", guest.Failed, "failed", "error", "stack overflow"},
		} {
			result := l.must(encodeText(c.input), "run", "0")
			expect(t, c.input, []string{result.Outcome, result.Type}, []string{c.outcome, c.kind})
			expectContains(t, result.Message, c.message)
			outcome := l.Run(t.Context(), 0, encodeText(c.input), maxSteps)
			expect(t, c.input, outcome.Status, c.status)
			other, isSeen := keys[outcome.Key]
			if isSeen && c.status == guest.Failed {
				t.Errorf("%s and %s have one key", c.input, other)
			}
			keys[outcome.Key] = c.input
		}
		expect(t, "the error with the same key", keys[l.Run(t.Context(), 1, encodeText("index"), maxSteps).Key], "index")
	})
}

func TestStacks(t *testing.T) {
	forEachVersion(t, map[string]string{"a.lua": outcomeTests}, func(t *testing.T, l *lua) {
		l.load("a.lua")
		clean := l.Snapshot()
		for test, outer := range [][]string{{"a.lua:15:?"}, {"a.lua:16:?", "a.lua:16:?"}, {"a.lua:17:?", "a.lua:17:each"}} {
			stack := l.must(nil, "call", strconv.Itoa(test), `"index"`).Stack
			expect(t, "the stack", formatFrames(stack), append(outer, "a.lua:3:inner"))
			expect(t, "the file", stack[0].File, l.path("a.lua"))
			expect(t, "the end", l.Run(t.Context(), test, encodeText("hang"), 10_000).Status, guest.OutOfSteps)
			expect(t, "the stopped stack", formatFrames(l.must(nil, "where").Stack), append(outer, "a.lua:12:inner"))
			l.Restore(clean)
		}
		deep := formatFrames(l.must(encodeText("deep"), "run", "0").Stack)
		expect(t, "the ends", []string{deep[0], deep[len(deep)-1]}, []string{"a.lua:15:?", "a.lua:10:inner"})
	})
}

func TestWhereAtEveryStep(t *testing.T) {
	const busy = header + `local function grow(n, ...) if n > 0 then return #{grow(n - 1, n, ...)}, tostring(n) end end
local function tail(n) if n > 0 then return tail(n - 1) end return grow end
chef.test("busy", function()
  local co = coroutine.wrap(function() coroutine.yield(tail(2)(20)) error("x") end)
  co()
  pcall(co)
end)`
	forEachVersion(t, map[string]string{"a.lua": busy}, func(t *testing.T, l *lua) {
		l.load("a.lua")
		l.Snapshot()
		deepest := 0
		for steps := int64(1); l.Run(t.Context(), 0, nil, steps).Status == guest.OutOfSteps; steps++ {
			stack := l.must(nil, "where").Stack
			deepest = max(deepest, len(stack))
			if slices.ContainsFunc(stack, func(f frame) bool { return f.File != l.path("a.lua") || f.Line < 2 || f.Line > 8 }) {
				t.Fatalf("after %d steps the stack is %+v", steps, stack)
			}
		}
		expect(t, "the deepest stack", deepest, 23)
	})
}

func TestTraces(t *testing.T) {
	const tests = header + `local choices = {a = function() return 1 end, b = function() return 2 end}
local function finalized()
  local finalizer = {__gc = function() for _ = 1, 3 do end end}
  if newproxy then getmetatable(newproxy(true)).__gc = finalizer.__gc else setmetatable({}, finalizer) end
end
chef.test("choose", chef.string(), function(s) choices[s:sub(1, 1)]() end)
chef.test("collect", function() collectgarbage() finalized() for _ = 1, 9 do end end)
chef.test("empty", chef.list(chef.string{max_size = 2}), function() end)`
	forEachVersion(t, map[string]string{"a.lua": tests, "b.lua": "return ('x'):rep(999)"}, func(t *testing.T, l *lua) {
		unloaded := l.Snapshot()
		l.load("a.lua")
		first := l.trace(0, encodeText("a"))
		expect(t, "the same path", l.trace(0, encodeText("aa")), first)
		if slices.Equal(first, l.trace(0, encodeText("b"))) {
			t.Error("two functions on one line have the same HLPCs")
		}
		expect(t, "the path after another run", l.trace(1, nil), l.trace(1, nil))
		expect(t, "the events of an empty function", len(l.trace(2, input.Input{3})), 1)
		l.Restore(unloaded)
		l.load("b.lua")
		l.load("a.lua")
		expect(t, "the path at other addresses", l.trace(0, encodeText("a")), first)
	})
}

func TestMemoryStaysBounded(t *testing.T) {
	const tests = header + `chef.test("t", chef.string(), function(s) error({(s .. "x"):rep(5000), {}}) end)`
	forEachVersion(t, map[string]string{"a.lua": tests}, func(t *testing.T, l *lua) {
		l.load("a.lua")
		before := l.MemorySize()
		for i := range 2000 {
			l.Run(t.Context(), 0, encodeText(strconv.Itoa(i)), maxSteps)
		}
		if grown := l.MemorySize() - before; grown > 2<<20 {
			t.Errorf("the memory grew by %d bytes", grown)
		}
	})
}

func TestLimits(t *testing.T) {
	const tests = header + `chef.test("t", chef.string(), function(code) (loadstring or load)(code)() end)`
	forEachVersion(t, map[string]string{"a.lua": tests}, func(t *testing.T, l *lua) {
		l.load("a.lua")
		for code, limit := range map[string]string{
			`local s = "x" while true do s = s .. s end`:                  "memory",
			`error(os.execute("true"))`:                                   "",
			`assert(io.popen("true"))`:                                    "io.popen",
			`require "absent"`:                                            "the missing module absent",
			`io.popen("true"):read()`:                                     "io.popen",
			`assert(io.open("/etc"))`:                                     "a file outside the sandbox",
			`assert(io.open("/etcetera"))`:                                "",
			`io.open("/dev/urandom"):read(1)`:                             "a file outside the sandbox",
			`dofile("/etc/settings.lua")`:                                 "a file outside the sandbox",
			`io.open("~/.rc"):read(1)`:                                    "",
			`io.open("/other"):read(1)`:                                   "",
			`package.path = "/usr/?.lua" error(pcall(require, "absent"))`: "",
			`error("plain")`:                                              "",
		} {
			result := l.must(nil, "call", "0", strconv.Quote(code))
			expect(t, code, []string{result.Outcome, result.limit}, []string{"failed", limit})
		}
	})
}

func TestLoading(t *testing.T) {
	const messy = "\ufeff#!/usr/bin/env lua\r\nlocal chef = require 'chef'\r\n" +
		"assert(require 'flat' + require 'pkg' + require 'pkg.sub' + require 'templated' == 10)\r\n" +
		"assert(not pcall(require, 'lpeg') and io.open('flat.lua'))\r\n" +
		"chef.test('é', chef.string(), chef.boolean(), function(text, ...)\r\nerror('x') end, {examples = {{'\\0', true}}})"
	files := map[string]string{
		"a é.lua": messy, "flat.lua": "\ufeffreturn 1", "pkg/init.lua": "return 2", "pkg/sub.lua": "return 3",
		"other/templated.luax": "return 4",
	}
	forEachVersion(t, files, func(t *testing.T, l *lua) {
		test := l.must(nil, "load", l.path("a é.lua"), host.ToGuestPath(l.dir), l.path("other/?.luax")).Tests[0]
		expect(t, "the names", append(test.Parameters, test.Name), []string{"text", "arg2", "é"})
		expect(t, "the examples", test.Examples, [][]string{{`"\000"`, "true"}})
		expect(t, "the stack", formatFrames(l.must(nil, "run", "0").Stack), []string{"a é.lua:6:?"})
		expectContains(t, l.serve(nil, "call", "0", "1").Error, "takes 2 arguments")
		expectContains(t, l.serve(nil, "call", "0", "os.exit()", "1").Error, "is not a Lua literal")
		expectContains(t, l.serve(nil, "load", l.path("none.lua")).Error, "cannot open")
	})
}

func TestLoadErrors(t *testing.T) {
	const generatorCaseCount = 11 // Each of the first cases is an input, whose error is that of a test.
	cases := [][2]string{
		{`chef.string{max = 3}`, ":2: chef.string: unknown option max: the options are min_size, max_size, alphabet"},
		{`chef.string{max_size = 1e7}`, "max_size must be an integer from 0 to 2097152"},
		{`chef.string{min_size = 5, max_size = 4}`, "min_size is above max_size"},
		{`chef.string{alphabet = ""}`, "alphabet must be"},
		{`chef.string(8)`, "the options must be a table"},
		{`chef.integer{0.5, 2}`, "min must be an integer"},
		{`chef.integer{max = 1e300}`, "max must be an integer"},
		{`chef.number{2, 1}`, "min is above max"},
		{`chef.one_of()`, "at least one choice"},
		{`chef.list(chef.boolean)`, "the element must be an input such as chef.string(), and it is a function"},
		{`chef.record{a = {}}`, "field a must be an input"},
		{`chef.test("t", chef.list(chef.string{max_size = 999999}), print)`, "and the limit is 8388608"},
		{`chef.test("t", chef.string, print)`, ":2: chef.test: argument 2 must be an input"},
		{`chef.test("t", chef.string())`, "followed by the test's function"},
		{`chef.test("t", print) chef.test("t", print)`, `already a test named "t"`},
		{`chef.test("t", print, {allow = "x"})`, "allow must be a list"},
		{`chef.test("t", print, {allow = {"[a"}})`, "malformed pattern"},
		{`chef.test("t", print, {allows = {}})`, "unknown option allows"},
		{`chef.test("t", chef.boolean(), print, {examples = {print}})`, "a function cannot be written as a literal"},
		{`chef.test("t", chef.boolean(), print, {examples = {{1, 2}}})`, "example 1 must be a list of the test's arguments"},
		{`chef.assume(false)`, "only while a test runs"},
		{`require "socket.core"`, "a C module cannot be loaded"},
		{`x = = 1`, ":2: unexpected symbol"},
	}
	files := map[string]string{}
	for i, c := range cases {
		if i < generatorCaseCount {
			c[0] = `chef.test("t", ` + c[0] + ", print)"
		}
		files[fmt.Sprint(i, ".lua")] = header + c[0]
	}
	forEachVersion(t, files, func(t *testing.T, l *lua) {
		for i, c := range cases {
			loaded := l.serve(nil, "load", l.path(fmt.Sprint(i, ".lua")))
			for _, test := range loaded.Tests {
				loaded.Error += test.Error
			}
			expectContains(t, loaded.Error, c[1])
		}
	})
}

func TestInputs(t *testing.T) {
	const tests = header + `chef.test("t", chef.string{min_size = 1, max_size = 2, alphabet = "cxab"},
  chef.integer{-5, 5}, chef.number{min = 1.5, max = 1.5}, chef.boolean(), chef.one_of(nil, "k", chef.integer{7, 9}),
  chef.list{chef.boolean(), max_size = 3}, chef.record{b = chef.integer{min = 3}, ["end"] = 1, a = chef.boolean()}, print)
chef.test("float", chef.number(), print)`
	forEachVersion(t, map[string]string{"a.lua": tests}, func(t *testing.T, l *lua) {
		l.load("a.lua")
		expect(t, "the simplest", l.must(nil, "describe", "0").Args,
			[]string{`"a"`, "0", "1.5", "false", "nil", "{}", `{a = false, b = 3, ["end"] = 1}`})
		expect(t, "the arguments", l.must(input.Input{1, 'x', 'c', 0, 0, 1, 2, 1, 2, 1, 0, 1, 4}, "describe", "0").Args,
			[]string{`"xc"`, "-5", "1.5", "true", "8", "{true, false}", `{a = true, b = 7, ["end"] = 1}`})
		for drawn, expected := range map[uint64]string{0: "0/0", 1: "-1/0", 2*math.Float64bits(math.Inf(1)) + 2: "1/0"} {
			expect(t, "the float", l.must(input.Input{drawn}, "describe", "1").Args, []string{expected})
		}
	})
}

// The image writes the literals of these values, and each stock interpreter must read them back.
const literalValues = `local bytes = ""
for code = 0, 255 do bytes = bytes .. string.char(code) .. "1" end
return {bytes, 0, -1/(1/0), 0/0, 1/0, -1/0, 0.1, 1/3, 3.0, -7, 2^53, 2^53 + 2, 1e15, 1e100, 5e-324, 1.7976931348623157e308,
  math.mininteger or -2^63, math.maxinteger or 2^63, {1, {}, [4] = "x", ["goto"] = false, [true] = 0.5, ["a b"] = 0}}`

const compareLiterals = `local function same(a, b)
  if type(a) == "table" then
    for key in pairs(b) do if a[key] == nil then return false end end
    for key in pairs(a) do if not same(a[key], b[key]) then return false end end
    return true
  elseif type(a) == "number" then
    return a ~= a and b ~= b or a == b and 1 / a == 1 / b and (not math.type or math.type(a) == math.type(b))
  end
  return a == b
end
for i, value in ipairs(require "values") do
  if not same(value, (loadstring or load)("return " .. arg[i])()) then print(arg[i]) end
end`

func TestLiteralsRoundTrip(t *testing.T) {
	files := map[string]string{
		"values.lua": literalValues, "compare.lua": compareLiterals,
		"a.lua": header + `chef.test("t", chef.one_of(nil), print, {examples = {{(require "values")}}})
local all = {}
for i, value in ipairs(require "values") do all[i] = {value} end
chef.test("each", chef.one_of(nil), print, {examples = all})
if chef.tests[1] then print(chef.tests[1].examples[1][1]) end`,
	}
	forEachVersion(t, files, func(t *testing.T, l *lua) {
		tests := l.load("a.lua").Tests
		expect(t, "what did not come back", l.runOnStock("compare.lua", slices.Concat(tests[1].Examples...)...), "")
		expect(t, "the module's work on stock Lua", l.runOnStock("a.lua"), tests[0].Examples[0][0]+"\n")
	})
}
