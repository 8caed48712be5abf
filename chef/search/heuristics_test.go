package search_test

import (
	"cmp"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/chef-symex/chef/chef"
	"github.com/chef-symex/chef/chef/cost"
	"github.com/chef-symex/chef/chef/explore"
	"github.com/chef-symex/chef/chef/guest"
	"github.com/chef-symex/chef/chef/input"
	"github.com/chef-symex/chef/chef/search"
	"github.com/chef-symex/chef/chef/target"
)

func requireNoError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// scenario is a test on which a heuristic makes the search faster by minGain.
type scenario struct {
	// With maxPaths, the goal is that many paths. Otherwise it is a finding.
	maxPaths int
	noMutate bool
	minGain  float64
	// seedCount, if set, replaces the default, for a gain that varies much between seeds.
	seedCount int
	// budget, if set, replaces the default cost at which a run stops.
	budget cost.Cost
	// seed is a text to start from, with maxLength as its bound.
	seed      string
	maxLength int
	// configure, if set, changes the other parameters.
	configure func(*search.Params)
}

var scenarios = map[string]scenario{
	"EnumeratePaths":         {maxPaths: 1000, noMutate: true, minGain: 1.2},
	"EstimateRemainingInput": {maxPaths: 600, noMutate: true, minGain: 1.2, seedCount: 40},
	"WarmUp":                 {maxPaths: 200, noMutate: true, minGain: 3},
	"DetectLazyWork":         {maxPaths: 100, noMutate: true, minGain: 3, configure: func(p *search.Params) { p.Triage.LazyWorkSteps = 100_000 }},
	"SampleMutants":          {minGain: 1.5},
	"ApplyComparisonHints":   {minGain: 3, configure: func(p *search.Params) { p.Mutation.OverwriteConstants = false }},
	"GenerateValues":         {minGain: 2},
	"ExtractLiterals":        {minGain: 2},
	"GrowInputs":             {minGain: 2, configure: func(p *search.Params) { p.Triage.ShrinkBudget, p.Triage.MinShrinkBudget, p.HangShare = 0, 0, 0.9 }},
	"EnumerateCounts": {minGain: 1.5, budget: 2 * cost.Second, configure: func(p *search.Params) {
		p.CountPlateauCost, p.Triage.ShrinkBudget, p.Triage.MinShrinkBudget = 10*cost.Millisecond, 0, 0
	}},
	"LogKeys":             {minGain: 2, configure: func(p *search.Params) { p.RunSymbolically = false }},
	"RepairChecksums":     {minGain: 2, seed: strings.Repeat("\x00", 102), maxLength: 120},
	"SolveOptimistically": {minGain: 2, configure: func(p *search.Params) { p.PlateauCost = 10 * cost.Millisecond }},
}

// getMeanCost returns the geometric mean over some seeds of the cost to the goal, which is capped by a budget.
func (s scenario) getMeanCost(t *testing.T, subject target.Target, params search.Params) float64 {
	const defaultSeedCount, defaultBudget = 5, 800 * cost.Millisecond
	seedCount, budget := cmp.Or(s.seedCount, defaultSeedCount), cmp.Or(s.budget, defaultBudget)
	if s.configure != nil {
		s.configure(&params)
	}
	sum := 0.0
	for seed := range uint64(seedCount) {
		options := search.Options{Jobs: 1, Seed: seed, MaxPaths: s.maxPaths, MaxSteps: 2_000_000, NoMutate: s.noMutate, FailFast: true, Params: &params}
		if s.seed != "" {
			options.Seeds = []input.Packed{input.Input{}.AppendSequence(0, s.maxLength, input.ToElements([]byte(s.seed))).Pack()}
		}
		run, err := search.New(t.Context(), subject, options)
		requireNoError(t, err)
		progress, err := run.Advance(t.Context(), budget)
		run.Close()
		requireNoError(t, err)
		sum += math.Log(float64(progress.Cost))
	}
	return math.Exp(sum / float64(seedCount))
}

func loadScenarios(t *testing.T) (getTarget func(name string) target.Target) {
	engine, err := chef.Open(t.Context(), "lua5.4", nil)
	requireNoError(t, err)
	t.Cleanup(func() { _ = engine.Close() })
	suite, err := engine.Load(t.Context(), chef.Source{File: "heuristics_test.lua", Dir: "testdata"})
	requireNoError(t, err)
	return func(name string) target.Target {
		return suite.GetTarget(slices.IndexFunc(suite.Tests, func(test chef.Test) bool { return test.Name == name }))
	}
}

func TestOnlyTheWindowOfALongSeedIsSymbolic(t *testing.T) {
	subject, window := loadScenarios(t)("Window"), explore.Window{Start: 1500, End: 1510}
	snapshot, err := subject.GetSnapshot(t.Context(), 0)
	requireNoError(t, err)
	executor, err := explore.New(explore.Target{Call: subject.GetCall(snapshot, guest.Optimize, true)}, rand.New(rand.NewPCG(1, 0)), 1<<28)
	requireNoError(t, err)
	seed := input.Input{}.AppendSequence(0, 4000, input.ToElements([]byte(strings.Repeat("filler 12 ", 300))))
	forks := slices.Clone(executor.Resume(t.Context(), explore.NewWindowState(seed, window), math.MaxInt32).Forks)
	if size := window.End - window.Start; len(forks) < size || len(forks) > 2*size {
		t.Fatalf("a window of %d elements gave %d forks", size, len(forks))
	}
	for _, fork := range forks {
		run := executor.Resume(t.Context(), explore.Detach(fork), math.MaxInt32)
		if run.Verdict != explore.Ran || slices.Equal(run.Input[:window.End], seed[:window.End]) ||
			!slices.Equal(run.Input[:window.Start], seed[:window.Start]) || !slices.Equal(run.Input[window.End:3001], seed[window.End:3001]) {
			t.Fatalf("a fork has the verdict %d, and the input %q", run.Verdict, input.ToBytes(run.Input))
		}
	}
}

func TestHeuristics_EachLowersTheCostOfItsScenario(t *testing.T) {
	getTarget := loadScenarios(t)
	for name, s := range scenarios {
		t.Run(name, func(t *testing.T) {
			subject := getTarget(name)
			without := *search.DefaultParams()
			field := reflect.ValueOf(&without).Elem().FieldByName(name)
			if !field.IsValid() {
				field = reflect.ValueOf(&without.Triage).Elem().FieldByName(name)
			}
			field.SetBool(false)
			costWith, costWithout := s.getMeanCost(t, subject, *search.DefaultParams()), s.getMeanCost(t, subject, without)
			t.Logf("the cost is %.0f with it, and %.0f without", costWith/1e4, costWithout/1e4)
			if costWithout < s.minGain*costWith {
				t.Errorf("expected a gain of %.1f", s.minGain)
			}
		})
	}
}
