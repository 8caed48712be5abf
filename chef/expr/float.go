package expr

import "math"

// Lua 5.1 counts and packs bytes in doubles. So a float that holds a small integer is represented as FFromInt of a
// signed 64-bit expression, and arithmetic on such floats is integer arithmetic. Negative zero is not an integer.

// getExactLimit bounds the integers that a float of w bits is taken to hold. It leaves a margin for the
// rounding of magnitudes.
func getExactLimit(w uint8) float32 {
	if w == 32 {
		return 1 << 23
	}
	return 1 << 52
}

func (p *Pool) isExact(w uint8, integer ID) bool {
	return p.nodes[integer].magnitude < getExactLimit(w)
}

func toExactInteger(w uint8, bits uint64) (int64, bool) {
	f := Float(w, bits)
	if !(math.Abs(f) < float64(getExactLimit(w))) {
		return 0, false
	}
	return int64(f), FromInt(w, int64(f)) == bits
}

// matchInteger returns the signed integer that a float holds for every input, or zero.
func (p *Pool) matchInteger(w uint8, a ID) ID {
	switch n := &p.nodes[a]; {
	case n.Op == Const:
		if v, ok := toExactInteger(w, n.K); ok {
			return p.Const(uint64(v))
		}
	case n.Op == FFromInt && n.Width == w && p.isExact(w, n.A):
		return n.A
	case n.Op == Ite && (p.nodes[n.B].Op != Ite || p.nodes[n.C].Op != Ite):
		if x, y := p.matchInteger(w, n.B), p.matchInteger(w, n.C); x != 0 && y != 0 {
			return p.Ite(n.A, x, y)
		}
	}
	return 0
}

// tabulateInteger returns the integer that a float on one small variable holds for every input, or zero.
func (p *Pool) tabulateInteger(w uint8, a ID) ID {
	variable := p.nodes[a].Var
	if variable == 0 || variable == ManyVars || p.nodes[variable].High > math.MaxUint8 {
		return 0
	}
	f := p.Compile(variable, a)
	values := make([]uint64, p.nodes[variable].High+1)
	lowest := int64(0)
	for v := range values {
		n, ok := toExactInteger(w, f.At(uint64(v)))
		if !ok {
			return 0
		}
		values[v], lowest = uint64(n), min(lowest, n)
	}
	for v := range values {
		values[v] -= uint64(lowest)
	}
	return p.ApplyConst(Add, 64, p.LookupValues(values, variable), uint64(lowest))
}

// matchIntegers returns the integers in two floats, if both hold one.
func (p *Pool) matchIntegers(w uint8, a, b ID) (x, y ID, ok bool) {
	x, y = p.matchInteger(w, a), p.matchInteger(w, b)
	// The solver can enumerate a float on one variable, so a table is built only if the operands' variables differ.
	if va, vb := p.nodes[a].Var, p.nodes[b].Var; va != vb && va != 0 && vb != 0 {
		if x == 0 {
			x = p.tabulateInteger(w, a)
		}
		if y == 0 && x != 0 {
			y = p.tabulateInteger(w, b)
		}
	}
	return x, y, x != 0 && y != 0
}

func (p *Pool) fromInteger(w uint8, integer ID) ID {
	if !p.isExact(w, integer) {
		return 0
	}
	return p.ApplyConst(FFromInt, w, integer, 64)
}

func (p *Pool) isNonNegative(integer ID) bool { return p.nodes[integer].High <= math.MaxInt64 }

func (p *Pool) isPositive(integer ID) bool {
	return p.isNonNegative(integer) && p.nodes[integer].Low > 0
}

