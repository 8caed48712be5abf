package merge

import (
	"github.com/chef-symex/chef/chef/expr"
	"github.com/chef-symex/chef/chef/vm"
	"github.com/chef-symex/chef/hltree"
)

// Variable is a slot of a frame or, if Size is not zero, the memory at an offset from the address in that slot.
type Variable struct {
	Slot         int
	Offset, Size uint32
}

// Class is an estimator's prediction for a variable.
type Class uint8

// The classes.
const (
	Cold       Class = iota
	Hot              // it would add queries if it became symbolic
	HotAddress       // it is hot, and an address depends on it before the enclosing loops end
)

// HotVariableEstimator classifies variables. A merge must not turn two constants in a hot variable into an
// if-then-else, unless the variable has been demoted (demotion.go).
type HotVariableEstimator interface {
	// Visit calls visit for each variable. The variables, their order and their classification depend only on frames.
	Visit(m *vm.Machine, frames []vm.Frame, visit func(f vm.Frame, v Variable, class Class))
}

// symbolicValue represents a hot value that is mergeable with any other.
const symbolicValue expr.ID = 0

// hotValue is the value of a hot variable in one state.
type hotValue struct {
	value expr.ID
	id    variableID // zero unless the variable is demotable
}

func (h hotValue) conflictsWith(other hotValue) bool {
	return h.value != other.value && h.value != symbolicValue && other.value != symbolicValue
}

func areHotValuesCompatible(a, b []hotValue) bool {
	for i, h := range a {
		if h.conflictsWith(b[i]) {
			return false
		}
	}
	return true
}

// getAddress returns the address of v, if it is in memory and its base is concrete.
func (c *Core) getAddress(f vm.Frame, v Variable) (address uint64, ok bool) {
	if v.Size == 0 {
		return 0, false
	}
	base, concrete := c.Pool.Value(c.Machine.ReadSlot(f, v.Slot))
	return uint64(uint32(base) + v.Offset), concrete
}

// computeKey sets the location, the hot values and the keys of s, which the machine must hold.
func (e *Explorer) computeKey(s *State) {
	m := e.Machine
	s.frames, s.hot, s.Site, s.Key = m.AppendFrames(make([]vm.Frame, 0, len(s.frames)+1)), s.hot[:0], m.Site(), 0
	for _, f := range s.frames {
		s.Key = hltree.Mix(s.Key, uint64(f.Function)<<32|uint64(f.PC))
	}
	if e.Estimator == nil {
		return
	}
	s.baseKey = s.Key
	e.Estimator.Visit(m, s.frames, func(f vm.Frame, v Variable, class Class) {
		if class == Cold {
			return
		}
		value := m.ReadSlot(f, v.Slot)
		if address, ok := e.getAddress(f, v); ok {
			value = m.Peek(address, uint64(v.Size))
		}
		n, id := e.Pool.Node(value), variableID(0)
		if class == Hot && n.Low < minPointer && e.demotion != nil {
			id = getVariableID(f, v)
		}
		// An if-then-else over constants, or a pointer, does not count as symbolic: the machine forks to concretize it.
		if n.Leaves == 0 && n.Low < minPointer || id != 0 && e.demotion.isDemoted(id) {
			value = symbolicValue
		}
		if id == 0 {
			s.baseKey = hltree.Mix(s.baseKey, uint64(value))
		}
		s.hot, s.Key = append(s.hot, hotValue{value, id}), hltree.Mix(s.Key, uint64(value))
	})
}
