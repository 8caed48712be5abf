package cpython_test

import (
	"bytes"
	"context"
	"encoding/json"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"unicode/utf8"

	"github.com/chef-symex/chef/chef/guest"
	"github.com/chef-symex/chef/chef/host"
	"github.com/chef-symex/chef/chef/input"
	"github.com/chef-symex/chef/chef/native"
	"github.com/chef-symex/chef/internal/cache"
	"github.com/chef-symex/chef/internal/fetch"
	"github.com/chef-symex/chef/interp/image"
	"github.com/chef-symex/chef/interp/python/cpython"
)

type frame struct {
	File     string
	Line     int
	Function string
	Role     string
}

// reply has the fields of every kind of reply.
type reply struct {
	Error string
	Tests []struct {
		Name       string
		Parameters []string
		Examples   [][]string
		Error      string
		NeedsSetUp bool `json:"needs_set_up"`
	}
	Args                   []string
	Outcome, Type, Message string
	Stack                  []frame
}

type compiled struct {
	*native.Program
	library string
}

var compiledImage = sync.OnceValues(func() (compiled, error) {
	built, err := image.Ensure(context.Background(), cpython.Recipe(), os.Stderr)
	if err != nil {
		return compiled{}, err
	}
	module, err := os.ReadFile(built.Module)
	if err != nil {
		return compiled{}, err
	}
	program, err := native.Compile(context.Background(), module, must(cache.Path("wazero")))
	return compiled{program, built.Library}, err
})

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// driver is a booted image that sees one directory.
type driver struct {
	*native.Instance
	t    testing.TB
	root string
	last guest.Outcome
}

func bootDriver(t testing.TB, directory string, more ...host.Mount) *driver {
	t.Helper()
	return bootDriverWith(t, directory, func(config host.Config) *host.State {
		config.Mounts = append(more, config.Mounts...)
		return host.New(config)
	})
}

func bootDriverWith(t testing.TB, directory string, createHost func(host.Config) *host.State) *driver {
	t.Helper()
	program, project := must(compiledImage()), host.NewMount(must(filepath.Abs(directory)))
	instance := must(program.Boot(t.Context(), createHost(host.Config{
		Mounts:      []host.Mount{project, {Guest: "/chef/lib", Host: program.library}},
		Substitutes: []host.Mount{{Guest: image.GuestTimeZones, Host: filepath.Join(program.library, image.TimeZoneDirName)}},
		Env:         []string{"PWD=" + project.Guest},
	})))
	t.Cleanup(func() { _ = instance.Close() })
	return &driver{Instance: instance, t: t, root: project.Guest}
}

type tree map[string]string

func (files tree) write(t testing.TB) string {
	directory := filepath.Join(t.TempDir(), "my café")
	for name, text := range files {
		path := filepath.Join(directory, name)
		must(0, os.MkdirAll(filepath.Dir(path), 0o777))
		must(0, os.WriteFile(path, []byte(text), 0o666))
	}
	return directory
}

func (d *driver) request(in input.Input, request ...string) (response reply) {
	d.t.Helper()
	var text []byte
	text, d.last = d.Serve(d.t.Context(), in, 0, request...)
	if err := json.Unmarshal(text, &response); err != nil || !utf8.Valid(text) {
		d.t.Fatalf("%q: reply %q, %+v, stderr %s", request, text, d.last, d.Host.Stderr().Bytes)
	}
	return response
}

func (d *driver) load(file string) reply {
	d.t.Helper()
	response := d.request(nil, "load", d.root+"/"+file, d.root)
	if response.Error != "" {
		d.t.Fatal(response.Error)
	}
	return response
}

func loadSource(t testing.TB, source string) *driver {
	t.Helper()
	d := bootDriver(t, tree{"a_test.py": "import chef\n" + source}.write(t))
	d.load("a_test.py")
	return d
}

func expect[T any](t testing.TB, what string, actual, expected T) {
	t.Helper()
	if !reflect.DeepEqual(actual, expected) {
		t.Errorf("%s:\n     got %+v\nexpected %+v", what, actual, expected)
	}
}

