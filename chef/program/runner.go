package program

import (
	"context"
	"fmt"
	"hash/fnv"
	"slices"

	"github.com/chef-symex/chef/chef"
	"github.com/chef-symex/chef/chef/explore"
	"github.com/chef-symex/chef/chef/expr"
	"github.com/chef-symex/chef/chef/guest"
	"github.com/chef-symex/chef/chef/input"
	"github.com/chef-symex/chef/chef/native"
	"github.com/chef-symex/chef/chef/target"
	"github.com/chef-symex/chef/chef/triage"
	"github.com/chef-symex/chef/chef/vm"
)

// maxVMSteps bounds a concrete run on the VM.
const maxVMSteps = 50_000_000

// runner implements [target.Runner]. Each run starts a new process, on the VM. A native run, which is faster on long runs and
// shares no code with the VM, confirms a failure.
type runner struct {
	*programTarget
	config target.RunnerConfig

	machine *vm.Machine
	start   *vm.Checkpoint
	path    vm.ConcretePath
	tape    input.Tape

	instance *native.Instance
	labels   map[int]string // by the field of the instance's tape
	status   guest.Status   // of the last Run
}

func newRunner(ctx context.Context, t *programTarget, config target.RunnerConfig) (r *runner, err error) {
	p := t.program
	r = &runner{programTarget: t, config: config, path: vm.ConcretePath{Pool: expr.NewPool()}, labels: map[int]string{}}
	r.machine = vm.New(r.path.Pool, &r.path)
	r.machine.LogBlocks = true
	call := explore.Call{Module: p.native.Module, Memory: p.start.GetMemory(), Globals: p.start.Globals, Host: p.start.Host, Export: entry, PadsToBound: true}
	if r.start, err = call.Start(r.machine); err != nil {
		return nil, err
	}
	if r.instance, err = p.native.Instantiate(ctx, p.start); err != nil {
		return nil, err
	}
	r.instance.Tape.PadsToBound = true
	r.instance.OnLabel, r.instance.OnSteps = func(name string) { r.labels[len(r.instance.Tape.Fields)] = name }, config.OnSteps
	return r, nil
}

func (r *runner) Close() error                    { return r.instance.Close() }
func (r *runner) Restore(*native.Snapshot)        {}
func (r *runner) TakeSnapshot() *native.Snapshot  { return r.program.start }
func (r *runner) SetTrace(onTrace func([]uint64)) { r.path.OnLog = onTrace }
func (r *runner) GetTape() *input.Tape            { return &r.tape }
func (r *runner) IsInterrupted() bool {
	return r.status == guest.Rejected || r.status >= guest.OutOfSteps
}
func (r *runner) GetMemorySize() int { return r.instance.MemorySize() }

// Run gives the outcome in a test's terms: Passed for any exit, and Failed with the hash of a failure's identity.
func (r *runner) Run(ctx context.Context, values input.Input, maxSteps int64) guest.Outcome {
	ending := r.runValues(ctx, values, maxSteps)
	outcome := ending.Outcome
	if f := getFailure(ending, r.getStack); f != nil {
		hash := fnv.New64a()
		hash.Write([]byte(triage.Identify(f.toFinding())))
		outcome.Status, outcome.Key = guest.Failed, hash.Sum64()|1
	} else if outcome.Status == guest.Exited || outcome.Status == guest.Returned {
		outcome.Status = guest.Passed
	}
	r.status = outcome.Status
	return outcome
}

func (r *runner) RunLast(ctx context.Context, values input.Input, maxSteps int64) guest.Outcome {
	return r.Run(ctx, values, maxSteps)
}

func (r *runner) Explain(ctx context.Context, values input.Input, maxSteps int64) (*chef.Finding, error) {
	return r.getLastFailure(ctx, r.runValues(ctx, values, maxSteps)).toFinding(), ctx.Err()
}

func (r *runner) Describe(ctx context.Context, values input.Input) (*chef.Case, error) {
	c := r.drawInput(&input.Tape{}, values).Case()
	c.Input = values
	return &c, ctx.Err()
}

func (r *runner) Encode(_ context.Context, c chef.Case) (input.Input, error) {
	in, err := ParseInput(c)
	if err != nil {
		return nil, &chef.UsageError{Message: err.Error()}
	}
	values := r.options.Encode(in.Args[min(len(r.options.Fixed), len(in.Args)):], in.Stdin)
	if values == nil {
		return nil, nil
	}
	return append(values, in.Marked...), nil
}

func (r *runner) Replay(ctx context.Context, c chef.Case) (*chef.Finding, bool, error) {
	in, err := ParseInput(c)
	if err != nil {
		return nil, false, &chef.UsageError{Message: err.Error()}
	}
	finding, _, ending := r.confirm(ctx, in)
	if finding != nil {
		finding.Input, finding.Seconds = c.Input, c.Seconds
	}
	return finding, finding == nil && ending.Status != guest.Rejected, ctx.Err()
}

