package mutate_test

import (
	"math/rand/v2"
	"regexp"
	"slices"
	"testing"

	"github.com/chef-symex/chef/chef/corpus"
	"github.com/chef-symex/chef/chef/input"
	"github.com/chef-symex/chef/chef/internal/seeded"
)

func drawLongText(text string) input.Sample {
	const maxLength = 1000
	in := input.Input{}.AppendSequence(0, maxLength, toElements(text))
	return drawSample(in, func(tape *input.Tape) { tape.DrawSequence(0, maxLength, anyByte) })
}

func TestMutateStructure_ChangesWholeParts(t *testing.T) {
	for name, c := range map[string]struct {
		parents  []string
		expected string
	}{
		"the content of brackets": {[]string{"first(alpha, [beta]) + rest", "other(gamma * (delta))"}, "first(gamma * (delta)) + rest"},
		"a statement":             {[]string{"begin { first(a; b); second; } end", "x { third[1; 2]; }"}, "begin { third[1; 2]; second; } end"},
		"a name that recurs":      {[]string{"<section-name> some content </x>"}, "<section-name> some content </section>"},
		"a token between words":   {[]string{"static integer counter = 1"}, "static volatile integer counter = 1"},
		"a part in new brackets":  {[]string{"total = first + second"}, "total = [first] + second"},
		"a record with its length": {
			[]string{"\xff\xfe\xfd\x00\x04\xf1\xf2\xf3\xf4\x00\xee"}, "\xff\xfe\xfd\x00\x09\xf1\xf2\xf3\xf4\x01\x01\x01\x01\x01\x00\xee",
		},
	} {
		t.Run(name, func(t *testing.T) {
			seeded.Run(t, 3, func(random *rand.Rand) {
				m, expected := newMutator(random), drawLongText(c.expected).Input
				m.AddToken(corpus.Token{Values: toElements("volatile")})
				for _, parent := range c.parents {
					m.AddParent(drawLongText(parent), 1)
				}
				for range 200_000 {
					if slices.Equal(m.Mutate(), expected) {
						return
					}
				}
				t.Errorf("no mutant is %q", c.expected)
			})
		})
	}
}

func TestReplaceSuccessors_PutsAWordWhereItsContextRecurs(t *testing.T) {
	seeded.Run(t, 3, func(random *rand.Rand) {
		m, expected := newMutator(random), drawLongText("size=12;kind=folded;rest").Input
		for _, word := range []string{"folded", "literal"} { // neither is in the dictionary or in a parent
			m.Successors.Add(toElements("first;kind="), toElements(word))
		}
		m.AddParent(drawLongText("size=12;kind=;rest"), 1)
		for range 1000 {
			if slices.Equal(m.Mutate(), expected) {
				return
			}
		}
		t.Error("no mutant has the word in the empty field")
	})
}

func TestLengthenOperands_FillsTheBoundWithALargeNumber(t *testing.T) {
	const maxLength = 32
	expected := regexp.MustCompile(`^x=[1-9]\d{28}h$`)
	seeded.Run(t, 3, func(random *rand.Rand) {
		m, draw := newMutator(random), func(tape *input.Tape) { tape.DrawSequence(0, maxLength, anyByte) }
		m.AddParent(drawSample(input.Input{}.AppendSequence(0, maxLength, toElements("x=0h")), draw), 1)
		for range 1000 {
			if expected.Match(input.ToBytes(drawSample(m.Mutate(), draw).GetElements(0))) {
				return
			}
		}
		t.Errorf("no mutant matches %s", expected)
	})
}

func TestMutantsOfLongSequencesAreDrawnAsTheyWereMade(t *testing.T) {
	draw := func(tape *input.Tape) {
		tape.DrawSequence(3, 300, anyByte)
		tape.DrawInteger(0, 1<<40)
		tape.DrawSequence(0, 200, anyByte)
	}
	seeded.Run(t, 20, func(random *rand.Rand) {
		m := newMutator(random)
		m.AddParent(drawSample(input.Input{}.AppendSequence(3, 300, toElements("f(a, {b: 'c'});\n\x00\x02xy")), draw), 1)
		for i := range 2000 {
			mutant := m.Mutate()
			if repetition, ok := m.PickRepetition(); ok && i%10 == 0 {
				mutant = repetition.Apply(1 << random.IntN(12))
			}
			sample := drawSample(mutant, draw)
			if len(sample.Input) != len(mutant) {
				t.Fatalf("%d values were drawn from a mutant of %d", len(sample.Input), len(mutant))
			}
			if i%100 == 0 {
				m.AddParent(sample, 1)
				m.AddFragment(sample)
			}
		}
	})
}
