// Package bitset holds the small sets of data-flow analysis.
package bitset

import (
	"iter"
	"math/bits"
)

// Set holds numbers below a fixed size.
type Set []uint64

// Table is an array of sets of one size.
type Table struct {
	words []uint64
	width int
}

// New returns an empty set.
func New(size int) Set { return make(Set, size/64+1) }

// NewTable returns n empty sets.
func NewTable(n, size int) Table { return Table{make([]uint64, n*(size/64+1)), size/64 + 1} }

// At returns one of the sets.
func (t Table) At(i int) Set { return t.words[i*t.width:][:t.width] }

// Has reports whether i is a member.
func (s Set) Has(i int) bool { return s[i/64]>>(i%64)&1 != 0 }

// Put adds i to s if member is set, and otherwise removes it.
func (s Set) Put(i int, member bool) {
	s[i/64] &^= 1 << (i % 64)
	if member {
		s[i/64] |= 1 << (i % 64)
	}
}

// Union makes s the union of s and other, and reports whether s grew.
func (s Set) Union(other Set) (grew bool) {
	for i, word := range other {
		grew = grew || word&^s[i] != 0
		s[i] |= word
	}
	return grew
}

// RemoveFrom removes the members that are >= first.
func (s Set) RemoveFrom(first int) {
	s[first/64] &= 1<<(first%64) - 1
	clear(s[first/64+1:])
}

// IterateBelow yields the members that are < limit, in ascending order.
func (s Set) IterateBelow(limit int) iter.Seq[int] {
	return func(yield func(int) bool) {
		for i, word := range s {
			for ; word != 0; word &= word - 1 {
				if member := 64*i + bits.TrailingZeros64(word); member >= limit || !yield(member) {
					return
				}
			}
		}
	}
}
