// Package campaign shares one budget of time and memory among many tests.
//
// Each test gets a first slice as soon as it is loaded. The rest of the time goes to the tests that are still gaining
// coverage, as in HypoFuzz. One search runs at a time, on all workers. The others are suspended: they hold no caches,
// and their snapshots are on disk.
package campaign

import (
	"cmp"
	"context"
	"iter"
	"slices"
	"time"

	"github.com/chef-symex/chef/chef/native"
	"github.com/chef-symex/chef/chef/result"
	"github.com/chef-symex/chef/chef/search"
	"github.com/chef-symex/chef/chef/target"
	"github.com/chef-symex/chef/hltree"
)

// Test is one search of a campaign.
type Test struct {
	Target target.Target
	// Options.Time bounds the sum of the test's slices, unless it is zero.
	Options search.Options
	// Weight, unless it is zero, is the fraction of the time that the test gets while no test gains coverage. The tests with
	// a weight look for the same failures in one file's code, so an edge counts most for the first that covers it.
	Weight float64
	// OnEnd gets the result, or a fault in Chef.
	OnEnd func(*result.Result, error)
}

// Options steer a campaign.
type Options struct {
	// Time runs from Start. Triage may take [search.GetGracePeriod] longer.
	Start time.Time
	Time  time.Duration
	// Pages takes the snapshots of the suspended tests.
	Pages *native.PageStore
	// EstimateRemaining returns about how many tests have yet to be taken from the sequence.
	EstimateRemaining func() int
	// ShouldStop ends the campaign early, after a finding.
	ShouldStop func() bool
}

const (
	// Confirming hangs between slices, and the replay of one test's saved cases, each take up to 1/hangFraction of the time.
	hangFraction = 5
	// The pending states of all suspended tests take up to 1/stateFraction of the memory.
	stateFraction = 8
)

type campaign struct {
	Options
	// timed ends at the deadline.
	timed context.Context
	// entries holds the tests that have started and not ended, and active the one that is not suspended, or nil.
	entries  []*entry
	active   *entry
	hangTime time.Duration
	// firstSliceTime is what the first slices of startedCount tests have taken.
	startedCount   int
	firstSliceTime time.Duration
	// sharedEdges has those of all tests with a weight.
	sharedEdges hltree.Graph
}

type entry struct {
	Test
	search    *search.Search
	usage     Usage
	edgeCount int
}

// Run takes tests from a sequence, which may load them as it goes, and calls OnEnd for each. If ctx ends, the tests that
// have started end with what they have found.
func Run(ctx context.Context, tests iter.Seq[Test], options Options) {
	timed, cancel := context.WithDeadline(ctx, options.Start.Add(options.Time))
	defer cancel()
	c := &campaign{Options: options, timed: timed}
	for test := range tests {
		c.startTest(ctx, test)
	}
	for len(c.entries) > 0 && timed.Err() == nil && !c.ShouldStop() {
		e := c.selectEntry()
		if c.active != e {
			c.suspendActive(ctx)
		}
		c.runSlice(ctx, e, GetSliceLength(e.usage.Elapsed, c.getRemaining()), true)
	}
	if c.active != nil {
		c.endTest(ctx, c.active, nil)
	}
	for len(c.entries) > 0 {
		c.endTest(ctx, c.entries[0], nil)
	}
}

func (c *campaign) selectEntry() *entry {
	return slices.MaxFunc(c.entries, func(a, b *entry) int { return cmp.Compare(a.usage.GetPriority(), b.usage.GetPriority()) })
}

func (c *campaign) getRemaining() time.Duration { return time.Until(c.Start.Add(c.Time)) }

