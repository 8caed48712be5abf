// Package result holds what a search gives, as plain data. It does not depend on the engine.
package result

import "github.com/chef-symex/chef/hltree"

// The values of [Result].Status.
const (
	Passed       = "passed"
	Failed       = "failed"
	Inconclusive = "inconclusive"
	Skipped      = "skipped"
	Errored      = "error"
)

// The values of [Result].Reason.
const (
	ReasonExhausted   = "exhausted"
	ReasonIncomplete  = "incomplete" // no state was left, but some inputs are not accounted for
	ReasonLimit       = "limit"      // every input met the same limit
	ReasonTime        = "time"
	ReasonNotLoaded   = "not-loaded" // a budget for many tests ended before the file was loaded
	ReasonMaxPaths    = "max-paths"
	ReasonFailFast    = "fail-fast"
	ReasonInterrupted = "interrupted"
	ReasonReplayed    = "replayed" // the saved cases ran, with no search
	ReasonSkipped     = "skipped"
	ReasonError       = "error"
)

// Test is one test of a loaded file.
type Test struct {
	Name       string   `json:"name"`
	Parameters []string `json:"parameters"`
	// Bounds describes the values of each parameter, like source. An engine may leave it out.
	Bounds []string `json:"bounds"`
	// StatedBounds is Bounds without the sizes that the test has left out. HasGrown reports that one of those has been
	// raised, to fit an example or a sample.
	StatedBounds []string   `json:"stated_bounds,omitempty"`
	HasGrown     bool       `json:"has_grown,omitempty"`
	Examples     [][]string `json:"examples"`
	// SampleParameter names the parameter whose value a sample file is, or is empty if none takes a string.
	SampleParameter string `json:"sample_parameter,omitempty"`
	// CorpusPaths and DictionaryPaths are the files that the test names itself. A relative one starts at the test's file.
	CorpusPaths     []string `json:"corpus,omitempty"`
	DictionaryPaths []string `json:"dictionaries,omitempty"`
	// IsHarness reports that the test is the fuzz target of an Atheris harness.
	IsHarness bool `json:"is_harness,omitempty"`
	// IsDynamic reports that the user's code takes part in drawing, so the values may change while Bounds does not.
	IsDynamic bool `json:"is_dynamic,omitempty"`
	// HasNotes reports that the engine can give a finding its Notes.
	HasNotes bool `json:"has_notes,omitempty"`
	// NeedsSetUp reports that the test has fixtures, or hooks that run before it.
	NeedsSetUp bool `json:"needs_set_up,omitempty"`
	// Skip is why the test is skipped, and Error why it did not load, for which Limit may name a limit of the engine.
	// A test with Skip or Error has only its Name besides.
	Skip  string `json:"skip,omitempty"`
	Error string `json:"error,omitempty"`
	Limit string `json:"limit,omitempty"`
}

// Result is the outcome of one test: one entry of the JSON report.
type Result struct {
	File   string `json:"file"`
	Name   string `json:"name"`
	Engine string `json:"engine"`
	Status string `json:"status"`
	// Error says why the status is "error".
	Error string `json:"error,omitempty"`
	// SkipReason says why the status is "skipped".
	SkipReason string `json:"skip_reason,omitempty"`
	// SkipLimit names the unmodeled operation that may cause that skip. The status is then "inconclusive".
	SkipLimit string `json:"skip_limit,omitempty"`
	// LacksExpectedFailure reports that the test is marked as one that must fail, and no input has. The status is then "inconclusive".
	LacksExpectedFailure bool `json:"lacks_expected_failure,omitempty"`
	// Exhausted is true only if every input within the test's bounds is accounted for, in one call from the clean state.
	Exhausted bool `json:"exhausted"`
	// Reason says why the search stopped.
	Reason string `json:"reason"`
	// Gaps lists what kept a search from being exhaustive, besides its pending states.
	Gaps []string `json:"gaps,omitempty"`
	Progress
	Cases    []Case    `json:"cases"`
	Findings []Finding `json:"findings"`
	// Accepted holds the findings that `chef accept` has recorded. Only a command moves them here from Findings.
	Accepted []Finding `json:"accepted,omitempty"`
	// Instructions holds those that a search has covered.
	Instructions []hltree.PC `json:"-"`
	// Limits are the failures of which it is unknown whether they occur on a stock interpreter.
	Limits []Finding `json:"limits,omitempty"`
	Stats  Stats     `json:"stats"`
}

// SetStatus derives Status from Error, Findings and Limits. hasPassed reports whether any input ran to the end of
// the test, and was not rejected.
func (r *Result) SetStatus(hasPassed bool) {
	switch {
	case r.Error != "":
		r.Status = Errored
	case len(r.Findings) > 0:
		r.Status = Failed
	case len(r.Limits) > 0 || !hasPassed:
		r.Status = Inconclusive
	default:
		r.Status = Passed
	}
}

// SetSkipped makes r the result of a test that is skipped.
func (r *Result) SetSkipped(reason string) {
	r.Status, r.Reason, r.SkipReason, r.Exhausted, r.Gaps = Skipped, ReasonSkipped, reason, false, nil
}

// Progress is how far a search has come.
type Progress struct {
	Seconds float64 `json:"seconds"`
	HLPaths int     `json:"hl_paths"`
	LLPaths int     `json:"ll_paths"`
	// Edges counts the covered edges of the bytecode's control-flow graph.
	Edges int `json:"edges"`
	// Blocks counts the covered basic blocks of a program.
	Blocks  int `json:"blocks,omitempty"`
	Pending int `json:"pending"`
	// Mutations counts the concrete runs of mutated inputs.
	Mutations int64 `json:"mutations"`
}

// Stats describes the work of a search.
type Stats struct {
	Queries       int64   `json:"queries"`
	SATQueries    int64   `json:"sat_queries"`
	SolverSeconds float64 `json:"solver_seconds"`
	// Timeouts counts the queries that the clock ended. A run with any may not repeat.
	Timeouts int `json:"timeouts"`
	// Divergences counts the inputs that left their predicted path. Each is a fault in Chef.
	Divergences int `json:"divergences"`
	// Merges counts the times that two states became one.
	Merges int `json:"merges,omitempty"`
	// Forks lists the interpreter's functions that forked most.
	Forks []Forks `json:"forks,omitempty"`
}

// Forks describes the states that one native function forked.
type Forks struct {
	Function string `json:"function"`
	Forked   int    `json:"forked"`
	Resumed  int    `json:"resumed"`
	NewPaths int    `json:"new_paths"`
	Work     int64  `json:"work"`
}
