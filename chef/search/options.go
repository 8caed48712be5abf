package search

import (
	"cmp"
	"fmt"
	"runtime"
	"time"

	"github.com/chef-symex/chef/chef/explore"
	"github.com/chef-symex/chef/chef/input"
	"github.com/chef-symex/chef/chef/result"
	"github.com/chef-symex/chef/cupa"
)

// The defaults of [Options].
const (
	DefaultTime = 30 * time.Second
	// DefaultMaxSteps is about two seconds of work on a stock interpreter.
	DefaultMaxSteps = 400_000_000
)

// Options steer the exploration of one test. The zero value gives the defaults.
type Options struct {
	// Time bounds the exploration. Triage may take [GetGracePeriod] longer.
	Time time.Duration
	// MaxPaths ends it after this many high-level paths, unless it is zero.
	MaxPaths int
	// Jobs is the number of workers: by default, one for each core.
	Jobs int
	Seed uint64
	// KeepPaths keeps a case for each high-level path, and not only those that add coverage.
	KeepPaths bool
	// MaxMemory is in bytes: by default 2 GiB, or 256 MiB for each worker if that is more.
	MaxMemory int64
	// MaxSteps is where a run counts as a hang.
	MaxSteps int64
	// Strategy is one of [cupa.Names].
	Strategy string
	// NoMutate leaves the search to symbolic execution. NoOptimize turns off the interpreter's patches.
	NoMutate, NoOptimize bool
	Merging
	// Checkpoints says where the VM keeps its state.
	Checkpoints explore.Checkpoints
	// FailFast ends the exploration at the first finding.
	FailFast bool
	// IsAccepted, if set, reports whether FailFast is to ignore a finding. Any goroutine may call it.
	IsAccepted func(result.Finding) bool `json:"-" msgpack:"-"`
	// DefersHangs leaves hang candidates to [Search.DrainTriage], unless the search has no other work.
	DefersHangs bool
	// Params replaces [DefaultParams].
	Params *Params

	// Saved holds the findings and cases of earlier runs. They are run first, and the search goes on from them.
	Saved []result.Case
	// Seeds holds more inputs to go on from. Each is treated as one that the search has made: it is kept if it adds
	// coverage, and shrunk if it fails.
	Seeds []input.Packed
	// Dictionary holds tokens for the mutator. One in UTF-8 also stands for its characters.
	Dictionary [][]byte

	// OnProgress is called a few times a second, and OnFinding for each finding. No two calls overlap.
	OnProgress func(result.Progress) `msgpack:"-"`
	OnFinding  func(result.Finding)  `msgpack:"-"`
}

// Validate returns an error that names the option at fault.
func (o Options) Validate() error {
	switch {
	case o.Time < 0:
		return fmt.Errorf("the time must be >= 0, got %s", o.Time)
	case o.MaxPaths < 0:
		return fmt.Errorf("max-paths must be >= 0, got %d", o.MaxPaths)
	case o.MaxSteps < 0:
		return fmt.Errorf("max-steps must be >= 0, got %d", o.MaxSteps)
	case o.Jobs < 0:
		return fmt.Errorf("jobs must be >= 0, got %d", o.Jobs)
	case o.MaxMemory != 0 && o.MaxMemory < MinMemory:
		return fmt.Errorf("the memory limit must be at least %d MiB, got %d MiB", MinMemory>>20, o.MaxMemory>>20)
	}
	return cmp.Or(o.validate(), cupa.CheckName(o.WithDefaults().Strategy))
}

// WithDefaults returns the options with each default filled in.
func (o Options) WithDefaults() Options {
	o.Time = cmp.Or(o.Time, DefaultTime)
	o.Jobs = cmp.Or(o.Jobs, runtime.GOMAXPROCS(0))
	o.MaxMemory = cmp.Or(o.MaxMemory, max(minDefaultMemory, int64(o.Jobs)*defaultMemoryPerJob))
	o.MaxSteps = cmp.Or(o.MaxSteps, DefaultMaxSteps)
	o.Strategy = cmp.Or(o.Strategy, cupa.Names[0])
	if o.Params == nil {
		o.Params = DefaultParams()
	}
	return o
}

// GetGracePeriod returns how long triage may go on after a search of this length. It leaves half a second of the
// documented 10% and 2 s for writing the results.
func GetGracePeriod(searchTime time.Duration) time.Duration {
	return searchTime/10 + 1500*time.Millisecond
}
