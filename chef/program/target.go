package program

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/chef-symex/chef/chef"
	"github.com/chef-symex/chef/chef/explore"
	"github.com/chef-symex/chef/chef/guest"
	"github.com/chef-symex/chef/chef/input"
	"github.com/chef-symex/chef/chef/native"
	"github.com/chef-symex/chef/chef/search"
	"github.com/chef-symex/chef/chef/target"
)

// Explore searches for inputs on which the program fails. If ctx ends, it returns what it has found so far.
func (p *Program) Explore(ctx context.Context, options Options) (*chef.Result, error) {
	if err := options.Validate(); err != nil {
		return nil, &chef.UsageError{Message: err.Error()}
	}
	options.Checkpoints = explore.AtForks
	if options.RunsFromStart {
		options.Checkpoints = explore.AtStart
	}
	return search.Run(ctx, &programTarget{program: p, options: options}, options.Options)
}

// Replay runs one input concretely. A maxSteps of zero is the default.
func (p *Program) Replay(ctx context.Context, in Input, maxSteps int64) (*chef.Result, Ending, error) {
	start := time.Now()
	config := target.RunnerConfig{MaxSteps: chef.Options{MaxSteps: maxSteps}.WithDefaults().MaxSteps}
	r, err := newRunner(ctx, &programTarget{program: p}, config)
	if err != nil {
		return nil, Ending{}, err
	}
	defer r.Close() //nolint:errcheck // it only unmaps memory
	finding, c, ending := r.confirm(ctx, in)
	result := &chef.Result{File: p.file, Engine: Engine, Cases: []chef.Case{c}, Findings: []chef.Finding{}}
	if finding != nil {
		result.Findings = append(result.Findings, *finding)
	}
	result.SetStatus(ending.Status != guest.Rejected)
	result.Seconds = time.Since(start).Seconds()
	return result, ending, ctx.Err()
}

// programTarget implements [target.Target].
type programTarget struct {
	program *Program
	options Options
	// callbackLock serializes the calls of OnPath.
	callbackLock sync.Mutex
}

func (t *programTarget) GetInfo() target.Info {
	return target.Info{File: t.program.file, Engine: Engine, IsProgram: true}
}

func (t *programTarget) GetSnapshot(context.Context, uint32) (*native.Snapshot, error) {
	return t.program.start, nil
}

func (*programTarget) GetLazyState() *target.LazyState { return nil }

func (t *programTarget) GetCall(snapshot *native.Snapshot, _ uint64, _ bool) explore.Call {
	return explore.Call{
		PadsToBound: true,
		Module:      t.program.explored, Memory: snapshot.GetMemory(), Globals: snapshot.Globals,
		Host: t.program.newHost(t.options.Fixed, nil, &t.options.Bounds), Export: entry,
	}
}

func (t *programTarget) Spill(pages *native.PageStore) error { return pages.Spill(t.program.start) }

func (t *programTarget) NewRunner(ctx context.Context, config target.RunnerConfig) (target.Runner, error) {
	return newRunner(ctx, t, config)
}

// drawInput takes a run's arguments and standard input from a tape. Its marked values are those that follow in values.
func (t *programTarget) drawInput(tape *input.Tape, values input.Input) Input {
	tape.Reset(values)
	args, stdin := t.options.Draw(tape)
	return Input{slices.Concat(t.options.Fixed, args), stdin, values[min(len(tape.Drawn), len(values)):]}
}

func (t *programTarget) InspectPath(path target.Path) guest.Outcome {
	if !path.IsSeeded && (t.options.OnPath != nil || t.options.onPath != nil) {
		t.reportPath(path)
	}
	outcome := path.Outcome
	outcome.Status, outcome.Key = guest.Passed, 0
	getStderr := func() []byte {
		_, stderr, _ := path.GetOutput(path.Input)
		return stderr
	}
	if mayFail(path.Outcome, getStderr) {
		outcome.Status = guest.Failed
	}
	return outcome
}

func (t *programTarget) reportPath(path target.Path) {
	t.callbackLock.Lock()
	defer t.callbackLock.Unlock()
	if t.options.onPath != nil {
		t.options.onPath(path)
	}
	if t.options.OnPath != nil {
		ending := Ending{Outcome: path.Outcome}
		ending.Stdout, ending.Stderr, _ = path.GetOutput(path.Input)
		t.options.OnPath(t.drawInput(&input.Tape{}, slices.Clone(path.Input)), ending)
	}
}
