package expr_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/chef-symex/chef/chef/expr"
	"github.com/chef-symex/chef/chef/input"
	"github.com/chef-symex/chef/chef/internal/exprtest"
	"github.com/chef-symex/chef/chef/internal/seeded"
)

// forEachProgram builds random terms in an empty pool.
func forEachProgram(t *testing.T, rounds int, check func(*rand.Rand, *exprtest.Generator, *expr.Pool, []expr.ID)) {
	pool := expr.NewPool()
	seeded.Run(t, rounds, func(random *rand.Rand) {
		g := exprtest.New(random)
		g.AddValue(64, 4)
		g.AddFloat(seeded.Pick[uint8](random, 32, 64), 3)
		g.AddCondition(4)
		pool.Reset()
		check(random, g, pool, g.Build(pool))
	})
}

func contains(s expr.Span, v uint64) bool { return s.Low <= v && v <= s.High }

// generateSpanAround returns a random span that contains v, within limits.
func generateSpanAround(random *rand.Rand, v uint64, limits expr.Span) expr.Span {
	return expr.Span{
		Low:  v - min(v-limits.Low, exprtest.GenerateInteger(random, 64)),
		High: v + min(limits.High-v, exprtest.GenerateInteger(random, 64)),
	}
}

func TestSimplificationPreservesValue(t *testing.T) {
	forEachProgram(t, 3000, func(_ *rand.Rand, g *exprtest.Generator, pool *expr.Pool, ids []expr.ID) {
		if again := g.Build(pool); !slices.Equal(ids, again) {
			t.Fatalf("the same terms got the IDs %v, then %v", ids, again)
		}
		for _, in := range g.EnumerateInputs() {
			pool.SetModel(in)
			for i, expected := range g.Evaluate(in) {
				if got := pool.Eval(ids[i]); got != expected {
					t.Fatalf("at %x\n%s is %#x, but\n%s is %#x", in, g.Format(i), expected, exprtest.Format(pool, ids[i]), got)
				}
			}
		}
	})
}

func TestNodeSpanAndBitsAreSound(t *testing.T) {
	forEachProgram(t, 1500, func(random *rand.Rand, g *exprtest.Generator, pool *expr.Pool, _ []expr.ID) {
		inputs := g.EnumerateInputs()
		for _, in := range inputs {
			pool.SetModel(in)
			operand := func(id expr.ID) expr.Span { return generateSpanAround(random, pool.Eval(id), pool.Node(id).Span) }
			for id := expr.False; int(id) < pool.Len(); id++ {
				n, v := pool.Node(id), pool.Eval(id)
				if !contains(n.Span, v) || v&^n.Bits != 0 {
					t.Fatalf("at %x, %s is %#x: not in %x with the bits %#x", in, exprtest.Format(pool, id), v, n.Span, n.Bits)
				}
				if n.A == 0 || random.IntN(len(inputs)) >= 16 {
					continue
				}
				a, b, c := operand(n.A), operand(n.B), operand(n.C)
				if bound := pool.ComputeSpan(n, a, b, c); !contains(bound, v) {
					t.Fatalf("at %x, %s is %#x: not in %x, its bound for %x %x %x", in, exprtest.Format(pool, id), v, bound, a, b, c)
				}
			}
		}
	})
}

func TestNodeVarAndVarsMatchOperands(t *testing.T) {
	forEachProgram(t, 300, func(_ *rand.Rand, _ *exprtest.Generator, pool *expr.Pool, ids []expr.ID) {
		for _, root := range ids {
			var only expr.ID
			var mask uint64
			pool.Walk(func(id expr.ID, n *expr.Node) bool {
				if n.Op == expr.Var {
					mask |= 1 << (n.Index() % 64)
					if only == 0 {
						only = id
					} else {
						only = expr.ManyVars
					}
				}
				return true
			}, root)
			if n := pool.Node(root); n.Var != only || n.Vars != mask {
				t.Fatalf("%s has Var %d and Vars %b", exprtest.Format(pool, root), n.Var, n.Vars)
			}
		}
	})
}

