package cupa

import "github.com/chef-symex/chef/chef/cost"

// yield is the new paths and the cost of some states.
type yield struct{ paths, cost float64 }

// getCostPerPath is near the prior while there are few samples.
func (y yield) getCostPerPath(prior float64) float64 { return (y.cost + prior) / (y.paths + 1) }

func (y yield) plus(other yield) yield { return yield{y.paths + other.paths, y.cost + other.cost} }

// costModel learns what a new path costs, by where a state forked and by its visit bucket.
type costModel[T any] struct {
	Config
	medianCost    cost.Cost // of one state
	total, recent yield
	byBucket      [visitBucketCount]yield
	byKey         map[uint64]yield // by fork location, by that and bucket, and by branch outcome and bucket
}

func (b visitBucket) combineWith(key uint64) uint64 { return key + 1 + uint64(b) }

func (m *costModel[T]) getVisitBucket(state *State[T]) visitBucket {
	return m.History.getVisitBucket(getVisit(state, state.PredicateHash))
}

// estimateCost returns the expected cost for a new path from a state. Each class has the wider one as its prior.
func (m *costModel[T]) estimateCost(state *State[T]) float64 {
	bucket := m.getVisitBucket(state)
	estimate := m.byBucket[bucket].getCostPerPath(m.total.getCostPerPath(float64(m.medianCost)))
	estimate = m.byKey[bucket.combineWith(state.GetForkLocation())].getCostPerPath(estimate)
	return m.byKey[bucket.combineWith(state.GetBranchOutcome())].getCostPerPath(estimate)
}

// GetRecentCostPerPath returns the moving average of what a new path has cost.
func (m *costModel[T]) GetRecentCostPerPath() float64 {
	return m.recent.getCostPerPath(float64(m.medianCost))
}

// getYield is 1 for a fork location whose states have given new paths as cheaply as the mean, and falls towards 0.
func (m *costModel[T]) getYield(forkLocation uint64) float64 {
	if m.total.paths == 0 || !m.Params.WeighByYield {
		return 1
	}
	mean := m.total.cost / m.total.paths
	ratio := min(mean/m.byKey[forkLocation].getCostPerPath(mean), 1)
	return ratio * ratio
}

func (m *costModel[T]) learn(outcome Outcome[T]) {
	const maxKeys = 1 << 17 // a checksum may have a new predicate in each run
	if len(m.byKey) > maxKeys {
		clear(m.byKey)
	}
	state, sample := outcome.State, yield{cost: float64(outcome.Cost)}
	if outcome.IsNewPath {
		sample.paths = 1
	}
	bucket, window := m.getVisitBucket(state), float64(m.Params.AverageWindow)
	m.History.recordAttempt(getVisit(state, state.PredicateHash))
	m.total, m.byBucket[bucket] = m.total.plus(sample), m.byBucket[bucket].plus(sample)
	m.recent = m.recent.plus(yield{sample.paths - m.recent.paths/window, sample.cost - m.recent.cost/window})
	location := state.GetForkLocation()
	for _, key := range [...]uint64{location, bucket.combineWith(location), bucket.combineWith(state.GetBranchOutcome())} {
		m.byKey[key] = m.byKey[key].plus(sample)
	}
	step := m.medianCost / cost.Cost(m.Params.AverageWindow)
	if outcome.Cost > m.medianCost {
		m.medianCost += step + 1
	} else {
		m.medianCost -= step
	}
}
