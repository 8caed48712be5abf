// Package shrink makes a failing input short and printable.
package shrink

import (
	"cmp"
	"slices"
	"strings"

	"github.com/chef-symex/chef/chef/input"
)

// Try runs an input. If it fails as the original does, Try returns it as it was drawn.
type Try func(input.Input) (sample input.Sample, fails bool)

// maxRounds bounds the passes: a guest may redraw a simplified value, so they need not converge.
const maxRounds = 8

// Shrink returns the simplest input that it finds. It stops early once isBudgetExhausted returns true.
func Shrink(start input.Sample, try Try, isBudgetExhausted func() bool) input.Input {
	s := shrinker{start, try, isBudgetExhausted}
	for range maxRounds {
		before := s.Input
		// An accepted input may have other fields, so each pass reads its field anew.
		for i := 0; i < len(s.Spans) && !isBudgetExhausted(); i++ {
			s.reduceSpan(i)
		}
		for _, pass := range []func(int){
			s.reduceLongSequence, s.deleteFields, s.lowerEqualIntegers, s.lowerInteger, s.trySmallIntegers,
			s.deleteElements, s.fillBlocks, s.normalizeElements,
		} {
			for i := 0; i < len(s.Fields) && !isBudgetExhausted(); i++ {
				pass(i)
			}
		}
		if slices.Equal(before, s.Input) {
			break
		}
	}
	return s.Input
}

// Shorten only deletes elements of sequences, in one pass.
func Shorten(start input.Sample, try Try, isBudgetExhausted func() bool) input.Sample {
	s := shrinker{start, try, isBudgetExhausted}
	for i := 0; i < len(s.Fields); i++ {
		for n := (len(s.getElements(i)) + 1) / 2; n > 0; n /= 2 {
			for start := len(s.getElements(i)) - n; start >= 0 && !isBudgetExhausted(); start -= n {
				s.deleteRange(i, start, n)
			}
		}
	}
	return s.Sample
}

type shrinker struct {
	input.Sample
	try               Try
	isBudgetExhausted func() bool
}

func (s *shrinker) tryCandidate(candidate input.Input) bool {
	if s.isBudgetExhausted() {
		return false
	}
	sample, fails := s.try(candidate)
	if !fails || slices.Equal(sample.Input, s.Input) {
		return false
	}
	s.Sample = sample
	return true
}

func (s *shrinker) isInteger(i int) bool { return i < len(s.Fields) && s.Fields[i].Capacity == 0 }

func (s *shrinker) lowerInteger(i int) {
	if s.isInteger(i) {
		s.lowerTogether(i, []int{s.Fields[i].Index})
	}
}

// lowerEqualIntegers lowers field i with the later integers that have its range and value, as the failure may need them equal.
func (s *shrinker) lowerEqualIntegers(i int) {
	if !s.isInteger(i) || s.Fields[i].IsSelector() {
		return
	}
	first := s.Fields[i]
	var indexes []int
	for _, f := range s.Fields[i:] {
		if f.Capacity == 0 && f.Choice.Max() == first.Choice.Max() && s.Input[f.Index] == s.Input[first.Index] {
			indexes = append(indexes, f.Index)
		}
	}
	if len(indexes) > 1 {
		s.lowerTogether(i, indexes)
	}
}

// lowerTogether moves the integer field i towards its simplest value, by halving. Each of indexes gets the new value.
func (s *shrinker) lowerTogether(i int, indexes []int) {
	f := s.Fields[i]
	for step := int64(s.Input[f.Index] - f.Choice.Simplest); step != 0 && s.isInteger(i) && slices.Max(indexes) < len(s.Input); {
		candidate := slices.Clone(s.Input)
		for _, index := range indexes {
			candidate[index] = s.Input[f.Index] - uint64(step)
		}
		if !s.tryCandidate(candidate) {
			step /= 2
		} else if candidate[f.Index] == f.Choice.Simplest || s.Input[f.Index] != candidate[f.Index] {
			return
		} else if distance := int64(candidate[f.Index] - f.Choice.Simplest); distance/step == 0 {
			step = distance
		}
	}
}

// trySmallIntegers tries the values next to the simplest, as halving can pass over one that fails.
func (s *shrinker) trySmallIntegers(i int) {
	const maxDistance = 16
	if !s.isInteger(i) {
		return
	}
	f := s.Fields[i]
	distance := int64(s.Input[f.Index] - f.Choice.Simplest)
	sign := int64(cmp.Compare(distance, 0))
	for offset := int64(1); offset < sign*distance && offset <= maxDistance; offset++ {
		candidate := slices.Clone(s.Input)
		candidate[f.Index] = f.Choice.Simplest + uint64(sign*offset)
		if s.tryCandidate(candidate) {
			return
		}
	}
}

