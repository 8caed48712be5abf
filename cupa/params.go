package cupa

import "github.com/chef-symex/chef/chef/cost"

// Params holds the switches and the tuning values of state selection. docs/internals.md has the ablation of each switch.
type Params struct {
	// SearchNodes adds NodeSearcher to the strategy "mix".
	SearchNodes bool
	// WeighByYield selects fewer states at the fork locations that give few new paths for their cost.
	WeighByYield bool
	// PenalizeCostlyStates counts a costly state as several attempts.
	PenalizeCostlyStates bool
	// BoostTiersOnStall gives the later tiers StallBoost times their weight while no new path comes.
	BoostTiersOnStall bool
	// PruneSeedForks drops a seeded fork whose branch outcome is pending already.
	PruneSeedForks bool

	// The weights of the searchers of "mix".
	NoveltyWeight, NodeWeight float64
	// TierWeights is relative to 1 for the Normal tier. One state of a later tier can take seconds, so the tier waits
	// until the search has spent its TierDelays.
	TierWeights [tierCount]float64
	TierDelays  [tierCount]cost.Cost
	// StallThreshold is the cost without a new path after which the search has stalled.
	StallThreshold cost.Cost
	StallBoost     float64
	// Seeded forks are pruned once their outcome has MaxOutcomeStates pending, except the last KeptSeedForks of a seed.
	MaxOutcomeStates, KeptSeedForks int
	// ForkDecay is what each further fork at a site does to the weight of the earlier ones, in DistanceSearcher.
	ForkDecay float64
	// MinYield bounds the effect of WeighByYield on NoveltySearcher.
	MinYield       float64
	TournamentSize int
	// AverageWindow is the number of states in a moving average.
	AverageWindow int
}

// DefaultParams returns the tuned values, with every heuristic on.
func DefaultParams() Params {
	return Params{
		SearchNodes: true, WeighByYield: true, PenalizeCostlyStates: true, BoostTiersOnStall: true, PruneSeedForks: true,

		NoveltyWeight: 0.4, NodeWeight: 0.15,
		TierWeights:    [tierCount]float64{1, 0.05, 0.08, 0.05},
		TierDelays:     [tierCount]cost.Cost{0, 2 * cost.Second, cost.Second / 2, 30 * cost.Second},
		StallThreshold: 800 * cost.Millisecond, StallBoost: 10,
		MaxOutcomeStates: 3, KeptSeedForks: 3,
		ForkDecay: 0.75, MinYield: 1.0 / 16, TournamentSize: 8, AverageWindow: 64,
	}
}
