package chef

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"
	"time"

	"github.com/chef-symex/chef/chef/guest"
	"github.com/chef-symex/chef/chef/native"
)

// SetUp returns a suite whose clean state has the fixtures of the test at an index of Tests, and that serves only that
// test. That is s itself if the test has none, or if s is set up already. A test that is skipped gives a [*SkipError],
// and one that does not load, or whose set-up fails, a [*UsageError].
//
// The methods that run a test call it themselves. Call it first to set up once for several of them.
func (s *Suite) SetUp(ctx context.Context, test int) (*Suite, error) {
	t := s.Tests[test]
	if err := newReplyError(t.Error, t.Limit, t.Skip); err != nil {
		return nil, err
	}
	if !t.NeedsSetUp || s.parent != nil {
		return s, nil
	}
	derived := &Suite{Tests: s.Tests, layout: s.layout, engine: s.engine, source: s.source, parent: s, setUpTest: test}
	snapshot, answer, err := derived.setUp(ctx, variant{})
	derived.clean, derived.loadObservations, derived.loadSteps = snapshot, s.loadObservations, s.loadSteps
	derived.fixtures = answer.setUpReply
	derived.addLoadObservations(answer)
	if isSkip(err) && derived.loadObservations.Unmodeled != "" {
		if _, _, simulatedErr := derived.setUp(ctx, variant{isSimulation: true}); simulatedErr == nil || derived.hasReadVariable() {
			err = derived.newDoubtfulSkip(answer.Skip)
		}
	}
	if err != nil {
		return nil, err
	}
	return derived, nil
}

// setUpReply holds the fields of the reply to set_up, as docs/engines.md describes them.
type setUpReply struct {
	HasSharedTeardown bool   `json:"has_shared_teardown"`
	StrictFailure     string `json:"strict_failure"`
}

// getLastCallIndex returns the index by which the guest knows the last call in a case of a test.
func (s *Suite) getLastCallIndex(test int) int {
	if s.fixtures.HasSharedTeardown {
		return len(s.Tests)
	}
	return test
}

func isSkip(err error) bool { return errors.As(err, new(*SkipError)) }

// hasReadVariable reports whether loading has read a variable of the user's, any value of which may enable a test.
func (s *Suite) hasReadVariable() bool { return s.loadObservations.UserVariable != "" }

// newDoubtfulSkip returns the error for a skip that does not occur in a simulation.
func (s *Suite) newDoubtfulSkip(reason string) *UsageError {
	return &UsageError{Message: "it is skipped in the sandbox: " + reason, Limit: getSkipLimit(s.loadObservations)}
}

// getSkipLimit names the unmodeled operation that most likely causes a skip.
func getSkipLimit(observed guest.Observations) string {
	return cmp.Or(observed.UserVariable, observed.Unmodeled)
}

// confirmSkips turns each skip of a load that is due to an unmodeled operation into a limit. It takes the load's error,
// and returns the new one.
func (s *Suite) confirmSkips(ctx context.Context, err error) error {
	hasSkip := isSkip(err) || slices.ContainsFunc(s.Tests, func(t Test) bool { return t.Skip != "" })
	if !hasSkip || s.loadObservations.Unmodeled == "" {
		return err
	}
	_, simulated, simulatedErr := s.load(ctx, s.initialHost.StartSimulation(time.Now().UnixNano()))
	if skip, isFileSkipped := errors.AsType[*SkipError](err); isFileSkipped && (simulatedErr == nil || s.hasReadVariable()) {
		return s.newDoubtfulSkip(skip.Reason)
	}
	for i, t := range s.Tests {
		isEnabled := func(other Test) bool { return other.Name == t.Name && other.Skip == "" }
		if t.Skip != "" && (s.hasReadVariable() || slices.ContainsFunc(simulated.Tests, isEnabled)) {
			doubt := s.newDoubtfulSkip(t.Skip)
			s.Tests[i] = Test{Name: t.Name, Error: doubt.Message, Limit: doubt.Limit}
		}
	}
	return err
}

