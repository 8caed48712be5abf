package solver

import (
	"math"
	"slices"

	"github.com/chef-symex/chef/chef/expr"
	"github.com/chef-symex/chef/chef/input"
)

// repair is local search: it tries to satisfy each violated constraint by changing one variable, without violating
// another.
func (s *Solver) repair(p partition, model input.Input) bool {
	for _, constraint := range p.constraints {
		if s.isViolated(constraint) && !s.repairVariable(p, constraint, model) {
			return false
		}
	}
	return true
}

func (s *Solver) repairVariable(p partition, violated expr.ID, model input.Input) bool {
	const maxVariables, evaluations = 6, 400
	variables := s.getSupport(violated)
	first := s.random.IntN(len(variables))
	for i := range min(len(variables), maxVariables) {
		v := variables[(first+i)%len(variables)]
		roots := []expr.ID{violated}
		for _, other := range p.constraints {
			if _, uses := slices.BinarySearch(s.getSupport(other), v); uses && !s.isViolated(other) {
				roots = append(roots, other)
			}
		}
		f := s.pool.Compile(v, roots...)
		s.Stats.Work += int64(f.Size())
		found, complete := f.FindSolutions(s.GetDomain(v), evaluations)
		s.Stats.Operations += f.Operations
		if len(found) == 0 && !complete && s.pool.Node(v).High == math.MaxUint64 {
			for _, x := range s.getBoundaryFloats(violated) {
				if contains(s.GetDomain(v), x) && f.At(x) != 0 {
					found = append(found, expr.Span{Low: x, High: x})
				}
			}
		}
		if len(found) > 0 {
			s.assign(model, []expr.ID{v}, []uint64{s.pickValue(found)})
			return true
		}
	}
	return false
}

// getBoundaryFloats returns the doubles most likely to flip a constraint: the special ones, and those near
// what its constants add, multiply or divide to.
func (s *Solver) getBoundaryFloats(constraint expr.ID) (values []uint64) {
	const maxConstants = 12
	seeds := []float64{0, 0.5, 1, 2, math.SmallestNonzeroFloat64, 1 << 53, 1 << 63, math.MaxFloat64, math.Inf(1), math.NaN()}
	var constants []float64
	s.pool.Walk(func(_ expr.ID, n *expr.Node) bool {
		if f := math.Abs(math.Float64frombits(n.K)); n.Op == expr.Const && f > 1e-300 && f < 1e300 {
			// A comparison holds a positive constant with its sign set, and a negative one negated.
			constants = append(constants, f, math.Abs(math.Float64frombits(-n.K)))
		}
		return true
	}, constraint)
	constants = constants[:min(len(constants), maxConstants)]
	for _, a := range constants {
		seeds = append(seeds, a, math.Sqrt(a), a*a)
		for _, b := range constants {
			seeds = append(seeds, a+b, a-b, a*b, a/b)
		}
	}
	for _, f := range seeds {
		for _, bits := range [...]uint64{math.Float64bits(f), math.Float64bits(-f)} {
			values = append(values, bits-1, bits, bits+1)
		}
	}
	return values
}
