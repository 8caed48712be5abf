// Package input defines a test input as the list of values that a guest draws.
// Both executors, the solver and the mutator share this form, so none of them knows a language's types.
package input

import (
	"encoding/binary"
	"math"
	"math/bits"
	"slices"
)

// Input holds one value per draw, as an offset from the draw's lower bound.
// A sequence is its length and then [GetSlotCount] slots, of which the first hold its elements.
// Any list is a valid input: a value that is missing or out of range is replaced when it is drawn.
type Input []uint64

// MaxDraws bounds the values that one run may draw, and MaxLength the elements of one sequence.
const MaxDraws, MaxLength = 1 << 23, 1 << 21

// MinSlotCount is the number of slots of a short sequence, unless its bound is lower.
const MinSlotCount = 64

// GetSlotCount returns the number of slots of a sequence: the next power of two above its length, within its bound. So
// the size of an input follows its length and not its bound, and the VM can keep a length symbolic within that size class.
func GetSlotCount(length, maxLength int) int {
	return min(max(1<<bits.Len(uint(length)), MinSlotCount), maxLength)
}

// IsLong reports whether an input is too long to be symbolic as a whole at little cost.
func (in Input) IsLong() bool { return len(in) > 4*MinSlotCount }

// GetByteCount returns the memory that the values take.
func (in Input) GetByteCount() int { return 8 * len(in) }

// AppendSequence appends the values from which a sequence with these bounds is drawn as elements.
func (in Input) AppendSequence(minLength, maxLength int, elements []uint64) Input {
	in = append(append(in, uint64(len(elements)-minLength)), elements...)
	return append(in, make(Input, GetSlotCount(len(elements), maxLength)-len(elements))...)
}

// Range is an inclusive range of values.
type Range struct{ Low, High uint64 }

// AppendRanges appends a unique encoding of ranges to key.
func AppendRanges(key []byte, ranges []Range) []byte {
	key = binary.AppendUvarint(key, uint64(len(ranges)))
	for _, r := range ranges {
		key = binary.AppendUvarint(binary.AppendUvarint(key, r.Low), r.High)
	}
	return key
}

// Choice is the set of values that one draw may return.
type Choice struct {
	Ranges   []Range // sorted, disjoint and not empty
	Simplest uint64
	// IsLength marks the length of a sequence.
	IsLength bool
	// HasSizeClasses marks a length that decides the number of slots. The length is MinLength plus the value.
	HasSizeClasses bool
	MinLength      uint64
}

// ShortLength is a sequence length that is cheap to run. The search extends a sequence by about this many elements at a
// time.
const ShortLength = 20

// NewIntegerChoice returns the choice among the signed integers from low to high, as offsets from low.
func NewIntegerChoice(low, high int64) Choice {
	return Choice{
		Ranges:   []Range{{0, uint64(high - low)}},
		Simplest: uint64(min(max(0, low), high) - low),
	}
}

// NewElementChoice returns the choice of one element of a sequence. The simplest is zero: the byte, or in a text the
// digit.
func NewElementChoice(alphabet []Range) Choice {
	c := Choice{Ranges: alphabet, Simplest: alphabet[0].Low}
	if alphabet[0] != (Range{0, math.MaxUint8}) && c.Coerce('0') == '0' {
		c.Simplest = '0'
	}
	return c
}

// Max returns the largest value.
func (c Choice) Max() uint64 { return c.Ranges[len(c.Ranges)-1].High }

// Coerce returns v if it is a member, and otherwise a member that depends only on v.
func (c Choice) Coerce(v uint64) uint64 {
	if largest := c.Max(); v > largest && largest != math.MaxUint64 {
		v %= largest + 1
	}
	for _, r := range c.Ranges {
		if v <= r.High {
			return max(v, r.Low)
		}
	}
	return c.Simplest
}

// At returns the value of the draw at index, coerced to a member of c.
func (in Input) At(index int, c Choice) uint64 {
	if index >= len(in) {
		return c.Simplest
	}
	return c.Coerce(in[index])
}

