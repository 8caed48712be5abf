package solver

import (
	"sort"

	"github.com/chef-symex/chef/chef/expr"
	"github.com/chef-symex/chef/chef/input"
)

// bisect halves the domains of p until interval arithmetic decides it. Arithmetic on the digits of a number takes a few
// steps per digit this way, where its circuit has thousands of gates. It returns TooHard after maxOperations.
func (s *Solver) bisect(p partition, model input.Input, maxOperations int64) Result {
	box, hint := s.pool.CompileBox(p.variables, p.constraints), s.getValues(model, p.variables)
	defer func() { s.Stats.Operations += box.Operations }()
	s.Stats.Work += int64(box.Size()) / 4
	for i, v := range p.variables {
		box.Set(i, s.getDomainSpan(v))
	}
	var search func() Result
	search = func() Result {
		switch truth := box.Evaluate(); {
		case truth.High == 0:
			return Unsat
		case truth.Low != 0:
			return Sat
		case box.Operations > maxOperations:
			return TooHard
		}
		i := box.PickSplitVariable()
		whole := box.Span(i)
		first, second := halve(s.GetDomain(p.variables[i]), whole)
		if hint[i] >= second.Low {
			first, second = second, first
		}
		for _, half := range [...]expr.Span{first, second} {
			box.Set(i, half)
			if result := search(); result != Unsat {
				return result
			}
		}
		box.Set(i, whole)
		return Unsat
	}
	result := search()
	if result == Sat {
		for i := range hint {
			if span := box.Span(i); hint[i] < span.Low || hint[i] > span.High {
				hint[i] = span.Low
			}
		}
		s.assign(model, p.variables, hint)
	}
	return result
}

// halve splits a span whose ends are in a domain into two such spans.
func halve(domain []expr.Span, whole expr.Span) (low, high expr.Span) {
	low, high = expr.Bisect(whole)
	i := sort.Search(len(domain), func(i int) bool { return domain[i].High >= high.Low })
	if domain[i].Low >= high.Low {
		low.High, high.Low = domain[i-1].High, domain[i].Low
	}
	return low, high
}
