// Package merge keeps several states live, and merges those that reach the same location into one, whose values are
// if-then-else expressions over theirs (Kuznetsov, Kinder, Bucur and Candea, PLDI 2012).
//
// An [Explorer] holds live states, each a checkpoint, a path condition and an input that satisfies it. It forks
// them (path.go), pauses them, and merges them (merge.go). The forks form a tree, so that when all the states of a
// subtree have merged, the path condition is the one from before the fork (branch.go).
//
// [Static] explores a whole program in topological order. A [Region] does the same from one branch to the end of
// its high-level instruction, for an executor that does not merge otherwise.
package merge

import (
	"context"
	"slices"

	"github.com/chef-symex/chef/chef/expr"
	"github.com/chef-symex/chef/chef/guest"
	"github.com/chef-symex/chef/chef/input"
	"github.com/chef-symex/chef/chef/solver"
	"github.com/chef-symex/chef/chef/vm"
	"github.com/chef-symex/chef/cupa"
	"github.com/chef-symex/chef/hltree"
)

// Core is what states run on. The machine must have Joins set.
type Core struct {
	Pool    *expr.Pool
	Solver  *solver.Solver
	Machine *vm.Machine
	// StackTop is the result of GetStackTop.
	StackTop uint64
	// Estimator, if set, rejects merges of states that differ in a hot variable.
	Estimator HotVariableEstimator
}

// Observer receives an explorer's events.
type Observer interface {
	// OnLog receives a part of a state's log, and the instruction before it.
	OnLog(from hltree.PC, events []uint64)
	// OnSolved receives each input that the solver finds. A merge keeps only one of two inputs, so it takes these to
	// cover every side.
	OnSolved(in input.Input)
	// IsHang receives the input of a long-running state, and reports whether it hangs, in which case the state is
	// dropped.
	IsHang(in input.Input) bool
	// OnEnded receives a state whose paths have ended.
	OnEnded(s *State, outcome guest.Outcome)
	// OnQueryFailed is called when a state is dropped because its query had this result.
	OnQueryFailed(solver.Result)
}

// Limits bound the work on one state.
type Limits struct {
	// Queries holds the limit of each tier.
	Queries []solver.Limit
	// MaxSteps is the step limit of a state. After HangCheckSteps it is first checked for a hang.
	MaxSteps, HangCheckSteps int64
}

// State is a set of paths that have reached one instruction.
type State struct {
	// Position is that of one of the paths.
	hltree.Position
	// Input takes one of the paths. It must not be changed.
	Input input.Input
	// Tier is above cupa.Normal if the solver has yet to find an input.
	Tier cupa.Tier
	// Key is a hash of the frames and the hot values. States that share it can mostly be merged.
	Key uint64
	// Site is the instruction at which it waits. If that is a fork, PredicateHash is the hash of the condition.
	Site          vm.Site
	PredicateHash uint64
	// InputIndex is that of the variable in the last condition that read only one.
	InputIndex int

	machine *vm.Checkpoint
	// ownsCheckpoint is set if nothing else refers to the checkpoint.
	ownsCheckpoint bool
	// hangCheckedAt is the step count at which it was last found not to hang.
	hangCheckedAt int64
	// lastActiveAt is the step count at which it last forked or merged.
	lastActiveAt int64
	// drawHash is a hash of its variables. Two paths may draw from different ranges at one input index.
	drawHash uint64
	branch   *branch
	output   *output
	frames   []vm.Frame
	hot      []hotValue
	// baseKey is Key without the demotable values.
	baseKey uint64
	// recentQueryCount is the number of branch queries on its path since it last resumed.
	recentQueryCount int
}

// Explorer runs, forks and merges states. It is not safe for concurrent use.
type Explorer struct {
	Core
	// MergeCount is the number of merges so far.
	MergeCount int
	// Steps counts those of all states.
	Steps int64

	observer Observer
	limits   Limits
	region   *Region // nil for a whole program
	// demotion is nil without an estimator, and in a region, whose result must depend only on the path.
	demotion *demotionPolicy

	// The parameters and results of the current call of advance.
	ctx            context.Context
	pausesAtForks  bool
	batch, waiting []*State
	horizon        []vm.Frame // the topologically first location at which a state waits

	state     *State // the one that is running
	frameBase int    // the base of the frame in which it started or last forked
	savedAt   vm.ExecutionPoint
	// skipsJoinsUntil is the step count before which it does not pause at joins.
	skipsJoinsUntil int64
	paused          bool
	frames          []vm.Frame
}

// New returns an explorer, and a state of the machine as it is, with no constraint.
func New(core Core, observer Observer, limits Limits) (*Explorer, *State) {
	e := &Explorer{Core: core, observer: observer, limits: limits}
	if core.Estimator != nil {
		e.demotion = newDemotionPolicy()
	}
	return e, &State{machine: core.Machine.Checkpoint(), branch: &branch{}}
}

// EstimateBytes estimates the memory that the expressions and the memories of all states so far take.
func (e *Explorer) EstimateBytes() int {
	return e.Pool.Bytes() + e.Solver.EstimateBytes() + e.Machine.HistoryBytes()
}

