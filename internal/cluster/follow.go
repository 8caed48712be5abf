package cluster

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"

	"github.com/chef-symex/chef/chef/campaign"
	"github.com/chef-symex/chef/chef/result"
	"github.com/chef-symex/chef/chef/search"
	"github.com/chef-symex/chef/chef/triage"
)

const (
	// The interval between two polls grows with the time so far, as the slices do.
	minPollInterval, maxPollInterval, pollIntervalDivisor = 250 * time.Millisecond, 2 * time.Second, 20
	// pollTimeout bounds one request, and is also how long nothing may answer before a note says so.
	pollTimeout = 4 * time.Second
	// cancelTimeout is how long the outstanding slices get to commit after an interrupt.
	cancelTimeout = 20 * time.Second
)

// followedTest is the client's view of a test.
type followedTest struct {
	campaign.Test
	// spec has a testSpec.
	spec              Ref
	log               logReader
	pendingStateCount int
	// isShown has the identities of the findings that OnFinding has been given.
	isShown  map[string]bool
	hasEnded bool
}

func (t *followedTest) showFinding(f result.Finding) {
	if t.isShown == nil {
		t.isShown = map[string]bool{}
	}
	if identity := triage.Identify(&f); !t.isShown[identity] {
		t.isShown[identity] = true
		t.Options.OnFinding(f)
	}
}

func (t *followedTest) isNewFinding(f result.Finding) bool {
	return f.Limit == "" && (t.Options.IsAccepted == nil || !t.Options.IsAccepted(f))
}

// follower polls the shards of a campaign in turn, and reports their tests.
type follower struct {
	*Client
	id string
	// shards holds the tests of each shard, and openShards the indexes of the shards that have not ended.
	shards     [][]*followedTest
	openShards []int
	shouldStop func() bool
	// hasAnswered reports that some worker has taken up the campaign.
	hasAnswered bool
	isNoted     map[string]bool
}

func newFollower(c *Client, id string, tests []*followedTest, shouldStop func() bool) *follower {
	f := &follower{Client: c, id: id, shards: assignShards(tests), shouldStop: shouldStop, isNoted: map[string]bool{}}
	for index := range f.shards {
		f.openShards = append(f.openShards, index)
	}
	return f
}

func (f *follower) printNoteOnce(note string) {
	if !f.isNoted[note] {
		f.isNoted[note] = true
		f.PrintNote(note)
	}
}

// follow returns when every test has ended. After an interrupt, or a finding with FailFast, it ends the campaign first.
func (f *follower) follow(ctx context.Context) error {
	err := f.pollShards(ctx, ctx, f.shouldStop)
	if f.shouldStop() {
		f.stopCampaign(ctx)
	} else if err != nil {
		if !f.hasAnswered { // nobody would follow it once a worker comes
			f.stopCampaign(ctx)
		}
		return err
	}
	f.endTests(ctx)
	return nil
}

// stopCampaign lets the outstanding slices commit, if their workers answer in time.
func (f *follower) stopCampaign(ctx context.Context) {
	stopCtx, cancel := context.WithTimeout(context.WithoutCancel(ctx), cancelTimeout)
	defer cancel()
	if f.hasAnswered && f.temporal.CancelWorkflow(stopCtx, f.id, "") == nil && f.pollShards(stopCtx, ctx, func() bool { return false }) == nil {
		return
	}
	terminateCtx, cancel := context.WithTimeout(context.WithoutCancel(ctx), pollTimeout)
	defer cancel()
	_ = f.temporal.TerminateWorkflow(terminateCtx, f.id, "", "the client has stopped") // it may have ended already
}

// pollShards goes on until all shards have ended, ctx has, or shouldStop holds. reportCtx is for the results.
func (f *follower) pollShards(ctx, reportCtx context.Context, shouldStop func() bool) error {
	for start, lastAnswer := time.Now(), time.Now(); len(f.openShards) > 0 && !shouldStop(); {
		index := f.openShards[0]
		f.openShards = append(f.openShards[1:], index)
		progress, hasEnded, err := f.fetchProgress(ctx, getShardID(f.id, index))
		if err == nil {
			f.hasAnswered = true
			err = f.updateTests(ctx, reportCtx, f.shards[index], progress)
		}
		switch silence := time.Since(lastAnswer); {
		case ctx.Err() != nil:
			return ctx.Err()
		case err == nil && hasEnded:
			lastAnswer, f.openShards = time.Now(), f.openShards[:len(f.openShards)-1]
			continue
		case err == nil:
			lastAnswer = time.Now()
		case errors.Is(err, errShardFailed):
			return err
		case silence >= f.IdleTimeout:
			return fmt.Errorf("gave up after %s (--idle-timeout): %w", f.IdleTimeout, err)
		case silence >= pollTimeout:
			f.printNoteOnce("Waiting: " + err.Error())
		}
		select {
		case <-time.After(max(min(time.Since(start)/pollIntervalDivisor, maxPollInterval/time.Duration(len(f.openShards))), minPollInterval)):
		case <-ctx.Done():
		}
	}
	return nil
}

