package explore_test

import (
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/chef-symex/chef/chef/explore"
	"github.com/chef-symex/chef/chef/guest"
	"github.com/chef-symex/chef/chef/input"
	"github.com/chef-symex/chef/chef/internal/seeded"
	"github.com/chef-symex/chef/chef/wasm"
	w "github.com/chef-symex/chef/chef/wasm/wasmtest"
	"github.com/chef-symex/chef/hltree"
)

const largeBudget, noLimit = 1 << 30, 1 << 40

// search runs the states of a program in random order, and checks each run against the reference evaluation.
type search struct {
	t       *testing.T
	random  *rand.Rand
	program program
	pending []*explore.State
	// These come from the runs that ended.
	paths  map[uint64]bool
	edges  map[hltree.Edge]bool
	inputs map[string]bool
}

func newSearch(t *testing.T, random *rand.Rand) *search {
	return &search{t, random, generate(random, true), []*explore.State{explore.NewRootState()}, map[uint64]bool{}, map[hltree.Edge]bool{}, map[string]bool{}}
}

func (s *search) newExecutor(budget int) *explore.Executor {
	e, err := explore.New(s.program.buildTarget(s.t), s.random, budget)
	if err != nil {
		s.t.Fatal(err)
	}
	return e
}

func (s *search) popRandomState() *explore.State {
	i, last := s.random.IntN(len(s.pending)), len(s.pending)-1
	state := s.pending[i]
	s.pending[i], s.pending = s.pending[last], s.pending[:last]
	return state
}

func (s *search) record(run *explore.Run) {
	s.t.Helper()
	s.pending = append(s.pending, run.Forks...)
	if run.Verdict == explore.Infeasible {
		return
	} else if run.Verdict != explore.Ran {
		s.t.Fatalf("a run has the verdict %d", run.Verdict)
	}
	expected := s.program.run(run.Input)
	if expected.rejected != (run.Status == guest.Rejected) || !expected.rejected && (run.Status != guest.Returned || run.End != expected.position) {
		s.t.Fatalf("%v ended in %+v at %+v, expected %+v", run.Input, run.Outcome, run.End, expected)
	}
	if key := fmt.Sprint(run.Input); !expected.rejected {
		if s.inputs[key] {
			s.t.Fatalf("%s is on two paths", key)
		}
		s.paths[run.End.Path], s.inputs[key] = true, true
		for _, e := range run.Edges {
			s.edges[e] = true
			if !slices.Contains(expected.edges, e) {
				s.t.Fatalf("%s does not take the edge %v", key, e)
			}
		}
	}
}

func (s *search) expectEveryPath() {
	s.t.Helper()
	expected := map[uint64]bool{}
	for n := range uint64(values * values * values) {
		if m := s.program.run(input.Input{n % values, n / values % values, n / values / values}); !m.rejected {
			expected[m.position.Path] = true
			if i := slices.IndexFunc(m.edges, func(e hltree.Edge) bool { return !s.edges[e] }); i >= 0 {
				s.t.Fatalf("no run that ended gave the edge %v", m.edges[i])
			}
		}
	}
	if !maps.Equal(s.paths, expected) {
		s.t.Errorf("the search gave %d paths, and brute force gives %d", len(s.paths), len(expected))
	}
}

// A budget of zero drops the cache before every run, and the small one now and then.
func TestResume_MatchesBruteForceUnderAnyBudget(t *testing.T) {
	for _, budget := range []int{largeBudget, 200_000, 0} {
		t.Run(fmt.Sprint(budget), func(t *testing.T) {
			seeded.Run(t, 60, func(random *rand.Rand) {
				s := newSearch(t, random)
				for e := s.newExecutor(budget); len(s.pending) > 0; {
					s.record(e.Resume(t.Context(), s.popRandomState(), noLimit))
				}
				s.expectEveryPath()
			})
		})
	}
}

// runWithMigration runs every state, and moves some from one executor to another.
func (s *search) runWithMigration(executors ...*explore.Executor) {
	owners := map[*explore.State]*explore.Executor{s.pending[0]: executors[0]}
	for len(s.pending) > 0 {
		state := s.popRandomState()
		e := owners[state]
		for range s.random.IntN(4) - 1 {
			state, e = explore.Detach(state), seeded.Pick(s.random, executors...)
		}
		run := e.Resume(s.t.Context(), state, noLimit)
		for _, fork := range run.Forks {
			owners[fork] = e
		}
		s.record(run)
	}
}

