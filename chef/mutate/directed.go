package mutate

import (
	"slices"

	"github.com/chef-symex/chef/chef/corpus"
	"github.com/chef-symex/chef/chef/input"
	"github.com/chef-symex/chef/hltree"
)

// The operators of this file change one given input, for the search to use where it has a reason to.

// ComparisonHint is an input, and a token that a symbolic run suggests for one range of it: input-to-state replacement.
type ComparisonHint struct {
	Input input.Input
	corpus.Token
}

// ApplyHint returns the hint's input with the token in its range, if that is within one of these sequences. prefix is
// the part of that sequence before the token.
func (m *Mutator) ApplyHint(h ComparisonHint, fields []input.Field) (in input.Input, prefix []uint64) {
	sample := input.Redraw(h.Input, fields)
	for i, f := range sample.Fields {
		first, elements := f.Index+1, slices.Clone(sample.GetElements(i))
		if f.Capacity > 0 && h.Start >= first && h.End <= first+f.GetSlotCount(len(elements)) {
			start := min(h.Start-first, len(elements))
			sample.SetElements(i, slices.Replace(elements, start, min(h.End-first, len(elements)), h.Values...))
			return sample.Input, elements[:start]
		}
	}
	return h.Input, nil
}

// ListCompletions returns hints that put a word in an empty field of a text: after a punctuation mark that no word follows.
// Minimization leaves such fields, and the guest compares them with nothing.
func (m *Mutator) ListCompletions(sample input.Sample) (hints []ComparisonHint) {
	const maxHints = 16
	site := hltree.MixAll(0, sample.Input)
	for i, f := range sample.Fields {
		text := sample.GetElements(i)
		if !isText(text) {
			continue
		}
		for index := 1; index < len(text); index++ {
			if corpus.Classify(text[index-1]) != corpus.Punctuation || isOperand(text[index]) {
				continue
			}
			for _, word := range m.pool.Successors.Get(text[:index], true) {
				if start := f.Index + 1 + index; len(word) > 1 && corpus.Classify(word[0]) == corpus.Letter {
					hints = append(hints, ComparisonHint{sample.Input, corpus.Token{Start: start, End: start, Values: word, Site: site}})
				}
			}
		}
	}
	m.random.Shuffle(len(hints), func(i, j int) { hints[i], hints[j] = hints[j], hints[i] })
	return hints[:min(len(hints), maxHints)]
}

// Pad lengthens a sample's sequences by a few elements, unless they are full. A guest soon copies its input, which fixes
// the length on that path. So a path can go on to what comes next only if its input had space for that from the start.
func (m *Mutator) Pad(sample input.Sample) input.Input {
	const minPadding, maxPadding = 3, 10
	padded := sample.Clone()
	for i, f := range sample.Fields {
		if elements := sample.GetElements(i); len(elements) < f.Capacity {
			count := minPadding + m.random.IntN(maxPadding-minPadding)
			if !isText(elements) && m.hasChance(2) { // the next record may start with a header
				count = input.MinSlotCount
			}
			padded.SetElements(i, slices.Concat(elements, slices.Repeat([]uint64{f.Element.Simplest}, count)))
		}
	}
	return padded.Input
}

// Repetition is an input with one range of a sequence that is to be replaced by copies of a part.
type Repetition struct {
	sample                 input.Sample
	fieldIndex, start, end int
	part                   []uint64
	// FirstCount is a small number of copies to begin with, and MaxCount the most that fit.
	FirstCount, MaxCount int
}

// PickRepetition picks a parent, and in it an element, a few, or a part of a text. It returns false if none is picked.
func (m *Mutator) PickRepetition() (r Repetition, ok bool) {
	const maxRange, minFirstCount = 4, 4
	r.sample = m.pool.PickParent()
	if len(r.sample.Fields) == 0 {
		return r, false
	}
	r.fieldIndex = m.pickField(r.sample.Fields)
	elements := r.sample.GetElements(r.fieldIndex)
	if len(elements) == 0 {
		return r, false
	}
	r.start = m.random.IntN(len(elements))
	r.end = min(r.start+1+m.random.IntN(2)*m.random.IntN(maxRange), len(elements))
	if isText(elements) && m.hasChance(3) {
		p := m.pickPart(elements)
		r.start, r.end = p.start, p.end
	}
	r.FirstCount = minFirstCount + m.random.IntN(minFirstCount)
	return r, r.setPart(elements[r.start:r.end])
}

// PickCountedRepetition is PickRepetition, but half of the time the part is a constant that the guest has compared
// with, as those are what it counts.
func (m *Mutator) PickCountedRepetition() (r Repetition, ok bool) {
	if r, ok = m.PickRepetition(); ok && len(m.pool.Tokens) > 0 && m.hasChance(2) {
		r.end = r.start
		ok = r.setPart(m.pool.PickToken())
	}
	return r, ok
}

// setPart reports whether FirstCount copies of part fit.
func (r *Repetition) setPart(part []uint64) bool {
	otherCount := len(r.sample.GetElements(r.fieldIndex)) - (r.end - r.start)
	r.part, r.MaxCount = slices.Clone(part), (r.sample.Fields[r.fieldIndex].Capacity-otherCount)/max(len(part), 1)
	return len(part) > 0 && r.MaxCount >= r.FirstCount
}

// Apply returns the input with count copies of the part, or as many as fit.
func (r Repetition) Apply(count int) input.Input {
	sample, elements := r.sample.Clone(), r.sample.GetElements(r.fieldIndex)
	sample.SetElements(r.fieldIndex, slices.Concat(elements[:r.start], slices.Repeat(r.part, min(count, r.MaxCount)), elements[r.end:]))
	return sample.Input
}

// FindChange returns the first index at which the elements of the last mutant differ from those of its parent.
func (m *Mutator) FindChange() int {
	for i, f := range m.result.Fields {
		before, after := m.parent.GetElements(i), m.result.GetElements(i)
		index := 0
		for index < min(len(before), len(after)) && before[index] == after[index] {
			index++
		}
		if index < max(len(before), len(after)) {
			return f.Index + 1 + index
		}
	}
	return 0
}
