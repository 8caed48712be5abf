package puc_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/chef-symex/chef/chef/expr"
	"github.com/chef-symex/chef/chef/guest"
	"github.com/chef-symex/chef/chef/host"
	"github.com/chef-symex/chef/chef/input"
	"github.com/chef-symex/chef/chef/native"
	"github.com/chef-symex/chef/chef/vm"
	"github.com/chef-symex/chef/chef/wasm"
)

const probeTests = `local chef, probe = require "chef", require "probes"
chef.test("string", chef.string{max_size = 24}, function(s) probe("string", s) end)
chef.test("integer", chef.integer{-2^50, 2^50}, function(n) probe("integer", n) end)
chef.test("number", chef.number{-1/0, 1/0}, function(x) probe("number", x) end)
`

// probeCase is one value, as an input of a test above and as the arguments of the stock call.
type probeCase struct {
	test  int
	in    input.Input
	stock string
}

func getProbeCases() (cases []probeCase) {
	texts := []string{"", "a", "b", "ab", "ba", "12", " ", "-", "\x00", "\xff", "a\x00b", "(a)b", "Hello, World", "x", "e",
		"%5d", "%x", "0", "-0", " +12 ", "1.", ".5", "-1.25e2", "1e", "1e-400", "1e22", "3e23", "1e99999", "0x", "0xfF", "1x1",
		"-0x.8p1", "0x1ffffffffffffffff", "inf", "-Infinity", "nan", "1 2", "1\x002", "9007199254740993", "0.1234567890123456789",
		"9223372036854775807", "9223372036854775808", "-9223372036854775808", "92233720368547758070", "'a'..ab", "7\nb"}
	random := rand.New(rand.NewPCG(1, 2))
	for i := range 24 {
		alphabet := []string{"0019.e-+x ", "aab1 %-]\x00\xff"}[i%2]
		word := make([]byte, 1+random.IntN(5))
		for j := range word {
			word[j] = alphabet[random.IntN(len(alphabet))]
		}
		texts = append(texts, string(word))
	}
	for _, s := range texts {
		var escaped strings.Builder
		for _, b := range []byte(s) {
			fmt.Fprintf(&escaped, `\%03d`, b)
		}
		cases = append(cases, probeCase{0, encodeText(s), fmt.Sprintf(`"string", "%s"`, &escaped)})
	}
	for _, n := range []int64{0, 1, 3, 4, 5, 9, 10, 16, 255, 256, 260, 1000, -1, -3, -48, 1 << 31, 1<<32 + 1, 1 << 40, 1e14, -1e15} {
		cases = append(cases, probeCase{1, input.Input{uint64(n + 1<<50)}, fmt.Sprintf(`"integer", %d`, n)})
	}
	ordered := func(x float64) int64 {
		bits := int64(math.Float64bits(x))
		return bits ^ bits>>63&math.MaxInt64
	}
	for _, x := range []float64{0, math.Copysign(0, -1), 0.5, 2, -6, 255, 1.5e-7, 1e15, 1 << 53, 1 << 63, -1e300, math.Inf(1)} {
		literal := strings.NewReplacer("+Inf", "1/0", "-0e+00", "-1/(1/0)").Replace(strconv.FormatFloat(x, 'e', -1, 64))
		cases = append(cases, probeCase{2, input.Input{uint64(ordered(x) - ordered(math.Inf(-1)))}, `"number", ` + literal})
	}
	return cases
}

// pinnedPath follows the pool's model and learns nothing from a branch, so every drawn value stays symbolic.
type pinnedPath struct{ *expr.Pool }

func (p pinnedPath) Simplify(id expr.ID) expr.ID                 { return id }
func (p pinnedPath) Refine(id expr.ID) expr.ID                   { return id }
func (p pinnedPath) Bounds(id expr.ID) expr.Span                 { return p.Node(id).Span }
func (p pinnedPath) Draw(index int, choice input.Choice) expr.ID { return p.Var(index, choice) }
func (p pinnedPath) Branch(cond expr.ID) bool                    { return p.Eval(cond) != 0 }
func (p pinnedPath) Prefer(cond expr.ID) bool                    { return p.Branch(cond) }
func (p pinnedPath) Assume(cond expr.ID) bool                    { return p.Branch(cond) }
func (p pinnedPath) Concretize(id expr.ID) uint64                { return p.Eval(id) }
func (p pinnedPath) Log([]uint64)                                {}