// startTest replays a test's saved cases, and runs its first slice.
func (c *campaign) startTest(ctx context.Context, test Test) {
	test.Options.Time = min(cmp.Or(test.Options.Time, c.Time), c.Time)
	test.Options.DefersHangs = true
	replayCtx, cancel := context.WithTimeout(c.timed, c.Time/hangFraction)
	defer cancel()
	s, err := search.New(replayCtx, test.Target, test.Options)
	if err != nil {
		test.OnEnd(nil, err)
		return
	}
	e := &entry{Test: test, search: s, usage: Usage{Weight: test.Weight}}
	c.entries = append(c.entries, e)
	if c.timed.Err() != nil {
		c.endTest(ctx, e, nil)
		return
	}
	for timePerTest, isRunning := c.getTimePerTest(), true; isRunning && e.usage.NeedsFirstSlice() && c.timed.Err() == nil; {
		isRunning = c.runSlice(ctx, e, e.usage.GetFirstSliceLength(timePerTest, c.Time), false)
	}
	c.startedCount, c.firstSliceTime = c.startedCount+1, c.firstSliceTime+e.usage.Elapsed
	c.suspendActive(ctx) // before the next file loads
}

// getTimePerTest leaves time for the tests still to come, which take as long to load as those so far.
func (c *campaign) getTimePerTest() time.Duration {
	overhead := (time.Since(c.Start) - c.firstSliceTime) / time.Duration(c.startedCount+1)
	unstartedCount := c.EstimateRemaining() + 1
	return min(c.getRemaining()/time.Duration(unstartedCount), c.Time/time.Duration(c.startedCount+unstartedCount)) - overhead
}

// runSlice advances a test, and ends it if its search is over. It reports whether the test goes on.
func (c *campaign) runSlice(ctx context.Context, e *entry, length time.Duration, confirmsHangs bool) bool {
	c.active = e
	sliceCtx, cancel := context.WithTimeout(c.timed, e.Options.Time-e.usage.Elapsed)
	defer cancel()
	progress, err := e.search.AdvanceFor(sliceCtx, length)
	e.usage = Usage{
		Weight: e.Weight, Cost: progress.Cost, Elapsed: time.Duration(progress.Seconds * float64(time.Second)),
		GainCount: progress.Edges - e.edgeCount, HasVerdict: progress.HasVerdict,
	}
	if e.edgeCount = progress.Edges; e.Weight != 0 {
		e.usage.FirstGainCount = c.sharedEdges.Add(e.search.ListEdges())
	}
	if err == nil {
		err = e.search.DrainTriage(c.timed, false)
	}
	if err == nil && confirmsHangs && progress.HasHangCandidates {
		err = c.confirmHangs(e)
	}
	if err != nil || e.search.IsOver() || e.usage.Elapsed >= e.Options.Time {
		c.endTest(ctx, e, err)
		return false
	}
	return true
}

// confirmHangs goes on after a slice, as the confirmation of a hang would start over after each suspension.
func (c *campaign) confirmHangs(e *entry) error {
	start := time.Now()
	defer func() { c.hangTime += time.Since(start) }()
	ctx, cancel := context.WithTimeout(c.timed, min(c.Time/hangFraction-c.hangTime, e.Options.Time-e.usage.Elapsed))
	defer cancel()
	return e.search.DrainTriage(ctx, true)
}

func (c *campaign) suspendActive(ctx context.Context) {
	e := c.active
	if e == nil {
		return
	}
	c.active = nil
	stateBytes := int(e.Options.WithDefaults().MaxMemory) / stateFraction / (len(c.entries) + c.EstimateRemaining())
	if err := e.search.Suspend(ctx, c.Pages, stateBytes); err != nil {
		c.endTest(ctx, e, err)
	}
}

// endTest passes on a test's result, or else err.
func (c *campaign) endTest(ctx context.Context, e *entry, err error) {
	c.entries = slices.DeleteFunc(c.entries, func(other *entry) bool { return other == e })
	if c.active == e {
		c.active = nil
	}
	if err != nil {
		e.search.Close()
		e.OnEnd(nil, err)
		return
	}
	grace := min(search.GetGracePeriod(e.Options.Time), c.getRemaining()+search.GetGracePeriod(c.Time))
	r, err := e.search.Finish(ctx, time.Now().Add(grace))
	if err == nil && r.Reason == result.ReasonTime && c.ShouldStop() {
		r.Reason = result.ReasonFailFast
	}
	// A suspended test of the same file would keep the snapshot in memory.
	e.OnEnd(r, cmp.Or(err, e.Target.Spill(c.Pages)))
}
