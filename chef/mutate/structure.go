package mutate

import (
	"slices"
	"strings"

	"github.com/chef-symex/chef/chef/corpus"
	"github.com/chef-symex/chef/chef/input"
)

// The operators of this file change a text by whole parts, which mostly keeps it valid in whatever format it has.

// part is a range of a text. Two parts of one kind can often replace each other.
type part struct {
	start, end int
	kind       uint64
}

// The kinds of part, each of which is combined with a class of character or with a delimiter.
const (
	lexemeKind uint64 = iota << 32
	phraseKind
	contentKind
	groupKind
	itemKind
)

const openingBrackets, closingBrackets = "([{<", ")]}>"

// getNesting is 1 for an opening bracket, -1 for a closing one, and otherwise 0. Angle brackets are often operators, and
// do not count.
func getNesting(element uint64) int {
	switch element {
	case '(', '[', '{':
		return 1
	case ')', ']', '}':
		return -1
	}
	return 0
}

// findLexeme returns the run of one class of character around an index.
func findLexeme(text []uint64, index int) part {
	class := corpus.Classify(text[index])
	p := part{index, index + 1, lexemeKind | uint64(class)}
	for p.start > 0 && corpus.Classify(text[p.start-1]) == class {
		p.start--
	}
	for p.end < len(text) && corpus.Classify(text[p.end]) == class {
		p.end++
	}
	return p
}

// findGroup returns the first pair of brackets or quotes from an index on, with what is between them.
func findGroup(text []uint64, index int) (_ part, ok bool) {
	for start := index; start < len(text); start++ {
		closing := text[start]
		if position := strings.IndexRune(openingBrackets, rune(closing)); position >= 0 {
			closing = uint64(closingBrackets[position])
		} else if closing != '"' && closing != '\'' {
			continue
		}
		for end, depth := start+1, 0; end < len(text); end++ {
			if text[end] == closing && depth == 0 {
				return part{start, end + 1, groupKind | closing}, true
			} else if text[end] == closing {
				depth--
			} else if text[end] == text[start] {
				depth++
			}
		}
		break
	}
	return part{}, false
}

// findItem returns what comes before the delimiter at an index, back to the previous one within the same brackets: a
// line, a statement or an argument, with its delimiter.
func findItem(text []uint64, index int) part {
	start := index
	for depth := min(getNesting(text[index]), 0); start > 0; start-- {
		element := text[start-1]
		if depth == 0 && (element == text[index] || element == '\n') || depth+getNesting(element) > 0 {
			break
		}
		depth += getNesting(element)
	}
	return part{start, index + 1, itemKind | text[index]}
}

// pickPart returns a part of a text, which must not be empty.
func (m *Mutator) pickPart(text []uint64) part {
	const maxPhraseLexemes = 6
	index := m.random.IntN(len(text))
	lexeme := findLexeme(text, index)
	switch kind := m.random.IntN(8); kind {
	case 0, 1:
		if group, ok := findGroup(text, index); ok && kind == 0 {
			return group
		} else if ok {
			return part{group.start + 1, group.end - 1, contentKind | text[group.start]}
		}
	case 2:
		if offset := slices.Index(text[index:], '\n'); offset >= 0 {
			return findItem(text, index+offset)
		}
		fallthrough
	case 3, 4:
		isDelimiter := func(element uint64) bool {
			return corpus.Classify(element) == corpus.Punctuation && getNesting(element) <= 0 && !m.hasChance(3)
		}
		if offset := slices.IndexFunc(text[index:], isDelimiter); offset >= 0 {
			return findItem(text, index+offset)
		}
	case 5:
		for count := 1 + m.random.IntN(maxPhraseLexemes); count > 0 && lexeme.end < len(text); count-- {
			lexeme.end = findLexeme(text, lexeme.end).end
		}
		lexeme.kind = phraseKind
	}
	return lexeme
}

// pickLexeme returns a lexeme that is seldom white space.
func (m *Mutator) pickLexeme(text []uint64) part {
	index := m.random.IntN(len(text))
	for index+1 < len(text) && text[index] <= ' ' && !m.hasChance(16) {
		index++
	}
	if corpus.Classify(text[index]) == corpus.Punctuation && m.hasChance(2) {
		return part{index, index + 1, lexemeKind | uint64(corpus.Punctuation)}
	}
	return findLexeme(text, index)
}

// pickDonorPart returns a part of another input, of a kind if it soon finds one.
func (m *Mutator) pickDonorPart(kind uint64) (elements []uint64) {
	const maxTries = 12
	for range maxTries {
		if donor := m.pickSequence(m.pool.PickParent()); len(donor) > 0 {
			p := m.pickPart(donor)
			elements = donor[p.start:p.end]
			if p.kind == kind {
				break
			}
		}
	}
	return elements
}

