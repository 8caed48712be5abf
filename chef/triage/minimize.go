package triage

import (
	"context"
	"slices"

	"github.com/chef-symex/chef/chef/guest"
	"github.com/chef-symex/chef/chef/input"
	"github.com/chef-symex/chef/chef/shrink"
)

// startBudget returns a function that reports whether the minimization of one failure has to stop.
func (t *Triager) startBudget(ctx context.Context) (isSpent func() bool) {
	limit := t.spent + max(t.params.ShrinkBudget>>min(t.shrinkCount/t.params.ShrinkHalfLife, 62), t.params.MinShrinkBudget)
	return func() bool { return t.spent > limit || ctx.Err() != nil || t.ShouldSkipShrinking() }
}

// minimizeSequence returns a shortest subsequence of an attempt's calls that reproduces the failure, or nil if none does.
// No one call can be deleted from it, unless it is longer than Params.MaxSequenceLength.
func (t *Triager) minimizeSequence(ctx context.Context, j *job, a attempt) []input.Input {
	history, last := a.calls, a.calls[len(a.calls)-1]
	reproduces := func(calls []input.Input) bool {
		a.calls = calls
		return t.reproduces(ctx, j, a)
	}
	calls := []input.Input{last, last}
	for length := 1; !reproduces(calls); calls = history[max(len(history)-length, 0):] {
		if length >= len(history) || ctx.Err() != nil {
			return nil
		}
		length *= 2
	}
	isSpent := t.startBudget(ctx)
	for chunk := len(calls) / 2; chunk > 0; chunk /= 2 {
		for end := len(calls) - 1; end > 0 && (len(calls) <= t.params.MaxSequenceLength && ctx.Err() == nil || !isSpent()); end -= chunk {
			if shorter := slices.Concat(calls[:max(end-chunk, 0)], calls[end:]); len(shorter) > 1 && reproduces(shorter) {
				calls = shorter
			}
		}
	}
	return calls
}

// shrinkCalls returns the calls of an attempt, with simpler inputs that fail alike.
func (t *Triager) shrinkCalls(ctx context.Context, j *job, a attempt) []input.Input {
	const minSteps, slowdown = 100_000, 8
	isSpent := t.startBudget(ctx)
	t.shrinkCount++
	a.calls = slices.Clone(a.calls)
	lastIndex, isHang := len(a.calls)-1, j.getKind() == HangCandidate
	if isHang {
		a.maxSteps = j.Outcome.Steps
	}
	if isSpent() || !t.runEarlierCalls(ctx, a) {
		return a.calls
	}
	expected := t.runLast(ctx, a.calls[lastIndex], a.maxSteps)
	expectedKey := t.getKey(expected)
	if !isHang {
		a.maxSteps = min(max(minSteps, slowdown*expected.Steps), a.maxSteps)
	}
	// A reset costs more than a run, so it is left out if the failure recurs on the state that it leaves. Should that
	// state mislead, the result is not confirmed.
	needsReset := lastIndex > 0 || t.getKey(t.runLast(ctx, a.calls[0], a.maxSteps)) != expectedKey
	failsAlike := func() bool {
		if needsReset && !t.runEarlierCalls(ctx, a) {
			return false
		}
		outcome := t.runLast(ctx, a.calls[lastIndex], a.maxSteps)
		key := t.getKey(outcome)
		if key == expectedKey || isHang || outcome.Status != guest.Failed || outcome.Limit != expected.Limit || outcome.Unmodeled != expected.Unmodeled {
			return key == expectedKey && outcome.Status == expected.Status
		}
		return t.getIdentity(ctx, key, a) == t.identities[j.Key]
	}
	for index := range slices.Backward(a.calls) {
		try := func(candidate input.Input) (input.Sample, bool) {
			defer func(kept input.Input) { a.calls[index] = kept }(a.calls[index])
			a.calls[index] = candidate
			if !failsAlike() {
				return input.Sample{}, false
			}
			if index < lastIndex { // the tape has the draws of the last call
				t.runLast(ctx, candidate, a.maxSteps)
			}
			return t.runner.GetTape().CopySample(), true
		}
		if start, fails := try(a.calls[index]); fails {
			a.calls[index] = shrink.Shrink(start, try, isSpent)
		}
	}
	return a.calls
}

// getIdentity returns the identity of the failures with a key, of which an attempt shows one.
func (t *Triager) getIdentity(ctx context.Context, key uint64, a attempt) string {
	if _, isKnown := t.identities[key]; !isKnown {
		t.identities[key] = ""
		if f, _ := t.explain(ctx, a); f != nil {
			t.identities[key] = Identify(f)
		}
	}
	return t.identities[key]
}
