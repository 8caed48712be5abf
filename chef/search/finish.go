package search

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/chef-symex/chef/chef/result"
	"github.com/chef-symex/chef/chef/triage"
)

// DrainTriage shrinks and confirms the failures that are waiting, and with includeHangs the hang candidates. If ctx ends,
// what is unfinished stays in the queue.
func (s *Search) DrainTriage(ctx context.Context, includeHangs bool) error {
	if !s.needsTriage(ctx, includeHangs) {
		return nil
	}
	defer s.startTiming()()
	defer s.notifier.start()()
	return s.handleError(result.CatchPanic(func() error {
		if err := s.resume(ctx); err != nil {
			return err
		}
		defer s.workers[0].publishCost(otherGroup)
		return s.workers[0].drainTriage(ctx, includeHangs)
	}))
}

// Finish confirms the failures that are waiting, frees the search, and returns its result. A failure that is not confirmed
// by the deadline is a limit. If ctx has ended or does, failures are not shrunk, and hang candidates are dropped.
func (s *Search) Finish(ctx context.Context, deadline time.Time) (*result.Result, error) {
	defer s.Close()
	err := s.finishTriage(ctx, deadline)
	s.leaveRound()
	r := &result.Result{File: s.info.File, Name: s.info.Name, Engine: s.info.Engine, Error: s.usageError, Stats: s.stats}
	stopNotifier := s.notifier.start()
	r.Findings, r.Limits = s.queue.Finish()
	stopNotifier()
	if err != nil {
		return nil, err
	}
	if s.proof != nil && s.proof.isComplete() {
		s.reported.Store(s.proof)
	}
	r.Progress, r.Stats.Forks = s.GetProgress().Progress, getCostliestForks(s.stats.Forks)
	r.Instructions = slices.Concat(s.coverage.ListInstructions(), s.givenCoverage.ListInstructions())
	r.SetStatus(s.hasPassed.Load())
	r.Gaps = s.getGaps(r)
	r.Reason = s.getReason(ctx, r)
	r.Exhausted = r.Reason == result.ReasonExhausted
	r.Cases, err = s.describeCases(context.WithoutCancel(ctx))
	return r, err
}

func (s *Search) finishTriage(ctx context.Context, deadline time.Time) error {
	if s.usageError != "" || !s.queue.HasPending(triage.Error) && !s.queue.HasPending(triage.HangCandidate) {
		return nil
	}
	skipShrinking := func() { s.skipsShrinking.Store(true) }
	defer context.AfterFunc(ctx, skipShrinking)()
	defer time.AfterFunc(time.Until(deadline)/2, skipShrinking).Stop()
	defer time.AfterFunc(time.Until(deadline), func() { s.cancelTriage(triage.ErrDeadline) }).Stop()
	if ctx.Err() != nil {
		skipShrinking()
	}
	return cmp.Or(s.DrainTriage(ctx, true), s.DrainTriage(context.WithoutCancel(ctx), false))
}

func (s *Search) getLoadGaps() []string {
	loading := s.info.LoadObservations
	gaps := describeOrders("loading the file", loading.Orders)
	if obstacle := loading.GetProofObstacle(); obstacle != "" {
		gaps = append(gaps, "loading the file depends on "+obstacle)
	}
	return gaps
}

func (s *Search) getGaps(r *result.Result) []string {
	gaps := s.getLoadGaps()
	if s.proof != nil {
		gaps = append(gaps, s.proof.getGaps()...)
	}
	if reported := s.reported.Load(); reported != nil {
		gaps = append(gaps, reported.getGaps()...)
	}
	if len(r.Limits) > 0 {
		gaps = append(gaps, "a failure is listed as a limit")
	}
	slices.Sort(gaps)
	return slices.Compact(gaps)
}

func (s *Search) getReason(ctx context.Context, r *result.Result) string {
	isProofComplete := s.proof != nil && s.proof.isComplete()
	switch {
	case r.Error != "":
		return result.ReasonError
	case ctx.Err() != nil:
		return result.ReasonInterrupted
	case s.hasFailedFast():
		return result.ReasonFailFast
	case s.IsOver() && r.Status == result.Inconclusive && len(r.Limits) == 1 && !s.hasPassed.Load():
		return result.ReasonLimit
	case isProofComplete && len(r.Gaps) == 0:
		return result.ReasonExhausted
	case s.reason == result.ReasonExhausted:
		return result.ReasonIncomplete
	}
	return cmp.Or(s.reason, result.ReasonTime)
}
