package mutate_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/chef-symex/chef/chef/corpus"
	"github.com/chef-symex/chef/chef/input"
	"github.com/chef-symex/chef/chef/mutate"
)

// drawTree makes the calls of a guest for a recursive value, and returns what it has got.
func drawTree(tape *input.Tape) (values []uint64) {
	switch tape.DrawInteger(0, 2) {
	case 0:
		return []uint64{uint64(tape.DrawInteger(-1<<63, 1<<63-1))}
	case 1:
		slotCount := tape.PeekSlotCount(60, 200)
		elements := tape.DrawSequence(60, 200, []input.Range{{Low: 'a', High: 'c'}, {Low: 1000, High: 2000}})
		return append(slices.Clone(elements), uint64(slotCount))
	}
	tape.StartSpan(1, true)
	defer tape.EndSpan()
	for range tape.DrawInteger(0, 1000) {
		values = append(values, drawTree(tape)...)
	}
	return values
}

func TestPrepareGeneration_DrawsEndAndReplayWithoutTheGenerator(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	mutator := mutate.New(new(mutate.DefaultParams()), corpus.NewPool(new(corpus.DefaultParams()), random), random)
	var tape input.Tape
	var last input.Sample
	maxFieldCount := 0
	for range 300 {
		var prefix input.Input
		prefix, tape.NextGenerator = mutator.PrepareGeneration(last)
		tape.Reset(prefix)
		generated := drawTree(&tape)
		last, maxFieldCount = tape.CopySample(), max(maxFieldCount, len(tape.Fields))
		if tape.Reset(last.Input); !slices.Equal(drawTree(&tape), generated) || !slices.Equal(last.Input[:len(prefix)], prefix) {
			t.Fatalf("the input %v, from the prefix %v, does not give %v", last.Input, prefix, generated)
		}
	}
	if maxFieldCount < 100 || maxFieldCount > 10_000 {
		t.Errorf("the largest input has %d fields, expected 100 to 10,000", maxFieldCount)
	}
	if tape.Reset(nil); !slices.Equal(drawTree(&tape), []uint64{0}) {
		t.Error("the generator has outlived its run")
	}
}