// Fork runs a state through the branch at which it waits, and each side up to its next. It returns those that have
// not ended.
func (e *Explorer) Fork(ctx context.Context, s *State) []*State {
	e.pausesAtForks = true
	return e.advance(ctx, []*State{s}, nil)
}

// advance runs each state of a batch, and all that fork from them, until it pauses or ends.
func (e *Explorer) advance(ctx context.Context, batch []*State, horizon []vm.Frame) []*State {
	e.ctx, e.batch, e.horizon, e.waiting = ctx, batch, horizon, nil
	e.Machine.RunWithWatcher(path{e, e.Solver}, func() {
		for len(e.batch) > 0 && ctx.Err() == nil {
			s := e.batch[len(e.batch)-1]
			e.batch = e.batch[:len(e.batch)-1]
			if s.Tier == cupa.Normal || e.solve(s, s.Tier) == solver.Sat {
				e.run(s)
			}
		}
	})
	return append(e.waiting, e.batch...)
}

func (e *Explorer) run(s *State) {
	m := e.Machine
	m.Restore(s.machine)
	e.Solver.Load(s.branch.condition)
	e.Pool.SetModel(s.Input)
	e.state, e.paused, e.savedAt = s, false, e.Machine.GetExecutionPoint()
	s.recentQueryCount = 0
	e.watchJoins()
	steps := m.Steps()
	e.skipsJoinsUntil = steps + e.getSkippedSteps(steps-s.lastActiveAt)
	outcome := e.runUntilStopped(s)
	e.Steps += m.Steps() - steps
	s.branch.condition = e.Solver.Save()
	switch {
	case e.paused:
		e.pause(s)
	case e.region != nil:
		e.region.markStopped(s)
	case outcome.Status == guest.Stopped: // cancelled, found to hang, or infeasible
	default:
		s.output = s.output.appendStreams(m.Host())
		e.observer.OnEnded(s, outcome)
	}
}

// getSkippedSteps returns the number of steps that a state runs without pausing, if it has neither forked nor merged
// for idleSteps. Unmergeable states would otherwise alternate at each join of a long concrete computation.
func (e *Explorer) getSkippedSteps(idleSteps int64) int64 {
	const minIdleSteps = 256
	if e.region != nil || idleSteps < minIdleSteps {
		return 0
	}
	return idleSteps / 4
}

// runUntilStopped runs the machine until something stops it.
func (e *Explorer) runUntilStopped(s *State) guest.Outcome {
	const sliceSteps, backoffFactor = 1 << 18, 8
	for e.ctx.Err() == nil {
		if steps := e.Machine.Steps(); e.region == nil && steps > max(e.limits.HangCheckSteps, backoffFactor*s.hangCheckedAt) {
			s.hangCheckedAt = steps
			if e.observer.IsHang(s.Input) {
				break
			}
		}
		limit := min(e.Machine.Steps()+sliceSteps, e.limits.MaxSteps)
		// A run that ends as OutOfSteps below its limit cannot continue.
		if outcome := e.Machine.Run(limit); outcome.Status != guest.OutOfSteps || outcome.Steps < limit || limit == e.limits.MaxSteps {
			return outcome
		}
	}
	return guest.Outcome{Status: guest.Stopped}
}

func (e *Explorer) pause(s *State) {
	e.saveState()
	e.computeKey(s)
	if e.demotion != nil {
		e.demotion.chargeHotVariables(s)
	}
	if e.region != nil && e.region.fenced {
		e.region.fenced, e.region.atFence = false, append(e.region.atFence, s)
		return
	}
	e.waiting = append(e.waiting, s)
	if e.horizon == nil || compareLocations(s.frames, e.horizon) < 0 {
		e.horizon = s.frames
	}
}

// saveState gives the running state a checkpoint at the start of the current instruction.
func (e *Explorer) saveState() {
	if now := e.Machine.GetExecutionPoint(); now != e.savedAt {
		e.Machine.FlushLog()
		e.updateCheckpoint(e.state)
		e.savedAt = now
	}
}

func (e *Explorer) updateCheckpoint(s *State) {
	if s.ownsCheckpoint {
		s.machine = e.Machine.ReplaceCheckpoint()
	} else {
		s.machine, s.ownsCheckpoint = e.Machine.Checkpoint(), true
	}
}

// watchJoins makes the machine report the joins at which the running state may have to pause. Deeper calls run at full
// speed.
func (e *Explorer) watchJoins() {
	limit := 0
	if e.region != nil {
		limit = 1
	}
	e.frames = e.Machine.AppendFrames(e.frames[:0])
	if len(e.frames) > 0 && !e.pausesAtForks {
		e.frameBase = e.frames[len(e.frames)-1].Base
		if len(e.batch) > 0 {
			limit = e.frameBase + 1
		}
		if len(e.horizon) > 0 {
			limit = max(limit, e.horizon[len(e.horizon)-1].Base+1)
		}
	}
	e.Machine.Watch(limit)
}

// compareLocations orders two call stacks topologically.
func compareLocations(a, b []vm.Frame) int {
	return slices.CompareFunc(a, b, func(x, y vm.Frame) int {
		if x.Function != y.Function {
			return int(x.Function) - int(y.Function)
		}
		return x.PC - y.PC
	})
}
