// Package explore runs the paths of one test on the VM.
//
// A path is the list of its decisions, and paths share their prefixes as a tree. At a branch the run follows its input,
// and leaves the other side as a pending state: a decision that no run has taken yet. To resume one, the executor
// solves for it, restores the nearest checkpoint above it, and replays the decisions in between. The replay checks that
// the solved input takes the predicted path.
//
// Decisions are plain data. Their expressions and checkpoints are only a cache, which replay fills again. So a
// state can move to another executor, and memory is bounded by dropping the whole cache.
package explore

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"
	"sync/atomic"
	"time"

	"github.com/chef-symex/chef/chef/corpus"
	"github.com/chef-symex/chef/chef/cost"
	"github.com/chef-symex/chef/chef/expr"
	"github.com/chef-symex/chef/chef/guest"
	"github.com/chef-symex/chef/chef/input"
	"github.com/chef-symex/chef/chef/merge"
	"github.com/chef-symex/chef/chef/solver"
	"github.com/chef-symex/chef/chef/vm"
	"github.com/chef-symex/chef/cupa"
	"github.com/chef-symex/chef/hltree"
)

// Target is a call, and how to explore it.
type Target struct {
	Call
	// Answers, if set, is shared with the other executors of the target.
	SolverCache *solver.SharedCache
	// LogBlocks makes basic blocks the high-level instructions, for a guest that logs none.
	LogBlocks   bool
	Checkpoints Checkpoints
	// EstimatesRemainingInput sets the RemainingInput of each state.
	EstimatesRemainingInput bool
	// RepairsChecksums is that of [solver.Solver].
	RepairsChecksums bool
	// Merge merges paths within each high-level instruction. Estimator, if set, rejects merges that differ in a hot
	// variable.
	Merge     bool
	Estimator merge.HotVariableEstimator
}

// Checkpoints selects where an executor saves the machine's state.
type Checkpoints uint8

// The checkpoint policies.
const (
	OnReplay Checkpoints = iota // at some of the decisions that a resumed state passes
	AtForks                     // at each new decision too, as EXE keeps each state
	AtStart                     // nowhere else, as DART runs each input from the start
)

// Verdict is the result of resuming a state.
type Verdict uint8

// The verdicts.
const (
	Ran        Verdict = iota
	Infeasible         // no input takes the path
	TooHard            // the query exceeded its size limit
	TimedOut           // the query exceeded its time limit
	Diverged           // the input left its predicted path: a bug in Chef
	Cancelled
	Declined // a seed is too long, or has arguments that the guest does not prefer
)

// Run is the result of one state.
type Run struct {
	Verdict Verdict
	// The other fields are set if Verdict is Ran. If the status is OutOfSteps, GetContinuation can continue the run.
	guest.Outcome
	Input input.Input
	End   hltree.Position
	// Forks and Edges are valid until the next run. Edges are those that this executor had not seen.
	Forks []*State
	Edges []hltree.Edge
	// Tokens are those that this executor had not seen.
	Tokens []corpus.Token
	// HasRepaired reports that the run has changed its input to pass a checksum.
	HasRepaired bool
	// CallStarts holds the index in Input at which each call after the first starts.
	CallStarts []int
	Cost       cost.Cost
}

// Executor runs the states of one target. It is not safe for concurrent use.
type Executor struct {
	pool         *expr.Pool
	solver       *solver.Solver
	machine      *vm.Machine
	budget       int
	target       Target
	regionMerger *regionMerger // nil unless it merges

	root            *decision
	start           *vm.Checkpoint
	checkpoints     []checkpoint
	checkpointBytes int
	generation      uint32
	edges           hltree.Filter
	tokenPredicates map[uint64]bool
	// comparisonCounts is by a hash, and may confuse two comparisons.
	comparisonCounts [1 << 18]uint16
	lengthIndices    []int // the input indices that hold the length of a sequence

	path
	run Run
}

// New returns an executor whose cache stays near budget bytes.
func New(target Target, random *rand.Rand, budget int) (*Executor, error) {
	e := &Executor{}
	return e, e.Reset(target, random, budget)
}

// Reset makes an executor as New does. If it had a target with the same module, it keeps the machine's compiled code
// and buffers. The zero value can be reset.
func (e *Executor) Reset(target Target, random *rand.Rand, budget int) error {
	return e.resetWrapped(target, random, budget, func(h branchHandler) vm.Path { return h })
}

