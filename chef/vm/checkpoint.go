package vm

import (
	"slices"
	"unsafe"
)

// Checkpoint is a state of a machine with one memory. It holds only the lines that changed since its parent.
type Checkpoint struct {
	parent  *Checkpoint
	depth   int
	changes []change
	state
	stack []uint64
	size  uint64
	steps int64
}

// Bytes estimates the memory that the checkpoint takes, besides its lines.
func (c *Checkpoint) Bytes() int {
	return int(unsafe.Sizeof(*c)) + cap(c.changes)*int(unsafe.Sizeof(change{})) + 8*(len(c.stack)+len(c.globals))
}

// HistoryBytes returns the memory that the lines of all checkpoints take.
func (m *Machine) HistoryBytes() int { return m.memory.countBytes() }

// DirtyBytes returns the size of the lines that Checkpoint would have to scan.
func (m *Machine) DirtyBytes() int { return len(m.memory.dirty) * lineBytes }

// CanCheckpoint reports whether the current instruction could be restarted. It becomes false after the
// first call in each instruction, so a Path must call it at every decision that it records.
func (m *Machine) CanCheckpoint() bool {
	isAtomic := m.atomic
	m.atomic = false
	return isAtomic
}

// IsAtomic is CanCheckpoint without the side effect.
func (m *Machine) IsAtomic() bool { return m.atomic }

// Checkpoint saves the state: after Start, or within a method of the Path where CanCheckpoint allows it.
// The log must have been flushed.
func (m *Machine) Checkpoint() *Checkpoint {
	m.ownHost, m.ownTables = false, false
	c := &Checkpoint{parent: m.from, changes: m.memory.save(), state: m.state, size: m.memory.size, steps: m.Steps()}
	c.globals, c.handlers = slices.Clone(m.globals), slices.Clone(m.handlers)
	const maxArguments = 16
	c.stack = slices.Clone(m.stack[:m.fp+max(int(m.functions[m.findFunction(m.pc)].frame), maxArguments)])
	if m.from != nil {
		c.depth = m.from.depth + 1
	}
	m.from = c
	return c
}

// Restore returns to checkpoint c. It copies only the lines that differ along the tree path to c.
func (m *Machine) Restore(c *Checkpoint) {
	m.selectVersions(m.from, c)
	m.memory.revert()
	globals, handlers := m.globals, m.handlers
	m.state, m.from, m.memory.size = c.state, c, c.size
	m.globals, m.handlers = append(globals[:0], c.globals...), append(handlers[:0], c.handlers...)
	copy(m.stack, c.stack)
	m.stepLimit, m.fuel, m.logged = c.steps, 0, 0
}

// selectVersions undoes the changes up to the common ancestor of from and to, and redoes those from there down to to.
func (m *Machine) selectVersions(from, to *Checkpoint) {
	var down []*Checkpoint
	for from != to {
		if from.depth < to.depth {
			down, to = append(down, to), to.parent
			continue
		}
		for _, c := range from.changes {
			m.memory.selectVersion(c.line, c.from)
		}
		from = from.parent
	}
	for _, checkpoint := range slices.Backward(down) {
		for _, c := range checkpoint.changes {
			m.memory.selectVersion(c.line, c.to)
		}
	}
}

// ResetCheckpoints restores the first checkpoint, which must have been taken before anything ran, and invalidates all
// others. If that holds no expression, the pool can then be reset.
func (m *Machine) ResetCheckpoints(first *Checkpoint) {
	m.Restore(first)
	// Without a Load, the data segments are lines of the first checkpoint.
	m.memory.latest, m.memory.saved, m.memory.freeVersions = version(len(first.changes)), m.memory.saved[:0], nil
}
