package cluster

import (
	"context"
	"log/slog"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/client"
	"google.golang.org/protobuf/proto"

	"github.com/chef-symex/chef/internal/cluster/clustertest"
	"github.com/chef-symex/chef/internal/fetch"
)

// historyStats describes the runs of the first shard.
type historyStats struct {
	runCount, sliceCount, eventCount, byteCount, maxEventCount, maxByteCount int
}

// runStandInCampaign runs the real workflows on a real server. Each slice returns at once, and keeps the concurrency at
// workerCount.
func runStandInCampaign(t testing.TB, workerCount int, testCounts []int, config campaignConfig) (stats historyStats) {
	ctx, dir := t.Context(), t.TempDir()
	server, err := clustertest.StartTemporal(ctx, clustertest.RequireTool(t, fetch.Temporal), dir)
	requireNoError(t, err)
	defer server.Kill()
	for _, variable := range clustertest.GetClientEnvironment(dir) {
		name, value, _ := strings.Cut(variable, "=")
		t.Setenv(name, value)
	}
	c, err := connect(ctx, Endpoints{Address: server.Address, TaskQueue: "test", Store: t.TempDir()}, slog.New(slog.DiscardHandler))
	requireNoError(t, err)
	defer c.close()
	var sliceCount atomic.Int64
	w := c.newWorker(workerCount, func(_ context.Context, in sliceInput) (sliceOutput, error) {
		out := runStandIn(in)
		if sliceCount.Add(1); in.Serial >= workerCount-1 {
			out.QueueTime = in.Length/4 + dispatchTime
		}
		return out, nil
	})
	requireNoError(t, w.Start())
	defer w.Stop()

	config.ID, config.Files, config.HeartbeatTimeout = "chef-stand-in", newTestRef(0, 0), time.Hour
	in := campaignInput{Config: config}
	for _, testCount := range testCounts {
		in.Shards = append(in.Shards, shardSpec{newTestRef(0, 0), testCount, nil})
	}
	run, err := c.temporal.ExecuteWorkflow(ctx, client.StartWorkflowOptions{ID: config.ID, TaskQueue: c.TaskQueue}, campaignWorkflow, in)
	requireNoError(t, err)
	requireNoError(t, run.Get(ctx, nil))
	recordCount := 0
	for index := range testCounts {
		var progress shardProgress
		requireNoError(t, c.temporal.GetWorkflow(ctx, getShardID(config.ID, index), "").Get(ctx, &progress))
		recordCount += countConservedRecords(t, progress)
	}
	stats = readHistories(t, c, getShardID(config.ID, 0))
	if recordCount != int(sliceCount.Load()) || stats.maxEventCount > historyLengthLimit || stats.maxByteCount > historyByteLimit {
		t.Errorf("%d records of %d slices, with histories of %+v", recordCount, sliceCount.Load(), stats)
	}
	return stats
}

// readHistories goes back from the last run of a workflow to the first.
func readHistories(t testing.TB, c *connection, workflowID string) (stats historyStats) {
	for runID := ""; stats.runCount == 0 || runID != ""; stats.runCount++ {
		eventCount, byteCount := 0, 0
		events := c.temporal.GetWorkflowHistory(t.Context(), workflowID, runID, false, enums.HISTORY_EVENT_FILTER_TYPE_ALL_EVENT)
		for events.HasNext() {
			event, err := events.Next()
			requireNoError(t, err)
			eventCount, byteCount = eventCount+1, byteCount+proto.Size(event)
			if started := event.GetWorkflowExecutionStartedEventAttributes(); started != nil {
				runID = started.GetContinuedExecutionRunId()
			} else if event.GetEventType() == enums.EVENT_TYPE_ACTIVITY_TASK_COMPLETED {
				stats.sliceCount++
			}
		}
		stats.eventCount, stats.maxEventCount = stats.eventCount+eventCount, max(stats.maxEventCount, eventCount)
		stats.byteCount, stats.maxByteCount = stats.byteCount+byteCount, max(stats.maxByteCount, byteCount)
	}
	return stats
}

func TestRunShard_ContinuesAsNewAndConservesStates(t *testing.T) {
	const historyLength = 40
	stats := runStandInCampaign(t, 3, []int{2, 1}, campaignConfig{TestTime: 20 * time.Second, MaxHistoryLength: historyLength})
	if stats.runCount < 2 || stats.maxEventCount > 2*historyLength {
		t.Errorf("expected several short histories, got %+v", stats)
	}
}

// BenchmarkShardHistory is part of the benchmark's cluster-limits section. It runs one of the 100 shards of BenchmarkSimulatedDay,
// until its history has been full.
func BenchmarkShardHistory(b *testing.B) {
	const workerCount = 10
	for b.Loop() {
		stats := runStandInCampaign(b, workerCount, []int{maxShardSize}, campaignConfig{TestTime: 35 * time.Minute, MaxHistoryLength: maxHistoryLength})
		b.ReportMetric(float64(stats.runCount), "runs")
		b.ReportMetric(float64(stats.eventCount)/float64(stats.sliceCount), "events/slice")
		b.ReportMetric(float64(stats.byteCount)/float64(stats.sliceCount), "history-bytes/slice")
		b.ReportMetric(float64(stats.maxEventCount), "max-history-events")
		b.ReportMetric(float64(stats.maxByteCount), "max-history-bytes")
	}
}
