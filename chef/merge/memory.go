package merge

import (
	"slices"

	"github.com/chef-symex/chef/chef/expr"
	"github.com/chef-symex/chef/chef/vm"
	"github.com/chef-symex/chef/chef/wasm"
)

// minPointer is above most counts and sizes, and below a guest's data.
const minPointer = 1 << 16

// GetStackTop returns where the shadow stack of a module ends, if it has all the memory below, and otherwise zero. The
// globals have their values between calls.
func GetStackTop(module *wasm.Module, globals []uint64) uint64 {
	isLow := func(d wasm.Data) bool { return d.Mode != wasm.Active || d.Offset.Value < globals[0] }
	if len(globals) == 0 || len(module.Data) == 0 || slices.ContainsFunc(module.Data, isLow) {
		return 0
	}
	return globals[0]
}

// getDeadStack returns the memory below the stack pointer. A function that makes no call may use a little of it.
func (c *Core) getDeadStack(frames []vm.Frame) expr.Span {
	const redZone = 128
	if c.StackTop == 0 || len(frames) == 0 {
		return expr.Span{}
	}
	pointer, concrete := c.Pool.Value(c.Machine.Global(0))
	if !concrete || pointer > c.StackTop || pointer < redZone {
		return expr.Span{}
	} else if c.Machine.GetFlow(frames[len(frames)-1].Function).Leaf {
		pointer -= redZone
	}
	return expr.Span{High: pointer}
}

// isMergeable reports whether d may become an if-then-else. That is always sound, but never profitable for some values.
func (e *Explorer) isMergeable(d vm.Difference, dead expr.Span) bool {
	inMemory, areConstants := d.Size != 0, e.isConcrete(d.Current) && e.isConcrete(d.Other)
	hasPointer := e.isPointer(d.Current) || e.isPointer(d.Other)
	switch {
	case e.region != nil:
		// Constants outside the stack are allocator state, reference counts and object sizes.
		return !hasPointer && (!areConstants || !inMemory || d.Address < e.StackTop)
	case e.Estimator != nil && inMemory && d.Address >= dead.High:
		// Memory that the estimator does not track is assumed to be hot.
		return !hasPointer && !areConstants || e.isVariable(d.Address)
	}
	return true
}

// isVariable reports whether the estimator tracks the word at address, in the state that the machine holds.
func (e *Explorer) isVariable(address uint64) (found bool) {
	if e.StackTop != 0 && address >= e.StackTop {
		return false
	}
	e.frames = e.Machine.AppendFrames(e.frames[:0])
	e.Estimator.Visit(e.Machine, e.frames, func(f vm.Frame, v Variable, _ Class) {
		variableAddress, ok := e.getAddress(f, v)
		found = found || ok && variableAddress/4 == address/4
	})
	return found
}

func (c *Core) isPointer(id expr.ID) bool {
	v, concrete := c.Pool.Value(id)
	return concrete && v >= minPointer && v < c.Machine.MemorySize()
}
