package search

import (
	"context"
	"slices"

	"github.com/chef-symex/chef/chef/cost"
	"github.com/chef-symex/chef/chef/explore"
	"github.com/chef-symex/chef/chef/guest"
	"github.com/chef-symex/chef/chef/input"
	"github.com/chef-symex/chef/chef/native"
	"github.com/chef-symex/chef/chef/triage"
)

// The rounds of a search come in this order:
//
//  1. The proof round, which is all that a small test needs.
//  2. If that does not end soon and runs are faster in a warm state, warm rounds, each warmer than the last. Once
//     the search has settled on a round, a short round of sequences interrupts it.
//  3. If a warm round ends, the rest of the proof round.
//  4. If the proof observed an order that depends on the input, the proof again with exact orders.
//  5. Extra rounds: sequences of calls, and other hash seeds if an order depends on the seed.
//  6. If the proof lost inputs, mutation until the time is up.

// newRound returns a round whose tree has only its root. If isSeeded is set, the cases so far lead it to where they reach.
func (s *Search) newRound(kind roundKind, snapshot *native.Snapshot, isSeeded bool) *round {
	s.roundCount++
	r := &round{
		kind: kind, index: s.roundCount, snapshot: snapshot, callCount: 1, gaps: map[gapKind]string{},
		mailboxes: newMailboxes(s.memory.jobs), parked: make([]parkedStates, s.memory.jobs),
	}
	if kind != mutationRound {
		r.pendingStateCount.Store(1)
		r.parked[0].initial = []*explore.State{explore.NewRootState()}
	}
	if isSeeded {
		for i, in := range s.corpus.GetInputs() {
			parked := &r.parked[i%len(r.parked)]
			parked.initial = append(parked.initial, explore.NewWindowState(in, getFirstWindow(in, s.params.WindowSize)))
		}
	}
	return r
}

// getFirstWindow returns the window for the start of an input, if that is long.
func getFirstWindow(in input.Input, size int) (window explore.Window) {
	if in.IsLong() {
		window.End = size
	}
	return window
}

// planRound returns the round that follows s.round, which may be the same, or nil if the search is over.
func (s *Search) planRound(ctx context.Context) (*round, error) {
	r := s.round
	switch {
	case r == nil:
		s.proof = s.newRound(proofRound, s.clean, true)
		s.proof.costLimit = s.params.FirstWarmUpCost * cost.Cost(s.memory.jobs)
		return s.considerWarmUp(ctx, s.proof, s.params.LazySpeedup), nil
	case s.hasNewLazyWork():
		return s.skipLazyWork(r), nil
	case r.kind == warmRound && (r.isComplete() || s.queue.GetSummary().HasSequence):
		s.proof.costLimit, s.proof.resetsMutants = 0, r.isComplete()
		return s.proof, nil
	case r.countsPaths() && !r.isComplete():
		return s.interleaveSequences(s.reconsiderWarmUp(ctx, r)), nil
	case r.interrupted != nil:
		return r.interrupted, nil
	case r == s.proof && r.getOrders()&guest.SymbolicOrder != 0 && !r.isExactOrder:
		return s.planExactOrder(), nil
	}
	return s.planExtraRound(ctx)
}

// reconsiderWarmUp is called at ever longer intervals. A new round loses the tree, so that happens only early in a
// search, and not to a tree that seems about to end.
func (s *Search) reconsiderWarmUp(ctx context.Context, r *round) *round {
	const intervalFactor = 4
	r.costLimit *= intervalFactor
	if float64(r.costLimit) > s.params.MaxWarmUpAge*float64(cost.OfDuration(s.options.Time))*float64(s.memory.jobs) {
		r.costLimit = 0
	}
	switch {
	case !s.hasPassed.Load() && s.queue.HasPending(triage.HangCandidate):
	case r.kind == warmRound:
		return s.considerWarmUp(ctx, r, s.params.MinSpeedup)
	case r.hasLargeTree():
		return s.considerWarmUp(ctx, r, s.params.CleanSpeedup)
	}
	return r
}

// interleaveSequences returns a short round of two calls to run before r, if r may go on until the time is up.
func (s *Search) interleaveSequences(r *round) *round {
	if r.costLimit > 0 || r != s.round || !s.info.KeepsState || !s.hasPassed.Load() {
		return r
	}
	next := s.newRound(extraRound, r.snapshot, false)
	next.history, next.callCount, next.costLimit, next.interrupted = r.history, 2, s.getExtraCostLimit(), r
	return next
}

