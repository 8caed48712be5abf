package hltree_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/chef-symex/chef/hltree"
)

// The oracle is the definition: below a node are the logs that share its prefix, and it ends where they first differ.
func TestBranches_MatchLogs(t *testing.T) {
	for seed := range uint64(300) {
		random := rand.New(rand.NewPCG(seed, 0))
		var tree hltree.Branches
		var logs [][]uint64
		for range 1 + random.IntN(60) {
			var log []uint64
			if len(logs) > 0 {
				other := logs[random.IntN(len(logs))]
				log = slices.Clone(other[:random.IntN(len(other)+1)])
			}
			for range random.IntN(8) {
				log = append(log, 1+random.Uint64N(2+seed%5))
			}
			isNew := !slices.ContainsFunc(logs, func(other []uint64) bool { return slices.Equal(log, other) })
			if tree.Add(log, len(logs)) != isNew {
				t.Fatalf("seed %d: Add(%v) is not %v", seed, log, isNew)
			} else if isNew {
				logs = append(logs, log)
			}
		}

		var check func(n *hltree.Node, start int, below [][]uint64)
		check = func(n *hltree.Node, start int, below [][]uint64) {
			getEvent := func(log []uint64, i int) uint64 { return append(slices.Clone(log), 0)[i] }
			end := start
			for end < len(below[0]) && !slices.ContainsFunc(below, func(log []uint64) bool { return getEvent(log, end) != below[0][end] }) {
				end++
			}
			var first, last hltree.PC
			if end > start {
				first, last = hltree.PC(below[0][start]), hltree.PC(below[0][end-1])
			}
			if n.Paths != len(below) || n.GetDepth() != end || n.First != first || n.Last != last || !slices.Equal(logs[n.Label], below[0]) {
				t.Fatalf("seed %d: the node from %d of %v is %+v", seed, start, below, n)
			}
			byNextPC := map[uint64][][]uint64{}
			for _, log := range below {
				byNextPC[getEvent(log, end)] = append(byNextPC[getEvent(log, end)], log)
			}
			if len(below) == 1 {
				clear(byNextPC)
			}
			if len(n.Children) != len(byNextPC) {
				t.Fatalf("seed %d: %d children for %v", seed, len(n.Children), below)
			}
			for _, child := range n.Children {
				check(child, end, byNextPC[uint64(child.First)])
			}
		}
		check(tree.Root, 0, logs)
	}
}
