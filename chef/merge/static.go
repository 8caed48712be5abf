package merge

import (
	"context"
	"slices"

	"github.com/chef-symex/chef/chef/vm"
	"github.com/chef-symex/chef/cupa"
)

// Search is an order in which to run and merge the states of an explorer.
type Search interface {
	// Len counts the states that have yet to end.
	Len() int
	// Step runs some of them for a while.
	Step(context.Context)
}

// Static always runs the states that come first in topological order, so that all that can reach a join are there
// before any goes on.
type Static struct {
	explorer *Explorer
	// joins holds the states that wait at each location, in reverse topological order.
	joins [][]*State
	// unsolved holds the states that wait for the solver, until nothing else is left.
	unsolved []*State
	count    int
}

// NewStatic returns a search from one state.
func NewStatic(e *Explorer, first *State) *Static {
	return &Static{explorer: e, joins: [][]*State{{first}}, count: 1}
}

// Len implements Search.
func (s *Static) Len() int { return s.count }

// Step implements Search.
func (s *Static) Step(ctx context.Context) { s.run(ctx, s.popMergedGroup()) }

// popMergedGroup removes the first states, and merges them.
func (s *Static) popMergedGroup() (group []*State) {
	if last := len(s.joins) - 1; last >= 0 {
		group, s.joins = s.joins[last], s.joins[:last]
	} else {
		group, s.unsolved = []*State{s.unsolved[0]}, s.unsolved[1:]
	}
	s.count -= len(group)
	return s.explorer.mergeAll(group)
}

func (s *Static) run(ctx context.Context, group []*State) {
	var horizon []vm.Frame
	if len(s.joins) > 0 {
		horizon = s.joins[len(s.joins)-1][0].frames
	}
	for _, state := range s.explorer.advance(ctx, group, horizon) {
		s.count++
		if state.Tier != cupa.Normal {
			s.unsolved = append(s.unsolved, state)
			continue
		}
		i, found := slices.BinarySearchFunc(s.joins, state, func(waiting []*State, state *State) int {
			return compareLocations(state.frames, waiting[0].frames)
		})
		if !found {
			s.joins = slices.Insert(s.joins, i, nil)
		}
		s.joins[i] = append(s.joins[i], state)
	}
}
