package expr

import "math/bits"

// Apply returns op(a, b) at width w. An operation with one operand takes a constant as b.
func (p *Pool) Apply(op Op, w uint8, a, b ID) ID {
	x, y := &p.nodes[a], &p.nodes[b]
	if x.Op == Const && y.Op == Const {
		return p.Const(Fold(op, w, x.K, y.K))
	}
	if op >= And && op <= Xor || op == Eq || op == Ult {
		w = 64
	}
	// Canonical order: a constant is the second operand.
	if isCommutative(op) && (x.Op == Const || y.Op != Const && a > b) {
		a, b = b, a
	}
	if id := p.foldTwoValued(op, w, a, b); id != 0 {
		return id
	}
	// Distribute over an Ite tree of constants, such as the index from a string search. A test of that index then stays
	// a formula on single characters.
	if x, y := &p.nodes[a], &p.nodes[b]; x.Leaves > 2 && y.Op == Const {
		return p.Ite(x.A, p.Apply(op, w, x.B, b), p.Apply(op, w, x.C, b))
	} else if y.Leaves > 2 && x.Op == Const {
		return p.Ite(y.A, p.Apply(op, w, a, y.B), p.Apply(op, w, a, y.C))
	}
	if id := p.rewrite(op, w, a, b); id != 0 {
		return id
	}
	return p.intern(nodeKey{Op: op, Width: w, A: a, B: b})
}

// ApplyConst returns op(a, k) at width w.
func (p *Pool) ApplyConst(op Op, w uint8, a ID, k uint64) ID { return p.Apply(op, w, a, p.Const(k)) }

// Not returns the negation of a condition.
func (p *Pool) Not(cond ID) ID {
	switch n := &p.nodes[cond]; {
	case n.Op == Const:
		return False + True - cond
	case p.IsNot(n):
		return n.A
	}
	return p.intern(nodeKey{Op: Xor, Width: 64, A: cond, B: True})
}

// IsNot reports whether n is the negation of the condition n.A.
func (p *Pool) IsNot(n *Node) bool { return n.Op == Xor && n.B == True && p.nodes[n.A].High <= 1 }

// NonZero returns the condition that a is not zero.
func (p *Pool) NonZero(a ID) ID {
	if p.nodes[a].High <= 1 {
		return a
	}
	return p.Not(p.Apply(Eq, 64, a, False))
}

// Ite returns a where cond holds, and b elsewhere.
func (p *Pool) Ite(cond, a, b ID) ID {
	c, x, y := &p.nodes[cond], &p.nodes[a], &p.nodes[b]
	switch {
	case cond == True || a == b:
		return a
	case cond == False:
		return b
	case p.IsNot(c):
		return p.Ite(c.A, b, a)
	case x.Op == Ite && x.A == cond:
		return p.Ite(cond, x.B, b)
	case y.Op == Ite && y.A == cond:
		return p.Ite(cond, a, y.C)
	case x.High > 1 || y.High > 1:
	case a == True:
		return p.Apply(Or, 64, cond, b)
	case a == False:
		return p.Apply(And, 64, p.Not(cond), b)
	case b == True:
		return p.Apply(Or, 64, p.Not(cond), a)
	case b == False:
		return p.Apply(And, 64, cond, a)
	}
	return p.intern(nodeKey{Op: Ite, A: cond, B: a, C: b})
}

// Guard returns a where cond holds, and zero elsewhere.
func (p *Pool) Guard(cond, a ID) ID {
	if cond == True || cond == False {
		return p.Ite(cond, a, False)
	}
	return p.intern(nodeKey{Op: Guard, A: cond, B: a, C: False})
}

// splitTwoValued decomposes an expression that selects one of two constants. cond is zero for any other expression.
func (p *Pool) splitTwoValued(id ID) (cond ID, ifTrue, ifFalse uint64) {
	switch n := &p.nodes[id]; {
	case n.Op == Const:
	case p.IsNot(n):
		return n.A, 0, 1
	case n.High <= 1:
		return id, 1, 0
	case n.Op == Ite && p.nodes[n.B].Op == Const && p.nodes[n.C].Op == Const:
		return n.A, p.nodes[n.B].K, p.nodes[n.C].K
	}
	return 0, 0, 0
}

// foldTwoValued folds op into a selection between two constants, so that pointers to True and False, and jumps
// indexed by a flag, simplify back to their condition.
func (p *Pool) foldTwoValued(op Op, w uint8, a, b ID) ID {
	condA, a1, a0 := p.splitTwoValued(a)
	condB, b1, b0 := p.splitTwoValued(b)
	if k, ok := p.Value(a); ok {
		condA, a1, a0 = condB, k, k
	} else if k, ok := p.Value(b); ok {
		condB, b1, b0 = condA, k, k
	}
	if condA == 0 || condA != condB {
		return 0
	}
	switch r1, r0 := Fold(op, w, a1, b1), Fold(op, w, a0, b0); {
	case r1 == 1 && r0 == 0:
		return condA
	case r1 == 0 && r0 == 1:
		return p.Not(condA)
	default:
		return p.Ite(condA, p.Const(r1), p.Const(r0))
	}
}

