// Package wasm decodes the binary format of WebAssembly 2.0 without SIMD.
//
// It checks the syntax and leaves validation to wazero, so an index in a decoded module may be out of
// range. Function bodies stay undecoded until a [Reader] walks them, and every byte slice in a [Module]
// aliases the input.
package wasm

import (
	"fmt"
	"slices"
	"sync"
)

// PageSize is the unit of a memory's limits.
const PageSize = 1 << 16

// ValueType is the type of a value, as its byte in the binary format.
type ValueType byte

// The value types.
const (
	I32       ValueType = 0x7f
	I64       ValueType = 0x7e
	F32       ValueType = 0x7d
	F64       ValueType = 0x7c
	FuncRef   ValueType = 0x70
	ExternRef ValueType = 0x6f
)

// FuncType is a signature.
type FuncType struct{ Params, Results []ValueType }

// Equal reports whether the two signatures match.
func (t FuncType) Equal(other FuncType) bool {
	return slices.Equal(t.Params, other.Params) && slices.Equal(t.Results, other.Results)
}

// Kind is the index space of an import or an export.
type Kind byte

// The index spaces.
const (
	KindFunc Kind = iota
	KindTable
	KindMemory
	KindGlobal
)

// Limits bound a memory in pages, or a table in elements.
type Limits struct {
	Min, Max uint32
	HasMax   bool
}

// Table is the type of a table.
type Table struct {
	Type ValueType
	Limits
}

// GlobalType is the type of a global.
type GlobalType struct {
	Type    ValueType
	Mutable bool
}

// Global is a global that the module defines.
type Global struct {
	GlobalType
	Init Const
}

// Const is a constant expression: one of the four const instructions, GlobalGet, RefNull or RefFunc.
type Const struct {
	Op uint16
	// Value is the instruction's immediate, as in [Instr].A.
	Value uint64
}

// Import is one import. Kind determines which of the last four fields is set.
type Import struct {
	Module, Name string
	Kind         Kind
	Type         uint32 // index into Types
	Table        Table
	Memory       Limits
	Global       GlobalType
}

// Export is one export.
type Export struct {
	Name  string
	Kind  Kind
	Index uint32
}

// Func is a function that the module defines.
type Func struct {
	Type uint32 // index into Types
	Body []byte // local declarations, then instructions
	// Offset is where Body starts in the code section, which is how DWARF counts addresses.
	Offset uint32
}

// Mode determines when a segment is used.
type Mode byte

// The modes of a segment.
const (
	Active Mode = iota
	Passive
	Declarative
)

// Element is an element segment.
type Element struct {
	Mode   Mode
	Type   ValueType
	Table  uint32 // if Active
	Offset Const  // if Active
	Init   []Const
}

// Data is a data segment.
type Data struct {
	Mode   Mode
	Offset Const // if Active
	Bytes  []byte
}

// SectionID names a kind of section.
type SectionID byte

// The sections.
const (
	SectionCustom SectionID = iota
	SectionType
	SectionImport
	SectionFunction
	SectionTable
	SectionMemory
	SectionGlobal
	SectionExport
	SectionStart
	SectionElement
	SectionCode
	SectionData
	SectionDataCount
)

// Section is a section as it was in the file.
type Section struct {
	ID      SectionID
	Name    string // of a custom section
	Payload []byte // all that follows the size, a custom section's name included
}

// Module is a decoded module. Funcs, Tables and Globals hold only its own definitions, which follow
// the imports of their kind in each index space.
type Module struct {
	Types    []FuncType
	Imports  []Import
	Funcs    []Func
	Tables   []Table
	Memory   *Limits // nil unless the module defines one
	Globals  []Global
	Exports  []Export
	Start    *uint32
	Elements []Element
	Data     []Data
	Sections []Section

	// FuncImports holds the imported functions, by function index.
	FuncImports []Import

	namesOnce sync.Once
	names     map[uint32]string
}

// TypeIndex returns the index into Types of a function, imported or defined.
func (m *Module) TypeIndex(function uint32) uint32 {
	if imported := uint32(len(m.FuncImports)); function >= imported {
		return m.Funcs[function-imported].Type
	}
	return m.FuncImports[function].Type
}

// Export returns the index that is exported under name.
func (m *Module) Export(name string, kind Kind) (uint32, bool) {
	for _, e := range m.Exports {
		if e.Name == name && e.Kind == kind {
			return e.Index, true
		}
	}
	return 0, false
}

// FindCustomSection returns the contents of a custom section, or nil.
func (m *Module) FindCustomSection(name string) []byte {
	for _, section := range m.Sections {
		if c := (cursor{data: section.Payload}); section.ID == SectionCustom && c.readName() == name {
			return section.Payload[c.pos:]
		}
	}
	return nil
}

// FuncName returns a function's name from the name section, or else one made from its index.
func (m *Module) FuncName(function uint32) string {
	m.namesOnce.Do(func() { m.names = readFunctionNames(m.Sections) })
	if name, ok := m.names[function]; ok {
		return name
	}
	return fmt.Sprintf("func[%d]", function)
}

// readFunctionNames returns the names that precede any malformed entry, as a custom section cannot make a module
// invalid.
func readFunctionNames(sections []Section) map[uint32]string {
	const functionSubsection = 1
	names := map[uint32]string{}
	for _, section := range sections {
		if section.ID != SectionCustom || section.Name != "name" {
			continue
		}
		c := cursor{data: section.Payload}
		c.readName()
		for c.hasMore() {
			id, sub := c.readByte(), cursor{data: c.readSized()}
			if id != functionSubsection {
				continue
			}
			for range sub.readCount() {
				index, name := sub.readU32(), sub.readName()
				if sub.err == nil {
					names[index] = name
				}
			}
		}
	}
	return names
}
