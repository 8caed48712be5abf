package search

import (
	"github.com/chef-symex/chef/chef/cost"
	"github.com/chef-symex/chef/chef/triage"
)

// timeoutPolicy decides after how many steps a worker stops a run.
type timeoutPolicy struct {
	*shared
	meanSteps int64
	// baselineSteps is the length of the shortest run of the last warm-up. Every run of a slow test takes as long.
	baselineSteps int64
	// timeoutCost is what the runs that timed out have cost.
	timeoutCost cost.Cost
}

// getStepTimeout returns the step limit of one run: TimeoutFactor times meanSteps, clamped to Params' bounds and to
// Options.MaxSteps. Under pressure it is half that multiple, with no lower bound.
func (t *timeoutPolicy) getStepTimeout() int64 {
	const minProgramSteps = 1 << 9 // a loop of a program may fork at each step
	p := t.params
	timeout, lowest := p.TimeoutFactor*t.meanSteps, p.MinTimeoutSteps
	if t.isUnderPressure() {
		timeout, lowest = timeout/2, minProgramSteps
	} else if t.info.IsProgram {
		lowest = minProgramSteps
	}
	return min(max(min(timeout, p.MaxTimeoutSteps), lowest, 2*t.baselineSteps), t.options.MaxSteps)
}

// isUnderPressure reports whether the code hangs, or may, and timeouts have used up their share of the cost.
func (t *timeoutPolicy) isUnderPressure() bool {
	return float64(t.timeoutCost)*float64(t.memory.jobs) > t.params.HangShare/2*float64(t.clock.getTotal()) &&
		(t.queue.GetSummary().HasHang || t.queue.HasPending(triage.HangCandidate))
}

// updateMeanSteps takes the length of a run that is not known to hang.
func (t *timeoutPolicy) updateMeanSteps(steps int64) {
	t.meanSteps += (min(steps, t.getStepTimeout()) - t.meanSteps) / int64(t.params.Selection.AverageWindow)
}
