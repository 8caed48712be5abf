package cluster

import (
	"cmp"
	"fmt"
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"
)

func getShardID(campaignID string, index int) string {
	return fmt.Sprintf("%s-shard-%d", campaignID, index)
}

// runCampaign runs the shards. Its history has a few events for each.
func runCampaign(ctx workflow.Context, in campaignInput) (err error) {
	if in.Config.TotalTime > 0 {
		in.Config.Deadline = workflow.GetInfo(ctx).WorkflowStartTime.Add(in.Config.TotalTime)
	}
	var shards []workflow.Future
	for index, spec := range in.Shards {
		options := workflow.ChildWorkflowOptions{WorkflowID: getShardID(in.Config.ID, index), WaitForCancellation: true}
		shards = append(shards, workflow.ExecuteChildWorkflow(workflow.WithChildOptions(ctx, options), shardWorkflow, newShard(in.Config, spec)))
	}
	for _, future := range shards {
		err = cmp.Or(err, future.Get(ctx, nil))
	}
	return err
}

// runShard runs the slices of a shard. A cancellation ends them early, and they still commit.
func runShard(ctx workflow.Context, s *shard) (shardProgress, error) {
	if err := workflow.SetQueryHandler(ctx, progressQuery, func() (shardProgress, error) { return s.getProgress(), nil }); err != nil {
		return nil, err
	}
	slicesCtx, cancelSlices := workflow.WithCancel(workflow.WithActivityOptions(ctx, getSliceOptions(s.Config)))
	selector := workflow.NewSelector(ctx)
	if !s.Config.Deadline.IsZero() {
		timer := workflow.NewTimer(slicesCtx, s.getRemainingTime(workflow.Now(ctx))+s.Config.GracePeriod)
		selector.AddFuture(timer, func(workflow.Future) { cancelSlices() })
	}
	for {
		for slicesCtx.Err() == nil && !isHistoryFull(ctx, s.Config) {
			in, ok := s.startSlice(workflow.Now(ctx))
			if !ok {
				break
			}
			selector.AddFuture(workflow.ExecuteActivity(slicesCtx, sliceActivity, in), func(f workflow.Future) {
				var out sliceOutput
				if err := f.Get(ctx, &out); err != nil && slicesCtx.Err() == nil {
					out.Failure = newTestFailure(fmt.Errorf("a slice failed on every attempt: %w", err))
				}
				s.finishSlice(in, out)
			})
		}
		if s.runningCount == 0 {
			break
		}
		selector.Select(ctx)
	}
	if slicesCtx.Err() == nil && s.selectTest(workflow.Now(ctx)) >= 0 {
		return nil, workflow.NewContinueAsNewError(ctx, shardWorkflow, s)
	}
	return s.getProgress(), nil
}

// isHistoryFull reserves capacity for the events of the slices that are outstanding.
func isHistoryFull(ctx workflow.Context, config campaignConfig) bool {
	info := workflow.GetInfo(ctx)
	return info.GetCurrentHistoryLength() > config.MaxHistoryLength || info.GetCurrentHistorySize() > maxHistoryBytes
}

func getSliceOptions(config campaignConfig) workflow.ActivityOptions {
	// The timeout covers the build of an image. The attempts are bounded, as a slice may kill each worker that runs it.
	const maxSliceTime, maxAttempts, maxRetryInterval = 6 * time.Hour, 20, 30 * time.Second
	return workflow.ActivityOptions{
		StartToCloseTimeout: maxSliceTime, HeartbeatTimeout: config.HeartbeatTimeout, WaitForCancellation: true,
		RetryPolicy: &temporal.RetryPolicy{BackoffCoefficient: 1.5, MaximumInterval: maxRetryInterval, MaximumAttempts: maxAttempts},
	}
}
