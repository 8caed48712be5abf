package chef

import (
	"context"

	"github.com/chef-symex/chef/chef/explore"
	"github.com/chef-symex/chef/chef/guest"
	"github.com/chef-symex/chef/chef/input"
	"github.com/chef-symex/chef/chef/native"
	"github.com/chef-symex/chef/chef/search"
	"github.com/chef-symex/chef/chef/target"
)

// Explore searches for inputs on which the test at an index of Tests fails. If ctx ends, it returns what it has
// found so far. An error is a fault in Chef, a [*UsageError] for wrong options, or that of [Suite.SetUp].
func (s *Suite) Explore(ctx context.Context, test int, options Options) (*Result, error) {
	s, err := s.SetUp(ctx, test)
	if err != nil {
		return nil, err
	}
	return search.Run(ctx, s.GetTarget(test), options)
}

// GetTarget returns the test at an index of Tests, for package search or campaign. s is a result of [Suite.SetUp].
func (s *Suite) GetTarget(test int) target.Target { return testTarget{s, test} }

// testTarget implements [target.Target].
type testTarget struct {
	suite *Suite
	index int
}

func (t testTarget) GetInfo() target.Info {
	s := t.suite
	info := target.Info{
		File: s.source.File, Name: s.Tests[t.index].Name, Engine: s.engine.Name(),
		LoadObservations: s.loadObservations, KeepsState: !s.isScript, IsDynamic: s.Tests[t.index].IsDynamic,
	}
	for _, args := range s.Tests[t.index].Examples {
		info.Examples = append(info.Examples, Case{Args: args})
	}
	return info
}

func (t testTarget) GetSnapshot(ctx context.Context, hashSeed uint32) (*native.Snapshot, error) {
	return t.suite.getSnapshot(ctx, variant{hashSeed: hashSeed})
}

func (t testTarget) GetCall(snapshot *native.Snapshot, flags uint64, isLast bool) explore.Call {
	if isLast {
		return t.suite.getCall(snapshot, t.suite.getLastCallIndex(t.index), flags)
	}
	return t.suite.getCall(snapshot, t.index, flags)
}

func (t testTarget) GetLazyState() *target.LazyState { return t.suite.getLazyState(t.index) }

func (t testTarget) Spill(pages *native.PageStore) error { return t.suite.spill(pages) }

func (testTarget) InspectPath(path target.Path) guest.Outcome { return path.Outcome }

func (t testTarget) NewRunner(ctx context.Context, config target.RunnerConfig) (target.Runner, error) {
	runner, err := t.suite.Runner(ctx, t.index, config.MaxSteps)
	if err != nil {
		return nil, err
	}
	i := runner.instance
	i.UndoesWrites, i.MaxGrowth, i.StepsPerFile, i.OnSteps = true, config.MaxGrowth, config.MaxStallSteps, config.OnSteps
	if config.LogsKeys {
		i.RunFlags = guest.LogKeys
	}
	return &testRunner{runner: runner, Instance: i}, nil
}

// testRunner implements [target.Runner].
type testRunner struct {
	runner *Runner
	*native.Instance
	// describeCount counts the inputs that have been described since the last other use of the instance.
	describeCount int
	// isTornDown reports that the last call may have torn down the shared fixtures.
	isTornDown bool
}

func (r *testRunner) Restore(snapshot *native.Snapshot) {
	r.isTornDown = false
	r.Instance.Restore(snapshot)
}

// startCall prepares the instance for a call of the test at an index.
func (r *testRunner) startCall(test int) {
	if r.isTornDown {
		r.Restore(r.GetBase())
	}
	r.describeCount, r.isTornDown = 0, test != r.runner.test
}

func (r *testRunner) TakeSnapshot() *native.Snapshot {
	r.Host.ClearOutput()
	return r.Snapshot()
}

func (r *testRunner) SetTrace(onTrace func([]uint64)) { r.OnTrace = onTrace }
func (r *testRunner) GetTape() *input.Tape            { return &r.Tape }
func (r *testRunner) IsInterrupted() bool             { return r.Interrupted() }
func (r *testRunner) GetMemorySize() int              { return r.MemorySize() }

func (r *testRunner) Run(ctx context.Context, in input.Input, maxSteps int64) guest.Outcome {
	r.startCall(r.runner.test)
	return r.Instance.Run(ctx, r.runner.test, in, maxSteps)
}

func (r *testRunner) RunLast(ctx context.Context, in input.Input, maxSteps int64) guest.Outcome {
	r.startCall(r.runner.lastCall)
	return r.Instance.Run(ctx, r.runner.lastCall, in, maxSteps)
}

func (r *testRunner) Explain(ctx context.Context, in input.Input, maxSteps int64) (*Finding, error) {
	r.startCall(r.runner.lastCall)
	answer, err := r.runner.sendRequestTo(ctx, r.runner.lastCall, in, maxSteps, "run")
	if err != nil {
		return nil, err
	}
	return r.runner.getFailure(ctx, answer), nil
}

func (r *testRunner) Describe(ctx context.Context, in input.Input) (*Case, error) {
	describe := r.describeStatic
	if r.runner.suite.Tests[r.runner.test].IsDynamic {
		describe = r.runner.describeDynamic
	}
	args, err := describe(ctx, in)
	if args == nil {
		return nil, err
	}
	return &Case{Args: args, Input: in}, nil
}

// describeStatic runs none of the test, so a series of calls needs a reset only for what it leaks.
func (r *testRunner) describeStatic(ctx context.Context, in input.Input) ([]string, error) {
	const resetInterval = 1 << 10
	if r.describeCount%resetInterval == 0 || r.Interrupted() {
		r.Restore(r.runner.suite.clean)
	}
	r.describeCount++
	answer, err := r.runner.sendConversion(ctx, in, r.runner.maxSteps, "describe")
	return answer.Args, err
}

func (r *testRunner) Encode(ctx context.Context, c Case) (input.Input, error) {
	r.describeCount = 0
	return r.runner.Encode(ctx, c.Args)
}

func (r *testRunner) Replay(ctx context.Context, c Case) (*Finding, bool, error) {
	r.describeCount = 0
	f, answer, err := r.runner.replayCase(ctx, c)
	return f, answer.hasPassed(), err
}
