package solver

import (
	"github.com/chef-symex/chef/chef/expr"
	"github.com/chef-symex/chef/chef/input"
)

// SolveRelaxed solves for constraint and a subset of c. The input may take another path, but often one on which
// constraint has the same meaning. It keeps the domains and most inequalities, which tend to validate the input, and
// drops equations, which tend to select a case. It replaces the path condition.
func (s *Solver) SolveRelaxed(c Condition, constraint expr.ID, hint input.Input, limit Limit) (input.Input, Result) {
	if len(c.general) == 0 {
		return nil, Unsat
	}
	s.Load(Condition{domains: c.domains, constrained: c.constrained, pinned: c.pinned})
	feasible := s.Assert(constraint)
	for _, id := range c.general {
		n := s.pool.Node(id)
		if s.pool.IsNot(n) {
			n = s.pool.Node(n.A)
		}
		if n.Op == expr.Ult && s.random.IntN(6) != 0 {
			feasible = feasible && s.Assert(id)
		}
	}
	if !feasible {
		return nil, Unsat
	}
	return s.Solve(hint, limit)
}
