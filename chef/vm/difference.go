package vm

import (
	"maps"
	"slices"

	"github.com/chef-symex/chef/chef/expr"
	"github.com/chef-symex/chef/chef/host"
)

// Difference is a live slot, a global or a range of memory whose value differs between two states.
type Difference struct {
	// Current is its value in the machine, and Other that in the other state.
	Current, Other expr.ID
	// Size is zero unless it is in memory.
	Address, Size uint64
	cell          *uint64
}

// Host returns the host's state, which must not be changed.
func (c *Checkpoint) Host() *host.State { return c.host }

// VisitDifferences compares the checkpoint that was last taken or restored with another that has the same frames. It
// skips the memory from ignored.Low up to ignored.High. It returns false if accept rejects a difference, or if the
// states differ in something that cannot be merged into an Ite. Their output is not compared.
func (m *Machine) VisitDifferences(other *Checkpoint, frames []Frame, ignored expr.Span, accept func(Difference) bool) bool {
	if m.drawn != other.drawn || m.limit != other.limit || m.memory.size != other.size || !m.host.IsEquivalent(other.host) ||
		!slices.Equal(m.handlers, other.handlers) || !slices.Equal(m.dropped, other.dropped) ||
		!slices.EqualFunc(m.tables, other.tables, hasSameEntries) {
		return false
	}
	compare := func(cell *uint64, otherValue uint64) bool {
		return *cell == otherValue || accept(Difference{Current: m.unpack(*cell), Other: m.unpack(otherValue), cell: cell})
	}
	for i, f := range slices.Backward(frames) {
		if i < len(frames)-1 && slices.Equal(m.stack[f.Base:frames[i+1].Base], other.stack[f.Base:frames[i+1].Base]) {
			continue
		}
		for slot := range m.GetFlow(f.Function).IterateLiveSlots(f.PC, i < len(frames)-1) {
			if !compare(&m.stack[f.Base+slot], other.stack[f.Base+slot]) {
				return false
			}
		}
	}
	for i, otherValue := range other.globals {
		if !compare(&m.globals[i], otherValue) {
			return false
		}
	}
	return m.compareMemory(other, ignored, accept)
}

// compareMemory compares the lines that have changed since the common ancestor of m.from and other.
func (m *Machine) compareMemory(other *Checkpoint, ignored expr.Span, accept func(Difference) bool) bool {
	versions := collectVersions(other, m.from)
	for _, line := range slices.Sorted(maps.Keys(versions)) {
		if addr := uint64(line) * lineBytes; addr < ignored.Low || addr+lineBytes > ignored.High {
			currentCells, otherCells := m.memory.getCells(line, m.memory.current[line]), m.memory.getCells(line, versions[line])
			if !m.compareLines(&currentCells, &otherCells, addr, ignored, accept) {
				return false
			}
		}
	}
	return true
}

func hasSameEntries(a, b table) bool {
	return len(a.entries) == len(b.entries) && (len(a.entries) == 0 || &a.entries[0] == &b.entries[0] || slices.Equal(a.entries, b.entries))
}

// WriteMergedValue writes value to the slot, global or memory range of d.
func (m *Machine) WriteMergedValue(d Difference, value expr.ID) {
	if d.cell != nil {
		*d.cell = m.pack(value)
	} else {
		m.write(d.Address, d.Size, m.pack(value))
	}
}

// ReadSlot returns the value of a slot of a frame.
func (m *Machine) ReadSlot(f Frame, slot int) expr.ID { return m.unpack(m.stack[f.Base+slot]) }

// Peek returns the value of up to 8 bytes at addr, without forking. It returns zero if they are not one value.
func (m *Machine) Peek(addr, size uint64) expr.ID {
	if addr+size > m.memory.size {
		return 0
	}
	var cells [8]cell
	for i := range size {
		cells[i].id, cells[i].part = m.memory.getSymbol(addr + i)
		if cells[i].id == 0 {
			cells[i].part = m.memory.data[addr+i]
		}
	}
	return m.combineCells(cells[:size])
}

