package chef

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"math"
	"strconv"

	"github.com/docker/go-units"

	"github.com/chef-symex/chef/chef/guest"
	"github.com/chef-symex/chef/chef/input"
	"github.com/chef-symex/chef/chef/native"
	"github.com/chef-symex/chef/chef/result"
	"github.com/chef-symex/chef/chef/triage"
)

// Runner runs single cases of one test concretely, each from the clean snapshot. It serves one goroutine.
type Runner struct {
	suite    *Suite
	instance *native.Instance
	// test is the index of the test, and lastCall that for the last call of a case.
	test, lastCall int
	maxSteps       int64
	limitChecks    limitChecks
	// warm is the state after a long run of a dynamic test, or nil. It never decides a verdict.
	warm *native.Snapshot
}

// Runner returns a runner for the test at an index of Tests. A maxSteps of zero is the default.
func (s *Suite) Runner(ctx context.Context, test int, maxSteps int64) (*Runner, error) {
	s, err := s.SetUp(ctx, test)
	if err != nil {
		return nil, err
	}
	return s.newRunner(ctx, test, maxSteps)
}

// newRunner does not set up the test.
func (s *Suite) newRunner(ctx context.Context, test int, maxSteps int64) (*Runner, error) {
	instance, err := s.engine.program.Instantiate(ctx, s.clean)
	if err != nil {
		return nil, err
	}
	return &Runner{
		suite: s, instance: instance, test: test, lastCall: s.getLastCallIndex(test),
		maxSteps: cmp.Or(maxSteps, DefaultMaxSteps), limitChecks: newLimitChecks(),
	}, nil
}

// Close frees the runner.
func (r *Runner) Close() error { return r.instance.Close() }

// response is the guest's reply to a request about the test, and how the call ended. If the guest was interrupted,
// the reply is the one that it had set by then.
type response struct {
	reply
	outcome guest.Outcome
}

func (r *response) hasPassed() bool { return r.Outcome == "passed" }

func (r *Runner) sendRequest(ctx context.Context, in input.Input, maxSteps int64, verb string, args ...string) (response, error) {
	return r.sendRequestTo(ctx, r.test, in, maxSteps, verb, args...)
}

func (r *Runner) sendRequestTo(ctx context.Context, test int, in input.Input, maxSteps int64, verb string, args ...string) (answer response, err error) {
	var data []byte
	data, answer.outcome = r.instance.Serve(ctx, in, maxSteps, append([]string{verb, strconv.Itoa(test)}, args...)...)
	if r.instance.Interrupted() || answer.outcome.Status == guest.Stopped {
		answer.reply = readEarlyReply(data)
		return answer, ctx.Err()
	}
	if err := json.Unmarshal(data, &answer.reply); err != nil {
		return answer, fmt.Errorf("the engine's reply to %s: %w", verb, err)
	}
	if answer.Error != "" {
		return answer, &UsageError{Message: answer.Error}
	}
	if answer.Outcome == "unsupported" {
		return answer, &UsageError{Message: answer.Message}
	}
	return answer, nil
}

// sendConversion is sendRequest for a verb that converts between draws, literals and samples. It adds to maxSteps in
// proportion to the size of in and args, so that a long value does not time out.
func (r *Runner) sendConversion(ctx context.Context, in input.Input, maxSteps int64, verb string, args ...string) (response, error) {
	const stepsPerElement = 1 << 11
	elementCount := len(in)
	for _, arg := range args {
		elementCount += len(arg)
	}
	return r.sendRequest(ctx, in, maxSteps+min(stepsPerElement*int64(elementCount), math.MaxInt64-maxSteps), verb, args...)
}

// sendCase restores a snapshot, makes the earlier calls of a case, and sends a request with its arguments. If an earlier
// call does not pass, the response is that call's. The outcome has the observations of all calls.
func (r *Runner) sendCase(ctx context.Context, snapshot *native.Snapshot, c Case, verb string, maxSteps int64) (response, error) {
	r.instance.Restore(snapshot)
	return r.continueCase(ctx, c, verb, maxSteps)
}

// continueCase is sendCase from the instance's present state.
func (r *Runner) continueCase(ctx context.Context, c Case, verb string, maxSteps int64) (response, error) {
	var observed guest.Observations
	for _, args := range c.EarlierCalls {
		answer, err := r.sendRequest(ctx, nil, maxSteps, "call", args...)
		observed.Add(answer.outcome.Observations)
		if err != nil || !answer.hasPassed() {
			answer.outcome.Observations = observed
			return answer, err
		}
	}
	answer, err := r.sendRequestTo(ctx, r.lastCall, nil, maxSteps, verb, c.Args...)
	answer.outcome.Add(observed)
	return answer, err
}

