package exprtest

import (
	"math"
	"math/bits"
	"math/rand/v2"
	"slices"

	"github.com/chef-symex/chef/chef/expr"
	"github.com/chef-symex/chef/chef/input"
	"github.com/chef-symex/chef/chef/internal/seeded"
)

// GenerateInteger returns a number of w bits, most often one near a boundary value.
func GenerateInteger(random *rand.Rand, w uint8) uint64 {
	delta := random.Uint64N(3) - 1
	return seeded.Pick(random,
		random.Uint64N(3), random.Uint64N(10), -random.Uint64N(10), random.Uint64N(256),
		1<<random.IntN(int(w))+delta, 1<<(8*random.IntN(9))+delta, expr.SignBit(8<<random.IntN(4))+delta,
		random.Uint64()>>random.IntN(64), random.Uint64(),
	) & expr.Mask(w)
}

// GenerateFloat returns the bits of a float of w bits, most often one that is special or near an integer.
func GenerateFloat(random *rand.Rand, w uint8) uint64 {
	power := math.Ldexp(1, seeded.Pick(random, -8, -2, -1, 0, 1, 8, 23, 24, 31, 32, 52, 53, 60, 63, 64))
	f := seeded.Pick(random, 0, math.Inf(1), math.NaN(), power, power, power+1, float64(random.IntN(20))/4,
		float64(random.IntN(10)), float64(random.IntN(300)), expr.Float(w, GenerateInteger(random, w)))
	delta := seeded.Pick[uint64](random, 0, 0, 0, 0, 1, math.MaxUint64)
	return (expr.FloatBits(w, f) + delta ^ seeded.Pick(random, 0, 0, expr.SignBit(w))) & expr.Mask(w)
}

// Generator adds random terms to a program. Its methods return a term's index.
type Generator struct {
	Program
	// Floats allows float arithmetic.
	Floats bool
	// Variables holds the indices of the variables, except those that only pad the input.
	Variables []int
	random    *rand.Rand
}

// New returns a generator whose program has a few variables, and at most some hundreds of inputs.
func New(random *rand.Rand) *Generator {
	g := &Generator{Floats: true, random: random}
	for _, size := range seeded.Pick(random, []uint64{256}, []uint64{40, 4}, []uint64{12, 12}, []uint64{6, 6, 6}, []uint64{4, 4, 4, 2}) {
		// Variables that are 64 apart share a bit of a node's Vars.
		for padded := random.IntN(12) == 0; padded && len(g.Choices)%64 != 0; {
			g.addVariable([]expr.Span{{}})
		}
		g.Variables = append(g.Variables, g.addVariable(g.generateRanges(size)))
	}
	return g
}

func (g *Generator) addVariable(ranges []expr.Span) int {
	choice := input.Choice{Ranges: ranges}
	g.Choices = append(g.Choices, choice)
	return g.add(term{op: expr.Var, k: uint64(len(g.terms)), valueBits: uint8(bits.Len64(choice.Max()))})
}

// generateRanges returns ranges of at most size values in total: either from zero, or at up to three random starts.
func (g *Generator) generateRanges(size uint64) (ranges []expr.Span) {
	if g.random.IntN(2) == 0 {
		return []expr.Span{{High: size - 1}}
	}
	w, starts := seeded.Pick[uint8](g.random, 8, 8, 21, 32, 64), make([]uint64, 1+g.random.Uint64N(min(size, 3)))
	size /= uint64(len(starts))
	for i := range starts {
		starts[i] = min(GenerateInteger(g.random, w), expr.Mask(w)-size+1)
	}
	slices.Sort(starts)
	for _, low := range starts {
		if last := len(ranges) - 1; last < 0 || low > ranges[last].High {
			ranges = append(ranges, expr.Span{Low: low, High: low + size - 1})
		}
	}
	return ranges
}

func (g *Generator) add(t term) int {
	g.terms = append(g.terms, t)
	return len(g.terms) - 1
}

func (g *Generator) addConstant(k uint64) int {
	return g.add(term{op: expr.Const, k: k, valueBits: uint8(bits.Len64(k))})
}