// runValues runs an input on the VM, and records its fields on the tape.
func (r *runner) runValues(ctx context.Context, values input.Input, maxSteps int64) Ending {
	r.machine.OnDraw = func(low, high int64, alphabet []input.Range) {
		if alphabet == nil {
			r.tape.DrawInteger(low, high)
		} else {
			r.tape.DrawSequence(int(low), int(high), alphabet)
		}
	}
	defer func() { r.machine.OnDraw = nil }()
	return r.runOnVM(ctx, r.drawInput(&r.tape, values), maxSteps)
}

func (r *runner) runOnVM(ctx context.Context, in Input, maxSteps int64) Ending {
	r.machine.Restore(r.start)
	r.machine.SetHost(r.program.newHost(in.Args, in.Stdin, nil))
	r.path.Pool.Reset()
	r.path.Input = in.Marked
	ending := Ending{Outcome: r.continueRun(ctx, min(maxSteps, r.config.MaxSteps, maxVMSteps))}
	ending.Stdout, ending.Stderr = r.machine.Output()
	return ending
}

// continueRun runs the VM from where it is, up to maxSteps in all.
func (r *runner) continueRun(ctx context.Context, maxSteps int64) guest.Outcome {
	const sliceSteps = 1 << 18
	for ctx.Err() == nil {
		before := r.machine.Steps()
		limit := min(before+sliceSteps, maxSteps)
		outcome := r.machine.Run(limit)
		if r.config.OnSteps != nil {
			r.config.OnSteps(outcome.Steps - before)
		}
		if outcome.Status != guest.OutOfSteps || outcome.Steps < limit || limit == maxSteps {
			return outcome
		}
	}
	return guest.Outcome{Status: guest.Stopped}
}

func (r *runner) runOnWazero(ctx context.Context, in Input) Ending {
	clear(r.labels)
	r.instance.Restore(r.program.start)
	r.instance.Host = r.program.newHost(in.Args, in.Stdin, nil)
	outcome := r.instance.Call(ctx, entry, in.Marked, r.config.MaxSteps)
	return Ending{outcome, r.instance.Host.Stdout().Bytes, r.instance.Host.Stderr().Bytes}
}

// getLastFailure returns the failure of the VM's last run, or nil. A run that was out of steps counts as a hang.
func (r *runner) getLastFailure(ctx context.Context, ending Ending) *failure {
	if ending.Status == guest.OutOfSteps {
		return &failure{chef.KindHang, "hang", fmt.Sprintf("did not finish in %d steps", r.config.MaxSteps), r.findLoop(ctx)}
	}
	return getFailure(ending, r.getStack)
}

// confirm runs an input on both executors, and returns its failure or nil, and its case. The native run decides, except on
// poison, which it does not see.
func (r *runner) confirm(ctx context.Context, in Input) (*chef.Finding, chef.Case, Ending) {
	const hangSampleSteps = 4 << 20
	ending, vmSteps := r.runOnWazero(ctx, in), r.config.MaxSteps
	if ending.Status == guest.OutOfSteps {
		vmSteps = hangSampleSteps
	}
	onVM := r.runOnVM(ctx, in, vmSteps)
	f := r.getLastFailure(ctx, onVM)
	if onVM.Status == guest.Trapped && slices.Contains(guest.PoisonTraps[:], onVM.Trap) {
		ending = onVM
	} else if onVM.Status != ending.Status {
		f = getFailure(ending, func() []frame { return nil })
	}
	finding, c := f.toFinding(), r.describeMarked(in)
	if finding != nil {
		finding.Case = c
	}
	return finding, c, ending
}

// getStack returns the calls that the VM is in, from the outermost. Of a very deep stack it leaves out the middle.
func (r *runner) getStack() (frames []frame) {
	const framesAtEachEnd = 100
	sites := r.machine.Callers()
	if len(sites) > 2*framesAtEachEnd {
		sites = slices.Delete(sites, framesAtEachEnd, len(sites)-framesAtEachEnd)
	}
	for _, site := range slices.Backward(sites) {
		frames = append(frames, r.program.symbols.getFrames(r.machine.Origin(site))...)
	}
	return frames
}

// findLoop returns the stack down to the loop that the VM is in: the calls that are there wherever it is stopped.
func (r *runner) findLoop(ctx context.Context) []frame {
	const sampleCount = 64
	defer r.SetTrace(r.path.OnLog)
	r.SetTrace(nil)
	stack := r.getStack()
	for i := range int64(sampleCount) {
		if r.continueRun(ctx, r.machine.Steps()+1+i*i).Status != guest.OutOfSteps {
			break
		}
		sample, common := r.getStack(), 0
		for common < min(len(stack), len(sample)) && stack[common].Function == sample[common].Function {
			common++
			if stack[common-1] != sample[common-1] {
				break
			}
		}
		stack = stack[:common]
	}
	return stack
}

// describeMarked returns the case of the input that has just run natively, with the names of what it marks.
func (r *runner) describeMarked(in Input) chef.Case {
	tape := &r.instance.Tape
	in.Marked = tape.Drawn
	c := in.Case()
	for i, field := range tape.Fields {
		name, ok := r.labels[i]
		if !ok {
			name = fmt.Sprintf("marked[%d]", i)
		}
		c.Shown = append(c.Shown, formatField(name, tape.Drawn, field))
	}
	return c
}
