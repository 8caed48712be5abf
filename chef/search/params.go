package search

import (
	"github.com/chef-symex/chef/chef/corpus"
	"github.com/chef-symex/chef/chef/cost"
	"github.com/chef-symex/chef/chef/mutate"
	"github.com/chef-symex/chef/chef/triage"
	"github.com/chef-symex/chef/cupa"
)

// Params holds every switch and tuning value of a search. docs/internals.md has the ablation of each switch.
type Params struct {
	Selection cupa.Params
	Corpus    corpus.Params
	Mutation  mutate.Params
	Triage    triage.Params

	// RunSymbolically turns on the stages that use the VM. Without them the search is a plain fuzzer.
	RunSymbolically bool
	// EnumeratePaths turns on pathStage.
	EnumeratePaths bool
	// EstimateRemainingInput lets pathStage try a node again when a path reaches it with more of its input unread.
	EstimateRemainingInput bool
	// SolveOptimistically solves an infeasible, uncovered branch without its path, when the search has stalled.
	SolveOptimistically bool
	// ApplyComparisonHints tries each constant that the guest compared with, in the range where it did.
	ApplyComparisonHints bool
	// HintFromSeeds takes up to MaxSeedTokens such hints from a new input, besides those that are due anyway.
	HintFromSeeds bool
	MaxSeedTokens int
	// KeepHintedInputs makes a parent and a fragment of the first input that has each constant, although it adds no coverage. The
	// result of a comparison may only be data, which decides a branch together with that of another.
	KeepHintedInputs bool
	// PreferRareHints applies the hints of the comparisons that have had the fewest first.
	PreferRareHints bool
	// SkipRedundantHints seldom applies a constant again, and does not keep its input, if MaxClassSize others of the same
	// instruction have led to the same edges.
	SkipRedundantHints bool
	MaxClassSize       int
	// SampleMutants turns on samplingStage, and SampleRareEdges makes it prefer mutants with an edge that few samples
	// took, and take hints from them while most gains in coverage are at least RareEdgeStaleness stale.
	SampleMutants, SampleRareEdges bool
	RareEdgeStaleness              float64
	// KeepDeeperRuns keeps a mutant that takes more steps than the others with its features.
	KeepDeeperRuns bool
	// MinimizeCases cuts each case down to a fragment.
	MinimizeCases bool
	// CompleteFragments tries in the empty fields of each fragment the words that have stood in such a field.
	CompleteFragments bool
	// SeedFragments runs each fragment on the VM, with space to go on.
	SeedFragments bool
	// SkipDuplicates does not run a mutant that has just run.
	SkipDuplicates bool
	// LogKeys makes each key that a look-up finds a feature of a mutant, while the last gain in coverage is at least
	// KeyStaleness stale. Until then such features only take turns from the inputs that reach new code.
	LogKeys      bool
	KeyStaleness float64
	// ExtractLiterals adds a word to the dictionary when a state has matched it character by character.
	ExtractLiterals bool
	// GrowInputs turns on growthStage, with GrowthWeight. Steps are superlinear if a doubling of the input adds
	// SuperlinearRatio times as many as the one before.
	GrowInputs                     bool
	GrowthWeight, SuperlinearRatio float64
	// EnumerateCounts turns on countStage, with up to CountWeight, once coverage has plateaued for at least CountPlateauCost.
	EnumerateCounts    bool
	CountWeight        float64
	CountPlateauCost   cost.Cost
	MaxEnumeratedCount int
	// GenerateValues turns on generationStage, whose weight falls from GenerationWeight as its gains recede.
	GenerateValues   bool
	GenerationWeight float64
	// RepairChecksums lets the solver hold the data of a checksum, and solve for its stored value alone.
	// A sample is repaired as it runs.
	RepairChecksums bool
	// WarmUp explores from a warm snapshot if runs are faster there.
	WarmUp bool
	// AdaptWeights divides the cost between symbolic execution and mutation by the coverage that each has gained.
	AdaptWeights bool
	// DonateStates gives good states to a worker whose new paths cost more. An idle worker gets states in any case.
	DonateStates bool

	// MinWeight is the least part that symbolic execution and mutation each get of their common weight.
	MinWeight float64
	// The weight of pathStage grows from MinPathWeight to MaxPathWeight as coverage stops coming. Beside mutation it
	// starts from MinMutatingPathWeight.
	MinPathWeight, MinMutatingPathWeight, MaxPathWeight float64
	// LongPathFactor multiplies that weight once the corpus has a long input, beside which short paths are of little use.
	LongPathFactor float64
	// SamplingWeight is a part of symbolic execution's, and StalledSamplingWeight that when the search has stalled.
	SamplingWeight, StalledSamplingWeight float64
	// OptimisticShare bounds the part of a worker's cost that SolveOptimistically takes at one fork location.
	OptimisticShare float64
	// The shares of all workers' cost for firstCallStage, for hang candidates, and for failures once they have
	// had PromptTriageCost.
	FirstCallShare, HangShare, FailureShare float64
	PromptTriageCost                        cost.Cost
	// MaxFirstCallForks bounds the forks that firstCallStage takes at one fork location.
	MaxFirstCallForks int
	// GainDecay is what each gain in coverage does to the weight of the earlier ones.
	GainDecay float64
	// PlateauCost is the least cost after which coverage can count as having stopped growing.
	PlateauCost cost.Cost
	// SliceCost is the length of a stage's turn, where the stage can choose it.
	SliceCost cost.Cost
	// MaxSlowdown bounds the time of [Search.AdvanceFor], on a machine where a cost takes longer than its nominal time.
	MaxSlowdown float64

	// A run times out after TimeoutFactor times the mean steps, within these bounds.
	TimeoutFactor, MinTimeoutSteps, MaxTimeoutSteps int64
	// MaxPathSteps bounds a path that the VM follows to its end.
	MaxPathSteps int64

	// FirstWarmUpCost is the cost of a worker at which the search first considers a warm snapshot, unless the first
	// run is LazySpeedup times as fast in one. It then needs CleanSpeedup over the clean state, which is low as the VM
	// gains more than a concrete run does: that specializes code as it goes. A warmer one needs MinSpeedup.
	FirstWarmUpCost                       cost.Cost
	LazySpeedup, CleanSpeedup, MinSpeedup float64
	// MaxWarmUpAge is the part of the time in which a warm-up is considered.
	MaxWarmUpAge float64
	// WarmUpBudget bounds each pass of a warm-up.
	WarmUpBudget cost.Cost
	// After the proof, sequences of up to MaxSymbolicCalls calls and other hash seeds are explored, each for
	// ExtraRoundCost and a tenth of the cost so far. The seeds past MinHashSeeds must fit in HashSeedBudget.
	MaxSymbolicCalls               int
	MinHashSeeds, MaxHashSeeds     uint32
	ExtraRoundCost, HashSeedBudget cost.Cost

	// WindowSize is how many elements of a long seed are symbolic.
	WindowSize int
	// MaxHistory is how many mutants run on one another's state before it is reset.
	MaxHistory int
	// MaxMinimizeRuns bounds the runs that cut one case down to a fragment, and MaxMinimizedSize the size of that case.
	MaxMinimizeRuns, MaxMinimizedSize int
	// DonationMargin is how many times as much a worker's new paths must cost for it to get a state, as it has to
	// replay the whole path.
	DonationMargin float64
}

