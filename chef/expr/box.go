package expr

import "math"

// Box is a conjunction of conditions as a function of a span for each of their variables.
type Box struct {
	*Function
	variables []ID
	// changed holds the Vars of the variables that were set since the last evaluation.
	changed uint64
}

// CompileBox returns conditions as a function of these variables, which must be all that they have.
func (p *Pool) CompileBox(variables, conditions []ID) *Box {
	return &Box{Function: p.compile(variables, conditions), variables: variables}
}

// Span returns the span of the variable at an index.
func (b *Box) Span(variable int) Span { return b.spans[variable] }

// Set assigns a span to the variable at an index.
func (b *Box) Set(variable int, values Span) {
	b.spans[variable] = values
	b.changed |= b.pool.nodes[b.variables[variable]].Vars
}

// Evaluate bounds the conjunction. It is exact once each variable has one value.
func (b *Box) Evaluate() Span {
	changed := b.changed
	b.changed = 0
	return b.updateSpans(changed)
}

// PickSplitVariable returns the variable that contributes most to the last Evaluate being undecided, such as the most
// significant digit of a number. It propagates the uncertainty of each undecided comparison back to its operands, in
// proportion to the widths of their spans.
func (b *Box) PickSplitVariable() (variable int) {
	uncertainty := b.values // unused, as a box is never evaluated at a point
	clear(uncertainty)
	addUncertainty := func(register int32, part float64) {
		if b.spans[register].Low != b.spans[register].High {
			uncertainty[register] = math.Float64bits(math.Float64frombits(uncertainty[register]) + part)
		}
	}
	width := func(register int32) float64 { return float64(b.spans[register].High - b.spans[register].Low) }
	for _, result := range b.results {
		addUncertainty(result, 1)
	}
	for i := len(b.steps) - 1; i >= 0; i-- {
		s := &b.steps[i]
		total := math.Float64frombits(uncertainty[s.to])
		x, y := width(s.a), width(s.b)
		switch cond := b.spans[s.cond]; {
		case total == 0:
			continue
		case s.node.C != 0 && cond.Low == 1:
			y = 0
		case s.node.C != 0 && cond.High == 0:
			x = 0
		case s.node.C != 0:
			total /= 2
			addUncertainty(s.cond, total)
		case s.node.Op == Mul:
			x, y = x*float64(b.spans[s.b].High), y*float64(b.spans[s.a].High)
		}
		if x+y > 0 {
			addUncertainty(s.a, total*x/(x+y))
			addUncertainty(s.b, total*y/(x+y))
		}
	}
	b.Operations += int64(2 * len(b.steps))
	// Positive floats are ordered as their bits are. Adding 1 ranks any variable with several values above a fixed one.
	best := uint64(0)
	for i := range b.variables {
		if b.spans[i].Low != b.spans[i].High && uncertainty[i]+1 > best {
			variable, best = i, uncertainty[i]+1
		}
	}
	return variable
}
