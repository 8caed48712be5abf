package expr

import (
	"math"
	"math/bits"
)

// maxLeaves bounds the leaves of an Ite tree of constants over which Apply distributes an operation.
const maxLeaves = 80

// minPointer is greater than most numbers in lookup tables, and less than the addresses of the guests' data.
const minPointer = 1 << 16

// analyze computes the properties of a new node that hold for every input.
func (p *Pool) analyze(id ID, s nodeKey) Node {
	n := Node{nodeKey: s, Bits: math.MaxUint64, magnitude: float32(math.Inf(1))}
	a, b, c := &p.nodes[s.A], &p.nodes[s.B], &p.nodes[s.C]
	switch s.Op {
	case Const:
		n.Span, n.Bits, n.Leaves = Span{Low: s.K, High: s.K}, s.K, 1
		n.magnitude = float32(math.Abs(float64(int64(s.K))))
		return n
	case Var:
		choice := p.choices[s.K>>32]
		n.Span = Span{Low: choice.Ranges[0].Low, High: choice.Max()}
		n.Var, n.Vars = id, 1<<(s.K%64)
	case Lookup:
		t := &p.tables[s.K]
		n.Span, n.Bits = t.computeSpan(a.Span), t.bits
		n.Indirect = t.size >= 4 && n.High >= minPointer
	case Ite, Guard:
		n.Span = joinSpans(p.getSpanAssuming(s.A, true, s.B), p.getSpanAssuming(s.A, false, s.C))
		n.Bits, n.magnitude = b.Bits|c.Bits, max(b.magnitude, c.magnitude)
		n.Indirect = b.Indirect || c.Indirect
		if s.Op == Ite && b.Leaves != 0 && c.Leaves != 0 && b.Leaves+c.Leaves <= maxLeaves {
			n.Leaves = b.Leaves + c.Leaves
		}
	default:
		n.Span, n.Bits = computeSpan(s.Op, s.Width, a.Span, b.Span), computePossibleBits(s.Op, s.Width, a, b)
		n.Indirect = (a.Indirect || b.Indirect) && (s.Op == Add || s.Op == Sub || s.Op == And) && n.High >= minPointer
		switch {
		case s.Width == 64 && (s.Op == Add || s.Op == Sub):
			n.magnitude = a.magnitude + b.magnitude
		case s.Width == 64 && s.Op == Mul:
			n.magnitude = a.magnitude * b.magnitude
		}
	}
	n.Bits &= smearBitsRight(n.High)
	n.High = min(n.High, n.Bits)
	if n.High <= 1 {
		n.Leaves = 2
	}
	if n.High <= math.MaxInt64 {
		n.magnitude = min(n.magnitude, float32(n.High))
	}
	for _, operand := range [...]*Node{a, b, c} {
		n.Vars |= operand.Vars
		n.Depth = max(n.Depth, operand.Depth, operand.Depth+1)
		if n.Var == 0 {
			n.Var = operand.Var
		} else if operand.Var != 0 && operand.Var != n.Var {
			n.Var = ManyVars
		}
	}
	return n
}

// getSpanAssuming returns the span of x, assuming that cond equals truth. It recognizes the patterns of min and max.
func (p *Pool) getSpanAssuming(cond ID, truth bool, x ID) Span {
	s, c := p.nodes[x].Span, &p.nodes[cond]
	if c.Op != Ult {
		return s
	}
	left, right := &p.nodes[c.A], &p.nodes[c.B]
	switch {
	case x == c.A && truth:
		s.High = min(s.High, right.High-1)
	case x == c.A:
		s.Low = max(s.Low, right.Low)
	case x == c.B && truth:
		s.Low = max(s.Low, left.Low+1)
	case x == c.B:
		s.High = min(s.High, left.High)
	}
	return s
}

// smearBitsRight sets every bit of v below its most significant set bit.
func smearBitsRight(v uint64) uint64 { return 1<<bits.Len64(v) - 1 }

func joinSpans(a, b Span) Span { return Span{Low: min(a.Low, b.Low), High: max(a.High, b.High)} }

func newPointSpan(v uint64) Span { return Span{Low: v, High: v} }

func computePossibleBits(op Op, w uint8, a, b *Node) uint64 {
	switch {
	case op == And:
		return a.Bits & b.Bits
	case op == Or || op == Xor:
		return a.Bits | b.Bits
	case (op == Shl || op == LShr) && b.Op == Const:
		return Fold(op, w, a.Bits, b.K)
	case op == Add || op == Sub:
		return math.MaxUint64 << bits.TrailingZeros64(a.Bits|b.Bits)
	case op == Mul:
		return math.MaxUint64 << (bits.TrailingZeros64(a.Bits) + bits.TrailingZeros64(b.Bits))
	}
	return math.MaxUint64
}

