package program_test

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/imports/wasi_snapshot_preview1"
	"github.com/tetratelabs/wazero/sys"

	"github.com/chef-symex/chef/chef"
	"github.com/chef-symex/chef/chef/guest"
	"github.com/chef-symex/chef/chef/input"
	"github.com/chef-symex/chef/chef/internal/seeded"
	"github.com/chef-symex/chef/chef/program"
	"github.com/chef-symex/chef/chef/program/programtest"
	"github.com/chef-symex/chef/cupa"
)

func requireNoError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// compileAndOpen compiles a program with a small stack, which makes a new instance cheap.
func compileAndOpen(t *testing.T, source string, flags ...string) (*program.Program, string) {
	file := filepath.Join(t.TempDir(), "program.wasm")
	requireNoError(t, programtest.Compile(t.Context(), source, file, append(flags, "-Wl,-z,stack-size=16384")...))
	p, err := program.Open(t.Context(), program.Source{File: file})
	requireNoError(t, err)
	t.Cleanup(func() { requireNoError(t, p.Close()) })
	return p, file
}

func exhaust(t *testing.T, p *program.Program, options program.Options) *chef.Result {
	t.Helper()
	options.Time = time.Minute
	result, err := p.Explore(t.Context(), options)
	requireNoError(t, err)
	if !result.Exhausted {
		t.Fatalf("not exhausted: %s, %v", result.Reason, result.Gaps)
	}
	return result
}

func formatBehavior(end program.Ending) string {
	return fmt.Sprintf("%q %q %d %s", end.Stdout, end.Stderr, end.Key, end.Trap)
}

// newStockRunner returns a function that runs a module on wazero with wazero's own WASI, and no code of ours.
func newStockRunner(t *testing.T, file string) func(program.Input) string {
	runtime := wazero.NewRuntime(t.Context())
	t.Cleanup(func() { _ = runtime.Close(t.Context()) })
	wasi_snapshot_preview1.MustInstantiate(t.Context(), runtime)
	binary, err := os.ReadFile(file)
	requireNoError(t, err)
	compiled, err := runtime.CompileModule(t.Context(), binary)
	requireNoError(t, err)
	return func(in program.Input) string {
		var stdout, stderr bytes.Buffer
		config := wazero.NewModuleConfig().WithName("").WithArgs(append([]string{"program"}, in.Args...)...).
			WithStdin(bytes.NewReader(in.Stdin)).WithStdout(&stdout).WithStderr(&stderr).WithRandSource(bytes.NewReader(nil))
		module, err := runtime.InstantiateModule(t.Context(), compiled, config)
		end := program.Ending{Stdout: stdout.Bytes(), Stderr: stderr.Bytes()}
		if exit, ok := errors.AsType[*sys.ExitError](err); ok {
			end.Key = uint64(exit.ExitCode())
		} else if err != nil {
			_, cause, _ := strings.Cut(err.Error(), "wasm error: ")
			end.Trap, _, _ = strings.Cut(cause, "\n")
		} else {
			requireNoError(t, module.Close(t.Context()))
		}
		return formatBehavior(end)
	}
}

func TestExplore_MatchesBruteForce(t *testing.T) {
	p, file := compileAndOpen(t, "testdata/options.c", "-O1", "-g")
	run := newStockRunner(t, file)
	argLists, stdins := [][]string{nil, {""}}, [][]byte{nil}
	const alphabet = "01234567"
	for _, first := range alphabet {
		argLists, stdins = append(argLists, []string{string(first)}), append(stdins, []byte{byte(first)})
		for _, second := range alphabet {
			argLists = append(argLists, []string{string(first) + string(second)})
		}
	}
	expected := map[string]bool{}
	for _, args := range argLists {
		for _, stdin := range stdins {
			expected[run(program.Input{Args: args, Stdin: stdin})] = true
		}
	}
	for name, runsFromStart := range map[string]bool{"exe": false, "dart": true} {
		actual := map[string]bool{}
		result := exhaust(t, p, program.Options{
			Args: 1, ArgSize: 2, StdinSize: 1, RunsFromStart: runsFromStart,
			OnPath: func(in program.Input, end program.Ending) {
				actual[formatBehavior(end)] = true
				if formatBehavior(end) != run(in) {
					t.Errorf("%s on %v: got %s, expected %s", name, in.Case().Shown, formatBehavior(end), run(in))
				}
			},
		})
		if !maps.Equal(actual, expected) {
			t.Errorf("%s: got %q\nexpected %q", name, slices.Sorted(maps.Keys(actual)), slices.Sorted(maps.Keys(expected)))
		}
		var found []string
		for _, f := range result.Findings {
			in, err := program.ParseInput(f.Case)
			requireNoError(t, err)
			if strings.HasSuffix(run(in), " ") {
				t.Errorf("%s: %v does not trap", name, in.Case().Shown)
			}
			found = append(found, f.Message)
		}
		slices.Sort(found)
		if !slices.Equal(found, []string{"integer divide by zero", "the program called abort"}) {
			t.Errorf("%s found %q", name, found)
		}
	}
}

