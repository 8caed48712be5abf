package mutate

import (
	"slices"

	"github.com/chef-symex/chef/chef/input"
)

// sequenceOperator returns the elements of a field, changed at an index. It may reuse the slice.
type sequenceOperator struct {
	// needsElement marks an operator whose index cannot be the end of the sequence.
	needsElement bool
	apply        func(m *Mutator, f input.Field, elements []uint64, index int) []uint64
}

var sequenceOperators = expandWeights([]weighted[sequenceOperator]{
	{3, sequenceOperator{true, (*Mutator).replaceElement}},
	{1, sequenceOperator{true, (*Mutator).flipBit}},
	{1, sequenceOperator{true, (*Mutator).addToElement}},
	{3, sequenceOperator{true, (*Mutator).deleteRange}},
	{1, sequenceOperator{true, (*Mutator).repeatRange}},
	{1, sequenceOperator{true, (*Mutator).fillFields}},
	{3, sequenceOperator{false, (*Mutator).insertElement}},
	{3, sequenceOperator{false, (*Mutator).insertRun}},
	{2, sequenceOperator{false, (*Mutator).overwriteRun}},
})

func (m *Mutator) changeSequence(f input.Field, elements []uint64) []uint64 {
	index := m.random.IntN(len(elements) + 1)
	operator := pick(m, sequenceOperators)
	if operator.needsElement && index == len(elements) {
		return m.insertElement(f, elements, index)
	}
	return operator.apply(m, f, elements, index)
}

func (m *Mutator) replaceElement(f input.Field, elements []uint64, index int) []uint64 {
	elements[index] = m.pickElement(f, elements)
	return elements
}

func (m *Mutator) flipBit(_ input.Field, elements []uint64, index int) []uint64 {
	elements[index] ^= 1 << m.random.IntN(8)
	return elements
}

func (m *Mutator) addToElement(f input.Field, elements []uint64, index int) []uint64 {
	elements[index] = f.Element.Coerce(elements[index] + m.pickDelta())
	return elements
}

func (m *Mutator) pickRangeEnd(elements []uint64, index int) int {
	return index + 1 + m.pickSmall(len(elements)-index-1)
}

func (m *Mutator) deleteRange(_ input.Field, elements []uint64, index int) []uint64 {
	return slices.Delete(elements, index, m.pickRangeEnd(elements, index))
}

func (m *Mutator) repeatRange(_ input.Field, elements []uint64, index int) []uint64 {
	return slices.Insert(elements, index, slices.Repeat(elements[index:m.pickRangeEnd(elements, index)], 1+m.random.IntN(3))...)
}

func (m *Mutator) insertElement(f input.Field, elements []uint64, index int) []uint64 {
	return slices.Insert(elements, index, m.pickElement(f, elements))
}

func (m *Mutator) insertRun(f input.Field, elements []uint64, index int) []uint64 {
	return slices.Insert(elements, index, m.pickRun(f, elements)...)
}

func (m *Mutator) overwriteRun(f input.Field, elements []uint64, index int) []uint64 {
	run := m.pickRun(f, elements)
	return slices.Replace(elements, index, min(index+len(run), len(elements)), run...)
}

// fillFields takes the element at index for a separator, and gives all the fields that it separates one content. A
// format may check their number before it reads any, and then they must all be valid at once.
func (m *Mutator) fillFields(f input.Field, elements []uint64, index int) (filled []uint64) {
	if !m.params.FillFields {
		return m.overwriteRun(f, elements, index)
	}
	separator := elements[index]
	content := []uint64{pick(m, []uint64{f.Element.Simplest, m.pickElement(f, elements)})}
	if end := slices.Index(elements, separator); end > 0 && m.hasChance(2) {
		content = elements[:end]
	}
	for _, element := range elements {
		if element == separator && len(filled) < f.Capacity {
			filled = append(append(filled, content...), separator)
		}
	}
	return append(filled, content...)
}

// pickElement returns a value that the guest has compared with, one of the elements, or any.
func (m *Mutator) pickElement(f input.Field, elements []uint64) uint64 {
	kind := m.random.IntN(8)
	switch {
	case kind < 3 && len(m.pool.Tokens) > 0:
		return pick(m, m.pool.PickToken())
	case kind == 3 && len(elements) > 0:
		return pick(m, elements)
	case kind < 6:
		return m.pickPrintable()
	}
	return f.Element.Coerce(m.random.Uint64() >> (32 + m.random.IntN(26)))
}

// pickRun returns a token, one element many times, or a part of these elements or of another parent's.
func (m *Mutator) pickRun(f input.Field, elements []uint64) []uint64 {
	kind := m.random.IntN(6)
	switch {
	case kind < 2 && len(m.pool.Tokens) > 0:
		return m.pool.PickToken()
	case kind == 3:
		return slices.Repeat([]uint64{m.pickElement(f, elements)}, 1+m.pickSmall(min(f.Capacity, input.MinSlotCount)))
	case kind == 2:
		elements = slices.Clone(elements)
	default:
		elements = m.pickSequence(m.pool.PickParent())
	}
	if m.hasChance(4) {
		return elements
	}
	elements = elements[m.random.IntN(len(elements)+1):]
	return elements[:min(1+m.pickSmall(len(elements)), len(elements))]
}
