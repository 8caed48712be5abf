package vm

import "github.com/chef-symex/chef/chef/expr"

// A slot holds a number, or tag in its upper half and an expression in its lower. So a 32-bit operation detects
// a symbolic operand with one shift, and a move needs no type. The rare 64-bit number that starts with tag is
// kept as a constant expression.
const tag = 0xfff7a5c3

func isSymbolic(v uint64) bool { return v>>32 == tag }

// pack returns the slot for an expression.
func (m *Machine) pack(id expr.ID) uint64 {
	if k, ok := m.pool.Value(id); ok && !isSymbolic(k) {
		return k
	}
	return tag<<32 | uint64(id)
}

// box returns the slot for a number.
func (m *Machine) box(k uint64) uint64 {
	if isSymbolic(k) {
		return tag<<32 | uint64(m.pool.Const(k))
	}
	return k
}

// unpack returns the expression for a slot.
func (m *Machine) unpack(v uint64) expr.ID {
	if isSymbolic(v) {
		return expr.ID(v)
	}
	return m.pool.Const(v)
}

func (m *Machine) setSlot(index uint16, v uint64) { m.stack[m.fp+int(index)] = v }

// readOperand reads a slot. If the path condition implies a single value, it also stores that value for later uses.
func (m *Machine) readOperand(index uint16) uint64 {
	v := m.stack[m.fp+int(index)]
	if isSymbolic(v) {
		v = m.pack(m.path.Refine(expr.ID(v)))
		if !isSymbolic(v) {
			m.setSlot(index, v)
		}
	}
	return v
}

// concretizeSlot reads a slot, and forks on its value.
func (m *Machine) concretizeSlot(index uint16) uint64 {
	v := m.stack[m.fp+int(index)]
	if isSymbolic(v) {
		v = m.concretize(expr.ID(v))
		m.setSlot(index, m.box(v))
	}
	return v
}

func (m *Machine) concretize(id expr.ID) uint64 {
	if k, ok := m.pool.Value(id); ok {
		return k
	}
	return m.path.Concretize(id)
}

// ForkOnIte forks on the Ite nodes at the root of id, and returns the selected operand. A condition becomes a constant.
func (m *Machine) ForkOnIte(id expr.ID) expr.ID {
	simplified := m.path.Simplify(id)
	for n := m.pool.Node(simplified); n.Op == expr.Ite; n = m.pool.Node(simplified) {
		condition, ifTrue, ifFalse := n.A, n.B, n.C
		if m.path.Branch(condition) {
			simplified = ifTrue
		} else {
			simplified = ifFalse
		}
		simplified = m.path.Simplify(simplified)
	}
	if m.pool.Node(simplified).High <= 1 {
		return m.pool.Const(expr.Bit(m.path.Branch(simplified)))
	}
	return simplified
}

func (m *Machine) branch(cond expr.ID) bool {
	if cond == expr.True || cond == expr.False {
		return cond == expr.True
	}
	return m.path.Branch(cond)
}
