package search

import (
	"context"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"github.com/chef-symex/chef/chef/cost"
	"github.com/chef-symex/chef/chef/explore"
	"github.com/chef-symex/chef/chef/guest"
	"github.com/chef-symex/chef/chef/input"
	"github.com/chef-symex/chef/chef/mutate"
	"github.com/chef-symex/chef/chef/result"
	"github.com/chef-symex/chef/chef/triage"
	"github.com/chef-symex/chef/cupa"
	"github.com/chef-symex/chef/hltree"
)

// worker is one goroutine of a search. It owns the executors, and gives turns to its stages.
type worker struct {
	*shared
	index    int
	random   *rand.Rand
	meter    meter
	weights  stageStats
	timeouts timeoutPolicy

	runner   *meteredRunner
	fuzzer   *fuzzer // nil with NoMutate
	executor *explore.Executor
	// generation lasts from round to round.
	generation generationProgress
	// triageStages is by kind, and firstCall what firstCallStage has done. Only the first worker has them.
	triageStages []*triageStage
	firstCall    firstCallProgress

	// The rest is for the round that the worker is in.
	round     *round
	explorer  *explorer // nil if the worker has no states in it
	stages    []groupedStage
	scheduler cost.Scheduler
}

type groupedStage struct {
	Stage
	group stageGroup
}

func newWorker(ctx context.Context, s *shared, index int, random *rand.Rand) (w *worker, err error) {
	w = &worker{shared: s, index: index, random: random, executor: &explore.Executor{}}
	w.weights = stageStats{params: s.params, clock: &s.clock, corpus: &s.corpus, mutates: !s.options.NoMutate, isProgram: s.info.IsProgram}
	w.timeouts = timeoutPolicy{shared: s}
	if index == 0 {
		errors := &triageStage{shared: s, kind: triage.Error, meter: &w.meter}
		errors.other = &triageStage{shared: s, kind: triage.HangCandidate, meter: &w.meter, other: errors}
		w.triageStages, w.firstCall.forkCounts = []*triageStage{errors, errors.other}, map[uint64]int{}
	}
	if w.runner, err = newMeteredRunner(ctx, s, &w.meter, false); err != nil {
		return nil, err
	}
	w.runner.Filter = &hltree.Filter{}
	if s.options.NoMutate {
		return w, nil
	}
	persistent, err := newMeteredRunner(ctx, s, &w.meter, s.params.LogKeys)
	if err != nil {
		w.close()
		return nil, err
	}
	w.fuzzer = newFuzzer(s.params, random, &w.timeouts, persistent)
	return w, nil
}

// close frees the worker. It must have left its round.
func (w *worker) close() {
	for _, stage := range w.triageStages {
		stage.close()
	}
	_ = w.runner.Close()
	if w.fuzzer != nil {
		_ = w.fuzzer.runner.Close()
	}
}

func (w *worker) newEvaluator(r *round) *evaluator {
	return &evaluator{&recorder{w.shared, r, w.index, &w.meter}, w.runner}
}

