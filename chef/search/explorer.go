package search

import (
	"context"
	"maps"
	"math/rand/v2"
	"slices"

	"github.com/chef-symex/chef/chef/explore"
	"github.com/chef-symex/chef/chef/guest"
	"github.com/chef-symex/chef/chef/input"
	"github.com/chef-symex/chef/chef/result"
	"github.com/chef-symex/chef/chef/target"
	"github.com/chef-symex/chef/chef/triage"
	"github.com/chef-symex/chef/cupa"
	"github.com/chef-symex/chef/hltree"
)

// explorer runs one worker's part of a round's tree on the VM. The symbolic stages share it.
type explorer struct {
	*evaluator
	timeouts *timeoutPolicy
	random   *rand.Rand
	executor *explore.Executor
	selector *cupa.Selector[explore.Pending]
	stats    *forkStats
	// onStep, if set, gets each state that has run.
	onStep func(*step)

	// initial holds the states that run before any of the selector's.
	initial []*explore.State
	// blocked holds, by the key of a loop, the states that timed out in it while its hang candidate is in triage.
	blocked map[uint64][]*explore.State
	// longSeedBytes bounds what the inputs of the states of long seeds take.
	longSeedBytes int
	// markedGaps has a bit for each kind that this worker has passed on to the round.
	markedGaps uint
}

// step is what came of resuming a state.
type step struct {
	*explore.Run
	state *explore.State
	// pending is the state's value, which resuming clears.
	pending    explore.Pending
	successors []*explore.State
	isNewPath  bool
	// wasUncovered reports that no run had taken the state's branch outcome.
	wasUncovered bool
}

func (e *explorer) hasStates() bool { return len(e.initial) > 0 || e.selector.Len() > 0 }

// isStalled reports whether new paths have stopped coming, or new coverage has.
func (e *explorer) isStalled() bool {
	return e.selector.IsStalled() || !e.options.NoMutate && e.clock.hasPlateaued(e.params.PlateauCost)
}

func (e *explorer) markIncomplete(state *explore.State, kind gapKind, description string) {
	if !state.IsSeeded && e.markedGaps>>kind&1 == 0 {
		e.markedGaps |= 1 << kind
		e.round.markIncomplete(kind, description)
	}
}

// resume runs a state, records what it finds, and adds its successors to the selector. The run is valid until the next.
func (e *explorer) resume(ctx context.Context, state *explore.State) *step {
	s := &step{state: state, pending: state.Value, wasUncovered: !e.round.branchHistory.IsCovered(state.GetBranchOutcome())}
	isSeed := explore.IsSeed(state)
	maxSteps := min(max(e.timeouts.getStepTimeout(), e.params.TimeoutFactor*state.Value.Steps), e.options.MaxSteps)
	s.Run = e.executor.Resume(ctx, state, maxSteps)
	e.meter.cost += s.Cost
	if s.Verdict == explore.Cancelled {
		e.initial = append(e.initial, state) // it runs again if the search goes on
		return s
	}
	var loss string
	s.successors, loss = explore.Release(state, s.Run)
	if loss != "" {
		e.markIncomplete(state, solverGap, loss)
	}
	if s.Verdict == explore.Ran && e.onStep != nil {
		e.onStep(s)
	}
	blockedCount := 0
	if s.Verdict == explore.Ran && s.Status == guest.OutOfSteps {
		blockedCount = e.handleTimeout(ctx, s, maxSteps)
	} else if s.Verdict == explore.Ran {
		e.recordPath(ctx, s)
	}
	e.stats.record(s)
	if !state.IsSeeded {
		e.round.resumedStateCount.Add(1)
		e.round.pendingStateCount.Add(int64(len(s.successors) + blockedCount - 1))
	}
	e.selector.Update(cupa.Outcome[explore.Pending]{
		State: state, HasRun: s.Verdict == explore.Ran, IsInfeasible: s.Verdict == explore.Infeasible, IsSeed: isSeed,
		IsNewPath: s.isNewPath, Cost: s.Cost, Successors: s.successors,
	})
	e.limitStateMemory(s)
	return s
}

