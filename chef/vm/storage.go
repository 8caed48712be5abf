package vm

import (
	"math"

	"github.com/chef-symex/chef/chef/guest"
	"github.com/chef-symex/chef/chef/wasm"
)

const (
	// bytesPerStep is the rate at which bulk instructions count as work.
	bytesPerStep = 256
	// maxGrowth bounds the bytes by which a path grows a snapshot's memory. A path that exceeds it ends as OutOfSteps.
	maxGrowth = 64 << 20
)

// executeStorage runs the instructions on whole memories and tables. Their addresses and sizes are concretized.
func (m *Machine) executeStorage(in instr) {
	memory, source := m.memory, in.imm>>32
	switch in.b {
	case wasm.MemorySize:
		m.setSlot(in.a, memory.size/wasm.PageSize)
	case wasm.MemoryGrow:
		m.setSlot(in.a, m.grow(m.concretizeSlot(in.a)))
	case wasm.MemoryCopy:
		m.checkBulk(in.a, in.a+2)
		m.checkBulk(in.a+1, in.a+2)
		to, n := m.concretizeSlot(in.a), m.concretizeSlot(in.a+2)
		if m.copyThroughTable(to, in.a+1, n) {
			return
		}
		from := m.concretizeSlot(in.a + 1)
		m.beginBulkAccess(max(to, from), n)
		m.checkRange(min(to, from), n)
		memory.move(to, from, n)
	case wasm.MemoryFill:
		m.checkBulk(in.a, in.a+2)
		to, value, n := m.concretizeSlot(in.a), m.readOperand(in.a+1), m.concretizeSlot(in.a+2)
		m.beginBulkAccess(to, n)
		memory.fill(to, n, byte(value))
		for addr := to; isSymbolic(value) && addr < to+n; addr++ {
			m.write(addr, 1, value)
		}
	case wasm.MemoryInit:
		to, from, n := m.concretizeSlot(in.a), m.concretizeSlot(in.a+1), m.concretizeSlot(in.a+2)
		m.beginBulkAccess(to, n)
		memory.write(to, sliceOrTrap(m.getSegment(source).bytes, from, n, memoryOutOfBounds))
	case wasm.DataDrop, wasm.ElemDrop:
		m.getWritableTables()
		m.dropped[source] = true
	default:
		m.executeTableOp(in, uint32(in.imm), source)
	}
}

// copyThroughTable copies a few bytes from the pointer in a slot without forking on it, if loadThroughTable can.
func (m *Machine) copyThroughTable(to uint64, from uint16, n uint64) bool {
	var values [8]uint64
	if n == 0 || n > uint64(len(values)) || to+n > m.memory.size || m.poisoned {
		return false
	}
	for i := range n {
		value, ok := m.loadThroughTable(instr{a: from, imm: i}, 1)
		if !ok {
			return false
		}
		values[i] = value
	}
	for i := range n {
		m.write(to+i, 1, values[i])
	}
	return true
}

func (m *Machine) beginBulkAccess(addr, n uint64) {
	if addr+n > m.memory.size {
		trap(memoryOutOfBounds)
	}
	m.checkRange(addr, n)
	m.fuel -= int64(n / bytesPerStep)
}

func (m *Machine) grow(pages uint64) uint64 {
	before := m.memory.size / wasm.PageSize
	if before+pages > uint64(m.memory.maxPages) {
		return math.MaxUint32
	}
	size := (before + pages) * wasm.PageSize
	if m.memory.base != nil && size > uint64(len(m.memory.base))+maxGrowth {
		panic(abort{Status: guest.OutOfSteps})
	}
	m.memory.resize(size)
	return before
}

func (m *Machine) getSegment(index uint64) segment {
	if m.dropped[index] {
		return segment{}
	}
	return m.segments[index]
}

func sliceOrTrap[T any](s []T, start, n uint64, cause string) []T {
	if start+n > uint64(len(s)) {
		trap(cause)
	}
	return s[start : start+n]
}

func (m *Machine) executeTableOp(in instr, index uint32, source uint64) {
	var args [3]uint64
	for i := range storageArities[in.b][0] {
		args[i] = m.concretizeSlot(in.a + uint16(i))
	}
	t := &m.tables[index]
	if in.b != wasm.TableGet && in.b != wasm.TableSize {
		t = &m.getWritableTables()[index]
	}
	entries := func(n uint64) []uint32 { return sliceOrTrap(t.entries, args[0], n, tableOutOfBounds) }
	switch in.b {
	case wasm.TableGet:
		m.setSlot(in.a, uint64(entries(1)[0]))
	case wasm.TableSet:
		entries(1)[0] = uint32(args[1])
	case wasm.TableSize:
		m.setSlot(in.a, uint64(len(t.entries)))
	case wasm.TableGrow:
		m.setSlot(in.a, uint64(len(t.entries)))
		if uint64(len(t.entries))+args[1] > uint64(t.max) {
			m.setSlot(in.a, math.MaxUint32)
			return
		}
		for range args[1] {
			t.entries = append(t.entries, uint32(args[0]))
		}
	case wasm.TableFill:
		filled := entries(args[2])
		for i := range filled {
			filled[i] = uint32(args[1])
		}
	case wasm.TableCopy:
		copy(entries(args[2]), sliceOrTrap(m.tables[source].entries, args[1], args[2], tableOutOfBounds))
	case wasm.TableInit:
		copy(entries(args[2]), sliceOrTrap(m.getSegment(source).references, args[1], args[2], tableOutOfBounds))
	}
}
