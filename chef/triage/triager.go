package triage

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/chef-symex/chef/chef/cost"
	"github.com/chef-symex/chef/chef/coverage"
	"github.com/chef-symex/chef/chef/guest"
	"github.com/chef-symex/chef/chef/input"
	"github.com/chef-symex/chef/chef/native"
	"github.com/chef-symex/chef/chef/result"
	"github.com/chef-symex/chef/chef/target"
)

// The causes with which the context of [Triager.Process] may end, besides an interrupt.
var (
	// ErrDeadline makes the failure a limit, as it could not be confirmed in time.
	ErrDeadline = errors.New("the time ended before it was confirmed")
	// ErrSuspended puts the failure back in the queue.
	ErrSuspended = errors.New("suspended")
)

const suspectedHangMessage = "it may not finish"

// NewSuspectedHang returns the limit of a case that was still running at a deadline.
func NewSuspectedHang(c result.Case) result.Finding {
	return result.Finding{
		Kind: result.KindHang, Type: result.KindHang, Message: suspectedHangMessage, Case: c, Stack: []result.Frame{}, Limit: ErrDeadline.Error(),
	}
}

// Config is what a [Triager] depends on.
type Config struct {
	Target   target.Target
	Queue    *Queue
	MaxSteps int64
	// GetWarmSnapshot returns a state in which runs under the hash seed 0 are faster than in the clean one, or nil.
	GetWarmSnapshot func() *native.Snapshot
	// ShouldSkipShrinking reports that there is time only to confirm.
	ShouldSkipShrinking func() bool
	// OnCost gets the cost of the work as it goes on. It may wait.
	OnCost func(cost.Cost)
}

// Triager shrinks and confirms failures. It serves one goroutine.
type Triager struct {
	Config
	params *Params
	runner target.Runner
	tracer coverage.Tracer
	// identities has the identity of each key that has been explained.
	identities map[uint64]string
	spent      cost.Cost
	// shrinkCount counts the failures that have been shrunk.
	shrinkCount int
}

// NewTriager returns a triager with a runner of its own.
func NewTriager(ctx context.Context, config Config) (_ *Triager, err error) {
	t := &Triager{Config: config, params: config.Queue.params, identities: map[uint64]string{}}
	onSteps := func(steps int64) { t.charge(cost.OfSteps(steps)) }
	t.runner, err = config.Target.NewRunner(ctx, target.RunnerConfig{MaxSteps: config.MaxSteps, OnSteps: onSteps})
	return t, err
}

// Close frees the runner.
func (t *Triager) Close() error { return t.runner.Close() }

// GetMemorySize returns the size of the runner's memory.
func (t *Triager) GetMemorySize() int { return t.runner.GetMemorySize() }

func (t *Triager) charge(spent cost.Cost) {
	t.spent += spent
	t.OnCost(spent)
}

// attempt is one way in which a failure may be reproduced.
type attempt struct {
	snapshot *native.Snapshot
	hashSeed uint32
	calls    []input.Input
	maxSteps int64
}

// job is the triage of one failure.
type job struct {
	Failure
	// confirmedCalls is the number of calls of the finding that accounts for the failure, or zero.
	confirmedCalls int
	isDecided      bool
	// loopKey is that of a long concrete run of a hang candidate. A short or a symbolic run may have given another Key.
	loopKey uint64
	// hasEnded reports that such a run has ended, so that the candidate is only slow.
	hasEnded bool
	// hasReplayPassed reports that the latest confirmation has passed.
	hasReplayPassed bool
	// sequence is set once the last call alone has not reproduced the failure, and holds the fewest calls that may.
	sequence []input.Input
}

