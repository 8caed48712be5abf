package solver

import (
	"slices"
	"time"

	"github.com/go-air/gini"
	"github.com/go-air/gini/z"

	"github.com/chef-symex/chef/chef/expr"
	"github.com/chef-symex/chef/chef/input"
)

// maxFloatRounds bounds how often the operands of float arithmetic are fixed to new values in one query.
const maxFloatRounds = 8

// blast bit-blasts p and solves it with gini. Float operations enter the circuit as free bits, so Unsat is sound. If
// the real arithmetic refutes a model, that one result is added as a lemma and the search continues.
func (s *Solver) blast(p partition, model input.Input, limit Limit) Result {
	c := newCircuit(s, limit.Gates)
	if limit.Slices > 0 && c.isEstimatedOverLimit(p.constraints) {
		return TooHard
	}
	var roots []z.Lit
	for _, v := range p.variables {
		roots = append(roots, c.buildMembership(c.getWord(v), s.GetDomain(v)))
	}
	for _, constraint := range p.constraints {
		roots = append(roots, c.getBit(c.getWord(constraint), 0))
	}
	s.Stats.Work += int64(c.Len())
	if c.exceedsGateLimit() {
		return TooHard
	}
	sat := gini.NewVc(c.Len()+1, 3*c.Len())
	var added []int8
	deadline := time.Now().Add(limit.Time)
	for range maxFloatRounds {
		added, _ = c.CnfSince(sat, added, roots...)
		for _, root := range roots {
			sat.Add(root)
			sat.Add(z.LitNull)
		}
		if result := s.runSAT(sat, limit, deadline); result != Sat {
			return result
		}
		values := make([]uint64, len(p.variables))
		for i, v := range p.variables {
			for position, lit := range c.getWord(v) {
				values[i] |= expr.Bit(lit.Var() <= sat.MaxVar() && sat.Value(lit)) << position
			}
		}
		s.assign(model, p.variables, values)
		if !slices.ContainsFunc(p.constraints, s.isViolated) {
			return Sat
		}
		if len(c.floats) == 0 {
			panic("solver: the circuit and the expression disagree")
		}
		roots = roots[:0]
		for _, id := range c.floats {
			n := *s.pool.Node(id)
			roots = append(roots, c.Implies(c.And(c.hasModelValue(n.A), c.hasModelValue(n.B)), c.hasModelValue(id)))
		}
		if s.repair(p, model) {
			return Sat
		}
	}
	return TooHard
}

// runSAT runs gini, whose only limit is a deadline that it checks every 20,000 propagations. So a call with an expired
// deadline is a slice of fixed work, and its learned clauses carry over to the next.
func (s *Solver) runSAT(sat *gini.Gini, limit Limit, deadline time.Time) Result {
	const sliceWork, workPerSecond = 1500, 2_500_000
	status, unknown := 0, TooHard
	for slice := 0; slice < limit.Slices && status == 0; slice++ {
		status = sat.Try(time.Nanosecond)
		if status == 0 {
			s.Stats.Work += sliceWork
		}
	}
	if limit.Slices == 0 {
		status, unknown = sat.Try(time.Until(deadline)), TimedOut
		if status == 0 {
			s.Stats.Work += int64(limit.Time.Seconds() * workPerSecond)
		}
	}
	return [...]Result{Unsat, unknown, Sat}[status+1]
}
