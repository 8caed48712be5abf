package solver

import (
	"math"
	"math/bits"
	"sort"

	"github.com/go-air/gini/logic"
	"github.com/go-air/gini/z"

	"github.com/chef-symex/chef/chef/expr"
)

// word is the bits of a value, lowest first. Those past its end are zero.
type word []z.Lit

// circuit turns expressions into an and-inverter graph.
type circuit struct {
	*logic.C
	solver   *Solver
	words    map[expr.ID]word
	spans    map[expr.ID]expr.Span
	floats   []expr.ID // the nodes left as free bits
	maxGates int
}

func newCircuit(s *Solver, maxGates int) *circuit {
	return &circuit{C: logic.NewCCap(1 << 10), solver: s, words: map[expr.ID]word{}, spans: map[expr.ID]expr.Span{}, maxGates: maxGates}
}

// exceedsGateLimit reports whether the circuit has more than maxGates gates, in which case it is invalid.
func (c *circuit) exceedsGateLimit() bool { return c.Len() > c.maxGates }

// isEstimatedOverLimit reports whether the arithmetic in conditions alone needs more than maxGates. It costs about a
// hundredth of building the circuit.
func (c *circuit) isEstimatedOverLimit(conditions []expr.ID) bool {
	const gatesPerBit = 5 // less than an adder takes
	gateCount, getWidth := 0, func(id expr.ID) int { return bits.Len64(c.getSpan(id).High) }
	c.solver.pool.Walk(func(id expr.ID, n *expr.Node) bool {
		if n.Var != expr.ManyVars || c.getSpan(id).Low == c.getSpan(id).High {
			return false
		}
		switch b := c.getSpan(n.B); {
		case n.Op == expr.Add || n.Op == expr.Sub:
			gateCount += gatesPerBit * min(getWidth(n.A), getWidth(n.B)) / 2
		case n.Op == expr.Mul && b.Low == b.High:
			gateCount += gatesPerBit * getWidth(n.A) * (bits.OnesCount64(b.Low) - 1)
		case n.Op == expr.Mul:
			gateCount += gatesPerBit * getWidth(n.A) * getWidth(n.B) / 2
		case n.Op == expr.UDiv || n.Op == expr.URem:
			gateCount += gatesPerBit * max(getWidth(n.A)-getWidth(n.B), 0) * getWidth(n.B)
		}
		return true
	}, conditions...)
	return gateCount > c.maxGates
}

func (c *circuit) getBit(w word, i int) z.Lit {
	if i < 0 || i >= len(w) {
		return c.F
	}
	return w[i]
}

func buildWord(n int, bit func(int) z.Lit) word {
	w := make(word, n)
	for i := range w {
		w[i] = bit(i)
	}
	return w
}

func (c *circuit) buildConstant(v uint64) word {
	return buildWord(bits.Len64(v), func(i int) z.Lit {
		if v>>i&1 == 0 {
			return c.F
		}
		return c.T
	})
}

func (c *circuit) buildFreeWord(n int) word { return buildWord(n, func(int) z.Lit { return c.Lit() }) }

func (c *circuit) hasModelValue(id expr.ID) z.Lit {
	return c.buildEqual(c.getWord(id), c.buildConstant(c.solver.pool.Eval(id)))
}

func (c *circuit) getWord(id expr.ID) word {
	w, ok := c.words[id]
	if !ok && id != 0 && !c.exceedsGateLimit() {
		n := *c.solver.pool.Node(id)
		span := n.Span
		if n.Op != expr.Var {
			span = c.getSpan(id)
		}
		size, whole := bits.Len64(span.High), c.buildConstant(span.Low)
		if span.Low != span.High {
			whole = c.translate(id, &n, size)
		}
		w = buildWord(size, func(i int) z.Lit {
			if n.Bits>>i&1 == 0 {
				return c.F
			}
			return c.getBit(whole, i)
		})
		c.words[id] = w
	}
	return w
}

// getSpan bounds a node by the domains, which are part of every query, so that a sum of digits needs a few bits and not
// 32. Solver.Bounds is unsound here: it assumes the constraints that the circuit must impose.
func (c *circuit) getSpan(id expr.ID) expr.Span {
	span, ok := c.spans[id]
	n := c.solver.pool.Node(id)
	switch {
	case ok:
		return span
	case n.Var == 0:
		return n.Span
	case n.Op == expr.Var:
		span = c.solver.getDomainSpan(id)
	default:
		span = c.solver.pool.ComputeSpan(n, c.getSpan(n.A), c.getSpan(n.B), c.getSpan(n.C))
	}
	c.spans[id] = span
	return span
}

