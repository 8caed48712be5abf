package search

import (
	"context"

	"github.com/chef-symex/chef/chef/cost"
	"github.com/chef-symex/chef/chef/explore"
)

// coverageStage runs the states that the strategy selects.
type coverageStage struct {
	explorer *explorer
	weights  *stageStats
	// optimisticCosts has what optimistic solving has cost at each fork location, and under zero at all.
	optimisticCosts map[uint64]cost.Cost
}

func newCoverageStage(e *explorer, weights *stageStats) *coverageStage {
	return &coverageStage{e, weights, map[uint64]cost.Cost{}}
}

func (s *coverageStage) HasWork() bool { return s.explorer.hasStates() }

func (s *coverageStage) GetWeight() float64 {
	return s.weights.getWeight(symbolicGroup) * (1 - getSamplingPart(s.explorer))
}

func (s *coverageStage) Run(ctx context.Context) error {
	e := s.explorer
	var state *explore.State
	if len(e.initial) > 0 {
		state, e.initial = e.initial[0], e.initial[1:]
	} else {
		state = e.selector.Next()
	}
	step := e.resume(ctx, state)
	if step.Verdict == explore.Infeasible && step.wasUncovered && e.params.SolveOptimistically && e.isStalled() {
		s.solveOptimistically(ctx, state.GetForkLocation(), step.pending)
	}
	e.donateState()
	return nil
}

// solveOptimistically follows an input that takes a branch with no regard to how the path reached it, as QSYM does.
func (s *coverageStage) solveOptimistically(ctx context.Context, location uint64, pending explore.Pending) {
	const maxLocations = 5 // whose budgets all of them together may take
	e := s.explorer
	budget := cost.Cost(e.params.OptimisticShare * float64(e.clock.getTotal()) / float64(e.memory.jobs))
	if s.optimisticCosts[location] > budget || s.optimisticCosts[0] > maxLocations*budget {
		return
	}
	before := e.meter.cost
	in, spent := e.executor.SolveOptimistically(pending)
	e.meter.cost += spent
	if in != nil {
		e.resume(ctx, explore.NewSeedState(in))
	}
	s.optimisticCosts[location] += e.meter.cost - before
	s.optimisticCosts[0] += e.meter.cost - before
}

// pathStage runs the states that are expected to give a new path at the lowest cost.
type pathStage struct {
	explorer *explorer
	weights  *stageStats
}

func (s *pathStage) HasWork() bool { return s.explorer.selector.HasCheapest() }

func (s *pathStage) GetWeight() float64 { return s.weights.getPathWeight() }

func (s *pathStage) Run(ctx context.Context) error {
	if state := s.explorer.selector.NextCheapest(); state != nil {
		s.explorer.resume(ctx, state)
		s.explorer.donateState()
	}
	return nil
}
