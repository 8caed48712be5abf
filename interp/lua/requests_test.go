// Package lua_test checks the requests that the Lua engines implement in the shared chef module.
package lua_test

import (
	"encoding/json"
	"fmt"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/chef-symex/chef/chef/guest"
	"github.com/chef-symex/chef/chef/native"
	"github.com/chef-symex/chef/internal/command"
	"github.com/chef-symex/chef/internal/engine/enginetest"
	"github.com/chef-symex/chef/internal/fetch"
)

const maxSteps = 2e9

// project is a booted guest, with a directory that it can read.
type project struct {
	*native.Instance
	t   *testing.T
	dir string
}

func boot(t *testing.T, engineName string, files map[string]string) *project {
	t.Helper()
	instance, dir := enginetest.Boot(t, engineName, files)
	return &project{instance, t, dir}
}

type reply struct {
	Error, Outcome, Message string
	Stack                   []struct{ Role string }
	run                     guest.Outcome
}

func (p *project) serve(request ...string) (parsed reply) {
	p.t.Helper()
	var text []byte
	text, parsed.run = p.Serve(p.t.Context(), nil, maxSteps, request...)
	if err := json.Unmarshal(text, &parsed); err != nil {
		p.t.Fatalf("%q ended in %+v, with the reply %q", request, parsed.run, text)
	}
	return parsed
}

func (p *project) load(name string) reply { return p.serve("load", p.dir+"/"+name, p.dir) }

func forEachEngine(t *testing.T, test func(t *testing.T, engineName string)) {
	for name := range strings.FieldsSeq("lua5.1 lua5.4 gopher-lua") {
		t.Run(name, func(t *testing.T) { test(t, name) })
	}
}

func TestBind_PassesFreshArgumentsToEachRun(t *testing.T) {
	forEachEngine(t, func(t *testing.T, engineName string) {
		p := boot(t, engineName, map[string]string{"a.lua": `local chef = require "chef"
chef.test("t", chef.list(chef.boolean()), chef.integer{}, function(list, n) print(table.remove(list), n) end)`})
		p.load("a.lua")
		if p.serve("bind", "0", "{true}").Error == "" || p.serve("bind", "0", "{", "1").Error == "" {
			t.Error("bind accepted literals that do not fit the test")
		}
		p.serve("bind", "0", "{true}", "7")
		p.Run(t.Context(), 0, nil, maxSteps)
		p.Run(t.Context(), 0, nil, maxSteps)
		if output := string(p.Host.Stdout().Bytes); output != "true\t7\ntrue\t7\n" || len(p.Tape.Drawn) > 0 {
			t.Errorf("two runs printed %q, and the last drew %v", output, p.Tape.Drawn)
		}
	})
}

func TestWhere_MarksLibraryFrames(t *testing.T) {
	forEachEngine(t, func(t *testing.T, engineName string) {
		p := boot(t, engineName, map[string]string{
			"luassert.lua": "return function() while true do end end",
			"a.lua":        `local spin = require "luassert" require("chef").test("t", function() return spin() end)`,
		})
		p.load("a.lua")
		p.Run(t.Context(), 0, nil, 100_000)
		if stack := fmt.Sprint(p.serve("where").Stack); stack != "[{} {library}]" {
			t.Errorf("the roles are %s", stack)
		}
	})
}

func TestRun_KeepingStacksCostsLittleForCaughtErrors(t *testing.T) {
	forEachEngine(t, func(t *testing.T, engineName string) {
		p := boot(t, engineName, map[string]string{"a.lua": `local function descend(depth)
  if depth > 0 then return (descend(depth - 1)) end
  for _ = 1, 2000 do pcall(error, "caught") end
  error("last")
end
require("chef").test("t", function() descend(80) end)`})
		p.load("a.lua")
		plainSteps, result := p.Run(t.Context(), 0, nil, maxSteps).Steps, p.serve("run", "0")
		if len(result.Stack) != 82 || result.run.Steps > 10*plainSteps {
			t.Errorf("run took %d steps for %d frames, and chef_run took %d", result.run.Steps, len(result.Stack), plainSteps)
		}
	})
}