// Field is one call that drew values: an integer, or a sequence.
type Field struct {
	// Index is the position in the input of the integer, or of the sequence's length.
	Index int
	// Choice is that of the integer or the length, which is Low plus the value drawn.
	Choice Choice
	Low    int64
	// A sequence has up to Capacity elements, each one of Element. Capacity is zero for an integer.
	Capacity int
	Element  Choice
	// isPadded is [Tape].PadsToBound.
	isPadded bool
}

// GetSlotCount returns the number of values that follow the field's first in the input, if it has a length.
func (f Field) GetSlotCount(length int) int {
	if f.isPadded {
		return f.Capacity
	}
	return GetSlotCount(length, f.Capacity)
}

// IsSelector reports whether f is an integer with at most 8 values.
func (f Field) IsSelector() bool { return f.Capacity == 0 && f.Choice.Max() < 8 }

// Generator supplies the values past the end of an input, as the guest draws them.
type Generator interface {
	// GenerateInteger returns a member of c. isLength marks the length of a sequence or of a list.
	GenerateInteger(c Choice, isLength bool) uint64
	// AppendElements appends count members of c.
	AppendElements(in Input, c Choice, count int) Input
}

// Tape supplies the values of an input, and records the draws.
type Tape struct {
	// PadsToBound gives each sequence as many slots as its bound. The saved inputs of programs have that layout.
	PadsToBound bool
	// NextGenerator, if set, extends the input of the next Reset alone.
	NextGenerator Generator
	generator     Generator
	source        Input
	// Drawn is the input as the guest saw it.
	Drawn  Input
	Fields []Field
	Spans  []Span
	// openSpans holds the indices of the spans that have not ended, the innermost last.
	openSpans []int
}

// Reset rewinds the tape and makes source its input. It reuses Drawn, Fields and Spans.
func (t *Tape) Reset(source Input) {
	t.source, t.Drawn, t.Fields = slices.Clip(source), t.Drawn[:0], t.Fields[:0]
	t.generator, t.NextGenerator = t.NextGenerator, nil
	t.Spans, t.openSpans = t.Spans[:0], t.openSpans[:0]
}

// DrawInteger draws an integer from low to high.
func (t *Tape) DrawInteger(low, high int64) int64 { return t.drawField(low, high, t.isAtListStart()) }

func (t *Tape) drawField(low, high int64, isLength bool) int64 {
	n := len(t.Fields)
	t.Fields = slices.Grow(t.Fields, 1)[:n+1]
	// The previous run usually drew the same range here, and reusing its choice saves an allocation.
	choice := t.Fields[n].Choice
	if len(choice.Ranges) == 0 || t.Fields[n].Low != low || choice.Max() != uint64(high-low) {
		choice = NewIntegerChoice(low, high)
	}
	t.Fields[n] = Field{Index: len(t.Drawn), Choice: choice, Low: low}
	t.Drawn = append(t.Drawn, t.peekValue(choice, isLength))
	return low + int64(t.Drawn[len(t.Drawn)-1])
}

// PeekSlotCount returns the number of slots that the next draw has, if that is a sequence with these bounds.
func (t *Tape) PeekSlotCount(minLength, maxLength int) int {
	if t.PadsToBound || minLength >= maxLength || maxLength <= MinSlotCount {
		return maxLength
	}
	offset := t.peekValue(NewIntegerChoice(int64(minLength), int64(maxLength)), true)
	return GetSlotCount(minLength+int(offset), maxLength)
}

// DrawSequence draws a length and fills the slots, and returns those within the length.
func (t *Tape) DrawSequence(minLength, maxLength int, alphabet []Range) []uint64 {
	length := int(t.drawField(int64(minLength), int64(maxLength), true))
	field := &t.Fields[len(t.Fields)-1]
	field.Capacity, field.Element, field.isPadded = maxLength, NewElementChoice(alphabet), t.PadsToBound
	start, slotCount := len(t.Drawn), field.GetSlotCount(length)
	if t.generator != nil && start == len(t.source) {
		t.source = t.generator.AppendElements(t.source, field.Element, length)
	}
	given := t.source[min(start, len(t.source)):]
	t.Drawn = append(t.Drawn, given[:min(slotCount, len(given))]...)
	// Most elements are in the first range, which is quicker to test than to coerce to.
	for i, first := start, alphabet[0]; i < len(t.Drawn); i++ {
		if v := t.Drawn[i]; v < first.Low || v > first.High {
			t.Drawn[i] = field.Element.Coerce(v)
		}
	}
	for len(t.Drawn) < start+slotCount {
		t.Drawn = append(t.Drawn, field.Element.Simplest)
	}
	return t.Drawn[field.Index+1:][:length]
}

