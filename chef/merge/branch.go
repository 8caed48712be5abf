package merge

import (
	"slices"

	"github.com/chef-symex/chef/chef/expr"
	"github.com/chef-symex/chef/chef/solver"
)

// branch is a node of the tree of forks: the inputs of its parent for which cond holds.
type branch struct {
	parent, sibling *branch
	depth           int
	cond            expr.ID
	condition       solver.Condition
	// parts holds the nodes that it is the union of, if a merge made it.
	parts []*branch
}

// maxParts bounds the search for siblings among the parts of a union.
const maxParts = 32

func (b *branch) newChild(cond expr.ID) *branch {
	return &branch{parent: b, depth: b.depth + 1, cond: cond}
}

// getConditionBelow returns the condition under which an input of ancestor is an input of b.
func (b *branch) getConditionBelow(pool *expr.Pool, ancestor *branch) expr.ID {
	if b == ancestor {
		return expr.True
	}
	return pool.Apply(expr.And, 64, b.parent.getConditionBelow(pool, ancestor), b.cond)
}

// findDivergingChildren returns the children of their nearest common ancestor that lead to two nodes.
func findDivergingChildren(a, b *branch) (*branch, *branch) {
	for a.parent != b.parent {
		if a.depth < b.depth {
			b = b.parent
		} else {
			a = a.parent
		}
	}
	return a, b
}

// buildSelector returns a condition that holds for every input of a, and none of b.
func buildSelector(pool *expr.Pool, a, b *branch) expr.ID {
	x, y := findDivergingChildren(a, b)
	if x.sibling == y {
		return x.cond
	}
	inA, inB := a.getConditionBelow(pool, x.parent), b.getConditionBelow(pool, x.parent)
	if pool.Node(inB).Depth < pool.Node(inA).Depth {
		return pool.Not(inB)
	}
	return inA
}

// unionBranches returns a node for the inputs of a and b. If they make up a whole subtree, that is its root.
func (c *Core) unionBranches(a, b *branch) *branch {
	if a.sibling == b {
		return a.parent
	}
	parts := slices.Concat(a.getParts(), b.getParts())
	for i := 0; i < len(parts); i++ {
		if j := slices.Index(parts[:i], parts[i].sibling); j >= 0 {
			parent := parts[i].parent
			parts = slices.Delete(slices.Delete(parts, i, i+1), j, j+1)
			if len(parts) == 0 {
				return parent
			}
			parts, i = append(parts, parent.getParts()...), i-2
		}
	}
	top, _ := findDivergingChildren(a, b)
	union := top.parent.newChild(c.Pool.Apply(expr.Or, 64, a.getConditionBelow(c.Pool, top.parent), b.getConditionBelow(c.Pool, top.parent)))
	if len(parts) <= maxParts {
		union.parts = parts
	}
	c.Solver.LoadDisjunction(a.condition, b.condition, union.cond)
	union.condition = c.Solver.Save()
	return union
}

func (b *branch) getParts() []*branch {
	if b.parts != nil {
		return b.parts
	}
	return []*branch{b}
}

// ContainsInput reports whether in takes one of the paths of s. It must have a value for each variable that they draw.
func (e *Explorer) ContainsInput(s *State, in []uint64) bool {
	e.Pool.SetModel(in)
	for b := s.branch; b.parent != nil; b = b.parent {
		if e.Pool.Eval(b.cond) == 0 {
			return false
		}
	}
	return true
}
