package solver

import (
	"slices"

	"github.com/chef-symex/chef/chef/expr"
	"github.com/chef-symex/chef/chef/input"
)

// maxDiagramPaths bounds the paths through a diagram that one query tries.
const maxDiagramPaths = 48

// diagramStep is one edge of a path through a diagram: it restricts subject to values.
type diagramStep struct {
	subject expr.ID
	values  expr.Span
}

// solveWithDiagrams changes model to satisfy the general constraints, and reports whether it decided the query.
//
// The diagram treats each atom as a free variable. A path through it is a conjunction, like the condition of an
// unmerged state, which the other stages solve quickly. If they refute it, the next path is tried.
func (s *Solver) solveWithDiagrams(model input.Input, limit Limit) (result Result, isDecided bool) {
	if s.diagramStage == nil {
		s.diagramStage = &diagramStage{diagrams: newDiagrams(), conditions: map[expr.ID]diagram{}, alternatives: map[expr.ID][]alternative{}}
	}
	c, all := s.diagramStage, trueDiagram
	c.work = maxDiagramWork
	defer func() { s.Stats.Work += int64(maxDiagramWork - c.work) }()
	for _, constraint := range s.general {
		all = c.apply(expr.And, all, s.getDiagram(constraint))
	}
	for round := 0; round < maxDiagramPaths && all != 0; round++ {
		steps, found := s.findPath(all, map[diagram]bool{})
		if !found {
			return Unsat, true
		}
		result, refuted := s.solveDiagramPath(steps, model, limit)
		if result != Unsat {
			return result, result == Sat && !slices.ContainsFunc(s.general, s.isViolated)
		}
		all = c.apply(expr.And, all, c.not(refuted))
	}
	return 0, false
}

// findPath searches for a path from d to trueDiagram within the domains. It tries the edges of the pool's model first.
func (s *Solver) findPath(d diagram, deadEnds map[diagram]bool) (steps []diagramStep, found bool) {
	if d <= trueDiagram || deadEnds[d] {
		return nil, d == trueDiagram
	}
	t := s.diagramStage.nodes[d]
	value := s.pool.Eval(t.subject)
	first := slices.IndexFunc(t.edges, func(a edge) bool { return a.high >= value })
	for offset := range t.edges {
		i := (first + offset) % len(t.edges)
		span := expr.Span{High: t.edges[i].high}
		if i > 0 {
			span.Low = t.edges[i-1].high + 1
		}
		overlaps := func(r expr.Span) bool { return r.Low <= span.High && span.Low <= r.High }
		if s.pool.Node(t.subject).Op == expr.Var && !slices.ContainsFunc(s.GetDomain(t.subject), overlaps) {
			continue
		}
		if steps, found := s.findPath(t.edges[i].to, deadEnds); found {
			return append(steps, diagramStep{t.subject, span}), true
		}
	}
	deadEnds[d] = true
	return nil, false
}

// solveDiagramPath finds a model that satisfies steps. If there is none, it returns a diagram of the conflicting steps.
func (s *Solver) solveDiagramPath(steps []diagramStep, model input.Input, limit Limit) (result Result, refuted diagram) {
	c, saved := s.diagramStage, s.Save()
	defer s.Load(saved)
	s.Load(Condition{domains: saved.domains, constrained: saved.constrained, pinned: saved.pinned})
	for _, t := range steps {
		if s.pool.Node(t.subject).Op == expr.Var {
			in, _ := s.sets.split(s.getDomainSet(t.subject), s.sets.intern([]expr.Span{t.values}))
			s.narrow(t.subject, in)
		} else if t.values.Low == 0 {
			s.general = append(s.general, s.pool.Not(t.subject))
		} else {
			s.general = append(s.general, t.subject)
		}
	}
	s.fitToDomains(model)
	for _, p := range s.findViolatedPartitions() {
		result = s.solveNarrowed(p, model, limit)
		if result == Sat {
			continue
		} else if result != Unsat {
			return result, 0
		}
		refuted = trueDiagram
		for _, t := range steps {
			if slices.Contains(p.variables, t.subject) {
				refuted = c.apply(expr.And, refuted, c.buildMembership(getLevel(s.pool.Node(t.subject)), t.subject, []expr.Span{t.values}))
			}
		}
		for _, constraint := range p.constraints {
			refuted = c.apply(expr.And, refuted, s.getDiagram(constraint))
		}
		return Unsat, refuted
	}
	return Sat, 0
}

// solveNarrowed solves p, unless the domains alone refute one of its constraints.
func (s *Solver) solveNarrowed(p partition, model input.Input, limit Limit) Result {
	if slices.ContainsFunc(p.constraints, func(constraint expr.ID) bool { return s.Simplify(constraint) == expr.False }) {
		return Unsat
	}
	return s.solvePartition(p, model, limit)
}
