package conformance_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/chef-symex/chef/chef"
	"github.com/chef-symex/chef/chef/explore"
	"github.com/chef-symex/chef/chef/guest"
	"github.com/chef-symex/chef/chef/host"
	"github.com/chef-symex/chef/chef/input"
	"github.com/chef-symex/chef/chef/native"
	"github.com/chef-symex/chef/internal/cache"
	"github.com/chef-symex/chef/interp/image"
)

// The guest's directories. They are the same on every machine, and so are the tests' paths and steps.
const (
	guestSuite   = "/suite"
	guestHarness = "/harness"
	guestCache   = "/chef/cache"
)

// casePrefix starts each line in which a harness names a case.
const casePrefix = "case: "

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// engine is an image, compiled.
type engine struct {
	*image.Image
	program *native.Program
}

func compileEngine(t *testing.T, recipe image.Recipe) engine {
	built, err := image.Ensure(t.Context(), recipe, os.Stderr)
	must(t, err)
	module, err := os.ReadFile(built.Module)
	must(t, err)
	compiled, err := cache.Path("compiled")
	must(t, err)
	program, err := native.Compile(t.Context(), module, compiled, chef.Options{}.GuestMemory())
	must(t, err)
	t.Cleanup(func() { must(t, program.Close()) })
	return engine{built, program}
}

// loadedFile is a file of a suite, which its harness has wrapped in one Chef test. That test's argument selects a case.
type loadedFile struct {
	engine
	instance *native.Instance
	clean    *native.Snapshot
	// cases holds full names. A script is one case, with the file's name.
	cases []string
}

// reply is the union of the guest's replies.
type reply struct {
	Error, Outcome, Type, Message string
	Stack                         []chef.Frame
}

// load makes the harness load file from the suite in dir. If pinned is set, its literals have been rewritten.
func (e engine) load(t *testing.T, harness, dir, file string, pinned bool) *loadedFile {
	const maxSteps = 10 * chef.DefaultMaxSteps
	bytecode, err := cache.Path("guest", fmt.Sprintf("%s-suite-%t", filepath.Base(e.Dir), pinned))
	must(t, err)
	harnesses, err := filepath.Abs(filepath.Join("testdata", "harness"))
	must(t, err)
	instance, err := e.program.Boot(t.Context(), host.New(host.Config{
		Mounts: []host.Mount{
			{Guest: guestSuite, Host: dir}, {Guest: guestHarness, Host: harnesses},
			{Guest: guestCache, Host: bytecode}, {Guest: "/chef/lib", Host: e.Library},
		},
		Env: []string{"PWD=" + guestSuite + "/" + getScriptDirectory(file), "PATH=/", "FILE=" + file, "PINNED=" + strconv.FormatBool(pinned)},
	}))
	must(t, err)
	t.Cleanup(func() { must(t, instance.Close()) })
	data, outcome := instance.Serve(t.Context(), nil, maxSteps, "load", guestHarness+"/"+harness, guestSuite+"/"+getScriptDirectory(file), guestSuite)
	var r reply
	if json.Unmarshal(data, &r) != nil || r.Error != "" {
		t.Fatalf("%s does not load: %s %+v", file, data, outcome)
	}
	_, err = instance.Host.Save(guestCache, bytecode)
	must(t, err)
	l := &loadedFile{engine: e, instance: instance}
	for line := range strings.Lines(string(instance.Host.Stdout().Bytes)) {
		if name, ok := strings.CutPrefix(strings.TrimSpace(line), casePrefix); ok {
			l.cases = append(l.cases, file+" "+name)
		}
	}
	if l.cases == nil {
		l.cases = []string{file}
	}
	instance.Host.ClearOutput()
	l.clean = instance.Snapshot()
	return l
}

// getScriptDirectory returns the directory in which a script expects to run. It is empty for a module name.
func getScriptDirectory(file string) string { return file[:max(0, strings.LastIndex(file, "/"))] }

// caseResult is the result of a case. A case that skips itself is rejected.
type caseResult struct {
	guest.Outcome
	// description describes a failure.
	description string
}

// run runs a case concretely, as Chef confirms a finding.
func (l *loadedFile) run(t *testing.T, index int, maxSteps int64) caseResult {
	l.instance.Restore(l.clean)
	data, outcome := l.instance.Serve(t.Context(), input.Input{uint64(index)}, maxSteps, "run", "0")
	if l.instance.Interrupted() {
		return caseResult{outcome, describeOutcome(outcome)}
	}
	var r reply
	must(t, json.Unmarshal(data, &r))
	outcome.Status = map[string]guest.Status{
		"": guest.Unsupported, "passed": guest.Passed, "rejected": guest.Rejected, "failed": guest.Failed, "unsupported": guest.Unsupported,
	}[r.Outcome]
	description := r.Error + r.Type + ": " + r.Message
	for _, frame := range r.Stack {
		if file, ok := strings.CutPrefix(frame.File, guestSuite+"/"); ok || !strings.HasPrefix(file, "/") {
			description += " @" + filepath.Base(file) + ":" + strconv.Itoa(frame.Line)
		}
	}
	return caseResult{outcome, description}
}

func describeOutcome(outcome guest.Outcome) string {
	switch outcome.Status {
	case guest.OutOfSteps:
		return "out of steps"
	case guest.Exited:
		return fmt.Sprint("exit ", outcome.Key)
	case guest.Oversized:
		return "an oversized allocation"
	case guest.Trapped:
		return "trap: " + outcome.Trap
	}
	return "an error"
}

// newSymbolicRunner returns a function that runs a case on the VM with the optimizations on. Every draw but the case's
// index is zero. It counts the forks of the path in forks, by native function.
func (l *loadedFile) newSymbolicRunner(t *testing.T, forks map[string]int) func(index int, maxSteps int64) caseResult {
	const budget = 64 << 20
	executor, err := explore.New(explore.Target{
		Module: l.program.Module, Memory: l.clean.GetMemory(), Globals: l.clean.Globals, Host: l.clean.Host,
		Export: guest.ExportRun, Args: []uint64{0, guest.Optimize},
	}, rand.New(rand.NewPCG(0, 0)), budget)
	must(t, err)
	return func(index int, maxSteps int64) caseResult {
		run := executor.Resume(t.Context(), explore.NewSeedState(input.Input{uint64(index)}), maxSteps)
		if run.Verdict != explore.Ran {
			return caseResult{guest.Outcome{Status: guest.Trapped}, fmt.Sprint("the verdict ", run.Verdict)}
		}
		for _, fork := range run.Forks {
			forks[executor.GetFunctionName(fork.Site)]++
		}
		return caseResult{run.Outcome, describeOutcome(run.Outcome)}
	}
}
