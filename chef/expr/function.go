package expr

import (
	"math"
	"math/bits"
	"slices"
)

// Function is an expression as a function of one variable, with the others fixed by the model.
type Function struct {
	// Operations counts the work of all evaluations.
	Operations int64

	pool    *Pool
	steps   []step // operands first
	results []int32
	values  []uint64 // a register for each step and constant; the variables come first
	spans   []Span
}

type step struct {
	node       *Node
	to         int32
	a, b, cond int32
}

// Compile returns root as a function of variable. With several roots, the function is their conjunction.
func (p *Pool) Compile(variable ID, roots ...ID) *Function { return p.compile([]ID{variable}, roots) }

func (p *Pool) compile(variables, roots []ID) *Function {
	f := &Function{pool: p, values: make([]uint64, len(variables))}
	registers, mask := map[ID]int32{0: 0}, uint64(0)
	for i, variable := range variables {
		registers[variable], mask = int32(i), mask|p.nodes[variable].Vars
	}
	var compile func(ID) int32
	compile = func(id ID) int32 {
		if r, ok := registers[id]; ok {
			return r
		}
		n := &p.nodes[id]
		value := uint64(0)
		if n.Vars&mask == 0 || n.Var != ManyVars && !slices.Contains(variables, n.Var) {
			value = p.Eval(id)
		} else {
			s := step{node: n, a: compile(n.A), b: compile(n.B)}
			if n.C != 0 {
				s.cond, s.a, s.b = s.a, s.b, compile(n.C)
			}
			s.to = int32(len(f.values))
			f.steps = append(f.steps, s)
		}
		registers[id] = int32(len(f.values))
		f.values = append(f.values, value)
		return registers[id]
	}
	for _, root := range roots {
		f.results = append(f.results, compile(root))
	}
	f.spans = make([]Span, len(f.values))
	for r, v := range f.values {
		f.spans[r] = newPointSpan(v)
	}
	return f
}

// Size returns the number of operations in one evaluation.
func (f *Function) Size() int { return len(f.steps) + 1 }

// HasTable reports whether the function reads a table, or does float arithmetic.
func (f *Function) HasTable() bool {
	return slices.ContainsFunc(f.steps, func(s step) bool { return s.node.Op == Lookup || s.node.Op.IsFloat() })
}

// At returns the function's value at x.
func (f *Function) At(x uint64) uint64 {
	f.Operations += int64(f.Size())
	r := f.values
	r[0] = x
	for i := range f.steps {
		switch s := &f.steps[i]; s.node.Op {
		case Lookup:
			r[s.to] = f.pool.tables[s.node.K].At(r[s.a])
		case Ite, Guard:
			r[s.to] = r[s.b]
			if r[s.cond] != 0 {
				r[s.to] = r[s.a]
			}
		default:
			r[s.to] = Fold(s.node.Op, s.node.Width, r[s.a], r[s.b])
		}
	}
	result := r[f.results[0]]
	for _, i := range f.results[1:] {
		result &= r[i]
	}
	return result
}

// EvalSpan bounds the function's values over a span of arguments.
func (f *Function) EvalSpan(x Span) Span {
	f.spans[0] = x
	return f.updateSpans(math.MaxUint64)
}

// updateSpans recomputes the spans that depend on the variables in the mask changed.
func (f *Function) updateSpans(changed uint64) Span {
	const cost = 6 // relative to an operation on values
	f.Operations += cost
	r := f.spans
	for i := range f.steps {
		s := &f.steps[i]
		if s.node.Vars&changed == 0 {
			continue
		}
		f.Operations += cost
		if s.node.C != 0 {
			r[s.to] = f.pool.ComputeSpan(s.node, r[s.cond], r[s.a], r[s.b])
		} else {
			r[s.to] = f.pool.ComputeSpan(s.node, r[s.a], r[s.b], Span{})
		}
	}
	result := r[f.results[0]]
	for _, i := range f.results[1:] {
		result = Span{Low: min(result.Low, r[i].Low), High: min(result.High, r[i].High)}
	}
	return result
}

// AppendSpan appends s, which must be above all of spans, and merges it with the last span if they are adjacent.
func AppendSpan(spans []Span, s Span) []Span {
	if last := len(spans) - 1; last >= 0 && spans[last].High+1 == s.Low {
		spans[last].High = s.High
		return spans
	}
	return append(spans, s)
}

// FindSolutions returns the arguments in domain at which a condition holds, as sorted ranges. It bisects each range
// until interval arithmetic decides it. complete is false if it stopped at budget evaluations.
func (f *Function) FindSolutions(domain []Span, budget int) (found []Span, complete bool) {
	const enumerateBelow = 16
	var search func(Span) bool
	search = func(s Span) bool {
		budget--
		if budget < 0 {
			return false
		}
		switch result := f.EvalSpan(s); {
		case result.High == 0:
		case result.Low != 0:
			found = AppendSpan(found, s)
		case s.High-s.Low < enumerateBelow:
			for i := range s.High - s.Low + 1 {
				budget--
				if f.At(s.Low+i) != 0 {
					found = AppendSpan(found, newPointSpan(s.Low+i))
				}
			}
		default:
			low, high := Bisect(s)
			return search(low) && search(high)
		}
		return true
	}
	for _, s := range domain {
		if !search(s) {
			return found, false
		}
	}
	return found, true
}

// Bisect splits a span of several values at a power of two, where masks and shifts are exact.
func Bisect(s Span) (low, high Span) {
	middle := s.High &^ (1<<(bits.Len64(s.Low^s.High)-1) - 1)
	return Span{Low: s.Low, High: middle - 1}, Span{Low: middle, High: s.High}
}
