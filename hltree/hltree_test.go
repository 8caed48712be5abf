package hltree_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/chef-symex/chef/hltree"
)

func generateLog(random *rand.Rand, instructions uint64) []uint64 {
	log := make([]uint64, random.IntN(12))
	for i := range log {
		log[i] = (1 + random.Uint64N(instructions)) << 8
	}
	return log
}

func TestTree_CountsDistinctLogsUnderAnyBatching(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	var tree hltree.Tree
	seen := map[string]bool{}
	for range 100_000 {
		log := generateLog(random, 3)
		cut := random.IntN(len(log) + 1)
		end := hltree.Position{}.After(log[:cut]).After(log[cut:])
		if len(log) > 0 && end.PC != hltree.PC(log[len(log)-1]) {
			t.Fatalf("%x ends at %x", log, end.PC)
		}
		if key := fmt.Sprint(log); tree.Complete(end) == seen[key] {
			t.Fatalf("%x was seen before: %v", log, seen[key])
		} else {
			seen[key] = true
		}
	}
	if tree.CountPaths() != len(seen) {
		t.Errorf("got %d paths, expected %d", tree.CountPaths(), len(seen))
	}
}

func TestFilterAndGraph_AddEachEdgeOnce(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 0))
	var filter hltree.Filter
	var graph hltree.Graph
	seen := map[hltree.Edge]bool{}
	for range 3000 {
		log, from := generateLog(random, 60), hltree.PC(random.Uint64N(3)<<8)
		actual := filter.Append(nil, from, log)
		var all, newEdges []hltree.Edge
		for _, to := range log {
			e := hltree.Edge{From: from, To: hltree.PC(to)}
			if !seen[e] {
				newEdges = append(newEdges, e)
			}
			all, seen[e], from = append(all, e), true, e.To
		}
		if added := graph.Add(all); !slices.Equal(actual, newEdges) || added != len(newEdges) || graph.CountEdges() != len(seen) {
			t.Fatalf("%x gave %x, expected %x; the graph has %d edges of %d, and grew: %v", log, actual, newEdges, graph.CountEdges(), len(seen), added)
		}
	}
}

func TestFilter_ForgetRemovesOnlyGivenEdges(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 0))
	var filter hltree.Filter
	filter.Forget([]hltree.Edge{{From: 1, To: 2}})
	seen := map[hltree.Edge]bool{}
	for range 100_000 {
		e := hltree.Edge{From: hltree.PC(random.IntN(40)), To: hltree.PC(random.IntN(37))}
		if random.IntN(3) == 0 {
			filter.Forget([]hltree.Edge{e})
			seen[e] = false
		} else if isNew := len(filter.Append(nil, e.From, []uint64{uint64(e.To)})) > 0; isNew == seen[e] {
			t.Fatalf("%v is new: %v", e, isNew)
		} else {
			seen[e] = true
		}
	}
}

const plain, jump, call = 1, 2, 3

func makePC(offset, opcode uint64) hltree.PC { return hltree.PC(offset<<8 | opcode) }

func addPath(g *hltree.Graph, path ...hltree.PC) {
	for i := 1; i < len(path); i++ {
		g.Add([]hltree.Edge{{From: path[i-1], To: path[i]}})
	}
}

func TestComputeDistances_TargetsPartiallyCoveredBranches(t *testing.T) {
	entry, first, body, second, exit, early := makePC(1, plain), makePC(2, jump), makePC(3, plain), makePC(4, jump), makePC(5, plain), makePC(6, plain)
	var g hltree.Graph
	expect := func(expected map[hltree.PC]int) {
		t.Helper()
		if actual := g.ComputeDistances(); !maps.Equal(actual, expected) {
			t.Errorf("got %v, expected %v", actual, expected)
		}
	}
	addPath(&g, entry, first, body, second, exit)
	expect(nil) // no opcode is known to branch yet
	addPath(&g, first, early)
	expect(map[hltree.PC]int{second: 1, body: 2, first: 3, entry: 4})
	addPath(&g, second, body)
	expect(nil)
}

func TestComputeDistances_IgnoresCallsAndExceptions(t *testing.T) {
	var g hltree.Graph
	addPath(&g, makePC(100, call), makePC(1<<30, plain))
	addPath(&g, makePC(100, call), makePC(1<<40, plain))
	addPath(&g, makePC(101, call), makePC(1<<30, plain))
	for i := range uint64(40) {
		addPath(&g, makePC(i, plain), makePC(i+1, plain))
	}
	addPath(&g, makePC(3, plain), makePC(30, plain))
	if actual := g.ComputeDistances(); len(actual) > 0 {
		t.Errorf("got %v", actual)
	}
}
