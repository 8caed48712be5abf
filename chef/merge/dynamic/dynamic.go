// Package dynamic merges states in the order of any search strategy (Kuznetsov, Kinder, Bucur and Candea, PLDI 2012).
//
// States wait at forks, and each remembers the keys that it had at its last few. One whose key is in another's history
// is likely to follow that one, so it is fast-forwarded: it runs ahead of the strategy's choice until it merges, or
// no longer matches.
//
// A state that trails by more than HistoryLength forks would re-execute the same code, as would each one behind it. So
// a share of the work goes to the states with the lowest input index, which merge with the others as they advance.
package dynamic

import (
	"context"
	"slices"

	"github.com/chef-symex/chef/chef/cost"
	"github.com/chef-symex/chef/chef/merge"
	"github.com/chef-symex/chef/cupa"
	"github.com/chef-symex/chef/hltree"
)

const (
	// HistoryLength is the length of a history, in blocks that end in a symbolic branch.
	HistoryLength = 8
	// The states with the lowest input index get 1/trailingShare of the work.
	trailingShare = 4
)

// Entry is a state as the strategy holds it.
type Entry struct {
	state   *merge.State // nil once it has run
	key     uint64       // as of when it began to wait
	history []uint64
	// forwardedCount counts the forks that it has passed since it was last picked.
	forwardedCount int
}

type pending = cupa.State[Entry]

// Search is a [merge.Search].
type Search struct {
	explorer    *merge.Explorer
	selector    *cupa.Selector[Entry]
	getProgress func() (found int, spent cost.Cost)
	count       int

	forward []*pending
	waiting map[uint64][]*merge.State // by key
	recent  map[uint64]int            // how often each key is in a history

	// byIndex holds the selector's states too, by input index.
	byIndex [][]*pending
	// isTrailingStep is set if the last state was selected from byIndex. credit is the remaining budget for such steps.
	isTrailingStep bool
	credit         cost.Cost
}

// New returns a search from first. getProgress returns the coverage that the selector is rewarded for, and the cost so
// far.
func New(e *merge.Explorer, first *merge.State, selector *cupa.Selector[Entry], getProgress func() (found int, spent cost.Cost)) *Search {
	return &Search{
		explorer: e, selector: selector, getProgress: getProgress, count: 1, forward: []*pending{{Value: Entry{state: first}}},
		waiting: map[uint64][]*merge.State{}, recent: map[uint64]int{},
	}
}

// Len implements merge.Search.
func (s *Search) Len() int { return s.count }

// Step implements merge.Search.
func (s *Search) Step(ctx context.Context) {
	picked := s.selectState()
	entry := picked.Value
	picked.Value = Entry{}
	s.remove(entry)
	foundBefore, workBefore := s.getProgress()
	s.add(entry, s.explorer.Fork(ctx, entry.state))
	found, work := s.getProgress()
	work -= workBefore
	if s.isTrailingStep {
		s.credit -= (trailingShare - 1) * work
	} else {
		s.credit += work
		s.selector.Update(cupa.Outcome[Entry]{State: picked, HasRun: true, Cost: work, IsNewPath: found > foundBefore})
	}
	const slack = 1 << 16
	if s.selector.CountHeld() > 2*s.selector.Len()+slack {
		s.selector.Add(s.selector.RemoveAll()...) // this frees the states that it has already returned
		for i := range s.byIndex {
			s.byIndex[i] = slices.DeleteFunc(s.byIndex[i], hasRun)
		}
	}
}

func hasRun(p *pending) bool { return p.Value.state == nil }

func (s *Search) selectState() (picked *pending) {
	if len(s.forward) > 0 {
		picked, s.forward = s.forward[0], s.forward[1:]
		return picked
	}
	for i := 0; i < len(s.byIndex) && s.credit > 0; i++ {
		for len(s.byIndex[i]) > 0 {
			picked, s.byIndex[i] = s.byIndex[i][0], s.byIndex[i][1:]
			if !hasRun(picked) {
				s.isTrailingStep = true
				return picked
			}
		}
	}
	for picked = s.selector.Next(); hasRun(picked); {
		picked = s.selector.Next()
	}
	s.isTrailingStep = false
	return picked
}

// add merges, fast-forwards or schedules each successor of parent.
func (s *Search) add(parent Entry, states []*merge.State) {
	history := append(slices.Clone(parent.history[max(len(parent.history)-HistoryLength+1, 0):]), parent.key)
	var scheduled []*pending
	for _, state := range states {
		solved := state.Tier == cupa.Normal
		if solved && s.explorer.MergeInto(s.waiting[state.Key], state) != nil {
			continue
		}
		p := &pending{
			Position: state.Position, Site: uint64(state.Site), PredicateHash: hltree.Mix(0, state.PredicateHash), InputIndex: uint16(state.InputIndex),
			Tier: state.Tier, Value: Entry{state: state, key: state.Key, history: history},
		}
		// A state whose key is in its own history is in a loop, and is not fast-forwarded.
		if solved && !s.isTrailingStep && parent.forwardedCount < HistoryLength && s.recent[state.Key] > 0 && !slices.Contains(history, state.Key) {
			p.Value.forwardedCount, s.forward = parent.forwardedCount+1, append(s.forward, p)
		} else {
			scheduled = append(scheduled, p)
			if solved {
				s.byIndex = append(s.byIndex, make([][]*pending, max(state.InputIndex+1-len(s.byIndex), 0))...)
				s.byIndex[state.InputIndex] = append(s.byIndex[state.InputIndex], p)
			}
		}
		s.count++
		if solved {
			s.waiting[state.Key] = append(s.waiting[state.Key], state)
		}
		for _, key := range history {
			s.recent[key]++
		}
	}
	s.selector.Add(scheduled...)
}

func (s *Search) remove(e Entry) {
	s.count--
	if others := slices.DeleteFunc(s.waiting[e.key], func(state *merge.State) bool { return state == e.state }); len(others) > 0 {
		s.waiting[e.key] = others
	} else {
		delete(s.waiting, e.key)
	}
	for _, key := range e.history {
		s.recent[key]--
		if s.recent[key] == 0 {
			delete(s.recent, key)
		}
	}
}
