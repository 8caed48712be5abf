package cluster

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/chef-symex/chef/chef/campaign"
	"github.com/chef-symex/chef/chef/cost"
)

// Temporal's limits.
const (
	payloadLimit, historyByteLimit           = 2 << 20, 50 << 20
	historyLengthLimit, pendingActivityLimit = 51_200, 2_000
)

func requireNoError(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newTestRef(serial, index int) Ref { return Ref(fmt.Sprintf("%060d%04d", serial, index)) }

// runStandIn stands for a slice of a search that never ends. It explores no state, and splits those that it gets.
func runStandIn(in sliceInput) sliceOutput {
	const initialStateCount = 1 << 30
	stateCount := countStates(in.Parts)
	if in.Log.countRecords() == 0 {
		stateCount = initialStateCount
	}
	out := sliceOutput{
		Record: newTestRef(in.Serial, 0), IsParallel: true, StateHash: string(newTestRef(0, 0)),
		Usage: campaign.Usage{Elapsed: in.Length, Cost: cost.OfDuration(in.Length), GainCount: in.TestIndex % 3, HasVerdict: true},
		Parts: []part{{newTestRef(in.Serial, 1), stateCount / 2}, {newTestRef(in.Serial, 2), stateCount - stateCount/2}},
	}
	if in.MergeCount > 0 {
		out.Base = newTestRef(in.Serial, 3)
	}
	return out
}

// simulation runs the code of shards against a queue and workers in virtual time.
type simulation struct {
	now        time.Time
	shards     []*shard
	queue      []*simulatedSlice
	running    []*simulatedSlice // the last ends first
	sliceCount int
	busyTime   time.Duration
	// These are the greatest seen. The payloads are sampled.
	maxPayloadBytes, maxPendingCount int
}

type simulatedSlice struct {
	shard                 *shard
	in                    sliceInput
	queued, started, ends time.Time
}

func getPayloadBytes(t testing.TB, value any) int {
	payload, err := json.Marshal(value)
	requireNoError(t, err)
	return len(payload)
}

func (s *simulation) startSlices(sh *shard) {
	for in, ok := sh.startSlice(s.now); ok; in, ok = sh.startSlice(s.now) {
		s.queue = append(s.queue, &simulatedSlice{shard: sh, in: in, queued: s.now})
	}
	s.maxPendingCount = max(s.maxPendingCount, sh.runningCount)
}

// simulate checks Temporal's limits on payloads and on pending activities, and that no state or record is lost.
func simulate(t testing.TB, workerCount, testCount int, totalTime time.Duration, weights ...float32) *simulation {
	const sampleInterval, lossInterval = 101, 1000
	s, random := &simulation{now: time.Unix(0, 0)}, rand.New(rand.NewPCG(1, 2))
	config := campaignConfig{ID: "chef-simulation", Files: newTestRef(0, 0), TotalTime: totalTime, Deadline: s.now.Add(totalTime)}
	for tests := range slices.Chunk(make([]struct{}, testCount), maxShardSize) {
		s.shards = append(s.shards, newShard(config, shardSpec{newTestRef(0, 0), len(tests), weights}))
		s.startSlices(s.shards[len(s.shards)-1])
	}
	for len(s.queue)+len(s.running) > 0 {
		for ; len(s.queue) > 0 && len(s.running) < workerCount; s.queue = s.queue[1:] {
			slice := s.queue[0]
			length := time.Duration(float64(slice.in.Length) * (0.8 + 0.4*random.Float64()))
			slice.started, slice.ends = s.now, s.now.Add(max(min(length, config.Deadline.Sub(s.now)), 0))
			index, _ := slices.BinarySearchFunc(s.running, slice, func(a, b *simulatedSlice) int { return b.ends.Compare(a.ends) })
			s.running = slices.Insert(s.running, index, slice)
		}
		slice := s.running[len(s.running)-1]
		s.now, s.running, s.busyTime = slice.ends, s.running[:len(s.running)-1], s.busyTime+slice.ends.Sub(slice.started)
		var out sliceOutput
		if random.IntN(lossInterval) > 0 {
			out, s.sliceCount = runStandIn(slice.in), s.sliceCount+1
			out.QueueTime = slice.started.Sub(slice.queued)
		}
		slice.shard.finishSlice(slice.in, out)
		s.startSlices(slice.shard)
		if s.sliceCount%sampleInterval == 0 {
			s.maxPayloadBytes = max(s.maxPayloadBytes, getPayloadBytes(t, slice.in), getPayloadBytes(t, slice.shard))
		}
	}
	recordCount, resultBytes := 0, 0
	for _, sh := range s.shards {
		recordCount, resultBytes = recordCount+countConservedRecords(t, sh.getProgress()), resultBytes+getPayloadBytes(t, sh.getProgress())
	}
	if recordCount != s.sliceCount || s.maxPayloadBytes > payloadLimit || s.maxPendingCount > pendingActivityLimit || resultBytes > historyByteLimit {
		t.Errorf("%d records of %d slices, a payload of %d bytes, %d pending activities, and results of %d bytes",
			recordCount, s.sliceCount, s.maxPayloadBytes, s.maxPendingCount, resultBytes)
	}
	return s
}

// countConservedRecords checks that each test has all the states of runStandIn.
func countConservedRecords(t testing.TB, progress shardProgress) (recordCount int) {
	for i, test := range progress {
		if expected := countStates(runStandIn(sliceInput{}).Parts); test.PendingStateCount != expected || test.Failure != nil {
			t.Fatalf("test %d has %d states, expected %d; its failure is %v", i, test.PendingStateCount, expected, test.Failure)
		}
		recordCount += test.Log.countRecords()
	}
	return recordCount
}

func (s *simulation) getUtilization(workerCount int, totalTime time.Duration) float64 {
	return s.busyTime.Seconds() / totalTime.Seconds() / float64(workerCount)
}

func TestShard_KeepsWorkersBusyAndConservesStates(t *testing.T) {
	const totalTime = 20 * time.Minute
	for _, c := range []struct{ workerCount, testCount int }{{1, 1}, {2, 1}, {50, 1}, {2, 250}, {200, 250}} {
		if utilization := simulate(t, c.workerCount, c.testCount, totalTime).getUtilization(c.workerCount, totalTime); utilization < 0.95 {
			t.Errorf("%+v: the workers were busy for %.2f of the time", c, utilization)
		}
	}
}

func TestShard_FavoursTestsThatGainCoverage(t *testing.T) {
	states := simulate(t, 2, 3, time.Hour).shards[0].States
	if noGain, most := states[0].Usage.Elapsed, states[2].Usage.Elapsed; most < 4*noGain || noGain < 5*time.Minute {
		t.Errorf("the test with no gains got %s, and the one with most %s", noGain, most)
	}
}

func TestShard_StartsEveryTestAndSharesTimeByWeight(t *testing.T) {
	const totalTime, mainIndex = time.Minute, 30
	weights := slices.Repeat([]float32{0.002}, maxShardSize)
	weights[mainIndex] = 0.8
	for i, state := range simulate(t, 1, maxShardSize, totalTime, weights...).shards[0].States {
		if elapsed := state.Usage.Elapsed; elapsed == 0 || i == mainIndex && elapsed < totalTime/2 {
			t.Errorf("test %d, with the weight %g, got %s", i, weights[i], elapsed)
		}
	}
}

func TestShard_MutatesBesideTheLastStatesAndThenEndsExclusively(t *testing.T) {
	s, now := newShard(campaignConfig{}, shardSpec{TestCount: 1}), time.Unix(0, 0)
	s.Concurrency = 3
	startSlice := func(isExpected bool) sliceInput {
		t.Helper()
		in, ok := s.startSlice(now)
		if ok != isExpected {
			t.Fatalf("a slice started: %v, with the state %+v", ok, s.States[0])
		}
		return in
	}
	out := sliceOutput{Record: newTestRef(0, 0), IsParallel: true, Mutates: true, QueueTime: dispatchTime + time.Second/2, Usage: campaign.Usage{HasVerdict: true}}
	withState := out
	withState.Parts = []part{{newTestRef(0, 1), 1}}
	s.finishSlice(startSlice(true), withState)
	last, stateless := startSlice(true), startSlice(true)
	if len(last.Parts) != 1 || len(stateless.Parts) != 0 || stateless.IsExclusive {
		t.Fatalf("got the slices %+v and %+v", last, stateless)
	}
	s.finishSlice(last, out)
	startSlice(false)
	if s.finishSlice(stateless, out); !startSlice(true).IsExclusive {
		t.Error("the slice after the last state is not exclusive")
	}
}

// BenchmarkSimulatedDay is part of the benchmark's cluster-limits section.
func BenchmarkSimulatedDay(b *testing.B) {
	const workerCount, testCount, totalTime = 1_000, 10_000, 24 * time.Hour
	for b.Loop() {
		s := simulate(b, workerCount, testCount, totalTime)
		b.ReportMetric(float64(s.sliceCount), "slices")
		b.ReportMetric(float64(s.sliceCount)/workerCount/totalTime.Minutes(), "slices/worker/minute")
		b.ReportMetric(100*s.getUtilization(workerCount, totalTime), "%-busy")
		b.ReportMetric(float64(s.maxPayloadBytes), "max-payload-bytes")
		b.ReportMetric(float64(s.maxPendingCount), "max-pending-activities")
	}
}
