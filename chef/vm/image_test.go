package vm

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/chef-symex/chef/chef/expr"
	"github.com/chef-symex/chef/chef/guest"
	"github.com/chef-symex/chef/chef/host"
	"github.com/chef-symex/chef/chef/input"
	"github.com/chef-symex/chef/chef/internal/seeded"
	"github.com/chef-symex/chef/chef/native"
	"github.com/chef-symex/chef/chef/solver"
	"github.com/chef-symex/chef/chef/wasm"
	"github.com/chef-symex/chef/internal/cache"
	"github.com/chef-symex/chef/interp/image"
	"github.com/chef-symex/chef/interp/lua/lua51"
	"github.com/chef-symex/chef/interp/python/cpython"
)

// loadedImage is an image that has loaded a test file, on wazero and on the VM.
type loadedImage struct {
	binary   []byte
	module   *wasm.Module
	native   *native.Instance
	snapshot *native.Snapshot
	tests    []string

	machine *Machine
	path    *modelPath
	run     Address
	start   *Checkpoint
}

func loadImage(t testing.TB, recipe image.Recipe, file string) *loadedImage {
	ctx, l := t.Context(), &loadedImage{}
	built, err := image.Ensure(ctx, recipe, os.Stderr)
	must(t, err)
	l.binary, err = os.ReadFile(built.Module)
	must(t, err)
	code, err := cache.Path("wazero")
	must(t, err)
	program, err := native.Compile(ctx, l.binary, code)
	must(t, err)
	t.Cleanup(func() { must(t, program.Close()) })
	directory, err := filepath.Abs("testdata")
	must(t, err)
	project := host.NewMount(directory)
	l.native, err = program.Boot(ctx, host.New(host.Config{
		Mounts: []host.Mount{project, {Guest: "/chef/lib", Host: built.Library}},
		Env:    []string{"PWD=" + project.Guest},
	}))
	must(t, err)
	text, outcome := l.native.Serve(ctx, nil, 0, "load", project.Guest+"/"+file, project.Guest)
	var reply struct{ Tests []struct{ Name string } }
	if err := json.Unmarshal(text, &reply); err != nil || len(reply.Tests) == 0 {
		t.Fatalf("loading %s returned %s, %+v", file, text, outcome)
	}
	for i, test := range reply.Tests {
		l.tests = append(l.tests, test.Name)
		l.native.Run(ctx, i, nil, 0)
	}
	l.module, l.snapshot = program.Module, l.native.Snapshot()

	l.machine, l.path = newMachine()
	instance, err := l.machine.Instantiate(l.module, nil)
	must(t, err)
	l.machine.Load(instance, l.snapshot.GetMemory(), l.snapshot.Globals, l.snapshot.Host)
	l.run, _ = instance.Export(guest.ExportRun, wasm.KindFunc)
	l.machine.Start(l.run, 0, 0)
	l.start = l.machine.Checkpoint()
	return l
}

func (l *loadedImage) runOnMachine(test int, in input.Input) guest.Outcome {
	l.machine.ResetCheckpoints(l.start)
	l.path.reset(in)
	l.machine.Start(l.run, uint64(test), 0)
	return l.machine.Run(noLimit)
}

func (l *loadedImage) evaluateOutput(data host.Data) string {
	text := slices.Clone(data.Bytes)
	for i, id := range data.Symbols {
		if id != 0 {
			text[i] = byte(l.machine.pool.Eval(expr.ID(id)))
		}
	}
	return string(text)
}

// compareWithWazero compares the run that the VM has finished with one of wazero on the pool's model.
func (l *loadedImage) compareWithWazero(t *testing.T, mode string, test int, got guest.Outcome) {
	var trace []uint64
	l.native.OnTrace = func(events []uint64) { trace = append(trace, events...) }
	l.native.Restore(l.snapshot)
	expected := l.native.Run(t.Context(), test, l.path.pool.Model(), 0)
	name := fmt.Sprint(l.tests[test], l.native.Tape.Drawn, ", ", mode)
	// The executors count steps at different instructions.
	got.Steps = expected.Steps
	if got != expected || len(trace) == 0 || !slices.Equal(l.path.trace, trace) {
		t.Fatalf("%s:\n     got %+v after %d instructions\nexpected %+v after %d", name, got, len(l.path.trace), expected, len(trace))
	}
	if got, expected := l.evaluateOutput(l.machine.Host().Stdout()), l.evaluateOutput(l.native.Host.Stdout()); got != expected {
		t.Fatalf("%s: printed %q, expected %q", name, got, expected)
	}
}

// tracedFork is a fork of a run on an image, and the trace up to it.
type tracedFork struct {
	fork
	trace []uint64
}

// saveForks makes the next run save some of its decisions.
func (l *loadedImage) saveForks(random *rand.Rand, forks *[]tracedFork) {
	l.path.onDecision = func() {
		if l.machine.CanCheckpoint() && random.IntN(1+len(*forks)) == 0 {
			l.machine.FlushLog()
			*forks = append(*forks, tracedFork{l.path.saveFork(l.machine), slices.Clone(l.path.trace)})
		}
	}
}

// negateBranch restores a fork, with an input that violates the constraint added there, if the solver finds one.
func (l *loadedImage) negateBranch(saved tracedFork, constraint expr.ID) bool {
	l.path.Load(saved.condition)
	if !l.path.Assert(l.path.pool.Not(constraint)) {
		return false
	}
	model, result := l.path.Solve(saved.model, solver.Limit{Gates: 1 << 14, Time: time.Second})
	if result != solver.Sat {
		return false
	}
	l.path.restoreFork(l.machine, saved.fork)
	l.path.trace = saved.trace
	l.path.pool.SetModel(model)
	return true
}

func TestImages(t *testing.T) {
	for file, recipe := range map[string]image.Recipe{"work_test.py": cpython.Recipe(), "work_test.lua": lua51.Recipe()} {
		t.Run(recipe.Name, func(t *testing.T) {
			l, flipped := loadImage(t, recipe, file), 0
			seeded.Run(t, 6, func(random *rand.Rand) {
				for test := range l.tests {
					in := make(input.Input, 32)
					for i := range in {
						in[i] = seeded.Pick(random, random.Uint64N(128), random.Uint64N(128), random.Uint64())
					}
					l.path.concrete = true
					l.compareWithWazero(t, "concrete", test, l.runOnMachine(test, in))

					var forks []tracedFork
					l.path.concrete = false
					l.saveForks(random, &forks)
					l.compareWithWazero(t, "symbolic", test, l.runOnMachine(test, in))

					constraints := l.path.constraints
					l.path.onDecision = nil
					for _, i := range random.Perm(len(forks))[:min(len(forks), 6)] {
						if l.negateBranch(forks[i], constraints[len(forks[i].constraints)]) {
							l.compareWithWazero(t, "resumed", test, l.machine.Run(noLimit))
							flipped++
						}
					}
				}
			})
			t.Log(flipped, "runs resumed on the other side of a decision")
		})
	}
}
