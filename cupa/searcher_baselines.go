package cupa

import "math/rand/v2"

// stateList is the storage of the searchers that have no classes.
type stateList[T any] struct{ states []*State[T] }

// Add implements [Searcher].
func (l *stateList[T]) Add(states []*State[T]) { l.states = append(l.states, states...) }

// RandomSearcher picks a state uniformly.
type RandomSearcher[T any] struct {
	Random *rand.Rand
	stateList[T]
}

// Next implements [Searcher].
func (r *RandomSearcher[T]) Next() *State[T] {
	if len(r.states) == 0 {
		return nil
	}
	return swapRemove(&r.states, r.Random.IntN(len(r.states)))
}

// DepthFirstSearcher picks the newest state.
type DepthFirstSearcher[T any] struct{ stateList[T] }

// Next implements [Searcher].
func (d *DepthFirstSearcher[T]) Next() *State[T] {
	if len(d.states) == 0 {
		return nil
	}
	return swapRemove(&d.states, len(d.states)-1)
}

// BreadthFirstSearcher picks the oldest state.
type BreadthFirstSearcher[T any] struct{ stateList[T] }

// Next implements [Searcher].
func (b *BreadthFirstSearcher[T]) Next() (state *State[T]) {
	if len(b.states) > 0 {
		state, b.states[0], b.states = b.states[0], nil, b.states[1:]
	}
	return state
}
