package search

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/chef-symex/chef/chef/corpus"
	"github.com/chef-symex/chef/chef/cost"
	"github.com/chef-symex/chef/chef/explore"
	"github.com/chef-symex/chef/chef/guest"
	"github.com/chef-symex/chef/chef/input"
	"github.com/chef-symex/chef/chef/mutate"
	"github.com/chef-symex/chef/chef/native"
	"github.com/chef-symex/chef/chef/target"
	"github.com/chef-symex/chef/chef/triage"
	"github.com/chef-symex/chef/cupa"
)

// fakeRunner draws a text. It logs another instruction if that has a '!', and takes more steps for each leading digit.
type fakeRunner struct {
	target.Runner
	tape  input.Tape
	trace func([]uint64)
}

func (r *fakeRunner) Restore(*native.Snapshot) {}
func (r *fakeRunner) GetTape() *input.Tape     { return &r.tape }
func (r *fakeRunner) IsInterrupted() bool      { return false }
func (r *fakeRunner) GetMemorySize() int       { return 0 }

func (r *fakeRunner) RunLast(ctx context.Context, in input.Input, maxSteps int64) guest.Outcome {
	return r.Run(ctx, in, maxSteps)
}

func (r *fakeRunner) Run(_ context.Context, in input.Input, _ int64) guest.Outcome {
	r.tape.Reset(in)
	text, steps := r.tape.DrawSequence(0, 1000, []input.Range{{High: 255}}), int64(100)
	for i := 0; i < len(text) && text[i] >= '0' && text[i] <= '9'; i++ {
		steps += 10
	}
	r.trace([]uint64{1, 2})
	if slices.Contains(text, '!') {
		r.trace([]uint64{3})
	}
	return guest.Outcome{Status: guest.Passed, Steps: steps}
}

func encodeText(text string) input.Input {
	in := input.Input{uint64(len(text))}
	for _, b := range []byte(text) {
		in = append(in, uint64(b))
	}
	return in
}

// newFakeWorker returns a worker of a search with two, in a round with no states.
func newFakeWorker(index int, r *round) (*worker, *mutationStage) {
	options := Options{Jobs: 2}.WithDefaults()
	s := &shared{options: options, params: options.Params, queue: triage.NewQueue(&options.Params.Triage, nil)}
	w := &worker{shared: s, index: index, random: rand.New(rand.NewPCG(1, 0)), timeouts: timeoutPolicy{shared: s}}
	fake := &fakeRunner{}
	w.runner = &meteredRunner{Runner: fake, meter: &w.meter}
	fake.trace = w.runner.Log
	w.fuzzer = newFuzzer(s.params, w.random, &w.timeouts, w.runner)
	w.explorer = w.newExplorer(w.newEvaluator(r))
	return w, newMutationStage(w.fuzzer, w.explorer.evaluator, w.explorer, &w.weights)
}

func newFakeRound() *round {
	return &round{snapshot: &native.Snapshot{}, callCount: 1, branchHistory: &cupa.History{}, mailboxes: newMailboxes(2), parked: make([]parkedStates, 2)}
}

func TestPark_LetsTheNextSliceMarkTheGapOfALostOne(t *testing.T) {
	r := newFakeRound()
	w, _ := newFakeWorker(0, r)
	for slice := range 2 {
		r.gaps = map[gapKind]string{}
		w.explorer.markIncomplete(explore.NewRootState(), hangGap, hangDescription)
		if w.explorer.park(&r.parked[0]); r.gaps[hangGap] == "" {
			t.Errorf("slice %d has no gap", slice)
		}
	}
}

func TestExportPlan_RepeatsOnlyAnInterruptedExtraRound(t *testing.T) {
	const callCount = 3
	for pendingStateCount, expected := range []int{callCount, callCount - 1} {
		options := Options{}.WithDefaults()
		s := &Search{options: options, params: options.Params, queue: triage.NewQueue(&options.Params.Triage, nil), sharing: &sharing{}}
		s.proof, s.round, s.exploredCallCount = &round{}, &round{kind: extraRound, callCount: callCount}, callCount
		s.round.pendingStateCount.Store(int64(pendingStateCount))
		s.reported.Store(s.proof)
		if actual := s.exportPlan(s.proof, Plan{}).ExploredCallCount; actual != expected {
			t.Errorf("with %d pending states the plan has %d calls, expected %d", pendingStateCount, actual, expected)
		}
	}
}