// Replay runs a case, and returns its failure or nil. Literals that do not evaluate, and a feature that the engine
// lacks, give a [*UsageError].
func (r *Runner) Replay(ctx context.Context, c Case) (*Finding, error) {
	f, _, err := r.replayCase(ctx, c)
	return f, err
}

// End runs a case as [Runner.Replay] does, and tells apart the ways of passing.
func (r *Runner) End(ctx context.Context, c Case) (result.Ending, error) {
	f, answer, err := r.replayCase(ctx, c)
	if f != nil {
		return result.Ending{
			Failed: true, Kind: f.Kind, Type: f.Type, Message: f.Message, HashSeed: f.HashSeed, Limit: f.Limit, Identity: triage.Identify(f),
		}, err
	}
	ending := result.Ending{Type: answer.Type, Message: answer.Message, HashSeed: r.getNeededSeed(c, answer.outcome)}
	ending.Rejected = !answer.hasPassed()
	return ending, err
}

func (r *Runner) replayCase(ctx context.Context, c Case) (*Finding, response, error) {
	snapshot, err := r.suite.getSnapshot(ctx, variant{hashSeed: c.GetHashSeed()})
	if err != nil {
		return nil, response{}, err
	}
	f, answer, err := r.runToEnd(ctx, snapshot, c)
	if f == nil || err != nil {
		return nil, answer, err
	}
	f.Case = c
	f.HashSeed = r.getNeededSeed(c, answer.outcome)
	if f.Limit == "" {
		f.Limit, err = r.findLimit(ctx, f, answer.outcome)
	}
	f.Notes = r.listNotes(ctx, f)
	return f, answer, cmp.Or(err, ctx.Err())
}

// getNeededSeed returns the hash seed of a case if its run, or the loading of its file, depended on it.
func (r *Runner) getNeededSeed(c Case, outcome guest.Outcome) *uint32 {
	if (outcome.Orders|r.suite.loadObservations.Orders)&guest.SeededOrder == 0 && c.GetHashSeed() == 0 {
		return nil
	}
	return new(c.GetHashSeed())
}

// getFailure describes the failure of the request that the instance has just served, or returns nil. It leaves Case unset.
func (r *Runner) getFailure(ctx context.Context, answer response) *Finding {
	if kind, errorType, message := describeInterruption(answer.outcome, r.maxSteps); kind != "" {
		stack, hangLimit := r.suite.inspectInterrupted(ctx, r.instance)
		f := &Finding{Kind: kind, Type: errorType, Message: message, Limit: answer.outcome.Limit, Stack: stack}
		if kind == KindHang {
			f.Limit = cmp.Or(f.Limit, hangLimit)
		}
		return f
	}
	if answer.Outcome != "failed" && answer.outcome.Limit == guest.MemoryLimit {
		const message = "an allocation failed, and the code caught the error"
		return &Finding{Kind: KindMemory, Type: KindMemory, Message: message, Limit: guest.MemoryLimit, Stack: []Frame{}}
	}
	if answer.Outcome != "failed" {
		return nil
	}
	f := &Finding{Kind: KindError, Type: answer.Type, Message: answer.Message, Limit: answer.outcome.Limit, Stack: r.suite.resolvePaths(answer.Stack)}
	f.Variant = answer.Variant
	f.Class = answer.Class
	if answer.Crash {
		f.Kind = KindCrash
	}
	if answer.Cause != nil {
		f.Cause = &result.Cause{Type: answer.Cause.Type, Stack: r.suite.resolvePaths(answer.Cause.Stack)}
	}
	return f
}

// describeInterruption describes a failure that the guest did not report itself. The kind is empty for any other outcome.
func describeInterruption(outcome guest.Outcome, maxSteps int64) (kind, errorType, message string) {
	switch outcome.Status {
	case guest.OutOfSteps:
		return KindHang, "hang", fmt.Sprintf("did not finish in %d steps", maxSteps)
	case guest.Exited:
		return KindCrash, "exit", fmt.Sprintf("the process exited with status %d", outcome.Key)
	case guest.Trapped:
		return KindCrash, "trap", "the interpreter crashed: " + outcome.Trap
	case guest.Oversized:
		return KindMemory, "memory", fmt.Sprintf("requested %s at once, and the limit is %s", units.BytesSize(float64(outcome.Key)), units.BytesSize(guest.MaxAllocation))
	}
	return "", "", ""
}
