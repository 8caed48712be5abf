package cluster

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/chef-symex/chef/chef/campaign"
	"github.com/chef-symex/chef/chef/cost"
)

// These keep a workflow within Temporal's limits: 2 MB for a payload, 2,000 pending activities, and 51,200 events and
// 50 MB for a history.
const (
	maxShardSize        = 100
	maxShardCount       = 400
	maxShardConcurrency = 500
	// maxTestConcurrency also bounds the traffic, as each worker of a test reads the records of all others.
	maxTestConcurrency = 64
	maxHistoryLength   = 20_000
	maxHistoryBytes    = 20 << 20
)

// maxSliceLength bounds the work that is lost with a worker.
const maxSliceLength = time.Minute

// statelessDivisor shortens a slice with no states, as it delays the end of a proof, and keeps its worker from the states
// that others return.
const statelessDivisor = 4

// dispatchTime is how long a slice may wait although a worker is free.
const dispatchTime = 400 * time.Millisecond

// shard shares time among some tests, as package campaign does. It reads no clock and does no I/O. With no slice
// outstanding, its exported fields are all of its state.
type shard struct {
	Config campaignConfig
	Tests  Ref
	States []testState
	// Concurrency is how many slices may be outstanding. It follows the time that they wait in Temporal's queue, so no
	// one has to count the workers.
	Concurrency float64
	SliceCount  int
	Garbage     []Ref

	runningCount int
}

type testState struct {
	Log recordLog
	// Parts holds the pending states that no outstanding slice has.
	Parts                                      []part
	Usage                                      campaign.Usage
	StateHash                                  string
	IsParallel, NeedsNoStates, Mutates, IsOver bool
	Failure                                    *testFailure

	// These describe the outstanding slices.
	runningCount, runningStateCount int
	reservedTime                    time.Duration
	isMerging                       bool
}

func newShard(config campaignConfig, spec shardSpec) *shard {
	s := &shard{Config: config, Tests: spec.Tests, States: make([]testState, spec.TestCount), Concurrency: 1}
	for i, weight := range spec.Weights {
		s.States[i].Usage.Weight = float64(weight)
	}
	return s
}

// getUsage includes the outstanding slices.
func (t *testState) getUsage() campaign.Usage {
	usage := t.Usage
	usage.Cost, usage.Elapsed = usage.Cost+cost.OfDuration(t.reservedTime), usage.Elapsed+t.reservedTime
	return usage
}

func (s *shard) canStartSlice(t *testState) bool {
	hasTime := s.Config.TestTime == 0 || t.getUsage().Elapsed < s.Config.TestTime
	// Slices with no states must leave most of the test's time to its proof. Once no slice has a state, all must end, so
	// that an exclusive one can go on.
	hasSpareTime := s.Config.TestTime == 0 || t.getUsage().Elapsed < s.Config.TestTime/statelessDivisor
	hasWork := len(t.Parts) > 0 || t.NeedsNoStates || t.Mutates && t.runningStateCount > 0 && hasSpareTime
	return !t.IsOver && hasTime && (t.runningCount == 0 || t.IsParallel && t.runningCount < maxTestConcurrency && hasWork)
}

func (s *shard) countFreeSlots() int { return int(s.Concurrency) - s.runningCount }

// getRemainingTime returns the time until the campaign's deadline.
func (s *shard) getRemainingTime(now time.Time) time.Duration {
	if s.Config.Deadline.IsZero() {
		return math.MaxInt64
	}
	return s.Config.Deadline.Sub(now)
}

// selectTest returns the index of the test that is to get the next slice, or -1.
func (s *shard) selectTest(now time.Time) int {
	selected := -1
	if s.countFreeSlots() <= 0 || s.getRemainingTime(now) <= 0 {
		return selected
	}
	for i := range s.States {
		t := &s.States[i]
		switch {
		case !s.canStartSlice(t):
		case t.getUsage().NeedsFirstSlice():
			return i
		case selected < 0 || t.getUsage().GetPriority() > s.States[selected].getUsage().GetPriority():
			selected = i
		}
	}
	return selected
}

// getSliceLength returns the nominal length of the next slice of a test.
func (s *shard) getSliceLength(index int, now time.Time) time.Duration {
	t, remaining := &s.States[index], s.getRemainingTime(now)
	if t.Usage.NeedsFirstSlice() {
		return t.Usage.GetFirstSliceLength(s.estimateSearchTime(remaining)/time.Duration(len(s.States)), s.Config.TotalTime)
	}
	elapsed := t.Usage.Elapsed / time.Duration(t.runningCount+1)
	if len(t.Parts) == 0 && !t.NeedsNoStates {
		elapsed /= statelessDivisor
	}
	return campaign.GetSliceLength(elapsed, remaining)
}

// estimateSearchTime returns the sum of the shard's slices over the whole campaign, at their rate so far.
func (s *shard) estimateSearchTime(remaining time.Duration) time.Duration {
	if s.Config.Deadline.IsZero() || remaining >= s.Config.TotalTime {
		return remaining
	}
	var elapsed time.Duration
	for _, t := range s.States {
		elapsed += t.Usage.Elapsed
	}
	return time.Duration(float64(s.Config.TotalTime) * float64(elapsed) / float64(s.Config.TotalTime-remaining))
}

