package vm

import (
	"encoding/binary"
	"math"

	"github.com/chef-symex/chef/chef/expr"
	"github.com/chef-symex/chef/chef/guest"
	"github.com/chef-symex/chef/chef/vm/internal/form"
)

// The causes of traps, in the specification's wording.
const (
	memoryOutOfBounds = "out of bounds memory access"
	tableOutOfBounds  = "out of bounds table access"
	undefinedElement  = "undefined element"
	integerOverflow   = "integer overflow"
)

// handler is a call of try that has not returned.
type handler struct{ pc, fp int }

// step runs the instruction that the dispatch loop stopped at, or prepares it for that loop. It returns the outcome
// if the run has ended. An instruction makes its decisions before it changes anything, so that a checkpoint taken
// at the first of them can run it again.
func (m *Machine) step() *guest.Outcome {
	in := m.code[m.pc]
	switch in.op {
	case opSelect:
		cond := m.path.Simplify(m.pool.NonZero(m.unpack(m.readOperand(uint16(in.imm)))))
		m.setSlot(in.d, m.pack(m.pool.Ite(cond, m.unpack(m.readOperand(in.a)), m.unpack(m.readOperand(in.b)))))
	case opSwitch:
		m.jump(m.pc + 1 + m.pickCase(in))
		return nil
	case opCall:
		m.prepareCall(uint32(in.imm), in)
		return nil
	case opCallIndirect:
		m.prepareCall(m.resolveIndirectCall(in), in)
		return nil
	case opLog:
		m.concretizeSlot(in.a)
		m.concretizeSlot(in.b)
		m.FlushLog()
		return nil
	case opIsSymbolic:
		_, constant := m.pool.Value(m.unpack(m.readOperand(in.a)))
		m.setSlot(in.d, expr.Bit(!constant))
	case opConcretize:
		m.setSlot(in.d, m.box(m.concretizeSlot(in.a)))
	case opJoin:
		return m.executeJoin(in)
	case opHalt:
		if m.repeatCount == 0 {
			return &guest.Outcome{Status: guest.Returned}
		}
		m.repeatCall()
		return nil
	case opUnreachable:
		trap("unreachable")
	case opBoxedConst:
		m.setSlot(in.d, m.box(in.imm))
	case opHost:
		if ended := m.hostCalls[in.imm].run(m, in.a); ended != nil {
			return ended
		}
	case opTry:
		m.handlers = append(m.handlers, handler{pc: m.pc + 2, fp: m.fp})
	case opEndTry:
		m.handlers = m.handlers[:len(m.handlers)-1]
		m.setSlot(in.a, 0)
	case opUseMemory:
		m.memory = m.memories[in.imm]
	case opStorage:
		m.executeStorage(in)
	default:
		if f, ok := in.getNumericForm(); !ok {
			m.executeAccess(in, form.Accesses[in.op-opAccess])
		} else if m.executeNumeric(in, f) {
			m.jump(m.pc)
			return nil
		}
	}
	m.pc++
	return nil
}

// jump takes the jump at pc.
func (m *Machine) jump(pc int) {
	m.pc = m.code[pc].getJumpTarget(pc)
	if m.pc <= pc {
		m.fuel--
	}
}

// prepareCall handles a call that the dispatch loop could not make: it compiles the callee, traps, or ends the run.
func (m *Machine) prepareCall(address uint32, in instr) {
	switch f := &m.functions[address]; {
	case f.entry == 0:
		m.compile(address)
	case m.fp+int(in.a)+int(f.frame) >= stackSlots:
		trap("call stack exhausted")
	case m.fuel == 0:
		// Exceed the limit without consuming a step, so that the run can resume here.
		m.fuel, m.stepLimit = -1, m.stepLimit-1
	}
}

func (m *Machine) resolveIndirectCall(in instr) uint32 {
	m.checkElement(in)
	index, entries := m.concretizeSlot(in.b), m.tables[in.imm>>32].entries
	switch {
	case index >= uint64(len(entries)):
		trap(undefinedElement)
	case entries[index] == 0:
		trap("uninitialized element")
	case m.functions[entries[index]].signature != uint32(in.imm):
		trap("indirect call type mismatch")
	}
	return entries[index]
}