// DefaultParams returns the tuned values, with every heuristic on.
func DefaultParams() *Params {
	return &Params{
		Selection: cupa.DefaultParams(), Corpus: corpus.DefaultParams(), Mutation: mutate.DefaultParams(), Triage: triage.DefaultParams(),

		RunSymbolically: true, EnumeratePaths: true, EstimateRemainingInput: true, SolveOptimistically: true,
		ApplyComparisonHints: true, KeepHintedInputs: true, PreferRareHints: true, SampleMutants: true, SampleRareEdges: true,
		KeepDeeperRuns: true, MinimizeCases: true, SeedFragments: true, CompleteFragments: true,
		SkipRedundantHints: true, LogKeys: true, ExtractLiterals: true, HintFromSeeds: true, GrowInputs: true, EnumerateCounts: true, RepairChecksums: true,
		SkipDuplicates: true, WarmUp: true, AdaptWeights: true, DonateStates: true, GenerateValues: true,

		MinWeight: 0.25, MinPathWeight: 0.12, MinMutatingPathWeight: 0.05, MaxPathWeight: 0.3, LongPathFactor: 0.3, SamplingWeight: 0.2, StalledSamplingWeight: 0.45,
		OptimisticShare: 1.0 / 64, FirstCallShare: 0.02, HangShare: 0.19, FailureShare: 0.1, PromptTriageCost: cost.Second, MaxFirstCallForks: 32,
		GainDecay: 0.9, PlateauCost: 800 * cost.Millisecond, SliceCost: 20 * cost.Millisecond, MaxSlowdown: 2,
		TimeoutFactor: 8, MinTimeoutSteps: 100_000, MaxTimeoutSteps: 8_000_000, MaxPathSteps: 50_000_000,
		FirstWarmUpCost: 400 * cost.Millisecond, LazySpeedup: 4, CleanSpeedup: 1.03, MinSpeedup: 1.2,
		MaxWarmUpAge: 0.15, WarmUpBudget: 200 * cost.Millisecond,
		MaxSymbolicCalls: 3, MinHashSeeds: 3, MaxHashSeeds: 24, ExtraRoundCost: 100 * cost.Millisecond, HashSeedBudget: 3 * cost.Second,
		KeyStaleness: 3, RareEdgeStaleness: 1.5, GrowthWeight: 0.03, SuperlinearRatio: 2.8, MaxSeedTokens: 64, WindowSize: 256,
		MaxHistory: 1 << 14, MaxMinimizeRuns: 24, MaxMinimizedSize: 130, DonationMargin: 1.5, GenerationWeight: 2,
		MaxClassSize: 16, CountWeight: 0.2, CountPlateauCost: 100 * cost.Millisecond, MaxEnumeratedCount: 1024,
	}
}