func randomInput(random *rand.Rand) input.Input {
	const infinity = 0x7ff << 52
	edges := []uint64{0, math.MaxUint64, 1 << 63, 1<<63 - 1, 1<<63 + infinity, 1<<63 - 1 - infinity}
	in := make(input.Input, 400)
	for i := range in {
		in[i] = random.Uint64() >> random.IntN(64)
		if random.IntN(4) == 0 {
			in[i] = edges[random.IntN(len(edges))]
		}
	}
	return in
}

// Drawn values, their literals on the image, and their literals on stock CPython all give one result.
func TestDriverAgreesWithStock(t *testing.T) {
	statuses := map[string]guest.Status{"passed": guest.Passed, "rejected": guest.Rejected, "failed": guest.Failed}
	for _, module := range []string{"values_test", "failures_test"} {
		d, random := bootDriver(t, "testdata/driver"), rand.New(rand.NewPCG(1, 2))
		var calls [][]string
		var results []reply
		tests := d.load(module + ".py").Tests
		loaded := d.Snapshot()
		for index, test := range tests {
			d.Restore(loaded)
			if test.NeedsSetUp {
				expect(t, test.Name+": set-up", d.request(nil, "set_up", strconv.Itoa(index)).Error, "")
			}
			before := len(calls)
			for range 50 {
				in, number := randomInput(random), strconv.Itoa(index)
				result := d.request(in, "run", number)
				served, drawn := d.last, slices.Clone(d.Tape.Drawn)
				ran := d.Run(t.Context(), index, in, 0)
				expect(t, test.Name+": status", ran.Status, statuses[result.Outcome])
				expect(t, test.Name+": key", ran.Key, served.Key)
				if result.Error != "" || result.Type == "AssertionError" {
					t.Fatalf("%s: %+v", test.Name, result)
				}
				if result.Outcome == "rejected" && test.Name == "test_collections" {
					continue // The draws gave no dict of the least size.
				}
				literals := d.request(in, "describe", number).Args
				expect(t, test.Name+": draws", d.Tape.Drawn, drawn)
				expect(t, test.Name+": call", d.request(nil, append([]string{"call", number}, literals...)...), result)
				for i := range result.Stack {
					result.Stack[i].File, result.Stack[i].Role = "", ""
				}
				calls, results = append(calls, append([]string{test.Name}, literals...)), append(results, result)
			}
			if len(calls) < before+10 {
				t.Errorf("%s: only %d inputs were valid", test.Name, len(calls)-before)
			}
		}
		for i, expected := range callOnStock(t, module, calls) {
			expect(t, strings.Join(calls[i], " "), results[i], expected)
		}
	}
}

func callOnStock(t *testing.T, module string, calls [][]string) (results []reply) {
	python := exec.CommandContext(t.Context(), must(fetch.Tool(t.Context(), fetch.Python, os.Stderr)),
		"-B", "-X", "utf8", "testdata/driver/oracle.py", module)
	python.Env = append(os.Environ(), "PYTHONPATH="+must(filepath.Abs("../../../symapi/python")))
	python.Stdin, python.Stderr = bytes.NewReader(must(json.Marshal(calls))), os.Stderr
	must(0, json.Unmarshal(must(python.Output()), &results))
	expect(t, "results", len(results), len(calls))
	return results
}

func TestDriverLeaksNothing(t *testing.T) {
	d, random := bootDriver(t, "testdata/driver"), rand.New(rand.NewPCG(3, 4))
	tests := d.load("values_test.py").Tests
	round := func(runs int) int {
		for i := range runs {
			d.Run(t.Context(), i%len(tests), randomInput(random), 0)
		}
		return d.MemorySize()
	}
	if before, after := round(1000), round(5000); after > before+1<<20 {
		t.Errorf("memory grew from %d to %d bytes", before, after)
	}
}

