// Package search is the search loop, for tests and for programs alike.
//
// A [Search] goes through rounds (plan.go), each the exploration of one execution tree. In a round, each worker gives
// turns to its stages (worker.go, stage_*.go) in proportion to their weights. Workers share the coverage map, the corpus
// and the triage queue, and pass states to one another (loadbalance.go). [Params] holds every tuning value.
package search

import (
	"context"
	"errors"
	"math/rand/v2"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/chef-symex/chef/chef/corpus"
	"github.com/chef-symex/chef/chef/cost"
	"github.com/chef-symex/chef/chef/coverage"
	"github.com/chef-symex/chef/chef/explore"
	"github.com/chef-symex/chef/chef/native"
	"github.com/chef-symex/chef/chef/result"
	"github.com/chef-symex/chef/chef/solver"
	"github.com/chef-symex/chef/chef/target"
	"github.com/chef-symex/chef/chef/triage"
	"github.com/chef-symex/chef/cupa"
	"github.com/chef-symex/chef/hltree"
)

// shared is what the workers and the stages of a search have in common.
type shared struct {
	target  target.Target
	info    target.Info
	options Options
	params  *Params
	memory  memoryPlan
	clean   *native.Snapshot

	coverage coverage.Map
	// givenCoverage has that of the saved cases and the examples, some of which coverage lacks.
	givenCoverage coverage.Map
	corpus        corpus.Corpus
	queue         *triage.Queue
	solverCache   *solver.SharedCache
	clock         coverageClock
	// stopwatch gives the seconds of the result, which leave out the time that the search is not running.
	stopwatch

	// hasPassed reports that some input has run to the end of the test.
	hasPassed     atomic.Bool
	mutationCount atomic.Int64
	// minimizedCounts has, by worker, how many events of the corpus it has looked at for cases to minimize.
	minimizedCounts []int
	// baselineSteps is that of the last [warmState], and coldSteps the greatest of any.
	baselineSteps, coldSteps int64

	// These steer triage, whose jobs outlive a round.
	triageContext  context.Context
	warmSnapshot   atomic.Pointer[native.Snapshot]
	skipsShrinking atomic.Bool
}

func (s *shared) hasFailedFast() bool {
	return s.options.FailFast && s.queue.GetSummary().HasNewFinding
}

func (s *shared) needsTriage(ctx context.Context, includeHangs bool) bool {
	return ctx.Err() == nil && !s.hasFailedFast() && (s.queue.HasPending(triage.Error) || includeHangs && s.queue.HasPending(triage.HangCandidate))
}

func (s *shared) hasReachedMaxPaths(r *round) bool {
	return s.options.MaxPaths > 0 && r.countsPaths() && r.tree.CountPaths() >= s.options.MaxPaths
}

// Search is the exploration of one target. Its methods serve one goroutine: call Advance until IsOver, or until the time
// is up, and then Finish.
type Search struct {
	shared
	notifier     *notifier
	cancelTriage context.CancelCauseFunc
	randoms      []*rand.Rand // by worker
	// workers is nil while the search is suspended.
	workers []*worker

	// round is the present one, and proof the latest of kind proofRound.
	round, proof *round
	// reported is the round whose paths the result counts.
	reported   atomic.Pointer[round]
	roundCount int
	isStateful bool
	// skippedLazyWork is the latest from which a warm round has started.
	skippedLazyWork *triage.LazyWork
	// exploredCallCount and exploredSeedCount count what extra rounds have covered.
	exploredCallCount int
	exploredSeedCount uint32

	// givenCases are the examples and the saved cases that have run.
	givenCases []result.Case
	// describedCases caches describeCases, by the address of an undescribed case. It has nil for a rejected input.
	describedCases map[*result.Case]*result.Case
	stats          result.Stats
	// reason is why the search is over, or empty. usageError is set if it is result.ReasonError.
	reason, usageError string
	// sharing is nil unless the search is one of several that explore a test together.
	sharing *sharing
}

// New returns a search that has replayed the target's examples, options.Saved and options.Seeds. Wrong options give a
// [*result.UsageError]. If ctx ends, the search has those that have run.
func New(ctx context.Context, t target.Target, options Options) (*Search, error) {
	s, err := newSearch(ctx, t, options)
	if err != nil {
		return nil, err
	}
	defer s.notifier.start()()
	return s, s.handleError(result.CatchPanic(func() error { return s.loadGivenInputs(ctx) }))
}