func (g *Generator) apply(op expr.Op, w uint8, a, b int) int {
	t := term{op: op, width: w, a: a, b: b, valueBits: w}
	switch op {
	case expr.Eq, expr.Ult, expr.Slt, expr.FEq, expr.FLt, expr.FLe:
		t.valueBits = 1
	case expr.And:
		t.valueBits = min(g.terms[a].valueBits, g.terms[b].valueBits)
	case expr.Or, expr.Xor:
		t.valueBits = max(g.terms[a].valueBits, g.terms[b].valueBits)
	case expr.FToInt, expr.FToUint:
		t.valueBits = uint8(g.terms[b].k)
	}
	return g.add(t)
}

func (g *Generator) applyConst(op expr.Op, w uint8, a int, k uint64) int {
	return g.apply(op, w, a, g.addConstant(k))
}

func (g *Generator) addIte(depth, a, b int) int {
	return g.add(term{op: expr.Ite, a: g.AddCondition(depth), b: a, c: b, valueBits: max(g.terms[a].valueBits, g.terms[b].valueBits)})
}

func (g *Generator) narrow(w uint8, a int) int {
	if g.terms[a].valueBits <= w {
		return a
	}
	return g.applyConst(expr.And, 64, a, expr.Mask(w))
}

func (g *Generator) pickWidth(maxWidth uint8) uint8 {
	return min(maxWidth, seeded.Pick[uint8](g.random, 8, 16, 32, 32, 64, 64, 64))
}

func (g *Generator) pickOp(first, last expr.Op) expr.Op {
	return first + expr.Op(g.random.IntN(int(last-first)+1))
}

// AddValue adds a term of at most w bits.
func (g *Generator) AddValue(w uint8, depth int) int {
	r := g.random
	if depth <= 0 {
		variable := seeded.Pick(r, g.Variables...)
		return g.narrow(w, seeded.Pick(r, variable, variable, r.IntN(len(g.terms))))
	}
	w, depth = g.pickWidth(w), depth-1-r.IntN(4)/3
	switch r.IntN(16) {
	case 0:
		return g.AddCondition(depth)
	case 1:
		return g.addIte(depth, g.addOperand(w, depth), g.addOperand(w, depth))
	case 2:
		return g.add(term{op: expr.Guard, a: g.AddCondition(depth), b: g.AddValue(w, depth), valueBits: w})
	case 3:
		return g.addLookup(w, depth)
	case 4:
		return g.pack(w, depth)
	case 5:
		return g.narrow(w, g.applyConst(expr.LShr, 64, g.AddValue(64, depth), 8*r.Uint64N(4)))
	case 6:
		return g.applyConst(expr.SExt, w, g.AddValue(w, depth), uint64(min(w, 8<<r.IntN(3))))
	case 7:
		return g.applyConst(g.pickOp(expr.Clz, expr.Popcnt), w, g.AddValue(w, depth), 0)
	case 8:
		from := seeded.Pick[uint8](r, 32, 64)
		if g.Floats && w >= 32 {
			return g.applyConst(g.pickOp(expr.FToInt, expr.FToUint), from, g.AddFloat(from, depth), uint64(w))
		}
	case 9:
		if g.Floats && w >= 32 {
			return g.AddFloat(w, depth)
		}
	}
	op := seeded.Pick(r, g.pickOp(expr.Add, expr.Sub), g.pickOp(expr.Add, expr.AShr), g.pickOp(expr.Add, expr.AShr), g.pickOp(expr.SDiv, expr.Rotr))
	a, b := g.AddValue(w, depth), g.addOperand(w, depth)
	if r.IntN(4) == 0 {
		a, b = b, a
	}
	return g.apply(op, w, a, b)
}

func (g *Generator) addOperand(w uint8, depth int) int {
	if g.random.IntN(2) == 0 {
		return g.addConstant(GenerateInteger(g.random, w))
	}
	return g.AddValue(w, depth)
}

func (g *Generator) addLookup(w uint8, depth int) int {
	r := g.random
	t := term{op: expr.Lookup, a: g.AddValue(seeded.Pick[uint8](r, 8, 32), depth), valueBits: g.pickWidth(w), stride: 1 << r.IntN(4)}
	t.size = int(t.valueBits / 8)
	t.table = make([]byte, t.size+t.stride*seeded.Pick(r, 0, 3, 20, 255, 300))
	mask := seeded.Pick[byte](r, 1, 0x0c, 0xff)
	for i := range t.table {
		t.table[i] = byte(r.Uint32()) & mask
	}
	return g.add(t)
}

