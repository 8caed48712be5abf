package search

import (
	"cmp"
	"context"
	"maps"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/chef-symex/chef/chef/corpus"
	"github.com/chef-symex/chef/chef/explore"
	"github.com/chef-symex/chef/chef/input"
	"github.com/chef-symex/chef/chef/native"
	"github.com/chef-symex/chef/chef/result"
	"github.com/chef-symex/chef/chef/target"
	"github.com/chef-symex/chef/hltree"
)

// Searches on several machines can explore one test together, in slices. A slice takes some pending states of the tree,
// and returns all that are left below them, with a record. The caller commits both or neither.
//
// A search keeps its caches, its seeded states with their checkpoints, and its mutator between slices, but nothing that a verdict depends on: a
// record has all that the search knows and the committed log does not. So a slice may be lost, or run twice.

// Slice is one turn of a shared search.
type Slice struct {
	// Log has at least the records that were committed when Subtrees were handed out.
	Log      *Aggregate
	Subtrees []explore.Subtrees
	// IsExclusive reports that Subtrees is all that is left of the tree, and that no other slice runs. Only such a slice
	// goes on to another round.
	IsExclusive bool
	// Length is that of [Search.AdvanceFor]. The search stops at Deadline in any case, and triage at TriageDeadline.
	Length                   time.Duration
	Deadline, TriageDeadline time.Time
}

// SliceResult is what came of a [Slice].
type SliceResult struct {
	Record *Record
	// Subtrees holds the pending states, in up to two halves.
	Subtrees []explore.Subtrees
	// IsParallel reports that the next slices may run at the same time, and NeedsNoStates that they have no tree.
	IsParallel, NeedsNoStates bool
	// Mutates reports that a slice with no states has work, while other slices have all of the tree.
	Mutates    bool
	HasVerdict bool
}

// sharing is what a shared search knows of the log.
type sharing struct {
	// tree is the round that treeID names.
	tree   *round
	treeID uint64
	// eventKeys has the keys of the first keyedEventCount events of the corpus.
	eventKeys       map[itemKey]bool
	keyedEventCount int
	isExclusive     bool
	// wasSerial reports that the plan could still replace the tree when this slice started.
	wasSerial bool
}

// NewShared is [New] for [Search.RunSlice]. Only the search of the first slice needs the saved cases and the seeds.
func NewShared(ctx context.Context, t target.Target, options Options) (*Search, error) {
	// No tree is split while a warmer one may replace it.
	const maxWarmUpTime = 2 * time.Second
	options = options.WithDefaults()
	options.Params = new(*options.Params)
	options.Params.MaxWarmUpAge = min(options.Params.MaxWarmUpAge, maxWarmUpTime.Seconds()/options.Time.Seconds())
	s, err := New(ctx, t, options)
	if err != nil {
		return nil, err
	}
	s.sharing = &sharing{eventKeys: map[itemKey]bool{}}
	return s, nil
}

// awaitsOtherSlices reports whether the next step is the plan's and this slice may not take it, or the tree has just
// become final, so that other workers can join.
func (s *Search) awaitsOtherSlices() bool {
	if s.sharing == nil {
		return false
	}
	isFinal := s.round != nil && s.round.countsPaths() && s.round.costLimit == 0
	return !s.sharing.isExclusive && s.needsPlanning() || s.sharing.wasSerial && isFinal
}

// RunSlice runs one slice. If ctx ends, the result is still complete. After an error, the search can only be closed.
func (s *Search) RunSlice(ctx context.Context, slice Slice) (out SliceResult, _ error) {
	s.sharing.isExclusive, s.sharing.wasSerial = slice.IsExclusive, slice.Log.getPlan().CostLimit > 0
	err := result.CatchPanic(func() error {
		if err := s.importSlice(ctx, slice); err != nil {
			return err
		}
		before, release := s.GetProgress(), s.holdRoundOpen(slice)
		timed, cancel := context.WithDeadline(ctx, slice.Deadline)
		defer cancel()
		_, err := s.AdvanceFor(timed, slice.Length)
		// An extra round has a bounded cost, and its states stay here.
		for err == nil && timed.Err() == nil && !s.IsOver() && s.round != nil && s.round.kind == extraRound {
			_, err = s.Advance(timed, s.params.SliceCost)
		}
		if err = cmp.Or(err, s.finishSliceTriage(ctx, slice)); err != nil {
			return err
		}
		release()
		out, err = s.exportSlice(ctx, slice, before)
		return err
	})
	return out, err
}

