package cupa

import (
	"math/rand/v2"
	"slices"

	"github.com/chef-symex/chef/hltree"
)

// DistanceSearcher is the paper's searcher for the most coverage. It picks a bytecode instruction with weight 1/d,
// where d is its distance to a branch that has gone only one way, and then a state by fork weight.
type DistanceSearcher[T any] struct {
	Config
	instructions classes[hltree.PC, []weightedState[T]]
}

type weightedState[T any] struct {
	state  *State[T]
	weight float64
}

// Add implements [Searcher]. The last fork of a loop has the most weight, as it leaves the loop on another path.
func (d *DistanceSearcher[T]) Add(states []*State[T]) {
	weight := 1.0
	for i, state := range slices.Backward(states) {
		weight *= d.Params.ForkDecay
		if i == len(states)-1 || states[i+1].Site != state.Site || states[i+1].Path != state.Path {
			weight = 1
		}
		members := d.instructions.getMembers(state.PC)
		*members = append(*members, weightedState[T]{state, weight})
	}
}

// Next implements [Searcher].
func (d *DistanceSearcher[T]) Next() *State[T] {
	list := d.instructions.list
	if len(list) == 0 {
		return nil
	}
	distances := d.GetDistances()
	classIndex := pickWeighted(d.Random, len(list), func(i int) float64 {
		const unreachableDistance = 1000
		if distance := distances[list[i].key]; distance > 0 {
			return 1 / float64(distance)
		}
		return 1.0 / unreachableDistance
	})
	members := list[classIndex].members
	memberIndex := pickWeighted(d.Random, len(members), func(i int) float64 { return members[i].weight })
	return removeMember(&d.instructions, classIndex, memberIndex).state
}

// pickWeighted returns an index below count, by weights of at most 1. Rejection sampling needs no running totals.
// If nearly all weights are tiny, it returns the heaviest index that it sampled.
func pickWeighted(random *rand.Rand, count int, getWeight func(int) float64) (heaviest int) {
	const maxSamples = 256
	for range maxSamples {
		index := random.IntN(count)
		weight := getWeight(index)
		if count == 1 || random.Float64() < weight {
			return index
		}
		if weight > getWeight(heaviest) {
			heaviest = index
		}
	}
	return heaviest
}