func TestVersion_ExcusesOnlyWhatThatVersionHas(t *testing.T) {
	const puc51, puc54, both51 = "lua5.1", "lua5.4", "lua5.1 gopher-lua"
	// An empty feature means that the failure is a finding.
	cases := []struct{ engines, version, code, feature string }{
		{puc54, "5.2", "unpack{1}", "unpack"},
		{puc54, "5.2", "bit32.band(1, 2)", "bit32"},
		{puc54, "5.2", "local spread = unpack\nlocal function f() spread{1} end\nf()", "unpack"},
		{puc54, "5.2", "local band = bit32 and bit32.band\nband(1, 2)", "bit32"},
		{puc54, "5.2", "assert(pcall(function() loadstring('') end))", "loadstring"},
		{puc54, "5.2", "setmetatable(_G, {__index = function(_, k) error(\"variable '\" .. k .. \"' is not declared\") end})\nunpack{}", "unpack"},
		{puc54, "5.2", "local unpack = unpack or table.unpack\nlocal x = unpack{}\nreturn x.y", ""},
		{puc54, "5.2", "setfenv(1, {})", ""},
		{puc54, "5.3", "unpack{1}", ""},
		{puc54, "5.5", "table.create(3)", "table.create"},
		{puc54, "5.5", "local t = {}\nt.create(3)", ""},
		{puc54, "5.5", "global count", "a global declaration"},
		{puc54, "5.5", "local function f(...rest) end", "a named vararg table"},
		{puc54, "5.5", "x = = 1", ""},
		{puc54, "5.3", "global count", ""},
		{puc54, "5.1", `return "\."`, "an unknown escape sequence"},
		{puc51, "luajit", "for i = 1, 2 do\ngoto continue\n::continue::\nend", "goto"},
		{puc51, "luajit", `assert(loadstring("goto done ::done::"))`, "goto"},
		{"luajit-compat", "luajit", "tostring(require('ffi').C.errno)", "the module ffi"},
		{"luajit-compat", "luajit", "return 1ULL", "a numeral of LuaJIT"},
		{"luajit-compat", "luajit", "coroutine.wrap(function() assert(pcall(coroutine.yield)) end)()", "a yield across pcall"},
		{both51, "luajit", "bit.band(1, 2)", "bit"},
		{both51, "luajit", "assert(jit)", "jit"},
		{both51, "luajit", "local compiler = jit\nreturn compiler.version", "jit"},
		{both51, "luajit", "tostring(require('ffi').C.errno)", "the module ffi"},
		{both51, "luajit", "return 1ULL", "a numeral of LuaJIT"},
		{both51, "luajit", "local is_fast = jit ~= nil\nlocal t\nreturn t.x", ""},
		{both51, "luajit", "utf8.char(1)", ""},
		{both51, "luajit", "return 7 // 2", ""},
		{both51, "5.3", "return 7 // 2", "an integer operator"},
		{both51, "5.3", "return ('i1'):pack(1)", "string.pack"},
	}
	for _, c := range cases {
		for engineName := range strings.FieldsSeq(c.engines) {
			for _, testFile := range []string{`require "code"`, c.code, `require("chef").test("t", function() require "code" end)`} {
				p := boot(t, engineName, map[string]string{"code.lua": c.code, "a.lua": testFile})
				p.serve("version", c.version)
				result := p.load("a.lua")
				if result.Error == "" {
					result = p.serve("run", "0")
				}
				limit, versionName := result.run.Limit, strings.Replace("Lua "+c.version, " luajit", "JIT", 1)
				isExpected := limit == "" && c.feature == "" || c.feature != "" && strings.HasPrefix(limit, c.feature) && strings.Contains(limit, versionName)
				if !isExpected || result.Error+result.Message == "" {
					t.Errorf("%s for %s, on %q through %q: the limit is %q, and the result %+v", engineName, c.version, c.code, testFile, limit, result)
				}
				_ = p.Close()
			}
		}
	}
}

