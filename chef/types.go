package chef

import (
	"github.com/chef-symex/chef/chef/result"
	"github.com/chef-symex/chef/chef/search"
)

// The types of package result that the functions of this package take and return.
type (
	Test       = result.Test
	Result     = result.Result
	Progress   = result.Progress
	Case       = result.Case
	Finding    = result.Finding
	Frame      = result.Frame
	UsageError = result.UsageError
	SkipError  = result.SkipError
	Fault      = result.Fault
	SourceFile = result.SourceFile
)

// The types of package search that steer [Suite.Explore].
type (
	Options = search.Options
	Merging = search.Merging
)

// The defaults and the bounds of [Options].
const (
	DefaultTime     = search.DefaultTime
	DefaultMaxSteps = search.DefaultMaxSteps
	MinMemory       = search.MinMemory
)

// The values of [Merging].Merge.
const (
	MergeOff     = search.MergeOff
	MergeStatic  = search.MergeStatic
	MergeDynamic = search.MergeDynamic
)

// The values of [Result].Status.
const (
	Passed       = result.Passed
	Failed       = result.Failed
	Inconclusive = result.Inconclusive
	Skipped      = result.Skipped
	Errored      = result.Errored
)

// The values of [Finding].Kind.
const (
	KindError  = result.KindError
	KindHang   = result.KindHang
	KindCrash  = result.KindCrash
	KindMemory = result.KindMemory
)

// The values of [Result].Reason.
const (
	ReasonExhausted   = result.ReasonExhausted
	ReasonIncomplete  = result.ReasonIncomplete
	ReasonLimit       = result.ReasonLimit
	ReasonTime        = result.ReasonTime
	ReasonMaxPaths    = result.ReasonMaxPaths
	ReasonFailFast    = result.ReasonFailFast
	ReasonInterrupted = result.ReasonInterrupted
	ReasonReplayed    = result.ReasonReplayed
	ReasonSkipped     = result.ReasonSkipped
	ReasonError       = result.ReasonError
)
