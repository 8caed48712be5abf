package search

import (
	"context"
	"math"
	"slices"

	"github.com/chef-symex/chef/chef/guest"
	"github.com/chef-symex/chef/chef/input"
	"github.com/chef-symex/chef/chef/mutate"
)

// countStage tries each count of one repeated part in turn, once the search has stalled. A loop's count is concrete on
// every path, so a test for one exact count gives the solver no condition, and growthStage's doublings skip it.
type countStage struct {
	mutation   *mutationStage
	repetition mutate.Repetition
	// count is the next to try, and endCount the first that is left out.
	count, endCount int
}

// HasWork leaves short sequences to the other stages, which reach each of their counts.
func (s *countStage) HasWork() bool {
	f, v := s.mutation.fuzzer, s.mutation.evaluator
	isLong := func(field input.Field) bool { return field.Capacity > input.MinSlotCount }
	return v.clock.hasPlateaued(v.params.CountPlateauCost) && slices.ContainsFunc(f.runner.GetTape().Fields, isLong) &&
		f.pool.CountParents() > 0 && s.mutation.HasWork()
}

// GetWeight reaches CountWeight once the search has taken 16 times the cost of its last gain.
func (s *countStage) GetWeight() float64 {
	const fullStaleness = 16 * 16
	v := s.mutation.evaluator
	return v.params.CountWeight * math.Sqrt(min(v.clock.getStaleness(v.clock.lastGain.Load())/fullStaleness, 1))
}

func (s *countStage) Run(ctx context.Context) error {
	v := s.mutation.evaluator
	if s.count >= s.endCount {
		s.pickRepetition()
	}
	firstCount := s.count
	for end := v.meter.cost + v.params.SliceCost/10; s.count < s.endCount && v.meter.cost < end && ctx.Err() == nil; s.count++ {
		if outcome, _ := s.mutation.tryMutant(ctx, s.repetition.Apply(s.count)); outcome.Status >= guest.OutOfSteps {
			s.endCount = 0
		}
	}
	v.mutationCount.Add(int64(s.count - firstCount))
	return nil
}

// pickRepetition doubles the range of counts while a fair coin says so.
func (s *countStage) pickRepetition() {
	f, v := s.mutation.fuzzer, s.mutation.evaluator
	v.meter.cost += v.params.SliceCost / 400 // so that a test with nothing to repeat takes few turns
	repetition, ok := f.mutator.PickCountedRepetition()
	if !ok {
		return
	}
	s.repetition, s.count, s.endCount = repetition, repetition.FirstCount, 2*input.MinSlotCount
	for s.endCount < v.params.MaxEnumeratedCount && f.random.IntN(2) == 0 {
		s.endCount *= 2
	}
	s.endCount = min(s.endCount, repetition.MaxCount+1)
}
