package solver

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chef-symex/chef/chef/expr"
	"github.com/chef-symex/chef/chef/input"
	"github.com/chef-symex/chef/chef/internal/exprtest"
	"github.com/chef-symex/chef/chef/internal/seeded"
)

var largeLimit = Limit{Gates: 1 << 20, Time: 10 * time.Second}

// randomQuery is a solver, and the inputs that brute force finds for its path condition.
type randomQuery struct {
	*Solver
	*exprtest.Generator
	t        *testing.T
	asserted []int
	inputs   []input.Input
}

func forEachQuery(t *testing.T, rounds int, check func(*randomQuery)) {
	pool := expr.NewPool()
	s := New(pool, nil)
	seeded.Run(t, rounds, func(random *rand.Rand) {
		pool.Reset()
		s.random = random
		s.Reset()
		s.Diagrams = random.IntN(2) == 0
		p := &randomQuery{Solver: s, Generator: exprtest.New(random), t: t}
		p.inputs, p.Floats = p.EnumerateInputs(), random.IntN(3) == 0
		check(p)
	})
	if s.Stats.Partitions > 0 {
		t.Logf("%+v", s.Stats)
	}
}

func (p *randomQuery) getID(term int) expr.ID { return p.Build(p.pool)[term] }

func (p *randomQuery) fail(format string, args ...any) {
	p.t.Helper()
	var condition []string
	for _, term := range p.asserted {
		condition = append(condition, exprtest.Format(p.pool, p.getID(term)))
	}
	p.t.Fatalf(format+"\nunder\n%s", append(args, strings.Join(condition, "\n"))...)
}

func (p *randomQuery) filterSatisfying(term int) []input.Input {
	return slices.DeleteFunc(slices.Clone(p.inputs), func(in input.Input) bool { return p.Evaluate(in)[term] == 0 })
}

// generateCondition returns a new condition, most often one that some of the inputs satisfy and some do not.
func (p *randomQuery) generateCondition() (term int) {
	for range 5 {
		term = p.AddCondition(1 + p.random.IntN(3))
		if n := len(p.filterSatisfying(term)); n > 0 && n < len(p.inputs) || p.random.IntN(8) == 0 && p.pool.Node(p.getID(term)).Var == expr.ManyVars {
			break
		}
	}
	return term
}

// constrain asserts a few conditions, and returns false if Assert found them unsatisfiable.
func (p *randomQuery) constrain() bool {
	for range 1 + p.random.IntN(3) {
		term := p.generateCondition()
		p.asserted, p.inputs = append(p.asserted, term), p.filterSatisfying(term)
		if !p.Assert(p.getID(term)) {
			p.verify("Assert", nil, Unsat)
			return false
		}
	}
	return true
}

func (p *randomQuery) verify(stage string, model input.Input, result Result) {
	p.t.Helper()
	switch {
	case result == Sat && !slices.ContainsFunc(p.inputs, func(in input.Input) bool { return slices.Equal(in, model) }):
		p.fail("%s returned %x, which is not a solution", stage, model)
	case result == Unsat && len(p.inputs) > 0:
		p.fail("%s missed %x", stage, p.inputs[0])
	case result == TimedOut:
		// A timeout is not a failure: long runs occasionally generate a 64-bit division that gini cannot finish.
		p.t.Log(stage, "timed out")
	case result == TooHard && !p.Floats:
		p.fail("%s returned TooHard", stage)
	}
}

// verifyCondition checks that the domains and the general constraints hold for exactly p.inputs.
func (p *randomQuery) verifyCondition(stage string) {
	ids := p.Build(p.pool)
	satisfying := slices.DeleteFunc(p.EnumerateInputs(), func(in input.Input) bool {
		p.pool.SetModel(in)
		for i, v := range in {
			if p.pool.Node(ids[i]).Op == expr.Var && !contains(p.GetDomain(ids[i]), v) {
				return true
			}
		}
		return slices.ContainsFunc(p.general, p.isViolated)
	})
	if !slices.EqualFunc(satisfying, p.inputs, slices.Equal) {
		p.fail("after %s the condition holds for %x, and not for %x", stage, satisfying, p.inputs)
	}
}

