package cupa

import (
	"math/rand/v2"
	"slices"
)

// NodeSearcher is the paper's searcher for the most high-level paths: uniform over the nodes of the execution tree,
// then over the native sites that forked there, then over states.
type NodeSearcher[T any] struct {
	Random *rand.Rand
	nodes  classes[uint64, [][]*State[T]]
}

// Add implements [Searcher].
func (n *NodeSearcher[T]) Add(states []*State[T]) {
	for _, state := range states {
		sites := n.nodes.getMembers(state.Path)
		index := slices.IndexFunc(*sites, func(site []*State[T]) bool { return site[0].Site == state.Site })
		if index < 0 {
			index, *sites = len(*sites), append(*sites, nil)
		}
		(*sites)[index] = append((*sites)[index], state)
	}
}

// Next implements [Searcher].
func (n *NodeSearcher[T]) Next() *State[T] {
	if len(n.nodes.list) == 0 {
		return nil
	}
	nodeIndex := n.Random.IntN(len(n.nodes.list))
	sites := n.nodes.list[nodeIndex].members
	siteIndex := n.Random.IntN(len(sites))
	state := swapRemove(&sites[siteIndex], n.Random.IntN(len(sites[siteIndex])))
	if len(sites[siteIndex]) == 0 {
		removeMember(&n.nodes, nodeIndex, siteIndex)
	}
	return state
}