func TestDetach_StateRunsOnAnyExecutor(t *testing.T) {
	seeded.Run(t, 40, func(random *rand.Rand) {
		s := newSearch(t, random)
		s.runWithMigration(s.newExecutor(largeBudget), s.newExecutor(seeded.Pick(random, largeBudget, 0)))
		s.expectEveryPath()
	})
}

func TestGetContinuation_ResumesAfterStepLimit(t *testing.T) {
	continuedCount := 0
	seeded.Run(t, 30, func(random *rand.Rand) {
		s := newSearch(t, random)
		for e := s.newExecutor(largeBudget); len(s.pending) > 0; {
			limit := random.Int64N(2 * loopIterations)
			run := e.Resume(t.Context(), s.popRandomState(), limit)
			for ; run.Verdict == explore.Ran && run.Status == guest.OutOfSteps; continuedCount++ {
				limit += loopIterations
				s.pending = append(s.pending, run.Forks...)
				run = e.Resume(t.Context(), e.GetContinuation(), limit)
			}
			s.record(run)
		}
		s.expectEveryPath()
	})
	if continuedCount == 0 {
		t.Error("no run reached its step limit")
	}
}

func TestSeedState_FollowsInputAndReachesAllPaths(t *testing.T) {
	seeded.Run(t, 30, func(random *rand.Rand) {
		s := newSearch(t, random)
		s.program = generate(random, false) // a seed stays among the preferred inputs
		in := input.Input{random.Uint64N(values), random.Uint64N(values), random.Uint64N(values)}
		e, expected := s.newExecutor(largeBudget), s.program.run(in)
		run := e.Resume(t.Context(), explore.NewSeedState(in), noLimit)
		if !expected.rejected && run.End != expected.position {
			t.Errorf("the seed %v ran as %v", in, run.Input)
		}
		s.pending = nil
		s.record(run)
		for len(s.pending) > 0 {
			state := s.popRandomState()
			if !state.IsSeeded {
				t.Fatal("a fork of a seed counts towards an exhaustive search")
			}
			s.record(e.Resume(t.Context(), state, noLimit))
		}
		s.expectEveryPath()
	})
}

func TestResume_CancelsInfiniteLoop(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	s := search{t: t, random: rand.New(rand.NewPCG(1, 1)), program: program{code: infiniteLoop}}
	if run := s.newExecutor(largeBudget).Resume(ctx, explore.NewRootState(), noLimit); run.Verdict != explore.Cancelled {
		t.Errorf("got %+v", run)
	}
}

func TestResume_MakesNoQueryOnceCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	assumption := w.Bytes(wasm.LocalGet, 0, wasm.LocalGet, 1, i32Add, w.I32(9), i32Eq, wasm.Call, callAssume)
	s := search{t: t, random: rand.New(rand.NewPCG(1, 1)), program: program{code: assumption}}
	e := s.newExecutor(largeBudget)
	if run := e.Resume(ctx, explore.NewRootState(), noLimit); run.Verdict != explore.Cancelled || e.GetSolverStats().Queries > 0 {
		t.Errorf("got %+v after %d queries", run, e.GetSolverStats().Queries)
	}
}

func TestResume_DetectsDivergence(t *testing.T) {
	newExecutor := func(code ...any) *explore.Executor {
		s := search{t: t, random: rand.New(rand.NewPCG(1, 1)), program: program{code: w.Bytes(code...)}}
		return s.newExecutor(largeBudget)
	}
	branchOn := func(variable int) []byte { return w.Bytes(wasm.LocalGet, variable, wasm.If, void, wasm.End) }
	forks := newExecutor(branchOn(0), branchOn(1)).Resume(t.Context(), explore.NewSeedState(input.Input{0, 1, 1}), noLimit).Forks
	for name, c := range map[string]struct {
		code     []byte
		expected explore.Verdict
	}{
		"the same program": {w.Bytes(branchOn(0), branchOn(1)), explore.Ran},
		"another side":     {w.Bytes(branchOn(2), branchOn(1)), explore.Diverged},
		"another site":     {w.Bytes(w.I32(1), wasm.LocalSet, 2, branchOn(0), branchOn(1)), explore.Diverged},
		"an early end":     {branchOn(0), explore.Diverged},
	} {
		if run := newExecutor(c.code).Resume(t.Context(), explore.Detach(forks[1]), noLimit); run.Verdict != c.expected {
			t.Errorf("%s: the verdict is %d, expected %d", name, run.Verdict, c.expected)
		}
	}
}
