package search

import (
	"context"
	"math"
	"slices"

	"github.com/chef-symex/chef/chef/cost"
	"github.com/chef-symex/chef/chef/guest"
	"github.com/chef-symex/chef/chef/input"
	"github.com/chef-symex/chef/chef/native"
	"github.com/chef-symex/chef/hltree"
)

// warmState is a state in which some calls have done the lazy imports, filled the caches, and let the interpreter
// specialize the code.
type warmState struct {
	snapshot *native.Snapshot
	// history holds those of the calls that passed.
	history []input.Input
	// speedup compares the steps of some runs from the round's snapshot with their steps in this state.
	speedup float64
	// baselineSteps is the length of the shortest of those runs.
	baselineSteps int64
	// coldSteps is the length of the longest run from the round's snapshot.
	coldSteps int64
	// isStateful reports that a call ended otherwise after earlier calls, so that no warm state can be used.
	isStateful bool
}

// buildWarmState runs inputs on top of a round's snapshot. v is an evaluator of that round, and cleanRecorder a
// recorder of a round with no history.
func buildWarmState(ctx context.Context, v *evaluator, cleanRecorder *recorder, inputs []input.Input) (warm warmState) {
	budget, maxSteps := v.params.WarmUpBudget, min(v.params.Triage.LazyWorkSteps, v.options.MaxSteps)
	var before []evaluation // of the first inputs
	for end := v.meter.cost + budget; len(before) < len(inputs) && v.meter.cost < end && ctx.Err() == nil; {
		if e := v.evaluateInput(ctx, inputs[len(before)], maxSteps, false); v.runner.IsInterrupted() {
			inputs = slices.Delete(inputs, len(before), len(before)+1)
		} else {
			before, warm.coldSteps = append(before, e), max(warm.coldSteps, e.Steps)
		}
	}
	if len(before) == 0 { // triage tells a hang from lazy work
		return warm
	}
	after := runWarmers(ctx, v, cleanRecorder, inputs, before, &warm)
	if len(after) == 0 || ctx.Err() != nil {
		return warm
	}
	warm.snapshot, warm.baselineSteps = v.runner.TakeSnapshot(), math.MaxInt64
	var stepsBefore, stepsAfter int64
	for i, steps := range after[:min(len(after), len(before))] {
		if steps < v.params.MaxTimeoutSteps { // later inputs have specialized more of its code
			outcome, _ := v.runner.run(ctx, inputs[i], maxSteps)
			steps = outcome.Steps
		}
		stepsBefore, stepsAfter, warm.baselineSteps = stepsBefore+before[i].Steps, stepsAfter+steps, min(warm.baselineSteps, steps)
	}
	overhead := int64(len(before)) * v.params.MinTimeoutSteps / 100 // of a run on the VM
	warm.speedup = float64(stepsBefore+overhead) / float64(stepsAfter+overhead)
	return warm
}

// runWarmers runs each input twice, as an interpreter specializes what it has run before, and returns the steps of the
// second runs. It compares their ends with those in before.
func runWarmers(ctx context.Context, v *evaluator, cleanRecorder *recorder, inputs []input.Input, before []evaluation, warm *warmState) (steps []int64) {
	const minRunCost = 3000
	v.runner.Restore(v.round.snapshot)
	warm.history = slices.Clone(v.round.history)
	// The edges of these runs are no case's.
	defer func(filter *hltree.Filter) { v.runner.Filter = filter }(v.runner.Filter)
	v.runner.Filter = nil
	for spent := cost.Cost(0); len(steps) < len(inputs) && spent < 2*v.params.WarmUpBudget; {
		index := len(steps)
		var outcome guest.Outcome
		var keys [2]uint64
		for pass := range keys {
			outcome, keys[pass] = v.runner.run(ctx, inputs[index], min(v.params.Triage.LazyWorkSteps, v.options.MaxSteps))
			if v.runner.IsInterrupted() {
				return nil
			}
			expectedKey := keys[0]
			if index < len(before) {
				expectedKey = before[index].key
			}
			if keys[pass] != expectedKey {
				warm.isStateful = true
				cleanRecorder.recordOutcome(append(warm.history, inputs[index]), outcome, keys[pass], false)
				return nil
			}
			if outcome.Status == guest.Passed {
				warm.history = append(warm.history, inputs[index])
			}
		}
		steps, spent = append(steps, outcome.Steps), spent+minRunCost+cost.OfSteps(outcome.Steps)
	}
	return steps
}