// rewrite returns a simpler form, or zero.
func (p *Pool) rewrite(op Op, w uint8, a, b ID) ID {
	x, y := &p.nodes[a], &p.nodes[b]
	switch {
	case op >= FEq:
		return p.rewriteFloat(op, w, a, b)
	case op >= SDiv:
		return p.lower(op, w, a, b)
	case op == AShr && x.High < SignBit(w):
		return p.Apply(LShr, w, a, b)
	case op == Eq:
		return p.rewriteEq(a, b)
	case op == Ult:
		return p.rewriteUlt(a, b)
	case y.Op == Const:
		return p.rewriteWithConstant(op, w, a, y.K)
	case a == b && (op == And || op == Or):
		return a
	case a == b && (op == Xor || op == Sub):
		return False
	case op == Add && x.Bits&y.Bits == 0:
		return p.Apply(Or, w, a, b)
	case op == Mul && p.isNonZeroTest(x, b):
		return b
	case op == Mul && p.isNonZeroTest(y, a):
		return a
	case op == Sub && p.matchRoundDown(b, a) != 0:
		return p.ApplyConst(URem, w, a, p.matchRoundDown(b, a))
	case op == Sub && a == False && y.Op == Sub && y.Width == w && y.A == False:
		return y.B
	case op == Sub && x.Op == Add && x.Width == w && x.A == b:
		return x.B
	case op == Sub && x.Op == Add && x.Width == w && x.B == b:
		return x.A
	}
	return 0
}

// matchRoundDown returns k if id is x / k * k, and otherwise zero. Lua and C compute a remainder by subtracting that
// from x.
func (p *Pool) matchRoundDown(id, x ID) uint64 {
	n := &p.nodes[id]
	inner := &p.nodes[n.A]
	k, constant := p.Value(n.B)
	shift, exact := p.matchExactShift(n)
	switch {
	case !constant || inner.A != x || inner.B != n.B:
	case exact && inner.Op == LShr && shift < uint64(inner.Width) && shift == k:
		return 1 << shift
	case inner.Op == UDiv && p.GetConstantFactor(id) != 0:
		return k
	}
	return 0
}

// isNonZeroTest reports whether n is the condition that a is not zero: the sign that CPython multiplies a digit by.
func (p *Pool) isNonZeroTest(n *Node, a ID) bool {
	return n.High == 1 && p.nodes[a].High > 1 && n.Vars == p.nodes[a].Vars && n.nodeKey == p.nodes[p.NonZero(a)].nodeKey
}

func (p *Pool) rewriteWithConstant(op Op, w uint8, a ID, k uint64) ID {
	x := &p.nodes[a]
	inner, nested := p.Value(x.B)
	nested = nested && x.B != 0 && x.Op == op
	powerOfTwo := bits.OnesCount64(k) == 1
	switch op {
	case Sub:
		return p.ApplyConst(Add, w, a, -k&Mask(w))
	case Add:
		if k == 0 {
			return a
		} else if nested && x.Width == w {
			return p.ApplyConst(Add, w, x.A, Fold(Add, w, inner, k))
		}
	case Mul, UDiv:
		if op == UDiv && p.GetConstantFactor(a) == k && k > 1 {
			return x.A
		} else if k == Mask(w) && op == Mul {
			return p.Apply(Sub, w, False, a)
		} else if powerOfTwo && op == Mul {
			return p.ApplyConst(Shl, w, a, uint64(bits.TrailingZeros64(k)))
		} else if powerOfTwo {
			return p.ApplyConst(LShr, w, a, uint64(bits.TrailingZeros64(k)))
		}
	case URem:
		if powerOfTwo {
			return p.ApplyConst(And, w, a, k-1)
		} else if x.High < k {
			return a
		}
	case Or, Xor:
		if k == 0 {
			return a
		} else if nested {
			return p.ApplyConst(op, w, x.A, Fold(op, w, inner, k))
		}
	case And:
		if nested {
			return p.ApplyConst(And, w, x.A, inner&k)
		}
		return p.rewriteMask(a, k)
	case Shl, LShr, AShr:
		k &= uint64(w - 1)
		if k == 0 {
			return a
		} else if op == LShr {
			return p.rewriteShiftRight(w, a, k)
		}
	}
	return 0
}

