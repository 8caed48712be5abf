package explore

import (
	"slices"
	"time"

	"github.com/chef-symex/chef/chef/cost"
	"github.com/chef-symex/chef/chef/input"
	"github.com/chef-symex/chef/chef/solver"
	"github.com/chef-symex/chef/chef/vm"
	"github.com/chef-symex/chef/cupa"
	"github.com/chef-symex/chef/hltree"
)

// Most pending states are never resumed, so checkpoints are taken only during a replay, where they are known to be
// useful. checkpointSpacing is the minimum cost between two, which exceeds the cost of taking one.
const checkpointSpacing = 500

// maxCheckpointedForks bounds the forks of one run that get a checkpoint at once: a loop may fork millions of times.
const maxCheckpointedForks = 1 << 10

// maxCheckpointBytes bounds the dirty bytes that a checkpoint copies.
const maxCheckpointBytes = 8 << 20

// progress is the state of a path outside the machine and the solver.
type progress struct {
	position hltree.Position
	// defersForks puts all later forks in cupa.Deferred, and deferredAt those at one position.
	defersForks bool
	deferredAt  uint64
	forkedAt    uint64 // the position of the last branch
	branches    int
	// window applies to the draws before longSequenceEnd.
	window          Window
	longSequenceEnd int
}

type checkpoint struct {
	machine   *vm.Checkpoint
	condition solver.Condition
	progress
}

// path is the state of the current run.
type path struct {
	progress
	model      input.Input
	seedWindow Window
	last       *decision
	route      []*decision // the decisions still to replay, the next one last
	// isSolved is set if the model satisfies the whole route. Otherwise it is solved at the goal.
	isSolved, isSeeded, isSampled, needsEdges bool
	limit                                     solver.Limit
	tier                                      cupa.Tier
	savedAt, chargedCost                      cost.Cost
	repairAttempts, extraTokenCount           int
	// comparedAt is the position of the last comparison, and comparedCount counts those at that position.
	comparedAt      uint64
	comparedCount   int
	operations      int64
	getContextError func() error
	deadline        time.Time // zero if the context has none
}

// planRoute sets the route to goal from the nearest checkpoint, or from the start if needsEdges is set, and returns
// that checkpoint.
func (e *Executor) planRoute(goal *decision) checkpoint {
	e.route, e.last, e.isSolved = e.route[:0], e.root, false
	for d := goal; d != nil && d != e.root; d = e.last {
		if d.parent == nil || d.parent.kind == start { // it was detached, or comes from an earlier executor
			d.parent = e.root
		}
		e.route, e.last = append(e.route, d), d.parent
		if e.hasCheckpoint(e.last) && !e.needsEdges {
			break
		}
	}
	if e.hasCheckpoint(e.last) && goal != nil && !e.needsEdges {
		return e.checkpoints[e.last.checkpoint-1]
	}
	return checkpoint{machine: e.start}
}

func (e *Executor) hasCheckpoint(d *decision) bool {
	return d.generation == e.generation && d.checkpoint != 0
}

// isCached reports whether all conditions of the route are cached, so that it can be solved before it is run.
func (e *Executor) isCached() bool {
	return len(e.route) > 0 && !slices.ContainsFunc(e.route, func(d *decision) bool { return d.generation != e.generation })
}

func (e *Executor) restore(c checkpoint) {
	e.machine.Restore(c.machine)
	e.solver.Load(c.condition)
	e.pool.SetModel(e.model)
	if e.regionMerger != nil {
		e.regionMerger.policy.recent = nil
	}
	e.progress, e.savedAt = c.progress, e.getMachineCost()
}

// decide returns the next decision of the route, or else adds one with this value to the tree.
func (e *Executor) decide(k kind, value uint64) (d *decision, replayed bool) {
	e.machine.FlushLog()
	site := e.machine.Site()
	atomic, check := e.machine.CanCheckpoint(), uint32(hltree.Mix(0, uint64(site)))
	if len(e.route) == 0 {
		if atomic && e.target.Checkpoints == AtForks && len(e.run.Forks) < maxCheckpointedForks && e.checkpointBytes+e.machine.HistoryBytes() < e.budget {
			e.saveCheckpoint()
		}
		e.last = &decision{parent: e.last, kind: k, site: check, value: value, generation: e.generation}
		return e.last, false
	}
	d, e.route = e.route[len(e.route)-1], e.route[:len(e.route)-1]
	if d.kind != k || d.site != check {
		e.stop(Diverged)
	}
	if atomic && e.target.Checkpoints != AtStart && e.getMachineCost()-e.savedAt >= checkpointSpacing && e.machine.DirtyBytes() <= maxCheckpointBytes {
		e.saveCheckpoint()
	}
	if d.generation != e.generation {
		d.generation, d.checkpoint = e.generation, 0
	}
	e.last = d
	return d, true
}

func (e *Executor) saveCheckpoint() {
	c := checkpoint{e.machine.Checkpoint(), e.solver.Save(), e.progress}
	e.checkpoints = append(e.checkpoints, c)
	e.checkpointBytes += c.machine.Bytes() + c.condition.EstimateBytes()
	e.last.generation, e.last.checkpoint, e.savedAt = e.generation, int32(len(e.checkpoints)), e.getMachineCost()
}

// stop ends the run, unless the verdict is Ran.
func (e *Executor) stop(v Verdict) {
	if v != Ran {
		e.run.Verdict = v
		e.machine.Stop()
	}
}
