package solver

import (
	"slices"

	"github.com/chef-symex/chef/chef/expr"
)

// A merge leaves formulas that are choices among conditions on single variables. The SAT solver takes milliseconds
// for each, and learns nothing for the next. As decision diagrams they are small, and each is built from the last.

const (
	maxDiagramWork  = 30_000 // calls of apply in one query
	maxAlternatives = 128    // of one value
)

// alternative is one of the values that an expression selects among, with the guard under which it does.
type alternative struct {
	guard diagram
	value expr.ID
}

// diagramStage is the stage that decides with diagrams.
type diagramStage struct {
	diagrams
	conditions   map[expr.ID]diagram
	alternatives map[expr.ID][]alternative
	atomCount    uint64
}

// isSelector reports whether n is a large formula of the kind that a merge produces. It is not simplified: doing so
// under each new constraint takes longer than building its diagram, and creates a copy with no cached diagram.
func (s *Solver) isSelector(n *expr.Node) bool {
	const depth = 12
	return s.Diagrams && n.High <= 1 && n.Var == expr.ManyVars && n.Depth > depth && (n.Op == expr.And || n.Op == expr.Or)
}

func (s *Solver) getDiagramBytes() int {
	if s.diagramStage == nil {
		return 0
	}
	return s.diagramStage.bytes
}

// getDiagram returns the diagram of cond, or zero if the query's work limit is exceeded.
func (s *Solver) getDiagram(cond expr.ID) diagram {
	c := s.diagramStage
	if cond <= expr.True {
		return falseDiagram + diagram(cond-expr.False)
	}
	d, known := c.conditions[cond]
	if !known && c.work >= 0 {
		d = s.buildDiagram(cond)
		if d != 0 {
			c.conditions[cond] = d
			c.bytes += 24
		}
	}
	return d
}

func (s *Solver) buildDiagram(cond expr.ID) diagram {
	c, n := s.diagramStage, *s.pool.Node(cond)
	switch {
	case n.Var != expr.ManyVars && !s.pool.IsNot(&n) && s.getTruthSet(cond) != unknownSet:
		return c.buildMembership(getLevel(s.pool.Node(n.Var)), n.Var, s.sets.ranges[s.getTruthSet(cond)])
	case n.Op >= expr.And && n.Op <= expr.Xor && s.pool.Node(n.A).High <= 1 && s.pool.Node(n.B).High <= 1:
		return c.apply(n.Op, s.getDiagram(n.A), s.getDiagram(n.B))
	}
	alternatives, d := s.expand(cond), falseDiagram
	if alternatives == nil {
		return 0
	} else if len(alternatives) == 1 && alternatives[0].value == cond {
		return s.newAtom(cond)
	}
	for _, o := range alternatives {
		d = c.apply(expr.Or, d, c.apply(expr.And, o.guard, s.getDiagram(s.pool.NonZero(o.value))))
	}
	return d
}

// getLevel returns a variable's position in the diagram order. The low 32 bits are reserved for the atoms whose last
// variable it is.
func getLevel(variable *expr.Node) uint64 { return uint64(variable.Index()) << 32 }

// newAtom returns a diagram that treats cond as an independent Boolean variable.
func (s *Solver) newAtom(cond expr.ID) diagram {
	var level uint64
	for _, v := range s.getSupport(cond) {
		level = max(level, getLevel(s.pool.Node(v)))
	}
	s.diagramStage.atomCount++
	return s.diagramStage.buildMembership(level+s.diagramStage.atomCount, cond, []expr.Span{{Low: 1, High: 1<<64 - 1}})
}

// getAlternatives returns the values that id selects among, or nil if the query's work limit is exceeded.
func (s *Solver) getAlternatives(id expr.ID) []alternative {
	c, n := s.diagramStage, s.pool.Node(id)
	if n.Var != expr.ManyVars && (n.C == 0 || n.Depth < 8) {
		return []alternative{{trueDiagram, id}}
	}
	alternatives, known := c.alternatives[id]
	if known || c.work < 0 {
		return alternatives
	} else if n.High > 1 {
		alternatives = s.expand(id)
	} else if d := s.getDiagram(id); c.not(d) != 0 {
		alternatives = []alternative{{d, expr.True}, {c.not(d), expr.False}}
	}
	if alternatives != nil {
		c.alternatives[id] = alternatives
		c.bytes += 48 + 8*cap(alternatives)
	}
	return alternatives
}

// expand distributes an operation over the alternatives of its operands.
func (s *Solver) expand(id expr.ID) (alternatives []alternative) {
	c, n := s.diagramStage, *s.pool.Node(id)
	add := func(guard diagram, value expr.ID) {
		if i := slices.IndexFunc(alternatives, func(o alternative) bool { return o.value == value }); i >= 0 {
			alternatives[i].guard = c.apply(expr.Or, alternatives[i].guard, guard)
		} else if guard != falseDiagram {
			alternatives = append(alternatives, alternative{guard, value})
		}
	}
	if n.C != 0 {
		yes := s.getDiagram(n.A)
		for _, side := range []alternative{{yes, n.B}, {c.not(yes), n.C}} {
			for _, o := range s.getAlternatives(side.value) {
				add(c.apply(expr.And, side.guard, o.guard), o.value)
			}
		}
	} else if left, right := s.getAlternatives(n.A), s.getAlternatives(n.B); len(left)*len(right) <= 8*maxAlternatives {
		for _, a := range left {
			for _, b := range right {
				if guard := c.apply(expr.And, a.guard, b.guard); guard != falseDiagram {
					add(guard, s.pool.Rebuild(id, a.value, b.value, 0))
				}
			}
		}
	}
	if c.work < 0 {
		return nil
	} else if len(alternatives) == 0 || len(alternatives) > maxAlternatives {
		return []alternative{{trueDiagram, id}}
	}
	return alternatives
}