func TestDriverListsTests(t *testing.T) {
	d := bootDriver(t, tree{"a_test.py": `import chef, collections, decimal
@chef.example(b"\0", y=float("-inf"))
@chef.given(y=chef.floats(), x=chef.binary())
@chef.example([{2, 1}, decimal.Decimal(1)], collections.OrderedDict(a=1))
def test_z(x, y): pass
def test_plain(): pass
@chef.given
def test_a(s: str, b: bytes, i: int, f: float, o: bool | None, l: list[int]): pass
`}.write(t))
	tests := d.load("a_test.py").Tests
	expect(t, "count", len(tests), 2)
	expect(t, "names", []string{tests[0].Name, tests[1].Name}, []string{"test_z", "test_a"})
	expect(t, "parameters", tests[0].Parameters, []string{"x", "y"})
	expect(t, "examples", tests[0].Examples, [][]string{
		{`b'\x00'`, "float('-inf')"},
		{"[{1, 2}, decimal.Decimal('1')]", "collections.OrderedDict({'a': 1})"},
	})
	expect(t, "simplest input", d.request(nil, "describe", "1").Args, []string{"''", "b''", "0", "0.0", "None", "[]"})
	for expected, request := range map[string][]string{
		"there is no test 2":     {"run", "2"},
		"unknown request":        {"dance"},
		"takes 2 arguments":      {"call", "0", "1"},
		"cannot evaluate Gone.A": {"call", "0", "1", "Gone.A"},
		"cannot evaluate (":      {"call", "0", "1", "("},
	} {
		if actual := d.request(nil, request...).Error; !strings.Contains(actual, expected) {
			t.Errorf("%q: got %q, expected %q", request, actual, expected)
		}
	}
}

func TestDriverExplainsLoadErrors(t *testing.T) {
	given := func(strategies string) string { return "@chef.given(" + strategies + ")\ndef test(x): pass" }
	for source, expected := range map[string]string{
		"def f(:":                             "a_test.py:2: SyntaxError: invalid syntax",
		"x = '\x00'":                          "a_test.py: SyntaxError: source code string cannot contain null bytes",
		"import bad":                          "bad.py:2: SyntaxError: '(' was never closed (reached from a_test.py:2)",
		"import needy":                        "needy.py:1: cannot import absent: no such module",
		"import fast":                         "fast/__init__.py:2: cannot import fast._core: it needs a C extension",
		"import curses":                       "cannot import curses: it needs a C extension",
		"1 / 0":                               "a_test.py:2: ZeroDivisionError: division by zero",
		"exit(4)":                             "SystemExit: 4",
		given("chef.integers(3, 1)"):          "a_test.py:2: ValueError: min_value=3 is above max_value=1",
		given("chef.floats(0.0, -0.0)"):       "min_value=0.0 is above max_value=-0.0",
		given("chef.text(max_size='3')"):      "max_size must be of type int, not str",
		given("chef.text(['ab'])"):            "alphabet must hold single characters",
		given("chef.text"):                    "call it, as in chef.text()",
		given("chef.sampled_from({1})"):       "needs an ordered collection",
		given("chef.binary(max_size=10**12)"): "a_test.py:2: ValueError: max_size=1000000000000 is above the limit of 2,097,152",
		given("chef.lists(chef.binary(max_size=10**6))"): "a_test.py:2: its inputs take up to 16,000,017 values",
		given("chef.none(), chef.none()"):                "2 positional strategies for 1 parameters",
		given("y=chef.none()"):                           "names 'y', which is not a parameter",
		given(""):                                        "parameter 'x' has no strategy, and no fixture has that name",
		"@chef.example(1, 2)\n" + given("x=N"):           "needs one value for each of (x)",
		"@chef.allow('E')\n" + given("N"):                "allow needs exception classes",
		"@chef.allow(OSError)\ndef f(x): pass":           "it lacks @chef.given",
		"@chef.given(N)\ndef f(x): yield":                "cannot be a generator",
		"@chef.given\ndef f(x: type(len)): pass":         "Chef has no strategy for builtin_function_or_method",
		"@chef.given\ndef f(x: 'Gone'): pass":            "name 'Gone' is not defined",
		"chef.dictionaries(chef.lists(N), N)":            "keys must be hashable",
	} {
		d := bootDriver(t, tree{
			"a_test.py":        "import chef; N = chef.none()\n" + source,
			"bad.py":           "\nx = (",
			"needy.py":         "import absent",
			"fast/__init__.py": "try:\n from . import _core\nexcept ImportError: raise",

			"fast/_core.cpython-313-x86_64-linux-gnu.so": "",
		}.write(t))
		response := d.request(nil, "load", d.root+"/a_test.py")
		actual := response.Error
		for _, test := range response.Tests {
			actual += test.Error
			if test.NeedsSetUp {
				actual += d.request(nil, "set_up", "0").Error
			}
		}
		if !strings.Contains(actual, expected) {
			t.Errorf("%q:\n     got %q\nwant %q", source, actual, expected)
		}
		_ = d.Close()
	}
}

