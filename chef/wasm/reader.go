package wasm

import "fmt"

// MaxLocals bounds the locals that one function declares, as the JavaScript embedding does.
const MaxLocals = 50000

// BlockType is the type of a block, loop or if: an index into Types, or else negative.
type BlockType int64

// Void is the type of a block with no parameter and no result.
const Void BlockType = -0x40

var valueTypes = []ValueType{I32, I64, F32, F64, FuncRef, ExternRef}

// Signature returns the parameters and results of a block. It does not allocate.
func (m *Module) Signature(block BlockType) FuncType {
	if block >= 0 {
		return m.Types[block]
	}
	for i, t := range valueTypes {
		if t == ValueType(block&0x7f) {
			return FuncType{Results: valueTypes[i : i+1 : i+1]}
		}
	}
	return FuncType{}
}

// Instr is one instruction. A and B are zero unless it has these immediates:
//
//	Br, BrIf                     A = label
//	BrTable                      A = default label, Targets = the others
//	CallIndirect                 A = type, B = table
//	loads and stores             A = offset, B = log2 of the alignment
//	constants                    A = bits, zero-extended for 32-bit types
//	SelectTyped, RefNull         A = ValueType
//	TableInit                    A = element segment, B = table
//	TableCopy                    A = destination table, B = source table
//	MemoryInit                   A = data segment
//	any other with one index     A = index
type Instr struct {
	Op      uint16
	A, B    uint64
	Block   BlockType // of Block, Loop and If
	Targets []uint32  // reused by the next BrTable that is read into this Instr
	Offset  int       // from the start of the body
}

// Reader walks a function's body, down to and including its final End.
// It allocates only to grow its buffers, which Reset keeps.
type Reader struct {
	c      cursor
	locals []ValueType
}

// NewReader returns a reader at the first instruction of body.
func NewReader(body []byte) *Reader {
	r := &Reader{}
	r.Reset(body)
	return r
}

// Reset moves r to the first instruction of body.
func (r *Reader) Reset(body []byte) {
	r.c, r.locals = cursor{data: body}, r.locals[:0]
	for range r.c.readCount() {
		n, t := r.c.readU32(), r.c.readValueType()
		if uint64(len(r.locals))+uint64(n) > MaxLocals {
			r.c.failf("more than %d locals", MaxLocals)
			return
		}
		for range n {
			r.locals = append(r.locals, t)
		}
	}
}

// Locals returns the type of each declared local, without the parameters. It is valid until Reset.
func (r *Reader) Locals() []ValueType { return r.locals }

// Offset returns where the next instruction starts.
func (r *Reader) Offset() int { return r.c.pos }

// Next reads an instruction into in. It returns false at the end of the body, or on an error.
func (r *Reader) Next(in *Instr) bool {
	if !r.c.hasMore() {
		return false
	}
	r.c.readInstruction(in)
	return r.c.err == nil
}

// Err returns the error that stopped Next, if any.
func (r *Reader) Err() error {
	if r.c.err != nil {
		return fmt.Errorf("WebAssembly function: %w", r.c.err)
	}
	return nil
}

func (c *cursor) readInstruction(in *Instr) {
	in.Offset, in.A, in.B = c.pos, 0, 0
	op := uint16(c.readByte())
	in.Op = op
	switch op {
	case Unreachable, Nop, Else, End, Return, Drop, Select, RefIsNull:
	case Br, BrIf, Call, LocalGet, LocalSet, LocalTee, GlobalGet, GlobalSet, TableGet, TableSet, RefFunc:
		in.A = uint64(c.readU32())
	case Block, Loop, If:
		in.Block = c.readBlockType()
	case BrTable:
		in.Targets = in.Targets[:0]
		for range c.readCount() {
			in.Targets = append(in.Targets, c.readU32())
		}
		in.A = uint64(c.readU32())
	case CallIndirect:
		in.A, in.B = uint64(c.readU32()), uint64(c.readU32())
	case SelectTyped:
		if c.readU32() != 1 {
			c.failf("select must have one result")
		}
		in.A = uint64(c.readValueType())
	case MemorySize, MemoryGrow:
		c.readMemoryIndex()
	case I32Const:
		in.A = uint64(uint32(c.readSigned(32)))
	case I64Const:
		in.A = uint64(c.readSigned(64))
	case F32Const:
		in.A = c.readFixed(4)
	case F64Const:
		in.A = c.readFixed(8)
	case RefNull:
		in.A = uint64(c.readRefType())
	case Prefix >> 8:
		c.readPrefixed(in)
	default:
		if op >= I32Load && op <= I64Store32 {
			const hasMemoryIndex = 0x40
			in.B = uint64(c.readU32())
			if in.B&hasMemoryIndex != 0 {
				c.failUnsupported("multiple memories")
			}
			in.A = uint64(c.readU32())
		} else if op < FirstNumeric || op > LastNumeric {
			c.failUnknownOpcode(op)
		}
	}
}

func (c *cursor) readPrefixed(in *Instr) {
	sub := c.readU32()
	if sub > TableFill-Prefix {
		c.failf("unknown opcode 0xfc %d", sub)
		return
	}
	in.Op = Prefix | uint16(sub)
	switch in.Op {
	case MemoryInit:
		in.A = uint64(c.readU32())
		c.readMemoryIndex()
	case MemoryCopy:
		c.readMemoryIndex()
		c.readMemoryIndex()
	case MemoryFill:
		c.readMemoryIndex()
	case TableInit, TableCopy:
		in.A, in.B = uint64(c.readU32()), uint64(c.readU32())
	case DataDrop, ElemDrop, TableGrow, TableSize, TableFill:
		in.A = uint64(c.readU32())
	}
}

func (c *cursor) failUnknownOpcode(op uint16) {
	switch op {
	case 0x06, 0x07, 0x08, 0x09, 0x0a, 0x18, 0x19, 0x1f:
		c.failUnsupported("exception handling")
	case 0x12, 0x13:
		c.failUnsupported("tail calls")
	case 0x14, 0x15, 0xd3, 0xd4, 0xd5, 0xd6, 0xfb:
		c.failUnsupported("typed references or garbage collection")
	case 0xfd:
		c.failUnsupported("SIMD")
	case 0xfe:
		c.failUnsupported("threads")
	default:
		c.failf("unknown opcode %#x", op)
	}
}

func (c *cursor) readMemoryIndex() {
	if c.readU32() != 0 {
		c.failUnsupported("multiple memories")
	}
}

func (c *cursor) readBlockType() BlockType {
	start := c.pos
	block := BlockType(c.readSigned(33))
	if block < 0 && block != Void {
		c.pos = start
		c.readValueType()
	}
	return block
}
