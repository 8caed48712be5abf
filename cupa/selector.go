package cupa

import (
	"math/rand/v2"

	"github.com/chef-symex/chef/chef/cost"
	"github.com/chef-symex/chef/hltree"
)

// Config is what a selector and its searchers depend on.
type Config struct {
	// Strategy is one of [Names].
	Strategy string
	Params   *Params
	Random   *rand.Rand
	History  *History
	// GetDistances returns the present result of [hltree.Graph.Distances].
	GetDistances func() map[hltree.PC]int
}

// Selector holds the pending states of one worker, and shares the cost among the searchers of a strategy. Take a state
// with Next or NextCheapest, run it, and pass what came of it to Update.
type Selector[T any] struct {
	costModel[T]
	searchers []weightedSearcher[T]
	scheduler cost.Scheduler
	minCost   *MinCostSearcher[T] // has the Normal tier too; nil unless the strategy is "mix"
	// held has the pending states, and those taken that some searcher may still list.
	held         []*State[T]
	pendingCount int
	// pendingByOutcome counts, by the hash of a branch outcome, the states that were added and not found infeasible.
	pendingByOutcome [1 << 16]uint32

	// lastState is what Next last returned. lastSearcher returned it.
	lastState        *State[T]
	lastSearcher     int
	costSinceNewPath cost.Cost
}

// NewSelector returns a selector with no states.
func NewSelector[T any](config Config) *Selector[T] {
	const initialMedianCost = 4000
	s := &Selector[T]{costModel: costModel[T]{Config: config, medianCost: initialMedianCost, byKey: map[uint64]yield{}}}
	s.resetSearchers()
	for _, searcher := range s.searchers {
		s.scheduler = append(s.scheduler, float64(s.Params.TierDelays[searcher.tier]))
	}
	return s
}

func (s *Selector[T]) resetSearchers() {
	s.searchers, s.held, s.pendingCount = s.newSearchers(), nil, 0
	if s.Strategy == mixName {
		s.minCost = &MinCostSearcher[T]{Random: s.Random, EstimateCost: s.estimateCost}
	}
}

// Len returns the number of pending states.
func (s *Selector[T]) Len() int { return s.pendingCount }

// IsStalled reports whether the states have given no new path for Params.StallThreshold.
func (s *Selector[T]) IsStalled() bool { return s.costSinceNewPath > s.Params.StallThreshold }

func (s *Selector[T]) getPendingByOutcome(state *State[T]) *uint32 {
	return &s.pendingByOutcome[state.GetBranchOutcome()%uint64(len(s.pendingByOutcome))]
}

// Add takes states, oldest first.
func (s *Selector[T]) Add(states ...*State[T]) {
	var tiers [tierCount][]*State[T]
	for _, state := range states {
		*s.getPendingByOutcome(state)++
		s.History.markCovered(state.getSiblingOutcome())
		s.History.recordOutcome(getVisit(state, state.PredicateHash^1))
		state.isTaken, tiers[state.Tier] = false, append(tiers[state.Tier], state)
	}
	for _, searcher := range s.searchers {
		searcher.Add(tiers[searcher.tier])
	}
	if s.minCost != nil {
		s.minCost.Add(tiers[Normal])
	}
	s.pendingCount, s.held = s.pendingCount+len(states), append(s.held, states...)
}

func (s *Selector[T]) markTaken(state *State[T]) *State[T] {
	if state != nil {
		state.isTaken = true
		s.pendingCount--
	}
	return state
}

// HasCheapest reports whether NextCheapest may return a state.
func (s *Selector[T]) HasCheapest() bool { return s.minCost != nil && s.minCost.nonEmpty != 0 }

// NextCheapest removes the state that is likeliest to give a new path for its cost. It returns nil if the strategy has
// no estimate, or the Normal tier is empty.
func (s *Selector[T]) NextCheapest() *State[T] {
	if s.minCost == nil {
		return nil
	}
	return s.markTaken(s.minCost.Next())
}

// Next removes a state, or returns nil if there is none.
func (s *Selector[T]) Next() (state *State[T]) {
	if s.pendingCount > 0 {
		s.lastSearcher = s.scheduler.Pick(func(index int) bool {
			state = s.askSearcher(s.searchers[index])
			return state != nil
		})
	}
	s.lastState = s.markTaken(state)
	return state
}

// askSearcher returns a searcher's next pending state, or nil. A base searcher still holds those that it skips.
func (s *Selector[T]) askSearcher(searcher weightedSearcher[T]) *State[T] {
	for {
		state := searcher.Next()
		if state == nil || !state.isTaken && (!searcher.skipsLowYield || s.Random.Float64() <= s.getYield(state.GetForkLocation())) {
			return state
		}
	}
}
