package explore

import (
	"encoding/json"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/chef-symex/chef/chef/guest"
	"github.com/chef-symex/chef/chef/host"
	"github.com/chef-symex/chef/chef/internal/seeded"
	"github.com/chef-symex/chef/chef/internal/smt"
	"github.com/chef-symex/chef/chef/native"
	"github.com/chef-symex/chef/chef/vm"
	"github.com/chef-symex/chef/internal/cache"
	"github.com/chef-symex/chef/interp"
	"github.com/chef-symex/chef/interp/image"
	packages "github.com/chef-symex/chef/packages-under-test"
)

func requireNoError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// loadRealTargets returns a target for each test in some files. Each file comes with the package that it needs, if any.
func loadRealTargets(t *testing.T, engine string, files ...[2]string) (targets []Target) {
	ctx := t.Context()
	recipe, err := interp.Named(engine)
	requireNoError(t, err)
	built, err := image.Ensure(ctx, recipe, os.Stderr)
	requireNoError(t, err)
	binary, err := os.ReadFile(built.Module)
	requireNoError(t, err)
	compiled, err := cache.Path("compiled")
	requireNoError(t, err)
	program, err := native.Compile(ctx, binary, compiled)
	requireNoError(t, err)
	t.Cleanup(func() { requireNoError(t, program.Close()) })
	for _, entry := range files {
		file, err := filepath.Abs(filepath.Join("..", "..", entry[0]))
		requireNoError(t, err)
		var roots []string
		if entry[1] != "" {
			roots, err = packages.FetchRoots(ctx, entry[1])
			requireNoError(t, err)
		}
		request, mounts := []string{"load", host.ToGuestPath(file)}, []host.Mount{{Guest: "/chef/lib", Host: built.Library}}
		for _, root := range append(roots, filepath.Dir(file)) {
			request, mounts = append(request, host.ToGuestPath(root)), append(mounts, host.NewMount(root))
		}
		instance, err := program.Boot(ctx, host.New(host.Config{Mounts: mounts, Env: []string{"PWD=/"}}))
		requireNoError(t, err)
		text, _ := instance.Serve(ctx, nil, 0, request...)
		var reply struct{ Tests []any }
		if json.Unmarshal(text, &reply) != nil || len(reply.Tests) == 0 {
			t.Fatalf("loading %s gave %s", file, text)
		}
		for test := range reply.Tests {
			instance.Run(ctx, test, nil, 0)
		}
		warm := instance.Snapshot()
		for test := range reply.Tests {
			targets = append(targets, Target{
				Module: program.Module, Memory: warm.GetMemory(), Globals: warm.Globals, Host: warm.Host,
				Export: guest.ExportRun, Args: []uint64{uint64(test), guest.Optimize},
			})
		}
	}
	return targets
}

// logClaims explores some paths of a target.
func logClaims(t *testing.T, random *rand.Rand, target Target) *claimLog {
	const maxStates, sampleSize, maxSteps, unbounded = 150, 8, 300_000, 1 << 30
	log := &claimLog{random: random, size: sampleSize, seen: map[string]map[[3]uint64]bool{}, samples: map[string][]claim{}}
	e := &Executor{}
	err := e.resetWrapped(target, random, unbounded, func(h branchHandler) vm.Path {
		log.branchHandler = h
		return log
	})
	requireNoError(t, err)
	pending := []*State{NewRootState()}
	for i := 0; i < maxStates && len(pending) > 0; i++ {
		// Late forks lead deeper.
		index := len(pending) - 1 - random.IntN(1+random.IntN(len(pending)))
		state := pending[index]
		run := e.Resume(t.Context(), state, maxSteps)
		if run.Verdict == Diverged {
			t.Fatal("an input left its predicted path")
		}
		log.recordVerdict(state.Value.goal, run)
		pending = append(slices.Delete(pending, index, index+1), run.Forks...)
	}
	return log
}

func TestClaims_AgreeWithZ3(t *testing.T) {
	lua := [][2]string{{"bench/guards/guards_test.lua"}, {"packages-under-test/dkjson_test.lua", "dkjson"}}
	python := [][2]string{{"bench/guards/guards_test.py"}, {"packages-under-test/simplejson_test.py", "simplejson"}}
	queryCounts, confirmedCounts := map[string]int{}, map[string]int{}
	for engine, files := range map[string][][2]string{"cpython": python, "lua5.1": lua, "lua5.4": lua} {
		t.Run(engine, func(t *testing.T) {
			targets := loadRealTargets(t, engine, files...)
			seeded.Run(t, 5, func(random *rand.Rand) {
				log := logClaims(t, random, seeded.Pick(random, targets...))
				var kinds, scripts, expectedResults []string
				for _, kind := range slices.Sorted(maps.Keys(log.samples)) {
					for _, c := range log.samples[kind] {
						script, expected := c.buildQuery(log.pool)
						kinds, scripts, expectedResults = append(kinds, kind), append(scripts, script), append(expectedResults, expected)
					}
				}
				for i, result := range smt.CheckSat(t, scripts) {
					queryCounts[kinds[i]]++
					if result == expectedResults[i] {
						confirmedCounts[kinds[i]]++
					} else if result != "unknown" {
						t.Fatalf("z3 refutes a claim of kind %q: the query is %s\n%s", kinds[i], result, scripts[i])
					}
				}
			})
		})
	}
	for _, kind := range []string{satisfiable, infeasible, decided, simplified, bounded, concretized, rewritten} {
		t.Logf("%s: z3 confirmed %d of %d", kind, confirmedCounts[kind], queryCounts[kind])
		if confirmedCounts[kind] <= queryCounts[kind]/2 && os.Getenv("CHEF_SEED") == "" {
			t.Errorf("too few claims of %s were checked", kind)
		}
	}
}