func TestScript_EachRunIsLikeTheFirst(t *testing.T) {
	const script = `print(counter, string.extra, ("x").extra, table.insert ~= nil, package.path:find("added"), package.preload.extra,
  require("state").increment(), getmetatable(0), os.getenv("ADDED"), io.stdout.extra, math.random(1000), debug.gethook and debug.gethook())
counter, string.extra, table.insert, package.preload.extra = 1, 2, nil, print
package.path = package.path .. ";added"
getmetatable(io.stdout).__index.extra = 3
debug.setmetatable(0, {})
math.randomseed(5)
if os.setenv then os.setenv("ADDED", "1") end
if debug.sethook then debug.sethook(function() end, "r") end
io.stdout:close()
setmetatable(_G, {__index = error})`
	forEachEngine(t, func(t *testing.T, engineName string) {
		p := boot(t, engineName, map[string]string{
			"s.lua": script, "state.lua": "local n = 0 return {increment = function() n = n + 1 return n end}",
		})
		p.serve("check", p.dir+"/s.lua", "", p.dir)
		for range 3 {
			if result := p.serve("run", "0"); result.Outcome != "passed" {
				t.Fatalf("%+v", result)
			}
		}
		output := string(p.Host.Stdout().Bytes)
		first, _, _ := strings.Cut(output, "\n")
		if output != strings.Repeat(first+"\n", 3) {
			t.Errorf("three runs printed\n%s", output)
		}
	})
}

func TestByteOrderMark_IsUnmodeledWhereStockRejectsIt(t *testing.T) {
	forEachEngine(t, func(t *testing.T, engineName string) {
		p := boot(t, engineName, map[string]string{
			"marked.lua": "\uFEFFreturn 1",
			"a.lua":      "\uFEFF" + `local chef = require "chef" chef.test("t", chef.string(), function(code) assert((loadstring or load)(code))() end)`,
		})
		if result := p.load("a.lua"); result.Error != "" || result.run.Unmodeled != "" {
			t.Errorf("the test file gave %+v", result)
		}
		if result := p.serve("call", "0", `"\239\187\191return"`); result.Outcome != "failed" {
			t.Errorf("a string with a mark gave %+v", result)
		}
		result := p.serve("call", "0", strconv.Quote(`require "marked"`))
		if result.Outcome != "passed" || (result.run.Unmodeled == "") != (engineName == "lua5.4") {
			t.Errorf("a module with a mark gave %+v", result)
		}
	})
}

func TestLuaJITCompat_MatchesLuaJIT(t *testing.T) {
	const script = "luajit/testdata/extensions.lua"
	program, err := fetch.Tool(t.Context(), fetch.LuaJIT, os.Stderr)
	if err != nil {
		t.Fatal(err)
	}
	expected, err := command.Output(t.Context(), "", nil, program, script)
	source, readErr := os.ReadFile(script)
	if err != nil || readErr != nil {
		t.Fatal(err, readErr)
	}
	p := boot(t, "luajit-compat", map[string]string{"a.lua": string(source)})
	p.serve("check", p.dir+"/a.lua", "", p.dir)
	if result := p.serve("run", "0"); result.Outcome != "passed" {
		t.Errorf("the script ended in %+v", result)
	}
	actualLines := strings.Split(string(p.Host.Stdout().Bytes), "\n")
	for i, line := range strings.Split(expected, "\n") {
		if actual := actualLines[min(i, len(actualLines)-1)]; actual != line {
			t.Errorf("LuaJIT printed\n%s\nand the image\n%s", line, actual)
		}
	}
}
