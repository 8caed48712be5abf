package triage

import (
	"context"
	"math/rand/v2"

	"github.com/chef-symex/chef/chef/cost"
	"github.com/chef-symex/chef/chef/explore"
	"github.com/chef-symex/chef/chef/guest"
	"github.com/chef-symex/chef/cupa"
)

// The bounds of one simulation.
const (
	simulationBudget     = cost.Second
	firstPathFactor      = 4
	simulationCacheBytes = 16 << 20
)

// Simulate explores a call whose only symbolic data are the results of unmodeled operations, and reports whether it
// fails for all of them, and for some as expected. Another failure counts for neither side, as a parser fails on most
// contents of a simulated file.
//
// A search that does not end proves nothing, unless it has drawn only random numbers. The sandbox's own are then a result
// that any machine may give, so it is enough that all which were tried fail as expected.
//
// onSteps, if set, gets the steps of each path.
func Simulate(ctx context.Context, call explore.Call, expected guest.Outcome, maxSteps int64, onSteps func(int64)) (alwaysFails bool, err error) {
	random := rand.New(rand.NewPCG(0, 0))
	executor, err := explore.New(explore.Target{Call: call}, random, simulationCacheBytes)
	if err != nil {
		return false, err
	}
	params := cupa.DefaultParams()
	states := &cupa.NoveltySearcher[explore.Pending]{Params: &params, Random: random}
	var hasRecurred, needsProof, hasUndecidedState bool
	state, budget := explore.NewRootState(), simulationBudget
	for state != nil && budget > 0 {
		run := executor.Resume(ctx, state, maxSteps)
		if state.Site == 0 { // the first path may have lazy work of any length, which the others repeat in part
			budget += firstPathFactor * run.Cost
		}
		budget -= run.Cost
		if onSteps != nil {
			onSteps(run.Steps)
		}
		needsProof = needsProof || run.Unmodeled != "" && run.Unmodeled != guest.RandomNumber
		states.Add(run.Forks)
		switch {
		case run.Verdict == explore.Cancelled:
			return false, ctx.Err()
		case run.Verdict != explore.Ran:
			hasUndecidedState = hasUndecidedState || run.Verdict != explore.Infeasible
		case run.Limit != "", run.Status == guest.Passed, run.Status == guest.Rejected, run.Status == guest.Unsupported:
			return false, nil
		case run.Status == expected.Status && (run.Status != guest.Failed || run.Key == expected.Key):
			hasRecurred = true
		default:
			needsProof = true
		}
		state = states.Next()
	}
	return hasRecurred && (state == nil && !hasUndecidedState || !needsProof), nil
}
