package vm

import (
	"github.com/chef-symex/chef/chef/expr"
	"github.com/chef-symex/chef/chef/input"
)

// ConcretePath is the [Path] of a run in which nothing is symbolic.
type ConcretePath struct {
	Pool *expr.Pool
	// Input holds the values of the draws.
	Input input.Input
	// OnLog, if set, receives the log.
	OnLog func(events []uint64)
}

// Simplify implements [Path].
func (*ConcretePath) Simplify(id expr.ID) expr.ID { return id }

// Refine implements [Path].
func (*ConcretePath) Refine(id expr.ID) expr.ID { return id }

// Bounds implements [Path].
func (c *ConcretePath) Bounds(id expr.ID) expr.Span { return c.Pool.Node(id).Span }

// Concretize implements [Path].
func (c *ConcretePath) Concretize(id expr.ID) uint64 { return c.Pool.Eval(id) }

// Branch implements [Path].
func (c *ConcretePath) Branch(cond expr.ID) bool { return c.Pool.Eval(cond) != 0 }

// Prefer implements [Path].
func (c *ConcretePath) Prefer(cond expr.ID) bool { return c.Branch(cond) }

// Assume implements [Path].
func (c *ConcretePath) Assume(cond expr.ID) bool { return c.Branch(cond) }

// Draw implements [Path].
func (c *ConcretePath) Draw(index int, choice input.Choice) expr.ID {
	return c.Pool.Const(c.Input.At(index, choice))
}

// Log implements [Path].
func (c *ConcretePath) Log(events []uint64) {
	if c.OnLog != nil {
		c.OnLog(events)
	}
}
