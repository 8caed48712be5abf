package program_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/chef-symex/chef/chef"
	"github.com/chef-symex/chef/chef/input"
	"github.com/chef-symex/chef/chef/internal/seeded"
	"github.com/chef-symex/chef/chef/program"
	"github.com/chef-symex/chef/chef/target"
	"github.com/chef-symex/chef/cupa"
)

var (
	static    = chef.Merging{Merge: chef.MergeStatic}
	staticQCE = chef.Merging{Merge: chef.MergeStatic, QCE: true}
	dynamic   = chef.Merging{Merge: chef.MergeDynamic}
)

// A random program reads up to inputSize bytes, and looks at their two low bits. Its first argument picks a function.
// With a second, it forks on each digit that it writes, so that the paths of an unmerged run give every output.
const (
	inputSize = 4
	prelude   = `#include <stdlib.h>
#include <unistd.h>
static unsigned char in[8];
static unsigned size, spell, g[4], *cell = g;
static unsigned long long wide;
static void put(int fd, unsigned v) {
    char digit = '0' + v % 4;
    for (volatile char c = '0'; spell; c++) if (c == digit) { digit = c; break; }
    write(fd, &digit, 1);
}
__attribute__((noinline)) static unsigned divide(volatile unsigned by) { return 7 / by; }
__attribute__((noinline)) static unsigned run(unsigned i, unsigned c) {
    return i < 4 && in[i] != c % 4 ? run(i + 1, c) * 3 / (i + 1) + i : 1;
}
__attribute__((noinline)) static unsigned pick(unsigned x, unsigned y) {
    if (x % 4 == 1) return y + 1;
    while (y % 4) y++, x += 3;
    return x;
}
`
	epilogue = `int main(int argc, char **argv) {
    size = read(0, in, 4), spell = argc > 2;
    for (int i = 0; i < 4; i++) in[i] &= 3;
    functions[argv[1][0] - 'a']();
    put(1, g[0] + g[1] + g[2] + g[3] + wide + (wide >> 32));
}
`
)

type generator struct{ *rand.Rand }

func (g generator) generateVariable() string {
	return seeded.Pick(g.Rand, "a", "a", "b", "c", "*cell", fmt.Sprintf("g[%d]", g.IntN(4)), fmt.Sprintf("text[%d]", g.IntN(8)))
}

func (g generator) generateValue(depth int) string {
	if depth == 0 {
		return seeded.Pick(g.Rand, g.generateVariable(), g.generateVariable(), fmt.Sprintf("in[%d]", g.IntN(inputSize)), "*p", "size", fmt.Sprint(g.IntN(4)))
	}
	form := seeded.Pick(g.Rand, "(%s + %s)", "(%s ^ %s)", "(%s * 3 - %s)", "pick(%s, %s)", "run(%s & 1, %s)", "in[(%s + %s) & 3]", "text[(%s + %s) & 7]", "(%s < %s)")
	return fmt.Sprintf(form, g.generateValue(depth-1), g.generateValue(0))
}

func (g generator) generateCondition() string {
	test := func() string {
		subject := seeded.Pick(g.Rand, fmt.Sprintf("in[%d]", g.IntN(inputSize)), "*p", g.generateValue(g.IntN(2))+" % 4")
		return fmt.Sprint(subject, seeded.Pick(g.Rand, " == ", " != ", " < "), 1+g.IntN(3))
	}
	return seeded.Pick(g.Rand, test(), test(), test()+" && "+test(), test()+" || "+test())
}

func (g generator) generateBlock(n, depth int, inLoop bool) (code string) {
	for range n {
		code += g.generateStatement(depth, inLoop) + "\n"
	}
	return "{\n" + code + "}"
}

