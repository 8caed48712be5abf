package input_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/chef-symex/chef/chef/input"
	"github.com/chef-symex/chef/chef/internal/seeded"
)

var anyByte = []input.Range{{High: 255}}

func TestSequencesAreDrawnAsTheyWereSetWhateverTheirSizeClasses(t *testing.T) {
	seeded.Run(t, 200, func(random *rand.Rand) {
		const sequenceCount = 3
		minLength := random.IntN(100)
		maxLength := minLength + 1 + random.IntN(1000)
		generate := func() (elements []uint64) {
			for range minLength + random.IntN(maxLength-minLength+1)>>random.IntN(6) {
				elements = append(elements, random.Uint64N(256))
			}
			return elements
		}
		var in input.Input
		var expected [sequenceCount][]uint64
		for i := range expected {
			expected[i] = generate()
			in = in.AppendSequence(minLength, maxLength, expected[i])
		}
		var tape input.Tape
		for range 5 {
			tape.Reset(in)
			for i := range expected {
				if actual := tape.DrawSequence(minLength, maxLength, anyByte); !slices.Equal(actual, expected[i]) {
					t.Fatalf("sequence %d is %v, expected %v", i, actual, expected[i])
				}
			}
			sample := tape.CopySample()
			if redrawn := input.Redraw(in, sample.Fields); !slices.Equal(redrawn.Input, sample.Input) {
				t.Fatalf("Redraw gives %v, expected %v", redrawn.Input, sample.Input)
			}
			for _, i := range random.Perm(sequenceCount)[:2] {
				expected[i] = generate()
				sample.SetElements(i, expected[i])
			}
			in = sample.Input
		}
	})
}

func TestTheSizeOfAnInputDoesNotFollowItsBound(t *testing.T) {
	var tape input.Tape
	tape.Reset(input.Input{100})
	tape.DrawSequence(0, input.MaxLength, anyByte)
	if len(tape.Drawn) > 200 {
		t.Errorf("100 elements take %d values", len(tape.Drawn))
	}
}

func TestUnpack_InvertsPack(t *testing.T) {
	seeded.Run(t, 200, func(random *rand.Rand) {
		in := input.Input{}
		for range random.IntN(8) {
			in = append(in, random.Uint64()>>random.IntN(64)*random.Uint64N(2))
		}
		if packed := in.Pack(); !slices.Equal(packed.Unpack(), in) || packed.CountValues() != len(in) {
			t.Errorf("%v is unpacked as %v", in, packed.Unpack())
		}
	})
}