var errShardFailed = errors.New("the campaign has ended without a result")

// fetchProgress needs a worker only while the shard runs.
func (f *follower) fetchProgress(ctx context.Context, shardID string) (progress shardProgress, hasEnded bool, _ error) {
	noWorker := fmt.Errorf("no worker answers on the task queue %q at %s; 'chef-cluster worker' starts one", f.TaskQueue, f.Address)
	ctx, cancel := context.WithTimeout(ctx, pollTimeout)
	defer cancel()
	description, err := f.temporal.DescribeWorkflow(ctx, shardID, "")
	if errors.As(err, new(*serviceerror.NotFound)) {
		return progress, false, noWorker
	} else if err != nil {
		return progress, false, fmt.Errorf("cannot reach Temporal at %s: %w", f.Address, err)
	}
	for _, pending := range description.RawResponse.GetPendingActivities() {
		if failure := pending.GetLastFailure(); failure != nil {
			f.printNoteOnce("A slice runs again, after this error: " + failure.GetMessage())
		}
	}
	switch status := description.Status; status {
	case enums.WORKFLOW_EXECUTION_STATUS_COMPLETED:
		err = f.temporal.GetWorkflow(ctx, shardID, "").Get(ctx, &progress)
		return progress, true, err
	case enums.WORKFLOW_EXECUTION_STATUS_RUNNING, enums.WORKFLOW_EXECUTION_STATUS_CONTINUED_AS_NEW:
		answer, err := f.temporal.QueryWorkflow(ctx, shardID, "", progressQuery)
		if err != nil {
			return progress, false, noWorker
		}
		err = answer.Get(&progress)
		return progress, false, err
	default:
		return progress, false, fmt.Errorf("%w: the status of the workflow %s is %s", errShardFailed, shardID, status)
	}
}

func (f *follower) updateTests(ctx, reportCtx context.Context, tests []*followedTest, progress shardProgress) error {
	for i, t := range tests {
		p, recordCount := progress[i], t.log.recordCount
		if t.hasEnded {
			continue
		}
		if err := t.log.update(ctx, f.store, p.Log); err != nil {
			return err
		}
		t.pendingStateCount = p.PendingStateCount
		for _, finding := range t.log.Failures {
			// A shorter sequence of calls may yet replace a longer one.
			if finding.Limit == "" && len(finding.EarlierCalls) == 0 {
				t.showFinding(finding)
			}
		}
		if p.HasEnded || t.Options.FailFast && slices.ContainsFunc(t.log.Failures, t.isNewFinding) {
			f.endTest(reportCtx, t, p.Failure)
		} else if t.log.recordCount > recordCount {
			t.Options.OnProgress(t.log.GetProgress())
		}
	}
	return nil
}

// endTests ends the tests that the campaign has not finished. After an early stop, it leaves out those that had no slice.
func (f *follower) endTests(ctx context.Context) {
	tests := slices.DeleteFunc(slices.Concat(f.shards...), func(t *followedTest) bool { return t.hasEnded })
	for _, t := range tests {
		if t.log.recordCount > 0 || !f.shouldStop() {
			f.endTest(ctx, t, nil)
		}
	}
}

func (f *follower) endTest(ctx context.Context, t *followedTest, failure *testFailure) {
	defer func() { *t = followedTest{hasEnded: true} }()
	if failure != nil {
		t.OnEnd(nil, failure.toError())
		return
	}
	options := t.Options
	options.OnFinding, options.OnProgress = t.showFinding, nil
	r, err := search.Conclude(ctx, t.Target, options, &t.log.Aggregate, t.pendingStateCount)
	if err == nil && r.Reason == result.ReasonTime && f.shouldStop() {
		r.Reason = result.ReasonFailFast
	}
	t.OnEnd(r, err)
}
