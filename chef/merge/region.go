package merge

import (
	"context"
	"slices"

	"github.com/chef-symex/chef/chef/expr"
	"github.com/chef-symex/chef/chef/solver"
	"github.com/chef-symex/chef/chef/vm"
)

// The bounds of a region.
const (
	maxForks  = 96
	maxSteps  = 2000 // of one state
	maxStates = 24   // at one time
	maxGroups = 3
)

// Region merges the paths that diverge at one branch of an interpreter and rejoin before its next high-level
// instruction. It makes no query and reads no input, so its result depends only on the path and can be replayed. A
// state in it may thus be infeasible.
type Region struct {
	explorer Explorer

	forks     int
	variables uint64
	// stopped holds the states that could not continue, each at its last checkpoint.
	stopped, atFence []*State
	fenced, failed   bool
}

// Group is one of the states at the end of a region.
type Group struct {
	// Cond picks its inputs from those that entered the region.
	Cond      expr.ID
	Machine   *vm.Checkpoint
	Condition solver.Condition
}

// NewRegion returns a Region that can be explored repeatedly.
func NewRegion(core Core) *Region { return &Region{explorer: Explorer{Core: core}} }

// Explore runs the region that starts at the machine's current instruction, where a checkpoint must be possible. It
// returns groups that partition the inputs, the simplest first, or none if too few states merged, and its work in
// steps. It leaves the machine and the solver unchanged.
func (r *Region) Explore() (groups []Group, work int64) {
	const workPerRound = 100
	e, m := &r.explorer, r.explorer.Machine
	entry, root := m.Checkpoint(), &branch{condition: e.Solver.Save()}
	before := root.condition
	*r = Region{explorer: Explorer{Core: e.Core, region: r, limits: Limits{MaxSteps: m.Steps() + maxSteps}}}
	search := NewStatic(e, &State{Input: e.Pool.Model(), machine: entry, branch: root})
	var last []*State
	m.RunWithWatcher(nil, func() {
		for round := 0; search.Len() > 0 && !r.failed; round++ {
			group := search.popMergedGroup()
			work += workPerRound * int64(len(group))
			if round > 0 && len(group)+search.Len()+len(r.atFence) == 1 {
				last = group
				break
			}
			search.run(context.Background(), group)
			r.failed = r.failed || search.Len() > maxStates || len(r.stopped) > maxGroups
		}
		if !r.failed && len(r.atFence) > 0 {
			last = e.mergeAll(r.atFence)
		}
		m.Restore(entry)
	})
	e.Solver.Load(before)
	last = append(last, r.stopped...)
	if r.failed || e.MergeCount < len(last) || len(last) > maxGroups {
		return nil, work + e.Steps
	}
	for _, s := range last {
		groups = append(groups, Group{s.branch.getConditionBelow(e.Pool, root), s.machine, s.branch.condition})
	}
	slices.SortStableFunc(groups, func(a, b Group) int { return int(e.Pool.Node(a.Cond).Depth) - int(e.Pool.Node(b.Cond).Depth) })
	return groups, work + e.Steps
}

// GetMergeStats returns the number of merges in the last region, and the variables that it forked on, as a node's Vars.
func (r *Region) GetMergeStats() (merges int, variables uint64) {
	return r.explorer.MergeCount, r.variables
}

// fork takes the true side, unless the domains of the variables rule that out.
func (r *Region) fork(cond expr.ID) bool {
	e := &r.explorer
	r.forks++
	if r.forks > maxForks {
		e.Machine.Stop()
	}
	r.variables |= e.Pool.Node(cond).Vars
	s, other := e.state, e.split(cond)
	parent := s.branch
	feasible := e.takeBranch(cond, other, other == nil)
	switch {
	case other == nil:
	case feasible:
		e.batch = append(e.batch, other)
		e.watchJoins()
	default:
		s.branch = parent
		e.Solver.Load(other.branch.condition)
		return false
	}
	return true
}

// markStopped records a state that has ended or reached an operation that only the executor supports. The executor
// reruns it.
func (r *Region) markStopped(s *State) { r.stopped = append(r.stopped, s) }