// newSymbolicRunner returns a function that runs a test on the VM with these flags, and returns what it prints.
func (l *lua) newSymbolicRunner(from *native.Snapshot, flags uint64) func(test int, in input.Input) (string, guest.Outcome) {
	pool := expr.NewPool()
	machine := vm.New(pool, pinnedPath{pool})
	instance, err := machine.Instantiate(l.program.Module, nil)
	if err != nil {
		l.t.Fatal(err)
	}
	run, _ := instance.Export(guest.ExportRun, wasm.KindFunc)
	return func(test int, in input.Input) (string, guest.Outcome) {
		pool.Reset()
		pool.SetModel(in)
		machine.Load(instance, from.GetMemory(), from.Globals, from.Host)
		machine.Start(run, uint64(test), flags)
		outcome := machine.Run(maxSteps)
		return evaluate(pool, machine.Host().Stdout()), outcome
	}
}

func evaluate(pool *expr.Pool, data host.Data) string {
	for i, id := range data.Symbols {
		if id != 0 {
			data.Bytes[i] = byte(pool.Eval(expr.ID(id)))
		}
	}
	return string(data.Bytes)
}

func readTestdata(t *testing.T, name string) string {
	t.Helper()
	content, err := os.ReadFile("testdata/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

func expectSameLines(t *testing.T, what, actual, expected string) {
	t.Helper()
	actualLines, expectedLines := strings.Split(actual, "\n"), strings.Split(expected, "\n")
	if len(actualLines) != len(expectedLines) {
		t.Errorf("%s printed\n%q\nand stock Lua\n%q", what, actual, expected)
		return
	}
	for i, line := range actualLines {
		if line != expectedLines[i] {
			t.Errorf("%s printed\n%q\nand stock Lua\n%q", what, line, expectedLines[i])
		}
	}
}

func TestOperationsAgreeWithStock(t *testing.T) {
	const separator = "end of the case\n"
	cases := getProbeCases()
	script := `local probe = require "probes"` + "\n"
	for _, c := range cases {
		script += fmt.Sprintf("probe(%s) io.write(%q)\n", c.stock, separator)
	}
	files := map[string]string{
		"probes.lua": readTestdata(t, "probes.lua"), "stock.lua": script,
		// The VM ends at the outcome, before the driver flushes.
		"a_test.lua": strings.ReplaceAll(probeTests, ") end)", ") io.stdout:flush() end)"),
	}
	forEachVersion(t, files, func(t *testing.T, l *lua) {
		expected := strings.Split(l.runOnStock("stock.lua"), separator)
		l.load("a_test.lua")
		runSymbolically := l.newSymbolicRunner(l.Snapshot(), guest.Optimize)
		for i, c := range cases {
			l.Host.ClearOutput()
			concrete := l.Run(t.Context(), c.test, c.in, maxSteps)
			expectSameLines(t, "wazero, on "+c.stock, string(l.Host.Stdout().Bytes), expected[i])
			printed, symbolic := runSymbolically(c.test, c.in)
			expectSameLines(t, "the VM, on "+c.stock, printed, expected[i])
			if concrete.Status != guest.Passed || symbolic.Status != guest.Passed {
				t.Errorf("%s ended in %+v on wazero, and in %+v on the VM", c.stock, concrete, symbolic)
			}
		}
	})
}

func TestSystemAgreesWithStock(t *testing.T) {
	forEachVersion(t, map[string]string{"system.lua": readTestdata(t, "system.lua")}, func(t *testing.T, l *lua) {
		l.load("system.lua")
		expectSameLines(t, "the image", string(l.Host.Stdout().Bytes), l.runOnStock("system.lua"))
	})
}
