package vm

import (
	"math"

	"github.com/chef-symex/chef/chef/expr"
	"github.com/chef-symex/chef/chef/vm/internal/form"
	"github.com/chef-symex/chef/chef/wasm"
)

// compiler translates one function at a time, in one pass.
//
// Each position of the operand stack has a home slot. But a local or a constant stays where it is until an
// instruction uses it, and a result goes straight to the local that it is set to.
type compiler struct {
	m        *Machine
	instance *Instance
	reader   wasm.Reader
	origin   Origin // of the current instruction
	zero     uint16 // a slot that holds zero; the locals are below it
	link     uint16 // the home slots are above it
	frame    int
	operands []operand
	blocks   []block
	// producer is the last instruction if that produced a result and no jump leads past it, and otherwise zero.
	producer int
}

type operand struct {
	slot     uint16
	constant bool
	value    uint64
}

// compile translates a function. The code always ends with a padding instruction, so that the dispatch loop never
// points past it.
func (m *Machine) compile(address uint32) {
	c, source := &m.compiler, m.sources[address]
	module := source.instance.module
	signature := module.Types[module.TypeIndex(source.index)]
	c.m, c.instance, c.producer, c.origin = m, source.instance, 0, Origin{Function: source.index}
	locals := len(signature.Params)
	_, imported := c.instance.hostCalls[source.index]
	if !imported {
		c.reader.Reset(module.Funcs[int(source.index)-len(module.FuncImports)].Body)
		locals += len(c.reader.Locals())
	}
	// Results overwrite the first slots, so the link slot must come after them.
	c.frame, c.operands = max(locals+1, len(signature.Results))+1, c.operands[:0]
	c.checkFrame()
	c.zero, c.link = uint16(locals), uint16(c.frame-1)
	c.blocks = append(c.blocks[:0], block{op: wasm.Block, results: len(signature.Results)})
	entry := len(m.code)
	c.useMemory()
	if imported {
		for i := range signature.Params {
			c.push(operand{slot: uint16(i)})
		}
		c.compileCall(source.index)
		c.closeBlock()
	} else {
		c.compileBody()
	}
	c.emit(instr{op: opUnreachable})
	c.checkFrame()
	f := &m.functions[address]
	f.entry, f.params, f.link, f.frame = uint32(entry), uint16(len(signature.Params)), c.link, uint32(c.frame)
	m.compiled = append(m.compiled, address)
	if m.jit != nil {
		m.translate(address, c.zero)
	}
}

func (c *compiler) checkFrame() {
	if c.frame > math.MaxUint16 {
		trap("a function needs more than 65,535 locals and operands")
	}
}

func (c *compiler) compileBody() {
	var in wasm.Instr
	c.logBlock(wasm.Call)
	for len(c.blocks) > 0 && c.reader.Next(&in) {
		c.origin.Offset = uint32(in.Offset)
		if c.skipDeadCode(&in) || c.compileControl(&in) {
			c.logBlock(in.Op)
			continue
		}
		switch op := in.Op; {
		case op >= wasm.I32Load && op <= wasm.I64Store32:
			c.compileAccess(form.AccessOf[op-wasm.I32Load], in.A)
		case op >= wasm.I32Const && op <= wasm.F64Const:
			c.pushConstant(in.A)
		case op >= wasm.FirstNumeric && op <= wasm.LastNumeric, op >= wasm.FirstSaturating && op <= wasm.LastSaturating:
			c.compileNumeric(form.Opcodes[op])
		default:
			c.compileOther(&in)
		}
	}
	if err := c.reader.Err(); err != nil {
		trap(err.Error())
	}
}

func (c *compiler) compileOther(in *wasm.Instr) {
	i := c.instance
	switch in.Op {
	case wasm.Nop:
	case wasm.Drop:
		c.pop()
	case wasm.Select, wasm.SelectTyped:
		cond, b, a := c.popSlot(), c.popSlot(), c.popSlot()
		c.emitWithResult(instr{op: opSelect, a: a, b: b, imm: uint64(cond)})
	case wasm.LocalGet:
		c.push(operand{slot: uint16(in.A)})
	case wasm.LocalSet:
		c.setLocal(uint16(in.A))
	case wasm.LocalTee:
		c.setLocal(uint16(in.A))
		c.push(operand{slot: uint16(in.A)})
	case wasm.GlobalGet:
		c.emitWithResult(instr{op: opGlobalGet, imm: uint64(i.globals[in.A])})
	case wasm.GlobalSet:
		c.emit(instr{op: opGlobalSet, a: c.popSlot(), imm: uint64(i.globals[in.A])})
	case wasm.RefNull:
		c.pushConstant(0)
	case wasm.RefFunc:
		c.pushConstant(uint64(i.functions[in.A]))
	case wasm.RefIsNull:
		c.compileNumeric(form.Numeric{Op: expr.Eq, Width: 32, Immediate: true})
	case wasm.Call:
		c.compileCall(uint32(in.A))
	case wasm.CallIndirect:
		index := c.popSlot()
		c.emitWithArguments(i.module.Types[in.A], instr{op: opCallIndirect, b: index, imm: uint64(i.tables[in.B])<<32 | uint64(i.signatures[in.A])})
		c.useMemory()
		c.emitJoin()
	default:
		c.compileStorage(in)
	}
}

