package merge

import (
	"slices"
	"time"

	"github.com/chef-symex/chef/chef/expr"
	"github.com/chef-symex/chef/chef/input"
	"github.com/chef-symex/chef/chef/solver"
	"github.com/chef-symex/chef/cupa"
	"github.com/chef-symex/chef/hltree"
)

// path implements [vm.Watcher] for an explorer.
type path struct {
	*Explorer
	condition *solver.Solver
}

func (p path) Simplify(id expr.ID) expr.ID { return p.condition.Simplify(id) }
func (p path) Refine(id expr.ID) expr.ID   { return p.condition.Refine(id) }
func (p path) Bounds(id expr.ID) expr.Span { return p.condition.Bounds(id) }

func (p path) Log(events []uint64) {
	if p.region != nil {
		p.region.failed = true
		return
	}
	p.observer.OnLog(p.state.PC, events)
	p.state.Position = p.state.After(events)
}

func (p path) Join(fence bool) bool {
	if p.Machine.Steps() < p.skipsJoinsUntil {
		return false
	}
	p.frames = p.Machine.AppendFrames(p.frames[:0])
	if fence && p.region != nil {
		p.region.fenced, p.paused = true, true
	} else {
		// The rest of its batch is still at its starting location, so it pauses at the first join where they can merge.
		p.paused = len(p.batch) > 0 && p.frames[len(p.frames)-1].Base <= p.frameBase ||
			p.horizon != nil && compareLocations(p.frames, p.horizon) >= 0
	}
	return p.paused
}

func (p path) BeforeHost() {
	p.stopIfInRegion()
	if p.Machine.CanCheckpoint() {
		p.saveState()
	}
}

// stopIfInRegion stops a state of a region before an operation that only the executor supports.
func (p path) stopIfInRegion() {
	if p.region != nil {
		p.Machine.Stop()
	}
}

func (p path) Draw(index int, choice input.Choice) expr.ID {
	p.stopIfInRegion()
	variable := p.Pool.Var(index, choice)
	if s := p.state; index >= len(s.Input) {
		s.Input, s.drawHash = append(s.Input, choice.Simplest), hltree.Mix(s.drawHash, uint64(variable))
		p.Pool.SetModel(s.Input)
	}
	return variable
}

func (p path) Prefer(cond expr.ID) bool {
	if p.Simplify(cond) > expr.True {
		p.stopIfInRegion()
	}
	return p.Branch(cond)
}

// Branch follows the state's input. The other side runs the instruction again, under a condition that decides it.
func (p path) Branch(cond expr.ID) bool {
	simple := p.Simplify(cond)
	if simple <= expr.True {
		return simple == expr.True
	}
	if p.ctx.Err() != nil {
		p.Machine.Stop()
	}
	if p.Machine.CanCheckpoint() {
		if p.pausesAtForks && p.Machine.GetExecutionPoint() != p.savedAt {
			p.state.PredicateHash, p.paused = p.Solver.HashPredicate(simple), true
			if variable := p.Pool.Node(simple).Var; variable != expr.ManyVars {
				p.state.InputIndex = p.Pool.Node(variable).Index()
			}
			p.Machine.Stop()
		}
		p.saveState()
	}
	if p.region != nil {
		return p.region.fork(cond)
	}
	taken := p.Pool.Eval(simple) == 1
	if !taken {
		cond = p.Pool.Not(cond)
	}
	p.state.recentQueryCount++
	other, result := p.split(cond), solver.Unsat
	if other != nil {
		result = p.solve(other, cupa.Normal)
	}
	p.takeBranch(cond, other, result == solver.Unsat)
	if result == solver.Sat {
		p.batch = append(p.batch, other)
		p.watchJoins()
	}
	return taken
}