// deleteFields deletes elements of a list whose length is the integer field i, if the guest marks no spans. It also
// removes the optional value of a selector that is outside the spans, whose draws may come later than the next one.
func (s *shrinker) deleteFields(i int) {
	const maxFields, maxLength = 4, 1 << 16 // of one element, and of a list
	isInSpan := slices.ContainsFunc(s.Spans, func(span input.Span) bool { return span.FirstField <= i && i < span.EndField })
	if len(s.Spans) > 0 && (isInSpan || !s.Fields[i].IsSelector()) {
		return
	}
	for first := i + 1; first < len(s.Fields); first++ {
		for end := first + 1; end <= first+maxFields && end < len(s.Fields); end++ {
			f := s.Fields[i]
			if !s.isInteger(i) || s.Input[f.Index] == 0 || f.Choice.Max() > maxLength || s.isBudgetExhausted() {
				return
			}
			candidate := slices.Delete(slices.Clone(s.Input), s.Fields[first].Index, s.Fields[end].Index)
			candidate[f.Index]--
			if s.tryCandidate(candidate) {
				end = first
			}
		}
	}
}

// replaceRange tries sequence field i with the n elements from start replaced.
func (s *shrinker) replaceRange(i, start, n int, replacement ...uint64) bool {
	candidate := s.Clone()
	candidate.SetElements(i, slices.Replace(slices.Clone(s.getElements(i)), start, start+n, replacement...))
	return s.tryCandidate(candidate.Input)
}

func (s *shrinker) getElements(i int) []uint64 {
	if i >= len(s.Fields) || s.isInteger(i) {
		return nil
	}
	return s.Input.GetElements(s.Fields[i])
}

// deleteElements deletes runs of a sequence, the long ones first. It takes some runs for each element.
func (s *shrinker) deleteElements(i int) {
	const maxExhaustiveLength = 4
	if len(s.getElements(i)) > maxThoroughLength {
		return
	}
	for n := len(s.getElements(i)); n > 0; n = max(n/2, min(n-1, maxExhaustiveLength)) {
		for start := len(s.getElements(i)) - n; start >= 0 && !s.isBudgetExhausted(); start -= max(1, n/maxExhaustiveLength) {
			s.deleteRange(i, start, n)
		}
	}
}

func (s *shrinker) deleteRange(i, start, n int) bool {
	length := len(s.getElements(i))
	return start+n <= length && length-n >= int(s.Fields[i].Low) && s.replaceRange(i, start, n)
}

// The replacements of an element, the most readable first: for a printable character, for another byte, and for a wide
// character, which may be a Unicode equivalent of any ASCII digit or letter.
const (
	plainCharacters     = "a0A "
	commonCharacters    = plainCharacters + "1!~\n\x00"
	printableCharacters = commonCharacters + "23456789bcdefghijklmnopqrstuvwxyzBCDEFGHIJKLMNOPQRSTUVWXYZ\"#$%&'()*+,-./:;<=>?@[\\]^_`{|}"
)

// fillBlocks overwrites blocks of a sequence with one letter, the long ones first. Most of a long input is filler.
func (s *shrinker) fillBlocks(i int) {
	const minBlock, factor, filler = 8, 4, 'a'
	if len(s.getElements(i)) == 0 || s.Fields[i].Element.Coerce(filler) != filler {
		return
	}
	block := minBlock
	for block*factor <= len(s.getElements(i)) {
		block *= factor
	}
	for ; block >= minBlock; block /= factor {
		filled := slices.Repeat([]uint64{filler}, block)
		for start := 0; start+block <= len(s.getElements(i)) && !s.isBudgetExhausted(); start += block {
			if !slices.Equal(filled, s.getElements(i)[start:start+block]) {
				s.replaceRange(i, start, block, filled...)
			}
		}
	}
}

// normalizeElements replaces each element by the most readable one that keeps the failure.
func (s *shrinker) normalizeElements(i int) {
	for start := 0; start < len(s.getElements(i)) && !s.isBudgetExhausted(); start++ {
		value, choice := s.getElements(i)[start], s.Fields[i].Element
		candidates := commonCharacters
		if value >= ' ' && value <= '~' {
			candidates = plainCharacters
		} else if value > 0xff {
			candidates = printableCharacters
		}
		candidates, _, _ = strings.Cut(candidates, string(rune(value)))
		for _, c := range []byte(candidates) {
			if choice.Coerce(uint64(c)) == uint64(c) && s.replaceRange(i, start, 1, uint64(c)) {
				break
			}
		}
	}
}
