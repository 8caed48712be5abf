package goguest_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/go-python/gpython/py"
	_ "github.com/go-python/gpython/stdlib"

	"github.com/chef-symex/chef/chef/guest"
	"github.com/chef-symex/chef/chef/input"
)

func TestPythonRequests(t *testing.T) {
	p := boot(t, gPython, map[string]string{"a_test.py": "\uFEFF" + strings.ReplaceAll(`import chef
class Bad(ValueError): pass
def inner(s):
    if s == "ok": raise KeyError(s)
    raise Bad("bad " + s)
    pass
@chef.example("\x00\U0001F600'", -3, [(True, None)], inner)
@chef.given(chef.text(), chef.integers(-5, 5), chef.lists(chef.tuples(chef.booleans(), chef.none() | chef.just(1.0))), chef.sampled_from([inner]))
def test_values(s, n, l, f): pass
@chef.given(s=chef.text())
@chef.allow(LookupError)
def test_nested(unused=1, s=""):
    inner(s)
@chef.given
def test_panic(n: int, rest: "tuple[str, list[bool]]"):
    try:
        str(Exception())
    except BaseException:
        pass
@chef.given(chef.text())
def test_echo(s):
    raise Bad(len(s), s == "\x7f\x80\u2028\\")
@chef.given(chef.text())
def test_deep(s):
    test_deep(s)`, "\n", "\r\n")})
	expect(t, p.load("a_test.py").Tests[0], declared{
		"test_values", []string{"s", "n", "l", "f"}, [][]string{{`"\x00😀'"`, "-3", "[(True, None)]", "inner"}},
	})
	expect(t, p.must("describe", "2").Args, []string{"0", "('', [])"})
	expect(t, p.must("call", "1", "'ok'").Outcome, "passed")
	expect(t, p.serve(encodeText("é"), "run", "1"), reply{
		Outcome: "failed", Type: "Bad", Message: "bad é", Stack: []frame{{"a_test.py", 13, "test_nested"}, {"a_test.py", 5, "inner"}},
	})
	literal := p.serve(encodeText("\x7f\u0080\u2028\\"), "describe", "3").Args[0]
	expect(t, p.must("call", "3", literal).Message, "(4, True)")
	expectContains(t, p.serve(nil, "call", "3", "nowhere").Error, "cannot evaluate nowhere")

	crash := p.must("run", "2")
	expect(t, crash.Crash, true)
	expect(t, crash.Stack, []frame{{"a_test.py", 17, "test_panic"}})
	expect(t, p.Run(t.Context(), 2, nil, maxSteps).Status, guest.Failed)
	expect(t, p.Run(t.Context(), 4, nil, maxSteps).Limit, "Go stack")
	expect(t, p.Run(t.Context(), 0, input.Input{1, 'a'}, maxSteps).Status, guest.Passed)
}

func TestPythonGapsAreUnsupported(t *testing.T) {
	cases := []struct{ statement, outcome, words string }{
		{"s.lower()", "unsupported", "str.lower"},
		{"str.lower(s)", "unsupported", "str.lower"},
		{"[].pop()", "unsupported", "list.pop"},
		{"reversed(s)", "unsupported", "built-in reversed"},
		{"import re", "unsupported", "module re"},
		{"import os.path", "unsupported", "module os.path"},
		{"from math import isclose", "unsupported", "math.isclose"},
		{"import modern", "unsupported", "modern.py:1"},
		{"C().__class__", "unsupported", "object.__class__"},
		{"C.__name__", "unsupported", "type.__name__"},
		{"bool(s)", "unsupported", "'bool'"},
		{"x = {1: 2}", "unsupported", "string keys"},
		{"try: s.lower()\n    except Exception: raise ValueError()", "unsupported", "str.lower"},
		{"try: s.lower()\n    except Exception: pass", "passed", ""},
		{"s.lowr()", "failed", "lowr"},
		{"C().lower()", "failed", "lower"},
		{"revresed(s)", "failed", "revresed"},
		{"import nowhere", "failed", "nowhere"},
		{"raise NotImplementedError('FIXME')", "failed", "FIXME"},
	}
	source := "import chef\nclass C: pass\n"
	for i, c := range cases {
		source += fmt.Sprintf("@chef.given\ndef test_%d(s: str):\n    %s\n", i, c.statement)
	}
	p := boot(t, gPython, map[string]string{
		"a_test.py": source, "modern.py": "x = f'{1}'\n", "b_test.py": "import chef\nchef.binary()\n", "c_test.py": "import typing\n",
	})
	p.load("a_test.py")
	for i, c := range cases {
		t.Run(c.statement, func(t *testing.T) {
			result := p.must("run", fmt.Sprint(i))
			expect(t, result.Outcome, c.outcome)
			expectContains(t, result.Message, c.words)
			expect(t, strings.Contains(result.Message, "--engine cpython"), c.outcome == "unsupported")
		})
	}
	for file, location := range map[string]string{"modern.py": "modern.py:1", "b_test.py": "b_test.py:2", "c_test.py": "c_test.py:1"} {
		expectContains(t, p.serve(nil, "load", p.dir+"/"+file).Error, location, "--engine cpython")
	}
}

