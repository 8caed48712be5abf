package goguest_test

import (
	"encoding/json"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/chef-symex/chef/chef/guest"
	"github.com/chef-symex/chef/chef/input"
	"github.com/chef-symex/chef/chef/native"
	"github.com/chef-symex/chef/internal/engine/enginetest"
)

// maxSteps keeps a broken image from hanging a test.
const maxSteps = 2e9

const gopherLua, gPython = "gopher-lua", "gpython"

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

type frame struct {
	File     string
	Line     int
	Function string
}

type declared struct {
	Name       string
	Parameters []string
	Examples   [][]string
}

// reply has the fields of every kind of reply.
type reply struct {
	Error                  string
	Tests                  []declared
	Args                   []string
	Outcome, Type, Message string
	Stack                  []frame
	Crash                  bool
}

// serve returns the reply, with the project's directory left out of its paths.
func (p *project) serve(in input.Input, request ...string) (parsed reply) {
	p.t.Helper()
	text, outcome := p.Serve(p.t.Context(), in, maxSteps, request...)
	if outcome.Status != guest.Returned {
		p.t.Fatalf("%q ended in %+v: %s", request, outcome, p.Host.Stderr().Bytes)
	}
	if err := json.Unmarshal([]byte(strings.ReplaceAll(string(text), p.dir+"/", "")), &parsed); err != nil {
		p.t.Fatalf("%q gave %q: %v", request, text, err)
	}
	return parsed
}

func (p *project) must(request ...string) reply {
	p.t.Helper()
	parsed := p.serve(nil, request...)
	if parsed.Error != "" {
		p.t.Fatalf("%q gave the error %s", request, parsed.Error)
	}
	return parsed
}

func (p *project) load(name string) reply {
	p.t.Helper()
	return p.must("load", p.dir+"/"+name, p.dir)
}

func (p *project) run(test int, in input.Input) (guest.Outcome, []uint64) {
	var trace []uint64
	p.OnTrace = func(events []uint64) { trace = append(trace, events...) }
	defer func() { p.OnTrace = nil }()
	return p.Run(p.t.Context(), test, in, maxSteps), trace
}

// encodeText returns the input that draws these characters from a string whose least size is 0.
func encodeText(s string) input.Input {
	in := input.Input{0}
	for _, c := range s {
		in = append(in, uint64(c))
		in[0]++
	}
	return in
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func expect[T any](t *testing.T, actual, expected T) {
	t.Helper()
	if !reflect.DeepEqual(actual, expected) {
		t.Errorf("actual %+v, expected %+v", actual, expected)
	}
}

func expectContains(t *testing.T, actual string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(actual, part) {
			t.Errorf("%q lacks %q", actual, part)
		}
	}
}

// The two programs have the same tests, with the loops on the same lines.
var spinPrograms = []struct {
	name, file, source string
	engine             string
}{
	{"gopher-lua", "a_test.lua", `local chef = require "chef"
local function spin(s)
  while true do
    local t = {s .. "x", {}, {k = 1}}
  end
end
chef.test("spin", chef.string(), function(s)
  spin(s)
end)
chef.test("branch", chef.string(), function(s)
  chef.assume(s ~= "no")
  if s == "a" then error("a") elseif s == "b" then error("b") end
  local garbage = string.rep("x", 100000)
end)
chef.test("hoard", chef.string(), function(s)
  local t = {}
  while true do t[#t + 1] = string.rep("x", 1000000) end
end)`, gopherLua},
	{"gpython", "a_test.py", `import chef
def spin(s):
    while True:
        t = [s + "x", [], {"k": 1}]
        pass
@chef.given(chef.text())
def test_spin(s):
    spin(s)
@chef.given(chef.text())
def test_branch(s):
    chef.assume(s != "no")
    if s == "a":
        raise ValueError("a")
    if s == "b":
        raise ValueError("b")
    garbage = BIG + "x"
@chef.given(chef.text())
def test_hoard(s):
    t = []
    while True: t.append(BIG + "x")
BIG = "x" * 100000
`, gPython},
}

func forEachEngine(t *testing.T, test func(t *testing.T, p *project, file string)) {
	for _, e := range spinPrograms {
		t.Run(e.name, func(t *testing.T) {
			p := boot(t, e.engine, map[string]string{e.file: e.source})
			p.load(e.file)
			test(t, p, e.file)
		})
	}
}

// The limits stop Go in its allocator, its collector and its scheduler, as well as in the interpreter.
func TestWhere_RepliesAtAnyStep(t *testing.T) {
	forEachEngine(t, func(t *testing.T, p *project, file string) {
		loaded := p.Snapshot()
		for steps := int64(50_000); steps < 60e6; steps += steps/5 + 1 {
			p.Restore(loaded)
			expect(t, p.Run(t.Context(), 0, nil, steps).Status, guest.OutOfSteps)
			stack := p.must("where").Stack
			if len(stack) != 2 || stack[0].Line != 8 || stack[1].File != file || stack[1].Function != "spin" || stack[1].Line < 3 || stack[1].Line > 5 {
				t.Fatalf("after %d steps the stack is %+v", steps, stack)
			}
		}
	})
}

func TestOutcomesAndTraces(t *testing.T) {
	forEachEngine(t, func(t *testing.T, p *project, file string) {
		passed, passedTrace := p.run(1, encodeText("c"))
		a, aTrace := p.run(1, encodeText("a"))
		b, _ := p.run(1, encodeText("b"))
		rejected, _ := p.run(1, encodeText("no"))
		expect(t, []guest.Status{passed.Status, a.Status, b.Status, rejected.Status},
			[]guest.Status{guest.Passed, guest.Failed, guest.Failed, guest.Rejected})
		if len(aTrace) == 0 || slices.Equal(aTrace, passedTrace) || p.Interrupted() {
			t.Errorf("the traces are %x and %x, and the guest is interrupted: %v", aTrace, passedTrace, p.Interrupted())
		}

		// A second load puts the same code at other addresses.
		p.load(file)
		again, trace := p.run(1, encodeText("a"))
		expect(t, trace, aTrace)
		expect(t, again.Key, a.Key)
	})
}

func TestGarbageIsCollectedAndExhaustionIsALimit(t *testing.T) {
	forEachEngine(t, func(t *testing.T, p *project, _ string) {
		initialSize := p.MemorySize()
		for range 2000 { // 200 MB of garbage
			if outcome := p.Run(t.Context(), 1, nil, maxSteps); outcome.Status != guest.Passed {
				t.Fatalf("%+v", outcome)
			}
		}
		if size := p.MemorySize(); size > initialSize+20<<20 {
			t.Errorf("the memory has grown from %d to %d bytes", initialSize, size)
		}
		outcome := p.Run(t.Context(), 2, nil, maxSteps)
		expect(t, outcome.Status, guest.Trapped)
		expect(t, outcome.Limit, "memory")
	})
}
