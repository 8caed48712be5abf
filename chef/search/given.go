package search

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"unicode/utf8"

	"github.com/chef-symex/chef/chef/corpus"
	"github.com/chef-symex/chef/chef/coverage"
	"github.com/chef-symex/chef/chef/input"
	"github.com/chef-symex/chef/chef/result"
	"github.com/chef-symex/chef/chef/target"
	"github.com/chef-symex/chef/chef/triage"
	"github.com/chef-symex/chef/hltree"
)

// loadGivenInputs fills the corpus with the dictionary, the saved cases, the examples and the seeds.
func (s *Search) loadGivenInputs(ctx context.Context) error {
	for _, token := range s.options.Dictionary {
		s.corpus.Append(corpus.Event{Token: &corpus.Token{Start: corpus.NoIndex, Values: input.ToElements(token)}})
		if utf8.Valid(token) {
			s.corpus.Append(corpus.Event{Token: &corpus.Token{Start: corpus.NoIndex, Values: input.ToElements([]rune(string(token)))}})
		}
	}
	encoded, err := s.replayGivenCases(ctx)
	if err != nil {
		return err
	}
	seeds := slices.Concat(encoded, s.options.Seeds)
	s.options.Seeds = nil // the corpus keeps those that matter
	return s.evaluateSeeds(ctx, seeds)
}

// evaluateSeeds runs inputs from the clean state, the shortest first, as a worker runs what it has made.
func (s *Search) evaluateSeeds(ctx context.Context, seeds []input.Packed) error {
	// A longer run is left to triage, as a hang candidate.
	const timeoutDivisor = 8
	if len(seeds) == 0 || ctx.Err() != nil {
		return nil
	}
	v := &evaluator{recorder: &recorder{shared: &s.shared, round: &round{snapshot: s.clean}, meter: &meter{}}}
	var err error
	if v.runner, err = newMeteredRunner(ctx, &s.shared, v.meter, false); err != nil {
		return err
	}
	defer v.runner.Close() //nolint:errcheck // it only unmaps memory
	v.runner.Filter = &hltree.Filter{}
	slices.SortStableFunc(seeds, func(a, b input.Packed) int { return cmp.Compare(len(a), len(b)) })
	for i := 0; i < len(seeds) && ctx.Err() == nil && !s.hasFailedFast(); i++ {
		v.workerIndex = i % s.memory.jobs
		v.evaluateInput(ctx, seeds[i].Unpack(), max(s.params.MaxTimeoutSteps, s.options.MaxSteps/timeoutDivisor), false)
	}
	return nil
}

// replayGivenCases runs the saved cases and the examples from the clean state. A saved one that no longer fits the test
// is left out. A case with draws joins the corpus if it adds coverage. A case without them must not hide its coverage
// from the search, and is returned as a seed if it can be encoded.
func (s *Search) replayGivenCases(ctx context.Context) (seeds []input.Packed, _ error) {
	given := slices.Concat(s.options.Saved, s.info.Examples)
	if len(given) == 0 {
		return nil, nil
	}
	runner, err := s.target.NewRunner(ctx, target.RunnerConfig{MaxSteps: s.options.MaxSteps})
	if err != nil {
		return nil, err
	}
	defer runner.Close() //nolint:errcheck // it only unmaps memory
	tracer := coverage.Tracer{Filter: &hltree.Filter{}}
	runner.SetTrace(tracer.Log)
	for i, c := range given {
		if ctx.Err() != nil {
			s.hasPassed.Store(false) // a saved finding may be among the rest
		}
		if ctx.Err() != nil || s.hasFailedFast() {
			break
		}
		c.Seconds = 0
		tracer.StartRun()
		failure, hasPassed, err := runner.Replay(ctx, c)
		switch {
		case errors.Is(ctx.Err(), context.DeadlineExceeded):
			s.queue.Report(triage.NewSuspectedHang(c), true)
			return nil, nil
		case ctx.Err() != nil:
			return nil, nil
		case i < len(s.options.Saved) && errors.As(err, new(*result.UsageError)):
			continue
		case err != nil:
			return nil, err
		}
		s.hasPassed.CompareAndSwap(false, hasPassed)
		s.givenCases = append(s.givenCases, c)
		s.givenCoverage.Add(tracer.NewEdges)
		if failure != nil {
			s.queue.Report(*failure, true)
		}
		switch {
		case failure != nil && failure.Kind == result.KindHang:
			s.queue.MarkConfirmed(tracer.GetLoopKey(), 1+len(c.EarlierCalls))
			tracer.Filter.Forget(tracer.NewEdges)
		case c.Input == nil:
			tracer.Filter.Forget(tracer.NewEdges)
			if seed, err := runner.Encode(ctx, c); seed != nil {
				seeds = append(seeds, seed.Pack())
			} else if err != nil && ctx.Err() == nil && !errors.As(err, new(*result.UsageError)) {
				return nil, err
			}
		case s.info.IsDynamic:
			tracer.Filter.Forget(tracer.NewEdges)
			seeds = append(seeds, c.Input.Pack())
		case s.coverage.Add(tracer.NewEdges):
			s.corpus.Append(corpus.Event{Case: &c, Owner: i % s.memory.jobs})
		}
	}
	return seeds, nil
}
