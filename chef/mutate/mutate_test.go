package mutate_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/chef-symex/chef/chef/corpus"
	"github.com/chef-symex/chef/chef/coverage"
	"github.com/chef-symex/chef/chef/input"
	"github.com/chef-symex/chef/chef/internal/seeded"
	"github.com/chef-symex/chef/chef/mutate"
)

var anyByte = []input.Range{{High: 255}}

// mutator is a mutator with its pool.
type mutator struct {
	*mutate.Mutator
	*corpus.Pool
}

func newMutator(random *rand.Rand) mutator {
	pool := corpus.NewPool(new(corpus.DefaultParams()), random)
	return mutator{mutate.New(new(mutate.DefaultParams()), pool, random), pool}
}

func drawSample(in input.Input, draw func(*input.Tape)) input.Sample {
	var tape input.Tape
	tape.Reset(in)
	draw(&tape)
	return tape.CopySample()
}

// drawAnyShape draws up to four fields, as its first draw says, with the bounds that are most likely to be mishandled.
func drawAnyShape(tape *input.Tape) {
	for shape := tape.DrawInteger(0, 6*6*6*6-1); shape > 0; shape /= 6 {
		switch shape % 6 {
		case 0:
			tape.DrawInteger(5, 5)
		case 1:
			tape.DrawInteger(math.MinInt64, math.MaxInt64)
		case 2:
			tape.DrawSequence(0, 0, anyByte)
		case 3:
			tape.DrawSequence(2, 2, anyByte)
		case 4:
			tape.DrawSequence(0, 1, anyByte)
		default:
			tape.DrawSequence(1, 20, []input.Range{{Low: 'a', High: 'c'}, {Low: 0x10000, High: 0x10ffff}})
		}
	}
}

func TestMutantsKeepTheirParentsShapeAndDoNotChangeIt(t *testing.T) {
	seeded.Run(t, 100, func(random *rand.Rand) {
		parent := drawSample(input.Input{random.Uint64N(1296), random.Uint64()}, drawAnyShape)
		before, m := slices.Clone(parent.Input), newMutator(random)
		m.AddParent(parent, random.Int64N(100))
		m.AddToken(corpus.Token{Values: []uint64{'a', 'b', 'c'}})
		m.AddToken(corpus.Token{Start: random.IntN(30), Values: []uint64{'a', 'b'}})
		m.AddFragment(parent)
		m.AddFragment(parent)
		for range 500 {
			mutant := m.Mutate()
			if len(mutant) != len(before) {
				t.Fatalf("%v became %v", before, mutant)
			}
			for _, f := range parent.Fields {
				if mutant[f.Index] > f.Choice.Max() {
					t.Fatalf("%v is out of bounds at %d", mutant, f.Index)
				}
			}
		}
		if !slices.Equal(parent.Input, before) {
			t.Errorf("the parent changed from %v to %v", before, parent.Input)
		}
	})
}

func TestASeedRepeatsItsMutants(t *testing.T) {
	run := func(seed uint64) (all input.Input) {
		m := newMutator(rand.New(rand.NewPCG(seed, 0)))
		m.AddParent(input.Sample{}, 0)
		m.AddParent(drawSample(nil, drawAnyShape), 1)
		for i := range int64(5000) {
			mutant := m.Mutate()
			all = append(all, mutant...)
			if i%50 == 0 {
				m.AddParent(drawSample(mutant, drawAnyShape), i)
			}
		}
		return all
	}
	if !slices.Equal(run(1), run(1)) || slices.Equal(run(1), run(2)) {
		t.Error("the mutants do not depend on the seed alone")
	}
}

// passesChecks fuzzes a guest that logs how many of its checks a text passes, and reports whether one passes them all.
func passesChecks(m mutator, runCount int, checks ...string) bool {
	var features coverage.Features
	var tape input.Tape
	for in := (input.Input{}); runCount > 0; in, runCount = m.Mutate(), runCount-1 {
		tape.Reset(in)
		rest, log := tape.DrawSequence(0, 16, anyByte), []uint64{1}
		for _, check := range checks {
			if len(rest) < len(check) || !slices.Equal(rest[:len(check)], toElements(check)) {
				break
			}
			rest, log = rest[len(check):], append(log, uint64(len(log)+1))
		}
		if len(log) > len(checks) {
			return true
		}
		features.Log(log)
		if _, newFeatureCount := features.FinishRun(true); newFeatureCount > 0 {
			m.AddParent(tape.CopySample(), 1)
		}
	}
	return false
}