func TestSplitByNode_KeepsTheStatesOfANodeTogetherAndInOrder(t *testing.T) {
	const nodeCount, stateCount = 10, 100
	var states []*explore.State
	for index := range uint64(stateCount) {
		states = append(states, &explore.State{Path: index % nodeCount, Site: index})
	}
	for _, half := range splitByNode(states) {
		nodes := map[uint64]bool{}
		for _, state := range half {
			nodes[state.Path] = true
		}
		isOrdered := slices.IsSortedFunc(half, func(a, b *explore.State) int { return int(a.Site) - int(b.Site) })
		if len(half) != stateCount/2 || len(nodes) != nodeCount/2 || !isOrdered {
			t.Errorf("a half has %d states of %d nodes, and isOrdered is %t", len(half), len(nodes), isOrdered)
		}
	}
}

func TestKeepDeeperRuns_KeepsAMutantWithMoreStepsAndNoNewFeature(t *testing.T) {
	w, _ := newFakeWorker(0, newFakeRound())
	for range 50 {
		w.fuzzer.tryInput(t.Context(), encodeText("abc"))
	}
	for _, text := range []string{"1bc", "2bc", "12c"} {
		w.fuzzer.tryInput(t.Context(), encodeText(text))
	}
	if count := w.fuzzer.pool.CountParents(); count != 3 {
		t.Errorf("the pool has %d parents, expected one for each number of digits", count)
	}
}

func TestMinimizeCasesAndSeedFragments_PublishTheShortestInputOfANewEdge(t *testing.T) {
	w, stage := newFakeWorker(0, newFakeRound())
	w.fuzzer.tryInput(t.Context(), encodeText("abc"))
	w.fuzzer.tryInput(t.Context(), encodeText("some! filler"))
	stage.publishFragment(t.Context())
	events := w.corpus.GetEvents()
	if len(events) != 1 || !slices.Equal(events[0].Fragment.Input[:2], encodeText("!")) {
		t.Fatalf("the corpus has the events %+v", events)
	}
	if state := w.explorer.selector.Next(); state == nil || !explore.IsSeed(state) {
		t.Errorf("the explorer has the state %+v, expected a seed", state)
	} else if state.Value.ExtraTokenCount == 0 {
		t.Error("HintFromSeeds has not asked for the seed's comparisons")
	}
}

func TestAdaptWeights_FavoursTheGroupThatGains(t *testing.T) {
	stats := stageStats{corpus: &corpus.Corpus{}, params: DefaultParams(), clock: &coverageClock{}, mutates: true}
	for range 20 {
		stats.recordTurn(mutationGroup, meter{cost: cost.Millisecond})
		stats.recordTurn(symbolicGroup, meter{cost: cost.Millisecond, gainCount: 1})
	}
	if symbolic, mutation := stats.getWeight(symbolicGroup), stats.getWeight(mutationGroup); symbolic < 2*mutation || mutation < 0.1 {
		t.Errorf("symbolic execution has the weight %.2f, and mutation %.2f", symbolic, mutation)
	}
}

func TestDonateStates_ServesOnlyAWorkerWhosePathsCostMore(t *testing.T) {
	for costPerPath, isExpected := range map[int64]bool{1: false, int64(cost.Second): true} {
		r := newFakeRound()
		w, _ := newFakeWorker(0, r)
		w.explorer.selector.Add(explore.NewSeedState(nil), explore.NewSeedState(nil))
		r.mailboxes[1].costPerPath.Store(costPerPath)
		for range 100 {
			w.explorer.donateState()
		}
		if hasState := len(r.mailboxes[1].inbox) > 0; hasState != isExpected {
			t.Errorf("a worker with the cost %d for a path got a state: %v", costPerPath, hasState)
		}
	}
}

func TestSkipDuplicates_GivesDistinctMutantsOfAShortInput(t *testing.T) {
	const mutantCount = 2000
	w, _ := newFakeWorker(0, newFakeRound())
	w.fuzzer.tryInput(t.Context(), encodeText("a"))
	distinct := map[string]bool{}
	for range mutantCount {
		in := w.fuzzer.nextMutant()
		distinct[fmt.Sprint(in)] = true
	}
	if len(distinct) < mutantCount*95/100 {
		t.Errorf("%d of %d mutants are distinct", len(distinct), mutantCount)
	}
}