// peekValue returns the value of the next draw, which it generates if the input has ended.
func (t *Tape) peekValue(c Choice, isLength bool) uint64 {
	if t.generator != nil && len(t.Drawn) >= len(t.source) {
		t.source = append(append(t.source, t.Drawn[len(t.source):]...), t.generator.GenerateInteger(c, isLength))
	}
	return t.source.At(len(t.Drawn), c)
}

// Sample is an input as a guest drew it.
type Sample struct {
	Input  Input
	Fields []Field
	// Spans is in the order of their starts, so a span comes before those inside it.
	Spans []Span
}

// CopySample returns a copy of what was drawn.
func (t *Tape) CopySample() Sample {
	sample := Sample{Input: slices.Clone(t.Drawn), Fields: slices.Clone(t.Fields)}
	if len(t.Spans) > 0 && len(t.openSpans) == 0 { // else the run ended as it drew
		sample.Spans = slices.Clone(t.Spans)
	}
	return sample
}

// Redraw returns an input as a guest would draw it that makes the calls of fields. Values past those are kept.
func Redraw(in Input, fields []Field) Sample {
	tape := Tape{source: in}
	for _, f := range fields {
		if high := f.Low + int64(f.Choice.Max()); f.Capacity == 0 {
			tape.DrawInteger(f.Low, high)
		} else {
			tape.PadsToBound = f.isPadded
			tape.DrawSequence(int(f.Low), int(high), f.Element.Ranges)
		}
	}
	return Sample{Input: append(tape.Drawn, in[min(len(tape.Drawn), len(in)):]...), Fields: tape.Fields}
}

// GetElements returns the elements of a sequence that are within its length.
func (in Input) GetElements(f Field) []uint64 { return in[f.Index+1:][:f.Low+int64(in[f.Index])] }

// SetElements replaces the elements of the sequence at an index of Fields, truncated or padded to a valid length. It
// changes Input in place, and Fields in a copy. elements must not be a part of Input.
func (s *Sample) SetElements(fieldIndex int, elements []uint64) {
	f := s.Fields[fieldIndex]
	length := min(max(len(elements), int(f.Low)), f.Capacity)
	first, oldSlotCount, slotCount := f.Index+1, f.GetSlotCount(len(s.Input.GetElements(f))), f.GetSlotCount(length)
	if slotCount != oldSlotCount {
		s.Input = slices.Replace(s.Input, first, first+oldSlotCount, make(Input, slotCount)...)
		s.Fields = slices.Clone(s.Fields)
		for i := fieldIndex + 1; i < len(s.Fields); i++ {
			s.Fields[i].Index += slotCount - oldSlotCount
		}
	}
	slots := s.Input[first:][:slotCount]
	for i := copy(slots, elements); i < slotCount; i++ {
		slots[i] = f.Element.Simplest
	}
	s.Input[f.Index] = uint64(length) - uint64(f.Low)
}

// GetElements returns the elements of the sequence at an index of Fields, or nil for an integer.
func (s Sample) GetElements(fieldIndex int) []uint64 {
	if s.Fields[fieldIndex].Capacity == 0 {
		return nil
	}
	return s.Input.GetElements(s.Fields[fieldIndex])
}

// Clone returns a sample whose Input can be changed.
func (s Sample) Clone() Sample {
	s.Input = slices.Clone(s.Input)
	return s
}

// ToBytes returns the elements of a sequence of bytes.
func ToBytes(elements []uint64) []byte {
	bytes := make([]byte, len(elements))
	for i, element := range elements {
		bytes[i] = byte(element)
	}
	return bytes
}

// ToElements returns bytes or characters as the elements of a sequence.
func ToElements[E byte | rune](values []E) []uint64 {
	elements := make([]uint64, len(values))
	for i, value := range values {
		elements[i] = uint64(value)
	}
	return elements
}
