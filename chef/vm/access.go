package vm

import (
	"encoding/binary"
	"math/bits"

	"github.com/chef-symex/chef/chef/expr"
	"github.com/chef-symex/chef/chef/vm/internal/form"
)

// The limits on the number of values of a symbolic address. Above them, it is concretized.
const (
	maxEntries = 1 << 10 // for a load from concrete memory
	// maxSingleVariableEntries applies if the address depends on one variable, as the table then never reaches the SAT
	// solver.
	maxSingleVariableEntries = 1 << 17
	maxChoices               = 256 // for a load from symbolic memory, or a store
	// A store with at most minChoices addresses forks: a few more paths cost less than conditional values in memory.
	minChoices = 16
)

// addressSet is the possible values of a symbolic address: first + i*stride, for each i < count.
type addressSet struct {
	address              expr.ID
	first, stride, count uint64
}

func (r addressSet) getExtent(size uint64) uint64 { return (r.count-1)*r.stride + size }

func (m *Machine) executeAccess(in instr, a form.Access) {
	size := uint64(a.Size)
	if m.poisoned {
		m.checkAccess(in, size, a.Store)
	}
	if a.Store {
		m.storeTo(m.resolveAddress(in, size, true), size, m.readOperand(in.b))
		return
	}
	v, ok := m.loadThroughTable(in, size)
	if !ok {
		v = m.loadFrom(m.resolveAddress(in, size, false), size)
	}
	if a.Extend != 0 && isSymbolic(v) {
		v = m.pack(m.pool.ApplyConst(expr.SExt, a.Extend, expr.ID(v), 8*size))
	} else if a.Extend != 0 {
		v = expr.Fold(expr.SExt, a.Extend, v, 8*size)
	}
	m.setSlot(in.d, v)
}

// loadThroughTable loads through a pointer that came from a large table, by building a table of the values pointed to.
// So an object that is never written, such as a small integer, stays symbolic. A store through the pointer forks.
func (m *Machine) loadThroughTable(in instr, size uint64) (value uint64, ok bool) {
	const minEntries = 12
	p, base := m.pool, m.readOperand(in.a)
	if !isSymbolic(base) || !p.Node(expr.ID(base)).Indirect {
		return 0, false
	}
	pointer, offset := p.SplitOffset(expr.ID(base))
	n := *p.Node(pointer)
	if n.Op != expr.Lookup {
		return 0, false
	}
	table, span := p.Table(&n), m.path.Bounds(n.A)
	if span.High-span.Low < minEntries || span.High >= table.Len() || table.Len() > maxEntries {
		return 0, false
	}
	data := make([]byte, (span.High+1)*size)
	for i := range span.High + 1 {
		addr := getEffectiveAddress(table.At(max(i, span.Low))+offset, in.imm)
		if addr+size > m.memory.size || m.memory.hasSymbols(addr, size) {
			return 0, false
		}
		copy(data[i*size:][:size], m.memory.data[addr:])
	}
	return m.pack(p.Lookup(data, int(size), int(size), n.A)), true
}

// resolveAddress returns the possible addresses of an access, all of which are in bounds.
func (m *Machine) resolveAddress(in instr, size uint64, store bool) addressSet {
	if base := m.readOperand(in.a); isSymbolic(base) {
		if r, ok := m.enumerateAddresses(m.path.Simplify(expr.ID(base)), in.imm, size, store); ok {
			return r
		}
	}
	addr := getEffectiveAddress(m.concretizeSlot(in.a), in.imm)
	if addr+size > m.memory.size {
		trap(memoryOutOfBounds)
	}
	return addressSet{first: addr, stride: 1, count: 1}
}

// enumerateAddresses returns the possible addresses for a symbolic base. It returns false if it is better to fork on
// its value.
func (m *Machine) enumerateAddresses(base expr.ID, imm, size uint64, store bool) (addressSet, bool) {
	p := m.pool
	if n := p.Node(base); n.Leaves != 0 || n.Indirect {
		return addressSet{}, false
	}
	wrapped, offset := p.ApplyConst(expr.Add, 32, base, imm>>32), uint64(uint32(imm))
	width := uint8(32) // where it cannot wrap, so that the constants merge
	if p.Node(wrapped).High+offset > expr.Mask(32) {
		width = 64
	}
	r := addressSet{address: p.ApplyConst(expr.Add, width, wrapped, offset)}
	scaled, _ := p.SplitOffset(base)
	index := p.Node(scaled)
	r.stride = 1 << min(bits.TrailingZeros64(index.Bits), 16)
	if sum := p.Node(r.address); sum.High-sum.Low == index.High-index.Low { // nothing wraps
		r.stride = max(r.stride, p.GetConstantFactor(scaled))
	}
	hasOneVariable := index.Var != expr.ManyVars
	setRange := func(span expr.Span) {
		// Every value is congruent to the model's, even if that is not on this path.
		r.first = span.Low + (p.Eval(r.address)%r.stride+r.stride-span.Low%r.stride)%r.stride
		r.count = (span.High-r.first)/r.stride + 1
	}
	// The span that holds for every input gives the same table on every path, and so the same expression.
	if span := p.Node(r.address).Span; !store && span.High+size <= m.memory.size {
		setRange(span)
		if r.count <= maxEntries && !m.memory.hasSymbols(r.first, r.getExtent(size)) {
			return r, true
		}
	}
	span := m.path.Bounds(r.address)
	if span.High+size > m.memory.size {
		if m.memory.size < size || !m.branch(p.ApplyConst(expr.Ult, 64, r.address, m.memory.size-size+1)) {
			trap(memoryOutOfBounds)
		}
		span = m.path.Bounds(r.address)
		span.High = min(span.High, m.memory.size-size)
	}
	setRange(span)
	switch {
	case r.count == 1 || r.count > maxSingleVariableEntries || r.count > maxEntries && !hasOneVariable:
		return r, false
	case !store && !m.memory.hasSymbols(r.first, r.getExtent(size)):
		return r, true
	}
	return r, r.count <= maxChoices && (!store || r.count > minChoices) && !m.hasUndecidedGuard(r.first, r.getExtent(size))
}