// resetWrapped is Reset with a wrapper around the machine's branch handler, for tests.
func (e *Executor) resetWrapped(target Target, random *rand.Rand, budget int, wrap func(branchHandler) vm.Path) (err error) {
	if e.machine == nil || e.target.Module != target.Module || e.target.Merge != target.Merge || e.target.LogBlocks != target.LogBlocks {
		e.pool = expr.NewPool()
		e.machine = vm.New(e.pool, nil)
	}
	e.pool.Reset()
	*e = Executor{
		target: target, pool: e.pool, machine: e.machine, solver: solver.New(e.pool, random), budget: budget,
		root: &decision{}, generation: lastGeneration.Add(1), tokenPredicates: map[uint64]bool{},
	}
	e.solver.RepairsChecksums = target.RepairsChecksums
	if target.SolverCache != nil {
		e.solver.SharedCache = target.SolverCache
	}
	e.machine.SetPath(wrap(branchHandler{e, e.solver}))
	e.machine.OnCompared, e.machine.LogBlocks = e.onCompared, target.LogBlocks
	if target.Merge {
		e.startMerging(target)
	}
	e.start, err = target.Start(e.machine)
	return err
}

// lastGeneration numbers the caches of all executors, as a state may outlive its executor.
var lastGeneration atomic.Uint32

// GetSolverStats returns the solver's counters.
func (e *Executor) GetSolverStats() solver.Stats { return e.solver.Stats }

// GetOutput returns what the last run wrote to stdout and stderr.
func (e *Executor) GetOutput() (stdout, stderr []byte) { return e.machine.Output() }

// GetFunctionName returns the native function that holds a state's site.
func (e *Executor) GetFunctionName(site uint64) string {
	return e.machine.GetFunctionName(vm.Site(site))
}

// queryLimits bounds one query, by the tier of its state.
var queryLimits = [...]solver.Limit{
	cupa.Normal:   {Gates: solver.SliceGates, Slices: 24},
	cupa.Deferred: {Gates: solver.SliceGates, Slices: 24},
	cupa.Hard:     {Gates: 150_000, Time: 300 * time.Millisecond},
	cupa.Hardest:  {Gates: 1_000_000, Time: 3 * time.Second},
}

// Resume runs a state to the end of its path, or until it has taken maxSteps in all.
func (e *Executor) Resume(ctx context.Context, state *State, maxSteps int64) *Run {
	run := e.resume(ctx, state, maxSteps)
	if deadline, ok := ctx.Deadline(); ok && (run.Verdict == TooHard || run.Verdict == TimedOut) && time.Until(deadline) <= 0 {
		<-ctx.Done() // the search's deadline expired, not the query's
		run.Verdict = Cancelled
	}
	return run
}

func (e *Executor) resume(ctx context.Context, state *State, maxSteps int64) *Run {
	if e.pool.Bytes()+e.solver.EstimateBytes()+e.machine.HistoryBytes()+e.checkpointBytes > e.budget {
		e.clearCache()
	}
	e.run = Run{Forks: e.run.Forks[:0], Edges: e.run.Edges[:0]}
	pending := &state.Value
	if IsSeed(state) && len(*pending.model) > MaxSeedValues {
		e.run.Verdict = Declined
		return &e.run
	}
	e.tier, e.limit = state.Tier, queryLimits[state.Tier]
	e.getContextError = ctx.Err
	e.deadline, _ = ctx.Deadline()
	e.needsEdges = pending.needsEdges
	from := e.planRoute(pending.goal)
	e.chargedCost = e.getCost()
	e.model = slices.Clone(*pending.model)
	if e.isCached() {
		e.solver.Load(from.condition)
		e.run.Verdict = e.solve(e.assertRoute(e.route))
		if e.run.Verdict != Ran {
			e.run.Cost = e.getCost() - e.chargedCost
			return &e.run
		}
		e.isSolved = true
	}
	e.restore(from)
	e.isSeeded, e.isSampled, e.seedWindow = state.IsSeeded, pending.isSampled, pending.window
	e.extraTokenCount, e.repairAttempts = pending.ExtraTokenCount, 0
	return e.runToEnd(ctx, maxSteps)
}

// maxExcessBytes is how far the expressions and forks of one run may exceed the budget before it ends as OutOfSteps.
const maxExcessBytes = 16 << 20

func (e *Executor) assertRoute(route []*decision) (feasible bool) {
	for _, d := range slices.Backward(route) {
		if !e.solver.Assert(d.cond) {
			return false
		}
	}
	return true
}

