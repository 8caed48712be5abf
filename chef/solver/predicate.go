package solver

import (
	"maps"
	"math/bits"
	"slices"

	"github.com/chef-symex/chef/chef/expr"
)

// HashPredicate returns a hash of cond that does not depend on which variables it reads.
func (s *Solver) HashPredicate(cond expr.ID) uint64 {
	const depth = 24
	budget := 2 * depth
	return s.hashNode(cond, &budget)
}

func (s *Solver) hashNode(id expr.ID, budget *int) uint64 {
	const prime = 0x9e3779b97f4a7c15
	n := s.pool.Node(id)
	*budget--
	switch {
	case n.Op == expr.Const:
		return (n.K + 1) * prime
	case s.pool.IsNot(n):
		return ^s.hashNode(n.A, budget)
	case n.High > 1 || *budget < 0:
		return uint64(n.Op)
	case n.Var != expr.ManyVars && s.getTruthSet(id) != unknownSet:
		hash := uint64(0)
		ranges := s.sets.ranges[s.getTruthSet(id)]
		for _, r := range ranges[:min(len(ranges), 8)] {
			hash = (hash+r.Low)*prime + min(r.High, 0x7f)
		}
		return hash * prime
	}
	return bits.RotateLeft64((s.hashNode(n.A, budget)+s.hashNode(n.B, budget)+uint64(n.Op))*prime, 31)
}

// ExtractToken returns the input indices that cond or its negation compares with constants, and values that match.
func (s *Solver) ExtractToken(cond expr.ID) (indices []int, token []uint64) {
	if n := s.pool.Node(cond); s.pool.IsNot(n) {
		cond = n.A
	}
	values := map[int]uint64{}
	s.pool.Walk(func(id expr.ID, n *expr.Node) bool {
		if n.High <= 1 && n.Var != 0 && n.Var != expr.ManyVars && s.getTruthSet(id) != unknownSet {
			if ranges := s.sets.ranges[s.getTruthSet(id)]; len(ranges) > 0 {
				values[s.pool.Node(n.Var).Index()] = ranges[len(ranges)-1].Low
			}
			return false
		}
		return n.Op == expr.And && n.High <= 1
	}, cond)
	indices = slices.Sorted(maps.Keys(values))
	for _, index := range indices {
		token = append(token, values[index])
	}
	return indices, token
}