// isPacked reports whether n combines two values whose possible bits are disjoint.
func (p *Pool) isPacked(n *Node) bool {
	return (n.Op == Or || n.Op == Add) && p.nodes[n.A].Bits&p.nodes[n.B].Bits == 0
}

// rewriteMask and rewriteShiftRight extract bytes from packed values.
func (p *Pool) rewriteMask(a ID, k uint64) ID {
	x := &p.nodes[a]
	switch {
	case x.Bits&^k == 0:
		return a
	case p.isPacked(x) && (x.Op == Or || k < Mask(32)):
		return p.Apply(Or, 64, p.ApplyConst(And, 64, x.A, k), p.ApplyConst(And, 64, x.B, k))
	case k == 1 && (x.Op == Add || x.Op == Sub):
		// A language with no bit operators writes xor as the parity of a sum.
		left, right := x.A, x.B
		return p.Apply(Xor, 64, p.ApplyConst(And, 64, left, 1), p.ApplyConst(And, 64, right, 1))
	case x.Op == Add && x.Width == 64 && k == Mask(32) && p.nodes[x.B].Op == Const:
		return p.Apply(Add, 32, p.ApplyConst(And, 64, x.A, k), p.ApplyConst(And, 64, x.B, k))
	}
	return 0
}

func (p *Pool) rewriteShiftRight(w uint8, a ID, k uint64) ID {
	x := &p.nodes[a]
	if p.isPacked(x) {
		return p.Apply(Or, 64, p.ApplyConst(LShr, 64, x.A, k), p.ApplyConst(LShr, 64, x.B, k))
	}
	if shift, ok := p.Value(x.B); x.Op == LShr && ok && shift+k < uint64(min(w, x.Width)) && shift < 64 {
		return p.ApplyConst(LShr, x.Width, x.A, shift+k)
	}
	if shift, ok := p.matchExactShift(x); ok && shift >= k {
		return p.ApplyConst(Shl, w, x.A, shift-k)
	} else if ok {
		return p.ApplyConst(LShr, w, x.A, k-shift)
	}
	return 0
}

// SplitOffset decomposes id into rest + offset. offset is zero unless id adds a constant.
func (p *Pool) SplitOffset(id ID) (rest ID, offset uint64) {
	if n := &p.nodes[id]; n.Op == Add && p.nodes[n.B].Op == Const {
		return n.A, p.nodes[n.B].K
	}
	return id, 0
}

// GetConstantFactor returns the constant factor of a product that does not wrap, or zero.
func (p *Pool) GetConstantFactor(id ID) uint64 {
	n := &p.nodes[id]
	if k, ok := p.Value(n.B); n.Op == Mul && ok && k != 0 && p.nodes[n.A].High <= Mask(n.Width)/k {
		return k
	}
	return 0
}

// matchExactShift returns the count of a left shift that loses no bit.
func (p *Pool) matchExactShift(n *Node) (uint64, bool) {
	if n.Op != Shl || p.nodes[n.B].Op != Const {
		return 0, false
	}
	shift := p.nodes[n.B].K & uint64(n.Width-1)
	return shift, p.nodes[n.A].High <= Mask(n.Width)>>shift
}

// lower writes the derived integer operations in terms of the others.
func (p *Pool) lower(op Op, w uint8, a, b ID) ID {
	sign := SignBit(w)
	switch op {
	case Slt:
		if p.nodes[a].High < sign && p.nodes[b].High < sign {
			return p.Apply(Ult, w, a, b)
		}
		return p.Apply(Ult, w, p.ApplyConst(Add, w, a, sign), p.ApplyConst(Add, w, b, sign))
	case SExt:
		from := uint8(p.nodes[b].K)
		low, sign := p.ApplyConst(And, w, a, Mask(from)), SignBit(from)
		if p.nodes[low].High < sign {
			return low
		}
		return p.ApplyConst(Sub, w, p.ApplyConst(Add, from, low, sign), sign)
	case Rotl:
		return p.Apply(Or, w, p.Apply(Shl, w, a, b), p.Apply(LShr, w, a, p.Apply(Sub, w, False, b)))
	case Rotr:
		return p.lower(Rotl, w, a, p.Apply(Sub, w, False, b))
	}
	negativeA, negativeB := p.Apply(Slt, w, a, False), p.Apply(Slt, w, b, False)
	a, b = p.negateIf(w, negativeA, a), p.negateIf(w, negativeB, b)
	if op == SDiv {
		return p.negateIf(w, p.Apply(Xor, w, negativeA, negativeB), p.Apply(UDiv, w, a, b))
	}
	return p.negateIf(w, negativeA, p.Apply(URem, w, a, b))
}

func (p *Pool) negateIf(w uint8, cond, a ID) ID {
	if cond == False {
		return a
	}
	return p.Ite(cond, p.Apply(Sub, w, False, a), a)
}
