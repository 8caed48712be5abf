// Package cupa selects the next pending state to run.
//
// Class-uniform path analysis (Bucur, Kinder and Candea, ASPLOS 2014) sorts states into classes, picks a class,
// and only then a state. However many states one location forks, they get one class's share of the time.
//
// A [Searcher] is one way to pick. A strategy (strategies.go) is a weighted list of searchers, and a [Selector] runs one.
package cupa

import "github.com/chef-symex/chef/hltree"

// Tier is a state's priority. Each tier after the first has a small share of the cost.
type Tier uint8

// The tiers.
const (
	Normal   Tier = iota
	Deferred      // the guest prefers other inputs
	Hard          // the solver needs more than its first limit
	Hardest       // and more than its second
	tierCount
)

// State is a pending state: where it forked, and the caller's own data.
type State[T any] struct {
	hltree.Position
	// Site is the native program counter of the fork.
	Site uint64
	// PredicateHash identifies the condition of the fork, and in its lowest bit the outcome that the state takes.
	PredicateHash uint64
	// InputIndex is the part of the input that the condition depends on.
	InputIndex uint16
	// RemainingInput grows with the part of the input that the path has not read. Of two states at one node, the one
	// with more can reach paths that the other has no input left for.
	RemainingInput int16
	Tier           Tier
	// IsSeeded marks a state on the path of an input from elsewhere. The tree that grows from the root covers the same
	// inputs, so such a state is not needed for an exhaustive search.
	IsSeeded bool

	// isTaken marks a state that has been selected, and that other searchers may still list.
	isTaken bool
	Value   T
}

// GetForkLocation identifies the native site of the fork within its bytecode instruction.
func (s *State[T]) GetForkLocation() uint64 { return hltree.Mix(uint64(s.PC), s.Site) }

// GetBranchOutcome identifies the state's side of its predicate at its fork location, on any path.
func (s *State[T]) GetBranchOutcome() uint64 {
	return hltree.Mix(s.GetForkLocation(), s.PredicateHash)
}

// getSiblingOutcome is the branch outcome of the run that forked the state.
func (s *State[T]) getSiblingOutcome() uint64 {
	return hltree.Mix(s.GetForkLocation(), s.PredicateHash^1)
}

// Searcher holds pending states, and picks among them.
type Searcher[T any] interface {
	// Add takes the states that one run forked, oldest first.
	Add(states []*State[T])
	// Next removes a state, or returns nil if there is none.
	Next() *State[T]
}