// pickWord returns a token or a lexeme, of a class of character if it soon finds one. It may be one of the text's own, as
// a name often has to recur.
func (m *Mutator) pickWord(text []uint64, class corpus.Class) (word []uint64) {
	const maxTries = 4
	for range maxTries {
		switch kind := m.random.IntN(8); {
		case kind < 3 && len(m.pool.Tokens) > 0:
			word = m.pool.PickToken()
		case kind >= 3 && kind < 6 && len(m.pool.Lexemes) > 0:
			word = pick(m, m.pool.Lexemes)
		default:
			p := m.pickLexeme(text)
			word = slices.Clone(text[p.start:p.end])
		}
		if corpus.Classify(word[0]) == class && (len(word) > 1 || class != corpus.Letter) {
			break
		}
	}
	return word
}

func (m *Mutator) pickClass() corpus.Class {
	return pick(m, []corpus.Class{corpus.Letter, corpus.Punctuation})
}

// insertWord keeps a word apart from the letters beside it, mostly.
func (m *Mutator) insertWord(text []uint64, start, end int, word []uint64) []uint64 {
	isLetter := func(index int) bool {
		return index >= 0 && index < len(text) && corpus.Classify(text[index]) == corpus.Letter
	}
	text, end = slices.Replace(text, start, end, word...), start+len(word)
	for _, index := range [...]int{end, start} {
		if isLetter(index-1) && isLetter(index) && !m.hasChance(8) {
			text = slices.Insert(text, index, ' ')
		}
	}
	return text
}

// textOperator changes a text that is not empty. It may reuse the slice.
type textOperator func(m *Mutator, text []uint64) []uint64

var textOperators = expandWeights([]weighted[textOperator]{
	{3, (*Mutator).deletePart},
	{3, (*Mutator).replacePart},
	{2, (*Mutator).insertPart},
	{4, (*Mutator).replaceLexeme},
	{3, (*Mutator).insertLexeme},
	{6, (*Mutator).replaceSuccessor},
	{1, (*Mutator).replacePartByWord},
	{1, (*Mutator).repeatPart},
	{1, (*Mutator).lengthenOperand},
	{3, (*Mutator).enclosePart},
})

func (m *Mutator) deletePart(text []uint64) []uint64 {
	p := m.pickPart(text)
	return slices.Delete(text, p.start, p.end)
}

func (m *Mutator) replacePart(text []uint64) []uint64 {
	p := m.pickPart(text)
	return m.insertWord(text, p.start, p.end, m.pickDonorPart(p.kind))
}

func (m *Mutator) insertPart(text []uint64) []uint64 {
	p := m.pickPart(text)
	index := pick(m, []int{p.start, p.end})
	return m.insertWord(text, index, index, m.pickDonorPart(p.kind))
}

func (m *Mutator) replaceLexeme(text []uint64) []uint64 {
	p := m.pickLexeme(text)
	class := corpus.Classify(text[p.start])
	if m.hasChance(4) {
		class = m.pickClass()
	} else if class != corpus.Punctuation && m.hasChance(2) { // a number and a name are both operands
		class = corpus.Letter
	}
	return m.insertWord(text, p.start, p.end, m.pickWord(text, class))
}

// replaceSuccessor changes what follows a lexeme to a word that has followed the same characters elsewhere. That also
// fills a field that is empty, which the guest has compared with nothing.
func (m *Mutator) replaceSuccessor(text []uint64) []uint64 {
	const maxScanLength, maxWeight = 48, 8
	if !m.params.ReplaceSuccessors {
		return m.replaceLexeme(text)
	}
	var words [][]uint64
	start, totalWeight, isSpecific := 0, 0, !m.hasChance(4)
	first := m.random.IntN(max(len(text)-maxScanLength, 0) + 1)
	for index := first; index < min(len(text), first+maxScanLength); {
		if corpus.Classify(text[index]) == corpus.Punctuation { // an empty field can be inside such a lexeme
			index++
		} else {
			index = findLexeme(text, index).end
		}
		candidates := m.pool.Successors.Get(text[:index], isSpecific)
		if weight := min(len(candidates)-1, maxWeight); weight > 0 {
			if totalWeight += weight; m.random.IntN(totalWeight) < weight {
				start, words = index, candidates
			}
		}
	}
	if words == nil {
		return m.replaceLexeme(text)
	}
	word, end := pick(m, words), start
	if start < len(text) && isOperand(text[start]) == isOperand(word[0]) && text[start] > ' ' {
		end = findLexeme(text, start).end
	}
	return slices.Replace(text, start, end, word...)
}

