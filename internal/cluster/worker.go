package cluster

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"

	"github.com/chef-symex/chef/chef"
	"github.com/chef-symex/chef/chef/campaign"
	"github.com/chef-symex/chef/chef/result"
	"github.com/chef-symex/chef/chef/search"
)

const (
	heartbeatInterval = 2 * time.Second
	// workerStopTimeout is how long a worker that is stopping waits for its slice to commit.
	workerStopTimeout = 25 * time.Second
)

// RunWorker runs slices, one at a time on jobs goroutines, until ctx ends. Zero jobs means one for each core.
func RunWorker(ctx context.Context, endpoints Endpoints, jobs int, logger *slog.Logger) error {
	c, err := connect(ctx, endpoints, slog.New(warningHandler{logger.Handler()}))
	if err != nil {
		return err
	}
	defer c.close()
	runner := &sliceRunner{version: c.Version, store: c.store, cache: newWorkerCache(c.store, jobs), logger: logger}
	defer runner.close()
	stop := make(chan any)
	context.AfterFunc(ctx, func() { close(stop) })
	logger.Info("The worker is ready", "address", c.Address, "task_queue", c.TaskQueue, "version", c.Version)
	return c.newWorker(1, runner.runActivity).Run(stop)
}

// warningHandler drops the records below [slog.LevelWarn].
type warningHandler struct{ slog.Handler }

func (warningHandler) Enabled(_ context.Context, level slog.Level) bool {
	return level >= slog.LevelWarn
}

func (h warningHandler) WithAttrs(attributes []slog.Attr) slog.Handler {
	return warningHandler{h.Handler.WithAttrs(attributes)}
}

// newWorker returns a worker of the workflows, which also runs up to slotCount slices at a time.
func (c *connection) newWorker(slotCount int, runSlice func(context.Context, sliceInput) (sliceOutput, error)) worker.Worker {
	w := worker.New(c.temporal, c.TaskQueue, worker.Options{
		MaxConcurrentActivityExecutionSize: slotCount, DisableEagerActivities: true, WorkerStopTimeout: workerStopTimeout,
		MaxHeartbeatThrottleInterval: heartbeatInterval, StickyScheduleToStartTimeout: heartbeatInterval,
		// A search takes every core, so the workflows' code may have to wait.
		DeadlockDetectionTimeout: time.Minute,
	})
	w.RegisterWorkflowWithOptions(runCampaign, workflow.RegisterOptions{Name: campaignWorkflow})
	w.RegisterWorkflowWithOptions(runShard, workflow.RegisterOptions{Name: shardWorkflow})
	w.RegisterActivityWithOptions(runSlice, activity.RegisterOptions{Name: sliceActivity})
	return w
}

// sliceRunner runs the slices of one worker.
type sliceRunner struct {
	version string
	store   *Store
	logger  *slog.Logger
	// lock guards cache, which a slice may still be using when the worker has stopped.
	lock  sync.Mutex
	cache *workerCache
}

func (r *sliceRunner) close() {
	r.lock.Lock()
	defer r.lock.Unlock()
	r.cache.close()
}

// runActivity adds the heartbeats to runSlice, and ends the slice early if the worker is stopping.
func (r *sliceRunner) runActivity(ctx context.Context, in sliceInput) (sliceOutput, error) {
	info, isDone := activity.GetInfo(ctx), make(chan struct{})
	var heartbeats sync.WaitGroup
	defer heartbeats.Wait()
	defer close(isDone)
	sliceCtx, cancel := context.WithCancel(ctx)
	defer cancel()
	heartbeats.Go(func() {
		for stopping, ticks := activity.GetWorkerStopChannel(ctx), time.Tick(heartbeatInterval/4); ; {
			select {
			case <-ticks:
				if ctx.Err() == nil {
					activity.RecordHeartbeat(ctx)
				}
			case <-stopping:
				stopping = nil
				cancel()
			case <-isDone:
				return
			}
		}
	})
	if !in.Config.Deadline.IsZero() { // this machine's clock may differ from the server's
		in.Config.Deadline = time.Now().Add(in.Config.Deadline.Sub(info.StartedTime))
	}
	out, err := r.runSlice(sliceCtx, in)
	out.QueueTime = info.StartedTime.Sub(info.ScheduledTime)
	return out, err
}

