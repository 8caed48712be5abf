package wasm

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
)

// Header starts every module.
const Header = "\x00asm\x01\x00\x00\x00"

// SectionOrder lists the sections other than custom ones, in their required order.
var SectionOrder = []SectionID{
	SectionType, SectionImport, SectionFunction, SectionTable, SectionMemory, SectionGlobal,
	SectionExport, SectionStart, SectionElement, SectionDataCount, SectionCode, SectionData,
}

// Decode reads a module. The result aliases binary, which must not change.
func Decode(binary []byte) (*Module, error) {
	if !bytes.HasPrefix(binary, []byte(Header)) {
		if bytes.HasPrefix(binary, []byte("\x00asm\x0d\x00\x01\x00")) {
			return nil, fmt.Errorf("WebAssembly module: %w", &UnsupportedError{"the component model"})
		}
		return nil, errors.New("not a WebAssembly module")
	}
	d := decoder{m: &Module{}, remaining: SectionOrder}
	file := cursor{data: binary, pos: len(Header)}
	for file.hasMore() {
		start := file.pos
		section := Section{ID: SectionID(file.readByte()), Payload: file.readSized()}
		d.cursor = cursor{data: section.Payload, err: file.err}
		d.readSection(&section)
		if d.err != nil {
			return nil, fmt.Errorf("WebAssembly module, section at byte %d: %w", start, d.err)
		}
		d.m.Sections = append(d.m.Sections, section)
	}
	if d.bodies != len(d.m.Funcs) {
		return nil, fmt.Errorf("WebAssembly module: it declares %d functions, but has no code section", len(d.m.Funcs))
	}
	return d.m, nil
}

type decoder struct {
	cursor
	m         *Module
	remaining []SectionID
	bodies    int
}

func (d *decoder) readSection(s *Section) {
	const tagSection = 13
	switch s.ID {
	case SectionCustom:
		s.Name = d.readName()
		return
	case tagSection:
		d.failUnsupported("exception handling")
		return
	}
	rank := slices.Index(d.remaining, s.ID)
	if rank < 0 {
		d.failf("section %d is unknown, repeated or out of order", s.ID)
		return
	}
	d.remaining = d.remaining[rank+1:]
	d.readContents(s.ID)
	if d.hasMore() {
		d.failf("the section is longer than its contents")
	}
}

func (d *decoder) readContents(id SectionID) {
	c, m := &d.cursor, d.m
	switch id {
	case SectionType:
		m.Types = readVector(c, d.readFuncType)
	case SectionImport:
		m.Imports = readVector(c, d.readImport)
	case SectionFunction:
		m.Funcs = readVector(c, func() Func { return Func{Type: d.readU32()} })
	case SectionTable:
		m.Tables = readVector(c, d.readTable)
	case SectionMemory:
		if memories := readVector(c, d.readLimits); len(memories) > 1 {
			d.failUnsupported("multiple memories")
		} else if len(memories) == 1 {
			m.Memory = &memories[0]
		}
	case SectionGlobal:
		m.Globals = readVector(c, func() Global { return Global{d.readGlobalType(), d.readConstant()} })
	case SectionExport:
		m.Exports = readVector(c, func() Export { return Export{d.readName(), d.readKind(), d.readU32()} })
	case SectionStart:
		m.Start = new(d.readU32())
	case SectionElement:
		m.Elements = readVector(c, d.readElement)
	case SectionDataCount:
		d.readU32()
	case SectionCode:
		d.bodies = d.readCount()
		if d.bodies != len(m.Funcs) {
			d.failf("%d bodies for %d functions", d.bodies, len(m.Funcs))
		}
		for i := range m.Funcs {
			m.Funcs[i].Body = d.readSized()
			m.Funcs[i].Offset = uint32(d.pos - len(m.Funcs[i].Body))
		}
	case SectionData:
		m.Data = readVector(c, d.readDataSegment)
	}
}

func (d *decoder) readFuncType() FuncType {
	switch form := d.readByte(); form {
	case 0x60:
	case 0x4e, 0x4f, 0x50, 0x5e, 0x5f:
		d.failUnsupported("garbage collection")
	default:
		d.failf("unknown type form %#x", form)
	}
	return FuncType{readVector(&d.cursor, d.readValueType), readVector(&d.cursor, d.readValueType)}
}

func (d *decoder) readKind() Kind {
	const tag = 4
	kind := Kind(d.readByte())
	if kind == tag {
		d.failUnsupported("exception handling")
	} else if kind > KindGlobal {
		d.failf("unknown kind of import or export %#x", byte(kind))
	}
	return kind
}

func (d *decoder) readImport() Import {
	entry := Import{Module: d.readName(), Name: d.readName(), Kind: d.readKind()}
	switch entry.Kind {
	case KindFunc:
		entry.Type = d.readU32()
		d.m.FuncImports = append(d.m.FuncImports, entry)
	case KindTable:
		entry.Table = d.readTable()
	case KindMemory:
		entry.Memory = d.readLimits()
	case KindGlobal:
		entry.Global = d.readGlobalType()
	}
	return entry
}

func (d *decoder) readLimits() Limits {
	switch flags := d.readByte(); flags {
	case 0:
		return Limits{Min: d.readU32()}
	case 1:
		return Limits{Min: d.readU32(), Max: d.readU32(), HasMax: true}
	case 2, 3:
		d.failUnsupported("threads")
	case 4, 5, 6, 7:
		d.failUnsupported("64-bit memory")
	default:
		d.failf("unknown limits %#x", flags)
	}
	return Limits{}
}

func (d *decoder) readTable() Table { return Table{d.readRefType(), d.readLimits()} }

func (d *decoder) readGlobalType() GlobalType {
	valueType, mutable := d.readValueType(), d.readByte()
	if mutable > 1 {
		d.failf("unknown mutability %#x", mutable)
	}
	return GlobalType{valueType, mutable == 1}
}

func (d *decoder) readConstant() Const {
	var in Instr
	d.readInstruction(&in)
	switch in.Op {
	case I32Const, I64Const, F32Const, F64Const, GlobalGet, RefNull, RefFunc:
	default:
		d.failf("opcode %#x is not constant", in.Op)
	}
	if uint16(d.readByte()) != End {
		d.failUnsupported("extended constant expressions")
	}
	return Const{in.Op, in.A}
}

func (d *decoder) readElement() Element {
	const inactive, explicit, expressions = 1, 2, 4
	flags := d.readU32()
	if flags > 7 {
		d.failf("unknown form of element segment %d", flags)
	}
	e := Element{Type: FuncRef}
	switch flags & (inactive | explicit) {
	case 0:
		e.Offset = d.readConstant()
	case explicit:
		e.Table, e.Offset = d.readU32(), d.readConstant()
	case inactive:
		e.Mode = Passive
	default:
		e.Mode = Declarative
	}
	typed := flags&(inactive|explicit) != 0
	if flags&expressions != 0 {
		if typed {
			e.Type = d.readRefType()
		}
		e.Init = readVector(&d.cursor, d.readConstant)
		return e
	}
	if typed && d.readByte() != 0 {
		d.failf("unknown kind of element")
	}
	e.Init = readVector(&d.cursor, func() Const { return Const{RefFunc, uint64(d.readU32())} })
	return e
}

func (d *decoder) readDataSegment() Data {
	switch form := d.readU32(); form {
	case 0:
	case 1:
		return Data{Mode: Passive, Bytes: d.readSized()}
	case 2:
		d.readMemoryIndex()
	default:
		d.failf("unknown form of data segment %d", form)
	}
	return Data{Offset: d.readConstant(), Bytes: d.readSized()}
}