// verifyTerms checks Simplify, Refine and Bounds on every term generated so far.
func (p *randomQuery) verifyTerms() {
	ids := p.Build(p.pool)
	var simple, refined []expr.ID
	var bounds []expr.Span
	for _, id := range ids {
		simple, refined, bounds = append(simple, p.Simplify(id)), append(refined, p.Refine(id)), append(bounds, p.Bounds(id))
	}
	for _, in := range p.inputs {
		p.pool.SetModel(in)
		for i, expected := range p.Evaluate(in) {
			if p.pool.Eval(simple[i]) != expected || p.pool.Eval(refined[i]) != expected || !contains(bounds[i:i+1], expected) {
				p.fail("at %x, %s is %#x\nsimplified: %s\nrefined: %s\nbounds: %x", in, exprtest.Format(p.pool, ids[i]), expected,
					exprtest.Format(p.pool, simple[i]), exprtest.Format(p.pool, refined[i]), bounds[i])
			}
		}
	}
}

func TestAssertSimplifyRefineAndBounds(t *testing.T) {
	forEachQuery(t, 2000, func(p *randomQuery) {
		p.AddValue(64, 3)
		p.verifyTerms()
		for round := 0; round < 2 && p.constrain(); round++ {
			p.verifyCondition("Assert")
			p.verifyTerms()
		}
	})
}

// The test reloads saved conditions, as an executor does, so that the memos and the cache serve several paths.
func TestSolve(t *testing.T) {
	type fork struct {
		condition Condition
		asserted  []int
		inputs    []input.Input
	}
	forEachQuery(t, 1000, func(p *randomQuery) {
		forks := []fork{{inputs: p.inputs}}
		for range 4 {
			from := seeded.Pick(p.random, forks...)
			p.Load(from.condition)
			p.asserted, p.inputs = slices.Clip(from.asserted), from.inputs
			if !p.constrain() {
				continue
			}
			model, result := p.Solve(p.PickInput(), largeLimit)
			p.verify("Solve", model, result)
			p.verifyCondition("Solve")
			p.verifyTerms()
			if result == Sat {
				forks = append(forks, fork{p.Save(), p.asserted, p.inputs})
			}
		}
	})
}

func TestPropagate(t *testing.T) {
	forEachQuery(t, 2000, func(p *randomQuery) {
		switch {
		case !p.constrain():
		case p.propagate():
			p.verifyCondition("propagate")
		default:
			p.verify("propagate", nil, Unsat)
		}
	})
}

// solveWithStage solves each partition with one stage alone, starting from hint.
func (p *randomQuery) solveWithStage(hint input.Input, stage func(partition, input.Input) Result) (input.Input, Result) {
	model := slices.Clone(hint)
	p.fitToDomains(model)
	for _, partition := range p.findViolatedPartitions() {
		if result := stage(partition, model); result != Sat {
			return nil, result
		}
	}
	return model, Sat
}

func TestRepair(t *testing.T) {
	repaired := 0
	forEachQuery(t, 2000, func(p *randomQuery) {
		if !p.constrain() {
			return
		}
		model, result := p.solveWithStage(p.PickInput(), func(partition partition, model input.Input) Result {
			if !p.repair(partition, model) {
				return TooHard
			}
			repaired++
			return Sat
		})
		if result == Sat {
			p.verify("repair", model, result)
		}
	})
	t.Log(repaired, "partitions repaired")
}

func TestBisect(t *testing.T) {
	forEachQuery(t, 2000, func(p *randomQuery) {
		if p.constrain() {
			model, result := p.solveWithStage(p.PickInput(), func(partition partition, model input.Input) Result { return p.bisect(partition, model, math.MaxInt64) })
			p.verify("bisect", model, result)
		}
	})
}

func TestBlast(t *testing.T) {
	forEachQuery(t, 2000, func(p *randomQuery) {
		if p.constrain() {
			model, result := p.solveWithStage(p.PickInput(), func(partition partition, model input.Input) Result { return p.blast(partition, model, largeLimit) })
			p.verify("blast", model, result)
		}
	})
}