// considerWarmUp returns a warm round if runs are at least minSpeedup times as fast in it as in r, and else r.
func (s *Search) considerWarmUp(ctx context.Context, r *round, minSpeedup float64) *round {
	if s.info.IsProgram || s.isStateful || !s.params.WarmUp {
		r.costLimit = 0
		return r
	}
	warm := s.workers[0].warmUp(ctx, r)
	s.isStateful, s.coldSteps = warm.isStateful, max(s.coldSteps, warm.coldSteps)
	if warm.snapshot != nil {
		s.baselineSteps = warm.baselineSteps
	}
	if warm.snapshot == nil || warm.speedup < minSpeedup {
		if warm.baselineSteps > s.params.MaxTimeoutSteps { // every run is slow, and more inputs will not change that
			r.costLimit = 0
		}
		return r
	}
	if s.sharing != nil { // other machines have only the history
		warm.snapshot = s.replayHistory(ctx, warm.history)
	}
	next := s.newRound(warmRound, warm.snapshot, true)
	next.history, next.costLimit = warm.history, r.costLimit
	return next
}

// hasNewLazyWork reports whether triage has found a warmer state than that of the present round. Workers may call it.
func (s *Search) hasNewLazyWork() bool {
	work, r := s.queue.GetLazyWork(), s.round
	return work != nil && work != s.skippedLazyWork && work.Base == r.snapshot && r.countsPaths() && !r.isComplete() &&
		s.params.WarmUp && !s.isStateful && s.sharing == nil
}

// skipLazyWork returns a warm round that starts from that state.
func (s *Search) skipLazyWork(r *round) *round {
	work := s.queue.GetLazyWork()
	s.skippedLazyWork, s.baselineSteps, s.coldSteps = work, work.WarmSteps, max(s.coldSteps, work.ColdSteps)
	next := s.newRound(warmRound, work.Snapshot, true)
	next.history = slices.Concat(r.history, work.Calls)
	next.costLimit = s.clock.getTotal() + s.params.FirstWarmUpCost*cost.Cost(s.memory.jobs)
	return next
}

// planExactOrder repeats the proof round with exact orders. If there can be no proof, that is only an extra round.
func (s *Search) planExactOrder() *round {
	next := s.newRound(proofRound, s.clean, false)
	next.isExactOrder, s.proof.isExactOrder = true, true
	if s.proof.getOrders() != guest.SymbolicOrder || len(s.proof.gaps)+len(s.getLoadGaps()) > 0 {
		next.kind, next.costLimit = extraRound, s.getExtraCostLimit()
		return next
	}
	s.proof = next
	return next
}

func (s *Search) getExtraCostLimit() cost.Cost {
	return s.clock.getTotal() + s.clock.getTotal()/10 + s.params.ExtraRoundCost*cost.Cost(s.memory.jobs)
}

// hasHashSeedsLeft goes past MinHashSeeds while the search is cheap. Each seed loads the file again, which takes about
// as long as its snapshot is large.
func (s *Search) hasHashSeedsLeft() bool {
	const bytesPerUnit = 5
	spent := s.clock.getTotal() + cost.Cost(int(s.exploredSeedCount)*s.clean.GetSize()/bytesPerUnit)
	return s.exploredSeedCount < s.params.MinHashSeeds || s.exploredSeedCount < s.params.MaxHashSeeds && spent < s.params.HashSeedBudget
}

// planExtraRound returns the next round after the proof.
func (s *Search) planExtraRound(ctx context.Context) (*round, error) {
	next := s.newRound(extraRound, s.clean, false)
	next.costLimit = s.getExtraCostLimit()
	dependsOnSeed := (s.proof.getOrders()|s.info.LoadObservations.Orders)&guest.SeededOrder != 0
	switch {
	case s.info.KeepsState && s.hasPassed.Load() && s.exploredCallCount < s.params.MaxSymbolicCalls:
		s.exploredCallCount = max(s.exploredCallCount, 1) + 1
		next.callCount = s.exploredCallCount
		return next, nil
	case dependsOnSeed && s.hasHashSeedsLeft():
		var err error
		s.exploredSeedCount++
		next.hashSeed = s.exploredSeedCount
		next.snapshot, err = s.target.GetSnapshot(ctx, next.hashSeed)
		return next, err
	case s.proof.hasLostInputs() && !s.options.NoMutate:
		return s.newRound(mutationRound, s.clean, false), nil
	}
	return nil, nil
}