// startSlice returns the next slice, if one is due. Pass it to finishSlice in any case.
func (s *shard) startSlice(now time.Time) (in sliceInput, ok bool) {
	index := s.selectTest(now)
	if index < 0 {
		return in, false
	}
	t := &s.States[index]
	partCount := len(t.Parts)
	if t.IsParallel { // leave some for the other slices that can start now, and in any case for the next
		shareCount := max(min(s.countFreeSlots(), maxTestConcurrency-t.runningCount), 2)
		partCount = (partCount + shareCount - 1) / shareCount
	}
	in = sliceInput{
		Config: s.Config, Tests: s.Tests, TestIndex: index, Serial: s.SliceCount, Log: t.Log, Parts: t.Parts[:partCount:partCount],
		IsExclusive: t.runningCount == 0 && partCount == len(t.Parts), StateHash: t.StateHash, Garbage: s.Garbage,
		Length: min(s.getSliceLength(index, now), maxSliceLength),
	}
	if s.Config.TestTime > 0 {
		in.RemainingTime, in.MaxTime = s.Config.TestTime-t.Usage.Elapsed, s.Config.TestTime-t.getUsage().Elapsed
	}
	if !in.IsExclusive {
		in.MaxTime = min(cmp.Or(in.MaxTime, in.Length), in.Length)
	}
	// A worker that has just run the test lacks only the newest records, so those stay apart from the base.
	if keptCount := 4 + 2*t.runningCount; !t.isMerging && len(t.Log.Refs) >= 2*keptCount {
		in.MergeCount, t.isMerging = len(t.Log.Refs)-keptCount, true
	}
	t.Parts, s.Garbage = t.Parts[partCount:], nil
	s.SliceCount++
	s.countOutstanding(in, 1)
	return in, true
}

func (s *shard) countOutstanding(in sliceInput, change int) {
	t := &s.States[in.TestIndex]
	s.runningCount, t.runningCount = s.runningCount+change, t.runningCount+change
	t.runningStateCount += change * countStates(in.Parts)
	t.reservedTime += time.Duration(change) * in.Length
}

func countStates(parts []part) (stateCount int) {
	for _, p := range parts {
		stateCount += p.StateCount
	}
	return stateCount
}

// finishSlice commits a slice. One that has not run gives its states back.
func (s *shard) finishSlice(in sliceInput, out sliceOutput) {
	t := &s.States[in.TestIndex]
	s.adaptConcurrency(in, out)
	s.countOutstanding(in, -1)
	t.isMerging = t.isMerging && in.MergeCount == 0
	if out.Record == "" {
		t.Parts, t.Failure = append(t.Parts, in.Parts...), cmp.Or(t.Failure, out.Failure)
		t.IsOver = t.IsOver || t.Failure != nil
		return
	}
	if in.MergeCount > 0 {
		t.Log = recordLog{Base: out.Base, BaseCount: t.Log.BaseCount + in.MergeCount, Refs: t.Log.Refs[in.MergeCount:]}
	}
	t.Log.Refs, t.Parts = append(slices.Clip(t.Log.Refs), out.Record), append(t.Parts, out.Parts...)
	for _, consumed := range in.Parts {
		s.Garbage = append(s.Garbage, consumed.Ref)
	}
	earlier := t.Usage
	t.Usage = out.Usage
	t.Usage.Weight, t.Usage.HasVerdict = earlier.Weight, earlier.HasVerdict || out.Usage.HasVerdict
	t.Usage.Elapsed, t.Usage.Cost = earlier.Elapsed+max(out.Usage.Elapsed, time.Millisecond), earlier.Cost+out.Usage.Cost
	t.StateHash, t.IsParallel, t.NeedsNoStates, t.Mutates = out.StateHash, out.IsParallel, out.NeedsNoStates, out.Mutates
	t.IsOver = t.IsOver || out.IsOver || s.Config.TestTime > 0 && t.Usage.Elapsed >= s.Config.TestTime
}

// adaptConcurrency keeps a short backlog in the queue. With none, the concurrency doubles in the time of a slice. It
// falls more slowly, as the waits that it sees are those of earlier slices.
func (s *shard) adaptConcurrency(in sliceInput, out sliceOutput) {
	const decrement = 0.2
	switch {
	case out.Record == "":
	case out.QueueTime > in.Length+dispatchTime:
		s.Concurrency = max(s.Concurrency-decrement, 1)
	case out.QueueTime < in.Length/10+dispatchTime && s.countFreeSlots() <= 0:
		s.Concurrency = min(s.Concurrency+1, maxShardConcurrency)
	}
}

func (s *shard) getProgress() (progress shardProgress) {
	for _, t := range s.States {
		progress = append(progress, testProgress{
			Log: t.Log, PendingStateCount: countStates(t.Parts) + t.runningStateCount, HasEnded: t.IsOver && t.runningCount == 0, Failure: t.Failure,
		})
	}
	return progress
}
