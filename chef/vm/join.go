package vm

import (
	"slices"
	"unsafe"

	"github.com/chef-symex/chef/chef/guest"
)

// With Joins set, the code has an opJoin at each join point: after a block, after a call, and in the latch of a loop,
// which has its only back-edge. Every other jump is forward. So the code is in topological order, with a loop's whole
// body before its next iteration and before its exits.

// Watcher is a Path that stops states where they can be merged.
type Watcher interface {
	Path
	// Join is called at each watched join, and reports whether the run ends there as Stopped. The run can be resumed.
	// A fence is the join just before a log_hlpc.
	Join(fence bool) (pause bool)
	// BeforeHost is called ahead of a call of WASI, where a checkpoint can still be taken.
	BeforeHost()
}

// Frame is a call that has not returned.
type Frame struct {
	Function Address
	// PC is the index of its instruction in the function's Flow. That is a call in all frames but the innermost.
	PC int
	// Base is where its slots start.
	Base int
}

// AppendFrames appends the frames, outermost first.
func (m *Machine) AppendFrames(frames []Frame) []Frame {
	first := len(frames)
	for pc, fp := m.pc, m.fp; ; {
		address := m.findFunction(pc)
		if address == 0 {
			slices.Reverse(frames[first:])
			return frames
		}
		f := &m.functions[address]
		frames = append(frames, Frame{Address(address), pc - int(f.entry), fp})
		pc = int(m.stack[fp+int(f.link)])/instrBytes - 1
		fp -= int(m.code[pc].a)
	}
}

// ExecutionPoint identifies one execution of an instruction in a run. A return takes no step, so it includes the frame.
type ExecutionPoint struct {
	pc, fp int
	steps  int64
}

// GetExecutionPoint returns the current point of execution.
func (m *Machine) GetExecutionPoint() ExecutionPoint { return ExecutionPoint{m.pc, m.fp, m.Steps()} }

// Watch reports to the Watcher the fences, and the joins of the frames whose Base is below limit. Zero reports none.
func (m *Machine) Watch(limit int) {
	m.watch = 0
	if limit > 0 {
		m.watch = uintptr(unsafe.Pointer(&m.stack[0])) + 8*uintptr(limit)
	}
}

// RunWithWatcher calls run with watcher as the machine's Path. It may be called within a method of the Path, if a
// checkpoint is restored before run returns. It restores the step limit afterwards.
func (m *Machine) RunWithWatcher(watcher Watcher, run func()) {
	path, outer, limit, atomic := m.path, m.watcher, m.stepLimit, m.atomic
	m.path, m.watcher = watcher, watcher
	run()
	m.path, m.watcher, m.watch, m.atomic = path, outer, 0, atomic
	m.fuel, m.stepLimit = limit-m.Steps(), limit
}

// executeJoin runs an opJoin. A state that pauses there is past it.
func (m *Machine) executeJoin(in instr) *guest.Outcome {
	m.pc++
	if m.watch != 0 && m.watcher.Join(in.a != 0) {
		return &guest.Outcome{Status: guest.Stopped}
	}
	return nil
}

func (c *compiler) emitJoin() {
	if c.m.Joins {
		c.emit(instr{op: opJoin})
	}
}

func (c *compiler) emitFence() {
	if c.m.Joins {
		c.emit(instr{op: opJoin, a: 1})
	}
}

// emitLatch emits the single back-edge of the loop b, and patches each branch to b to go through it.
func (c *compiler) emitLatch(b *block) {
	exitJump := c.emit(instr{op: opJump})
	for _, backEdge := range b.exits {
		c.patchJumpToNext(backEdge)
	}
	c.emitJoin()
	c.patchJump(c.emit(instr{op: opJump}), b.start)
	c.patchJumpToNext(exitJump)
	b.exits = nil
}
