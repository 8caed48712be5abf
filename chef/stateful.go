package chef

import (
	"context"
	"errors"
	"iter"
	"slices"
)

// IsStateful reports whether cases end differently when they share one process, in their order or in the reverse,
// than each does from the clean snapshot. A case with earlier calls is evidence of that by itself.
func (r *Runner) IsStateful(ctx context.Context, cases []Case) (bool, error) {
	var isolatedCalls []isolatedCall
	for _, c := range cases {
		if len(c.EarlierCalls) > 0 {
			return true, nil
		}
		if c.GetHashSeed() != 0 { // it cannot share a process with the others
			continue
		}
		r.instance.Restore(r.suite.clean)
		summary, err := r.summarizeCall(ctx, c.Args)
		if err != nil {
			return false, err
		}
		if !r.instance.Interrupted() {
			isolatedCalls = append(isolatedCalls, isolatedCall{c.Args, summary})
		}
	}
	for _, order := range []iter.Seq2[int, isolatedCall]{slices.All(isolatedCalls), slices.Backward(isolatedCalls)} {
		differs, err := r.differsInOneProcess(ctx, order)
		if differs || err != nil {
			return differs, err
		}
	}
	return false, nil
}

// isolatedCall is a call that ran to its end from the clean snapshot.
type isolatedCall struct {
	args     []string
	expected callSummary
}

// callSummary is the part of a call's result that an exported test checks. It is zero if the guest was interrupted.
type callSummary struct{ outcome, errorType, allowedPattern string }

// summarizeCall calls the test in the instance's current state.
func (r *Runner) summarizeCall(ctx context.Context, args []string) (callSummary, error) {
	response, err := r.sendRequest(ctx, nil, r.maxSteps, "call", args...)
	summary := callSummary{outcome: response.Outcome, errorType: response.Type}
	if response.hasPassed() {
		summary.allowedPattern = response.Message
	}
	return summary, err
}

// differsInOneProcess makes the calls with no reset between them, and reports whether any has an unexpected result.
func (r *Runner) differsInOneProcess(ctx context.Context, calls iter.Seq2[int, isolatedCall]) (bool, error) {
	r.instance.Restore(r.suite.clean)
	for _, call := range calls {
		actual, err := r.summarizeCall(ctx, call.args)
		if err != nil && !errors.As(err, new(*UsageError)) {
			return false, err
		}
		if actual != call.expected {
			return true, nil
		}
	}
	return false, nil
}
