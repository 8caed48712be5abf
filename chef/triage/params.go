package triage

import "github.com/chef-symex/chef/chef/cost"

// Params holds the tuning values of triage.
type Params struct {
	// MaxAttempts is how many inputs of one failure are tried until one is confirmed.
	MaxAttempts int
	// MaxLimitAttempts is how many more are tried while each fails only on a limit, as the next may fail without it.
	MaxLimitAttempts int
	// ShrinkBudget is for the first failures. It halves after every ShrinkHalfLife of them, down to MinShrinkBudget, so
	// that a package with dozens leaves time for the search.
	ShrinkBudget, MinShrinkBudget cost.Cost
	ShrinkHalfLife                int
	// LazyWorkSteps is the most that a run from the clean state is expected to spend on imports and caches.
	LazyWorkSteps int64
	// DetectLazyWork checks whether a hang candidate that passes is quick as a second call. The search then goes on from there.
	DetectLazyWork bool
	// A hang candidate must pass 1/HangProbeFraction of the step limit before it is shrunk and confirmed.
	HangProbeFraction int64
	// MaxSequenceLength bounds the calls of a finding. A failure that needs more is a limit.
	MaxSequenceLength int
	// HashSeedCount is how many seeds are tried on a failure that the VM found under another order.
	HashSeedCount uint32
}

// DefaultParams returns the tuned values.
func DefaultParams() Params {
	return Params{
		MaxAttempts: 4, MaxLimitAttempts: 256, ShrinkBudget: cost.Second, MinShrinkBudget: 50 * cost.Millisecond, ShrinkHalfLife: 4,
		LazyWorkSteps: 100_000_000, HangProbeFraction: 32, MaxSequenceLength: 128, HashSeedCount: 12, DetectLazyWork: true,
	}
}