// runSlice returns an error only if another attempt may succeed.
func (r *sliceRunner) runSlice(ctx context.Context, in sliceInput) (out sliceOutput, _ error) {
	r.lock.Lock()
	defer r.lock.Unlock()
	if in.Config.Version != r.version {
		err := fmt.Errorf("a worker refused the campaign: it has version %s of Chef, and the client has %s", r.version, in.Config.Version)
		return sliceOutput{Failure: newTestFailure(err)}, nil
	}
	if !in.Config.Deadline.IsZero() && time.Until(in.Config.Deadline) <= 0 {
		return out, nil
	}
	err := result.CatchPanic(func() (err error) {
		out, err = r.exploreTest(ctx, in)
		return err
	})
	if err == nil {
		return out, nil
	}
	r.cache.dropActiveTest()
	if ctx.Err() == nil && (errors.As(err, new(*chef.UsageError)) || errors.As(err, new(*result.Fault))) {
		return sliceOutput{Failure: newTestFailure(err)}, nil
	}
	return sliceOutput{}, err
}

func (r *sliceRunner) exploreTest(ctx context.Context, in sliceInput) (out sliceOutput, _ error) {
	t, err := r.cache.activateTest(ctx, in)
	if err != nil {
		return out, err
	}
	// A state is a list of decisions in the guest's memory layout, so it means nothing on another.
	if in.StateHash != "" && in.StateHash != t.stateHash {
		return out, &chef.UsageError{Message: "two workers have different states after loading the test, so they cannot share its search"}
	}
	slice, err := r.readSlice(ctx, t, in)
	if err != nil {
		return out, err
	}
	r.logger.Info("A slice starts", "campaign", in.Config.ID, "test", t.title, "states", countStates(in.Parts), "length", in.Length)
	explored, err := t.search.RunSlice(ctx, slice)
	if err != nil {
		return out, err
	}
	if out, err = r.writeSlice(context.WithoutCancel(ctx), in, explored); err != nil {
		return out, err
	}
	if t.hasWeight {
		t.campaign.sharedEdges.Add(t.log.Edges[t.sharedEdgeCount:])
		t.sharedEdgeCount = len(t.log.Edges)
		out.Usage.FirstGainCount = t.campaign.sharedEdges.Add(explored.Record.Edges)
	}
	r.logger.Info("The slice has ended", "new_edges", out.Usage.GainCount, "states", countStates(out.Parts),
		"store_requests", r.store.requestCount.Load(), "read_bytes", r.store.readBytes.Load(), "written_bytes", r.store.writtenBytes.Load())
	if out.StateHash = t.stateHash; !t.search.CanRunSlice() {
		r.cache.dropActiveTest()
	}
	return out, nil
}

func (r *sliceRunner) readSlice(ctx context.Context, t *cachedTest, in sliceInput) (slice search.Slice, _ error) {
	if err := t.log.update(ctx, r.store, in.Log); err != nil {
		return slice, err
	}
	slice = search.Slice{Log: &t.log.Aggregate, IsExclusive: in.IsExclusive, Length: in.Length}
	for _, p := range in.Parts {
		content, err := get[partContent](ctx, r.store, p.Ref)
		if err != nil {
			return slice, err
		}
		slice.Subtrees = append(slice.Subtrees, content.Subtrees)
	}
	slice.Deadline = in.Config.getDeadline(in.MaxTime)
	slice.TriageDeadline = in.Config.getDeadline(in.RemainingTime).Add(in.Config.GracePeriod)
	return slice, nil
}

// getDeadline returns the campaign's deadline, or the end of timeout if that is earlier. A timeout of zero is none.
func (c campaignConfig) getDeadline(timeout time.Duration) time.Time {
	if deadline := time.Now().Add(timeout); c.Deadline.IsZero() || timeout > 0 && deadline.Before(c.Deadline) {
		return deadline
	}
	return c.Deadline
}

func (r *sliceRunner) writeSlice(ctx context.Context, in sliceInput, explored search.SliceResult) (out sliceOutput, err error) {
	record := explored.Record
	out = sliceOutput{
		IsParallel: explored.IsParallel, NeedsNoStates: explored.NeedsNoStates, Mutates: explored.Mutates, IsOver: record.Reason != "",
		Usage: campaign.Usage{
			Cost: record.Cost, Elapsed: time.Duration(record.Seconds * float64(time.Second)),
			GainCount: len(record.Edges), HasVerdict: explored.HasVerdict,
		},
	}
	if out.Record, err = r.store.put(ctx, record); err != nil {
		return out, err
	}
	for index, subtrees := range explored.Subtrees {
		ref, err := r.store.put(ctx, partContent{fmt.Sprint(in.Config.ID, in.Tests, in.Serial, index), subtrees})
		if err != nil {
			return out, err
		}
		out.Parts = append(out.Parts, part{ref, len(subtrees.States)})
	}
	if in.MergeCount > 0 {
		var merged logReader
		in.Log.Refs = in.Log.Refs[:in.MergeCount]
		if err := merged.update(ctx, r.store, in.Log); err != nil {
			return out, err
		}
		out.Base, err = r.store.put(ctx, &merged.Record)
	}
	r.store.deleteObjects(ctx, in.Garbage)
	return out, err
}
