package wasm

// Prefix marks the opcodes that follow the byte 0xFC.
const Prefix = 0xfc00

// Control instructions.
const (
	Unreachable  = 0x00
	Nop          = 0x01
	Block        = 0x02
	Loop         = 0x03
	If           = 0x04
	Else         = 0x05
	End          = 0x0b
	Br           = 0x0c
	BrIf         = 0x0d
	BrTable      = 0x0e
	Return       = 0x0f
	Call         = 0x10
	CallIndirect = 0x11
)

// Parametric and variable instructions.
const (
	Drop        = 0x1a
	Select      = 0x1b
	SelectTyped = 0x1c
	LocalGet    = 0x20
	LocalSet    = 0x21
	LocalTee    = 0x22
	GlobalGet   = 0x23
	GlobalSet   = 0x24
)

// Memory instructions.
const (
	I32Load    = 0x28
	I64Load    = 0x29
	F32Load    = 0x2a
	F64Load    = 0x2b
	I32Load8S  = 0x2c
	I32Load8U  = 0x2d
	I32Load16S = 0x2e
	I32Load16U = 0x2f
	I64Load8S  = 0x30
	I64Load8U  = 0x31
	I64Load16S = 0x32
	I64Load16U = 0x33
	I64Load32S = 0x34
	I64Load32U = 0x35
	I32Store   = 0x36
	I64Store   = 0x37
	F32Store   = 0x38
	F64Store   = 0x39
	I32Store8  = 0x3a
	I32Store16 = 0x3b
	I64Store8  = 0x3c
	I64Store16 = 0x3d
	I64Store32 = 0x3e
	MemorySize = 0x3f
	MemoryGrow = 0x40
	MemoryInit = 0xfc08
	DataDrop   = 0xfc09
	MemoryCopy = 0xfc0a
	MemoryFill = 0xfc0b
)

// Table and reference instructions.
const (
	TableGet  = 0x25
	TableSet  = 0x26
	RefNull   = 0xd0
	RefIsNull = 0xd1
	RefFunc   = 0xd2
	TableInit = 0xfc0c
	ElemDrop  = 0xfc0d
	TableCopy = 0xfc0e
	TableGrow = 0xfc0f
	TableSize = 0xfc10
	TableFill = 0xfc11
)

// Constants.
const (
	I32Const = 0x41
	I64Const = 0x42
	F32Const = 0x43
	F64Const = 0x44
)

// The numeric instructions take no immediates, and fill two ranges of opcodes.
const (
	FirstNumeric, LastNumeric       = 0x45, 0xc4
	FirstSaturating, LastSaturating = 0xfc00, 0xfc07
)