func TestIntegerLoweringPreservesFloatBits(t *testing.T) {
	forEachProgram(t, 1000, func(_ *rand.Rand, g *exprtest.Generator, pool *expr.Pool, ids []expr.ID) {
		exact := make([]expr.ID, len(ids))
		for i, id := range ids {
			exact[i] = pool.LowerFromInt(id)
		}
		for _, in := range g.EnumerateInputs() {
			pool.SetModel(in)
			for i, expected := range g.Evaluate(in) {
				if exact[i] != 0 && pool.Eval(exact[i]) != expected {
					t.Fatalf("at %x, %s is %#x, but the lowered form is %#x", in, g.Format(i), expected, pool.Eval(exact[i]))
				}
			}
		}
	})
}

func TestFunctionOfOneVariable(t *testing.T) {
	forEachProgram(t, 2000, func(random *rand.Rand, g *exprtest.Generator, pool *expr.Pool, _ []expr.ID) {
		term, first, second := g.AddValue(64, 3), g.AddCondition(3), g.AddCondition(3)
		ids, index, in := g.Build(pool), seeded.Pick(random, g.Variables...), g.PickInput()
		if pool.Node(ids[index]).Op != expr.Var {
			return
		}
		pool.SetModel(slices.Clone(in))
		f, conjunction := pool.Compile(ids[index], ids[term]), pool.Compile(ids[index], ids[first], ids[second])
		domain := g.Choices[index].Ranges
		var expected []expr.Span
		for _, r := range domain {
			for offset := range r.High - r.Low + 1 {
				x := r.Low + offset
				in[index] = x
				values, span := g.Evaluate(in), generateSpanAround(random, x, pool.Node(ids[index]).Span)
				if got, bound := f.At(x), f.EvalSpan(span); got != values[term] || !contains(bound, got) {
					t.Fatalf("at %x, %s is %#x: but its compiled value is %#x, and its bound over %x is %x", in, g.Format(term), values[term], got, span, bound)
				}
				switch last := len(expected) - 1; {
				case values[first]&values[second] == 0:
				case last >= 0 && expected[last].High+1 == x:
					expected[last].High = x
				default:
					expected = append(expected, expr.Span{Low: x, High: x})
				}
			}
		}
		for _, budget := range []int{random.IntN(40), 1 << 20} {
			got, complete := conjunction.FindSolutions(domain, budget)
			isSubset := !slices.ContainsFunc(got, func(s expr.Span) bool {
				return !slices.ContainsFunc(expected, func(w expr.Span) bool { return contains(w, s.Low) && contains(w, s.High) })
			})
			if !isSubset || (complete || budget == 1<<20) && !slices.Equal(got, expected) {
				t.Fatalf("for v%d in %x, %s and %s have the solutions %x, but got %x", index, in, g.Format(first), g.Format(second), expected, got)
			}
		}
	})
}

// The solver's speed depends on these simplifications: they yield conditions on one variable, and no float arithmetic.
func TestSimplificationsRequiredBySolver(t *testing.T) {
	p := expr.NewPool()
	x, y := p.Var(0, input.NewIntegerChoice(0, 255)), p.Var(1, input.NewIntegerChoice(0, 255))
	packed := p.Apply(expr.Or, 32, x, p.ApplyConst(expr.Shl, 32, y, 8))
	float := func(id expr.ID) expr.ID { return p.ApplyConst(expr.FFromInt, 64, id, 32) }
	isA := p.ApplyConst(expr.Eq, 32, x, 'a')
	for name, pair := range map[string][2]expr.ID{
		"the low byte":     {p.ApplyConst(expr.And, 32, packed, 0xff), x},
		"the high byte":    {p.ApplyConst(expr.LShr, 32, packed, 8), y},
		"packed equality":  {p.ApplyConst(expr.Eq, 32, packed, 'b'<<8|'a'), p.Apply(expr.And, 32, isA, p.ApplyConst(expr.Eq, 32, y, 'b'))},
		"a difference":     {p.ApplyConst(expr.Eq, 32, p.Apply(expr.Sub, 32, p.Const(0), x), 1<<32-'a'), isA},
		"one of two":       {p.ApplyConst(expr.Eq, 32, p.Ite(isA, p.Const(1000), p.Const(2000)), 1000), isA},
		"a sum of doubles": {p.Apply(expr.FAdd, 64, float(x), float(y)), float(p.Apply(expr.Add, 64, x, y))},
		"a round trip":     {p.ApplyConst(expr.FToInt, 64, float(x), 32), x},
	} {
		if pair[0] != pair[1] {
			t.Errorf("%s: got %s, expected %s", name, exprtest.Format(p, pair[0]), exprtest.Format(p, pair[1]))
		}
	}
}
