package expr

import (
	"encoding/binary"
	"math"
)

// Table is a constant array. An index past its end reads as zero.
type Table struct {
	layout
	data   string
	length uint64
	all    Span
	bits   uint64
	sum    Digest // computed lazily
	blocks []Span // of each blockEntries entries
}

const blockEntries = 16

type layout struct{ size, stride int }

// Len returns the number of entries.
func (t *Table) Len() uint64 { return t.length }

// At returns an entry.
func (t *Table) At(index uint64) (v uint64) {
	if index >= t.length {
		return 0
	}
	entry := t.data[int(index)*t.stride:][:t.size]
	for i := len(entry) - 1; i >= 0; i-- {
		v = v<<8 | uint64(entry[i])
	}
	return v
}

// computeSpan bounds the entries at indices. The bound is tight for fewer than 256 indices.
func (t *Table) computeSpan(indices Span) Span {
	const scanLimit = 256
	if indices.Low >= t.length {
		return Span{}
	}
	if indices.High-indices.Low >= scanLimit {
		if indices.High >= t.length {
			return Span{High: t.all.High}
		}
		return t.all
	}
	s := newPointSpan(t.At(indices.High))
	for i := indices.Low; i < indices.High; i++ {
		if i%blockEntries == 0 && i+blockEntries-1 <= indices.High && i+blockEntries <= t.length {
			s = joinSpans(s, t.blocks[i/blockEntries])
			i += blockEntries - 1
		} else {
			s = joinSpans(s, newPointSpan(t.At(i)))
		}
	}
	return s
}

// Table returns the table of a Lookup node.
func (p *Pool) Table(n *Node) *Table { return &p.tables[n.K] }

// Lookup returns the little-endian number of size bytes at offset index*stride in data.
func (p *Pool) Lookup(data []byte, size, stride int, index ID) ID {
	l := layout{size, stride}
	ids := p.tableIDs[l]
	if ids == nil {
		ids = map[string]uint64{}
		p.tableIDs[l] = ids
	}
	id, ok := ids[string(data)]
	if !ok {
		t := newTable(data, l)
		id = uint64(len(p.tables))
		p.tables, ids[t.data] = append(p.tables, t), id
		p.tableBytes += len(data) + 16*cap(t.blocks)
	}
	return p.lookup(id, index)
}

func newTable(data []byte, l layout) Table {
	t := Table{layout: l, data: string(data), length: uint64((len(data)-l.size)/l.stride + 1)}
	t.all = Span{Low: math.MaxUint64}
	for i := range t.length {
		v := t.At(i)
		t.all, t.bits = joinSpans(t.all, newPointSpan(v)), t.bits|v
		if i%blockEntries == 0 {
			t.blocks = append(t.blocks, newPointSpan(v))
		}
		t.blocks[i/blockEntries] = joinSpans(t.blocks[i/blockEntries], newPointSpan(v))
	}
	return t
}

// LookupValues returns values[index].
func (p *Pool) LookupValues(values []uint64, index ID) ID {
	data := make([]byte, 0, 8*len(values))
	for _, v := range values {
		data = binary.LittleEndian.AppendUint64(data, v)
	}
	return p.Lookup(data, 8, 8, index)
}

func (p *Pool) lookup(table uint64, index ID) ID {
	if cond, i1, i0 := p.splitTwoValued(index); cond != 0 {
		t := &p.tables[table]
		return p.Ite(cond, p.Const(t.At(i1)), p.Const(t.At(i0)))
	}
	return p.intern(nodeKey{Op: Lookup, A: index, K: table})
}