func TestDriverImportsAsPytestDoes(t *testing.T) {
	d := bootDriver(t, tree{
		"tests/pkg/__init__.py": "",
		"tests/pkg/latin.py":    "# coding: latin-1\nWORD = '\xe9'\n",
		"tests/sibling.py":      "",
		"tests/pkg/a_test.py": "\ufeffimport chef, os, sys, sibling\r\nfrom .latin import WORD\r\n" +
			"@chef.given(chef.none())\r\ndef test(x):\r\n" +
			"    raise ValueError(' '.join([__name__, WORD, repr(sys.stdin.read()), os.getcwd(), *sys.path]))\r\n",
	}.write(t))
	d.request(nil, "load", d.root+"/tests/pkg/a_test.py", d.root+"/site-packages", d.root+"/src")
	result := d.request(nil, "run", "0")
	expect(t, "message", strings.ReplaceAll(result.Message, d.root, "."), "pkg.a_test é '' . ./tests ./src /chef/lib ./site-packages")
	expect(t, "stack", result.Stack, []frame{{d.root + "/tests/pkg/a_test.py", 5, "test", ""}})
}

func TestDriverDetectsAnEditOfTheSameSizeAndTime(t *testing.T) {
	directory, cache := tree{"a_test.py": "import edited", "edited.py": "raise KeyError(1)"}.write(t), t.TempDir()
	load := func() (message string, saved bool) {
		d := bootDriver(t, directory, host.Mount{Guest: "/chef/cache", Host: cache})
		return d.request(nil, "load", d.root+"/a_test.py").Error, must(d.Host.Save("/chef/cache", cache))
	}
	first, saved := load()
	expect(t, "bytecode saved", saved, true)
	again, saved := load()
	expect(t, "bytecode saved again", saved, false)
	expect(t, "cached message", again, first)

	path := filepath.Join(directory, "edited.py")
	when := must(os.Stat(path)).ModTime()
	must(0, os.WriteFile(path, []byte("raise KeyError(2)"), 0o666))
	must(0, os.Chtimes(path, when, when))
	edited, _ := load()
	expect(t, "edited message", edited, strings.Replace(first, "KeyError: 1", "KeyError: 2", 1))
}

func TestDriverKeysFailuresByTypeAndLocation(t *testing.T) {
	d := loadSource(t, `
def leaf(): return [len(str(n)) for n in range(2)]
def ping(): leaf(); pong()
def pong(): leaf(); ping()
def other(): other()
def pad(depth, then): return pad(depth - 1, then) if depth else then()
def throw(error): raise error
@chef.given(chef.integers(0, 5), chef.integers(0, 9))
def test(case, depth):
    if case == 5: raise KeyError
    pad(depth, [ping, pong, other, lambda: throw(KeyError(depth)), lambda: throw(OSError("x" * 10**5))][case])
`)
	var keys []uint64
	for kind := range uint64(6) {
		keys = append(keys, d.Run(t.Context(), 0, input.Input{kind, 0}, 0).Key)
		for depth := range uint64(10) {
			result := d.request(input.Input{kind, depth}, "run", "0")
			expect(t, "key at another depth", d.last.Key, keys[kind])
			if len(result.Stack) > 20 || len(result.Message) > 2000 || d.last.Limit != "" {
				t.Errorf("case %d: %d frames, %d bytes, limit %q", kind, len(result.Stack), len(result.Message), d.last.Limit)
			}
		}
	}
	expect(t, "key of a cycle entered elsewhere", keys[1], keys[0])
	expect(t, "distinct keys", len(slices.Compact(slices.Sorted(slices.Values(keys)))), 5)
}