// enterRound builds the worker's stages. This is the one list of them.
func (w *worker) enterRound(r *round) error {
	w.round, w.stages = r, nil
	w.timeouts.baselineSteps, w.timeouts.meanSteps = w.baselineSteps, max(w.timeouts.meanSteps, w.baselineSteps)
	v, weights := w.newEvaluator(r), &w.weights
	add := func(group stageGroup, stage Stage) { w.stages = append(w.stages, groupedStage{stage, group}) }
	hasTree := r.kind != mutationRound && w.params.RunSymbolically
	mergesProgram := w.info.IsProgram && w.options.Merges()

	if hasTree && (!mergesProgram || w.index == 0) {
		if err := w.executor.Reset(w.getExplorationTarget(r), w.random, w.memory.cacheBytes); err != nil {
			return err
		}
	}
	if hasTree && mergesProgram && w.index == 0 {
		add(symbolicGroup, newMergingStage(v, weights, w.executor, w.random, w.drainTriage))
	}
	if hasTree && !mergesProgram {
		w.explorer = w.newExplorer(v)
		add(symbolicGroup, newCoverageStage(w.explorer, weights))
		if w.params.EnumeratePaths && !w.info.IsProgram {
			add(otherGroup, &pathStage{w.explorer, weights})
		}
		if w.fuzzer != nil && w.params.SampleMutants && r.callCount == 1 {
			add(symbolicGroup, &samplingStage{w.explorer, &w.fuzzer.sampler, weights})
		}
	}
	if w.fuzzer != nil {
		mutation := newMutationStage(w.fuzzer, v, w.explorer, weights)
		add(mutationGroup, mutation)
		if w.params.GenerateValues && !w.info.IsProgram {
			add(otherGroup, &generationStage{mutation, &w.generation})
		}
		if w.params.GrowInputs {
			add(otherGroup, &growthStage{mutation})
		}
		if w.params.EnumerateCounts {
			add(otherGroup, &countStage{mutation: mutation})
		}
	}
	if hasTree && r.kind == warmRound && w.index == 0 {
		add(otherGroup, w.newFirstCallStage(r))
	}
	for _, stage := range w.triageStages {
		add(otherGroup, stage)
	}
	if r.callCount > 1 { // a long sequence needs a turn of mutation, even if the tree ends at once
		slices.Reverse(w.stages)
	}
	w.scheduler = make(cost.Scheduler, len(w.stages))
	return nil
}

func (w *worker) getExplorationTarget(r *round) explore.Target {
	var flags uint64
	if !w.options.NoOptimize {
		flags |= guest.Optimize
	}
	if r.isExactOrder {
		flags |= guest.ExactOrder
	}
	t := explore.Target{
		Call: w.target.GetCall(r.snapshot, flags, r.callCount == 1), SolverCache: w.solverCache, Checkpoints: w.options.Checkpoints,
		// Static merging has no use for the log.
		LogBlocks:               w.info.IsProgram && w.options.Merge != MergeStatic,
		EstimatesRemainingInput: w.params.EstimateRemainingInput, RepairsChecksums: w.params.RepairChecksums,
	}
	t.RepeatCount = r.callCount - 1
	if r.callCount == 1 {
		t.Merge, t.Estimator = w.options.Merges(), w.options.NewHotVariableEstimator()
	}
	return t
}

func (w *worker) newExplorer(v *evaluator) *explorer {
	e := &explorer{
		evaluator: v, timeouts: &w.timeouts, random: w.random, executor: w.executor,
		stats: &forkStats{bySite: map[uint64]*result.Forks{}}, blocked: map[uint64][]*explore.State{},
		selector: cupa.NewSelector[explore.Pending](cupa.Config{
			Strategy: w.options.Strategy, Params: &w.params.Selection, Random: w.random,
			History: v.round.branchHistory, GetDistances: w.coverage.GetDistances,
		}),
	}
	if fuzzer := w.fuzzer; fuzzer != nil && v.round.callCount == 1 {
		e.onStep = func(s *step) { fuzzer.importStep(s, e.executor, &v.corpus) }
	}
	return e
}

// newCleanRecorder returns a recorder for single calls from the clean state, beside a round.
func (w *worker) newCleanRecorder(r *round) *recorder {
	return w.newEvaluator(&round{kind: extraRound, index: r.index, snapshot: w.clean, callCount: 1}).recorder
}

func (w *worker) newFirstCallStage(warm *round) *firstCallStage {
	s := &firstCallStage{recorder: w.newCleanRecorder(warm), warmHistory: warm.branchHistory, explorer: w.explorer, firstCallProgress: &w.firstCall}
	t, random, cacheBytes := w.getExplorationTarget(s.recorder.round), w.random, w.memory.cacheBytes/8
	t.Checkpoints, t.Merge = explore.AtForks, false // a replay would repeat the lazy work
	s.getExecutor = sync.OnceValues(func() (*explore.Executor, error) { return explore.New(t, random, cacheBytes) })
	return s
}

// takeParkedStates gives the explorer the states that its round holds for this worker.
func (w *worker) takeParkedStates() {
	if e, parked := w.explorer, w.round.parked[w.index]; e != nil {
		w.round.parked[w.index], e.initial = parkedStates{}, append(e.initial, parked.initial...)
		e.selector.Add(parked.pending...)
	}
}