// limitStateMemory drops states if they may outgrow their budget. Those of long seeds have half of it, and go first.
func (e *explorer) limitStateMemory(s *step) {
	inputLength := len(s.Input)
	if s.state.IsSeeded && s.Input.IsLong() && len(s.successors) > 0 {
		e.longSeedBytes, inputLength = e.longSeedBytes+s.Input.GetByteCount(), 0
	}
	if e.longSeedBytes > e.memory.stateBytes/2 {
		e.selector.Add(slices.DeleteFunc(e.selector.RemoveAll(), explore.HasLongSeed)...)
		e.longSeedBytes = 0
	}
	if maxCount := (e.memory.stateBytes - e.longSeedBytes) / explore.EstimateStateBytes(inputLength); e.selector.CountHeld() > maxCount {
		e.selector.Add(e.round.evictStates(e.selector.RemoveAll(), maxCount*2/3)...)
	}
}

// splitCalls returns the input of each call, given the index in draws at which each call after the first starts.
func splitCalls(draws input.Input, callStarts []int) (calls []input.Input) {
	start := 0
	for _, end := range callStarts {
		calls, start = append(calls, draws[start:end]), end
	}
	return append(calls, draws[start:])
}

// recordPath handles a path that has ended.
func (e *explorer) recordPath(ctx context.Context, s *step) {
	e.recordObservations(s)
	if s.Status == guest.Rejected {
		return
	}
	e.timeouts.updateMeanSteps(s.Steps / int64(len(s.CallStarts)+1))
	if e.round.callCount == 1 {
		e.recordCoverage(s.Input, s.Edges, false)
	}
	getOutput := func(input.Input) (stdout, stderr []byte, isOnPath bool) {
		stdout, stderr = e.executor.GetOutput()
		return stdout, stderr, true
	}
	s.isNewPath = e.completePath(ctx, target.Path{Outcome: s.Outcome, Input: s.Input, IsSeeded: s.state.IsSeeded, GetOutput: getOutput}, s.Run)
}

// recordObservations marks the gaps of a path that may go another way on the user's machine.
func (e *explorer) recordObservations(s *step) {
	if s.Limit != "" {
		e.markIncomplete(s.state, limitGap, "a path met a limit: "+s.Limit)
	} else if obstacle := s.GetProofObstacle(); obstacle != "" {
		e.markIncomplete(s.state, unmodeledGap, "a path depends on "+obstacle)
	}
	if !s.state.IsSeeded && s.Orders&^e.round.getOrders() != 0 {
		e.round.orders.Or(uint32(s.Orders))
	}
}

// completePath counts a path, and submits its failure. It reports whether the path is new at the high level.
func (e *evaluator) completePath(ctx context.Context, path target.Path, run *explore.Run) (isNew bool) {
	r := e.round
	// In a program each path of the exhaustive tree counts, and no other.
	if !e.hasReachedMaxPaths(r) && (!e.info.IsProgram || !path.IsSeeded) {
		end, number := run.End, r.lowLevelPaths.Add(1)
		if e.info.IsProgram {
			end.Path = hltree.Mix(0, uint64(number))
		}
		isNew = r.tree.Complete(end)
	}
	if isNew && e.options.KeepPaths && r.countsPaths() {
		r.addPathCase(result.Case{Input: slices.Clone(path.Input), Seconds: e.getSeconds()})
	}
	outcome := e.target.InspectPath(path)
	key := triage.GetKey(outcome, run.End.PC)
	// A concrete run has the real order of a table with symbolic keys, and gives the key that the VM does not know.
	needsKey := outcome.Status == guest.Failed && outcome.Key == 0
	if (needsKey || outcome.Orders&guest.SymbolicOrder != 0) && r.callCount == 1 {
		concrete := e.evaluateInput(ctx, path.Input, e.params.TimeoutFactor*max(outcome.Steps, e.params.MinTimeoutSteps), false)
		if needsKey && concrete.Status == guest.Failed {
			outcome, key = concrete.Outcome, concrete.key
		}
	}
	e.recordOutcome(splitCalls(run.Input, run.CallStarts), outcome, key, r.kind == proofRound && !path.IsSeeded)
	return isNew
}

