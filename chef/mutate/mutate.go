// Package mutate has the operators that make new inputs from those of a [corpus.Pool], as a fuzzer does.
//
// An operator is a row of a table. inputOperators below make a whole input, and pick from the tables of the other files
// to change one string or one list. Those of spans.go move whole values.
package mutate

import (
	"math/bits"
	"math/rand/v2"

	"github.com/chef-symex/chef/chef/corpus"
	"github.com/chef-symex/chef/chef/input"
)

// Params holds the switches of the operators.
type Params struct {
	// NestFragments puts fragments inside one another, and ConcatenateFragments after one another.
	NestFragments, ConcatenateFragments bool
	// InsertLexemes lets NestFragments insert the lexemes of fragments too.
	InsertLexemes bool
	// OverwriteConstants writes a compared constant over a fragment, at the index where it was compared.
	OverwriteConstants bool
	// ReplaceSuccessors changes a word of a text to one that has followed the same characters elsewhere.
	ReplaceSuccessors bool
	// LengthenOperands inserts a run of random digits into a number, or of letters into a name.
	LengthenOperands bool
	// EncloseParts puts a part of a text, or a word that replaces it, in brackets or quotes.
	EncloseParts bool
	// FillFields gives all the fields between the separators of a string one content.
	FillFields bool
	// MutateStructure changes sequences of at least MinStructureLength by their parts. Up to half of those mutants only
	// lose parts, and a quarter at ReductionLength.
	MutateStructure                     bool
	MinStructureLength, ReductionLength int
	// MutateSpans deletes, duplicates, swaps and splices the elements of lists, and other values with parts, whole. It
	// also inserts variants of elements, and moves neighboring integers together.
	MutateSpans bool
}

// DefaultParams returns every operator.
func DefaultParams() Params {
	return Params{
		MutateSpans: true, LengthenOperands: true, EncloseParts: true, MutateStructure: true, MinStructureLength: 3, ReductionLength: 48,
		NestFragments: true, ConcatenateFragments: true, InsertLexemes: true, OverwriteConstants: true, FillFields: true, ReplaceSuccessors: true,
	}
}

// Mutator applies the operators. It serves one goroutine, and each input that it returns is valid until the next.
type Mutator struct {
	// MaxLength, unless it is zero, is where the sequences of a mutant are cut off.
	MaxLength int

	params *Params
	pool   *corpus.Pool
	random *rand.Rand
	// parent is what result has been made from.
	parent input.Sample
	// capacity is that of the field that a textOperator changes.
	capacity int
	// result and elements are buffers.
	result   input.Sample
	elements []uint64
}

// New returns a mutator that takes its material from a pool.
func New(params *Params, pool *corpus.Pool, random *rand.Rand) *Mutator {
	return &Mutator{params: params, pool: pool, random: random}
}

// inputOperator makes an input, or returns false if it is turned off or lacks material.
type inputOperator func(*Mutator) bool

var inputOperators = expandWeights([]weighted[inputOperator]{
	{6, (*Mutator).nestFragments},
	{2, (*Mutator).concatenateFragments},
	{1, (*Mutator).overwriteConstant},
	{6, (*Mutator).mutateParent},
	{12, (*Mutator).mutateStructure},
})

type weighted[T any] struct {
	weight   int
	operator T
}

// expandWeights lists each operator as often as its weight, so that a uniform pick is a weighted one.
func expandWeights[T any](table []weighted[T]) (operators []T) {
	for _, row := range table {
		for range row.weight {
			operators = append(operators, row.operator)
		}
	}
	return operators
}

func pick[T any](m *Mutator, list []T) T { return list[m.random.IntN(len(list))] }

func (m *Mutator) hasChance(oneIn int) bool { return m.random.IntN(oneIn) == 0 }

func (m *Mutator) pickSmall(limit int) int { return corpus.PickSmall(m.random, limit) }

