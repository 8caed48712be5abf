package cupa

import (
	"math/bits"
	"math/rand/v2"
)

// MinCostSearcher picks among the states whose expected cost for a new path is lowest, within a factor of two.
type MinCostSearcher[T any] struct {
	Random *rand.Rand
	// EstimateCost gives the expected cost for a new path. A state's estimate may rise while it waits.
	EstimateCost func(*State[T]) float64
	buckets      [64][]*State[T]
	nonEmpty     uint64 // a bit for each bucket that has states
}

func (m *MinCostSearcher[T]) getBucket(state *State[T]) int {
	return min(bits.Len64(uint64(m.EstimateCost(state))), len(m.buckets)-1)
}

func (m *MinCostSearcher[T]) insert(state *State[T], bucket int) {
	m.buckets[bucket], m.nonEmpty = append(m.buckets[bucket], state), m.nonEmpty|1<<bucket
}

// Add implements [Searcher].
func (m *MinCostSearcher[T]) Add(states []*State[T]) {
	for _, state := range states {
		m.insert(state, m.getBucket(state))
	}
}

// Next implements [Searcher].
func (m *MinCostSearcher[T]) Next() *State[T] {
	for m.nonEmpty != 0 {
		lowest := bits.TrailingZeros64(m.nonEmpty)
		states := &m.buckets[lowest]
		state := swapRemove(states, m.Random.IntN(len(*states)))
		if len(*states) == 0 {
			m.nonEmpty &^= 1 << lowest
		}
		if state.isTaken {
			continue
		}
		bucket := m.getBucket(state)
		if bucket <= lowest {
			return state
		}
		m.insert(state, bucket)
	}
	return nil
}
