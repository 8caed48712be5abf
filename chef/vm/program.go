package vm

import (
	"github.com/chef-symex/chef/chef/expr"
	"github.com/chef-symex/chef/chef/host"
	"github.com/chef-symex/chef/chef/input"
)

// Support for whole programs, which an interpreter does not need: symbolic arguments, its output, and checks on operands
// that may have too many values to enumerate.

// SetHost replaces the host's state.
func (m *Machine) SetHost(state *host.State) { m.host, m.ownHost = state, false }

// drawForHost draws the host's symbolic arguments and standard input, once. They are the first values of the input, but
// are drawn lazily, as the first checkpoint must hold no expression.
func (m *Machine) drawForHost() {
	if !m.host.NeedsDraw() {
		return
	}
	m.host, m.ownHost, m.isProgram = m.host.Clone(), true, true
	m.host.Draw(func(choice input.Choice) uint32 {
		m.drawn++
		return uint32(m.path.Draw(m.drawn-1, choice))
	})
}

func (m hostMemory) Concretize(symbol uint32) uint64 { return m.concretize(expr.ID(symbol)) }

// checkBulk forks off the inputs for which a range, given by two slots, is out of bounds, or starts or ends in poison.
func (m *Machine) checkBulk(start, length uint16) {
	if !m.isProgram || !isSymbolic(m.readOperand(start)) && !isSymbolic(m.readOperand(length)) {
		return
	}
	p, addr, n := m.pool, m.unpack(m.readOperand(start)), m.unpack(m.readOperand(length))
	end := p.Apply(expr.Add, 64, addr, n)
	if !m.branch(p.ApplyConst(expr.Ult, 64, end, m.memory.size+1)) {
		trap(memoryOutOfBounds)
	}
	if m.poisoned && m.branch(p.NonZero(n)) {
		m.checkByte(addr, expr.True)
		m.checkByte(p.ApplyConst(expr.Sub, 64, end, 1), expr.True)
	}
}

// checkElement forks off the inputs for which an indirect call's index is out of bounds.
func (m *Machine) checkElement(in instr) {
	if m.isProgram && !m.branchOn(expr.Ult, 32, m.readOperand(in.b), uint64(len(m.tables[in.imm>>32].entries))) {
		trap(undefinedElement)
	}
}

// Output returns what the guest has written to its two streams, under the pool's model.
func (m *Machine) Output() (stdout, stderr []byte) {
	return m.Evaluate(m.host.Stdout()), m.Evaluate(m.host.Stderr())
}

// Evaluate replaces each symbolic byte of d with its value under the pool's model, in place, and returns the bytes.
func (m *Machine) Evaluate(d host.Data) []byte {
	for i, id := range d.Symbols {
		if id != 0 {
			d.Bytes[i] = byte(m.pool.Eval(expr.ID(id)))
		}
	}
	return d.Bytes
}