// holdRoundOpen makes a slice that has no states go on with mutants and seeded states. Until release is called, one
// pending state stands for those that other slices have.
func (s *Search) holdRoundOpen(slice Slice) (release func()) {
	tree := s.round
	if slice.IsExclusive || len(slice.Subtrees) > 0 || tree == nil {
		return func() {}
	}
	tree.pendingStateCount.Add(1)
	return func() { tree.pendingStateCount.Add(-1) }
}

// finishSliceTriage leaves no failure in the queue, as the paths that led to it are about to count as explored.
func (s *Search) finishSliceTriage(ctx context.Context, slice Slice) error {
	err := s.finishTriage(ctx, slice.TriageDeadline)
	if s.usageError == "" {
		s.reason = s.checkEnd()
	}
	return err
}

// CanRunSlice reports whether the search can go on, which it cannot once a deadline or an interrupt has hurried its triage.
func (s *Search) CanRunSlice() bool { return !s.skipsShrinking.Load() && !s.IsOver() }

func (s *Search) importSlice(ctx context.Context, slice Slice) error {
	log, plan := slice.Log, slice.Log.getPlan()
	s.importFindings(log)
	s.importEvents(log.Events)
	if s.stats = (result.Stats{}); s.usageError == "" {
		s.reason = "" // the slice that gave it may have been lost
	}
	s.clock.total.Store(int64(max(log.Cost, s.clock.getTotal())))
	s.elapsed.Store(int64(log.Seconds * float64(time.Second)))
	if plan.TreeID == 0 {
		s.leaveRound()
		s.round, s.proof = nil, nil
		s.reported.Store(nil)
		return nil
	}
	if s.sharing.treeID != plan.TreeID {
		snapshot := s.clean
		if plan.Kind == warmRound {
			if err := s.resume(ctx); err != nil {
				return err
			}
			snapshot = s.replayHistory(ctx, plan.History)
		}
		s.sharing.tree, s.sharing.treeID = s.newEmptyTree(plan, snapshot), plan.TreeID
	}
	tree, previous := s.sharing.tree, s.round
	if s.restorePlan(tree, log); s.round != previous {
		s.leaveRound()
	}
	for _, path := range log.Paths {
		tree.tree.Complete(hltree.Position{Path: path})
	}
	for _, subtrees := range slice.Subtrees {
		states, err := subtrees.Unpack()
		if err != nil {
			return err
		}
		for i, state := range states {
			parked := &tree.parked[i*len(tree.parked)/len(states)]
			parked.pending = append(parked.pending, state)
		}
		tree.pendingStateCount.Add(int64(len(states)))
	}
	return nil
}

// importFindings takes the coverage and the failures of a log.
func (s *Search) importFindings(log *Aggregate) {
	defer s.notifier.start()()
	if s.coverage.Add(log.Edges) {
		s.clock.recordGain()
	}
	for _, f := range log.Failures {
		s.queue.Report(f, false)
	}
	for key, callCount := range log.ConfirmedCalls {
		s.queue.MarkConfirmed(key, callCount)
	}
	s.hasPassed.CompareAndSwap(false, log.HasPassed)
}

// importEvents adds the events that the corpus lacks. Their cases have been minimized and described where they were found.
func (s *Search) importEvents(events []corpus.Event) {
	keys := s.sharing.eventKeys
	appendNew(nil, s.corpus.GetEvents()[s.sharing.keyedEventCount:], keys, getEventKey)
	for _, event := range appendNew(nil, events, keys, getEventKey) {
		if event.Case != nil {
			event.Owner, s.describedCases[event.Case] = corpus.NoOwner, nil
		}
		s.corpus.Append(event)
	}
	s.sharing.keyedEventCount = len(s.corpus.GetEvents())
}

