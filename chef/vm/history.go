package vm

import (
	"bytes"
	"encoding/binary"
	"unsafe"

	"github.com/chef-symex/chef/chef/expr"
)

// version identifies one saved content of a line. Zero is the content in base.
type version uint32

// change is the difference that a checkpoint makes to one line.
type change struct {
	line     uint32
	from, to version
}

type savedLine struct {
	data        [lineBytes]byte
	first, last uint32 // its symbolic bytes
}

type savedSymbol struct {
	id           expr.ID
	offset, part uint8
}

const chunkLines = 1 << 12

// history holds the versions of lines. It has no pointers for the collector to scan, and is emptied as a whole.
type history struct {
	base         []byte
	current      []version // what each line was when it was last clean
	chunks       []*[chunkLines]savedLine
	latest       version
	freeVersions []version // those up to latest that ReplaceCheckpoint has freed
	saved        []savedSymbol
}

func (h *history) getSavedLine(v version) *savedLine { return &h.chunks[v/chunkLines][v%chunkLines] }

func (h *history) countBytes() int {
	return int(h.latest)*int(unsafe.Sizeof(savedLine{})) + len(h.saved)*int(unsafe.Sizeof(savedSymbol{}))
}

var zeroLine [lineBytes]byte

// getCurrentContent returns the concrete and the symbolic bytes of a line's current version.
func (h *history) getCurrentContent(line uint32) ([]byte, []savedSymbol) {
	return h.getContent(line, h.current[line])
}

func (h *history) getContent(line uint32, v version) ([]byte, []savedSymbol) {
	if v != 0 {
		saved := h.getSavedLine(v)
		return saved.data[:], h.saved[saved.first:saved.last]
	}
	if addr := int(line) * lineBytes; addr < len(h.base) {
		return h.base[addr:][:lineBytes], nil
	}
	return zeroLine[:], nil
}

// save assigns a new version to each dirty line that differs from its last, and makes all lines clean.
func (m *memory) save() []change {
	changes := make([]change, 0, len(m.dirty))
	for _, line := range m.dirty {
		addr := uint64(line) * lineBytes
		data, flags := m.data[addr:][:lineBytes], m.flags[addr:][:lineBytes]
		first := len(m.saved)
		for i := uint64(0); i < lineBytes; i += 8 {
			word := binary.LittleEndian.Uint64(flags[i:]) & allSymbolic
			binary.LittleEndian.PutUint64(flags[i:], word)
			for j := i; word != 0; j, word = j+1, word>>8 {
				if id, part := m.getSymbol(addr + j); id != 0 {
					m.saved = append(m.saved, savedSymbol{id, uint8(j), part})
				}
			}
		}
		if old, symbols := m.getCurrentContent(line); len(symbols) == 0 && len(m.saved) == first && bytes.Equal(old, data) {
			continue
		}
		v := m.newVersion()
		saved := m.getSavedLine(v)
		saved.data, saved.first, saved.last = [lineBytes]byte(data), uint32(first), uint32(len(m.saved))
		changes = append(changes, change{line, m.current[line], v})
		m.current[line] = v
	}
	m.dirty = m.dirty[:0]
	return changes
}

func (h *history) newVersion() (v version) {
	if last := len(h.freeVersions) - 1; last >= 0 {
		v, h.freeVersions = h.freeVersions[last], h.freeVersions[:last]
		return v
	}
	h.latest++
	if int(h.latest/chunkLines) == len(h.chunks) {
		h.chunks = append(h.chunks, new([chunkLines]savedLine))
	}
	return h.latest
}

// selectVersion selects v as the version to which revert restores line.
func (m *memory) selectVersion(line uint32, v version) {
	m.current[line] = v
	if flag := &m.flags[uint64(line)*lineBytes]; *flag&writable == 0 {
		*flag |= writable
		m.dirty = append(m.dirty, line)
	}
}

// revert restores each dirty line to its current version.
func (m *memory) revert() {
	for _, line := range m.dirty {
		addr := uint64(line) * lineBytes
		data, symbols := m.getCurrentContent(line)
		*(*[lineBytes]byte)(m.data[addr:]) = [lineBytes]byte(data)
		*(*[lineBytes]byte)(m.flags[addr:]) = zeroLine
		for _, s := range symbols {
			m.setSymbol(addr+uint64(s.offset), s.id, s.part)
			m.flags[addr+uint64(s.offset)] &^= writable
		}
	}
	m.dirty = m.dirty[:0]
}
