package search

import (
	"context"
	"math/bits"
	"slices"

	"github.com/chef-symex/chef/chef/corpus"
	"github.com/chef-symex/chef/chef/cost"
	"github.com/chef-symex/chef/chef/explore"
	"github.com/chef-symex/chef/chef/guest"
	"github.com/chef-symex/chef/chef/input"
	"github.com/chef-symex/chef/chef/mutate"
	"github.com/chef-symex/chef/chef/triage"
)

// mutationStage runs mutants on the persistent instance. Whatever looks new there is evaluated from the snapshot.
type mutationStage struct {
	fuzzer    *fuzzer
	evaluator *evaluator
	// explorer gets the inputs that the VM is to follow. It is nil if the round has no tree of states.
	explorer *explorer
	weights  *stageStats
	// timeoutCounts counts the mutants that timed out, by the key of their loop.
	timeoutCounts map[uint64]uint
	// statefulKeys has the keys of the failures that needed earlier calls.
	statefulKeys map[uint64]bool
}

func newMutationStage(f *fuzzer, v *evaluator, e *explorer, weights *stageStats) *mutationStage {
	f.round, f.needsReset, f.maxCallCount = v.round, true, v.params.MaxHistory
	return &mutationStage{f, v, e, weights, map[uint64]uint{}, map[uint64]bool{}}
}

// HasWork is false if all that is left of the tree waits for a hang candidate, which then gets the worker.
func (s *mutationStage) HasWork() bool {
	r := s.evaluator.round
	return r.blockedStateCount.Load() == 0 || r.blockedStateCount.Load() < r.pendingStateCount.Load()
}

func (s *mutationStage) GetWeight() float64 { return s.weights.getWeight(mutationGroup) }

func (s *mutationStage) Run(ctx context.Context) error {
	v := s.evaluator
	// A short turn lets samplingStage see more of the mutants.
	end := v.meter.cost + v.params.SliceCost/10
	s.importEvents(ctx, v.meter.cost+v.params.SliceCost)
	s.fuzzer.mutator.MaxLength = v.memory.getMaxMutantLength(v.corpus.GetLongInputBytes()/v.memory.jobs + s.fuzzer.pool.GetAddedBytes())
	s.fuzzer.features.SkipsKeys = v.clock.getStaleness(v.clock.lastGain.Load()+int64(v.params.SliceCost)) < v.params.KeyStaleness
	runCount := int64(0)
	for ; v.meter.cost < end && ctx.Err() == nil; runCount++ {
		s.runMutant(ctx)
	}
	v.mutationCount.Add(runCount)
	return nil
}

// addSeed has the VM follow an input that has reached something new.
func (s *mutationStage) addSeed(in input.Input, window explore.Window) {
	if s.explorer != nil && s.explorer.round.callCount == 1 && len(in) <= explore.MaxSeedValues {
		state := explore.NewWindowState(in, window)
		if params := s.evaluator.params; params.HintFromSeeds {
			state.Value.ExtraTokenCount = params.MaxSeedTokens
		}
		s.explorer.selector.Add(state)
	}
}

// runMutant runs a hinted input or a mutant.
func (s *mutationStage) runMutant(ctx context.Context) {
	if hint, ok := s.fuzzer.hints.take(); ok {
		s.runHint(ctx, hint)
	} else {
		s.runInput(ctx, s.fuzzer.nextMutant())
	}
}

func (s *mutationStage) runHint(ctx context.Context, hint mutate.ComparisonHint) {
	f := s.fuzzer
	in, prefix := f.mutator.ApplyHint(hint, f.runner.GetTape().Fields) // most inputs of a test have the same fields
	parentCount := f.pool.CountParents()
	f.changeIndex = hint.Start
	outcome := s.runInput(ctx, in)
	if f.runner.IsInterrupted() {
		return
	}
	if s.explorer != nil && f.round.callCount == 1 && f.lastPath.needsRepair {
		s.explorer.initial = append(s.explorer.initial, explore.NewSampleState(in, f.getWindow()))
	}
	if isRedundant := f.hints.recordEdges(hint, f.features.GetEdges()); isRedundant {
		return
	}
	if prefix != nil {
		f.pool.Successors.Add(prefix, hint.Values)
	}
	if f.params.KeepHintedInputs {
		f.keepHintedInput(hint.Values, outcome.Steps, f.pool.CountParents() > parentCount)
	}
}

