package search

import (
	"context"
	"slices"

	"github.com/chef-symex/chef/chef/cost"
	"github.com/chef-symex/chef/chef/guest"
	"github.com/chef-symex/chef/chef/input"
)

// generationStage runs inputs whose values are chosen at random as the guest draws them. One such input varies every part
// of a structured value, where a mutant or a solved state varies one, and misaligns the draws after a changed alternative.
type generationStage struct {
	mutation *mutationStage
	*generationProgress
}

// generationProgress is what a worker's generationStage has done.
type generationProgress struct {
	// isStructured reports that some run has drawn a value with parts. Mutation serves strings and numbers better.
	isStructured bool
	// spent is the stage's cost, and lastGain that at its last new coverage.
	spent, lastGain cost.Cost
	// rejected is what the last run drew, if the test rejected it.
	rejected input.Sample
}

func (s *generationStage) HasWork() bool {
	s.isStructured = s.isStructured || len(s.mutation.fuzzer.runner.GetTape().Spans) > 0
	return s.isStructured && s.mutation.HasWork()
}

func (s *generationStage) GetWeight() float64 {
	params := s.mutation.evaluator.params
	recency := float64(s.lastGain+params.SliceCost) / float64(s.spent+params.SliceCost)
	return params.GenerationWeight * recency * recency
}

func (s *generationStage) Run(ctx context.Context) error {
	f, v := s.mutation.fuzzer, s.mutation.evaluator
	for tape := v.runner.GetTape(); v.meter.cost < v.params.SliceCost/10 && ctx.Err() == nil; {
		var prefix input.Input
		prefix, tape.NextGenerator = f.mutator.PrepareGeneration(s.rejected)
		run := v.evaluateInput(ctx, prefix, max(v.params.MaxTimeoutSteps, f.timeouts.getStepTimeout()), false)
		if s.rejected = (input.Sample{}); run.Status == guest.Rejected {
			s.rejected = tape.CopySample()
		}
		if run.addedCoverage {
			in := slices.Clone(tape.Drawn)
			s.mutation.addSeed(in, getFirstWindow(in, v.params.WindowSize))
		}
		v.mutationCount.Add(1)
	}
	if s.spent += v.meter.cost; v.meter.gainCount > 0 {
		s.lastGain = s.spent
	}
	return nil
}