// An echo's path is its arguments' lengths, and how much of "-n" the first one matches.
func TestExplore_EXEAndDARTFindSamePaths(t *testing.T) {
	p, file := compileAndOpen(t, "../../bench/utilities/_c/echo.c", "-O1", "-g")
	run := newStockRunner(t, file)
	seeded.Run(t, 12, func(random *rand.Rand) {
		options := program.Options{Args: 1 + random.IntN(3), ArgSize: 3 + random.IntN(2)}
		paths := func(runsFromStart bool) (shapes []string) {
			options.RunsFromStart, options.Seed, options.Strategy = runsFromStart, random.Uint64(), seeded.Pick(random, cupa.Names...)
			options.OnPath = func(in program.Input, end program.Ending) {
				if formatBehavior(end) != run(in) {
					t.Errorf("on %v: got %s, expected %s", in.Case().Shown, formatBehavior(end), run(in))
				}
				shape := ""
				for i, arg := range in.Args {
					shape += fmt.Sprint(len(arg), i == 0 && strings.HasPrefix(arg, "-"), i == 0 && strings.HasPrefix(arg, "-n"))
				}
				shapes = append(shapes, shape)
			}
			exhaust(t, p, options)
			return slices.Sorted(slices.Values(shapes))
		}
		expected := 1
		for n, rest := 0, 1; n < options.Args; n, rest = n+1, rest*(options.ArgSize+1) {
			expected += 3 * options.ArgSize * rest
		}
		exe, dart := paths(false), paths(true)
		if !slices.Equal(exe, dart) || len(exe) != expected || len(slices.Compact(exe)) != expected {
			t.Errorf("%+v: EXE has %d paths and DART %d, expected the same %d", options.Bounds, len(exe), len(dart), expected)
		}
	})
}

func TestCheckedHeap_HasExactBounds(t *testing.T) {
	p, _ := compileAndOpen(t, "testdata/heap.c", "-O1", "-g", "-fno-builtin", programtest.Heap)
	const lowest, highest = -12, 50
	for _, c := range []struct {
		use, trap string
		low, high int // the offsets that are in bounds
	}{
		{"read", "heap overflow", 0, 39}, {"write", "heap overflow", 0, 39}, {"int", "heap overflow", 0, 36},
		{"copy", "heap overflow", 0, 32}, {"output", "heap overflow", 0, 32}, {"moved", "heap overflow", 0, 44},
		{"freed", "use after free", lowest, 7}, {"strlen", "", lowest, highest},
	} {
		isInBounds := func(offset int) bool { return c.low <= offset && offset <= c.high }
		seenInBounds := map[bool]bool{}
		result := exhaust(t, p, program.Options{Fixed: []string{c.use}, OnPath: func(in program.Input, end program.Ending) {
			offset := int(in.Marked[0]) + lowest
			seenInBounds[isInBounds(offset)] = true
			if isInBounds(offset) == (end.Status == guest.Trapped) {
				t.Errorf("%s at %d: the path ends with %+v", c.use, offset, end.Outcome)
			}
		}})
		var messages []string
		for _, f := range result.Findings {
			messages = append(messages, f.Message)
		}
		if !seenInBounds[true] || strings.Join(messages, ", ") != c.trap {
			t.Errorf("%s: found %q, and an in-bounds path: %v", c.use, messages, seenInBounds[true])
		}
		for _, offset := range []int{max(c.low-1, lowest), c.low, c.high, min(c.high+1, highest)} {
			result, _, err := p.Replay(t.Context(), program.Input{Args: []string{c.use}, Marked: input.Input{uint64(offset - lowest)}}, 0)
			requireNoError(t, err)
			if isInBounds(offset) != (len(result.Findings) == 0) {
				t.Errorf("%s at %d: the replay gives %+v", c.use, offset, result.Findings)
			}
		}
	}
}