func TestDriverReportsWhereARunStopped(t *testing.T) {
	d := loadSource(t, `def spin(depth):
    if depth: spin(depth - 1)
    while True: [str(n) * 99 for n in range(9)]
@chef.given(chef.integers(0, 200))
def test(depth): spin(depth)
`)
	file, loaded := d.root+"/a_test.py", d.Snapshot()
	for steps := int64(100_000); steps < 100_400; steps += 7 {
		d.Restore(loaded)
		expect(t, "status", d.Run(t.Context(), 0, nil, steps).Status, guest.OutOfSteps)
		expect(t, "stack", d.request(nil, "where").Stack, []frame{{file, 6, "test", ""}, {file, 4, "spin", ""}})
	}
	d.Restore(loaded)
	d.Run(t.Context(), 0, input.Input{200}, 100_000)
	stack := d.request(nil, "where").Stack
	expect(t, "depth", len(stack), 64)
	expect(t, "ends", []frame{stack[0], stack[63]}, []frame{{file, 6, "test", ""}, {file, 4, "spin", ""}})
}

func TestDriverMarksFramesOfFrameworksAndHelpers(t *testing.T) {
	d := bootDriver(t, tree{
		"hypothesis_tools.py": "def call(function): function()",
		"a_test.py": `import chef, _pytest.fixtures, hypothesis_tools, json
def fail(): raise ValueError
def work(value):
    while value.get("spin"): pass
    fail()
@chef.given(chef.text())
def test(text): _pytest.fixtures.call_fixture_func(lambda: hypothesis_tools.call(lambda: json.loads(text, object_hook=work)), None, {})
`,
	}.write(t))
	d.load("a_test.py")
	getRoles := func(stack []frame) (roles []string) {
		for _, f := range stack {
			roles = append(roles, f.Role)
		}
		return roles
	}
	outerRoles := []string{"", "library", "", "", "", "library", "library", "library", ""}
	expect(t, "roles of a failure", getRoles(d.request(nil, "call", "0", "'{}'").Stack), append(outerRoles, "helper"))

	expect(t, "error", d.request(nil, "bind", "0", `'{"spin": 1}'`).Error, "")
	expect(t, "status", d.Run(t.Context(), 0, nil, 1_000_000).Status, guest.OutOfSteps)
	expect(t, "draws", len(d.Tape.Drawn), 0)
	expect(t, "roles of a hang", getRoles(d.request(nil, "where").Stack), outerRoles)
}

func TestDriverChecks(t *testing.T) {
	directory := tree{
		"lib.py": `import json
def typed(text: str, count: int = 1): return json.loads(text)[count]
def lazy(data, flag): yield data[0]
`,
		"tool.py": `import sys
class Usage(Exception): pass
assert __name__ == "__main__" and "seen" not in globals()
seen = True
if not sys.argv[1:]: sys.exit(2)
if sys.argv[1] == "own": raise Usage
raise ValueError(ascii(sys.stdin.buffer.read() if sys.argv[1] == "raw" else sys.stdin.readlines()))
`,
		"needy.py":  "import absent",
		"closer.py": "import sys\nwith sys.stdout as out: print(input(), file=out)\nsys.stderr.write('')\nsys.stderr.detach()",
	}.write(t)
	for _, c := range []struct {
		target, spec string
		args         []string
		expected     string
	}{
		{"lib:typed", "", []string{"'['", "0"}, "text count: failed json.decoder.JSONDecodeError"},
		{"lib:typed", "allow=json.JSONDecodeError", []string{"'['", "0"}, "text count: passed"},
		{"lib:lazy", "arg=bytes\narg=bool", []string{"b''", "True"}, "data flag: failed IndexError"},
		{"zlib:decompress", "arg=bytes\nallow=zlib.error", []string{"b''"}, "data: passed"},
		{"/tool.py", "", []string{"[]", "b''"}, "argv stdin: passed"},
		{"/tool.py", "", []string{"['own']", "b''"}, "failed Usage"},
		{"/tool.py", "allow=Usage", []string{"['own']", "b''"}, "passed"},
		{"/tool.py", "", []string{"['raw']", `b'\xff'`}, `failed ValueError b'\xff'`},
		{"/tool.py", "", []string{"['text']", `b'a\r\n\xff'`}, `failed ValueError ['a\r\n', '\udcff']`},
		{"/closer.py", "", []string{"[]", "b'line'"}, "passed"},
		{"/needy.py", "", []string{"[]", "b''", "{}"}, "unsupported  needy.py:1: cannot import absent"},
		{"lib:lazy", "", nil, "parameter 'data' of lazy: it has neither a strategy nor an annotation; name its kind"},
		{"lib:lazy", "arg=string", nil, `or an annotation such as list[decimal.Decimal], not 'string'`},
		{"lib:lazy", "arg=data=list[decimal.Decimal]\narg=gone=int", nil, "--arg names 'gone'"},
		{"lib:gone", "", nil, "lib has no function gone"},
		{"gone:f", "", nil, "cannot import gone"},
		{"lib:typed", "allow=json.Gone", nil, "--allow json.Gone: no such exception class"},
		{"lib:typed", "max-size=-1", nil, "--max-size needs a number"},
		{"/gone.py", "", nil, "gone.py: no such file"},
	} {
		d := bootDriver(t, directory)
		response := d.request(nil, "check", strings.Replace(c.target, "/", d.root+"/", 1), c.spec, d.root)
		actual := response.Error
		for i := 0; response.Error == "" && i < 2; i++ { // The second run must not see the first.
			result := d.request(nil, append([]string{"call", "0"}, c.args...)...)
			actual = strings.Join(response.Tests[0].Parameters, " ") + ": " + result.Outcome + " " + result.Type + " " + result.Message
		}
		if !strings.Contains(actual, c.expected) {
			t.Errorf("%s %q:\n     got %q\nwant %q", c.target, c.spec, actual, c.expected)
		}
		_ = d.Close()
	}

	d := bootDriver(t, directory)
	d.request(nil, "check", d.root+"/tool.py", "args=1\narg-size=2\nstdin-size=3")
	largest := input.Input{1, 0, 2, 0, 'a', 3, 'x', 'y', 'z'}
	expect(t, "largest input", d.request(largest, "describe", "0").Args, []string{`['\x01a']`, "b'xyz'"})
	expect(t, "draws", len(d.Tape.Drawn), len(largest))
}

