package vm

import (
	"slices"

	"github.com/chef-symex/chef/chef/expr"
	"github.com/chef-symex/chef/chef/guest"
)

// A guest's allocator poisons the bytes that must not be accessed. Such a byte keeps its data, and is flagged like a
// part of an expression that lies past any value's last byte. So the dispatch loop leaves it to step at no cost of its
// own, and checkpoints hold it.
const firstPoisonPart = 0x40

func isPoison(part uint8) bool { return part >= firstPoisonPart }

// getPoison returns the kind of a byte's poison, or zero.
func (m *memory) getPoison(addr uint64) guest.Poison {
	if _, part := m.getSymbol(addr); isPoison(part) {
		return guest.Poison(part - firstPoisonPart)
	}
	return 0
}

// visitPoisoned calls visit for each run of one poison kind from addr to end, which may exceed the memory's size.
func (m *memory) visitPoisoned(addr, end uint64, visit func(kind guest.Poison, addr, n uint64)) {
	for end = min(end, m.size); addr < end; {
		if addr%lineBytes == 0 && !m.hasSymbols(addr, lineBytes) {
			addr += lineBytes
			continue
		}
		first, kind := addr, m.getPoison(addr)
		for addr++; kind != 0 && addr < end && m.getPoison(addr) == kind; {
			addr++
		}
		if kind != 0 {
			visit(kind, first, addr-first)
		}
	}
}

func (m *Machine) setPoison(args uint16) {
	addr, n, kind := m.concretizeSlot(args), m.concretizeSlot(args+1), m.concretizeSlot(args+2)
	if kind >= uint64(len(guest.PoisonTraps)) {
		trap("an unknown kind of poison")
	} else if addr+n > m.memory.size {
		trap(memoryOutOfBounds)
	}
	m.poisoned = true
	m.fuel -= int64(n / bytesPerStep)
	if kind == 0 {
		m.memory.visitPoisoned(addr, addr+n, func(_ guest.Poison, addr, n uint64) { m.memory.clearSymbols(addr, n) })
		return
	}
	m.memory.markDirty(addr, n)
	for i := range n {
		m.memory.setSymbol(addr+i, expr.True, firstPoisonPart+uint8(kind))
	}
}

// checkRange traps if a range holds poison.
func (m *Machine) checkRange(addr, n uint64) {
	if m.poisoned {
		m.memory.visitPoisoned(addr, addr+n, func(kind guest.Poison, _, _ uint64) { trap(guest.PoisonTraps[kind]) })
	}
}

// checkAccess forks off the addresses at which a load or a store accesses poison. An aligned load may end in it, as C
// libraries scan strings a word at a time.
func (m *Machine) checkAccess(in instr, size uint64, store bool) {
	p, base := m.pool, m.readOperand(in.a)
	if !isSymbolic(base) {
		addr := getEffectiveAddress(base, in.imm)
		if !store && addr%size == 0 {
			size = 1
		}
		m.checkRange(addr, size)
		return
	}
	addr := p.ApplyConst(expr.Add, 64, p.ApplyConst(expr.Add, 32, expr.ID(base), in.imm>>32), uint64(uint32(in.imm)))
	m.checkByte(addr, expr.True)
	last := p.ApplyConst(expr.Add, 64, addr, size-1)
	if store && size > 1 {
		m.checkByte(last, expr.True)
	} else if size > 1 {
		m.checkByte(last, p.NonZero(p.ApplyConst(expr.And, 64, addr, size-1)))
	}
}

// checkByte forks off the inputs for which a condition holds and a symbolic address is poisoned.
func (m *Machine) checkByte(addr, cond expr.ID) {
	if cond == expr.False {
		return
	}
	p, span := m.pool, m.path.Bounds(addr)
	hits := slices.Repeat([]expr.ID{expr.False}, len(guest.PoisonTraps))
	m.memory.visitPoisoned(span.Low, span.High+1, func(kind guest.Poison, first, n uint64) {
		hits[kind] = p.Apply(expr.Or, 32, hits[kind], p.ApplyConst(expr.Ult, 64, p.ApplyConst(expr.Sub, 64, addr, first), n))
	})
	for kind, hit := range hits {
		if m.branch(p.Apply(expr.And, 32, hit, cond)) {
			trap(guest.PoisonTraps[kind])
		}
	}
}
