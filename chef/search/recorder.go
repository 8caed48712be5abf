package search

import (
	"context"
	"slices"

	"github.com/chef-symex/chef/chef/corpus"
	"github.com/chef-symex/chef/chef/cost"
	"github.com/chef-symex/chef/chef/coverage"
	"github.com/chef-symex/chef/chef/guest"
	"github.com/chef-symex/chef/chef/input"
	"github.com/chef-symex/chef/chef/native"
	"github.com/chef-symex/chef/chef/result"
	"github.com/chef-symex/chef/chef/target"
	"github.com/chef-symex/chef/chef/triage"
	"github.com/chef-symex/chef/hltree"
)

// recorder passes what one worker's runs find in one round to the corpus and to triage.
type recorder struct {
	*shared
	round       *round
	workerIndex int
	meter       *meter
}

// recordCoverage adds the edges of a run that ended, and keeps its input as a case if any is new. isMinimized reports
// that the caller makes the fragment.
func (r *recorder) recordCoverage(in input.Input, edges []hltree.Edge, isMinimized bool) (isNew bool) {
	if r.round.hashSeed != 0 || !r.coverage.Add(edges) {
		return false
	}
	event := corpus.Event{Case: &result.Case{Input: slices.Clone(in), Seconds: r.getSeconds()}, Owner: r.workerIndex}
	if isMinimized {
		event.Owner = corpus.NoOwner
	}
	r.corpus.Append(event)
	r.meter.gainCount++
	return true
}

// recordOutcome submits the last of some calls for triage if key is not zero. They follow the round's history.
func (r *recorder) recordOutcome(calls []input.Input, outcome guest.Outcome, key uint64, isInProof bool) {
	if outcome.Status == guest.Passed && key == 0 && !r.hasPassed.Load() {
		r.hasPassed.Store(true)
	}
	if key == 0 || outcome.Status != guest.OutOfSteps && !r.isNeeded(key, len(calls)) {
		return
	}
	failure := triage.Failure{
		Calls: slices.Clone(r.round.history), Outcome: outcome, Key: key, HashSeed: r.round.hashSeed, Round: r.round.index,
		IsInProof: isInProof, Seconds: r.getSeconds(),
	}
	if isInProof {
		failure.Round = -failure.Round // mutants must not use up its attempts
	}
	for _, in := range calls {
		failure.Calls = append(failure.Calls, slices.Clone(in))
	}
	r.queue.Submit(failure)
}

// isNeeded reports whether triage would accept a failure that took callCount calls after the round's history.
func (r *recorder) isNeeded(key uint64, callCount int) bool {
	callCount += len(r.round.history)
	return r.queue.IsNeeded(key, r.round.index, callCount) || r.round.kind == proofRound && r.queue.IsNeeded(key, -r.round.index, callCount)
}

// meteredRunner is a runner with a tracer, whose cost goes to a worker's meter.
type meteredRunner struct {
	target.Runner
	coverage.Tracer
	meter *meter
}

func newMeteredRunner(ctx context.Context, s *shared, m *meter, logsKeys bool) (*meteredRunner, error) {
	config := target.RunnerConfig{MaxSteps: s.options.MaxSteps, MaxGrowth: s.memory.guestGrowth, LogsKeys: logsKeys}
	config.MaxStallSteps = max(cost.Cost(s.params.HangShare*float64(cost.OfDuration(s.options.Time))).ToSteps(), s.params.MaxTimeoutSteps)
	runner, err := s.target.NewRunner(ctx, config)
	if err != nil {
		return nil, err
	}
	r := &meteredRunner{Runner: runner, meter: m}
	r.SetTrace(r.Log)
	return r, nil
}

// restore is Restore, and charges its cost.
func (r *meteredRunner) restore(snapshot *native.Snapshot) {
	r.meter.cost += cost.OfRestore(snapshot.GetSize())
	r.Restore(snapshot)
}

// run is Run, and also returns the key of a failure or of a timeout, or zero.
func (r *meteredRunner) run(ctx context.Context, in input.Input, maxSteps int64) (outcome guest.Outcome, key uint64) {
	r.StartRun()
	return r.finishRun(r.Run(ctx, in, maxSteps))
}

// finishRun charges the run that has just ended, and returns its outcome and its key.
func (r *meteredRunner) finishRun(outcome guest.Outcome) (_ guest.Outcome, key uint64) {
	const runCost, valuesPerUnit = 60, 8
	r.meter.cost += runCost + cost.OfSteps(outcome.Steps) + cost.Cost(len(r.GetTape().Drawn)/valuesPerUnit)
	if outcome.Status == guest.OutOfSteps {
		return outcome, r.GetLoopKey()
	}
	return outcome, triage.GetKey(outcome, r.LastPC)
}

// evaluator runs inputs concretely from the round's snapshot, and records what they find.
type evaluator struct {
	*recorder
	runner *meteredRunner
}

// evaluation is what came of an input.
type evaluation struct {
	guest.Outcome
	key           uint64
	addedCoverage bool
}

// evaluateInput runs an input, and records its coverage and its failure or timeout.
func (e *evaluator) evaluateInput(ctx context.Context, in input.Input, maxSteps int64, isMinimized bool) (v evaluation) {
	e.runner.restore(e.round.snapshot)
	e.runner.StartRun()
	v.Outcome, v.key = e.runner.finishRun(e.runner.RunLast(ctx, in, min(maxSteps, e.options.MaxSteps)))
	if v.Status == guest.Rejected || v.Status >= guest.OutOfSteps || e.round.hashSeed != 0 {
		e.runner.Filter.Forget(e.runner.NewEdges) // it is no case
	} else {
		in = e.runner.GetTape().Drawn
		v.addedCoverage = e.recordCoverage(in, e.runner.NewEdges, isMinimized)
	}
	e.recordOutcome([]input.Input{in}, v.Outcome, v.key, false)
	return v
}
