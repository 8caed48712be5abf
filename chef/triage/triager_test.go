package triage_test

import (
	"context"
	"math"
	"testing"

	"github.com/chef-symex/chef/chef/cost"
	"github.com/chef-symex/chef/chef/guest"
	"github.com/chef-symex/chef/chef/input"
	"github.com/chef-symex/chef/chef/native"
	"github.com/chef-symex/chef/chef/result"
	"github.com/chef-symex/chef/chef/target"
	"github.com/chef-symex/chef/chef/triage"
)

// fakeTarget passes after as many steps as the first value of its input. It is its own runner.
type fakeTarget struct {
	target.Target
	target.Runner
}

func (fakeTarget) GetInfo() target.Info     { return target.Info{} }
func (fakeTarget) Restore(*native.Snapshot) {}
func (fakeTarget) SetTrace(func([]uint64))  {}
func (fakeTarget) GetTape() *input.Tape     { return &input.Tape{} }

func (fakeTarget) GetSnapshot(context.Context, uint32) (*native.Snapshot, error) {
	return &native.Snapshot{}, nil
}

func (f fakeTarget) NewRunner(context.Context, target.RunnerConfig) (target.Runner, error) {
	return f, nil
}

func (fakeTarget) Describe(_ context.Context, in input.Input) (*result.Case, error) {
	return &result.Case{Input: in}, nil
}

func (fakeTarget) Run(ctx context.Context, in input.Input, maxSteps int64) guest.Outcome {
	switch {
	case ctx.Err() != nil:
		return guest.Outcome{Status: guest.Stopped}
	case in[0] > uint64(maxSteps):
		return guest.Outcome{Status: guest.OutOfSteps, Steps: maxSteps}
	}
	return guest.Outcome{Status: guest.Passed, Steps: int64(in[0])}
}

func (f fakeTarget) RunLast(ctx context.Context, in input.Input, maxSteps int64) guest.Outcome {
	return f.Run(ctx, in, maxSteps)
}

// processAtDeadline returns the limits that come of a hang candidate whose time has ended.
func processAtDeadline(t *testing.T, tested target.Target, calls []input.Input) []result.Finding {
	queue := triage.NewQueue(new(triage.DefaultParams()), nil)
	triager, err := triage.NewTriager(t.Context(), triage.Config{
		Target: tested, Queue: queue, MaxSteps: 400_000_000,
		GetWarmSnapshot: func() *native.Snapshot { return nil }, OnCost: func(cost.Cost) {},
	})
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancelCause(t.Context())
	cancel(triage.ErrDeadline)
	if err := triager.Process(ctx, triage.Failure{Calls: calls, Outcome: guest.Outcome{Status: guest.OutOfSteps, Steps: 4000}, Key: 1}); err != nil {
		t.Fatal(err)
	}
	_, limits := queue.Finish()
	return limits
}

func TestProcess_DropsShortHangCandidateAtDeadline(t *testing.T) {
	for steps, expectedLimitCount := range map[uint64]int{5000: 0, math.MaxInt64: 1} {
		if limits := processAtDeadline(t, fakeTarget{}, []input.Input{{10}, {steps}}); len(limits) != expectedLimitCount {
			t.Errorf("a call of %d steps gave %d limits, expected %d", steps, len(limits), expectedLimitCount)
		}
	}
}

// statefulTarget hangs on the input 0 once a call since the last reset has had the input 1.
type statefulTarget struct {
	fakeTarget
	isArmed *bool
}

func (s statefulTarget) Restore(*native.Snapshot) { *s.isArmed = false }

func (s statefulTarget) NewRunner(context.Context, target.RunnerConfig) (target.Runner, error) {
	return s, nil
}

func (s statefulTarget) Run(ctx context.Context, in input.Input, maxSteps int64) guest.Outcome {
	if in[0] == 0 && *s.isArmed {
		in = input.Input{math.MaxInt64}
	}
	*s.isArmed = *s.isArmed || in[0] == 1
	return s.fakeTarget.Run(ctx, in, maxSteps)
}

func (s statefulTarget) RunLast(ctx context.Context, in input.Input, maxSteps int64) guest.Outcome {
	return s.Run(ctx, in, maxSteps)
}

func TestProcess_KeepsEarlierCallsOfSuspectedHang(t *testing.T) {
	limits := processAtDeadline(t, statefulTarget{isArmed: new(false)}, []input.Input{{1}, {0}})
	if len(limits) != 1 || len(limits[0].EarlierCalls) != 1 {
		t.Errorf("expected one limit with one earlier call, got %+v", limits)
	}
}
