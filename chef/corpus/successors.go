package corpus

import "github.com/chef-symex/chef/hltree"

// specificContextLength is the number of elements in a specific context, such as the end of a keyword and a delimiter.
const specificContextLength = 4

// The capacities of a Successors.
const maxContexts, maxSuccessorsPerContext = 1 << 14, 1 << 8

// Successors has, for the elements before a position in a text, the words that the guest has expected or accepted at
// such a position. The zero value is empty.
type Successors struct{ byContext map[uint64][][]uint64 }

func hashContext(prefix []uint64, length int) uint64 {
	return hltree.MixAll(uint64(length), prefix[max(len(prefix)-length, 0):])
}

// Add records that word can follow prefix.
func (s *Successors) Add(prefix, word []uint64) {
	if s.byContext == nil {
		s.byContext = map[uint64][][]uint64{}
	}
	for _, length := range [...]int{1, specificContextLength} {
		if key := hashContext(prefix, length); s.byContext[key] != nil || len(s.byContext) < maxContexts {
			s.byContext[key] = appendUnique(s.byContext[key], word, maxSuccessorsPerContext)
		}
	}
}

// Get returns the words that can follow prefix, by its last few elements if isSpecific is set, and else by its last.
func (s *Successors) Get(prefix []uint64, isSpecific bool) [][]uint64 {
	if isSpecific {
		return s.byContext[hashContext(prefix, specificContextLength)]
	}
	return s.byContext[hashContext(prefix, 1)]
}