// pack joins bytes, as a load does.
func (g *Generator) pack(w uint8, depth int) int {
	word := g.addOperand(8, depth-1)
	for shift := uint8(8); shift < w && g.random.IntN(4) != 0; shift += 8 {
		word = g.apply(seeded.Pick(g.random, expr.Or, expr.Or, expr.Add), w, word, g.applyConst(expr.Shl, w, g.AddValue(8, depth-1), uint64(shift)))
	}
	return word
}

// AddCondition adds a term that is 0 or 1.
func (g *Generator) AddCondition(depth int) int {
	r := g.random
	depth--
	switch kind := r.IntN(10); {
	case kind == 0:
		return g.applyConst(expr.Xor, 64, g.AddCondition(depth), 1)
	case kind == 1 && depth > 0:
		return g.apply(g.pickOp(expr.And, expr.Xor), 64, g.AddCondition(depth), g.AddCondition(depth))
	case kind == 2:
		return g.AddValue(1, 0)
	case kind <= 4 && g.Floats:
		w := seeded.Pick[uint8](r, 32, 64, 64)
		a, b := g.AddFloat(w, depth), g.addFloatOperand(w, depth)
		if r.IntN(2) == 0 {
			a, b = b, a
		}
		return g.apply(g.pickOp(expr.FEq, expr.FLe), w, a, b)
	}
	w := g.pickWidth(64)
	a := g.AddValue(w, depth)
	b := g.addOperand(w, depth)
	if r.IntN(3) == 0 {
		// Use a value that a can have, as an equality would otherwise almost never hold.
		b = g.addConstant(g.Evaluate(g.PickInput())[a])
	}
	if r.IntN(3) == 0 {
		a, b = b, a
	}
	return g.apply(seeded.Pick(r, expr.Eq, expr.Ult, expr.Slt), w, a, b)
}

// PickInput returns one of the inputs.
func (g *Generator) PickInput() (in input.Input) {
	for _, choice := range g.Choices {
		r := seeded.Pick(g.random, choice.Ranges...)
		in = append(in, r.Low+g.random.Uint64N(r.High-r.Low+1))
	}
	return in
}

// AddFloat adds a float of w bits, which often holds an integer.
func (g *Generator) AddFloat(w uint8, depth int) int {
	r := g.random
	if depth <= 0 {
		integer := g.AddValue(g.pickWidth(64), depth)
		if r.IntN(3) == 0 {
			integer = g.applyConst(expr.Sub, 64, integer, r.Uint64N(200))
		}
		return g.applyConst(expr.FFromInt, w, integer, 64)
	}
	depth--
	switch r.IntN(14) {
	case 0:
		return g.AddValue(w, depth)
	case 1:
		return g.addIte(depth, g.addFloatOperand(w, depth), g.addFloatOperand(w, depth))
	case 2:
		return g.applyConst(expr.FFromInt, w, g.AddValue(32, depth), 32)
	case 3:
		return g.applyConst(expr.FFromInt, w, g.AddValue(64, depth), 64)
	case 4:
		return g.applyConst(expr.FFromUint, w, g.AddValue(64, depth), 0)
	case 5:
		return g.applyConst(expr.FResize, w, g.AddFloat(32+64-w, depth), 0)
	case 6:
		return g.applyConst(g.pickOp(expr.FAbs, expr.FNeg), w, g.AddFloat(w, depth), 0)
	case 7:
		return g.applyConst(g.pickOp(expr.FSqrt, expr.FNearest), w, g.AddFloat(w, depth), 0)
	case 8:
		quotient := g.apply(g.pickOp(expr.FMul, expr.FDiv), w, g.AddFloat(w, depth), g.addFloatOperand(w, depth))
		return g.applyConst(expr.FFloor, w, quotient, 0)
	case 9:
		return g.apply(g.pickOp(expr.FCopySign, expr.FMax), w, g.addFloatOperand(w, depth), g.AddFloat(w, depth))
	}
	return g.apply(g.pickOp(expr.FAdd, expr.FDiv), w, g.AddFloat(w, depth), g.addFloatOperand(w, depth))
}

func (g *Generator) addFloatOperand(w uint8, depth int) int {
	if g.random.IntN(2) == 0 {
		return g.addConstant(GenerateFloat(g.random, w))
	}
	return g.AddFloat(w, depth)
}
