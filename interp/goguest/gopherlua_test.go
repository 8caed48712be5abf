package goguest_test

import (
	"strconv"
	"strings"
	"testing"

	lua "github.com/yuin/gopher-lua"

	"github.com/chef-symex/chef/chef/guest"
)

func TestLuaRequests(t *testing.T) {
	p := boot(t, gopherLua, map[string]string{"a_test.lua": "\uFEFF" + `local chef = require "chef"
local function inner(s) error("bad " .. s) end
chef.test("values", chef.string(), chef.integer{-5, 5}, chef.list(chef.boolean()), chef.number(), function(s, n, l, x) end,
  {examples = {{"\0\255\"", -3, {true}, 0.1}}})
chef.test("nested", chef.string(), function(s)
  pcall(coroutine.wrap(error), "caught")
  coroutine.wrap(function()
    inner(s)
  end)()
end, {allow = {"bad ok"}})
chef.test("panic", chef.string(), function(s)
  coroutine.resume(coroutine.create(function()
    pcall(string.find, "", "a", 9, true)
  end))
end)
chef.test("missing", chef.string(), function(s) require "lpeg" end)`})
	expect(t, p.load("a_test.lua").Tests[0], declared{"values", []string{"s", "n", "l", "x"}, [][]string{{`"\000\255\""`, "-3", "{true}", "0.1"}}})
	expect(t, p.serve(encodeText("a\n"), "describe", "1").Args, []string{`"a\n"`})
	expect(t, p.must("describe", "0").Args, []string{`""`, "0", "{}", "0"})
	expect(t, p.must("call", "1", `"ok"`).Outcome, "passed")
	expect(t, p.serve(encodeText("x"), "run", "1"), reply{
		Outcome: "failed", Type: "error", Message: "a_test.lua:2: bad x",
		Stack: []frame{{"a_test.lua", 7, "?"}, {"a_test.lua", 8, "?"}, {"a_test.lua", 2, "inner"}},
	})

	crash := p.must("run", "2")
	expect(t, crash.Crash, true)
	expect(t, crash.Stack[len(crash.Stack)-1].Line, 13)
	expectContains(t, crash.Message, "slice bounds out of range")
	expect(t, p.Run(t.Context(), 2, nil, maxSteps).Status, guest.Failed)
	expect(t, p.Run(t.Context(), 0, nil, maxSteps).Status, guest.Passed)

	missing := p.must("run", "3")
	expect(t, missing.Outcome, "failed")
	expectContains(t, missing.Message, "lpeg", "--path")
}

func TestLuaCheck(t *testing.T) {
	p := boot(t, gopherLua, map[string]string{
		"m.lua": "local M = {}\n---@param s string\n---@param n integer[]\nfunction M.f(s, n) return #s + n[1] end\nreturn M",
		"s.lua": "#!/usr/bin/lua\nif arg[1] == 'x' then os.exit(2) end\nassert(arg[1], 'usage')\nprint(io.read('*l') + 1)",
	})
	expect(t, p.must("check", "m:f", "", p.dir).Tests[0].Parameters, []string{"s", "n"})
	expect(t, p.must("run", "0").Outcome, "failed")
	p.must("check", p.dir+"/s.lua", "")
	for _, c := range [][3]string{{`{"x"}`, `""`, "passed"}, {`{}`, `""`, "passed"}, {`{"y"}`, `"41\n"`, "passed"}, {`{"y"}`, `"z"`, "failed"}} {
		expect(t, p.must("call", "0", c[0], c[1]).Outcome, c[2])
	}
	expect(t, string(p.Host.Stdout().Bytes), "42\n")
}

func TestGopherLua_AgreesWithStock(t *testing.T) {
	const program = `return function(s)
  local t, out = {[1.5] = 1, [true] = 2, x = 3}, {}
  for word, sign in s:gmatch("(%w+)([%p%s]?)") do t[word:upper()] = (t[word:upper()] or 0) + #sign end
  for k, v in pairs(t) do out[#out + 1] = tostring(k) .. "=" .. v end
  local ok, message = pcall(function() return s:find(s) end)
  error(table.concat({table.concat(out, ","), tostring(ok), tostring(message), tonumber(s) or -#s % 3, (s:gsub("[^a-c]+", "<%0>"))}, "|"), 0)
end`
	p := boot(t, gopherLua, map[string]string{
		"m.lua": program, "a_test.lua": `local chef = require "chef" chef.test("t", chef.string(), require "m")`,
	})
	p.load("a_test.lua")
	stock := lua.NewState()
	defer stock.Close()
	chunk, err := stock.Load(strings.NewReader(program), "m.lua")
	must(t, err)
	must(t, stock.CallByParam(lua.P{Fn: chunk, NRet: 1, Protect: true}))
	for _, s := range []string{"", "a b,a", "0x1F", "1.5", "[a", "Ab(c)d ab"} {
		err := stock.CallByParam(lua.P{Fn: stock.Get(1), Protect: true}, lua.LString(s))
		expect(t, p.must("call", "0", strconv.Quote(s)).Message, err.(*lua.ApiError).Object.String())
	}
}

func TestGopherLua_ReportsLimits(t *testing.T) {
	p := boot(t, gopherLua, map[string]string{"a_test.lua": `local chef = require "chef"
chef.test("run", chef.string{max_size = 80}, function(code) assert(loadstring(code))() end)`})
	p.load("a_test.lua")
	for code, limit := range map[string]string{
		`error(os.execute("true"))`:                    "",
		`io.popen("true"):read()`:                      "io.popen",
		`assert(io.open("/etc"))`:                      "a file outside the sandbox",
		`io.open("/dev/urandom"):read(1)`:              "a file outside the sandbox",
		`dofile("/etc/settings.lua")`:                  "a file outside the sandbox",
		`loadfile("/etc/settings.lua")()`:              "a file outside the sandbox",
		`io.open("/other"):read(1)`:                    "",
		`package.path = "/usr/?.lua" require "absent"`: "the missing module absent",
	} {
		outcome, _ := p.run(0, encodeText(code))
		expect(t, []any{code, outcome.Status != guest.Passed, outcome.Limit}, []any{code, true, limit})
	}
}
