package expr

import "math"

// A parsed decimal is an integer divided by a power of ten, and is then scaled, shifted or rounded by constants. Each
// step keeps or reverses the order of its operand, so a comparison of the result is a range of that integer.

// monotone is a float as a non-decreasing or non-increasing function of a signed integer. It is never NaN.
type monotone struct {
	integer  ID
	evaluate func(integer uint64) (bits uint64)
}

// maxMonotoneSteps keeps a loop that scales and compares a float from taking quadratic time.
const maxMonotoneSteps = 16

// matchMonotone returns the float a, of w bits, as a monotone function of at most steps operations, if it is one.
func (p *Pool) matchMonotone(w uint8, a ID, steps int) (m monotone, ok bool) {
	n := *p.Node(a)
	inner, isConstantOnRight := n.A, true
	k, constant := p.Value(n.B)
	if !constant && n.Op != FDiv {
		inner, isConstantOnRight = n.B, false
		k, constant = p.Value(n.A)
	}
	switch f := Float(w, k); {
	case !constant || steps == 0:
		return m, false
	case n.Op == Xor && k == SignBit(w):
	case n.Width != w:
		return m, false
	case n.Op == FFromInt:
		return monotone{n.A, func(x uint64) uint64 { return Fold(FFromInt, w, x, k) }}, true
	case n.Op >= FCeil && n.Op <= FNearest:
	case n.Op < FAdd || n.Op > FDiv || f == 0 || math.IsInf(f, 0) || math.IsNaN(f):
		return m, false
	}
	from, ok := p.matchMonotone(w, inner, steps-1)
	if !isConstantOnRight {
		return monotone{from.integer, func(x uint64) uint64 { return Fold(n.Op, n.Width, k, from.evaluate(x)) }}, ok
	}
	return monotone{from.integer, func(x uint64) uint64 { return Fold(n.Op, n.Width, from.evaluate(x), k) }}, ok
}

// buildThresholdCondition returns the condition that test is true of m's value. test must change at most once over m's
// domain.
func (p *Pool) buildThresholdCondition(m monotone, test func(bits uint64) bool) ID {
	// Adding the sign bit puts signed integers in unsigned order.
	const sign = 1 << 63
	low, high := uint64(0), uint64(math.MaxUint64)
	first := test(m.evaluate(low + sign))
	if test(m.evaluate(high+sign)) == first {
		return p.Const(Bit(first))
	}
	for high-low > 1 {
		if middle := low + (high-low)/2; test(m.evaluate(middle+sign)) == first {
			low = middle
		} else {
			high = middle
		}
	}
	below := p.buildSignedLess(m.integer, p.Const(high+sign))
	if first {
		return below
	}
	return p.Not(below)
}

// compareMonotone rewrites the comparison of a monotone float, or of its absolute value, with a constant. It returns
// zero for any other operands.
func (p *Pool) compareMonotone(op Op, w uint8, a, b ID) ID {
	k, right := p.Value(b)
	if !right {
		var left bool
		k, left = p.Value(a)
		if !left {
			return 0
		}
		a = b
	}
	n, sign := p.Node(a), SignBit(w)
	isAbsolute := n.Op == And && p.nodes[n.B].Op == Const && p.nodes[n.B].K == sign-1
	if isAbsolute {
		a = n.A
	}
	m, ok := p.matchMonotone(w, a, maxMonotoneSteps)
	if !ok {
		return 0
	}
	// buildComparison compares the float, xored with flip, with k. right is set if k is the right operand.
	buildComparison := func(op Op, flip uint64, right bool) ID {
		return p.buildThresholdCondition(m, func(v uint64) bool {
			return right && Fold(op, w, v^flip, k) != 0 || !right && Fold(op, w, k, v^flip) != 0
		})
	}
	compare := func(op Op, right bool) ID {
		switch {
		case !isAbsolute:
			return buildComparison(op, 0, right)
		case right:
			return p.Apply(And, 64, buildComparison(op, 0, right), buildComparison(op, sign, right))
		}
		return p.Apply(Or, 64, buildComparison(op, 0, right), buildComparison(op, sign, right))
	}
	if op == FEq {
		return p.Apply(And, 64, compare(FLe, true), compare(FLe, false))
	}
	return compare(op, right)
}

// rewriteTruncationEq returns the condition that conversion, of a monotone float to an integer, equals k, or else zero.
func (p *Pool) rewriteTruncationEq(conversion Node, k uint64) ID {
	m, ok := p.matchMonotone(conversion.Width, conversion.A, maxMonotoneSteps)
	if !ok {
		return 0
	}
	size := p.nodes[conversion.B].K
	truncate := func(v uint64) int64 { return Signed(uint8(size), Fold(FToInt, conversion.Width, v, size)) }
	expected := Signed(uint8(size), k)
	atLeast := p.buildThresholdCondition(m, func(v uint64) bool { return truncate(v) >= expected })
	atMost := p.buildThresholdCondition(m, func(v uint64) bool { return truncate(v) <= expected })
	return p.Apply(And, 64, atLeast, atMost)
}
