package merge

import (
	"slices"

	"github.com/chef-symex/chef/chef/expr"
	"github.com/chef-symex/chef/chef/vm"
)

// Merge makes s the union of s and other if they wait at the same location and are mergeable, and reports whether it
// did.
func (e *Explorer) Merge(s, other *State) bool {
	if compareLocations(s.frames, other.frames) != 0 || s.drawHash != other.drawHash || !areHotValuesCompatible(s.hot, other.hot) {
		return false
	}
	m := e.Machine
	m.Restore(s.machine)
	differences, ok := e.findDifferences(s, other)
	if !ok {
		return false
	}
	e.generalize(differences, s, other)
	inS := buildSelector(e.Pool, s.branch, other.branch)
	for _, d := range differences {
		m.WriteMergedValue(d, e.Pool.Ite(inS, d.Current, d.Other))
	}
	if m.Host() != other.machine.Host() || s.output != other.output {
		s.output = &output{selector: inS, before: s.output.appendStreams(m.Host()), otherwise: other.output.appendStreams(other.machine.Host())}
		cleared := m.Host().Clone()
		cleared.ClearOutput()
		m.SetHost(cleared)
	}
	m.AdvanceSteps(other.machine)
	s.branch, s.lastActiveAt = e.unionBranches(s.branch, other.branch), m.Steps()
	e.updateCheckpoint(s)
	e.computeKey(s)
	e.MergeCount++
	return true
}

// findDifferences returns the values in which s, which the machine must hold, differs from other. ok is false if one of
// them prevents a merge.
func (e *Explorer) findDifferences(s, other *State) (differences []vm.Difference, ok bool) {
	var ignored expr.Span
	dead := e.getDeadStack(s.frames)
	if e.region != nil {
		ignored = dead
	}
	var counters []vm.Difference
	ok = e.Machine.VisitDifferences(other.machine, s.frames, ignored, func(d vm.Difference) bool {
		differences = append(differences, d)
		if e.isMergeable(d, dead) {
			return true
		}
		counters = append(counters, d)
		return len(counters) <= maxMemoryCounters && e.isMemoryCounter(d)
	})
	if ok && len(counters) > 0 {
		ok = e.demotion.chargeMemoryCounters(counters, min(s.recentQueryCount, other.recentQueryCount))
	}
	return differences, ok
}

// generalize removes spurious differences: where one state's path condition reduces the other's expression to the
// constant that the first holds, the expression stands for both.
func (e *Explorer) generalize(differences []vm.Difference, here, there *State) {
	var loaded *State
	replaceConstant := func(s *State, own *expr.ID, other expr.ID) {
		if e.isConcrete(*own) && !e.isConcrete(other) {
			if loaded != s {
				e.Solver.Load(s.branch.condition)
			}
			loaded = s
			if e.Solver.Refine(other) == *own {
				*own = other
			}
		}
	}
	for i := range differences {
		replaceConstant(here, &differences[i].Current, differences[i].Other)
	}
	for i := range differences {
		replaceConstant(there, &differences[i].Other, differences[i].Current)
	}
}

func (c *Core) isConcrete(id expr.ID) bool { return c.Pool.Node(id).Op == expr.Const }

// mergeAll merges as many states of group as possible, and returns the rest. Siblings go first, as their union needs no
// constraint.
func (e *Explorer) mergeAll(group []*State) []*State {
	if len(group) == 1 {
		return group
	}
	byBranch := make(map[*branch]*State, len(group))
	for _, s := range group {
		for sibling := s.branch.sibling; byBranch[sibling] != nil && e.Merge(s, byBranch[sibling]); sibling = s.branch.sibling {
			delete(byBranch, sibling)
		}
		byBranch[s.branch] = s
	}
	group = slices.DeleteFunc(group, func(s *State) bool { return byBranch[s.branch] != s })
	slices.SortStableFunc(group, func(a, b *State) int { return b.branch.depth - a.branch.depth })
	var merged []*State
	byKey := map[uint64][]*State{}
	for _, s := range group {
		// A value that is symbolic in only one of two states gives them different keys.
		mergesDespiteKey := func(other *State) bool { return other.Key != s.Key && e.Merge(other, s) }
		if e.MergeInto(byKey[s.Key], s) == nil && !slices.ContainsFunc(getLastCandidates(merged), mergesDespiteKey) {
			merged, byKey[s.Key] = append(merged, s), append(byKey[s.Key], s)
		}
	}
	return merged
}

// MergeInto merges s into one of the last few states of others, and returns that state or nil.
func (e *Explorer) MergeInto(others []*State, s *State) *State {
	for _, other := range slices.Backward(getLastCandidates(others)) {
		if e.Merge(other, s) {
			return other
		}
	}
	return nil
}

// getLastCandidates bounds the attempts to merge one state, which would be quadratic among many that cannot be merged.
func getLastCandidates(states []*State) []*State {
	const maxAttempts = 8
	return states[max(len(states)-maxAttempts, 0):]
}
