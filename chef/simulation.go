package chef

import (
	"context"
	"errors"
	"strconv"
	"time"

	"github.com/chef-symex/chef/chef/guest"
	"github.com/chef-symex/chef/chef/native"
	"github.com/chef-symex/chef/chef/triage"
)

// failsInSimulation reports whether a failure also occurs with the real clock, and with each unmodeled operation
// succeeding with any result. onSteps, if set, gets the work of loading on the VM, which may pass a deadline.
func (r *Runner) failsInSimulation(ctx context.Context, f *Finding, onSteps func(int64)) (bool, error) {
	simulation, err := r.suite.getSnapshot(ctx, variant{hashSeed: f.GetHashSeed(), isSimulation: true})
	isLoadError := errors.As(err, new(*UsageError)) || errors.As(err, new(*SkipError))
	maxSteps := r.getRecheckSteps(f)
	switch {
	case err != nil && !isLoadError:
		return false, err
	case r.suite.drawsWhileLoading():
		const slowdown = 2
		deferred := r.suite.deferLoading(ctx, r.test, f.Case)
		return r.exploreSimulation(ctx, f, deferred, 0, maxSteps+slowdown*r.suite.loadSteps, onSteps)
	case isLoadError:
		return false, nil
	}
	isAlike, answer := r.recheck(ctx, simulation, f)
	if answer.hasPassed() || answer.outcome.Unmodeled == "" && len(r.instance.Tape.Drawn) == 0 {
		return isAlike, nil
	}
	return r.exploreSimulation(ctx, f, r.bindCase(ctx, simulation, f.Case, maxSteps), r.lastCall, maxSteps, nil)
}

// exploreSimulation reports whether a test of a simulation, which may be nil, always fails. It must make the calls of f.
func (r *Runner) exploreSimulation(
	ctx context.Context, f *Finding, simulation *native.Snapshot, test int, maxSteps int64, onSteps func(int64),
) (bool, error) {
	snapshot, err := r.suite.getSnapshot(ctx, variant{hashSeed: f.GetHashSeed()})
	if err != nil || simulation == nil || r.bindCase(ctx, snapshot, f.Case, r.getRecheckSteps(f)) == nil {
		return false, err
	}
	expected := r.instance.Run(ctx, r.lastCall, nil, r.getRecheckSteps(f))
	return triage.Simulate(ctx, r.suite.getCall(simulation, test, guest.Optimize), expected, maxSteps, onSteps)
}

// drawsWhileLoading reports whether a simulation has drawn a result while it loaded. Its snapshot has only the simplest.
func (s *Suite) drawsWhileLoading() bool {
	return s.hasLoadDraws.Load() || s.parent != nil && s.parent.drawsWhileLoading()
}

// deferLoading returns a simulation whose test 0 loads the source and then makes the calls of a case. It returns nil if
// the engine cannot do that.
func (s *Suite) deferLoading(ctx context.Context, test int, c Case) *native.Snapshot {
	root, index := s, strconv.Itoa(test)
	requests := [][]string{s.loadRequest, s.getOrderRequest()}
	if s.parent != nil {
		root, requests = s.parent, append(requests, s.getSetUpRequest())
	}
	for _, args := range c.EarlierCalls {
		requests = append(requests, append([]string{"call", index}, args...))
	}
	requests = append(requests, append([]string{"call", strconv.Itoa(s.getLastCallIndex(test))}, c.Args...))
	var words []string
	for _, request := range requests {
		words = append(append(words, strconv.Itoa(len(request))), request...)
	}
	instance, err := s.boot(ctx, root.initialHost.WithHashSeed(c.GetHashSeed()).StartSimulation(time.Now().UnixNano()))
	if err != nil {
		return nil
	}
	defer instance.Close() //nolint:errcheck // it only unmaps memory
	if configureGuest(ctx, instance, configurationRequest{verb: "defer", args: words}) != nil {
		return nil
	}
	return instance.Snapshot()
}
