// Package target defines what a search needs of the thing that it tests. A test of an interpreter and a WASI program
// each implement it.
package target

import (
	"context"

	"github.com/chef-symex/chef/chef/explore"
	"github.com/chef-symex/chef/chef/guest"
	"github.com/chef-symex/chef/chef/input"
	"github.com/chef-symex/chef/chef/native"
	"github.com/chef-symex/chef/chef/result"
)

// Target is one test or one program. Goroutines may share it.
type Target interface {
	GetInfo() Info
	// GetSnapshot returns the clean state under a hash seed.
	GetSnapshot(ctx context.Context, hashSeed uint32) (*native.Snapshot, error)
	// GetCall returns the call that the VM explores from a snapshot. flags are those of [guest.ExportRun]. isLast selects
	// the call of [Runner.RunLast].
	GetCall(snapshot *native.Snapshot, flags uint64, isLast bool) explore.Call
	// GetLazyState returns the state after the first long call of [Runner.Describe], or nil.
	GetLazyState() *LazyState
	// InspectPath sees each symbolic path that has ended, and returns its outcome in the guest's own statuses. If that
	// is Failed with no key, a concrete run has to give the key.
	InspectPath(Path) guest.Outcome
	// Spill frees the snapshots that the target holds, until their next use.
	Spill(*native.PageStore) error
	// NewRunner returns a runner in the clean state.
	NewRunner(ctx context.Context, config RunnerConfig) (Runner, error)
}

// Info describes a target.
type Info struct {
	File, Name, Engine string
	// Examples holds the cases that the target lists itself.
	Examples []result.Case
	// LoadObservations is what the clean state depends on.
	LoadObservations guest.Observations
	// IsProgram reports that there is no interpreter: the log is of basic blocks, and each low-level path counts.
	IsProgram bool
	// IsDynamic reports that drawing runs code under test, which the replay of a case leaves out.
	IsDynamic bool
	// KeepsState reports that a call can see what an earlier call left behind.
	KeepsState bool
}

// LazyState is a state in which a test's strategies have done their costly set-up, such as building an alphabet.
type LazyState struct {
	Snapshot *native.Snapshot
	// Steps is the length of the call that did it.
	Steps int64
}

// Path is a symbolic path that has ended.
type Path struct {
	Outcome guest.Outcome
	Input   input.Input
	// IsSeeded reports that the exhaustive tree has the same path too.
	IsSeeded bool
	// GetOutput returns what the path writes under Input. If the path is merged from several, it takes any other
	// input too, and reports whether that is on the path.
	GetOutput func(input.Input) (stdout, stderr []byte, isOnPath bool)
}

// RunnerConfig configures a [Runner].
type RunnerConfig struct {
	// MaxSteps is where Replay reports a hang.
	MaxSteps int64
	// MaxGrowth, unless it is zero, ends a run as out of steps if its memory outgrows the snapshot by so many bytes.
	MaxGrowth int
	// MaxStallSteps, unless it is zero, does so if it takes so many steps and opens no file, as a lazy import would.
	MaxStallSteps int64
	// LogsKeys is [guest.LogKeys], for Run.
	LogsKeys bool
	// OnSteps gets the steps of each run as it goes on. It may wait.
	OnSteps func(steps int64)
}

// Runner runs a target concretely. It serves one goroutine.
type Runner interface {
	Restore(*native.Snapshot)
	// TakeSnapshot returns the state that the last run left.
	TakeSnapshot() *native.Snapshot
	// SetTrace sets the function that gets the log of each run, or turns logging off with nil.
	SetTrace(func(events []uint64))
	// Run makes one call on the state that the last one left, but with the files of the snapshot. After an
	// interrupted call, it restores the snapshot first.
	Run(ctx context.Context, in input.Input, maxSteps int64) guest.Outcome
	// RunLast is Run for the last call of a case. If that passes, it also tears down the fixtures that calls share, so
	// the next call may start from the snapshot.
	RunLast(ctx context.Context, in input.Input, maxSteps int64) guest.Outcome
	// GetTape returns what the last call drew.
	GetTape() *input.Tape
	// IsInterrupted reports whether the last call ended before the guest returned.
	IsInterrupted() bool
	// GetMemorySize returns the size of the guest's memory, in bytes.
	GetMemorySize() int
	// Explain is RunLast, but returns the failure, with no Case, or nil.
	Explain(ctx context.Context, in input.Input, maxSteps int64) (*result.Finding, error)
	// Describe returns the case of an input, or nil if the target rejects it while it draws.
	Describe(ctx context.Context, in input.Input) (*result.Case, error)
	// Encode is the inverse of Describe, for the last call of a case. It returns nil if no input gives the arguments.
	Encode(ctx context.Context, c result.Case) (input.Input, error)
	// Replay runs a case from the clean state, and returns its failure or nil.
	Replay(ctx context.Context, c result.Case) (failure *result.Finding, hasPassed bool, err error)
	Close() error
}