func newSearch(ctx context.Context, t target.Target, options Options) (*Search, error) {
	if err := options.Validate(); err != nil {
		return nil, &result.UsageError{Message: err.Error()}
	}
	options = options.WithDefaults()
	clean, err := t.GetSnapshot(ctx, 0)
	if err != nil {
		return nil, err
	}
	s := &Search{target: t, info: t.GetInfo(), options: options, params: options.Params, memory: options.planMemory(clean.GetSize()), clean: clean}
	s.triageContext, s.cancelTriage = context.WithCancelCause(context.Background())
	s.notifier = &notifier{options: &s.options, getProgress: s.GetProgress}
	s.queue = triage.NewQueue(&s.params.Triage, s.notifier.sendFinding)
	s.queue.IsAccepted = options.IsAccepted
	s.describedCases = map[*result.Case]*result.Case{}
	s.minimizedCounts = make([]int, s.memory.jobs)
	for index := range s.memory.jobs {
		s.randoms = append(s.randoms, rand.New(rand.NewPCG(options.Seed, uint64(index))))
	}
	return s, nil
}

// Run explores a target for options.Time. If ctx ends, it returns what it has found so far. An error is a fault in
// Chef, or wrong options.
func Run(ctx context.Context, t target.Target, options Options) (*result.Result, error) {
	s, err := New(ctx, t, options)
	if err != nil {
		return nil, err
	}
	deadline := time.Now().Add(s.options.Time)
	timed, cancel := context.WithDeadline(ctx, deadline)
	defer cancel()
	if _, err := s.Advance(timed, 0); err != nil {
		s.Close()
		return nil, err
	}
	return s.Finish(ctx, deadline.Add(GetGracePeriod(s.options.Time)))
}

// handleError ends the search at an error of the user's, and returns any other.
func (s *Search) handleError(err error) error {
	if usage, ok := errors.AsType[*result.UsageError](err); ok {
		s.reason, s.usageError = result.ReasonError, usage.Message
		return nil
	}
	return err
}

// IsOver reports whether Advance has nothing more to do.
func (s *Search) IsOver() bool { return s.reason != "" }

// Progress is what a search has done so far.
type Progress struct {
	result.Progress
	Cost cost.Cost
	// HasVerdict reports that some input has passed or failed.
	HasVerdict bool
	// HasHangCandidates reports that DrainTriage has long runs to do.
	HasHangCandidates bool
}

// GetProgress may be called from any goroutine.
func (s *Search) GetProgress() Progress {
	p := Progress{Cost: s.clock.getTotal(), HasHangCandidates: s.queue.HasPending(triage.HangCandidate)}
	summary := s.queue.GetSummary()
	p.HasVerdict = s.hasPassed.Load() || summary.FindingCount+summary.LimitCount > 0
	p.Seconds, p.Mutations = s.getSeconds(), s.mutationCount.Load()
	edgeCount, instructionCount := s.coverage.Count()
	if s.info.IsProgram {
		p.Blocks = instructionCount
	} else {
		p.Edges = edgeCount
	}
	if r := s.reported.Load(); r != nil {
		p.HLPaths, p.LLPaths, p.Pending = r.tree.CountPaths(), int(r.lowLevelPaths.Load()), int(r.pendingStateCount.Load())
	}
	return p
}

// ListEdges returns the edges that the search has covered.
func (s *Search) ListEdges() []hltree.Edge { return s.coverage.ListEdges() }

// Advance searches until the search is over, ctx ends, or the workers have spent a budget, unless that is zero.
func (s *Search) Advance(ctx context.Context, budget cost.Cost) (Progress, error) {
	defer s.startTiming()()
	defer s.notifier.start()()
	budgetEnd := cost.Cost(0)
	if budget > 0 {
		budgetEnd = s.clock.getTotal() + budget
	}
	err := result.CatchPanic(func() (err error) {
		for err == nil && ctx.Err() == nil && s.checkEnd() == "" && !s.hasSpent(budgetEnd) && !s.awaitsOtherSlices() {
			err = s.runRound(ctx, budgetEnd)
		}
		s.reason = s.checkEnd()
		return err
	})
	if ctx.Err() != nil && errors.Is(err, ctx.Err()) {
		err = nil
	}
	return s.GetProgress(), s.handleError(err)
}

// AdvanceFor is Advance for the cost that nominally takes each worker length.
func (s *Search) AdvanceFor(ctx context.Context, length time.Duration) (Progress, error) {
	ctx, cancel := context.WithTimeout(ctx, time.Duration(s.params.MaxSlowdown*float64(length)))
	defer cancel()
	return s.Advance(ctx, max(cost.OfDuration(length), 1)*cost.Cost(s.options.Jobs))
}

func (s *Search) hasSpent(costLimit cost.Cost) bool {
	return costLimit > 0 && s.clock.getTotal() >= costLimit
}

