package vm

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/chef-symex/chef/chef/expr"
	"github.com/chef-symex/chef/chef/input"
	"github.com/chef-symex/chef/chef/solver"
)

// modelPath is a Path that takes the branches of the pool's model, and records the path condition.
type modelPath struct {
	*solver.Solver
	pool        *expr.Pool
	constraints []expr.ID
	trace       []uint64
	// concrete draws the model's values instead of variables.
	concrete bool
	// onDecision, if set, is called before each decision.
	onDecision func()
}

func newMachine() (*Machine, *modelPath) {
	pool := expr.NewPool()
	f := &modelPath{Solver: solver.New(pool, rand.New(rand.NewPCG(0, 0))), pool: pool}
	return New(pool, f), f
}

// reset starts a new path, that of model.
func (f *modelPath) reset(model input.Input) {
	f.Load(solver.Condition{})
	f.constraints, f.trace = nil, f.trace[:0]
	f.pool.SetModel(model)
}

// trySetModel sets the pool's model, and reports whether model satisfies the path condition.
func (f *modelPath) trySetModel(model input.Input) bool {
	f.pool.SetModel(model)
	for _, constraint := range f.constraints {
		if f.pool.Eval(constraint) == 0 {
			return false
		}
	}
	return true
}

// fork is a decision that a run can be restored to.
type fork struct {
	checkpoint  *Checkpoint
	condition   solver.Condition
	constraints []expr.ID
	model       input.Input
}

func (f *modelPath) saveFork(m *Machine) fork {
	return fork{m.Checkpoint(), f.Save(), slices.Clip(f.constraints), f.pool.Model()}
}

func (f *modelPath) restoreFork(m *Machine, to fork) {
	m.Restore(to.checkpoint)
	f.Load(to.condition)
	f.constraints = to.constraints
}

func (f *modelPath) Draw(index int, choice input.Choice) expr.ID {
	value := f.pool.Model().At(index, choice)
	if f.concrete {
		return f.pool.Const(value)
	}
	model := make(input.Input, max(len(f.pool.Model()), index+1))
	copy(model, f.pool.Model())
	model[index] = value
	f.pool.SetModel(model)
	return f.pool.Var(index, choice)
}

func (f *modelPath) Branch(cond expr.ID) bool {
	if f.onDecision != nil {
		f.onDecision()
	}
	taken := f.pool.Eval(cond) != 0
	if !taken {
		cond = f.pool.Not(cond)
	}
	f.constraints = append(f.constraints, cond)
	if !f.Assert(cond) {
		panic("the solver refutes a condition that the model satisfies")
	}
	return taken
}

func (f *modelPath) Prefer(cond expr.ID) bool { return f.Branch(cond) }

func (f *modelPath) Assume(cond expr.ID) bool { return f.Branch(cond) }

func (f *modelPath) Concretize(id expr.ID) uint64 {
	value := f.pool.Eval(id)
	if !f.Branch(f.pool.ApplyConst(expr.Eq, 64, id, value)) {
		panic("an expression differs from its own value")
	}
	return value
}

func (f *modelPath) Log(events []uint64) { f.trace = append(f.trace, events...) }

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
