package cupa_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/chef-symex/chef/chef/cost"
	"github.com/chef-symex/chef/cupa"
	"github.com/chef-symex/chef/hltree"
)

type state = cupa.State[int]

func newRandom() *rand.Rand { return rand.New(rand.NewPCG(1, 0)) }

func getDistances() map[hltree.PC]int { return map[hltree.PC]int{1: 1, 2: 4} }

func newConfig(strategy string, random *rand.Rand) cupa.Config {
	return cupa.Config{Strategy: strategy, Params: new(cupa.DefaultParams()), Random: random, History: &cupa.History{}, GetDistances: getDistances}
}

func newSelector(strategy string, random *rand.Rand) *cupa.Selector[int] {
	return cupa.NewSelector[int](newConfig(strategy, random))
}

func finishState(s *cupa.Selector[int], taken *state, spent cost.Cost, isNewPath bool) {
	s.Update(cupa.Outcome[int]{State: taken, HasRun: true, Cost: spent, IsNewPath: isNewPath})
}

func evictStates(s *cupa.Selector[int], maxCount int) []*state {
	kept, evicted := cupa.Evict(s.RemoveAll(), maxCount)
	s.Add(kept...)
	return evicted
}

// newForks returns n states of one node and one site, numbered from zero.
func newForks(n int, node, site uint64) (states []*state) {
	for i := range n {
		states = append(states, &state{Path: node, PC: hltree.PC(node), Site: site, Value: i})
	}
	return states
}

func expectShare(t *testing.T, expected float64, isHit func() bool) {
	t.Helper()
	const picks = 2000
	hits := 0.0
	for range picks {
		if isHit() {
			hits++
		}
	}
	if got := hits / picks; math.Abs(got-expected) > 4*math.Sqrt(expected*(1-expected)/picks) {
		t.Errorf("the share is %.3f, expected %.3f", got, expected)
	}
}

func TestAForkBombGetsTheShareOfOneClass(t *testing.T) {
	const bomb = 7
	random := newRandom()
	for name, c := range map[string]struct {
		searcher cupa.Searcher[int]
		others   []*state
		expected float64
	}{
		"among nodes":         {&cupa.NodeSearcher[int]{Random: random}, slices.Concat(newForks(1, 2, 0), newForks(1, 3, 0), newForks(1, 4, 0)), 1.0 / 4},
		"among sites":         {&cupa.NodeSearcher[int]{Random: random}, slices.Concat(newForks(1, 1, 0), newForks(1, 1, 1), newForks(1, 2, 0)), 1.0 / 6},
		"by distance":         {&cupa.DistanceSearcher[int]{Config: newConfig("", random)}, newForks(1, 2, 0), 1 / (1 + 1.0/4)},
		"among outcomes":      {&cupa.NoveltySearcher[int]{Config: newConfig("", random)}, newForks(1, 2, 0), 1.0 / 2},
		"but not at baseline": {&cupa.RandomSearcher[int]{Random: random}, newForks(10, 2, 0), 0.99},
	} {
		t.Run(name, func(t *testing.T) {
			c.searcher.Add(append(newForks(990, 1, bomb), c.others...))
			expectShare(t, c.expected, func() bool {
				s := c.searcher.Next()
				c.searcher.Add([]*state{s})
				return s.Site == bomb
			})
		})
	}
}

func TestDistanceSearcherFavoursTheNewestForkOfASite(t *testing.T) {
	config := newConfig("", newRandom())
	expectShare(t, 1/(1+0.75+0.75*0.75), func() bool {
		c := cupa.DistanceSearcher[int]{Config: config}
		c.Add(newForks(3, 1, 0))
		return c.Next().Value == 2
	})
}

func TestTheBaselinesKeepTheirOrder(t *testing.T) {
	for name, expected := range map[string][]int{"dfs": {2, 1, 0}, "bfs": {0, 1, 2}} {
		s := newSelector(name, nil)
		s.Add(newForks(3, 1, 1)...)
		if got := []int{s.Next().Value, s.Next().Value, s.Next().Value}; !slices.Equal(got, expected) {
			t.Errorf("%s gave %v", name, got)
		}
	}
}