// parkStates moves the worker's states to its round, and its counts to stats. It keeps its caches. No worker may be running.
func (w *worker) parkStates(stats *result.Stats) {
	if e := w.explorer; e != nil {
		e.receiveState()
		e.stats.moveTo(stats, w.executor)
		e.park(&w.round.parked[w.index])
	}
}

// leaveRound is parkStates, and drops the stages.
func (w *worker) leaveRound(stats *result.Stats) {
	w.parkStates(stats)
	for _, stage := range w.stages {
		if merging, ok := stage.Stage.(*mergingStage); ok {
			(&forkStats{}).moveTo(stats, w.executor)
			stats.Merges += merging.explorer.MergeCount
		}
	}
	w.round, w.explorer, w.stages = nil, nil, nil
}

// takeTurn runs the stage that is furthest behind its weight, or waits for work if none has any.
func (w *worker) takeTurn(ctx context.Context) error {
	if w.explorer != nil {
		w.explorer.receiveState()
		w.explorer.releaseBlockedStates()
	}
	index := w.scheduler.Pick(func(index int) bool { return w.stages[index].HasWork() })
	if index < 0 {
		w.waitForWork(ctx)
		return nil
	}
	stage := w.stages[index]
	weight := stage.GetWeight()
	err := stage.Run(ctx)
	w.scheduler.Charge(index, max(w.meter.cost, 1), weight)
	w.publishCost(stage.group)
	return err
}

func (w *worker) publishCost(group stageGroup) {
	w.weights.recordTurn(group, w.meter)
	w.meter = meter{}
}

// waitForWork returns when a state or a failure may have come, or a blocked state been released.
func (w *worker) waitForWork(ctx context.Context) {
	const pollInterval = 5 * time.Millisecond
	var wake <-chan struct{}
	if w.index == 0 {
		wake = w.queue.Wake
	}
	select {
	case state := <-w.round.mailboxes[w.index].inbox:
		w.explorer.selector.Add(state)
	case <-wake:
	case <-time.After(pollInterval):
	case <-ctx.Done():
	}
}

// drainTriage finishes the failures that are waiting, errors first, and with includeHangs the hang candidates. Only the
// first worker can.
func (w *worker) drainTriage(ctx context.Context, includeHangs bool) (err error) {
	for err == nil && w.needsTriage(ctx, includeHangs) {
		stage := w.triageStages[triage.Error]
		if !stage.HasWork() {
			stage = stage.other
		}
		err = stage.Run(ctx)
	}
	return err
}

// warmUp builds a warm state from the cases so far, the newest first, and compares it with a round's snapshot.
func (w *worker) warmUp(ctx context.Context, r *round) warmState {
	const minInputs = 3
	defer w.publishCost(otherGroup)
	v, inputs := w.newEvaluator(r), w.corpus.GetInputs()
	slices.Reverse(inputs)
	if len(inputs) < minInputs {
		w.runner.Restore(r.snapshot)
		_, _ = w.runner.Describe(ctx, nil) // for the fields
		generator := mutate.New(&w.params.Mutation, nil, w.random)
		inputs = append(inputs, input.Input{})
		for len(inputs) < minInputs {
			inputs = append(inputs, slices.Clone(generator.Generate(w.runner.GetTape().Fields)))
		}
	}
	lazy := w.target.GetLazyState()
	if lazy == nil || r.kind != proofRound || !w.params.Triage.DetectLazyWork {
		return buildWarmState(ctx, v, w.newCleanRecorder(r), inputs)
	}
	// No run need repeat that work to show that a warm state is faster, and firstCallStage waits until it can afford it.
	warm := buildWarmState(ctx, w.newEvaluator(&round{kind: warmRound, index: r.index, snapshot: lazy.Snapshot, callCount: 1}), w.newCleanRecorder(r), inputs)
	warm.speedup += float64(lazy.Steps) / float64(warm.baselineSteps+1)
	warm.coldSteps += lazy.Steps
	w.firstCall.spent += cost.OfSteps(lazy.Steps)
	return warm
}
