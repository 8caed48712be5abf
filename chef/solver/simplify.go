package solver

import "github.com/chef-symex/chef/chef/expr"

// operationsPerNode is the work of simplifying or bounding one node.
const operationsPerNode = 6

// Simplify returns an expression that equals id wherever the path condition holds. A condition on one
// variable that its domain decides becomes True or False. It makes no query.
func (s *Solver) Simplify(id expr.ID) expr.ID {
	n := s.pool.Node(id)
	if n.Vars&s.constrained == 0 && (n.High > 1 || n.Vars == 0) {
		return id
	}
	if m := s.getMemo(id); m.epoch == s.epoch {
		return m.fact
	} else if m.version == s.version {
		return m.simplified
	}
	s.Stats.Operations += operationsPerNode
	simple := s.simplify(id, *n)
	m := s.getMemo(simple)
	if m.epoch == s.epoch {
		simple = m.fact
	}
	m = s.getMemo(id)
	m.simplified, m.version = simple, s.version
	return simple
}

func (s *Solver) simplify(id expr.ID, n expr.Node) expr.ID {
	if n.Op == expr.Var {
		if domain := s.GetDomain(id); isSingleton(domain) {
			return s.pool.Const(domain[0].Low)
		}
		return id
	}
	if n.High <= 1 && (n.Vars&s.pinned == 0 || n.Var != expr.ManyVars && !isSingleton(s.GetDomain(n.Var))) {
		switch in, out, ok := s.split(id); {
		case ok && in == empty:
			return expr.False
		case ok && out == empty:
			return expr.True
		case ok:
			return id
		}
	}
	if s.isSelector(&n) {
		return id
	}
	a := s.Simplify(n.A)
	switch {
	case n.C != 0 && a == expr.True:
		return s.Simplify(n.B)
	case n.C != 0 && a == expr.False:
		return s.Simplify(n.C)
	}
	simple := s.pool.Rebuild(id, a, s.Simplify(n.B), s.Simplify(n.C))
	// With its other variables pinned, a condition may be left with one.
	if left := s.pool.Node(simple); n.Var == expr.ManyVars && left.Var != expr.ManyVars && left.High <= 1 {
		return s.Simplify(simple)
	} else if left.Op == expr.Ult || left.Op == expr.Eq {
		if span := s.Bounds(simple); span.Low == span.High {
			return s.pool.Const(span.Low)
		}
	}
	return simple
}

// Refine is Simplify, but only where that is likely to give a constant or to resolve an if-then-else.
func (s *Solver) Refine(id expr.ID) expr.ID {
	if n := s.pool.Node(id); n.Vars&^s.pinned == 0 || n.C != 0 && n.Vars&s.constrained != 0 {
		return s.Simplify(id)
	}
	return id
}

func (s *Solver) getDomainSpan(variable expr.ID) expr.Span {
	domain := s.GetDomain(variable)
	return expr.Span{Low: domain[0].Low, High: domain[len(domain)-1].High}
}

// Bounds returns a span that holds the value of id wherever the path condition holds.
func (s *Solver) Bounds(id expr.ID) expr.Span {
	n := s.pool.Node(id)
	if n.Vars&s.constrained == 0 || s.isSelector(n) {
		return n.Span
	}
	if m := s.getMemo(id); m.boundsVersion == s.version {
		return m.bounds
	}
	s.Stats.Operations += operationsPerNode
	var span expr.Span
	if n.Op == expr.Var {
		span = s.getDomainSpan(id)
	} else {
		span = s.pool.ComputeSpan(n, s.Bounds(n.A), s.Bounds(n.B), s.Bounds(n.C))
	}
	m := s.getMemo(id)
	if m.assertedEpoch == s.epoch {
		span = intersect(span, m.asserted)
	}
	m.bounds, m.boundsVersion = span, s.version
	return span
}