// ComputeSpan returns a span that contains the node's value whenever its operands lie in a, b and c.
func (p *Pool) ComputeSpan(n *Node, a, b, c Span) Span {
	var s Span
	switch {
	case n.Op == Lookup:
		s = p.tables[n.K].computeSpan(a)
	case n.Op != Ite && n.Op != Guard:
		s = computeSpan(n.Op, n.Width, a, b)
	case a.Low == 1:
		s = b
	case a.High == 0:
		s = c
	default:
		s = joinSpans(b, c)
	}
	return Span{Low: max(s.Low, n.Low), High: min(s.High, n.High)}
}

func computeSpan(op Op, w uint8, a, b Span) Span {
	if a.Low == a.High && b.Low == b.High {
		return newPointSpan(Fold(op, w, a.Low, b.Low))
	}
	mask := Mask(w)
	switch op {
	case Add:
		// Exact if both ends wrap, or neither does.
		if low, high := (a.Low+b.Low)&mask, (a.High+b.High)&mask; low < a.Low == (high < a.High) {
			return Span{Low: low, High: high}
		}
	case Sub:
		if a.Low < b.High == (a.High < b.Low) {
			return Span{Low: (a.Low - b.High) & mask, High: (a.High - b.Low) & mask}
		}
	case Mul:
		if overflow, high := bits.Mul64(a.High, b.High); overflow == 0 && high <= mask {
			return Span{Low: a.Low * b.Low, High: high}
		}
	case UDiv:
		if b.Low > 0 {
			return Span{Low: a.Low / b.High, High: a.High / b.Low}
		}
	case URem:
		switch {
		case b.Low == 0:
			return Span{High: a.High}
		case b.Low == b.High && a.Low/b.Low == a.High/b.Low:
			return Span{Low: a.Low % b.Low, High: a.High % b.Low}
		}
		return Span{High: min(a.High, b.High-1)}
	case And, Or, Xor:
		return computeBitwiseSpan(op, a, b)
	case Shl:
		if b.High < uint64(w) && a.High <= mask>>b.High {
			return Span{Low: a.Low << b.Low, High: a.High << b.High}
		}
	case LShr:
		if b.High < uint64(w) {
			return Span{Low: a.Low >> b.High, High: a.High >> b.Low}
		}
		return Span{High: a.High}
	case AShr:
		if b.Low == b.High && (a.Low^a.High)&SignBit(w) == 0 {
			return Span{Low: Fold(op, w, a.Low, b.Low), High: Fold(op, w, a.High, b.Low)}
		}
	case Clz:
		return Span{Low: Fold(op, w, a.High, 0), High: Fold(op, w, a.Low, 0)}
	case Ctz, Popcnt:
		return Span{High: uint64(w)}
	case Eq:
		return Span{High: Bit(a.Low <= b.High && b.Low <= a.High)}
	case Ult:
		return Span{Low: Bit(a.High < b.Low), High: Bit(a.Low < b.High)}
	}
	if op.IsFloat() {
		return computeFloatSpan(op, w, a, b)
	}
	return Span{High: mask}
}

// computeFloatSpan bounds arithmetic on finite, non-negative floats, whose bit patterns are ordered as their values are.
func computeFloatSpan(op Op, w uint8, a, b Span) Span {
	infinity := FloatBits(w, math.Inf(1))
	switch isFinite := a.High < infinity && b.High < infinity; {
	case op == FFromInt && a.High < SignBit(uint8(b.Low)), op == FFromUint,
		isFinite && (op == FAdd || op == FMul || op >= FSqrt && op <= FNearest || op >= FToInt):
		return Span{Low: Fold(op, w, a.Low, b.Low), High: Fold(op, w, a.High, b.High)}
	case isFinite && (op == FDiv && b.Low > 0 || op == FSub && a.Low >= b.High):
		return Span{Low: Fold(op, w, a.Low, b.High), High: Fold(op, w, a.High, b.Low)}
	case op >= FToInt:
		return Span{High: Mask(uint8(b.Low))}
	}
	return Span{High: Mask(w)}
}

// computeBitwiseSpan bounds And, Or and Xor by the known bits: those that all values of a span share.
func computeBitwiseSpan(op Op, a, b Span) Span {
	unknownA, unknownB := smearBitsRight(a.Low^a.High), smearBitsRight(b.Low^b.High)
	setA, setB := a.Low&^unknownA, b.Low&^unknownB
	switch op {
	case And:
		return Span{Low: setA & setB, High: min((setA|unknownA)&(setB|unknownB), a.High, b.High)}
	case Or:
		return Span{Low: max(setA|setB, a.Low, b.Low), High: setA | unknownA | setB | unknownB}
	}
	unknown := unknownA | unknownB
	return Span{Low: (setA ^ setB) &^ unknown, High: (setA ^ setB) | unknown}
}
