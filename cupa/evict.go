package cupa

import (
	"cmp"
	"slices"
)

// CountHeld returns the number of states in memory: those pending, and those taken that some searcher may still list.
func (s *Selector[T]) CountHeld() int { return len(s.held) }

// RemoveAll removes the pending states and returns them, oldest first.
func (s *Selector[T]) RemoveAll() []*State[T] {
	pending := slices.DeleteFunc(s.held, func(state *State[T]) bool { return state.isTaken })
	for _, state := range pending {
		count := s.getPendingByOutcome(state)
		*count = max(*count, 1) - 1
	}
	s.resetSearchers()
	return pending
}

// Evict splits states, which are listed oldest first, into up to maxCount to keep and the rest. It keeps the earlier
// tiers, and within a tier equally many states of each branch outcome, the newest.
func Evict[T any](states []*State[T], maxCount int) (kept, evicted []*State[T]) {
	if len(states) <= maxCount {
		return states, nil
	}
	// A state's rank is the number of newer ones with its outcome.
	ranks, counts, order := make([]int32, len(states)), map[uint64]int32{}, make([]int32, len(states))
	for i, state := range slices.Backward(states) {
		ranks[i], order[i] = counts[state.GetBranchOutcome()], int32(i)
		counts[state.GetBranchOutcome()]++
	}
	slices.SortFunc(order, func(a, b int32) int {
		return cmp.Or(cmp.Compare(states[a].Tier, states[b].Tier), cmp.Compare(ranks[a], ranks[b]), cmp.Compare(a, b))
	})
	slices.Sort(order[:maxCount])
	for i, index := range order {
		if i < maxCount {
			kept = append(kept, states[index])
		} else {
			evicted = append(evicted, states[index])
		}
	}
	return kept, evicted
}