// runInput is tryMutant, and handles a timeout.
func (s *mutationStage) runInput(ctx context.Context, in input.Input) guest.Outcome {
	outcome, key := s.tryMutant(ctx, in)
	if outcome.Status == guest.OutOfSteps {
		s.handleTimeout(ctx, in, key, outcome.Steps)
	} else if s.explorer == nil {
		s.fuzzer.timeouts.updateMeanSteps(outcome.Steps)
	}
	return outcome
}

// tryMutant runs a mutant, and evaluates it if it has ended and looks new.
func (s *mutationStage) tryMutant(ctx context.Context, in input.Input) (guest.Outcome, uint64) {
	f, v := s.fuzzer, s.evaluator
	outcome, key, hasNewFeature := f.tryInput(ctx, in)
	switch {
	case outcome.Status >= guest.OutOfSteps:
	case s.statefulKeys[key]:
		f.needsReset = true
	case hasNewFeature || key != 0 && v.queue.IsNeeded(key, v.round.index, 1+len(v.round.history)):
		s.evaluateMutant(ctx, outcome, key)
	}
	return outcome, key
}

// evaluateMutant runs the last mutant again from the snapshot. If it fails only without that reset, it needs earlier calls.
func (s *mutationStage) evaluateMutant(ctx context.Context, outcome guest.Outcome, key uint64) {
	f, v := s.fuzzer, s.evaluator
	in := slices.Clone(f.runner.GetTape().Drawn)
	again := v.evaluateInput(ctx, in, max(v.params.MaxTimeoutSteps, f.timeouts.getStepTimeout()), true)
	if key != 0 && again.key == 0 {
		s.statefulKeys[key], f.needsReset = true, true
		v.recordOutcome(append(f.getEarlierCalls(), in), outcome, key, false)
	}
	if again.addedCoverage {
		s.addSeed(in, f.getWindow())
		s.publishFragment(ctx)
	}
}

// handleTimeout gives a longer run to ever fewer of the mutants that time out in one loop.
func (s *mutationStage) handleTimeout(ctx context.Context, in input.Input, loopKey uint64, steps int64) {
	f, v := s.fuzzer, s.evaluator
	f.timeouts.timeoutCost += cost.OfSteps(steps)
	s.timeoutCounts[loopKey]++
	if bits.OnesCount(s.timeoutCounts[loopKey]) == 1 && v.queue.GetLoopStatus(loopKey) == triage.LoopUnknown {
		longer := v.evaluateInput(ctx, slices.Clone(in), v.params.TimeoutFactor*max(steps, v.params.MinTimeoutSteps), false)
		f.timeouts.timeoutCost += cost.OfSteps(longer.Steps)
	}
}

// publishFragment minimizes the input that the fuzzer has just tried, for all workers.
func (s *mutationStage) publishFragment(ctx context.Context) {
	f := s.fuzzer
	fragment := f.minimize(ctx)
	if fragment == nil {
		return
	}
	s.evaluator.corpus.Append(corpus.Event{Fragment: fragment})
	if f.params.CompleteFragments {
		for _, hint := range f.mutator.ListCompletions(*fragment) {
			f.hints.add(hint)
		}
	}
	if padded := f.mutator.Pad(*fragment); f.params.SeedFragments && !slices.Equal(padded, fragment.Input) {
		s.addSeed(padded, explore.Window{})
	}
}

// importEvents gives the pool what the symbolic stages, other workers and earlier runs have found, until the worker's
// turn has cost maxCost.
func (s *mutationStage) importEvents(ctx context.Context, maxCost cost.Cost) {
	f, v := s.fuzzer, s.evaluator
	for _, event := range v.corpus.GetEvents()[f.importedCount:] {
		if v.meter.cost > maxCost || ctx.Err() != nil {
			return
		}
		switch {
		case event.Token != nil:
			f.pool.AddToken(*event.Token)
		case event.Fragment != nil:
			f.pool.AddFragment(*event.Fragment)
			f.pool.AddParent(*event.Fragment, f.timeouts.meanSteps/2)
		case event.Case.Input != nil:
			f.tryInput(ctx, event.Case.Input)
			if event.Owner == v.workerIndex && f.importedCount >= v.minimizedCounts[v.workerIndex] {
				s.publishFragment(ctx)
			}
		}
		f.importedCount++
		v.minimizedCounts[v.workerIndex] = max(v.minimizedCounts[v.workerIndex], f.importedCount)
	}
}