func (g generator) generateStatement(depth int, inLoop bool) string {
	inner := func(inLoop bool) string { return g.generateBlock(1+g.IntN(2), depth-1, inLoop) }
	switch kind := g.IntN(10 + 4*depth); {
	case kind < 3:
		return fmt.Sprintf("%s = %s;", g.generateVariable(), g.generateValue(g.IntN(2)))
	case kind < 5:
		return fmt.Sprintf("put(%d, %s);", 1+g.IntN(4)/3, g.generateValue(g.IntN(2)))
	case kind < 8:
		return fmt.Sprintf(seeded.Pick(g.Rand, "p = in + (p - in + 1 + %s %% 2) %% 4;", "cell = g + %s %% 4u;", "text[%s & 7] = a;",
			"wide = wide * 0x100000003 + %s;", "*(cell = malloc(4)) = %s;"), g.generateValue(0))
	case kind < 9 && inLoop:
		return fmt.Sprintf("if (%s) %s;", g.generateCondition(), seeded.Pick(g.Rand, "break", "continue"))
	case kind < 10:
		return fmt.Sprintf("if (%s) %s;", g.generateCondition(), seeded.Pick(g.Rand, "return", "exit(a % 2)", "if (b % 4 == 1) abort()", "put(1, divide(a % 4))"))
	}
	switch g.IntN(7) {
	case 0:
		return fmt.Sprintf("for (int i = 0; i < 4 && in[i] != %d; i++) %s", g.IntN(4), inner(true))
	case 1:
		return fmt.Sprintf("for (unsigned i = %s %% 3u; i > 0; i--) %s", g.generateValue(0), inner(true))
	case 2:
		return fmt.Sprintf("switch (%s %% 4) { case 0: %s case 1: %s break; case 3: %s }", g.generateValue(1), inner(false), inner(false), inner(false))
	case 3, 4:
		return fmt.Sprintf("if (%s) %s", g.generateCondition(), inner(inLoop))
	}
	return fmt.Sprintf("if (%s) %s else %s", g.generateCondition(), inner(inLoop), inner(inLoop))
}

func (g generator) generateProgram(functions int) string {
	code, names := prelude, ""
	for i := range functions {
		code += fmt.Sprintf("static void f%d(void) {\nunsigned a = 0, b = 1, c = 2;\nunsigned char text[8] = {0}, *p = in;\n%s\nput(1, a + b + c);\n}\n",
			i, g.generateBlock(5, 2, false))
		names += fmt.Sprintf("f%d, ", i)
	}
	return code + "static void (*const functions[])(void) = {" + names + "};\n" + epilogue
}

// enumerateStdins lists an input for each path of a random program.
func enumerateStdins() [][]byte {
	all := [][]byte{nil}
	for i := 0; len(all[i]) < inputSize; i++ {
		for b := range byte(4) {
			all = append(all, append(slices.Clone(all[i]), b))
		}
	}
	return all
}

func formatFindings(r *chef.Result) (findings []string) {
	for _, f := range r.Findings {
		findings = append(findings, fmt.Sprint(f.Message, f.Stack[len(f.Stack)-1]))
	}
	return slices.Sorted(slices.Values(findings))
}

// exhaustMerged returns what each input does, by the one merged state that holds it.
func exhaustMerged(t *testing.T, p *program.Program, options program.Options) (*chef.Result, map[string]string) {
	behaviors, stdins := map[string]string{}, enumerateStdins()
	options.ObservePaths(func(path target.Path) {
		end := program.Ending{Outcome: path.Outcome}
		for _, stdin := range stdins {
			values, isOnPath := make(input.Input, options.CountValues()), false
			values[1] = uint64(len(stdin))
			for i, b := range stdin {
				values[2+i] = uint64(b)
			}
			end.Stdout, end.Stderr, isOnPath = path.GetOutput(values)
			if !isOnPath {
				continue
			} else if behaviors[string(stdin)] != "" {
				t.Errorf("two states contain the input %v", stdin)
			}
			behaviors[string(stdin)] = formatBehavior(end)
		}
	})
	return exhaust(t, p, options), behaviors
}

func TestMerging_MatchesUnmergedRuns(t *testing.T) {
	const functions = 10
	findings, merged, unmerged := 0, 0, 0
	seeded.Run(t, 2, func(random *rand.Rand) {
		source := filepath.Join(t.TempDir(), "random.c")
		code := generator{random}.generateProgram(functions)
		requireNoError(t, os.WriteFile(source, []byte(code), 0o644))
		flags := []string{seeded.Pick(random, "-O0", "-O2"), "-g", "-w", "-fwrapv", "-fno-sanitize=all"}
		p, file := compileAndOpen(t, source, flags...)
		run := newStockRunner(t, file)
		for function := range functions {
			name, body := string(rune('a'+function)), strings.Split(code, "static void f")[1+function]
			outputs := map[string]bool{}
			options := program.Options{StdinSize: inputSize, Fixed: []string{name, "spell"}}
			options.OnPath = func(_ program.Input, end program.Ending) { outputs[formatBehavior(end)] = true }
			exhaust(t, p, options)
			options.Fixed, options.OnPath = options.Fixed[:1], nil
			unmergedResult := exhaust(t, p, options)
			expected := map[string]string{}
			for _, stdin := range enumerateStdins() {
				expected[string(stdin)] = run(program.Input{Args: options.Fixed, Stdin: stdin})
			}
			for _, options.Merging = range []chef.Merging{static, staticQCE, dynamic} {
				options.Seed, options.Strategy = random.Uint64(), seeded.Pick(random, cupa.Names...)
				result, actual := exhaustMerged(t, p, options)
				seen := map[string]bool{}
				for stdin := range expected {
					seen[actual[stdin]] = true
					if actual[stdin] != expected[stdin] {
						t.Fatalf("f%d, %s, %+v: on %q got %s, expected %s\n%s", function, flags[0], options.Merging, stdin, actual[stdin], expected[stdin], body)
					}
				}
				if !maps.Equal(seen, outputs) || !slices.Equal(formatFindings(result), formatFindings(unmergedResult)) || result.Blocks != unmergedResult.Blocks {
					t.Fatalf("f%d, %s, %+v: got %d outputs, %d blocks and %q, expected %d, %d and %q\n%s", function, flags[0], options.Merging,
						len(seen), result.Blocks, formatFindings(result), len(outputs), unmergedResult.Blocks, formatFindings(unmergedResult), body)
				}
				findings, merged, unmerged = findings+len(result.Findings), merged+result.LLPaths, unmerged+unmergedResult.LLPaths
			}
		}
	})
	t.Logf("%d findings, and %d states for %d paths", findings, merged, unmerged)
	if findings == 0 || merged >= unmerged {
		t.Error("expected at least one finding, and fewer merged states than unmerged paths")
	}
}