// translate returns at least the low size bits of a node.
func (c *circuit) translate(id expr.ID, n *expr.Node, size int) word {
	const minTableDepth = 8 // from this depth, a function of one byte is smaller as a table
	pool := c.solver.pool
	switch {
	case n.Op == expr.Const:
		return c.buildConstant(n.K)
	case n.Op == expr.Var:
		return c.buildFreeWord(size)
	case n.Var != expr.ManyVars && (size == 1 || n.Op == expr.Lookup || n.Op.IsFloat() || n.Depth > minTableDepth && pool.Node(n.Var).High <= math.MaxUint8):
		if w := c.tabulate(id, n, size); w != nil {
			return w
		}
	}
	if exact := pool.LowerFromInt(id); exact != 0 {
		return c.getWord(exact)
	}
	a := c.getWord(n.A)
	if n.C != 0 && c.getBit(a, 0) == c.T {
		return c.getWord(n.B)
	} else if n.C != 0 && c.getBit(a, 0) == c.F {
		return c.getWord(n.C)
	}
	b := c.getWord(n.B)
	switch n.Op {
	case expr.Ite, expr.Guard:
		return c.selectWord(c.getBit(a, 0), b, c.getWord(n.C))
	case expr.Lookup:
		return c.lookup(pool.Table(n), a, 0)
	case expr.Eq:
		return word{c.buildEqual(a, b)}
	case expr.Ult:
		return word{c.buildLess(a, b)}
	case expr.And:
		return buildWord(size, func(i int) z.Lit { return c.And(c.getBit(a, i), c.getBit(b, i)) })
	case expr.Or:
		return buildWord(size, func(i int) z.Lit { return c.Or(c.getBit(a, i), c.getBit(b, i)) })
	case expr.Xor:
		return buildWord(size, func(i int) z.Lit { return c.Xor(c.getBit(a, i), c.getBit(b, i)) })
	case expr.Add:
		return c.add(size, a, b, c.F)
	case expr.Sub:
		return c.subtract(size, a, b)
	case expr.Mul:
		return c.multiply(size, a, b)
	case expr.UDiv:
		quotient, _ := c.divide(max(size, len(a)), a, b)
		return quotient
	case expr.URem:
		_, remainder := c.divide(len(a), a, b)
		return remainder
	case expr.Shl, expr.LShr, expr.AShr:
		return c.shift(n.Op, int(n.Width), a, b)
	case expr.Clz, expr.Ctz, expr.Popcnt:
		return c.countBits(n.Op, int(n.Width), a)
	}
	c.floats = append(c.floats, id)
	return c.buildFreeWord(size)
}

// tabulate writes each bit of a function of one variable as a set of values. It returns nil if that costs too much.
func (c *circuit) tabulate(id expr.ID, n *expr.Node, size int) word {
	s := c.solver
	if size > 1 && s.pool.Node(n.Var).High > maxCharacter {
		return nil
	}
	w := make(word, size)
	if s.pool.Node(n.Var).High <= math.MaxUint8 {
		f, sets := s.pool.Compile(n.Var, id), make([][]expr.Span, size)
		for _, r := range s.GetDomain(n.Var) {
			for x := r.Low; x <= r.High; x++ {
				for v := f.At(x) & expr.Mask(uint8(size)); v != 0; v &= v - 1 {
					sets[bits.TrailingZeros64(v)] = expr.AppendSpan(sets[bits.TrailingZeros64(v)], expr.Span{Low: x, High: x})
				}
			}
		}
		s.Stats.Operations += f.Operations
		return buildWord(size, func(i int) z.Lit { return c.buildMembership(c.getWord(n.Var), sets[i]) })
	}
	for i := range w {
		bit := s.pool.NonZero(s.pool.ApplyConst(expr.And, 64, id, 1<<i))
		if v, ok := s.pool.Value(bit); ok {
			w[i] = c.getBit(c.buildConstant(v), 0)
			continue
		}
		in, _, ok := s.split(bit)
		if !ok {
			return nil
		}
		w[i] = c.buildMembership(c.getWord(n.Var), s.sets.ranges[in])
	}
	return w
}

// buildMembership returns a literal that is true if w is in ranges, as a decision diagram from the top bit down.
func (c *circuit) buildMembership(w word, ranges []expr.Span) z.Lit {
	var buildSubtree func(size int, low uint64, ranges []expr.Span) z.Lit
	buildSubtree = func(size int, low uint64, ranges []expr.Span) z.Lit {
		high := low + (1<<size - 1)
		ranges = ranges[sort.Search(len(ranges), func(i int) bool { return ranges[i].High >= low }):]
		switch {
		case len(ranges) == 0 || ranges[0].Low > high:
			return c.F
		case ranges[0].Low <= low && ranges[0].High >= high:
			return c.T
		}
		size--
		return c.selectBit(w[size], buildSubtree(size, low+1<<size, ranges), buildSubtree(size, low, ranges))
	}
	return buildSubtree(len(w), 0, ranges)
}

func (c *circuit) lookup(t *expr.Table, index word, low uint64) word {
	if len(index) == 0 || low >= t.Len() || c.exceedsGateLimit() {
		return c.buildConstant(t.At(low))
	}
	top := len(index) - 1
	return c.selectWord(index[top], c.lookup(t, index[:top], low+1<<top), c.lookup(t, index[:top], low))
}