// replayHistory returns the state after some calls from the clean state, which is the same on every machine.
func (s *Search) replayHistory(ctx context.Context, history []input.Input) *native.Snapshot {
	runner := s.workers[0].runner
	defer func(filter *hltree.Filter) { runner.Filter = filter }(runner.Filter)
	runner.Filter = nil // the edges of these runs are no case's
	runner.Restore(s.clean)
	for _, in := range history {
		if runner.run(context.WithoutCancel(ctx), in, min(s.params.Triage.LazyWorkSteps, s.options.MaxSteps)); runner.IsInterrupted() {
			return s.clean
		}
	}
	return runner.TakeSnapshot()
}

// newEmptyTree returns the round of a plan's tree, with no states.
func (s *Search) newEmptyTree(plan Plan, snapshot *native.Snapshot) *round {
	tree := s.newRound(proofRound, snapshot, false)
	tree.parked[0].initial = nil
	if plan.Kind == warmRound {
		tree.kind, tree.history = warmRound, plan.History
	}
	return tree
}

// restorePlan makes tree the one that the log describes, with none of its states pending here.
func (s *Search) restorePlan(tree *round, log *Aggregate) {
	plan := log.getPlan()
	tree.isExactOrder, tree.resetsMutants, tree.costLimit = plan.IsExactOrder, plan.ResetsMutants, plan.CostLimit
	tree.gaps = map[gapKind]string{}
	maps.Copy(tree.gaps, log.Gaps)
	tree.orders.Store(uint32(log.Orders))
	tree.pendingStateCount.Store(0)
	tree.lowLevelPaths.Store(0)
	s.isStateful, s.baselineSteps, s.coldSteps = plan.IsStateful, plan.BaselineSteps, plan.ColdSteps
	s.exploredCallCount, s.exploredSeedCount = plan.ExploredCallCount, plan.ExploredSeedCount
	s.round, s.proof = tree, tree
	s.reported.Store(tree)
	s.warmSnapshot.Store(nil)
	switch plan.Kind {
	case warmRound:
		s.proof = s.newRound(proofRound, s.clean, false)
		s.warmSnapshot.Store(tree.snapshot)
	case mutationRound:
		s.round = s.newRound(mutationRound, s.clean, false)
	}
}

// getSharedTree returns the round whose states go to other machines, or nil before the first.
func (s *Search) getSharedTree() *round {
	switch {
	case s.round == nil || s.round.countsPaths():
		return s.round
	case s.round.interrupted != nil:
		return s.round.interrupted
	}
	return s.proof
}

func (s *Search) exportSlice(ctx context.Context, slice Slice, before Progress) (out SliceResult, err error) {
	for _, w := range s.workers {
		w.parkStates(&s.stats)
	}
	after := s.GetProgress()
	r := &Record{
		Edges: s.coverage.ListEdges(), GivenEdges: s.givenCoverage.ListEdges(), Events: s.corpus.GetEvents(), HasPassed: s.hasPassed.Load(),
		LoadObservations: s.info.LoadObservations, Reason: s.reason, UsageError: s.usageError, Stats: s.stats,
		Mutations: after.Mutations - before.Mutations, Cost: after.Cost - before.Cost, Seconds: after.Seconds - before.Seconds,
	}
	r.Failures, r.ConfirmedCalls = s.queue.ListConfirmed()
	if r.Cases, err = s.describeCases(context.WithoutCancel(ctx)); err != nil {
		return out, err
	}
	if tree := s.getSharedTree(); tree != nil {
		r.Paths, r.LowLevelPaths, r.Gaps, r.Orders = tree.tree.ListPaths(), tree.lowLevelPaths.Load(), maps.Clone(tree.gaps), tree.getOrders()
		if slice.IsExclusive {
			r.Plan = s.exportPlan(tree, slice.Log.getPlan())
		}
		r.TreeID = s.sharing.treeID
		out.Subtrees, out.NeedsNoStates = takeSubtrees(tree), s.round.kind == mutationRound
		// The limit on paths, and the case of each path, need one count for all.
		out.IsParallel = tree.costLimit == 0 && s.options.MaxPaths == 0 && !s.options.KeepPaths &&
			(tree.kind != warmRound || !s.queue.GetSummary().HasSequence)
	}
	slice.Log.removeKnown(r)
	out.Record, out.Mutates, out.HasVerdict = r, !s.options.NoMutate, after.HasVerdict
	return out, nil
}