func (c *compiler) emit(in instr) int {
	c.m.code, c.producer = append(c.m.code, in), 0
	c.recordOrigin()
	return len(c.m.code) - 1
}

// emitWithResult emits an instruction whose result goes on the stack.
func (c *compiler) emitWithResult(in instr) {
	in.d = c.getHomeSlot(len(c.operands))
	c.push(operand{slot: in.d})
	c.producer = c.emit(in)
}

// findProducer returns the last instruction, if o is its result and nothing else can use that.
func (c *compiler) findProducer(o operand) *instr {
	if c.producer == 0 || o.constant || o.slot <= c.link || c.m.code[c.producer].d != o.slot {
		return nil
	}
	return &c.m.code[c.producer]
}

// popInstruction removes and returns the last instruction, so that the caller can fuse it with the next.
func (c *compiler) popInstruction() instr {
	in := c.m.code[c.producer]
	c.m.code, c.producer = c.m.code[:c.producer], 0
	return in
}

func (c *compiler) getHomeSlot(position int) uint16 { return c.link + 1 + uint16(position) }

func (c *compiler) push(o operand) {
	c.operands = append(c.operands, o)
	c.frame = max(c.frame, int(c.link)+1+len(c.operands))
}

func (c *compiler) pushConstant(v uint64) {
	if isSymbolic(v) {
		c.emitWithResult(instr{op: opBoxedConst, imm: v})
	} else {
		c.push(operand{constant: true, value: v})
	}
}

func (c *compiler) pop() operand {
	o := c.operands[len(c.operands)-1]
	c.operands = c.operands[:len(c.operands)-1]
	return o
}

func (c *compiler) popSlot() uint16 { return c.ensureSlot(c.pop(), len(c.operands)) }

// ensureSlot returns a slot that holds the operand that was at position.
func (c *compiler) ensureSlot(o operand, position int) uint16 {
	switch {
	case !o.constant:
		return o.slot
	case o.value == 0:
		return c.zero
	}
	c.move(c.getHomeSlot(position), o)
	return c.getHomeSlot(position)
}

func (c *compiler) move(to uint16, o operand) {
	if o.constant {
		c.emit(instr{op: opConst, d: to, imm: o.value})
	} else if o.slot != to {
		c.emit(instr{op: opMove, d: to, a: o.slot})
	}
}

// materialize moves the operand at position to its home slot.
func (c *compiler) materialize(position int) {
	c.move(c.getHomeSlot(position), c.operands[position])
	c.operands[position] = operand{slot: c.getHomeSlot(position)}
}

func (c *compiler) setLocal(local uint16) {
	value := c.pop()
	for position, o := range c.operands {
		if !o.constant && o.slot == local {
			c.materialize(position)
		}
	}
	if producer := c.findProducer(value); producer != nil {
		producer.d, c.producer = local, 0
	} else {
		c.move(local, value)
	}
}

// emitWithArguments emits an instruction whose operands and results start at its slot a.
func (c *compiler) emitWithArguments(t wasm.FuncType, in instr) {
	first := len(c.operands) - len(t.Params)
	for position := first; position < len(c.operands); position++ {
		c.materialize(position)
	}
	in.a, in.d = c.getHomeSlot(first), uint16(len(t.Params))
	c.emit(in)
	c.resetOperands(first, len(t.Results))
}

// resetOperands truncates the operand stack to height, and pushes n operands that are in their home slots.
func (c *compiler) resetOperands(height, n int) {
	c.operands = c.operands[:height]
	for i := range n {
		c.push(operand{slot: c.getHomeSlot(height + i)})
	}
}

func (c *compiler) useMemory() {
	if c.m.Linked && c.instance.hasMemory {
		c.emit(instr{op: opUseMemory, imm: uint64(c.instance.memory)})
	}
}

func (c *compiler) compileCall(index uint32) {
	module := c.instance.module
	t := module.Types[module.TypeIndex(index)]
	number, imported := c.instance.hostCalls[index]
	if !imported {
		c.emitWithArguments(t, instr{op: opCall, imm: uint64(c.instance.functions[index])})
		c.useMemory()
		c.emitJoin()
		return
	}
	switch op := c.m.hostCalls[number].op; op {
	case opLog:
		opcode, pc := c.popSlot(), c.popSlot()
		c.emitFence()
		c.emit(instr{op: op, a: pc, b: opcode})
	case opIsSymbolic, opConcretize:
		c.emitWithResult(instr{op: op, a: c.popSlot()})
	case opTry:
		c.emitWithArguments(t, instr{op: op})
		body, signature := c.getHomeSlot(len(c.operands)-1), c.m.internSignature(wasm.FuncType{Params: t.Params[1:]})
		c.emit(instr{op: opCallIndirect, d: 1, a: body + 1, b: body, imm: uint64(c.instance.tables[0])<<32 | uint64(signature)})
		c.emit(instr{op: opEndTry, a: body})
	default:
		c.emitWithArguments(t, instr{op: opHost, imm: uint64(number)})
	}
}