// Mutate returns a new input. The pool must have a parent.
func (m *Mutator) Mutate() input.Input {
	for !pick(m, inputOperators)(m) {
	}
	for i := 0; i < len(m.result.Fields) && m.MaxLength > 0 && len(m.result.Input) > m.MaxLength; i++ {
		if len(m.result.GetElements(i)) > m.MaxLength {
			m.result.SetElements(i, m.copyElements(i)[:m.MaxLength])
		}
	}
	return m.result.Input
}

// startFrom copies a sample to the result.
func (m *Mutator) startFrom(sample input.Sample) {
	m.parent = sample
	sample.Input = append(m.result.Input[:0], sample.Input...)
	m.result = sample
}

// copyElements returns a copy of one of the result's sequences, which is valid until the next.
func (m *Mutator) copyElements(fieldIndex int) []uint64 {
	m.elements = append(m.elements[:0], m.result.GetElements(fieldIndex)...)
	return m.elements
}

func (m *Mutator) mutateParent() bool {
	parent := m.pool.NextParent()
	m.startFrom(parent)
	if m.params.MutateSpans && len(parent.Spans) > 0 && m.hasChance(2) && m.mutateSpans(parent) {
		return true
	}
	if len(parent.Fields) == 0 {
		return true
	}
	for range 1 << m.random.IntN(1+m.random.IntN(4)) {
		fieldIndex := m.pickField(parent.Fields)
		if f := m.result.Fields[fieldIndex]; f.Capacity == 0 {
			m.result.Input[f.Index] = m.changeInteger(f, m.result.Input[f.Index])
		} else {
			m.elements = m.changeSequence(f, m.copyElements(fieldIndex))
			m.result.SetElements(fieldIndex, m.elements)
		}
	}
	return true
}

// pickField returns the index of a field, and seldom that of a selector.
func (m *Mutator) pickField(fields []input.Field) int {
	const maxTries = 5
	index := m.random.IntN(len(fields))
	for i := 1; i < maxTries && fields[index].IsSelector(); i++ {
		index = m.random.IntN(len(fields))
	}
	return index
}

// pickSequence returns the elements of one of a sample's sequences, or nil.
func (m *Mutator) pickSequence(sample input.Sample) []uint64 {
	if len(sample.Fields) == 0 {
		return nil
	}
	return sample.GetElements(m.pickField(sample.Fields))
}

func (m *Mutator) changeInteger(f input.Field, value uint64) uint64 {
	width, random := bits.Len64(f.Choice.Max())+1, m.random
	switch random.IntN(6) {
	case 0:
		value += m.pickDelta()
	case 1:
		value ^= 1 << random.IntN(width)
	case 2: // near a power of two, on either side of the simplest value
		value = f.Choice.Simplest + uint64(random.IntN(2)*2-1)<<random.IntN(width) + uint64(random.IntN(3)-1)
	case 3:
		value = pick(m, []uint64{0, f.Choice.Simplest, f.Choice.Max()})
	case 4:
		value = f.Choice.Simplest + random.Uint64()>>random.IntN(64)
	default:
		value = random.Uint64()
	}
	return f.Choice.Coerce(value)
}

// pickDelta returns a number from -8 to 8.
func (m *Mutator) pickDelta() uint64 { return uint64(m.random.IntN(17) - 8) }

func (m *Mutator) pickPrintable() uint64 { return uint64(' ' + m.random.IntN('~'-' '+1)) }

// Generate returns an input of printable characters, with short sequences if the test draws these fields.
func (m *Mutator) Generate(fields []input.Field) input.Input {
	const drawCount = 256
	in := m.result.Input[:0]
	for range drawCount {
		in = append(in, m.pickPrintable())
	}
	for _, f := range fields {
		if f.Capacity > input.ShortLength && f.Index < drawCount {
			in[f.Index] %= input.ShortLength
		}
	}
	m.result = input.Sample{Input: in}
	return in
}