// With twice the arguments of twice the size, the paths go from 10^4 to 10^11.
func TestMerging_EchoQueriesGrowPolynomially(t *testing.T) {
	for _, level := range []string{"-O0", "-O2"} {
		p, _ := compileAndOpen(t, "../../bench/utilities/_c/echo.c", level, "-fno-sanitize=all")
		for _, merging := range []chef.Merging{staticQCE, dynamic} {
			queries := func(args, size int) int64 {
				options := program.Options{Merging: merging, NoMutate: true, Args: args, ArgSize: size}
				return exhaust(t, p, options).Stats.Queries
			}
			const degree = 4
			small, large := queries(5, 6), queries(10, 12)
			t.Log(level, merging, small, large)
			if large > small<<degree {
				t.Errorf("%s, %+v: the queries grow from %d to %d", level, merging, small, large)
			}
		}
	}
}

// The sum is hot. Unless it is demoted, each of its values is a state that repeats every query of the loop.
func TestQCE_BoundsQueriesRepeatedForHotCounter(t *testing.T) {
	for name, flags := range map[string][]string{
		"stack slot":           {"-O0", "-DSTORAGE=auto"},
		"local":                {"-O2", "-DSTORAGE=auto"},
		"global":               {"-O0", "-DSTORAGE=static"},
		"index after the loop": {"-O2", "-DSTORAGE=auto", "-DLOOKUP"},
	} {
		t.Run(name, func(t *testing.T) {
			p, _ := compileAndOpen(t, "testdata/sum.c", append(flags, "-g", "-fno-sanitize=all")...)
			countQueries := func(merging chef.Merging) int64 {
				result := exhaust(t, p, program.Options{Merging: merging, NoMutate: true, Args: 9, ArgSize: 5})
				if len(result.Findings) != 1 {
					t.Errorf("%+v: got %d findings, expected 1", merging, len(result.Findings))
				}
				return result.Stats.Queries
			}
			const maxRatio = 4
			staticCount, qceCount := countQueries(static), countQueries(staticQCE)
			t.Logf("%d queries without QCE, %d with it", staticCount, qceCount)
			if qceCount > maxRatio*staticCount {
				t.Errorf("QCE takes %d queries, expected at most %d * %d", qceCount, maxRatio, staticCount)
			}
		})
	}
}

// The program has 2^40 paths. The input that fails has to be solved for from the merged state.
func TestMerging_SolvesInputOfMergedFailure(t *testing.T) {
	p, _ := compileAndOpen(t, "testdata/count.c", "-O0", "-g", "-fno-sanitize=all")
	options := program.Options{Merging: static, StdinSize: 40}
	result := exhaust(t, p, options)
	if len(result.Findings) != 1 {
		t.Fatalf("found %+v", result.Findings)
	}
	in, err := program.ParseInput(result.Findings[0].Case)
	requireNoError(t, err)
	if strings.Count(string(in.Stdin), "B") != 30 {
		t.Errorf("the finding's input is %q", in.Stdin)
	}
}

func TestMerging_RejectsStatesWithDifferentDraws(t *testing.T) {
	p, _ := compileAndOpen(t, "testdata/draws.c", "-O0", "-g", "-fno-sanitize=all")
	unmergedResult := exhaust(t, p, program.Options{})
	merged := exhaust(t, p, program.Options{Merging: static})
	if !slices.Equal(formatFindings(merged), formatFindings(unmergedResult)) || len(unmergedResult.Findings) != 1 || merged.LLPaths < 3 {
		t.Errorf("got %q in %d states, expected %q", formatFindings(merged), merged.LLPaths, formatFindings(unmergedResult))
	}
}
