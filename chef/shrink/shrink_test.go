package shrink_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/chef-symex/chef/chef/input"
	"github.com/chef-symex/chef/chef/internal/seeded"
	"github.com/chef-symex/chef/chef/shrink"
)

// property draws a value, and fails on some values.
type property[T any] struct {
	draw  func(*input.Tape) T
	fails func(T) bool
}

func (s property[T]) run(in input.Input) (T, input.Sample) {
	var tape input.Tape
	tape.Reset(in)
	return s.draw(&tape), tape.CopySample()
}

// shrink makes at most budget runs, from an input that must fail.
func (s property[T]) shrink(t *testing.T, in input.Input, budget int) T {
	t.Helper()
	try := func(candidate input.Input) (input.Sample, bool) {
		budget--
		if budget < 0 {
			t.Fatal("Shrink ran an input after its budget was exhausted")
		}
		value, sample := s.run(candidate)
		return sample, s.fails(value)
	}
	before, start := s.run(in)
	after, _ := s.run(shrink.Shrink(start, try, func() bool { return budget == 0 }))
	if !s.fails(before) || !s.fails(after) {
		t.Fatalf("%v shrank to %v, and both must fail", before, after)
	}
	return after
}

const largeBudget = 1 << 20

func newTextDrawer(minLength int, alphabet ...input.Range) func(*input.Tape) string {
	return func(tape *input.Tape) string {
		var runes []rune
		for _, c := range tape.DrawSequence(minLength, 24, alphabet) {
			runes = append(runes, rune(c))
		}
		return string(runes)
	}
}

func encode(s string, minLength int) input.Input {
	in := input.Input{uint64(len([]rune(s)) - minLength)}
	for _, c := range s {
		in = append(in, uint64(c))
	}
	return in
}

var wideRange = input.Range{High: 0xd7ff}

func TestShrink_IntegerReachesThreshold(t *testing.T) {
	seeded.Run(t, 300, func(random *rand.Rand) {
		high := int64(math.MaxInt64 >> random.IntN(60))
		start := 1 + random.Int64N(high)
		threshold, sign := random.Int64N(start)>>random.IntN(64), seeded.Pick[int64](random, 1, -1)
		s := property[int64]{func(tape *input.Tape) int64 { return tape.DrawInteger(-high, high) }, func(n int64) bool { return n*sign >= threshold }}
		if actual := s.shrink(t, input.Input{uint64(start*sign + high)}, 2000); actual != threshold*sign {
			t.Errorf("%d shrank to %d, expected %d", start*sign, actual, threshold*sign)
		}
	})
}

func TestShrink_LowersEqualIntegersTogether(t *testing.T) {
	draw := func(tape *input.Tape) [2]int64 {
		return [2]int64{tape.DrawInteger(0, 1<<31), tape.DrawInteger(0, 1<<31)}
	}
	s := property[[2]int64]{draw, func(pair [2]int64) bool { return pair[0] == pair[1] && pair[0] > 1 }}
	if actual := s.shrink(t, input.Input{1 << 31, 1 << 31}, largeBudget); actual != [2]int64{2, 2} {
		t.Errorf("got %v, expected [2 2]", actual)
	}
}

func TestShrink_RemovesOptionalValueOutsideSpans(t *testing.T) {
	draw := func(tape *input.Tape) (pair [2]int64) {
		if tape.DrawInteger(0, 1) == 1 {
			pair[0] = tape.DrawInteger(1, 99)
		}
		tape.StartSpan(0, false)
		pair[1] = tape.DrawInteger(0, 99)
		tape.EndSpan()
		return pair
	}
	s := property[[2]int64]{draw, func(pair [2]int64) bool { return pair[1] == 42 }}
	if actual := s.shrink(t, input.Input{1, 7, 42}, largeBudget); actual != [2]int64{0, 42} {
		t.Errorf("got %v, expected [0 42]", actual)
	}
}

func TestShrink_DeletesIrrelevantText(t *testing.T) {
	seeded.Run(t, 100, func(random *rand.Rand) {
		generateNoise := func() (s string) {
			for range random.IntN(8) {
				s += string(rune(random.IntN(0x300)))
			}
			return s
		}
		s := property[string]{newTextDrawer(0, wideRange), func(s string) bool {
			_, rest, _ := strings.Cut(s, "/*")
			return strings.Contains(rest, "€")
		}}
		if actual := s.shrink(t, encode(generateNoise()+"/*"+generateNoise()+"€"+generateNoise(), 0), largeBudget); actual != "/*€" {
			t.Errorf("got %q", actual)
		}
	})
}

func TestShrink_NormalizesTextWithinBounds(t *testing.T) {
	always := func(string) bool { return true }
	for expected, s := range map[string]property[string]{
		"aaa": {newTextDrawer(3, wideRange), always},
		"000": {newTextDrawer(3, input.Range{High: '9'}), always},
		"aa~": {newTextDrawer(3, wideRange), func(s string) bool { return []rune(s)[2] >= '~' }},
	} {
		if actual := s.shrink(t, encode("\x01\x02é\x04\x05", 3), largeBudget); actual != expected {
			t.Errorf("got %q, expected %q", actual, expected)
		}
	}
}

func drawPairs(tape *input.Tape) (list [][2]int64) {
	for range tape.DrawInteger(0, 8) {
		list = append(list, [2]int64{tape.DrawInteger(0, 99), tape.DrawInteger(0, 99)})
	}
	return list
}