func TestGetWindow_PutsAWindowAtTheChangeOfALongMutant(t *testing.T) {
	const changeIndex = 700
	w, _ := newFakeWorker(0, newFakeRound())
	w.fuzzer.tryInput(t.Context(), encodeText(strings.Repeat("a", 900)))
	w.fuzzer.changeIndex = changeIndex
	if window := w.fuzzer.getWindow(); window.Start > changeIndex || window.End <= changeIndex || window.Start == 0 {
		t.Errorf("the window is %+v", window)
	}
}

func TestKeepHintedInputs_KeepsTheFirstInputWithEachConstant(t *testing.T) {
	w, stage := newFakeWorker(0, newFakeRound())
	w.fuzzer.tryInput(t.Context(), encodeText("abcd"))
	for _, constant := range []string{"RI", "FF", "RI"} {
		w.fuzzer.hints.add(mutate.ComparisonHint{Input: encodeText("abcd"), Start: 1, End: 3, Values: input.ToElements([]byte(constant))})
	}
	stage.explorer = nil
	for range 30 {
		stage.runMutant(t.Context())
	}
	if count := len(w.fuzzer.hintedConstants); count != 2 || w.fuzzer.pool.CountFragments() < count {
		t.Errorf("%d constants have given %d fragments, expected 2", count, w.fuzzer.pool.CountFragments())
	}
}

func TestPreferRareHints_TakesTheHintOfARareComparisonFirst(t *testing.T) {
	const rare, common = 1, 2
	queue := newHintQueue(DefaultParams(), rand.New(rand.NewPCG(1, 0)))
	queue.add(mutate.ComparisonHint{Site: rare})
	for range 1000 {
		queue.add(mutate.ComparisonHint{Site: common})
	}
	var taken []uint64
	for len(taken) < 1001 {
		if hint, ok := queue.take(); ok {
			taken = append(taken, hint.Site)
		}
	}
	if index := slices.Index(taken, rare); index < 0 || index > 1 {
		t.Errorf("the rare hint has the index %d, expected 0 or 1", index)
	}
}

func TestSkipRedundantHints_SeldomRepeatsTheKeysOfALargeTable(t *testing.T) {
	const keyCount, distinctKey, repeatCount = 400, 399, 4
	queue := newHintQueue(DefaultParams(), rand.New(rand.NewPCG(1, 0)))
	for key := range uint64(keyCount) {
		hint := mutate.ComparisonHint{Site: 1, Values: []uint64{key}}
		queue.recordEdges(hint, []uint16{1, uint16(key / distinctKey)})
		for range repeatCount {
			queue.add(hint)
		}
	}
	takenCount, distinctCount := 0, 0
	for range 4 * keyCount * repeatCount {
		if hint, ok := queue.take(); ok {
			takenCount, distinctCount = takenCount+1, distinctCount+int(hint.Values[0]/distinctKey)
		}
	}
	if takenCount > keyCount*repeatCount/4 || distinctCount != repeatCount {
		t.Errorf("%d hints were taken, and %d of the key with other edges, expected at most a quarter and %d", takenCount, distinctCount, repeatCount)
	}
}

func TestCompleteFragments_HintsAKnownWordForAnEmptyField(t *testing.T) {
	w, stage := newFakeWorker(0, newFakeRound())
	f := w.fuzzer
	f.pool.Successors.Add(input.ToElements([]byte("kind=")), input.ToElements([]byte("folded")))
	f.params.MaxMinimizeRuns = 0
	f.tryInput(t.Context(), encodeText("kind=;size=!"))
	stage.publishFragment(t.Context())
	hints := slices.Concat(f.hints.levels[:]...)
	if len(hints) != 1 {
		t.Fatalf("the hints are %+v, expected one", hints)
	}
	in, _ := f.mutator.ApplyHint(hints[0], w.runner.GetTape().Fields)
	if expected := encodeText("kind=folded;size=!"); !slices.Equal(in[:len(expected)], expected) {
		t.Errorf("the hinted input is %q", input.ToBytes(in))
	}
}

func TestSampleRareEdges_PrefersTheMutantWithAnEdgeThatNoSampleTook(t *testing.T) {
	w, _ := newFakeWorker(0, newFakeRound())
	f := w.fuzzer
	f.tryInput(t.Context(), encodeText("abc"))
	f.sampler.recordEdges()
	f.sampler.bestPath = nil
	f.tryInput(t.Context(), encodeText("1bc"))
	f.tryInput(t.Context(), encodeText("a!c"))
	if expected := encodeText("a!c"); !slices.Equal(f.sampler.best[:len(expected)], expected) {
		t.Errorf("the best mutant is %v", f.sampler.best)
	}
}