// rewriteFloat returns a simpler form, or zero.
func (p *Pool) rewriteFloat(op Op, w uint8, a, b ID) ID {
	sign := SignBit(w)
	switch op {
	case FEq, FLt, FLe:
		return p.compareFloats(op, w, a, b)
	case FAbs:
		if x := p.matchInteger(w, a); x != 0 && p.isNonNegative(x) {
			return a
		} else if x != 0 {
			return p.fromInteger(w, p.negateIf(64, p.Apply(Slt, 64, x, False), x))
		}
		return p.ApplyConst(And, w, a, sign-1)
	case FNeg:
		return p.ApplyConst(Xor, w, a, sign)
	case FCopySign:
		return p.Apply(Or, w, p.ApplyConst(And, w, a, sign-1), p.ApplyConst(And, w, b, sign))
	case FAdd, FSub, FMul:
		x, y, ok := p.matchIntegers(w, a, b)
		// Zero times a negative number is negative zero.
		if ok && (op != FMul || p.isPositive(x) || p.isPositive(y) || p.isNonNegative(x) && p.isNonNegative(y)) {
			return p.fromInteger(w, p.Apply(Add+op-FAdd, 64, x, y))
		}
	case FCeil, FFloor, FTrunc, FNearest:
		if p.matchInteger(w, a) != 0 {
			return a
		} else if op == FFloor {
			return p.rewriteFloorOfQuotient(w, a)
		}
	case FFromInt:
		if from := p.nodes[b].K; from != 64 {
			return p.ApplyConst(FFromInt, w, p.ApplyConst(SExt, 64, a, from), 64)
		}
	case FFromUint:
		if p.isNonNegative(a) {
			return p.ApplyConst(FFromInt, w, a, 64)
		}
	case FResize:
		if x := p.matchInteger(32+64-w, a); x != 0 {
			return p.fromInteger(w, x)
		}
	case FToInt, FToUint:
		if x := p.matchInteger(w, a); x != 0 {
			return p.saturate(op, uint8(p.nodes[b].K), x)
		}
	}
	return 0
}

// rewriteFloorOfQuotient turns floor(x / y) into integer division. Below 2^52, a quotient that is not an integer
// never rounds to one. Compilers write a division by a power of two as a product.
func (p *Pool) rewriteFloorOfQuotient(w uint8, a ID) ID {
	n := &p.nodes[a]
	if n.Op != FDiv && n.Op != FMul || n.Width != w {
		return 0
	}
	divisor := n.B
	if n.Op == FMul {
		k, constant := p.Value(n.B)
		if fraction, _ := math.Frexp(Float(w, k)); !constant || fraction != 0.5 {
			return 0
		}
		divisor = p.Const(FloatBits(w, 1/Float(w, k)))
	}
	x, y, ok := p.matchIntegers(w, n.A, divisor)
	if !ok || !p.isPositive(y) {
		return 0
	}
	if p.isNonNegative(x) {
		return p.fromInteger(w, p.Apply(UDiv, 64, x, y))
	}
	// floor(x / y) is ^(^x / y) for a negative x.
	negative := p.Apply(Slt, 64, x, False)
	nonNegative := p.ApplyConst(And, 64, p.Ite(negative, p.ApplyConst(Xor, 64, x, math.MaxUint64), x), smearBitsRight(2*uint64(p.nodes[x].magnitude)))
	q := p.Apply(UDiv, 64, nonNegative, y)
	return p.fromInteger(w, p.Ite(negative, p.Apply(Sub, 64, p.Const(math.MaxUint64), q), q))
}

func (p *Pool) saturate(op Op, w uint8, x ID) ID {
	low, high := uint64(0), min(Mask(w), math.MaxInt64)
	if op == FToInt {
		low, high = -SignBit(w), SignBit(w)-1
	}
	x = p.Ite(p.buildSignedLess(x, p.Const(low)), p.Const(low), x)
	if w < 64 {
		x = p.Ite(p.buildSignedLess(p.Const(high), x), p.Const(high), x)
	}
	return p.ApplyConst(And, 64, x, Mask(w))
}

// buildSignedLess is Slt at 64 bits. It folds a comparison with a constant that is over twice the other's magnitude.
func (p *Pool) buildSignedLess(a, b ID) ID {
	x, y := &p.nodes[a], &p.nodes[b]
	switch {
	case y.Op == Const && y.magnitude > 2*x.magnitude:
		return p.Const(Bit(int64(y.K) > 0))
	case x.Op == Const && x.magnitude > 2*y.magnitude:
		return p.Const(Bit(int64(x.K) < 0))
	}
	return p.Apply(Slt, 64, a, b)
}