// hasUndecidedGuard reports whether reading n bytes at addr would fork on a Guard.
func (m *Machine) hasUndecidedGuard(addr, n uint64) bool {
	for i := range n {
		if id, _ := m.memory.getSymbol(addr + i); id != 0 && m.pool.Node(m.path.Refine(id)).Op == expr.Guard {
			return true
		}
	}
	return false
}

// buildAddressEq returns the condition that r.address equals addr.
func (m *Machine) buildAddressEq(r addressSet, addr uint64) expr.ID {
	return m.path.Simplify(m.pool.ApplyConst(expr.Eq, 64, r.address, addr))
}

func (m *Machine) loadFrom(r addressSet, size uint64) uint64 {
	p := m.pool
	if r.address == 0 {
		return m.read(r.first, size)
	}
	if !m.memory.hasSymbols(r.first, r.getExtent(size)) {
		// Subtracting at 32 bits cancels the base that the guest added.
		offset := p.ApplyConst(expr.Sub, 32, p.ApplyConst(expr.And, 64, r.address, expr.Mask(32)), r.first)
		index := p.ApplyConst(expr.UDiv, 32, offset, r.stride)
		return m.pack(p.Lookup(m.memory.data[r.first:][:r.getExtent(size)], int(size), int(r.stride), index))
	}
	var value expr.ID
	for i := range r.count {
		addr := r.first + i*r.stride
		if cond := m.buildAddressEq(r, addr); cond != expr.False && value == 0 {
			value = m.unpack(m.read(addr, size))
		} else if cond != expr.False {
			value = p.Ite(cond, m.unpack(m.read(addr, size)), value)
		}
	}
	return m.pack(value)
}

func (m *Machine) storeTo(r addressSet, size, value uint64) {
	if r.address == 0 {
		m.write(r.first, size, value)
		return
	}
	low := m.pool.ApplyConst(expr.And, 64, m.unpack(value), expr.Mask(uint8(8*size)))
	for i := range r.count {
		addr := r.first + i*r.stride
		if cond := m.buildAddressEq(r, addr); cond != expr.False && m.memory.getPoison(addr)|m.memory.getPoison(addr+size-1) == 0 {
			m.write(addr, size, m.pack(m.pool.Ite(cond, low, m.unpack(m.read(addr, size)))))
		}
	}
}

// read returns the slot value of size bytes at addr. Consecutive bytes of one expression are extracted together.
func (m *Machine) read(addr, size uint64) uint64 {
	p := m.pool
	var concreteBits uint64
	symbolic := expr.False
	for i := uint64(0); i < size; {
		id, part := m.memory.getSymbol(addr + i)
		if id == 0 || isPoison(part) {
			concreteBits |= uint64(m.memory.data[addr+i]) << (8 * i)
			i++
			continue
		}
		n := uint64(1)
		for ; i+n < size; n++ {
			if next, nextPart := m.memory.getSymbol(addr + i + n); next != id || nextPart != part+uint8(n) {
				break
			}
		}
		piece := m.extractBytes(m.resolveGuard(id), part, n)
		if k, ok := p.Value(piece); ok {
			concreteBits |= k << (8 * i)
		} else if i == 0 {
			symbolic = piece
		} else {
			symbolic = p.Apply(expr.Or, 64, symbolic, p.ApplyConst(expr.Shl, 64, piece, 8*i))
		}
		i += n
	}
	switch {
	case symbolic == expr.False:
		return m.box(concreteBits)
	case concreteBits == 0:
		return m.pack(symbolic)
	}
	return m.pack(p.ApplyConst(expr.Or, 64, symbolic, concreteBits))
}

// resolveGuard refines an expression from memory, and forks on its guard.
func (m *Machine) resolveGuard(id expr.ID) expr.ID {
	if n := m.pool.Node(id); n.Op == expr.Guard {
		id = n.B
		if !m.branch(n.A) {
			return expr.False
		}
	}
	return m.path.Refine(id)
}

// extractBytes returns n bytes of an expression.
func (m *Machine) extractBytes(id expr.ID, first uint8, n uint64) expr.ID {
	mask := expr.Mask(uint8(8 * n))
	if first == 0 && m.pool.Node(id).High <= mask {
		return id
	}
	return m.pool.ApplyConst(expr.And, 64, m.pool.ApplyConst(expr.LShr, 64, id, 8*uint64(first)), mask)
}

func (m *Machine) write(addr, size, value uint64) {
	high := uint64(0) // of the symbolic part
	id := expr.ID(value)
	if isSymbolic(value) {
		if n := m.pool.Node(id); n.Op == expr.Const {
			value = n.K
		} else {
			value, high = 0, n.High
		}
	}
	var word [8]byte
	binary.LittleEndian.PutUint64(word[:], value)
	copy(m.memory.clearSymbols(addr, size), word[:])
	for part := uint8(0); uint64(part) < size && high != 0; part, high = part+1, high>>8 {
		m.memory.setSymbol(addr+uint64(part), id, part)
	}
}
