package solver

import (
	"cmp"
	"slices"

	"github.com/chef-symex/chef/chef/expr"
)

// LoadDisjunction makes the path condition the disjunction of a and b. Under the constraints that they share, exact
// must be equivalent to that disjunction. It is omitted if they differ only in the domain of one variable.
func (s *Solver) LoadDisjunction(a, b Condition, exact expr.ID) {
	merged := Condition{
		domains: make([]set, min(len(a.domains), len(b.domains))),
		general: intersectIDs(a.general, b.general), facts: intersectIDs(a.facts, b.facts),
	}
	differingCount := 0
	for i := range max(len(a.domains), len(b.domains)) {
		x, y := a.getDomainAt(i), b.getDomainAt(i)
		if x != y {
			differingCount++
		}
		if x != 0 && y != 0 {
			merged.domains[i] = s.sets.union(x, y)
			merged.constrained |= 1 << (i % 64)
			if isSingleton(s.sets.ranges[merged.domains[i]]) {
				merged.pinned |= 1 << (i % 64)
			}
		}
	}
	for _, fact := range merged.facts {
		merged.constrained |= s.pool.Node(fact).Vars
	}
	if differingCount <= 1 && len(merged.general) == len(a.general) && len(merged.general) == len(b.general) {
		s.Load(merged)
		return
	}
	// A fact may follow from constraints that the two do not share, so none may simplify what replaces those.
	facts := merged.facts
	merged.facts = slices.Clip(merged.general)
	s.Load(merged)
	s.Assert(exact)
	for _, fact := range facts {
		if !slices.Contains(merged.general, fact) {
			s.Learn(fact)
		}
	}
}

// Learn records that the path condition implies cond.
func (s *Solver) Learn(cond expr.ID) {
	s.constrained |= s.pool.Node(cond).Vars
	s.addFact(cond)
}

func (c *Condition) getDomainAt(i int) set {
	if i < len(c.domains) {
		return c.domains[i]
	}
	return 0
}

// intersectIDs returns the members of a that b has too.
func intersectIDs(a, b []expr.ID) []expr.ID {
	n := 0
	for n < min(len(a), len(b)) && a[n] == b[n] {
		n++
	}
	both, rest := a[:n:n], slices.Sorted(slices.Values(b[n:]))
	for _, id := range a[n:] {
		if _, found := slices.BinarySearch(rest, id); found {
			both = append(both, id)
		}
	}
	return both
}

func (s *sets) union(a, b set) set {
	if a == b {
		return a
	}
	_, rest := s.split(b, a)
	all := slices.Concat(s.ranges[a], s.ranges[rest])
	slices.SortFunc(all, func(x, y expr.Span) int { return cmp.Compare(x.Low, y.Low) })
	var joined []expr.Span
	for _, r := range all {
		joined = expr.AppendSpan(joined, r)
	}
	return s.intern(joined)
}
