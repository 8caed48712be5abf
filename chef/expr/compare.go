package expr

// rewriteEq moves a constant towards the variables, and splits a comparison of packed values into one
// for each part: the solver decides conditions on one variable with no search.
func (p *Pool) rewriteEq(a, b ID) ID {
	x := &p.nodes[a]
	k, constant := p.Value(b)
	switch {
	case a == b:
		return True
	case !constant:
		return 0
	case k < x.Low || k > x.High || k&^x.Bits != 0:
		return False
	case x.Op == Const || x.Op == Var || x.Op == Lookup:
		return 0
	}
	left, right := &p.nodes[x.A], &p.nodes[x.B]
	if shift, ok := p.matchExactShift(x); ok {
		return p.ApplyConst(Eq, 64, x.A, k>>shift)
	}
	switch {
	case x.Op == Add && right.Op == Const:
		return p.ApplyConst(Eq, 64, x.A, Fold(Sub, x.Width, k, right.K))
	case x.Op == Sub && left.Op == Const:
		return p.ApplyConst(Eq, 64, x.B, Fold(Sub, x.Width, left.K, k))
	case x.Op == UDiv && right.Op == Const && right.K != 0 && k == 0:
		return p.Apply(Ult, 64, x.A, x.B)
	case x.Op == Xor && right.Op == Const:
		return p.ApplyConst(Eq, 64, x.A, k^right.K)
	case (x.Op == Xor || x.Op == Sub) && k == 0:
		return p.Apply(Eq, 64, x.A, x.B)
	case x.Op == Or && x.Var == ManyVars && (k == 0 || left.Bits&right.Bits == 0):
		if k == 0 && left.Op == Or && right.Op == Or && left.Bits&right.Bits != 0 {
			return 0 // splitting both arms of a shared graph would take exponential time
		}
		return p.Apply(And, 64, p.ApplyConst(Eq, 64, x.A, k&left.Bits), p.ApplyConst(Eq, 64, x.B, k&right.Bits))
	case x.Op == Ite && (right.Op == Const || p.nodes[x.C].Op == Const):
		return p.Ite(x.A, p.Apply(Eq, 64, x.B, b), p.Apply(Eq, 64, x.C, b))
	case x.Op == FToInt:
		return p.rewriteTruncationEq(*x, k)
	case x.Op == FFromInt:
		if n, ok := toExactInteger(x.Width, k); ok && p.isExact(x.Width, x.A) {
			return p.ApplyConst(Eq, 64, x.A, uint64(n))
		}
	}
	return 0
}

func (p *Pool) rewriteUlt(a, b ID) ID {
	switch {
	case a == b:
		return False
	case a == False:
		return p.NonZero(b)
	case b == True:
		return p.Apply(Eq, 64, a, False)
	}
	// The loops that print a number compare its quotients.
	if k, ok := p.Value(b); ok {
		if x, divisor := p.matchQuotient(a); x != 0 && k <= p.nodes[a].High {
			return p.ApplyConst(Ult, 64, x, k*divisor)
		}
	} else if k, ok := p.Value(a); ok && k < p.nodes[b].High {
		if x, _ := p.matchQuotient(b); x != 0 {
			return p.Not(p.ApplyConst(Ult, 64, b, k+1))
		}
	}
	return 0
}

// matchQuotient splits a division by a constant. x is zero for anything else.
func (p *Pool) matchQuotient(id ID) (x ID, divisor uint64) {
	if n := &p.nodes[id]; n.Op == UDiv && p.nodes[n.B].Op == Const && p.nodes[n.B].K != 0 {
		return n.A, p.nodes[n.B].K
	}
	return 0, 0
}
