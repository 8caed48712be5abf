package vm

import (
	"math"

	"github.com/chef-symex/chef/chef/expr"
	"github.com/chef-symex/chef/chef/vm/internal/form"
	"github.com/chef-symex/chef/chef/wasm"
)

// block is a block, loop or if that is being compiled. The outermost is the function's body.
type block struct {
	op              uint16
	height          int // of the operand stack below its parameters
	params, results int
	start           int   // where a loop begins, or the jump of an if to its else
	exits           []int // the jumps to its end
	// deadDepth counts the blocks that have opened since its code became unreachable, itself included.
	deadDepth int
}

func (b *block) arity() int {
	if b.op == wasm.Loop {
		return b.params
	}
	return b.results
}

func (c *compiler) getBlock(depth uint64) *block { return &c.blocks[len(c.blocks)-1-int(depth)] }

// skipDeadCode reports whether in is unreachable, and so needs no code.
func (c *compiler) skipDeadCode(in *wasm.Instr) bool {
	b := c.getBlock(0)
	switch {
	case b.deadDepth == 0, b.deadDepth == 1 && (in.Op == wasm.End || in.Op == wasm.Else):
		return false
	case in.Op == wasm.Block || in.Op == wasm.Loop || in.Op == wasm.If:
		b.deadDepth++
	case in.Op == wasm.End:
		b.deadDepth--
	}
	return true
}

// compileControl compiles in, if it is a control instruction.
func (c *compiler) compileControl(in *wasm.Instr) bool {
	switch in.Op {
	case wasm.Block, wasm.Loop, wasm.If:
		c.openBlock(in)
	case wasm.Else:
		b := c.getBlock(0)
		if b.deadDepth == 0 {
			c.emitBranch(b)
		}
		c.patchJumpToNext(b.start)
		b.op, b.deadDepth = wasm.Else, 0
		c.resetOperands(b.height, b.params)
	case wasm.End:
		c.closeBlock()
	case wasm.BrIf:
		c.compileBranchIf(c.getBlock(in.A))
	case wasm.Br:
		c.emitBranch(c.getBlock(in.A))
		c.getBlock(0).deadDepth = 1
	case wasm.Return:
		c.emitBranch(&c.blocks[0])
		c.getBlock(0).deadDepth = 1
	case wasm.BrTable:
		c.compileBranchTable(in)
		c.getBlock(0).deadDepth = 1
	case wasm.Unreachable:
		c.emit(instr{op: opUnreachable})
		c.getBlock(0).deadDepth = 1
	default:
		return false
	}
	return true
}

func (c *compiler) openBlock(in *wasm.Instr) {
	var skip instr
	if in.Op == wasm.If {
		skip = c.popConditionalJump(form.JumpUnless)
	}
	t := c.instance.module.Signature(in.Block)
	b := block{op: in.Op, height: len(c.operands) - len(t.Params), params: len(t.Params), results: len(t.Results)}
	// A local on the operand stack might be overwritten on only some paths through the block, so copy it now.
	for position, o := range c.operands {
		if !o.constant || position >= b.height {
			c.materialize(position)
		}
	}
	b.start, c.producer = len(c.m.code), 0
	if in.Op == wasm.If {
		c.emit(skip)
	}
	c.blocks = append(c.blocks, b)
}

func (c *compiler) closeBlock() {
	b := c.getBlock(0)
	switch {
	case b.deadDepth != 0:
	case len(c.blocks) == 1:
		c.emitBranch(b)
	default:
		c.copyToHomeSlots(b.height, b.results)
	}
	if b.op == wasm.If {
		c.patchJumpToNext(b.start)
	}
	if b.op == wasm.Loop && b.exits != nil {
		c.emitLatch(b)
	}
	for _, exit := range b.exits {
		c.patchJumpToNext(exit)
	}
	if b.op == wasm.If || b.exits != nil {
		c.emitJoin()
	}
	c.resetOperands(b.height, b.results)
	c.blocks, c.producer = c.blocks[:len(c.blocks)-1], 0
}

