package solver

import (
	"slices"

	"github.com/chef-symex/chef/chef/expr"
)

// partition is a set of constraints that shares no variable with the others.
type partition struct {
	constraints, variables []expr.ID // sorted
}

// getSupport returns the variables of a constraint.
func (s *Solver) getSupport(constraint expr.ID) []expr.ID {
	variables, ok := s.supports[constraint]
	if !ok {
		s.pool.Walk(func(_ expr.ID, n *expr.Node) bool {
			if n.Var != 0 && n.Var != expr.ManyVars {
				variables = append(variables, n.Var)
			}
			return n.Var == expr.ManyVars
		}, constraint)
		slices.Sort(variables)
		variables = slices.Compact(variables)
		s.supports[constraint] = variables
		s.cacheBytes += 48 + 4*cap(variables)
	}
	return variables
}

// findViolatedPartitions returns the partitions in which the pool's model violates a constraint.
func (s *Solver) findViolatedPartitions() (parts []partition) {
	users := map[expr.ID][]expr.ID{}
	for _, constraint := range s.general {
		for _, v := range s.getSupport(constraint) {
			users[v] = append(users[v], constraint)
		}
	}
	visited := map[expr.ID]bool{}
	for _, violated := range s.general {
		if visited[violated] || !s.isViolated(violated) {
			continue
		}
		p := partition{constraints: []expr.ID{violated}}
		visited[violated] = true
		for i := 0; i < len(p.constraints); i++ {
			for _, v := range s.getSupport(p.constraints[i]) {
				if users[v] != nil {
					p.variables = append(p.variables, v)
				}
				for _, user := range users[v] {
					if !visited[user] {
						visited[user], p.constraints = true, append(p.constraints, user)
					}
				}
				users[v] = nil
			}
		}
		slices.Sort(p.constraints)
		slices.Sort(p.variables)
		parts = append(parts, p)
	}
	return parts
}