// setUp sends the set_up request to a variant of the parent.
func (s *Suite) setUp(ctx context.Context, v variant) (_ *native.Snapshot, answer response, _ error) {
	loaded, err := s.parent.getSnapshot(ctx, v)
	if err != nil {
		return nil, answer, err
	}
	instance, err := s.engine.program.Instantiate(ctx, loaded)
	if err != nil {
		return nil, answer, err
	}
	defer instance.Close() //nolint:errcheck // it only unmaps memory
	if answer, err = s.sendLoadRequest(ctx, instance, "set up the test", s.getSetUpRequest()...); err != nil {
		return nil, answer, err
	}
	instance.Host.ClearOutput()
	return instance.Snapshot(), answer, nil
}

func (s *Suite) getSetUpRequest() []string {
	return []string{"set_up", strconv.Itoa(s.setUpTest)}
}

// newReplyError returns the error that these fields of a reply stand for, or nil.
func newReplyError(message, limit, skipReason string) error {
	switch {
	case message != "":
		return &UsageError{Message: message, Limit: limit}
	case skipReason != "":
		return &SkipError{Reason: skipReason}
	}
	return nil
}

// DetectSkip changes the status of a result to [Skipped] if no input completed because the test at an index of Tests
// skips itself as it runs. If an unmodeled operation may cause the skip, it sets SkipLimit and keeps the status. It tries
// the result's first case, or else the simplest input.
func (s *Suite) DetectSkip(ctx context.Context, test int, r *Result) {
	if r.Status != Inconclusive || len(r.Limits) > 0 {
		return
	}
	const maxSteps = DefaultMaxSteps / 100
	runner, err := s.Runner(ctx, test, cmp.Or(min(s.source.MaxSteps, maxSteps), maxSteps))
	if err != nil {
		return
	}
	defer runner.Close() //nolint:errcheck // it only unmaps memory
	runVariant := func(v variant) (answer response) {
		snapshot, err := runner.suite.getSnapshot(ctx, v)
		if err == nil && len(r.Cases) > 0 {
			answer, _ = runner.sendCase(ctx, snapshot, r.Cases[0], "call", runner.maxSteps)
		} else if err == nil {
			runner.instance.Restore(snapshot)
			answer, _ = runner.sendRequest(ctx, nil, runner.maxSteps, "run")
		}
		return answer
	}
	answer := runVariant(variant{})
	observed := answer.outcome.Observations
	observed.Add(runner.suite.loadObservations)
	switch {
	case answer.Skip == "":
	case observed.UserVariable != "", answer.outcome.Unmodeled != "", observed.Unmodeled != "" && runVariant(variant{isSimulation: true}).Skip == "":
		r.SkipReason, r.SkipLimit = answer.Skip, getSkipLimit(observed)
	default:
		r.SetSkipped(answer.Skip)
	}
}

// CheckStrictFailure changes the status of a search that has passed, if the test at an index of Tests is marked as one
// that must fail. It is [Skipped] if some case fails as expected. s is a result of [Suite.SetUp].
func (s *Suite) CheckStrictFailure(ctx context.Context, test int, r *Result) error {
	if s.fixtures.StrictFailure == "" || r.Status != Passed {
		return nil
	}
	ctx = context.WithoutCancel(ctx)
	runner, err := s.Runner(ctx, test, s.source.MaxSteps)
	if err != nil {
		return err
	}
	defer runner.Close() //nolint:errcheck // it only unmaps memory
	switch {
	case slices.ContainsFunc(r.Cases, func(c Case) bool {
		answer, _ := runner.sendCase(ctx, s.clean, c, "call", runner.maxSteps)
		return answer.IsExpectedFailure
	}):
		r.SetSkipped(s.fixtures.StrictFailure)
	case r.Exhausted:
		r.Status, r.Reason, r.Exhausted = Errored, ReasonError, false
		r.Error = "the test is marked as one that must fail, and no input within its bounds fails; remove the mark, or add an example that fails"
	default:
		r.Status, r.LacksExpectedFailure = Inconclusive, true
	}
	return nil
}
