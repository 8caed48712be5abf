package search

import (
	"context"
	"slices"

	"github.com/chef-symex/chef/chef/explore"
	"github.com/chef-symex/chef/chef/input"
	"github.com/chef-symex/chef/cupa"
	"github.com/chef-symex/chef/hltree"
)

// samplingStage runs mutants on the VM although they added nothing. A branch that one input cannot flip, another with
// the same bytecode may: one with more digits in a number, or with a separator elsewhere.
type samplingStage struct {
	explorer *explorer
	sampler  *sampler
	weights  *stageStats
}

// sampler picks the mutants to sample.
type sampler struct {
	// best is the best recent mutant: one of a new shape, whose path and rarest edge have been sampled least. bestPath is
	// nil if there is none.
	best       input.Input
	bestPath   *pathStats
	bestShape  uint64
	bestWindow explore.Window
	// bestEdges are its edges, and bestScore is what offerMutant has ranked it by.
	bestEdges []uint16
	bestScore uint32
	// sampleCounts counts the samples that have taken each edge.
	sampleCounts [1 << 16]uint32
	// shapes has a bit for each sample's path and steps, which identify its low-level path well enough.
	shapes [1 << 14]uint64
}

// pathStats describes the mutants with the same features.
type pathStats struct {
	runCount uint32
	// samplePenalty grows with each sample, and faster with those that lead nowhere.
	samplePenalty uint32
	maxSteps      int64
	// needsRepair reports that a sample has failed a checksum. What such mutants do shows only on the VM.
	needsRepair bool
}

func (s *sampler) getShapeBit(shape uint64) (word *uint64, bit uint64) {
	return &s.shapes[shape>>50], 1 << (shape >> 44 % 64)
}

// offerMutant makes the last mutant the next sample, if it is better than the best so far, and reports whether it is.
func (s *sampler) offerMutant(tape *input.Tape, path *pathStats, edges []uint16, featureHash uint64, steps int64) bool {
	if s.bestPath != nil && path.samplePenalty >= s.bestScore || len(tape.Drawn) > explore.MaxSeedValues {
		return false
	}
	score := path.samplePenalty + s.getLeastSampleCount(edges)
	if s.bestPath != nil && score >= s.bestScore {
		return false
	}
	shape := hltree.Mix(hltree.Mix(featureHash, uint64(steps)), uint64(path.samplePenalty>>9))
	if path.needsRepair {
		shape = hltree.Mix(shape, uint64(path.runCount))
	}
	if word, bit := s.getShapeBit(shape); *word&bit != 0 {
		return false
	}
	s.best, s.bestPath, s.bestShape = append(s.best[:0], tape.Drawn...), path, shape
	s.bestEdges, s.bestScore = append(s.bestEdges[:0], edges...), score
	return true
}

// recordEdges counts a sample of the best mutant for each of its edges.
func (s *sampler) recordEdges() {
	for _, edge := range s.bestEdges {
		s.sampleCounts[edge]++
	}
}

// getLeastSampleCount returns how many samples have taken the least sampled of some edges, or zero if there are none.
func (s *sampler) getLeastSampleCount(edges []uint16) uint32 {
	if len(edges) == 0 {
		return 0
	}
	least := s.sampleCounts[edges[0]]
	for _, edge := range edges {
		least = min(least, s.sampleCounts[edge])
	}
	return least
}

// getSamplingPart returns the part of symbolic execution's weight that goes to sampling.
func getSamplingPart(e *explorer) float64 {
	switch {
	case e.options.NoMutate || !e.params.SampleMutants:
		return 0
	case e.isStalled():
		return e.params.StalledSamplingWeight
	}
	return e.params.SamplingWeight
}

func (s *samplingStage) HasWork() bool {
	return s.sampler.bestPath != nil
}

func (s *samplingStage) GetWeight() float64 {
	return s.weights.getWeight(symbolicGroup) * getSamplingPart(s.explorer)
}

func (s *samplingStage) Run(ctx context.Context) error {
	const declinedPenalty, fruitlessPenalty = 64, 8
	e, sampler := s.explorer, s.sampler
	word, bit := sampler.getShapeBit(sampler.bestShape)
	*word |= bit
	if *word == ^uint64(0) {
		*word = 0
	}
	path, sample := sampler.bestPath, slices.Clone(sampler.best)
	sampler.bestPath = nil
	state := explore.NewSampleState(sample, sampler.bestWindow)
	if e.params.SampleRareEdges {
		sampler.recordEdges()
		if e.clock.getStaleness(e.clock.mostGains.Load()) >= e.params.RareEdgeStaleness {
			state.Value.ExtraTokenCount = e.params.MaxSeedTokens
		}
	}
	step := e.resume(ctx, state)
	isUncovered := func(fork *explore.State) bool { return !e.round.branchHistory.IsCovered(fork.GetBranchOutcome()) }
	path.needsRepair = path.needsRepair || step.HasRepaired
	switch {
	case step.HasRepaired && step.isNewPath:
	case step.Verdict == explore.Declined:
		path.samplePenalty += declinedPenalty
	case slices.ContainsFunc(step.successors, isUncovered) && step.successors[len(step.successors)-1].Tier == cupa.Normal:
		path.samplePenalty++
	default:
		path.samplePenalty += fruitlessPenalty
	}
	return nil
}
