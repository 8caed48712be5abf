package hltree

// set is an open-addressing set of hashes. It is queried for every logged instruction, where a map would cost several
// times as much.
type set struct {
	slots []uint64
	count int
}

// add inserts hash, and reports whether it is new.
func (s *set) add(hash uint64) bool {
	if 2*s.count >= len(s.slots) {
		s.grow()
	}
	hash |= 1 << 63 // zero is a free slot
	mask := uint64(len(s.slots) - 1)
	for i := hash & mask; ; i = (i + 1) & mask {
		switch s.slots[i] {
		case hash:
			return false
		case 0:
			s.slots[i] = hash
			s.count++
			return true
		}
	}
}

// remove deletes hash, and reinserts the entries after it, which may have probed past its slot.
func (s *set) remove(hash uint64) {
	mask, found := uint64(len(s.slots)-1), false
	for i := hash & mask; len(s.slots) > 0 && s.slots[i] != 0; i = (i + 1) & mask {
		if entry := s.slots[i]; found || entry == hash|1<<63 {
			s.slots[i], s.count = 0, s.count-1
			if found {
				s.add(entry)
			}
			found = true
		}
	}
}

func (s *set) grow() {
	old := s.slots
	*s = set{slots: make([]uint64, max(2*len(old), 1<<4))}
	for _, hash := range old {
		if hash != 0 {
			s.add(hash)
		}
	}
}
