package search

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/chef-symex/chef/chef/corpus"
	"github.com/chef-symex/chef/chef/cost"
)

// Stage is one kind of work. A worker gives turns to its stages so that their costs follow their weights. A stage gets
// its dependencies from its constructor, and they charge the worker's [meter].
type Stage interface {
	HasWork() bool
	// GetWeight is above zero. The weights of a worker's main stages add up to 1.
	GetWeight() float64
	// Run does a short piece of work.
	Run(context.Context) error
}

// stageGroup is a set of stages whose weight follows the coverage that they gain.
type stageGroup int

const (
	otherGroup stageGroup = iota
	symbolicGroup
	mutationGroup
	groupCount
)

// meter accumulates the cost of a worker's turn, and counts the runs that added coverage.
type meter struct {
	cost      cost.Cost
	gainCount int
}

// coverageClock records when a search has gained coverage, by the cost of all its workers. Goroutines may share it.
type coverageClock struct {
	total atomic.Int64
	// lastGain is the total at the last gain, and mostGains that by which all but the last sixteenth had come.
	lastGain, mostGains atomic.Int64

	lock      sync.Mutex
	gainCosts []int64
}

func (c *coverageClock) getTotal() cost.Cost { return cost.Cost(c.total.Load()) }

func (c *coverageClock) recordGain() {
	c.lock.Lock()
	defer c.lock.Unlock()
	c.gainCosts = append(c.gainCosts, c.total.Load())
	c.lastGain.Store(c.gainCosts[len(c.gainCosts)-1])
	c.mostGains.Store(c.gainCosts[len(c.gainCosts)-1-len(c.gainCosts)/16])
}

// hasPlateaued reports whether no coverage has come for over half of the search, and for at least minCost.
func (c *coverageClock) hasPlateaued(minCost cost.Cost) bool {
	return c.total.Load() > 2*c.lastGain.Load()+int64(minCost)
}

// getStaleness is 1 just after a gain at gainCost, and grows as that recedes.
func (c *coverageClock) getStaleness(gainCost int64) float64 {
	age := float64(c.total.Load()+1) / float64(gainCost+1)
	return age * age
}

// stageStats divides a worker's cost among its main stages.
type stageStats struct {
	params             *Params
	clock              *coverageClock
	corpus             *corpus.Corpus
	mutates, isProgram bool
	// gains and costs are by group. Both decay at each gain.
	gains, costs [groupCount]float64
}

func (s *stageStats) recordTurn(group stageGroup, turn meter) {
	s.clock.total.Add(int64(turn.cost))
	s.costs[group] += float64(turn.cost)
	for range turn.gainCount {
		for i := range s.gains {
			s.gains[i] *= s.params.GainDecay
			s.costs[i] *= s.params.GainDecay
		}
		s.gains[group]++
		s.clock.recordGain()
	}
}

// getPathWeight grows as gains recede, as new paths are then all that is left to find.
func (s *stageStats) getPathWeight() float64 {
	p := s.params
	getWeight := func(minWeight float64) float64 {
		return p.MaxPathWeight - (p.MaxPathWeight-minWeight)/s.clock.getStaleness(s.clock.mostGains.Load())
	}
	if !s.mutates {
		return 2 * getWeight(p.MinPathWeight)
	}
	weight := getWeight(p.MinMutatingPathWeight)
	if s.corpus.GetLongInputBytes() > 0 {
		return p.LongPathFactor * weight
	}
	return weight
}

// getWeight divides what pathStage leaves by how fast each group has gained recently. The older the last gain, the less
// the gains count.
func (s *stageStats) getWeight(group stageGroup) float64 {
	part := 0.5
	if !s.mutates {
		part = 1
	} else if s.params.AdaptWeights {
		prior := s.clock.getStaleness(s.clock.lastGain.Load())
		getRate := func(g stageGroup) float64 { return (s.gains[g] + prior) / (s.costs[g] + 1) }
		part = min(max(getRate(group)/(getRate(symbolicGroup)+getRate(mutationGroup)), s.params.MinWeight), 1-s.params.MinWeight)
	}
	if s.isProgram && group == mutationGroup {
		// A program's tree is often finite, so mutation gives way to it once no coverage comes.
		part /= min(s.clock.getStaleness(s.clock.lastGain.Load()), 1/(s.params.MinWeight*s.params.MinWeight))
	}
	return part * (1 - s.getPathWeight())
}

// getSoloWeight returns the weight that gives a stage which only one worker has a share of the cost of all.
func getSoloWeight(share float64, jobs int) float64 {
	const maxShare = 0.9
	share = min(share*float64(jobs), maxShare)
	return share / (1 - share)
}