// Process turns a failure from the queue into a finding or a limit, or drops it if it needs a state that no short
// sequence of calls gives. A feature that the engine lacks gives a [*result.UsageError].
func (t *Triager) Process(ctx context.Context, f Failure) error {
	j := &job{Failure: f}
	t.Queue.activeCounts[f.getKind()].Add(1)
	defer t.Queue.activeCounts[f.getKind()].Add(-1)
	clean, err := t.Target.GetSnapshot(ctx, f.HashSeed)
	if err == nil {
		err = t.tryAttempts(ctx, j, clean)
		defer t.runner.Restore(clean) // frees what a large run has taken
	}
	switch {
	case !j.isDecided && errors.Is(context.Cause(ctx), ErrSuspended):
		t.Queue.putBack(j.Failure)
		return nil
	case !j.isDecided && errors.Is(context.Cause(ctx), ErrDeadline):
		err = t.reportUnconfirmed(context.WithoutCancel(ctx), j, ErrDeadline.Error())
	case ctx.Err() != nil:
		err = nil
	case !j.isDecided && err == nil && f.IsInProof && f.getKind() == Error && f.Outcome.Orders == 0:
		err = t.reportUnconfirmed(ctx, j, "a concrete run did not confirm it")
	}
	if j.isDecided && j.confirmedCalls == 0 && ctx.Err() == nil {
		t.Queue.refundAttempt(f)
	}
	if j.loopKey != 0 && j.confirmedCalls > 0 {
		t.Queue.MarkConfirmed(j.loopKey, j.confirmedCalls)
	}
	t.Queue.MarkConfirmed(f.Key, j.confirmedCalls)
	return err
}