// split returns a copy of the running state for the inputs where cond is false, or nil if Assert finds that infeasible.
// It replaces the solver's path condition.
func (e *Explorer) split(cond expr.ID) *State {
	s := e.state
	s.branch.condition = e.Solver.Save()
	s.Input, s.lastActiveAt, e.skipsJoinsUntil = slices.Clip(s.Input), e.Machine.Steps(), 0
	opposite := s.branch.newChild(e.Pool.Not(e.Solver.Simplify(cond)))
	if !e.Solver.Assert(e.Pool.Not(cond)) {
		return nil
	}
	opposite.condition = e.Solver.Save()
	other := *s
	other.branch, other.ownsCheckpoint, other.frames, other.hot = opposite, false, nil, nil
	return &other
}

// takeBranch constrains the running state by cond, after a split. It returns false if Assert finds that infeasible.
func (e *Explorer) takeBranch(cond expr.ID, other *State, implied bool) bool {
	s := e.state
	e.Solver.Load(s.branch.condition)
	e.Pool.SetModel(s.Input)
	if !implied {
		s.branch, s.ownsCheckpoint = s.branch.newChild(e.Solver.Simplify(cond)), false
		s.branch.sibling, other.branch.sibling = other.branch, s.branch
	} else if e.Pool.Node(cond).Var == expr.ManyVars {
		// An implied constraint would only slow later queries.
		e.Solver.Learn(e.Solver.Simplify(cond))
		e.Solver.Learn(cond)
		return true
	}
	return e.Solver.Assert(cond)
}

// solve finds an input for s. If the query exceeds the limit of tier, s waits in the next tier.
func (e *Explorer) solve(s *State, tier cupa.Tier) solver.Result {
	result := e.runQuery(s, tier)
	switch {
	case result <= solver.Unsat:
	case tier == cupa.Normal && !e.pausesAtForks: // it would miss the states that it could merge with
		return e.solve(s, cupa.Hard)
	case tier < cupa.Hardest || e.ctx.Err() != nil:
		s.Tier, e.waiting = min(max(tier+1, cupa.Hard), cupa.Hardest), append(e.waiting, s)
	default:
		e.observer.OnQueryFailed(result)
	}
	return result
}

func (e *Explorer) runQuery(s *State, tier cupa.Tier) solver.Result {
	limit := e.limits.Queries[tier]
	if deadline, ok := e.ctx.Deadline(); ok {
		limit.Time = min(limit.Time, time.Until(deadline))
	}
	e.Solver.Load(s.branch.condition)
	model, result := e.Solver.Solve(s.Input, limit)
	if result == solver.Sat {
		s.Input, s.Tier = slices.Clip(model), cupa.Normal
		e.observer.OnSolved(s.Input)
	}
	return result
}

func (p path) Assume(cond expr.ID) bool {
	simple := p.Simplify(cond)
	if simple <= expr.True {
		return simple == expr.True
	}
	p.stopIfInRegion()
	s := p.state
	s.branch.condition = p.Solver.Save()
	s.branch = s.branch.newChild(simple)
	if !p.Solver.Assert(cond) {
		return false
	} else if p.Pool.Eval(simple) == 1 {
		return true
	}
	s.branch.condition = p.Solver.Save()
	result := p.runQuery(s, cupa.Hardest)
	p.Pool.SetModel(s.Input)
	if result > solver.Unsat {
		p.observer.OnQueryFailed(result)
		p.Machine.Stop()
	}
	return result == solver.Sat
}

// Concretize forks off the smaller and the larger values.
func (p path) Concretize(id expr.ID) uint64 {
	simple := p.Machine.ForkOnIte(id)
	if v, constant := p.Pool.Value(simple); constant {
		return v
	}
	p.stopIfInRegion()
	v := p.Pool.Eval(simple)
	if equal := p.Pool.ApplyConst(expr.Eq, 64, simple, v); p.Simplify(equal) != expr.True {
		p.Branch(p.Pool.ApplyConst(expr.Ult, 64, simple, v))
		p.Branch(p.Pool.Apply(expr.Ult, 64, p.Pool.Const(v), simple))
		p.Solver.Assert(equal)
	}
	return v
}