func (s *Search) exportPlan(tree *round, previous Plan) *Plan {
	if tree != s.sharing.tree {
		s.sharing.tree, s.sharing.treeID = tree, rand.Uint64()|1
	}
	plan := &Plan{
		TreeID: s.sharing.treeID, Kind: tree.kind, History: tree.history, IsExactOrder: tree.isExactOrder,
		ResetsMutants: tree.resetsMutants, IsProofComplete: s.proof.isComplete(), IsStateful: s.isStateful,
		CostLimit: tree.costLimit, WarmPathCount: previous.WarmPathCount, ExploredCallCount: s.exploredCallCount,
		ExploredSeedCount: s.exploredSeedCount, BaselineSteps: s.baselineSteps, ColdSteps: s.coldSteps,
	}
	// The states of an extra round are not shared, so one that has been interrupted must start again.
	if r := s.round; r.kind == extraRound && r.interrupted == nil && !s.needsPlanning() {
		if r.hashSeed > 0 {
			plan.ExploredSeedCount--
		} else if r.callCount > 1 {
			plan.ExploredCallCount--
		}
	}
	if s.round.kind == mutationRound {
		plan.Kind, plan.CostLimit, tree.costLimit = mutationRound, 0, 0
	}
	if reported := s.reported.Load(); reported != tree && reported.kind == warmRound {
		plan.WarmPathCount = reported.tree.CountPaths()
	}
	return plan
}

// takeSubtrees removes the states that a round's tree needs, and deals them into two halves. The states must be parked.
func takeSubtrees(r *round) (subtrees []explore.Subtrees) {
	var states []*explore.State
	take := func(state *explore.State) bool {
		if !state.IsSeeded {
			states = append(states, state)
		}
		return !state.IsSeeded
	}
	for i := range r.parked {
		parked := &r.parked[i]
		parked.initial, parked.pending = slices.DeleteFunc(parked.initial, take), slices.DeleteFunc(parked.pending, take)
	}
	if int64(len(states)) != r.pendingStateCount.Load() {
		panic("the pending states of a slice do not match their count")
	}
	for _, half := range splitByNode(states) {
		if len(half) > 0 {
			subtrees = append(subtrees, explore.PackSubtrees(half))
		}
	}
	return subtrees
}

// splitByNode divides states into halves, each in their order. The states of one high-level node lead to the same paths,
// so they stay together, but for those of one node.
func splitByNode(states []*explore.State) (halves [2][]*explore.State) {
	order, salt := make([]int, len(states)), uint64(len(states))
	for index := range order {
		order[index] = index
	}
	slices.SortStableFunc(order, func(a, b int) int {
		return cmp.Compare(hltree.Mix(salt, states[a].Path), hltree.Mix(salt, states[b].Path))
	})
	for half, indexes := range [...][]int{order[:len(order)/2], order[len(order)/2:]} {
		slices.Sort(indexes)
		for _, index := range indexes {
			halves[half] = append(halves[half], states[index])
		}
	}
	return halves
}

// Conclude returns the result of a shared search from its log, and runs no guest. pendingStateCount is the number of
// states that are left. If ctx has ended, the result is that of an interrupt.
func Conclude(ctx context.Context, t target.Target, options Options, log *Aggregate, pendingStateCount int) (*result.Result, error) {
	s, err := newSearch(context.WithoutCancel(ctx), t, options)
	if err != nil {
		return nil, err
	}
	s.info.LoadObservations.Add(log.LoadObservations)
	s.importFindings(log)
	s.givenCoverage.Add(log.GivenEdges)
	s.givenCases, s.stats, s.reason, s.usageError = log.Cases, log.Stats, log.Reason, log.UsageError
	plan := log.getPlan()
	s.restorePlan(s.newEmptyTree(plan, s.clean), log)
	if !plan.IsProofComplete {
		s.proof.pendingStateCount.Store(1)
	}
	r, err := s.Finish(ctx, time.Now())
	if err != nil {
		return nil, err
	}
	r.Progress = log.GetProgress()
	r.Pending = pendingStateCount
	return r, nil
}