// MemorySize returns the bytes of memory.
func (m *Machine) MemorySize() uint64 { return m.memory.size }

// collectVersions returns the version that c has of each line that either has changed since their common ancestor.
func collectVersions(c, other *Checkpoint) map[uint32]version {
	own, inherited := map[uint32]version{}, map[uint32]version{}
	for c != other {
		if c.depth < other.depth {
			for _, change := range other.changes {
				inherited[change.line] = change.from
			}
			other = other.parent
			continue
		}
		for _, change := range c.changes {
			if _, later := own[change.line]; !later {
				own[change.line] = change.to
			}
		}
		c = c.parent
	}
	maps.Copy(inherited, own)
	return inherited
}

// cell is one byte of a line: concrete if id is zero, and otherwise a part of an expression.
type cell struct {
	id   expr.ID
	part uint8 // or the concrete byte
}

func (h *history) getCells(line uint32, v version) (cells [lineBytes]cell) {
	data, symbols := h.getContent(line, v)
	for i, b := range data {
		cells[i].part = b
	}
	for _, s := range symbols {
		cells[s.offset] = cell{s.id, s.part}
	}
	return cells
}

// compareLines finds differences in the units that the guest is likely to read, so that a number or a pointer is one
// Ite, and so is each character of a string.
func (m *Machine) compareLines(current, other *[lineBytes]cell, base uint64, ignored expr.Span, accept func(Difference) bool) bool {
	var compare func(addr, size uint64) bool
	compare = func(addr, size uint64) bool {
		a, b := current[addr:][:size], other[addr:][:size]
		if slices.Equal(a, b) || base+addr >= ignored.Low && base+addr+size <= ignored.High {
			return true
		}
		if size <= 4 || isWide(a) || isWide(b) {
			if x, y := m.combineCells(a), m.combineCells(b); x != 0 && y != 0 {
				return x == y || accept(Difference{Current: x, Other: y, Address: base + addr, Size: size})
			}
		}
		return size > 1 && compare(addr, size/2) && compare(addr+size/2, size/2)
	}
	for addr := uint64(0); addr < lineBytes; addr += 8 {
		if !compare(addr, 8) {
			return false
		}
	}
	return true
}

// isWide reports whether eight bytes hold an expression of more than four bytes.
func isWide(cells []cell) bool { return cells[4].id != 0 && cells[4].part == 4 }

// combineCells returns the value of bytes that are all concrete, or a run of one expression and then zeros. Otherwise it
// returns zero.
func (m *Machine) combineCells(cells []cell) expr.ID {
	first, n, concreteBits := cells[0], uint8(0), uint64(0)
	for i, c := range cells {
		switch {
		case c.id == 0:
			concreteBits |= uint64(c.part) << (8 * i)
		case isPoison(c.part) || int(n) != i || c != cell{first.id, first.part + n}:
			return 0
		default:
			n++
		}
	}
	switch {
	case n == 0:
		return m.pool.Const(concreteBits)
	case concreteBits == 0:
		return m.extractBytes(first.id, first.part, uint64(n))
	}
	return 0
}

// ReplaceCheckpoint is Checkpoint, but replaces the checkpoint that was last taken or restored. That one must be
// neither the first nor a parent, and must not be used again. So a state that pauses often adds nothing to the tree.
func (m *Machine) ReplaceCheckpoint() *Checkpoint {
	c := m.Checkpoint()
	old := c.parent
	for _, earlier := range old.changes {
		if m.memory.current[earlier.line] == earlier.to {
			c.changes = append(c.changes, earlier)
			continue
		}
		c.changes[slices.IndexFunc(c.changes, func(later change) bool { return later.line == earlier.line })].from = earlier.from
		m.memory.freeVersions = append(m.memory.freeVersions, earlier.to)
	}
	c.parent, c.depth = old.parent, old.depth
	return c
}

// AdvanceSteps raises Steps to the step count of c, if that is greater.
func (m *Machine) AdvanceSteps(c *Checkpoint) { m.stepLimit += max(c.steps-m.Steps(), 0) }
