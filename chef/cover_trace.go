package chef

import (
	"cmp"
	"context"
	"errors"

	"github.com/chef-symex/chef/chef/result"
	"github.com/chef-symex/chef/hltree"
)

// trace is the run of one case.
type trace struct {
	index int
	path  []uint64
	// reached has each instruction once, also those past the cut of path.
	reached []hltree.PC
	failure *Finding
	// usageError says why the case could not run.
	usageError string
	// stopped marks a run that was interrupted.
	stopped bool
}

// recordTraces turns on the runner's log. Each call of startTrace returns the trace that gets it from then on.
func (r *Runner) recordTraces() (startTrace func(index int) *trace) {
	var t *trace
	// recent saves a map lookup for most instructions of a loop.
	var recent [1 << 10]uint64
	seen := map[uint64]int{}
	r.instance.OnTrace = func(events []uint64) {
		t.path = append(t.path, events[:min(len(events), result.MaxPathLength-len(t.path))]...)
		for _, event := range events {
			if slot := &recent[event>>8%uint64(len(recent))]; *slot != event {
				*slot = event
				if seen[event] != t.index+1 {
					seen[event], t.reached = t.index+1, append(t.reached, hltree.PC(event))
				}
			}
		}
	}
	return func(index int) *trace {
		t = &trace{index: index}
		clear(recent[:])
		return t
	}
}

// traceCases runs every stride-th case.
func (s *Suite) traceCases(ctx context.Context, test int, options Options, first, stride int, out chan<- *trace) error {
	r, err := s.Runner(ctx, test, options.MaxSteps)
	if err != nil {
		return err
	}
	defer r.Close() //nolint:errcheck // it only unmaps memory
	startTrace := r.recordTraces()
	for i := first; i < len(options.Saved); i += stride {
		t := startTrace(i)
		var answer response
		t.failure, answer, err = r.traceCase(ctx, options.Saved[i])
		t.stopped = answer.Outcome == ""
		if errors.As(err, new(*UsageError)) {
			t.usageError = err.Error()
		} else if err != nil {
			return err
		}
		// Each later case would repeat the set-up of the strategies. The findings come first, so they start from the clean state.
		if c := options.Saved[i]; r.isDrawn(c) && r.warm == nil && answer.hasPassed() && answer.outcome.Steps > minLazySteps {
			_, _ = r.describeDynamic(ctx, c.Input)
		}
		select {
		case out <- t:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}

// isDrawn reports whether a case is traced from its draws. The literals of a dynamic test skip what its strategies run.
func (r *Runner) isDrawn(c Case) bool {
	return r.suite.Tests[r.test].IsDynamic && c.Input != nil && len(c.EarlierCalls) == 0
}

// rerunCase runs a case in the way that it is traced.
func (r *Runner) rerunCase(ctx context.Context, c Case) (response, error) {
	if !r.isDrawn(c) {
		return r.sendCase(ctx, r.suite.clean, c, "call", r.maxSteps)
	}
	r.instance.Restore(cmp.Or(r.warm, r.suite.clean))
	return r.sendRequestTo(ctx, r.lastCall, c.Input, r.maxSteps, "run")
}

// traceCase is replayCase, with the trace of the draws if the case is traced from those.
func (r *Runner) traceCase(ctx context.Context, c Case) (*Finding, response, error) {
	if r.isDrawn(c) {
		if answer, err := r.rerunCase(ctx, c); err != nil || answer.hasPassed() && c.GetHashSeed() == 0 {
			return nil, answer, err
		}
		defer r.pauseTrace()()
	}
	return r.replayCase(ctx, c)
}