// SolveOptimistically solves for the branch of an infeasible state under a relaxed path condition. It returns the input
// or nil, and the cost.
func (e *Executor) SolveOptimistically(pending Pending) (input.Input, cost.Cost) {
	e.needsEdges = false
	from, before := e.planRoute(pending.goal), e.getCost()
	if !e.isCached() {
		return nil, 0
	}
	e.solver.Load(from.condition)
	e.assertRoute(e.route[1:])
	in, _ := e.solver.SolveRelaxed(e.solver.Save(), pending.goal.cond, *pending.model, queryLimits[cupa.Normal])
	return in, e.getCost() - before
}

// runToEnd runs the machine from its current state until the path ends or reaches maxSteps.
func (e *Executor) runToEnd(ctx context.Context, maxSteps int64) *Run {
	const minCostLimit = 300 * cost.Millisecond
	const sliceSteps = 1 << 11 // short, as each step may build expressions
	startSteps := e.machine.Steps()
	costLimit := cost.Cost(math.MaxInt64) // is set at the end of the route
	for {
		limit := e.machine.Steps() + sliceSteps
		if len(e.route) == 0 {
			limit = min(limit, maxSteps)
		}
		e.run.Outcome = e.machine.Run(limit)
		if e.hasJustMerged() {
			continue
		}
		// A run that ends as OutOfSteps below its limit cannot continue.
		if e.run.Status != guest.OutOfSteps || e.run.Steps < limit || len(e.route) == 0 && limit >= maxSteps {
			break
		}
		if ctx.Err() != nil {
			e.run.Verdict = Cancelled
			break
		}
		if len(e.route) > 0 {
			continue
		}
		if e.pool.Bytes()+e.solver.EstimateBytes()+stateBytes*len(e.run.Forks) > e.budget+maxExcessBytes {
			break
		}
		// Steps on deep expressions can take any time, so their cost counts against maxSteps too.
		costLimit = min(costLimit, e.getCost()+minCostLimit+cost.OfVMSteps(maxSteps))
		if e.getCost() > costLimit {
			startSteps += maxSteps - e.run.Steps
			e.run.Steps = maxSteps
			break
		}
	}
	return e.finishRun(startSteps)
}

// finishRun fills in the result of the current run, and charges it for the steps after startSteps.
func (e *Executor) finishRun(startSteps int64) *Run {
	if e.run.Verdict == Ran && len(e.route) > 0 {
		e.run.Verdict = Diverged
	}
	// A run that gives no case leaves its edges to the next one that takes them.
	finished := e.run.Verdict == Ran && e.run.Status != guest.Rejected && e.run.Status != guest.OutOfSteps
	if !finished {
		e.edges.Forget(e.run.Edges)
	}
	// The last input of a run satisfies the prefix of each of its forks.
	model := e.model
	for _, fork := range e.run.Forks {
		fork.Value.model, fork.Value.needsEdges = &model, fork.Value.needsEdges && !finished
	}
	e.run.Input, e.run.End, e.run.CallStarts = e.model, e.position, e.machine.GetCallStarts()
	e.run.Cost += cost.OfVMSteps(e.run.Steps-startSteps) + forkCost*cost.Cost(len(e.run.Forks)) + e.getCost() - e.chargedCost
	e.chargedCost = e.getCost()
	return &e.run
}

// GetContinuation returns a state that continues the last run, which ended as OutOfSteps.
func (e *Executor) GetContinuation() *State {
	model := e.model
	continuation := &State{Position: e.position, IsSeeded: e.isSeeded, Value: Pending{model: &model, isSampled: e.isSampled, Steps: e.run.Steps, needsEdges: true}}
	if e.last != e.root {
		continuation.Value.goal = e.last
	}
	return continuation
}

// solve finds a model of the path condition, unless that is already known to be infeasible.
func (e *Executor) solve(feasible bool) Verdict {
	if !feasible {
		return Infeasible
	}
	// One slice of steps may make thousands of queries.
	if e.getContextError() != nil {
		return Cancelled
	}
	limit := e.limit
	if !e.deadline.IsZero() {
		limit.Time = min(limit.Time, time.Until(e.deadline))
	}
	model, result := e.solver.Solve(e.model, limit)
	if result == solver.Sat {
		e.model = model
	}
	e.pool.SetModel(e.model)
	return [...]Verdict{solver.Sat: Ran, solver.Unsat: Infeasible, solver.TooHard: TooHard, solver.TimedOut: TimedOut}[result]
}

// clearCache drops every expression and checkpoint.
func (e *Executor) clearCache() {
	e.machine.ResetCheckpoints(e.start)
	e.pool.Reset()
	e.solver.Reset()
	clear(e.checkpoints)
	e.checkpoints, e.checkpointBytes = e.checkpoints[:0], 0
	e.generation = lastGeneration.Add(1)
	if e.regionMerger != nil {
		clear(e.regionMerger.groups)
	}
}