// checkEnd returns why the search is over, or "". Workers may call it.
func (s *Search) checkEnd() string {
	summary := s.queue.GetSummary()
	switch {
	case s.reason != "":
		return s.reason
	case s.hasFailedFast():
		return result.ReasonFailFast
	case s.round != nil && s.hasReachedMaxPaths(s.round) && !s.round.isComplete():
		return result.ReasonMaxPaths
	case summary.LimitCount > 0 && summary.FindingCount == 0 && !s.hasPassed.Load() &&
		!s.queue.HasPending(triage.Error) && s.clock.hasPlateaued(s.params.PlateauCost/4):
		return result.ReasonLimit
	}
	return ""
}

// needsPlanning reports whether the present round has ended, or reached the point at which the plan may replace it.
func (s *Search) needsPlanning() bool {
	r := s.round
	return r == nil || r.isComplete() || s.hasSpent(r.costLimit) || r.kind == warmRound && s.queue.GetSummary().HasSequence || s.hasNewLazyWork()
}

// runRound runs the workers until they have to stop for any reason. It first replaces the round, if that is due.
func (s *Search) runRound(ctx context.Context, budgetEnd cost.Cost) error {
	if err := s.resume(ctx); err != nil {
		return err
	}
	if s.needsPlanning() {
		next, err := s.planRound(ctx)
		if err != nil {
			return err
		}
		s.switchRound(next)
		return nil
	}
	if s.round.branchHistory == nil {
		s.round.branchHistory = &cupa.History{}
	}
	group, groupCtx := errgroup.WithContext(ctx)
	// One worker stops the others only if the search is over, as they would otherwise have to repeat their turns.
	groupCtx, stop := context.WithCancel(groupCtx)
	defer stop()
	for _, w := range s.workers {
		group.Go(func() error {
			return result.CatchPanic(func() (err error) {
				if w.round == nil {
					err = w.enterRound(s.round)
				}
				w.takeParkedStates()
				for err == nil && groupCtx.Err() == nil && !s.needsPlanning() && !s.hasSpent(budgetEnd) && s.checkEnd() == "" {
					err = w.takeTurn(groupCtx)
				}
				if s.round.isComplete() || s.checkEnd() != "" {
					stop()
				}
				return err
			})
		})
	}
	return group.Wait()
}

// switchRound makes the workers leave the present round for another. With nil it ends the search.
func (s *Search) switchRound(next *round) {
	if next == s.round {
		return
	}
	s.leaveRound()
	if reported := s.reported.Load(); s.round != nil && s.round != s.proof && s.round != reported {
		s.round.parked = nil
	}
	if next == nil {
		s.reason = result.ReasonExhausted
		return
	}
	s.round = next
	s.warmSnapshot.Store(nil)
	if next.kind == warmRound {
		s.warmSnapshot.Store(next.snapshot)
	}
	// The paths of a warm tree stay in the result until the proof has caught up with them.
	if reported := s.reported.Load(); next.countsPaths() && (reported == nil || !reported.isComplete()) {
		s.reported.Store(next)
	}
	if s.proof.isComplete() {
		s.reported.Store(s.proof)
	}
}

func (s *Search) leaveRound() {
	for _, w := range s.workers {
		w.leaveRound(&s.stats)
	}
}

// resume makes the workers, if the search is suspended.
func (s *Search) resume(ctx context.Context) error {
	if s.solverCache == nil {
		s.solverCache = &solver.SharedCache{}
	}
	for index := len(s.workers); index < s.memory.jobs; index++ {
		w, err := newWorker(context.WithoutCancel(ctx), &s.shared, index, s.randoms[index])
		if err != nil {
			return err
		}
		s.workers = append(s.workers, w)
	}
	return nil
}

// Close frees the search's executors and caches. Advance makes them again.
func (s *Search) Close() {
	s.leaveRound()
	for _, w := range s.workers {
		w.close()
	}
	s.workers, s.solverCache = nil, nil
}

// Suspend is Close, and also moves the snapshots to disk. It keeps the corpus, and the pending states that fit in
// stateBytes. Finish then runs no guest, unless triage is pending.
func (s *Search) Suspend(ctx context.Context, pages *native.PageStore, stateBytes int) error {
	s.Close()
	if _, err := s.describeCases(context.WithoutCancel(ctx)); err != nil {
		return err
	}
	inputLength := len(append(s.corpus.GetInputs(), nil)[0])
	for _, r := range []*round{s.round, s.proof, s.reported.Load()} {
		if r == nil {
			continue
		}
		r.branchHistory = nil
		for i := range r.parked {
			r.parked[i].pending = r.evictStates(r.parked[i].pending, stateBytes/2/len(r.parked)/explore.EstimateStateBytes(inputLength))
		}
		if err := pages.Spill(r.snapshot); err != nil {
			return err
		}
	}
	if work := s.queue.GetLazyWork(); work != nil {
		if err := pages.Spill(work.Snapshot); err != nil {
			return err
		}
	}
	return s.target.Spill(pages)
}
