package cupa

import (
	"slices"

	"github.com/chef-symex/chef/chef/cost"
)

// Outcome is what came of resuming a state.
type Outcome[T any] struct {
	State *State[T]
	// HasRun and IsInfeasible are both false if the solver gave up.
	HasRun, IsInfeasible bool
	// IsSeed reports that the state was a whole input, and no fork.
	IsSeed    bool
	IsNewPath bool
	Cost      cost.Cost
	// Successors are the states that replace State, oldest first.
	Successors []*State[T]
}

// Update learns from an outcome, and adds its successors. It may drop some if the state is seeded.
func (s *Selector[T]) Update(o Outcome[T]) {
	if o.HasRun {
		s.History.markCovered(o.State.GetBranchOutcome())
	} else if count := s.getPendingByOutcome(o.State); o.IsInfeasible && *count > 0 {
		*count-- // the outcome is still worth trying on other paths
	}
	if o.State.IsSeeded && s.Params.PruneSeedForks {
		o.Successors = s.pruneSeedForks(o)
	}
	s.Add(o.Successors...)
	s.chargeSearcher(o)
	if novelty, ok := s.searchers[o.State.Tier].Searcher.(*NoveltySearcher[T]); ok && !o.IsNewPath && s.Params.PenalizeCostlyStates {
		novelty.penalize(o.State, o.Cost, s.medianCost)
	}
	s.learn(o)
}

// pruneSeedForks drops seeded forks. The tree from the root has the same inputs, so a second copy pays only for an
// outcome that is not pending yet, or at a node that nothing has tried. The last forks of a seed stay too: they are
// behind whatever the seed has passed.
func (s *Selector[T]) pruneSeedForks(o Outcome[T]) []*State[T] {
	prunable := len(o.Successors)
	if o.IsSeed {
		prunable = max(0, prunable-s.Params.KeptSeedForks)
	}
	kept := slices.DeleteFunc(slices.Clone(o.Successors[:prunable]), func(fork *State[T]) bool {
		isPending := int(*s.getPendingByOutcome(fork)) >= s.Params.MaxOutcomeStates
		return isPending && (!o.IsNewPath || fork.Tier != Normal || s.getVisitBucket(fork) != 0)
	})
	return append(kept, o.Successors[prunable:]...)
}

// chargeSearcher charges the searcher that picked the state. Once the Normal tier has stalled, the way on is probably
// in the later ones, so their delays end and their weights rise.
func (s *Selector[T]) chargeSearcher(o Outcome[T]) {
	wasStalled := s.IsStalled()
	s.costSinceNewPath += o.Cost
	if o.IsNewPath {
		s.costSinceNewPath = 0
	}
	if o.State == s.lastState {
		searcher := s.searchers[s.lastSearcher]
		if searcher.tier != Normal && wasStalled && s.Params.BoostTiersOnStall {
			searcher.weight *= s.Params.StallBoost
		}
		s.scheduler.Charge(s.lastSearcher, o.Cost, searcher.weight)
	}
	if !wasStalled && s.IsStalled() && s.Params.BoostTiersOnStall {
		for i, searcher := range s.searchers {
			s.scheduler[i] = min(s.scheduler[i], s.scheduler[Normal]+float64(s.Params.StallThreshold)*float64(searcher.tier))
		}
	}
}