func TestPythonRfindAgreesWithGo(t *testing.T) {
	p := boot(t, gPython, map[string]string{"a_test.py": `import chef
@chef.given
def test(s: str, part: str, start: int, end: int):
    raise ValueError(s.rfind(part, start, end))`})
	p.load("a_test.py")
	const s = "abab."
	for _, part := range []string{"", "a", "ab", "x"} {
		for start := -6; start <= 6; start += 2 {
			for end := -6; end <= 6; end += 3 {
				from, to := start, min(end, len(s))
				if start < 0 {
					from = max(0, start+len(s))
				}
				if end < 0 {
					to = max(0, end+len(s))
				}
				expected := -1
				if from <= to && strings.Contains(s[from:to], part) {
					expected = from + strings.LastIndex(s[from:to], part)
				}
				// With é for a, formatFrames still count characters.
				quote := func(s string) string { return "'" + strings.ReplaceAll(s, "a", "é") + "'" }
				expect(t, p.must("call", "0", quote(s), quote(part), fmt.Sprint(start), fmt.Sprint(end)).Message, fmt.Sprint(expected))
			}
		}
	}
}

func TestPythonCheck(t *testing.T) {
	p := boot(t, gPython, map[string]string{
		"m.py": "def f(s, n: int, unused=1):\n    yield 1\n    yield s[n]\n",
		"s.py": "import sys\nclass Usage(Exception): pass\nif len(sys.argv) < 2: raise Usage()\nif sys.argv[1] == 'x': raise SystemExit(2)\nprint(int(sys.stdin.read()) + 1)\n",
	})
	expectContains(t, p.serve(nil, "check", "m:f", "", p.dir).Error, "parameter s")
	expect(t, p.must("check", "m:f", "arg=text", p.dir).Tests[0].Parameters, []string{"s", "n"})
	expect(t, p.must("run", "0").Type, "IndexError")
	expect(t, p.must("call", "0", "'a'", "0").Outcome, "passed")
	p.must("check", "m:f", "arg=text\nallow=LookupError", p.dir)
	expect(t, p.must("run", "0").Outcome, "passed")

	p.must("check", p.dir+"/s.py", "allow=Usage")
	for _, c := range [][3]string{{"['x']", "''", "passed"}, {"[]", "''", "passed"}, {"['y']", "'41'", "passed"}, {"['y']", "'z'", "failed"}} {
		expect(t, p.must("call", "0", c[0], c[1]).Outcome, c[2])
	}
	expect(t, string(p.Host.Stdout().Bytes), "42\n")
}

func TestPython_AgreesWithStock(t *testing.T) {
	const program = `def f(s):
    counts = {}
    for word in s.split():
        counts[word] = counts.get(word, 0) + 1
    words = sorted([k + str(v) for k, v in counts.items()])
    return repr([words, len(set(s) ^ {"a", 1}), s.find("b"), "é" in s, s[1:3], s[::-1], len(s) * 2**62 - 1])
`
	p := boot(t, gPython, map[string]string{
		"m.py": program, "a_test.py": "import chef, m\n@chef.given\ndef test(s: str):\n    raise ValueError(m.f(s))\n",
	})
	p.load("a_test.py")
	code, err := py.Compile(program, "m.py", py.ExecMode, 0, true)
	must(t, err)
	stock, err := py.RunCode(py.NewContext(py.ContextOpts{}), code, "m.py", "m")
	must(t, err)
	for _, s := range []string{"", "a b a", "éb 😀", "xyz"} {
		expected, err := stock.Call("f", py.Tuple{py.String(s)}, nil)
		must(t, err)
		expect(t, p.serve(encodeText(s), "run", "0").Message, string(expected.(py.String)))
	}
}

func TestPythonDerivedExceptions(t *testing.T) {
	p := boot(t, gPython, map[string]string{"a_test.py": `import chef
class Base(KeyError):
    code = 0
class Derived(Base, ValueError):
    def __init__(self, code):
        self.code = code
    def __str__(self):
        return "code " + str(self.code)
@chef.given
def test(n: int):
    try:
        raise Derived(n)
    except TypeError:
        pass
    except LookupError as e:
        raise Base(str(e) + str(Base()))`})
	p.load("a_test.py")
	result := p.must("call", "0", "7")
	expect(t, result.Type+": "+result.Message, "Base: code 7")
}

func TestPython_ReportsLimits(t *testing.T) {
	p := boot(t, gPython, map[string]string{"a_test.py": `import chef, os
@chef.given(chef.text(max_size=80))
def test_run(code):
    eval(code, globals())`})
	p.load("a_test.py")
	for code, limit := range map[string]string{
		`os.listdir("/etc")`:      "a file outside the sandbox",
		`os.listdir("/etcetera")`: "",
		`open("/dev/urandom")`:    "a file outside the sandbox",
		`open("/other")`:          "",
	} {
		outcome, _ := p.run(0, encodeText(code))
		expect(t, []any{code, outcome.Status, outcome.Limit}, []any{code, guest.Failed, limit})
	}
}