// handleTimeout puts off the rest of a long path, unless it hangs or is too long to follow. It returns how many
// states it has blocked.
func (e *explorer) handleTimeout(ctx context.Context, s *step, maxSteps int64) (blockedCount int) {
	timeout, costBefore := e.timeouts.getStepTimeout(), e.meter.cost-s.Cost
	continuation, status, loopKey := e.executor.GetContinuation(), triage.LoopUnknown, uint64(0)
	if e.round.callCount > 1 {
		e.recordOutcome(splitCalls(s.Input, s.CallStarts), s.Outcome, uint64(s.End.PC), false)
		return 0
	}
	if !e.timeouts.isUnderPressure() || s.pending.Steps > 0 {
		concrete := e.evaluateInput(ctx, s.Input, 2*max(timeout, s.Steps, e.params.MinTimeoutSteps), false)
		if concrete.Status == guest.OutOfSteps {
			loopKey, status = concrete.key, e.queue.GetLoopStatus(concrete.key)
		}
	}
	e.timeouts.timeoutCost += e.meter.cost - costBefore
	switch {
	case status == triage.LoopHangs:
		e.markIncomplete(s.state, hangGap, hangDescription)
	case status == triage.LoopPending:
		if !continuation.IsSeeded {
			e.blocked[loopKey] = append(e.blocked[loopKey], continuation)
			e.round.blockedStateCount.Add(1)
			return 1
		}
	case s.Steps < maxSteps || maxSteps >= min(max(e.params.MaxPathSteps, timeout), e.options.MaxSteps):
		e.markIncomplete(s.state, longPathGap, longPathDescription)
	default:
		if !e.timeouts.isUnderPressure() {
			e.timeouts.updateMeanSteps(s.Steps)
		}
		continuation.Tier = cupa.Deferred
		if s.Steps > 2*max(timeout, e.params.MinTimeoutSteps) {
			continuation.Tier = cupa.Hardest
		}
		s.successors = append(s.successors, continuation)
	}
	return 0
}

const (
	hangDescription     = "a path hangs"
	longPathDescription = "a path was too long to follow, or took too much memory"
)

// releaseBlockedStates drops the states whose loop has been found to hang, and adds those whose loop has not.
func (e *explorer) releaseBlockedStates() {
	for _, loopKey := range slices.Sorted(maps.Keys(e.blocked)) {
		states, status := e.blocked[loopKey], e.queue.GetLoopStatus(loopKey)
		if status == triage.LoopPending {
			continue
		}
		delete(e.blocked, loopKey)
		e.round.blockedStateCount.Add(-int64(len(states)))
		if status == triage.LoopHangs {
			e.markIncomplete(states[0], hangGap, hangDescription)
			e.round.pendingStateCount.Add(-int64(len(states)))
			continue
		}
		for _, state := range states {
			state.Tier = cupa.Deferred
		}
		e.selector.Add(states...)
	}
}

// park moves the explorer's states to parked.
func (e *explorer) park(parked *parkedStates) {
	parked.initial, parked.pending = append(parked.initial, e.initial...), append(parked.pending, e.selector.RemoveAll()...)
	for _, loopKey := range slices.Sorted(maps.Keys(e.blocked)) {
		parked.pending = append(parked.pending, e.blocked[loopKey]...)
		e.round.blockedStateCount.Add(-int64(len(e.blocked[loopKey])))
	}
	clear(e.blocked)
	// If the slice that has marked a gap is lost, the next must mark it again.
	e.initial, e.markedGaps = nil, 0
}