func toElements(s string) []uint64 { return input.ToElements([]byte(s)) }

func TestCoverageAndTokensGuideTheSearch(t *testing.T) {
	seeded.Run(t, 3, func(random *rand.Rand) {
		if !passesChecks(newMutator(random), 2_000_000, "F", "u", "z", "z", "!") {
			t.Error("it did not find a word one character at a time")
		}
		m := newMutator(random)
		m.AddToken(corpus.Token{Values: toElements("<!DOCTYPE")})
		if !passesChecks(m, 5000, "<!DOCTYPE") {
			t.Error("it did not try a token")
		}
	})
}

func drawText(s string) input.Sample {
	return drawSample(append(input.Input{uint64(len(s))}, toElements(s)...), func(tape *input.Tape) { tape.DrawSequence(0, 40, anyByte) })
}

func expectMutant(t *testing.T, m mutator, expected string) {
	for range 20_000 {
		if slices.Equal(m.Mutate(), drawText(expected).Input) {
			return
		}
	}
	t.Errorf("no mutant is %q", expected)
}

func TestAFragmentIsPutInsideAnother(t *testing.T) {
	seeded.Run(t, 3, func(random *rand.Rand) {
		m := newMutator(random)
		m.AddParent(drawText(""), 1)
		m.AddFragment(drawText("begin{}end"))
		m.AddFragment(drawText("left<=>right"))
		expectMutant(t, m, "begin{left<=>right}end")
	})
}

func TestAFragmentIsRepeatedAfterASeparator(t *testing.T) {
	seeded.Run(t, 3, func(random *rand.Rand) {
		m := newMutator(random)
		m.AddParent(drawText(""), 1)
		m.AddFragment(drawText("[section]"))
		m.AddFragment(drawText("key=value"))
		m.AddToken(corpus.Token{Values: toElements("\n")})
		expectMutant(t, m, "[section]\n[section]")
	})
}

func TestAnOperatorOfOneFragmentIsPutInsideAnother(t *testing.T) {
	seeded.Run(t, 3, func(random *rand.Rand) {
		m := newMutator(random)
		m.AddParent(drawText(""), 1)
		m.AddFragment(drawText("begin{}end"))
		m.AddFragment(drawText("left<=>right"))
		expectMutant(t, m, "begin{<=>}end")
	})
}

func TestAConstantIsWrittenOverAFragmentAtItsIndex(t *testing.T) {
	seeded.Run(t, 3, func(random *rand.Rand) {
		m := newMutator(random)
		m.AddParent(drawText(""), 1)
		m.AddFragment(drawText("magic v1 header"))
		m.AddFragment(drawText("magic v1 record"))
		m.AddToken(corpus.Token{Start: 1 + len("magic "), Values: toElements("X9")})
		expectMutant(t, m, "magic X9 record")
	})
}

func TestOneFieldIsCopiedToAllTheOthers(t *testing.T) {
	seeded.Run(t, 3, func(random *rand.Rand) {
		m := newMutator(random)
		m.AddParent(drawText("17..x."), 1)
		expectMutant(t, m, "17.17.17.17")
	})
}

func TestAHintAppliesOnlyWithinASequence(t *testing.T) {
	parent := drawSample(input.Input{0, 1, 2, 'a', 'b', 'c'}, func(tape *input.Tape) {
		tape.DrawInteger(-9, 9)
		tape.DrawInteger(-9, 9)
		tape.DrawSequence(0, 3, anyByte)
	})
	for index, expected := range map[int]input.Input{1: parent.Input, 2: parent.Input, 4: {0, 1, 3, 'a', 'x', 'b'}} {
		insertion := mutate.ComparisonHint{Input: parent.Input, Start: index, End: index, Values: []uint64{'x'}}
		if actual, _ := newMutator(nil).ApplyHint(insertion, parent.Fields); !slices.Equal(actual, expected) {
			t.Errorf("an insertion at %d gave %v, expected %v", index, actual, expected)
		}
	}
}
