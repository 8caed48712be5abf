package cupa_test

import (
	"slices"
	"testing"

	"github.com/chef-symex/chef/chef/cost"
	"github.com/chef-symex/chef/cupa"
)

// countPicks runs 1,000 states, and counts those for which isCounted returns true.
func countPicks(s *cupa.Selector[int], getOutcome func(*state) (cost.Cost, bool), isCounted func(*state) bool) (count int) {
	for range 1000 {
		next := s.Next()
		spent, isNewPath := getOutcome(next)
		finishState(s, next, spent, isNewPath)
		if isCounted(next) {
			count++
		}
	}
	return count
}

// expectChange requires a switch to multiply the result of measure by at least minRatio.
func expectChange(t *testing.T, getSwitch func(*cupa.Params) *bool, minRatio float64, measure func(*cupa.Selector[int]) int) {
	t.Helper()
	with, without := newConfig("mix", newRandom()), newConfig("mix", newRandom())
	*getSwitch(without.Params) = false
	on, off := measure(cupa.NewSelector[int](with)), measure(cupa.NewSelector[int](without))
	if float64(on) < minRatio*float64(off) || on == 0 {
		t.Errorf("the result is %d with the switch on, and %d with it off", on, off)
	}
}

func TestWeighByYield_FavoursTheLocationThatGivesPaths(t *testing.T) {
	expectChange(t, func(p *cupa.Params) *bool { return &p.WeighByYield }, 1.5, func(s *cupa.Selector[int]) int {
		s.Add(slices.Concat(newForks(1000, 1, 1), newForks(1000, 2, 7))...)
		isProductive := func(s *state) bool { return s.Site == 1 }
		return countPicks(s, func(s *state) (cost.Cost, bool) { return 4000, isProductive(s) }, isProductive)
	})
}

func TestPenalizeCostlyStates_FavoursTheCheapLocation(t *testing.T) {
	expectChange(t, func(p *cupa.Params) *bool { return &p.PenalizeCostlyStates }, 1.3, func(s *cupa.Selector[int]) int {
		s.Add(slices.Concat(newForks(1000, 1, 1), newForks(1000, 2, 100))...)
		return countPicks(s, func(s *state) (cost.Cost, bool) { return cost.Cost(1000 * s.Site), false }, func(s *state) bool { return s.Site == 1 })
	})
}

func TestSearchNodes_ReachesNodesWhoseOutcomeIsCommon(t *testing.T) {
	expectChange(t, func(p *cupa.Params) *bool { return &p.SearchNodes }, 2, func(s *cupa.Selector[int]) int {
		s.Add(newForks(10_000, 1, 1)...)
		for node := range uint64(500) {
			s.Add(&state{Path: 2 + node, PC: 1, Site: 1})
		}
		return countPicks(s, func(*state) (cost.Cost, bool) { return 4000, true }, func(s *state) bool { return s.Path > 1 })
	})
}

func TestBoostTiersOnStall_RunsHardStatesOnceNoPathComes(t *testing.T) {
	expectChange(t, func(p *cupa.Params) *bool { return &p.BoostTiersOnStall }, 3, func(s *cupa.Selector[int]) int {
		states := newForks(2000, 1, 1)
		for _, fork := range states[:1000] {
			fork.Tier = cupa.Hard
		}
		s.Add(states...)
		return countPicks(s, func(*state) (cost.Cost, bool) { return 10 * cost.Millisecond, false }, func(s *state) bool { return s.Tier == cupa.Hard })
	})
}

func TestPruneSeedForks_DropsForksWhoseOutcomeIsPending(t *testing.T) {
	expectChange(t, func(p *cupa.Params) *bool { return &p.PruneSeedForks }, 10, func(s *cupa.Selector[int]) (droppedCount int) {
		s.Add(newForks(10, 1, 1)...)
		s.Update(cupa.Outcome[int]{State: &state{IsSeeded: true}, HasRun: true, IsSeed: true, Successors: newForks(100, 1, 1)})
		return 110 - s.Len()
	})
}
