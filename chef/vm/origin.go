package vm

import (
	"github.com/chef-symex/chef/chef/guest"
	"github.com/chef-symex/chef/chef/wasm"
)

// Origin is an instruction of the module: a function's index, and an offset into its body.
type Origin struct{ Function, Offset uint32 }

// Origin returns where the instruction at a site came from. The machine must have LogBlocks set.
func (m *Machine) Origin(site Site) Origin {
	address := site >> 32
	return Origin{m.sources[address].index, m.offsets[m.functions[address].entry+uint32(site)]}
}

// recordOrigin maps the last emitted instruction to the offset of the current WebAssembly instruction.
func (c *compiler) recordOrigin() {
	if m := c.m; m.LogBlocks {
		last := len(m.code) - 1
		m.offsets = append(m.offsets, make([]uint32, max(last-len(m.offsets), 0))...)
		m.offsets = append(m.offsets[:last], c.origin.Offset)
	}
}

// logBlock starts a basic block after the instruction that has been translated, if that ends one. The event's opcode
// is that instruction's.
func (c *compiler) logBlock(after uint16) {
	if !c.m.LogBlocks || len(c.blocks) == 0 || c.getBlock(0).deadDepth != 0 {
		return
	}
	switch after {
	case wasm.Call, wasm.Loop, wasm.If, wasm.Else, wasm.End, wasm.BrIf:
		pc := uint64(c.origin.Function)<<32 | uint64(c.origin.Offset)
		c.emit(instr{op: opLog, a: c.zero, b: c.zero, imm: guest.PackEvent(pc, uint32(after))})
	}
}