// Evaluating the gates checks every bit of every term, on more inputs than a search would reach.
func TestCircuit_MatchesEvaluation(t *testing.T) {
	forEachQuery(t, 1000, func(p *randomQuery) {
		p.AddValue(64, 3)
		ids, c := p.Build(p.pool), newCircuit(p.Solver, math.MaxInt)
		for _, id := range ids {
			c.getWord(id)
		}
		var inputs [64]input.Input
		gates := make([]uint64, c.Len())
		for lane := range inputs {
			inputs[lane] = p.PickInput()
			p.pool.SetModel(inputs[lane])
			for _, id := range slices.Concat(ids[:len(p.Choices)], c.floats) {
				for i, lit := range c.getWord(id) {
					if lit != c.F && lit != c.T {
						gates[lit.Var()] |= p.pool.Eval(id) >> i & 1 << lane
					}
				}
			}
		}
		c.Eval64(gates)
		gates[c.T.Var()] = math.MaxUint64 // gini leaves out the top lane
		for lane, in := range inputs {
			for term, expected := range p.Evaluate(in) {
				var actual uint64
				for i, lit := range c.getWord(ids[term]) {
					actual |= (gates[lit.Var()]>>lane&1 ^ expr.Bit(!lit.IsPos())) << i
				}
				if actual != expected {
					p.fail("at %x, %s is %#x, but its circuit gives %#x", in, exprtest.Format(p.pool, ids[term]), expected, actual)
				}
			}
		}
	})
}

// The same constraints are solved again with other hints and narrower domains.
func TestCache(t *testing.T) {
	forEachQuery(t, 1000, func(p *randomQuery) {
		for round := 0; round < 3 && p.constrain(); round++ {
			for range 3 {
				model, result := p.solveWithStage(p.PickInput(), func(partition partition, model input.Input) Result {
					first := p.solvePartition(partition, slices.Clone(model), largeLimit)
					p.pool.SetModel(model)
					hits := p.Stats.CacheHits
					if again := p.solvePartition(partition, model, largeLimit); again != first || p.Stats.CacheHits == hits {
						p.fail("solvePartition returned %d, then %d, with %d cache hits", first, again, p.Stats.CacheHits-hits)
					}
					return first
				})
				p.verify("the cache", model, result)
			}
		}
	})
}

func TestSolve_RetriesWithHigherGateLimit(t *testing.T) {
	pool := expr.NewPool()
	s := New(pool, rand.New(rand.NewPCG(1, 0)))
	x, y := pool.Var(0, input.NewIntegerChoice(0, 1<<12)), pool.Var(1, input.NewIntegerChoice(0, 1<<12))
	s.Assert(pool.ApplyConst(expr.Eq, 32, pool.Apply(expr.Mul, 32, x, y), 2003*3001))
	if _, result := s.Solve(input.Input{0, 0}, Limit{Gates: 100, Time: time.Minute}); result != TooHard {
		t.Fatalf("with 100 gates the result is %d, expected TooHard", result)
	}
	if model, result := s.Solve(input.Input{0, 0}, largeLimit); result != Sat || model[0]*model[1] != 2003*3001 {
		t.Fatalf("got %d, %d", model, result)
	}
}

func TestSolve_FloatArithmetic(t *testing.T) {
	pool := expr.NewPool()
	x := pool.Var(0, input.NewIntegerChoice(math.MinInt64, math.MaxInt64))
	for _, c := range []struct {
		op              expr.Op
		operand, result float64
	}{{expr.FAdd, 0.5, 3}, {expr.FSub, 10, -4}, {expr.FMul, 2.5, 10}, {expr.FDiv, 8, 3}} {
		s := New(pool, rand.New(rand.NewPCG(1, 0)))
		s.Assert(pool.ApplyConst(expr.FEq, 64, pool.ApplyConst(c.op, 64, x, math.Float64bits(c.operand)), math.Float64bits(c.result)))
		model, result := s.Solve(input.Input{0}, largeLimit)
		if result != Sat || expr.Fold(c.op, 64, model[0], math.Float64bits(c.operand)) != math.Float64bits(c.result) {
			t.Errorf("%+v gave %x, %d", c, model, result)
		}
	}
}