func (c *compiler) compileAccess(index uint16, offset uint64) {
	in, store := instr{op: opAccess + index, imm: offset}, form.Accesses[index].Store
	var value operand
	if store {
		value = c.pop()
	}
	base := c.pop()
	addition := numericOps[form.Form{Op: expr.Add, Width: 32, Immediate: true}]
	if producer := c.findProducer(base); producer != nil && producer.op == addition {
		add := c.popInstruction()
		in.a, in.imm = add.a, add.imm<<32|offset
	} else if base.constant {
		in.a, in.imm = c.zero, base.value<<32|offset
	} else {
		in.a = base.slot
	}
	if store {
		// A fused addition may have left its operand in the value's home slot. The address's home slot is then free.
		position := len(c.operands) + 1
		if in.a == c.getHomeSlot(position) {
			position--
		}
		in.b = c.ensureSlot(value, position)
		c.emit(in)
	} else {
		c.emitWithResult(in)
	}
}

// negatedUse maps the uses of a test to those of its negation.
var negatedUse = map[form.Use]form.Use{
	form.Value: form.Negated, form.Negated: form.Value, form.JumpIf: form.JumpUnless, form.JumpUnless: form.JumpIf,
}

func (c *compiler) compileNumeric(n form.Numeric) {
	if n.Nop {
		return
	}
	f, b := n.Form, operand{constant: true, value: n.Arg}
	if !f.Immediate {
		b = c.pop()
	}
	a := c.pop()
	positionA, positionB := len(c.operands), len(c.operands)+1
	swap := func() { a, b, positionA, positionB = b, a, positionB, positionA }
	if n.Swap {
		swap()
	}
	if a.constant && !b.constant {
		switch {
		case f.Op == expr.Add || f.Op == expr.Mul || f.Op == expr.Eq || f.Op >= expr.And && f.Op <= expr.Xor:
			swap()
		case f.Op == expr.Ult && a.value != expr.Mask(f.Width), f.Op == expr.Slt && a.value != expr.SignBit(f.Width)-1:
			// k < x is the negation of x < k+1.
			swap()
			f.Use, b.value = negatedUse[f.Use], expr.Fold(expr.Add, f.Width, b.value, 1)
		}
	}
	if f.Op == expr.Eq && f.Use == form.Value && b == (operand{constant: true}) && c.negateProducer(a) {
		return
	}
	f.Immediate = b.constant
	c.emitWithResult(instr{op: numericOps[f], a: c.ensureSlot(a, positionA), b: b.slot, imm: b.value})
}

// negateProducer compiles o == 0 by negating the test that produced o. It returns false if there is no such test.
func (c *compiler) negateProducer(o operand) bool {
	producer := c.findProducer(o)
	if producer == nil {
		return false
	}
	test, isNumeric := producer.getNumericForm()
	canNegate := isNumeric && (test.IsComparison() || test.IsTest() && test.Use == form.Value)
	if !canNegate {
		return false
	}
	in := c.popInstruction()
	test.Use = negatedUse[test.Use]
	in.op = numericOps[test]
	c.emitWithResult(in)
	return true
}

// storageArities holds the operand count and the result count of each instruction that compiles to opStorage.
var storageArities = map[uint16][2]int{
	wasm.MemorySize: {0, 1}, wasm.MemoryGrow: {1, 1},
	wasm.MemoryInit: {3, 0}, wasm.MemoryCopy: {3, 0}, wasm.MemoryFill: {3, 0}, wasm.DataDrop: {0, 0},
	wasm.TableGet: {1, 1}, wasm.TableSet: {2, 0}, wasm.TableSize: {0, 1}, wasm.TableGrow: {2, 1},
	wasm.TableInit: {3, 0}, wasm.TableCopy: {3, 0}, wasm.TableFill: {3, 0}, wasm.ElemDrop: {0, 0},
}

// compileStorage compiles an instruction on a whole memory, table or segment. It puts the destination table in the
// lower half of imm, and the source in the upper half.
func (c *compiler) compileStorage(in *wasm.Instr) {
	i := c.instance
	var table, source uint64
	switch in.Op {
	case wasm.MemoryInit, wasm.DataDrop:
		source = uint64(i.data) + in.A
	case wasm.ElemDrop:
		source = uint64(i.elements) + in.A
	case wasm.TableInit:
		table, source = uint64(i.tables[in.B]), uint64(i.elements)+in.A
	case wasm.TableCopy:
		table, source = uint64(i.tables[in.A]), uint64(i.tables[in.B])
	case wasm.TableGet, wasm.TableSet, wasm.TableSize, wasm.TableGrow, wasm.TableFill:
		table = uint64(i.tables[in.A])
	}
	var types [3]wasm.ValueType
	arity := storageArities[in.Op]
	c.emitWithArguments(wasm.FuncType{Params: types[:arity[0]], Results: types[:arity[1]]}, instr{op: opStorage, b: in.Op, imm: source<<32 | table})
}
