package search

import (
	"context"
	"math/rand/v2"

	"github.com/chef-symex/chef/chef/corpus"
	"github.com/chef-symex/chef/chef/coverage"
	"github.com/chef-symex/chef/chef/explore"
	"github.com/chef-symex/chef/chef/guest"
	"github.com/chef-symex/chef/chef/input"
	"github.com/chef-symex/chef/chef/mutate"
	"github.com/chef-symex/chef/chef/shrink"
	"github.com/chef-symex/chef/hltree"
)

// fuzzer is the state of one worker's mutation, which lasts from round to round.
type fuzzer struct {
	params   *Params
	random   *rand.Rand
	timeouts *timeoutPolicy
	pool     *corpus.Pool
	mutator  *mutate.Mutator
	sampler  sampler
	persistentRunner

	features coverage.Features
	recent   corpus.RecentSet
	paths    [1 << 16]pathStats // by the hash of a run's features
	lastPath *pathStats         // of the last mutant that ended
	// deeperCount counts the parents that were kept for their steps alone.
	deeperCount int
	// importedCount counts the events of the corpus that the pool has had.
	importedCount int

	// changeIndex is where the last long mutant starts to differ from its parent.
	changeIndex int
	// hints come from symbolic runs.
	hints *hintQueue
	// hintedConstants has the hash of each constant that a hint has put into a parent.
	hintedConstants map[uint64]bool
}

func newFuzzer(params *Params, random *rand.Rand, timeouts *timeoutPolicy, runner *meteredRunner) *fuzzer {
	f := &fuzzer{params: params, random: random, timeouts: timeouts, pool: corpus.NewPool(&params.Corpus, random), hintedConstants: map[uint64]bool{}}
	f.mutator = mutate.New(&params.Mutation, f.pool, random)
	f.hints = newHintQueue(params, random)
	f.runner, runner.Features = runner, &f.features
	return f
}

// importStep takes what a symbolic run has found out.
func (f *fuzzer) importStep(s *step, executor *explore.Executor, shared *corpus.Corpus) {
	if s.wasUncovered && f.params.ExtractLiterals {
		if literal := executor.GetLiteral(s.pending); literal != nil {
			shared.Append(corpus.Event{Token: &corpus.Token{Values: literal, IsLiteral: true}})
		}
	}
	for _, token := range s.Tokens {
		shared.Append(corpus.Event{Token: &token})
		if len(token.Values) > 1 && f.params.ApplyComparisonHints {
			f.hints.add(mutate.ComparisonHint{Input: s.Input, Token: token})
		}
	}
}

// nextMutant returns a mutant, if it can one that has not just run.
func (f *fuzzer) nextMutant() input.Input {
	const maxTries = 8
	if f.pool.CountParents() == 0 {
		return f.mutator.Generate(f.runner.GetTape().Fields)
	}
	in := f.mutator.Mutate()
	for try := 1; f.params.SkipDuplicates && try < maxTries && !f.recent.Add(in); try++ {
		in = f.mutator.Mutate()
	}
	if in.IsLong() {
		f.changeIndex = f.mutator.FindChange()
	}
	return in
}

// keepHintedInput makes a parent of the input that tryInput has just run, if it is the first with that constant.
func (f *fuzzer) keepHintedInput(constant []uint64, steps int64, isParent bool) {
	hash := hltree.MixAll(0, constant)
	if !f.hintedConstants[hash] && !isParent {
		sample := f.runner.GetTape().CopySample()
		f.pool.AddParent(sample, steps)
		f.pool.AddFragment(sample)
	}
	f.hintedConstants[hash] = true
}

// getWindow returns the window of the last mutant, if that is long. It starts a little before the change, as the code
// that the mutant has reached reads on from there.
func (f *fuzzer) getWindow() explore.Window {
	if !f.runner.GetTape().Drawn.IsLong() {
		return explore.Window{}
	}
	start := max(f.changeIndex-f.params.WindowSize/4, 0)
	return explore.Window{Start: start, End: start + f.params.WindowSize}
}

// tryInput runs an input on the persistent instance, and makes it a parent if it has a new feature.
func (f *fuzzer) tryInput(ctx context.Context, in input.Input) (outcome guest.Outcome, key uint64, hasNewFeature bool) {
	outcome, key = f.runPersistently(ctx, in, f.timeouts.getStepTimeout())
	hash, newFeatureCount := f.features.FinishRun(!f.runner.IsInterrupted())
	if f.runner.IsInterrupted() {
		return outcome, key, false
	}
	tape, hasSimplestSelectors := f.runner.GetTape(), true
	for _, field := range tape.Fields {
		if field.IsSelector() {
			hash = hltree.Mix(hash, tape.Drawn[field.Index])
			hasSimplestSelectors = hasSimplestSelectors && tape.Drawn[field.Index] == field.Choice.Simplest
		}
	}
	// More steps with the same bytecode are how progress inside a regular expression or int() shows. A text that is not
	// ASCII takes more too, and that is no progress.
	const minRuns, maxDeeperCount = 16, 256
	path := &f.paths[hash>>48]
	path.runCount++
	f.lastPath = path
	isDeeper := f.params.KeepDeeperRuns && path.runCount > minRuns && outcome.Steps > path.maxSteps && hasSimplestSelectors && f.deeperCount < maxDeeperCount
	path.maxSteps = max(path.maxSteps, outcome.Steps)
	f.pool.RecordRun(tape, f.features.GetEdges(), outcome.Steps)
	if newFeatureCount > 0 || isDeeper {
		f.pool.AddParent(tape.CopySample(), outcome.Steps)
	}
	if newFeatureCount == 0 && isDeeper {
		f.deeperCount++
	}
	if f.sampler.offerMutant(tape, path, f.features.GetEdges(), hash, outcome.Steps) {
		f.sampler.bestWindow = f.getWindow()
	}
	return outcome, key, newFeatureCount > 0
}

// minimize returns the least part of the input that tryInput has just run that takes its new edges, or nil if it had
// none. That part is quick to run, and is a word of the guest's language.
func (f *fuzzer) minimize(ctx context.Context) *input.Sample {
	edges, runCount := f.features.GetNewEdges(), 0
	if len(edges) == 0 || !f.params.MinimizeCases {
		return nil
	}
	tape := f.runner.GetTape()
	if drawn := (input.Sample{Input: tape.Drawn, Fields: tape.Fields}); corpus.GetSize(drawn) > f.params.MaxMinimizedSize {
		f.pool.AddLexemes(drawn)
		return nil
	}
	fragment := shrink.Shorten(tape.CopySample(), func(in input.Input) (input.Sample, bool) {
		f.runPersistently(ctx, in, f.timeouts.getStepTimeout())
		hasEdges := f.features.HasEdges(edges) && !f.runner.IsInterrupted()
		f.features.FinishRun(false)
		runCount++
		if !hasEdges {
			return input.Sample{}, false
		}
		return f.runner.GetTape().CopySample(), true
	}, func() bool { return runCount >= f.params.MaxMinimizeRuns || ctx.Err() != nil })
	return &fragment
}
