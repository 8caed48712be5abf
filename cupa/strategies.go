package cupa

import (
	"fmt"
	"slices"
	"strings"
)

// Names lists the strategies, the default first.
var Names = []string{mixName, "cupa", "cupa-coverage", "random", "dfs", "bfs"}

const mixName = "mix"

// CheckName returns an error if no strategy has the name.
func CheckName(name string) error {
	if !slices.Contains(Names, name) {
		return fmt.Errorf("unknown strategy %q: the strategies are %s", name, strings.Join(Names, ", "))
	}
	return nil
}

// weightedSearcher is one searcher of a strategy. It gets the states of its tier.
type weightedSearcher[T any] struct {
	Searcher[T]
	tier   Tier
	weight float64
	// skipsLowYield marks a searcher whose picks are rejected at fork locations that are unlikely to give a new path.
	skipsLowYield bool
}

// newBaseSearcher returns the searcher that a strategy has for each tier. It must return every state that it is given.
func (s *Selector[T]) newBaseSearcher() Searcher[T] {
	switch s.Strategy {
	case "cupa":
		return &NodeSearcher[T]{Random: s.Random}
	case "cupa-coverage":
		return &DistanceSearcher[T]{Config: s.Config}
	case "random":
		return &RandomSearcher[T]{Random: s.Random}
	case "dfs":
		return &DepthFirstSearcher[T]{}
	case "bfs":
		return &BreadthFirstSearcher[T]{}
	}
	return &NoveltySearcher[T]{Config: s.Config, GetYield: s.getYield}
}

// newSearchers returns the base searcher of each tier, in order, and then those that "mix" adds to the Normal tier.
func (s *Selector[T]) newSearchers() (searchers []weightedSearcher[T]) {
	p := s.Params
	for tier := range tierCount {
		searchers = append(searchers, weightedSearcher[T]{Searcher: s.newBaseSearcher(), tier: tier, weight: p.TierWeights[tier]})
	}
	if s.Strategy != mixName {
		return searchers
	}
	searchers[Normal].weight = p.NoveltyWeight
	if p.SearchNodes {
		searchers = append(searchers, weightedSearcher[T]{Searcher: &NodeSearcher[T]{Random: s.Random}, weight: p.NodeWeight, skipsLowYield: true})
	}
	return searchers
}
