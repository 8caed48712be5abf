package chef

import (
	"context"
	"slices"

	"github.com/chef-symex/chef/chef/guest"
	"github.com/chef-symex/chef/chef/native"
	"github.com/chef-symex/chef/chef/result"
)

// runToEnd runs a case until it ends or counts as a hang, and returns its failure or nil.
func (r *Runner) runToEnd(ctx context.Context, snapshot *native.Snapshot, c Case) (*Finding, response, error) {
	const cycleCheckFraction, firstSampleFraction = 32, 128
	const literalSteps = 1_000_000 // the driver has evaluated the arguments by then
	firstSample := max(r.maxSteps/firstSampleFraction, min(literalSteps, r.maxSteps/2))
	// The steps count from the last file that the run opened, so that a lazy import is not checked.
	r.instance.StepsPerFile = max(r.maxSteps/cycleCheckFraction, literalSteps)
	r.instance.OnStall = func(lastOpenSteps int64) bool {
		firstSample = max(firstSample, 2*lastOpenSteps)
		return r.hasCycle(ctx, snapshot, c, lastOpenSteps+r.instance.StepsPerFile)
	}
	answer, err := r.sendCase(ctx, snapshot, c, "call", r.maxSteps)
	r.instance.StepsPerFile, r.instance.OnStall = 0, nil
	if err != nil {
		return nil, answer, err
	}
	defer r.pauseTrace()()
	f := r.getFailure(ctx, answer)
	if answer.outcome.Status == guest.OutOfSteps {
		f.Stack, f.Calls = r.findLoop(ctx, snapshot, c, f.Stack, firstSample)
		f.Variant = r.identifyLoop(ctx, snapshot, c, result.GetLocation(f.Stack), firstSample)
	}
	return f, answer, ctx.Err()
}

// pauseTrace keeps the runs that only examine a failure out of the trace, until resume is called.
func (r *Runner) pauseTrace() (resume func()) {
	onTrace := r.instance.OnTrace
	r.instance.OnTrace = nil
	return func() { r.instance.OnTrace = onTrace }
}

// bindCase returns a snapshot in which the test's entry point calls the test on the arguments of a case, after its
// earlier calls. It returns nil if one of those does not pass.
func (r *Runner) bindCase(ctx context.Context, snapshot *native.Snapshot, c Case, maxSteps int64) *native.Snapshot {
	if answer, err := r.sendCase(ctx, snapshot, c, "bind", maxSteps); err != nil || answer.Outcome != "" || r.instance.Interrupted() {
		return nil
	}
	return r.instance.Snapshot()
}

// hasCycle reports whether the interpreter returns to an earlier state within maxSteps of running a case. It runs with
// the patches on, which stop the counters of a specializing interpreter.
func (r *Runner) hasCycle(ctx context.Context, snapshot *native.Snapshot, c Case, maxSteps int64) bool {
	binder, err := r.suite.Runner(ctx, r.test, r.maxSteps) // r is in mid-call
	if err != nil {
		return false
	}
	defer binder.Close() //nolint:errcheck // it only unmaps memory
	bound := binder.bindCase(ctx, snapshot, c, maxSteps)
	if bound == nil {
		return false
	}
	hasCycle, _ := r.suite.getCall(bound, r.lastCall, guest.Optimize).HasCycle(ctx, maxSteps)
	return hasCycle
}

// findLoop stops a hang several times after firstSample steps. It returns the part of stack that is there each time,
// which ends at the loop, and the functions that were seen below that.
func (r *Runner) findLoop(ctx context.Context, snapshot *native.Snapshot, c Case, stack []Frame, firstSample int64) (loop, calls []Frame) {
	const maxSamples, stride = 16, 1009
	var samples [][]Frame
	for i := int64(0); i < maxSamples && i*firstSample < max(r.maxSteps, DefaultMaxSteps/maxSamples); i++ {
		if answer, _ := r.sendCase(ctx, snapshot, c, "call", firstSample+i*i*stride); answer.outcome.Status != guest.OutOfSteps {
			break
		}
		samples = append(samples, r.suite.getStack(ctx, r.instance))
		stack = getCommonFrames(stack, samples[i])
	}
	for _, sample := range samples {
		for _, frame := range sample[len(stack):] {
			if !slices.ContainsFunc(calls, func(call Frame) bool { return isSameFunction(call, frame) }) {
				calls = append(calls, frame)
			}
		}
	}
	return stack, calls
}

func isSameFunction(a, b Frame) bool { return a.File == b.File && a.Function == b.Function }

// getCommonFrames returns the calls that two stacks share. The last may be at two lines, and gets the first of them.
func getCommonFrames(a, b []Frame) []Frame {
	for i := range a {
		switch {
		case i == len(b) || !isSameFunction(a[i], b[i]):
			return a[:i]
		case a[i].Line != b[i].Line:
			a[i].Line = min(a[i].Line, b[i].Line)
			return a[:i+1]
		}
	}
	return a
}
