package vm

import (
	"errors"
	"fmt"

	"github.com/chef-symex/chef/chef/wasm"
)

// Address names a function, table, memory or global of a machine, among those of its kind.
// That of a function is also a reference to it.
type Address uint32

// function is the data that a call needs. A frame holds the parameters, the other locals, a slot that stays zero,
// the link back to the caller, and the operands.
type function struct {
	entry        uint32 // zero until it is compiled
	signature    uint32
	params, link uint16
	frame        uint32
	prologue     uint32 // the offset of its machine code, or zero
}

type source struct {
	instance *Instance
	index    uint32
}

type table struct {
	entries []uint32
	max     uint32
}

// segment holds the bytes of a data segment, or the references of an element segment.
type segment struct {
	bytes      []byte
	references []uint32
}

// store is what the instances share.
type store struct {
	memory     *memory // the one in use
	memories   []*memory
	sources    []source // parallel to Machine.functions
	segments   []segment
	hostCalls  []hostCall
	signatures map[string]uint32
}

// Instance maps the indices of a module to addresses.
type Instance struct {
	module                     *wasm.Module
	functions, tables, globals []Address
	mutable                    []bool
	memory                     Address
	hasMemory                  bool
	signatures                 []uint32
	elements, data             int            // where its segments start
	hostCalls                  map[uint32]int // by function index
}

// Export returns the address of an export.
func (i *Instance) Export(name string, kind wasm.Kind) (Address, bool) {
	index, ok := i.module.Export(name, kind)
	if !ok || kind == wasm.KindMemory {
		return i.memory, ok
	}
	return (*i.getIndexSpace(kind))[index], true
}

// StartFunction returns the module's start function, which Instantiate does not run.
func (i *Instance) StartFunction() (Address, bool) {
	if i.module.Start == nil {
		return 0, false
	}
	return i.functions[*i.module.Start], true
}

func (i *Instance) getIndexSpace(kind wasm.Kind) *[]Address {
	switch kind {
	case wasm.KindFunc:
		return &i.functions
	case wasm.KindTable:
		return &i.tables
	}
	return &i.globals
}

// Instantiate adds a module. An import comes from the instance of its module's name in linked, or else from the host.
func (m *Machine) Instantiate(module *wasm.Module, linked map[string]*Instance) (*Instance, error) {
	i := &Instance{module: module, hostCalls: map[uint32]int{}}
	if m.sources == nil {
		m.sources = make([]source, 1)
	}
	for _, t := range module.Types {
		i.signatures = append(i.signatures, m.internSignature(t))
	}
	for _, imported := range module.Imports {
		if err := m.link(i, imported, linked[imported.Module]); err != nil {
			return nil, err
		}
	}
	for range module.Funcs {
		m.addFunction(i)
	}
	for _, t := range module.Tables {
		i.tables = append(i.tables, Address(len(m.tables)))
		m.tables = append(m.getWritableTables(), table{make([]uint32, t.Min), getMaxSize(t.Limits, maxTable)})
	}
	if module.Memory != nil {
		i.memory, i.hasMemory = Address(len(m.memories)), true
		m.memory = &memory{maxPages: getMaxSize(*module.Memory, 1<<16)}
		m.memory.resize(uint64(module.Memory.Min) * wasm.PageSize)
		m.memories = append(m.memories, m.memory)
	}
	for _, g := range module.Globals {
		value := m.box(m.evaluateConstant(i, g.Init))
		i.globals, i.mutable = append(i.globals, Address(len(m.globals))), append(i.mutable, g.Mutable)
		m.globals = append(m.globals, value)
	}
	return i, m.initialize(i)
}

const maxTable = 1 << 24

func getMaxSize(l wasm.Limits, ceiling uint32) uint32 {
	if l.HasMax {
		return min(l.Max, ceiling)
	}
	return ceiling
}

// internSignature numbers function types from 1, so that the null function matches none.
func (m *Machine) internSignature(t wasm.FuncType) uint32 {
	key := fmt.Sprint(t)
	if m.signatures[key] == 0 {
		m.signatures[key] = uint32(len(m.signatures) + 1)
	}
	return m.signatures[key]
}

func (m *Machine) addFunction(i *Instance) {
	index := uint32(len(i.functions))
	i.functions = append(i.functions, Address(len(m.functions)))
	m.functions = append(m.functions, function{signature: i.signatures[i.module.TypeIndex(index)]})
	m.sources = append(m.sources, source{i, index})
}

func (m *Machine) link(i *Instance, imported wasm.Import, from *Instance) error {
	unknown := fmt.Errorf("unknown import %s.%s", imported.Module, imported.Name)
	if from == nil {
		call, ok := lookupHostCall(imported)
		if !ok {
			return unknown
		}
		i.hostCalls[uint32(len(i.functions))] = len(m.hostCalls)
		m.hostCalls = append(m.hostCalls, call)
		m.addFunction(i)
		return nil
	}
	address, ok := from.Export(imported.Name, imported.Kind)
	switch {
	case !ok:
		return unknown
	case imported.Kind == wasm.KindMemory:
		i.memory, i.hasMemory = address, true
		return nil
	case imported.Kind == wasm.KindGlobal:
		i.mutable = append(i.mutable, imported.Global.Mutable)
	}
	space := i.getIndexSpace(imported.Kind)
	*space = append(*space, address)
	return nil
}

func (m *Machine) evaluateConstant(i *Instance, c wasm.Const) uint64 {
	switch c.Op {
	case wasm.GlobalGet:
		return m.pool.Eval(m.Global(i.globals[c.Value]))
	case wasm.RefFunc:
		return uint64(i.functions[c.Value])
	case wasm.RefNull:
		return 0
	}
	return c.Value
}

// initialize adds the segments, and copies the active ones.
func (m *Machine) initialize(i *Instance) error {
	m.getWritableTables()
	i.elements = len(m.segments)
	for _, e := range i.module.Elements {
		references := make([]uint32, len(e.Init))
		for j, c := range e.Init {
			references[j] = uint32(m.evaluateConstant(i, c))
		}
		m.segments, m.dropped = append(m.segments, segment{references: references}), append(m.dropped, e.Mode != wasm.Passive)
	}
	i.data = len(m.segments)
	for _, d := range i.module.Data {
		m.segments, m.dropped = append(m.segments, segment{bytes: d.Bytes}), append(m.dropped, d.Mode != wasm.Passive)
	}
	for j, e := range i.module.Elements {
		if e.Mode == wasm.Active {
			entries, offset := m.tables[i.tables[e.Table]].entries, m.evaluateConstant(i, e.Offset)
			if offset+uint64(len(e.Init)) > uint64(len(entries)) {
				return errors.New(tableOutOfBounds)
			}
			copy(entries[offset:], m.segments[i.elements+j].references)
		}
	}
	for _, d := range i.module.Data {
		if d.Mode == wasm.Active && !m.memories[i.memory].write(m.evaluateConstant(i, d.Offset), d.Bytes) {
			return errors.New(memoryOutOfBounds)
		}
	}
	return nil
}