func (p *Pool) compareFloats(op Op, w uint8, a, b ID) ID {
	x, y, ok := p.matchIntegers(w, a, b)
	if !ok {
		x, y, ok = p.roundConstant(op, w, a, b)
	}
	switch {
	case ok && op == FEq:
		return p.Apply(Eq, 64, x, y)
	case ok && op == FLt:
		return p.buildSignedLess(x, y)
	case ok:
		return p.Not(p.buildSignedLess(y, x))
	}
	if cond := p.compareMonotone(op, w, a, b); cond != 0 {
		return cond
	}
	ordered := p.Not(p.Apply(Or, w, p.isNaN(w, a), p.isNaN(w, b)))
	x, y = p.buildOrderKey(w, a), p.buildOrderKey(w, b)
	switch op {
	case FEq:
		return p.Apply(And, w, ordered, p.Apply(Eq, w, x, y))
	case FLt:
		return p.Apply(And, w, ordered, p.Apply(Ult, w, x, y))
	}
	return p.Apply(And, w, ordered, p.Not(p.Apply(Ult, w, y, x)))
}

// roundConstant handles the comparison of an integer with a constant that is not an exact integer. It rounds the
// constant to an integer for which the comparison has the same result.
func (p *Pool) roundConstant(op Op, w uint8, a, b ID) (x, y ID, ok bool) {
	k, isConstantOnRight := p.Value(b)
	integer := p.matchInteger(w, a)
	if !isConstantOnRight {
		k, ok = p.Value(a)
		if !ok {
			return 0, 0, false
		}
		integer = p.matchInteger(w, b)
	}
	f := Float(w, k)
	if integer == 0 || f != f {
		return 0, 0, false
	}
	const clampLimit = 1 << 60
	f = min(max(f, -clampLimit), clampLimit)
	switch {
	case op == FEq && f != math.Floor(f):
		return False, True, true
	case isConstantOnRight == (op == FLt):
		f = math.Ceil(f)
	default:
		f = math.Floor(f)
	}
	constant := p.Const(uint64(int64(f)))
	if isConstantOnRight {
		return integer, constant, true
	}
	return constant, integer, true
}

func (p *Pool) isNaN(w uint8, a ID) ID {
	if p.nodes[a].Op == FFromInt && p.nodes[a].Width == w {
		return False
	}
	return p.Apply(Ult, w, p.Const(FloatBits(w, math.Inf(1))), p.ApplyConst(And, w, a, SignBit(w)-1))
}

// buildOrderKey maps floats to unsigned integers in the same order. Both zeros map to the same integer.
func (p *Pool) buildOrderKey(w uint8, a ID) ID {
	sign := p.Const(SignBit(w))
	magnitude := p.ApplyConst(And, w, a, SignBit(w)-1)
	return p.Ite(p.Apply(Ult, w, a, sign), p.Apply(Add, w, magnitude, sign), p.Apply(Sub, w, sign, magnitude))
}

// LowerFromInt returns the bits of a float that holds an exact integer, in integer operations, or zero.
func (p *Pool) LowerFromInt(id ID) ID {
	n := &p.nodes[id]
	if n.Op != FFromInt || !p.isExact(n.Width, n.A) {
		return 0
	}
	w, x := n.Width, n.A
	fraction, bias := uint64(52), uint64(1023)
	if w == 32 {
		fraction, bias = 23, 127
	}
	negative := p.Apply(Slt, 64, x, False)
	magnitude := p.negateIf(64, negative, x)
	zeros := p.Apply(Clz, 64, magnitude, False)
	// The leading one of the significand carries into the exponent.
	significand := p.ApplyConst(LShr, 64, p.Apply(Shl, 64, magnitude, zeros), 63-fraction)
	exponent := p.ApplyConst(Shl, 64, p.Apply(Sub, 64, p.Const(bias+62), zeros), fraction)
	bits := p.Apply(Or, 64, p.Apply(Add, 64, significand, exponent), p.ApplyConst(Shl, 64, negative, uint64(w-1)))
	return p.Ite(p.NonZero(x), bits, False)
}