func TestShrink_DeletesListElementsAtAnyIndex(t *testing.T) {
	s := property[[][2]int64]{drawPairs, func(list [][2]int64) bool {
		return slices.ContainsFunc(list, func(p [2]int64) bool { return p[0] == 42 && p[1] > 6 })
	}}
	if actual := s.shrink(t, input.Input{4, 1, 2, 3, 4, 42, 90, 5, 6}, largeBudget); !slices.Equal(actual, [][2]int64{{42, 7}}) {
		t.Errorf("got %v", actual)
	}
}

// Each draw depends on the earlier ones, so the fields change during shrinking.
func TestShrink_ResultFailsForAnySchemaAndBudget(t *testing.T) {
	seeded.Run(t, 1000, func(random *rand.Rand) {
		salt, modulus := random.Uint64(), 1+random.Uint64N(3)
		draw := func(tape *input.Tape) (hash uint64) {
			for hash = salt; len(tape.Fields) == 0 || len(tape.Fields) < 8 && hash>>8%5 != 0; {
				if low := int(hash >> 16 % 3); hash>>24%3 == 0 {
					for _, c := range tape.DrawSequence(low, low+int(hash>>32%5), []input.Range{wideRange}) {
						hash = (hash ^ c) * 0x9e3779b97f4a7c15
					}
				} else {
					hash ^= uint64(tape.DrawInteger(int64(-low), int64(hash>>32%9)))
				}
				hash = (hash ^ hash>>29 + 1) * 0x9e3779b97f4a7c15
			}
			return hash >> 40 % modulus
		}
		in := make(input.Input, 64)
		for i := range in {
			in[i] = random.Uint64N(300)
		}
		s := property[uint64]{draw: draw}
		first, _ := s.run(in)
		s.fails = func(v uint64) bool { return v == first }
		s.shrink(t, in, seeded.Pick(random, largeBudget, random.IntN(20)))
	})
}

// drawRows draws a list of lists of pairs, and then an integer, with spans.
func drawRows(tape *input.Tape) (value rows) {
	tape.StartSpan(0, true)
	for range tape.DrawInteger(1, 30) {
		var row []int64
		tape.StartSpan(1, true)
		for range tape.DrawInteger(0, 30) {
			tape.StartSpan(2, false)
			row = append(row, tape.DrawInteger(0, 99))
			tape.EndSpan()
		}
		tape.EndSpan()
		value.lists = append(value.lists, row)
	}
	tape.EndSpan()
	value.last = tape.DrawInteger(0, 999)
	return value
}

type rows struct {
	lists [][]int64
	last  int64
}

func TestShrink_DeletesNestedListsWhole(t *testing.T) {
	seeded.Run(t, 20, func(random *rand.Rand) {
		const rowCount, rowLength = 20, 12
		in := input.Input{rowCount - 1}
		for range rowCount {
			in = append(in, rowLength)
			for range rowLength {
				in = append(in, random.Uint64N(90))
			}
		}
		in[1+random.IntN(rowCount)*(1+rowLength)+1+random.IntN(rowLength)] = 95
		s := property[rows]{drawRows, func(value rows) bool { return value.last == 777 && slices.Contains(slices.Concat(value.lists...), 95) }}
		if actual := s.shrink(t, append(in, 777), 40); len(actual.lists) != 1 || !slices.Equal(actual.lists[0], []int64{95}) {
			t.Errorf("got %v", actual)
		}
	})
}

func drawLongText(tape *input.Tape) string {
	return string(input.ToBytes(tape.DrawSequence(0, 1<<16, []input.Range{{High: 255}})))
}

func encodeLongText(text string) input.Input {
	return input.Input{}.AppendSequence(0, 1<<16, input.ToElements([]byte(text)))
}

func TestShrink_ReducesLongLinesInFewRuns(t *testing.T) {
	seeded.Run(t, 5, func(random *rand.Rand) {
		lines := make([]string, 3000)
		for i := range lines {
			lines[i] = "<" + strings.Repeat("x", 7+random.IntN(20)) + ">\n"
		}
		lines[random.IntN(1500)], lines[1500+random.IntN(1500)] = "<(>\n", "<)>\n"
		s := property[string]{drawLongText, func(text string) bool {
			for line := range strings.Lines(text) {
				if strings.Count(line, "<") != 1 || !strings.HasPrefix(line, "<") || !strings.HasSuffix(line, ">\n") {
					return false
				}
			}
			return strings.Contains(text, "<(>") && strings.Contains(text, "<)>")
		}}
		if actual := s.shrink(t, encodeLongText(strings.Join(lines, "")), 200); actual != "<(>\n<)>\n" {
			t.Errorf("got %d bytes: %.100q", len(actual), actual)
		}
	})
}

func TestShrink_FillsLongInputWithFixedOffsetsInFewRuns(t *testing.T) {
	const size, first, second = 60_000, 12_345, 50_000
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	data[first], data[second] = 0xfe, 0xff
	s := property[string]{drawLongText, func(text string) bool { return len(text) == size && text[first] == 0xfe && text[second] == 0xff }}
	if actual := s.shrink(t, encodeLongText(string(data)), 300); strings.ReplaceAll(actual, "a", "") != "\xfe\xff" {
		t.Errorf("%d bytes are not filler, expected 2", size-strings.Count(actual, "a"))
	}
}
