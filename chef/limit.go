package chef

import (
	"cmp"
	"context"
	"strconv"

	"github.com/chef-symex/chef/chef/guest"
	"github.com/chef-symex/chef/chef/native"
	"github.com/chef-symex/chef/chef/triage"
)

// A run that depended on something which differs on the user's machine may fail there or not. This file decides it by
// varying that thing.

// limitChecks holds the results of findLimit so far.
type limitChecks struct {
	// limits has the limit of each failure by its identity and its case. Another input may fail without that limit.
	limits map[[2]string]string
	// findings has, by identity, the fewest earlier calls with which a bug was found to be real. It is not checked again,
	// except on a shorter sequence, which would replace that finding.
	findings map[string]int
}

func newLimitChecks() limitChecks { return limitChecks{map[[2]string]string{}, map[string]int{}} }

// findLimit returns why a failure may not occur on a stock interpreter, or "" if it does. outcome is that of its run.
func (r *Runner) findLimit(ctx context.Context, f *Finding, outcome guest.Outcome) (string, error) {
	identity := triage.Identify(f)
	key := [2]string{identity, f.GetKey()}
	if limit, isKnown := r.limitChecks.limits[key]; isKnown {
		return limit, nil
	}
	if callCount, isKnown := r.limitChecks.findings[identity]; isKnown && callCount <= len(f.EarlierCalls) {
		return "", nil
	}
	outcome.Add(r.suite.loadObservations)
	if outcome.OmittedFile != "" { // no simulation has its content
		return outcome.OmittedFile, nil
	}
	limit, err := r.checkObservations(ctx, f, outcome.Observations)
	switch {
	case err != nil || ctx.Err() != nil:
	case limit == "":
		r.limitChecks.findings[identity] = len(f.EarlierCalls)
	default:
		r.limitChecks.limits[key] = limit
	}
	return limit, err
}

// checkObservations varies each thing that a failure's run has depended on, and names one that the failure needs.
func (r *Runner) checkObservations(ctx context.Context, f *Finding, observed guest.Observations) (limit string, err error) {
	// These runs depend on the real time, so they are not charged to a search, which must repeat.
	onSteps := r.instance.OnSteps
	defer func() { r.instance.OnSteps = onSteps }()
	r.instance.OnSteps = nil
	defer r.pauseTrace()()
	if observed.Orders&(guest.AddressOrder|guest.ListingOrder) != 0 && !r.failsUnderOtherSeeds(ctx, f) {
		if observed.Orders&guest.ListingOrder != 0 {
			return "the order of a directory's entries", nil
		}
		return "the addresses of objects", nil
	}
	if observed.Orders&guest.StackDepth != 0 && !r.failsAtOtherDepths(ctx, f) {
		return "the depth of the stack below the test", nil
	}
	if observed.Unmodeled == "" && !observed.ReadClock && !observed.ReadFileTime {
		return "", nil
	}
	fails, err := r.failsInSimulation(ctx, f, onSteps)
	if fails {
		return "", err
	}
	return cmp.Or(observed.Unmodeled, guest.Clock), err
}

// getRecheckSteps returns the step limit under which a failure is run again. A hang has been confirmed already.
func (r *Runner) getRecheckSteps(f *Finding) int64 {
	const hangFraction = 16
	if f.Kind == KindHang {
		return r.maxSteps / hangFraction
	}
	return r.maxSteps
}

// recheck runs the case of a failure from another snapshot, and reports whether it fails alike.
func (r *Runner) recheck(ctx context.Context, snapshot *native.Snapshot, f *Finding) (isAlike bool, answer response) {
	answer, _ = r.sendCase(ctx, snapshot, f.Case, "call", r.getRecheckSteps(f))
	again := r.getFailure(ctx, answer)
	if again == nil || again.Limit != "" {
		return false, answer
	}
	return again.Kind == KindHang && f.Kind == KindHang || triage.Identify(again) == triage.Identify(f), answer
}

// failsUnderOtherSeeds varies the hash seed, which the guest mixes into the hash of an address, and the host into the
// order of a listing. It is false for a sequence: each call has other addresses, so under most seeds one fails by chance.
func (r *Runner) failsUnderOtherSeeds(ctx context.Context, f *Finding) bool {
	const seedCount = 8
	if len(f.EarlierCalls) > 0 {
		return false
	}
	for offset := range uint32(seedCount) {
		snapshot, err := r.suite.getSnapshot(ctx, variant{hashSeed: f.GetHashSeed() + 1 + offset})
		if err != nil {
			return false
		}
		if isAlike, _ := r.recheck(ctx, snapshot, f); !isAlike {
			return false
		}
	}
	return true
}

// failsAtOtherDepths reports whether a case that met the recursion limit fails, in any way, with more frames below it.
// Those decide which call of a cycle meets the limit, and the code may catch the error of some calls.
func (r *Runner) failsAtOtherDepths(ctx context.Context, f *Finding) bool {
	const consecutiveCount, runnerDepth = 16, 48
	snapshot, err := r.suite.getSnapshot(ctx, variant{hashSeed: f.GetHashSeed()})
	if err != nil {
		return false
	}
	for depth := runnerDepth - consecutiveCount; depth < runnerDepth; depth++ {
		r.instance.Restore(snapshot)
		if configureGuest(ctx, r.instance, configurationRequest{verb: "depth", args: []string{strconv.Itoa(depth)}}) != nil {
			return false
		}
		answer, _ := r.continueCase(ctx, f.Case, "call", r.getRecheckSteps(f))
		if again := r.getFailure(ctx, answer); again == nil || again.Limit != "" {
			return false
		}
	}
	return true
}