func TestEveryStateComesOutExactlyOnce(t *testing.T) {
	for _, name := range cupa.Names {
		t.Run(name, func(t *testing.T) {
			random := newRandom()
			s, pending := newSelector(name, random), map[*state]bool{}
			remove := func(taken *state) {
				if !pending[taken] {
					t.Fatalf("%+v is not pending, and %d states are", taken, len(pending))
				}
				delete(pending, taken)
			}
			for round := 0; round < 5000 || len(pending) > 0; round++ {
				if round < 5000 && random.IntN(3) == 0 {
					states := newForks(random.IntN(9), random.Uint64N(20), random.Uint64N(3))
					for _, fork := range states {
						fork.PredicateHash, fork.Tier, pending[fork] = random.Uint64N(4), cupa.Tier(max(random.IntN(8)-4, 0)), true
					}
					s.Add(states...)
				}
				if random.IntN(500) == 0 {
					keep := random.IntN(len(pending) + 2)
					expected := min(keep, len(pending))
					for _, dropped := range evictStates(s, keep) {
						remove(dropped)
					}
					if len(pending) != expected {
						t.Fatalf("Evict kept %d states, expected %d", len(pending), expected)
					}
				}
				if len(pending) > 0 {
					var next *state
					if random.IntN(4) == 0 {
						next = s.NextCheapest()
					}
					if next == nil {
						next = s.Next()
					}
					remove(next)
					finishState(s, next, cost.Cost(random.Int64N(1000)), next.Site == 0)
				}
				if s.Len() != len(pending) {
					t.Fatalf("Len is %d, expected %d", s.Len(), len(pending))
				}
			}
			if extra := s.Next(); extra != nil {
				t.Errorf("%+v is left", extra)
			}
		})
	}
}

func TestLaterTiersGetASmallShareAndAreEvictedFirst(t *testing.T) {
	for _, name := range cupa.Names {
		t.Run(name, func(t *testing.T) {
			s, states := newSelector(name, newRandom()), newForks(12_000, 1, 1)
			for _, fork := range states {
				fork.Tier = cupa.Tier(fork.Value % 4)
			}
			s.Add(states...)
			var taken, kept [cupa.Hardest + 1]int
			for range 1000 {
				next := s.Next()
				finishState(s, next, 10_000_000, true)
				taken[next.Tier]++
			}
			evictStates(s, 1000)
			for next := s.Next(); next != nil; next = s.Next() {
				kept[next.Tier]++
			}
			if taken[cupa.Normal] < 700 || slices.Min(taken[:]) < 5 || kept[cupa.Normal] < 700 {
				t.Errorf("by tier, it took %v and then kept %v", taken, kept)
			}
		})
	}
}

func TestAnUnknownStrategyIsRefusedWithTheKnownOnes(t *testing.T) {
	if err := cupa.CheckName("best"); err == nil || !strings.Contains(err.Error(), `"best"`) || !strings.Contains(err.Error(), "cupa-coverage") {
		t.Errorf("got %v", err)
	}
}

// countNewPaths runs some states, of which the first at each node gives a new path.
func countNewPaths(s *cupa.Selector[int], tried map[uint64]bool, runs int) (paths int) {
	for range runs {
		next := s.NextCheapest()
		finishState(s, next, 1000, !tried[next.Path])
		if !tried[next.Path] {
			tried[next.Path], paths = true, paths+1
		}
	}
	return paths
}

func TestASelectorAvoidsTheNodesThatAnotherHasTried(t *testing.T) {
	const nodes, runs = 4000, 2000
	countSecondPaths := func(first, second *cupa.History) (paths int) {
		config, tried := newConfig("mix", newRandom()), map[uint64]bool{}
		for _, config.History = range []*cupa.History{first, second} {
			s := cupa.NewSelector[int](config)
			for node := range uint64(nodes) {
				states := newForks(4, node, 1)
				for _, fork := range states {
					fork.PC = 1
				}
				s.Add(states...)
			}
			paths = countNewPaths(s, tried, runs)
		}
		return paths
	}
	history := &cupa.History{}
	if shared, apart := countSecondPaths(history, history), countSecondPaths(&cupa.History{}, &cupa.History{}); 10*shared < 12*apart {
		t.Errorf("it found %d paths with a shared history, and %d with its own", shared, apart)
	}
}

func TestANodeIsWorthAnotherTryWithMoreRemainingInput(t *testing.T) {
	const nodes, given = 2000, -5
	s := newSelector("mix", newRandom())
	preferredCount := 0
	for node := uint64(0); node < nodes; node += 2 {
		finishState(s, &state{Path: node, RemainingInput: given}, 1000, true)
		finishState(s, &state{Path: node + 1, RemainingInput: given}, 1000, true)
		s.Add(&state{Path: node, RemainingInput: given - 1}, &state{Path: node + 1, RemainingInput: given + 1})
		next := s.NextCheapest()
		finishState(s, next, 1000, next.RemainingInput > given)
		if next.RemainingInput > given {
			preferredCount++
		}
	}
	if preferredCount < nodes/2*9/10 {
		t.Errorf("%d of %d states had more remaining input than the run before them", preferredCount, nodes/2)
	}
}

func TestMinCostSearcherEstimatesAgainBeforeItPicks(t *testing.T) {
	costs := []float64{100, 1000, 10}
	searcher := cupa.MinCostSearcher[int]{Random: newRandom(), EstimateCost: func(s *state) float64 { return costs[s.Value] }}
	searcher.Add(newForks(len(costs), 1, 1))
	costs[2] = 10_000
	var got []int
	for next := searcher.Next(); next != nil; next = searcher.Next() {
		got = append(got, next.Value)
	}
	if !slices.Equal(got, []int{0, 1, 2}) {
		t.Errorf("it took %v", got)
	}
}
