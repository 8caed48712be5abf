package vm

import (
	"bytes"
	"encoding/binary"
	"slices"

	"github.com/chef-symex/chef/chef/expr"
)

// lineBytes is the unit of copy-on-write.
const lineBytes = 128

// Each byte of memory has a flag. Its low bits are zero for a concrete byte, and n+1 for byte n of an expression.
// Its top bit is set if the line is already listed as dirty. So a load or a store needs only one comparison.
const (
	writable    = 0x80
	allWritable = 0x8080808080808080
	allSymbolic = 0x7f7f7f7f7f7f7f7f
)

// buffer is a result of allocate. Its values are valid only while it is reachable.
type buffer[T any] struct{ values []T }

// memory is a flat linear memory, so that an access needs no page table. Checkpoints keep their lines in history.
type memory struct {
	data, flags []byte
	buffer      *buffer[byte]         // holds both
	symbols     []*[lineBytes]expr.ID // by line; valid only for bytes that are flagged as symbolic
	size        uint64
	maxPages    uint32
	dirty       []uint32
	history
}

// load makes base the content of the memory, with no history. It reuses the buffers.
func (m *memory) load(base []byte) {
	isNew := len(base) > len(m.data)
	if isNew {
		m.data, m.flags = nil, nil
	}
	m.resize(uint64(len(base)))
	m.dirty, m.history = m.dirty[:0], history{base: base, current: m.current, chunks: m.chunks, saved: m.saved[:0]}
	if isNew {
		copyToZeros(m.data, base)
	} else {
		copyChanges(m.data, base)
		copyChanges(m.flags, nil)
	}
	clear(m.symbols)
	clear(m.current)
}

// copyToZeros is copyChanges for a destination that was just allocated. It does not read that, which would fault on each page.
func copyToZeros(destination, source []byte) {
	var zeros [blockBytes]byte
	for block := range slices.Chunk(source, blockBytes) {
		if !bytes.Equal(block, zeros[:len(block)]) {
			copy(destination, block)
		}
		destination = destination[len(block):]
	}
}

// blockBytes is the unit in which memory is compared and copied.
const blockBytes = 4096

// copyChanges copies source to destination, padded with zeros. It writes only the blocks that differ, so the rest stay
// unallocated.
func copyChanges(destination, source []byte) {
	var padded [blockBytes]byte
	for block := range slices.Chunk(destination, blockBytes) {
		expected := source[:min(len(source), len(block))]
		source = source[len(expected):]
		if len(expected) < len(block) {
			clear(padded[copy(padded[:], expected):])
			expected = padded[:len(block)]
		}
		if !bytes.Equal(block, expected) {
			copy(block, expected)
		}
	}
}

// resize sets the size. Lines past it are zero whenever it is set, as they are restored like any others.
func (m *memory) resize(size uint64) {
	m.size = size
	if size <= uint64(len(m.data)) {
		return
	}
	capacity := (size + size/4 + lineBytes) / lineBytes * lineBytes
	grown := allocate[byte](int(2 * capacity))
	data, flags := grown.values[:capacity:capacity], grown.values[capacity:]
	copyChanges(data[:len(m.data)], m.data)
	copyChanges(flags[:len(m.flags)], m.flags)
	m.data, m.flags, m.buffer = data, flags, grown
	more := int(capacity/lineBytes) - len(m.symbols)
	m.symbols = append(m.symbols, make([]*[lineBytes]expr.ID, more)...)
	m.current = append(m.current, make([]version, more)...)
}

// markDirty marks the lines of the n bytes at addr as dirty.
func (m *memory) markDirty(addr, n uint64) {
	for line := addr / lineBytes; n > 0 && line <= (addr+n-1)/lineBytes; line++ {
		if flags := m.flags[line*lineBytes:][:lineBytes]; flags[0]&writable == 0 {
			m.dirty = append(m.dirty, uint32(line))
			for i := 0; i < lineBytes; i += 8 {
				binary.LittleEndian.PutUint64(flags[i:], binary.LittleEndian.Uint64(flags[i:])|allWritable)
			}
		}
	}
}

func (m *memory) hasSymbols(addr, n uint64) bool {
	// Few lines have ever held a symbol, and a table may be long.
	for end := addr + n; addr < end; addr = (addr/lineBytes + 1) * lineBytes {
		if m.symbols[addr/lineBytes] != nil && hasSymbolicFlag(m.flags[addr:min(end, (addr/lineBytes+1)*lineBytes)]) {
			return true
		}
	}
	return false
}

func hasSymbolicFlag(flags []byte) bool {
	for ; len(flags) >= 8; flags = flags[8:] {
		if binary.LittleEndian.Uint64(flags)&allSymbolic != 0 {
			return true
		}
	}
	return slices.ContainsFunc(flags, func(flag byte) bool { return flag&^writable != 0 })
}

// getSymbol returns the expression that a byte is part of, and which of its bytes it is. The id of a concrete byte is
// zero.
func (m *memory) getSymbol(addr uint64) (id expr.ID, part uint8) {
	flag := m.flags[addr] &^ writable
	if flag == 0 {
		return 0, 0
	}
	return m.symbols[addr/lineBytes][addr%lineBytes], flag - 1
}

// setSymbol makes the byte at addr a part of the expression id. Its line must be dirty.
func (m *memory) setSymbol(addr uint64, id expr.ID, part uint8) {
	line := m.symbols[addr/lineBytes]
	if line == nil {
		line = new([lineBytes]expr.ID)
		m.symbols[addr/lineBytes] = line
	}
	line[addr%lineBytes], m.flags[addr] = id, writable|(part+1)
}

// clearSymbols returns a range to be overwritten with concrete bytes.
func (m *memory) clearSymbols(addr, n uint64) []byte {
	m.markDirty(addr, n)
	if m.hasSymbols(addr, n) {
		fill(m.flags[addr:addr+n], writable)
	}
	return m.data[addr : addr+n]
}

func (m *memory) write(addr uint64, b []byte) bool {
	if addr+uint64(len(b)) > m.size {
		return false
	}
	copy(m.clearSymbols(addr, uint64(len(b))), b)
	return true
}

func (m *memory) fill(addr, n uint64, b byte) { fill(m.clearSymbols(addr, n), b) }

func fill(s []byte, b byte) {
	if len(s) > 0 {
		s[0] = b
		for done := 1; done < len(s); done *= 2 {
			copy(s[done:], s[:done])
		}
	}
}

func (m *memory) move(to, from, n uint64) {
	if !m.hasSymbols(from, n) {
		copy(m.clearSymbols(to, n), m.data[from:from+n])
		return
	}
	m.markDirty(to, n)
	for i := range n {
		if to > from {
			i = n - 1 - i
		}
		if id, part := m.getSymbol(from + i); id != 0 {
			m.setSymbol(to+i, id, part)
		} else {
			m.data[to+i], m.flags[to+i] = m.data[from+i], writable
		}
	}
}