func BenchmarkDriverRun(b *testing.B) {
	for name, body := range map[string]string{"passed": "pass", "failed": "raise KeyError"} {
		b.Run(name, func(b *testing.B) {
			d, in := loadSource(b, "@chef.given(chef.text())\ndef test(text): "+body), input.Input{0, 3, 'a', 'b', 'c'}
			var outcome guest.Outcome
			for b.Loop() {
				outcome = d.Run(b.Context(), 0, in, 0)
			}
			b.ReportMetric(float64(outcome.Steps), "steps/op")
		})
	}
}

func BenchmarkDriverDraw(b *testing.B) {
	const prelude = "import dataclasses\nfrom hypothesis import given, strategies as st\n" +
		"@dataclasses.dataclass\nclass Point: x: int\nwords = st.lists(st.text())\n"
	composite := func(strategy string) string { return "st.composite(lambda draw: draw(" + strategy + "))()" }
	for name, strategy := range map[string]string{
		"plan":               "st.integers(0, 9)",
		"map":                "st.integers(0, 9).map(lambda x: x)",
		"filter":             "st.integers(0, 9).filter(lambda x: True)",
		"recursive":          "st.recursive(st.none(), st.lists)",
		"composite_global":   composite("words"),
		"composite_integers": composite("st.integers(0, 9)"),
		"composite_wide":     composite("st.integers()"),
		"composite_booleans": composite("st.booleans()"),
		"composite_text":     composite("st.text()"),
		"composite_lists":    composite("st.lists(st.text())"),
		"composite_builds":   composite("st.builds(Point, st.integers(0, 9))"),
	} {
		b.Run(name, func(b *testing.B) {
			d := loadSource(b, prelude+"@given("+strategy+")\ndef test(value): pass")
			var outcome guest.Outcome
			for b.Loop() {
				outcome = d.Run(b.Context(), 0, nil, 0)
			}
			expect(b, "status", outcome.Status, guest.Passed)
			b.ReportMetric(float64(outcome.Steps), "steps/op")
		})
	}
}

func BenchmarkDriverStart(b *testing.B) {
	must(compiledImage())
	for b.Loop() {
		_ = loadSource(b, "@chef.given(chef.text())\ndef test(text): pass").Close()
	}
}
