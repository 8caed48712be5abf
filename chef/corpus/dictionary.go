package corpus

import (
	"cmp"
	"slices"
	"unicode"
)

// The capacities of a Dictionary.
const maxTokens, maxLexemes, maxConstantsPerIndex = 1 << 12, 1 << 10, 1 << 8

// Dictionary holds runs of values to insert into inputs, each once.
type Dictionary struct {
	// Tokens are what the guest has compared inputs with.
	Tokens [][]uint64
	// Constants has the tokens of two or more values, in order of the index at which they were compared.
	Constants []IndexConstants
	// Lexemes are the runs of letters, of digits and of punctuation in the fragments.
	Lexemes [][]uint64
	// Successors has the lexemes and the hinted tokens by what came before them.
	Successors Successors
	// tokenSites has the site of each token, and siteTokenCounts the number of tokens of each site but the user's.
	tokenSites      []uint64
	siteTokenCounts map[uint64]int
	// givenTokenCount counts the user's tokens, which take no capacity from the others.
	givenTokenCount int
}

// IndexConstants is an index in the input, and the constants that the guest has compared what starts there with.
type IndexConstants struct {
	Start  int
	Values [][]uint64
}

// AddToken adds a token.
func (d *Dictionary) AddToken(token Token) {
	switch {
	case len(token.Values) == 0:
		return
	case token.IsLiteral:
		d.addLiteral(token.Values)
		return
	case token.Start == NoIndex:
		d.Tokens, d.tokenSites, d.givenTokenCount = append(d.Tokens, token.Values), append(d.tokenSites, token.Site), d.givenTokenCount+1
		return
	}
	if d.Tokens = appendUnique(d.Tokens, token.Values, d.givenTokenCount+maxTokens); len(d.Tokens) > len(d.tokenSites) {
		d.tokenSites = append(d.tokenSites, token.Site)
		d.siteTokenCounts[token.Site]++
	}
	if len(token.Values) < 2 {
		return
	}
	i, found := slices.BinarySearchFunc(d.Constants, token.Start, func(c IndexConstants, start int) int { return cmp.Compare(c.Start, start) })
	if !found {
		d.Constants = slices.Insert(d.Constants, i, IndexConstants{Start: token.Start})
	}
	d.Constants[i].Values = appendUnique(d.Constants[i].Values, token.Values, maxConstantsPerIndex)
}

// addLiteral adds a lexeme. A word replaces what it was before its last letter.
func (d *Dictionary) addLiteral(literal []uint64) {
	if Classify(literal[0]) == Letter {
		d.Lexemes = slices.DeleteFunc(d.Lexemes, func(other []uint64) bool { return slices.Equal(other, literal[:len(literal)-1]) })
	}
	d.Lexemes = appendUnique(d.Lexemes, literal, maxLexemes)
}

func appendUnique(runs [][]uint64, run []uint64, capacity int) [][]uint64 {
	if len(runs) >= capacity || slices.ContainsFunc(runs, func(other []uint64) bool { return slices.Equal(other, run) }) {
		return runs
	}
	return append(runs, slices.Clone(run))
}

// addLexemes splits a fragment where its class of character changes. The fragment of an operator has its operands too.
func (d *Dictionary) addLexemes(elements []uint64) {
	for start, end := 0, 0; start < len(elements); start = end {
		class := Classify(elements[start])
		for end < len(elements) && Classify(elements[end]) == class {
			end++
		}
		if class != Unprintable {
			d.Lexemes = appendUnique(d.Lexemes, elements[start:end], maxLexemes)
			d.Successors.Add(elements[:start], elements[start:end])
		}
	}
}

// Class is a class of characters.
type Class int

// The classes. Letter has the underscore too.
const (
	Unprintable Class = iota
	Letter
	Digit
	Punctuation
)

// Classify returns the class of an element.
func Classify(element uint64) Class {
	switch {
	case element <= ' ' || element > '~':
		return Unprintable
	case unicode.IsLetter(rune(element)) || element == '_':
		return Letter
	case unicode.IsDigit(rune(element)):
		return Digit
	}
	return Punctuation
}
