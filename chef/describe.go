package chef

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strconv"

	"github.com/chef-symex/chef/chef/guest"
	"github.com/chef-symex/chef/chef/input"
	"github.com/chef-symex/chef/chef/target"
)

// minLazySteps is the length of a run whose lazy imports and tables are worth a snapshot, to describe later inputs from.
const minLazySteps = 10_000_000

// Describe returns the literals of the arguments that the test draws from an input, or nil if it draws none.
func (r *Runner) Describe(ctx context.Context, in input.Input) ([]string, error) {
	if r.suite.Tests[r.test].IsDynamic {
		return r.describeDynamic(ctx, in)
	}
	r.instance.Restore(r.suite.clean)
	answer, err := r.sendConversion(ctx, in, r.maxSteps, "describe")
	return answer.Args, err
}

// describeDynamic prefers the readable literals to the exact ones if the test ends alike on both. A readable one may
// have lost a part of its value, such as its identity, and a failure for that reason would be a false finding.
func (r *Runner) describeDynamic(ctx context.Context, in input.Input) ([]string, error) {
	defer r.pauseTrace()()
	if lazy := r.suite.getLazyState(r.test); lazy != nil {
		r.warm = lazy.Snapshot
	}
	r.instance.Restore(cmp.Or(r.warm, r.suite.clean))
	answer, err := r.sendConversion(ctx, in, r.maxSteps, "describe")
	if answer.ReplyCount > 0 {
		r.instance.Restore(cmp.Or(r.warm, r.suite.clean))
		answer, err = r.sendConversion(ctx, in, r.maxSteps, "describe", strconv.Itoa(answer.ReplyCount))
	}
	r.keepWarmState(answer.outcome)
	snapshot := cmp.Or(r.warm, r.suite.clean)
	if answer.ExactArgs == nil {
		return answer.Args, err
	}
	if answer.outcome.Status == guest.OutOfSteps || slices.Equal(answer.Args, answer.ExactArgs) {
		return answer.ExactArgs, err
	}
	defer func(tape input.Tape) { r.instance.Tape = tape }(r.instance.Tape) // Callers read its fields.
	r.instance.Tape = input.Tape{}
	r.instance.Restore(snapshot)
	exact, _ := r.sendRequest(ctx, nil, r.maxSteps, "call", answer.ExactArgs...)
	r.keepWarmState(exact.outcome)
	maxSteps := r.getStepLimit(exact.outcome.Status == guest.OutOfSteps)
	r.instance.Restore(snapshot)
	readable, err := r.sendRequest(ctx, nil, maxSteps, "call", answer.Args...)
	if err != nil || !endsAlike(exact.outcome, readable.outcome) {
		return answer.ExactArgs, ctx.Err()
	}
	return answer.Args, nil
}

// keepWarmState takes the outcome of the request that has just been served.
func (r *Runner) keepWarmState(outcome guest.Outcome) {
	if r.warm == nil && outcome.Status == guest.Passed && outcome.Steps > minLazySteps {
		r.warm = r.instance.Snapshot()
		r.suite.lazyState.Store(&testLazyState{target.LazyState{Snapshot: r.warm, Steps: outcome.Steps}, r.test})
	}
}

type testLazyState struct {
	target.LazyState
	test int
}

func (s *Suite) getLazyState(test int) *target.LazyState {
	if lazy := s.lazyState.Load(); lazy != nil && lazy.test == test {
		return &lazy.LazyState
	}
	return nil
}

// getStepLimit returns the step limit of a run that only describes a case. It is low if the case is known to hang.
func (r *Runner) getStepLimit(isHang bool) int64 {
	const hangDivisor = 64
	if isHang {
		return min(r.maxSteps, DefaultMaxSteps/hangDivisor)
	}
	return r.maxSteps
}

func endsAlike(a, b guest.Outcome) bool {
	return a.Status == b.Status && a.Key == b.Key && a.Limit == b.Limit
}

// readEarlyReply returns the reply that the guest set before it was interrupted, which is empty if it set none.
func readEarlyReply(data []byte) (early reply) {
	if json.Unmarshal(data, &early) != nil {
		return reply{}
	}
	return early
}

// listNotes runs the case of a failure again for its [Finding].Notes.
func (r *Runner) listNotes(ctx context.Context, f *Finding) []string {
	snapshot, err := r.suite.getSnapshot(ctx, variant{hashSeed: f.GetHashSeed()})
	if err != nil || !r.suite.Tests[r.test].HasNotes {
		return nil
	}
	defer r.pauseTrace()()
	// The finding stands without its notes.
	answer, _ := r.sendCase(ctx, snapshot, f.Case, "show", r.getStepLimit(f.Kind == KindHang))
	return answer.Notes
}
