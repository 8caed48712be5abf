package merge

import (
	"slices"

	"github.com/chef-symex/chef/chef/vm"
	"github.com/chef-symex/chef/hltree"
)

// The estimator predicts the cost of merging on a variable, but not the number of values that the variable will have.
// A counter that is tested once, at the end, is hot, and without a bound each of its values would be a separate state
// that repeats every query up to that test. So each hot variable is charged for the queries that states repeat because
// they differ in it, and is demoted to cold once the charge exceeds a budget.
//
// A pointer or a [HotAddress] is never demoted: the next access would fork on it again, under a harder path condition.

const (
	// maxRepeatedQueries is the budget of one variable.
	maxRepeatedQueries = 256
	// maxMemoryCounters is the most words of untracked memory in which two states may differ for those to be charged.
	// More suggest a buffer.
	maxMemoryCounters = 4
	// maxLastHotValues bounds the entries of demotionPolicy.lastHotValues.
	maxLastHotValues = 1 << 12
)

// variableID is a hash that identifies a demotable variable. Zero is no variable.
type variableID uint64

func getVariableID(f vm.Frame, v Variable) variableID {
	return variableID(hltree.Mix(hltree.Mix(uint64(f.Function), uint64(v.Slot)), uint64(v.Offset)<<8|uint64(v.Size)))
}

// demotionPolicy counts the queries that each hot variable has caused to be repeated.
type demotionPolicy struct {
	repeatedQueries map[variableID]int
	// lastHotValues holds the hot values of the last state that paused, by the hash of its frames and its values that
	// are not demotable.
	lastHotValues map[uint64][]hotValue
}

func newDemotionPolicy() *demotionPolicy {
	return &demotionPolicy{repeatedQueries: map[variableID]int{}, lastHotValues: map[uint64][]hotValue{}}
}

func (p *demotionPolicy) isDemoted(id variableID) bool {
	return p.repeatedQueries[id] > maxRepeatedQueries
}

// chargeHotVariables charges the queries of s, which has just paused, to each demotable variable in which it differs
// from the last state with the same baseKey.
func (p *demotionPolicy) chargeHotVariables(s *State) {
	if !slices.ContainsFunc(s.hot, func(h hotValue) bool { return h.id != 0 }) {
		return
	}
	last := p.lastHotValues[s.baseKey]
	for i, h := range last[:min(len(last), len(s.hot))] {
		if h.id != 0 && h.conflictsWith(s.hot[i]) {
			p.repeatedQueries[h.id] += s.recentQueryCount
		}
	}
	if len(p.lastHotValues) >= maxLastHotValues {
		clear(p.lastHotValues)
	}
	p.lastHotValues[s.baseKey] = append(last[:0], s.hot...)
}

// chargeMemoryCounters charges queryCount to each of counters, the only differences that prevent a merge, and reports
// whether all of them were already demoted.
func (p *demotionPolicy) chargeMemoryCounters(counters []vm.Difference, queryCount int) (areDemoted bool) {
	areDemoted = true
	for _, d := range counters {
		if id := variableID(d.Address); !p.isDemoted(id) {
			p.repeatedQueries[id] += queryCount
			areDemoted = false
		}
	}
	return areDemoted
}

// isMemoryCounter reports whether a difference that isMergeable rejects can be demoted: both its values are too small
// for a pointer or a word of text.
func (e *Explorer) isMemoryCounter(d vm.Difference) bool {
	return e.demotion != nil && max(e.Pool.Node(d.Current).High, e.Pool.Node(d.Other).High) < minPointer
}
