package chef_test

import (
	"context"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chef-symex/chef/chef"
	"github.com/chef-symex/chef/internal/fetch"
)

var shared sync.Map

// computeOnce keeps an engine or a tool for all tests: getting it costs more than most of them.
func computeOnce[T any](t *testing.T, key string, get func() (T, error)) T {
	t.Helper()
	kept, _ := shared.LoadOrStore(key, sync.OnceValues(get))
	value, err := kept.(func() (T, error))()
	requireNoError(t, err)
	return value
}

// bytecode is where the stock Python keeps what it compiles.
var bytecode string

func TestMain(m *testing.M) {
	var err error
	if bytecode, err = os.MkdirTemp("", "chef-bytecode"); err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(bytecode) //nolint:errcheck // it is in the temporary directory
	m.Run()
}

func requireNoError(t *testing.T, err error) {
	t.Helper()
	if fault, ok := err.(*chef.Fault); ok {
		t.Log(fault.Stack)
	}
	if err != nil {
		t.Fatal(err)
	}
}

func loadSuite(t *testing.T, engine string, source chef.Source) *chef.Suite {
	t.Helper()
	e := computeOnce(t, engine, func() (*chef.Engine, error) { return chef.Open(context.Background(), engine, os.Stderr) })
	suite, err := e.Load(t.Context(), source)
	requireNoError(t, err)
	return suite
}

// explore runs the test of that name. It has one worker and a long time limit, unless the options say otherwise.
func explore(t *testing.T, suite *chef.Suite, name string, options chef.Options) *chef.Result {
	t.Helper()
	return exploreUntil(t.Context(), t, suite, name, options)
}

func exploreUntil(ctx context.Context, t *testing.T, suite *chef.Suite, name string, options chef.Options) *chef.Result {
	t.Helper()
	options.Jobs = max(options.Jobs, 1)
	if options.Time == 0 {
		options.Time = 3 * time.Minute
	}
	for i, test := range suite.Tests {
		if strings.TrimPrefix(test.Name, "test_") == name {
			result, err := suite.Explore(ctx, i, options)
			requireNoError(t, err)
			if result.Error != "" || result.Stats.Divergences > 0 {
				t.Errorf("%s ended with the error %q and %d divergences", name, result.Error, result.Stats.Divergences)
			}
			return result
		}
	}
	t.Fatalf("there is no test %s", name)
	return nil
}

// stockRun is what a call did on a stock interpreter.
type stockRun struct {
	// trace stands for the instructions that ran. failure is empty, or else the type of a Python exception or "error".
	trace, failure string
}

// runOnStock calls a function of a module in dir on each of some literals.
func runOnStock(t *testing.T, program fetch.Program, script, dir, module, function string, literals []string) (runs []stockRun) {
	t.Helper()
	path := computeOnce(t, "stock "+program.Name+program.Version, func() (string, error) { return fetch.Tool(t.Context(), program, os.Stderr) })
	script, err := filepath.Abs(filepath.Join("testdata", script))
	requireNoError(t, err)
	command := exec.CommandContext(t.Context(), path, script, module, function)
	command.Dir, command.Stdin, command.Stderr = dir, strings.NewReader(strings.Join(literals, "\n")), t.Output()
	command.Env = append(os.Environ(), "PYTHONUTF8=1", "PYTHONHASHSEED=0", "PYTHONDONTWRITEBYTECODE=", "PYTHONPYCACHEPREFIX="+bytecode)
	output, err := command.Output()
	requireNoError(t, err)
	for line := range strings.Lines(string(output)) {
		trace, failure, _ := strings.Cut(strings.TrimSpace(line), " ")
		runs = append(runs, stockRun{trace, failure})
	}
	if len(runs) != len(literals) {
		t.Fatalf("%d inputs gave %d runs", len(literals), len(runs))
	}
	return runs
}

// listFirstArguments gives the first literal of each case and of each finding.
func listFirstArguments(result *chef.Result) (cases, findings []string) {
	for _, c := range result.Cases {
		cases = append(cases, c.Args[0])
	}
	for _, f := range result.Findings {
		findings = append(findings, f.Args[0])
	}
	return cases, findings
}