// pickCase forks a switch by target, and returns the first case that has the target taken.
func (m *Machine) pickCase(in instr) int {
	p, last := m.pool, in.imm
	index := m.readOperand(in.a)
	if !isSymbolic(index) {
		return int(min(index, last))
	}
	firstCases, table := map[int]uint64{}, make([]byte, 0, 4*last+4)
	for i := range last + 1 {
		pc := m.pc + 1 + int(i)
		target := m.code[pc].getJumpTarget(pc)
		if _, seen := firstCases[target]; !seen {
			firstCases[target] = i
		}
		table = binary.LittleEndian.AppendUint32(table, uint32(firstCases[target]))
	}
	clamped := p.Ite(p.ApplyConst(expr.Ult, 32, expr.ID(index), last), expr.ID(index), p.Const(last))
	return int(m.concretize(p.Lookup(table, 4, 4, clamped)))
}

// executeNumeric runs a numeric instruction, and reports whether it jumps.
func (m *Machine) executeNumeric(in instr, f form.Form) bool {
	p, a, b := m.pool, m.readOperand(in.a), in.imm
	switch {
	case !f.Immediate:
		b = m.readOperand(in.b)
	case f.Use >= form.JumpIf:
		b &= math.MaxUint32
	default:
		b = m.box(b)
	}
	m.checkTraps(f, a, b)
	var result uint64
	if isSymbolic(a) || isSymbolic(b) {
		result = m.pack(p.Apply(f.Op, f.Width, m.unpack(a), m.unpack(b)))
	} else {
		result = m.box(expr.Fold(f.Op, f.Width, a, b))
	}
	if f.Use <= form.Checked {
		m.setSlot(in.d, result)
		return false
	}
	cond := expr.False + expr.ID(expr.Bit(result != 0))
	if isSymbolic(result) {
		cond = p.NonZero(expr.ID(result))
	}
	if f.Use == form.Negated {
		m.setSlot(in.d, m.pack(p.Not(cond)))
		return false
	}
	return m.branch(cond) == (f.Use == form.JumpIf)
}

// branchOn branches on op(a, b), without making expressions of concrete operands.
func (m *Machine) branchOn(op expr.Op, w uint8, a, b uint64) bool {
	if isSymbolic(a) || isSymbolic(b) {
		return m.branch(m.pool.Apply(op, w, m.unpack(a), m.unpack(b)))
	}
	return expr.Fold(op, w, a, b) != 0
}

// checkTraps forks off the operands on which an instruction traps.
func (m *Machine) checkTraps(f form.Form, a, b uint64) {
	w := f.Width
	switch {
	case f.Op == expr.UDiv || f.Op == expr.URem || f.Op == expr.SDiv || f.Op == expr.SRem:
		if m.branchOn(expr.Eq, w, b, 0) {
			trap("integer divide by zero")
		}
		if f.Op == expr.SDiv && m.branchOn(expr.Eq, w, b, expr.Mask(w)) && m.branchOn(expr.Eq, w, a, expr.SignBit(w)) {
			trap(integerOverflow)
		}
	case f.Use == form.Checked:
		if !m.branchOn(expr.FEq, w, a, a) {
			trap("invalid conversion to integer")
		}
		// The bounds are exclusive. Where low-1 rounds back to low, the float before low is used instead.
		high, low := math.Ldexp(1, int(b)), 0.0
		if f.Op == expr.FToInt {
			high, low = high/2, -high/2
		}
		below := expr.FloatBits(w, low-1)
		if below == expr.FloatBits(w, low) {
			below++
		}
		if !m.branchOn(expr.FLt, w, below, a) || !m.branchOn(expr.FLt, w, a, expr.FloatBits(w, high)) {
			trap(integerOverflow)
		}
	}
}