// tryAttempts looks for the simplest way to reproduce a failure: one call, then a sequence, then another hash seed.
func (t *Triager) tryAttempts(ctx context.Context, j *job, clean *native.Snapshot) error {
	const slowdown = 8
	lastCall := j.Calls[len(j.Calls)-1:]
	maxSteps := min(max(t.getLazySteps(), slowdown*j.Outcome.Steps), t.MaxSteps)
	if j.getKind() == HangCandidate {
		maxSteps = min(max(t.getProbeSteps(), j.Outcome.Steps), t.MaxSteps)
	}
	// To probe, shrink and describe such a candidate would take several long runs.
	isCostly := j.Outcome.Steps >= t.params.LazyWorkSteps || t.Target.GetInfo().IsDynamic
	if t.isDueToLazyWork(ctx, j) || isCostly && t.detectLazyWork(ctx, j, clean, lastCall[0]) {
		return nil
	}
	for _, snapshot := range slices.Compact([]*native.Snapshot{t.GetWarmSnapshot(), clean}) {
		if snapshot == nil || snapshot != clean && j.HashSeed != 0 {
			continue
		}
		if err := t.try(ctx, j, attempt{snapshot, j.HashSeed, lastCall, maxSteps}); j.isDecided || err != nil {
			return err
		}
	}
	if len(j.Calls) > 1 && t.Target.GetInfo().KeepsState {
		a := attempt{clean, j.HashSeed, j.Calls, maxSteps}
		j.sequence = j.Calls
		if a.calls = t.minimizeSequence(ctx, j, a); a.calls != nil {
			j.sequence = a.calls
		}
		if len(a.calls) > t.params.MaxSequenceLength {
			return t.reportLongSequence(ctx, j, a)
		} else if a.calls != nil {
			return t.try(ctx, j, a)
		}
	}
	const symbolicSeeded = guest.SymbolicOrder | guest.SeededOrder
	for offset := uint32(1); offset <= t.params.HashSeedCount && j.Outcome.Orders&symbolicSeeded == symbolicSeeded && !j.isDecided; offset++ {
		snapshot, err := t.Target.GetSnapshot(ctx, j.HashSeed+offset)
		if err == nil {
			err = t.try(ctx, j, attempt{snapshot, j.HashSeed + offset, lastCall, maxSteps})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// try shrinks and confirms a failure, if the attempt reproduces it.
func (t *Triager) try(ctx context.Context, j *job, a attempt) error {
	if !t.reproduces(ctx, j, a) {
		return ctx.Err()
	}
	if j.getKind() == HangCandidate && t.Queue.GetLoopStatus(j.loopKey) == LoopHangs {
		j.confirmedCalls, j.isDecided = 1, true
		return nil
	}
	explained, err := t.explain(ctx, a)
	if explained == nil || err != nil {
		return cmp.Or(err, ctx.Err())
	}
	j.explained = explained
	identity := Identify(explained)
	t.identities[j.Key] = identity
	if count := t.Queue.countConfirmedCalls(identity); count > 0 && count <= len(a.calls) && explained.Kind != result.KindHang {
		j.confirmedCalls, j.isDecided = count, true
		return nil
	}
	// Shrinking would lead back to an input that is known to be a limit.
	if t.Queue.hasOnlyLimits(j.Failure) {
		return t.confirm(ctx, j, a.hashSeed, a.calls)
	}
	// A shrunk input may fail in another way from the clean state, leave its loop later, or fail only on a limit.
	for _, calls := range slices.CompactFunc([][]input.Input{t.shrinkCalls(ctx, j, a), a.calls}, areEqualCalls) {
		if err := t.confirm(ctx, j, a.hashSeed, calls); j.confirmedCalls > 0 || err != nil {
			return err
		}
		if j.hasReplayPassed && t.detectLazyWork(ctx, j, a.snapshot, calls[len(calls)-1]) {
			break
		}
	}
	return nil
}

func areEqualCalls(a, b []input.Input) bool { return slices.EqualFunc(a, b, slices.Equal) }

// runEarlierCalls restores the snapshot of an attempt, and reports whether all of its calls but the last pass.
func (t *Triager) runEarlierCalls(ctx context.Context, a attempt) bool {
	t.charge(cost.OfRestore(a.snapshot.GetSize()))
	t.runner.Restore(a.snapshot)
	return !slices.ContainsFunc(a.calls[:len(a.calls)-1], func(in input.Input) bool {
		return t.run(ctx, t.runner.Run, in, t.getLazySteps()).Status != guest.Passed
	})
}

// runLast makes the last call of an attempt.
func (t *Triager) runLast(ctx context.Context, in input.Input, maxSteps int64) guest.Outcome {
	return t.run(ctx, t.runner.RunLast, in, maxSteps)
}

// run traces and charges a call, which is the runner's Run or RunLast.
func (t *Triager) run(ctx context.Context, call func(context.Context, input.Input, int64) guest.Outcome, in input.Input, maxSteps int64) guest.Outcome {
	const runCost = 300
	t.tracer.StartRun()
	t.runner.SetTrace(t.tracer.Log)
	defer t.runner.SetTrace(nil)
	outcome := call(ctx, in, maxSteps)
	t.charge(runCost + cost.Cost(len(in)+len(t.runner.GetTape().Drawn))/8)
	return outcome
}

// getKey returns the key of the run that has just ended.
func (t *Triager) getKey(outcome guest.Outcome) uint64 {
	if outcome.Status == guest.OutOfSteps {
		return t.tracer.GetLoopKey()
	}
	return GetKey(outcome, t.tracer.LastPC)
}

// reproduces reports whether an attempt fails as the job's failure did. A hang candidate that ends in a failure of
// another kind is submitted as that.
func (t *Triager) reproduces(ctx context.Context, j *job, a attempt) bool {
	if !t.runEarlierCalls(ctx, a) {
		return false
	}
	outcome := t.runLast(ctx, a.calls[len(a.calls)-1], a.maxSteps)
	key := t.getKey(outcome)
	if j.getKind() == Error {
		return key == j.Key
	}
	j.loopKey, j.hasEnded = key, outcome.Status < guest.OutOfSteps
	if outcome.Status != guest.OutOfSteps && key != 0 {
		t.Queue.Submit(Failure{Calls: j.Calls, Outcome: outcome, Key: key, HashSeed: a.hashSeed, Round: j.Round, Seconds: j.Seconds})
	}
	return outcome.Status == guest.OutOfSteps
}

// explain describes the failure of an attempt.
func (t *Triager) explain(ctx context.Context, a attempt) (*result.Finding, error) {
	if !t.runEarlierCalls(ctx, a) {
		return nil, nil
	}
	return t.runner.Explain(ctx, a.calls[len(a.calls)-1], a.maxSteps)
}

// describe returns the case of a sequence of calls, or nil.
func (t *Triager) describe(ctx context.Context, j *job, hashSeed uint32, calls []input.Input) (c *result.Case, err error) {
	var earlier result.Case
	for _, in := range calls {
		if c != nil {
			earlier.EarlierCalls, earlier.EarlierInputs = append(earlier.EarlierCalls, c.Args), append(earlier.EarlierInputs, c.Input)
		}
		if c, err = t.runner.Describe(ctx, in); c == nil || err != nil {
			return nil, err
		}
	}
	c.EarlierCalls, c.EarlierInputs, c.Seconds = earlier.EarlierCalls, earlier.EarlierInputs, j.Seconds
	if hashSeed != 0 {
		c.HashSeed = &hashSeed
	}
	return c, nil
}

// confirm replays the literals of some calls from the clean state, and reports what fails. That decides the job if it
// is the expected failure: another is a finding too, but does not account for this one.
func (t *Triager) confirm(ctx context.Context, j *job, hashSeed uint32, calls []input.Input) error {
	c, err := t.describe(ctx, j, hashSeed, calls)
	if c == nil {
		return err
	}
	f, hasPassed, err := t.runner.Replay(ctx, *c)
	j.hasReplayPassed = hasPassed
	if f == nil || err != nil {
		return err
	}
	t.Queue.Report(*f, len(calls) == 1)
	j.isDecided = Identify(f) == Identify(j.explained) || f.Kind == result.KindHang && j.getKind() == HangCandidate
	// Another input may fail without the unmodeled operation's help.
	if j.isDecided && (f.Limit == "" || j.explained.Limit != "" || f.Kind == result.KindHang) {
		j.confirmedCalls = len(calls)
	}
	return nil
}

// reportLongSequence lists a failure as a limit, with the last of its calls.
func (t *Triager) reportLongSequence(ctx context.Context, j *job, a attempt) (err error) {
	j.explained, err = t.explain(ctx, a)
	if j.explained == nil || err != nil {
		return err
	}
	j.isDecided, j.confirmedCalls = true, len(a.calls)
	return t.reportUnconfirmed(ctx, j, fmt.Sprintf("it needs more than %d calls in one process", t.params.MaxSequenceLength))
}

// findUnendingCalls returns the calls of a hang candidate that a short concrete run does not finish: the last alone if it
// can, or else nil. A symbolic run may time out on its cost, after few steps.
func (t *Triager) findUnendingCalls(ctx context.Context, j *job) ([]input.Input, error) {
	const probeSteps = 1 << 20
	if j.sequence == nil && len(j.Calls) == 1 && j.hasEnded {
		return nil, nil
	}
	candidates := [][]input.Input{j.Calls[len(j.Calls)-1:], j.Calls}
	if j.sequence != nil {
		candidates = [][]input.Input{j.sequence}
	} else if len(j.Calls) == 1 && j.Outcome.Steps >= probeSteps {
		return j.Calls, nil
	}
	clean, err := t.Target.GetSnapshot(ctx, j.HashSeed)
	if err != nil {
		return nil, err
	}
	for _, calls := range slices.CompactFunc(candidates, areEqualCalls) {
		if len(calls) <= t.params.MaxSequenceLength && t.reproduces(ctx, j, attempt{clean, j.HashSeed, calls, min(probeSteps, t.MaxSteps)}) {
			return calls, nil
		}
	}
	return nil, nil
}

// reportUnconfirmed lists a failure as a limit.
func (t *Triager) reportUnconfirmed(ctx context.Context, j *job, limit string) (err error) {
	if t.isDueToLazyWork(ctx, j) {
		return nil
	}
	calls := j.Calls[len(j.Calls)-1:]
	if j.explained != nil && j.sequence != nil && len(j.sequence) <= t.params.MaxSequenceLength {
		calls = j.sequence
	}
	if j.explained == nil && j.getKind() == Error {
		clean, err := t.Target.GetSnapshot(ctx, j.HashSeed)
		if err != nil {
			return err
		}
		a := attempt{cmp.Or(t.GetWarmSnapshot(), clean), j.HashSeed, calls, 2 * j.Outcome.Steps}
		j.explained, err = t.explain(ctx, a)
		if j.explained == nil && err == nil && len(j.Calls) > 1 && len(j.Calls) <= t.params.MaxSequenceLength {
			calls = j.Calls
			j.explained, err = t.explain(ctx, attempt{clean, j.HashSeed, calls, a.maxSteps})
		}
		if err != nil {
			return err
		}
		if j.explained != nil && j.explained.Kind == result.KindHang {
			j.explained = nil
		}
		if j.explained == nil && j.IsInProof && j.Outcome.Orders == 0 {
			j.explained = &result.Finding{Kind: result.KindError, Type: "failure", Message: j.Outcome.Trap, Stack: []result.Frame{}}
		}
	}
	if j.explained == nil && j.getKind() == HangCandidate {
		if calls, err = t.findUnendingCalls(ctx, j); calls == nil {
			return err
		}
		j.explained = new(NewSuspectedHang(result.Case{}))
	}
	c, err := t.describe(ctx, j, j.HashSeed, calls)
	if j.explained == nil || err != nil {
		return err
	}
	f := *j.explained
	f.Case, f.Limit = *cmp.Or(c, &result.Case{Args: []string{}}), limit
	if f.Kind == result.KindHang {
		f.Message = suspectedHangMessage
	}
	t.Queue.Report(f, true)
	return nil
}