func isOperand(element uint64) bool {
	class := corpus.Classify(element)
	return class == corpus.Letter || class == corpus.Digit
}

func (m *Mutator) insertLexeme(text []uint64) []uint64 {
	p := m.pickLexeme(text)
	index := pick(m, []int{p.start, p.end})
	return m.insertWord(text, index, index, m.pickWord(text, m.pickClass()))
}

func (m *Mutator) replacePartByWord(text []uint64) []uint64 {
	p := m.pickPart(text)
	return m.insertWord(text, p.start, p.end, m.pickWord(text, m.pickClass()))
}

func (m *Mutator) repeatPart(text []uint64) []uint64 {
	p := m.pickPart(text)
	return slices.Insert(text, p.start, slices.Clone(text[p.start:p.end])...)
}

// enclosePart puts a pair of brackets or quotes around a part, or inserts one with a word in it. Each half alone is mostly
// a syntax error, so no run leads from one to the pair.
func (m *Mutator) enclosePart(text []uint64) []uint64 {
	const openings, closings = openingBrackets + `"'`, closingBrackets + `"'`
	if !m.params.EncloseParts {
		return m.replacePart(text)
	}
	p, pair := m.pickPart(text), min(m.random.IntN(len(openings)), m.random.IntN(len(openings)))
	content := text[p.start:p.end]
	if m.hasChance(2) {
		content = m.pickWord(text, m.pickClass())
	}
	return slices.Replace(text, p.start, p.end, slices.Concat([]uint64{uint64(openings[pair])}, content, []uint64{uint64(closings[pair])})...)
}

// lengthenOperand inserts random digits into a number, or letters into a name, often as many as fit. The solver's digits
// are zeros, so a repetition of those gives no large number.
func (m *Mutator) lengthenOperand(text []uint64) []uint64 {
	const maxTries = 4
	index := m.random.IntN(len(text))
	for try := 1; try < maxTries && corpus.Classify(text[index]) != corpus.Digit; try++ {
		index = m.random.IntN(len(text))
	}
	count := min(m.capacity-len(text), input.MinSlotCount)
	if !m.params.LengthenOperands || !isOperand(text[index]) || count <= 0 {
		return m.repeatPart(text)
	}
	if m.hasChance(2) {
		count = 1 + m.pickSmall(count-1)
	}
	alphabet := "0123456789"
	if corpus.Classify(text[index]) == corpus.Letter {
		alphabet = "abcdefghijklmnopqrstuvwxyz"
	}
	inserted := make([]uint64, count)
	for i := range inserted {
		inserted[i] = uint64(alphabet[m.random.IntN(len(alphabet))])
	}
	return slices.Insert(text, index, inserted...)
}

// isText reports whether nearly all of the first elements are printable or white space.
func isText(elements []uint64) bool {
	const maxElements, maxControlFraction = 64, 8
	elements = elements[:min(len(elements), maxElements)]
	controlCount := 0
	for _, element := range elements {
		if element < '\t' || element > '\r' && element < ' ' || element == 0xff {
			controlCount++
		}
	}
	return len(elements) > 0 && controlCount <= len(elements)/maxControlFraction
}

// mutateStructure changes a parent by the parts of a text, or by the integers of binary data. A long one is also cut
// down, as a smaller input that takes the same edge replaces it.
func (m *Mutator) mutateStructure() bool {
	if !m.params.MutateStructure {
		return false
	}
	parent := m.pool.NextParent()
	if len(parent.Fields) == 0 {
		return false
	}
	fieldIndex := m.pickField(parent.Fields)
	elements := parent.GetElements(fieldIndex)
	if len(elements) < m.params.MinStructureLength {
		return false
	}
	m.startFrom(parent)
	m.copyElements(fieldIndex)
	m.capacity = parent.Fields[fieldIndex].Capacity
	switch {
	case !isText(elements):
		m.elements = pick(m, binaryOperators)(m, m.elements)
	case m.random.IntN(len(elements)+m.params.ReductionLength) >= m.params.ReductionLength && m.hasChance(2):
		for count := 1 + m.random.IntN(3); count > 0 && len(m.elements) > 0; count-- {
			m.elements = m.deletePart(m.elements)
		}
	default:
		for count := 1 + m.random.IntN(4)/3; count > 0 && len(m.elements) > 0; count-- {
			m.elements = pick(m, textOperators)(m, m.elements)
		}
	}
	m.result.SetElements(fieldIndex, m.elements)
	return true
}
