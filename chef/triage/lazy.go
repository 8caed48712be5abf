package triage

import (
	"cmp"
	"context"

	"github.com/chef-symex/chef/chef/guest"
	"github.com/chef-symex/chef/chef/input"
	"github.com/chef-symex/chef/chef/native"
)

// LazyWork describes a hang candidate that was slow only because its call was the first to import modules or build tables.
type LazyWork struct {
	// Snapshot is the state after Calls have run from Base. They passed.
	Base, Snapshot *native.Snapshot
	Calls          []input.Input
	// ColdSteps is the length of the first of them, and WarmSteps that of the last.
	ColdSteps, WarmSteps int64
}

// GetLazyWork returns the latest that triage has found, or nil. It takes no lock.
func (q *Queue) GetLazyWork() *LazyWork { return q.lazyWork.Load() }

// getLazySteps returns the step limit of a run that may have to do the lazy work.
func (t *Triager) getLazySteps() int64 {
	steps := t.params.LazyWorkSteps
	if work := t.Queue.GetLazyWork(); work != nil {
		steps = max(steps, 2*work.ColdSteps)
	}
	return min(steps, t.MaxSteps)
}

// getProbeSteps returns the steps that a run must exceed to count as a hang candidate.
func (t *Triager) getProbeSteps() int64 { return max(t.MaxSteps/t.params.HangProbeFraction, 1) }

// detectLazyWork reports whether a failure is a hang candidate that passes quickly after a long call on first. It then
// records the state. The calls start from the warm snapshot, or else from fallback.
func (t *Triager) detectLazyWork(ctx context.Context, j *job, fallback *native.Snapshot, first input.Input) bool {
	if !t.params.DetectLazyWork || j.getKind() != HangCandidate || j.HashSeed != 0 || !t.Target.GetInfo().KeepsState {
		return false
	}
	base, calls := cmp.Or(t.GetWarmSnapshot(), fallback), []input.Input{first, j.Calls[len(j.Calls)-1]}
	t.runner.Restore(base)
	cold := t.run(ctx, t.runner.Run, calls[0], t.MaxSteps)
	if cold.Status != guest.Passed || cold.Steps <= t.getProbeSteps() {
		return false
	}
	warm := t.run(ctx, t.runner.Run, calls[1], t.getProbeSteps())
	if warm.Status != guest.Passed {
		return false
	}
	t.Queue.lazyWork.Store(&LazyWork{base, t.runner.TakeSnapshot(), calls, cold.Steps, warm.Steps})
	j.isDecided = true
	return true
}

// isDueToLazyWork reports whether a failure is a hang candidate that ends quickly once the known lazy work is done.
func (t *Triager) isDueToLazyWork(ctx context.Context, j *job) bool {
	work := t.Queue.GetLazyWork()
	return work != nil && j.getKind() == HangCandidate && j.HashSeed == 0 && j.Outcome.Steps < t.getLazySteps() &&
		!t.reproduces(ctx, j, attempt{work.Snapshot, 0, j.Calls[len(j.Calls)-1:], t.getProbeSteps()}) && j.hasEnded
}
