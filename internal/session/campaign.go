package session

import (
	"context"
	"os"
	"runtime"
	"time"

	"github.com/chef-symex/chef/chef"
	"github.com/chef-symex/chef/chef/campaign"
	"github.com/chef-symex/chef/chef/native"
	"github.com/chef-symex/chef/chef/result"
	"github.com/chef-symex/chef/internal/cache"
)

// Search explores the selected tests: each to its end, or with --total-time by turns.
func (s *Session) Search(ctx context.Context, selections []Selection) error {
	if s.settings.TotalTime > 0 || s.RunRemotely != nil {
		return s.runCampaign(ctx, selections)
	}
	for t := range s.loadTests(ctx, selections) {
		if j := s.prepareSearchJob(ctx, t); j != nil {
			j.run(ctx)
			runtime.GC() // so that the next test reuses this one's memory
		}
	}
	return nil
}

func (s *Session) runCampaign(ctx context.Context, selections []Selection) error {
	for _, selection := range selections {
		// Building an engine is not charged to the tests. An error recurs when they load.
		_, _ = s.openEngine(ctx, selection.Engine)
	}
	directory, err := cache.Path()
	if err == nil {
		err = os.MkdirAll(directory, 0o755)
	}
	if err != nil {
		return UsageErrorf("%v", err)
	}
	pages, err := native.NewPageStore(directory)
	if err != nil {
		return UsageErrorf("--total-time needs a cache that it can write to (CHEF_CACHE chooses its directory): %v", err)
	}
	defer pages.Close() //nolint:errcheck // nothing reads it again
	source := &campaignSource{session: s, ctx: ctx, selections: selections, pages: pages}
	if s.settings.TotalTime > 0 {
		source.deadline = time.Now().Add(s.settings.TotalTime)
	}
	options := campaign.Options{
		Start: time.Now(), Time: s.settings.TotalTime, Pages: pages,
		EstimateRemaining: source.estimateRemaining, ShouldStop: func() bool { return s.ShouldStop(ctx) },
	}
	if s.RunRemotely != nil {
		return s.RunRemotely(ctx, source.yieldTests, options)
	}
	campaign.Run(ctx, source.yieldTests, options)
	return nil
}

// campaignSource loads the files of a campaign one at a time.
type campaignSource struct {
	session    *Session
	ctx        context.Context
	selections []Selection
	pages      *native.PageStore
	// deadline is zero without --total-time.
	deadline time.Time
	// pending holds the tests of the last file that have not been yielded.
	pending              []Test
	fileCount, testCount int
}

// estimateRemaining assumes that the files still to load have as many tests as the others.
func (c *campaignSource) estimateRemaining() int {
	return len(c.pending) + (len(c.selections)-c.fileCount)*max(c.testCount/max(c.fileCount, 1), 1)
}

func (c *campaignSource) yieldTests(yield func(campaign.Test) bool) {
	s := c.session
	for !s.ShouldStop(c.ctx) && len(c.pending)+len(c.selections)-c.fileCount > 0 {
		if len(c.pending) == 0 {
			c.loadNextFile()
			continue
		}
		t := c.pending[0]
		j := s.prepareSearchJob(c.ctx, t)
		if c.pending = c.pending[1:]; len(c.pending) == 0 && (j == nil || j.Suite != t.Suite) {
			// The tests that were set up from this suite keep it alive. An error recurs when they are suspended.
			_ = t.Suite.GetTarget(t.Index).Spill(c.pages)
		}
		if j != nil && c.isLateHarness(j) {
			s.printNoteOnce(lateHarnessNote)
			continue
		}
		if j != nil && !yield(c.newCampaignTest(j)) {
			return
		}
	}
}

func (c *campaignSource) loadNextFile() {
	s, selection := c.session, c.selections[c.fileCount]
	timed := c.ctx
	if !c.deadline.IsZero() {
		var cancel context.CancelFunc
		timed, cancel = context.WithDeadline(c.ctx, c.deadline)
		defer cancel()
	}
	runtime.GC() // so that this file reuses the memory of the last search
	err := timed.Err()
	if err == nil {
		c.pending, err = s.loadSelection(timed, selection)
	}
	c.fileCount, c.testCount = c.fileCount+1, c.testCount+len(c.pending)
	switch {
	case isInterruption(timed, err) && c.ctx.Err() == nil:
		r := selection.newResult("")
		r.Status, r.Reason = result.Inconclusive, result.ReasonNotLoaded
		s.AddOutcome(s.Console.NewView(selection.newSubject(selection.File), 0, nil).Finish(r, 0))
	case err != nil:
		s.AddError(c.ctx, selection.Target, "", err)
	}
}

func (c *campaignSource) newCampaignTest(j *job) campaign.Test {
	j.view.Deadline, j.view.IsQuiet = c.deadline, c.session.testWeights != nil
	if !c.deadline.IsZero() && !c.session.settings.IsSet("time") {
		j.options.Time = 0
	}
	return campaign.Test{
		Target: j.Suite.GetTarget(j.Index), Options: j.options, Weight: c.session.testWeights[j.Name],
		OnEnd: func(r *chef.Result, err error) {
			if err == nil && r.Status == result.Inconclusive && len(r.Limits) == 0 && c.isLateHarness(j) {
				c.session.printNoteOnce(lateHarnessNote)
			} else {
				j.finish(c.ctx, r, err)
			}
		},
	}
}

const lateHarnessNote = "The time ended before every harness had completed an input; increase --total-time."

// isLateHarness reports whether a test of a package check can be left out: the time has ended, it is not the first, and
// it has no saved case to replay.
func (c *campaignSource) isLateHarness(j *job) bool {
	return c.session.testWeights != nil && j.Index > 0 && len(j.saved.entries) == 0 && time.Now().After(c.deadline)
}