// patchJumpToNext patches jump to target the next instruction that is emitted.
func (c *compiler) patchJumpToNext(jump int) {
	c.patchJump(jump, len(c.m.code))
	c.producer = 0
}

func (c *compiler) patchJump(jump, target int) {
	c.m.code[jump].imm |= uint64((target-jump-1)*instrBytes) << 32
}

// patchJumpToLabel patches jump to target the label of b, now or at the end of b.
func (c *compiler) patchJumpToLabel(jump int, b *block) {
	if b.op == wasm.Loop && !c.m.Joins {
		c.patchJump(jump, b.start)
	} else {
		b.exits = append(b.exits, jump)
	}
}

// copyToHomeSlots copies the top n operands to the home slots above height.
func (c *compiler) copyToHomeSlots(height, n int) {
	for i, o := range c.operands[len(c.operands)-n:] {
		c.move(c.getHomeSlot(height+i), o)
	}
}

// isSingleJump reports whether a branch to b is a single jump, with no values to copy.
func (c *compiler) isSingleJump(b *block) bool { return b != &c.blocks[0] && b.arity() == 0 }

// emitBranch emits a branch to b. It leaves the operand stack unchanged, since the branch may be conditional.
func (c *compiler) emitBranch(b *block) {
	n, top := b.arity(), len(c.operands)
	switch {
	case b != &c.blocks[0]:
		c.copyToHomeSlots(b.height, n)
		c.patchJumpToLabel(c.emit(instr{op: opJump}), b)
	case n == 1:
		c.emit(instr{op: opReturn, d: 1, a: c.ensureSlot(c.operands[top-1], top-1), b: c.link})
	default:
		c.copyToHomeSlots(top-n, n)
		for i := range n {
			c.emit(instr{op: opMove, d: uint16(i), a: c.getHomeSlot(top - n + i)})
		}
		c.emit(instr{op: opReturn, d: uint16(n), b: c.link})
	}
}

// popConditionalJump pops a condition, and returns a conditional jump on it. The caller must emit the jump and patch
// its target.
func (c *compiler) popConditionalJump(use form.Use) instr {
	if producer := c.findProducer(c.operands[len(c.operands)-1]); producer != nil {
		if f, ok := producer.getNumericForm(); ok && f.IsTest() && producer.imm <= math.MaxUint32 {
			c.pop()
			if f.Use == form.Negated {
				use = negatedUse[use]
			}
			f.Use = use
			jump := c.popInstruction()
			jump.op = numericOps[f]
			return jump
		}
	}
	return instr{op: numericOps[form.Form{Op: expr.Eq, Width: 32, Use: negatedUse[use], Immediate: true}], a: c.popSlot()}
}

func (c *compiler) compileBranchIf(b *block) {
	if c.isSingleJump(b) {
		c.patchJumpToLabel(c.emit(c.popConditionalJump(form.JumpIf)), b)
		return
	}
	skip := c.emit(c.popConditionalJump(form.JumpUnless))
	c.emitBranch(b)
	c.patchJumpToNext(skip)
}

func (c *compiler) compileBranchTable(in *wasm.Instr) {
	first := c.emit(instr{op: opSwitch, a: c.popSlot(), imm: uint64(len(in.Targets))}) + 1
	depths := append(in.Targets, uint32(in.A))
	for range depths {
		c.emit(instr{op: opJump})
	}
	// Cases with one label share one target, as a symbolic index forks by target.
	trampolines := map[uint32]int{}
	for i, depth := range depths {
		b := c.getBlock(uint64(depth))
		if c.isSingleJump(b) {
			c.patchJumpToLabel(first+i, b)
			continue
		}
		if trampolines[depth] == 0 {
			trampolines[depth] = len(c.m.code)
			c.emitBranch(b)
		}
		c.patchJump(first+i, trampolines[depth])
	}
}
