package program

import (
	"debug/dwarf"
	"path"
	"regexp"
	"slices"
	"sync"

	"github.com/ianlancetaylor/demangle"

	"github.com/chef-symex/chef/chef"
	"github.com/chef-symex/chef/chef/vm"
	"github.com/chef-symex/chef/chef/wasm"
)

// frame is a call on the stack. offset distinguishes locations that have no line number.
type frame struct {
	chef.Frame
	offset uint32
}

// symbols resolves code locations with the module's name section and DWARF.
type symbols struct {
	module *wasm.Module
	debug  func() *dwarf.Data // nil if there is none
	cache  sync.Map           // []frame by vm.Origin
}

func newSymbols(module *wasm.Module) *symbols {
	return &symbols{module: module, debug: sync.OnceValue(func() *dwarf.Data {
		section := func(name string) []byte { return module.FindCustomSection(".debug_" + name) }
		data, err := dwarf.New(section("abbrev"), nil, nil, section("info"), section("line"), nil, section("ranges"), section("str"))
		if err != nil {
			return nil
		}
		for _, name := range []string{"addr", "line_str", "str_offsets", "rnglists"} {
			_ = data.AddSection(".debug_"+name, section(name)) // it cannot fail for these names
		}
		return data
	})}
}

// rustHash ends the name of a Rust function that the linker has demangled.
var rustHash = regexp.MustCompile(`::h[0-9a-f]{16}$`)

// getFrames returns the function that holds an instruction, and then those that were inlined there.
func (s *symbols) getFrames(origin vm.Origin) []frame {
	if frames, ok := s.cache.Load(origin); ok {
		return frames.([]frame)
	}
	name := rustHash.ReplaceAllString(demangle.Filter(s.module.FuncName(origin.Function)), "")
	if name == "__original_main" || name == "__main_argc_argv" { // as clang renames it
		name = "main"
	}
	frames := []frame{{chef.Frame{Function: name}, origin.Offset}}
	if defined := int(origin.Function) - len(s.module.FuncImports); defined >= 0 && s.debug() != nil {
		frames = addDebugInfo(s.debug(), uint64(s.module.Funcs[defined].Offset)+uint64(origin.Offset), frames)
	}
	s.cache.Store(origin, frames)
	return frames
}

// addDebugInfo adds to frames the lines and inlined calls at address in the code section. Corrupt DWARF yields partial
// results.
func addDebugInfo(data *dwarf.Data, address uint64, frames []frame) []frame {
	entries := data.Reader()
	unit := findCompileUnit(data, entries, address)
	if unit == nil {
		return frames
	}
	entries.Seek(unit.Offset)
	_, _ = entries.Next() // the unit again
	lines, err := data.LineReader(unit)
	if err != nil || lines == nil {
		return frames
	}
	dir, _ := unit.Val(dwarf.AttrCompDir).(string)
	setLocation := func(file *dwarf.LineFile, line int) {
		if last := &frames[len(frames)-1]; file != nil {
			last.File, last.Path, last.Line = file.Name, file.Name, line
			if !path.IsAbs(file.Name) {
				last.Path = path.Join(dir, file.Name)
			}
		}
	}
	line := findLine(lines, address)
	for entry, _ := entries.Next(); entry != nil && entry.Tag != dwarf.TagCompileUnit; entry, _ = entries.Next() {
		if entry.Tag != dwarf.TagInlinedSubroutine {
			continue
		}
		if !containsAddress(data, entry, address) {
			entries.SkipChildren()
			continue
		}
		callLine, _ := entry.Val(dwarf.AttrCallLine).(int64)
		if file, ok := entry.Val(dwarf.AttrCallFile).(int64); ok && file >= 0 && file < int64(len(lines.Files())) {
			setLocation(lines.Files()[file], int(callLine))
		}
		frames = append(frames, frame{chef.Frame{Function: getFunctionName(data, entry)}, frames[0].offset})
	}
	setLocation(line.File, line.Line)
	return frames
}

// findCompileUnit returns the last unit of entries that contains address, or nil. An overridden weak function has the
// address range of its replacement, which comes later.
func findCompileUnit(data *dwarf.Data, entries *dwarf.Reader, address uint64) (unit *dwarf.Entry) {
	for entry, _ := entries.Next(); entry != nil; entry, _ = entries.Next() {
		entries.SkipChildren()
		if containsAddress(data, entry, address) {
			unit = entry
		}
	}
	return unit
}

func containsAddress(data *dwarf.Data, entry *dwarf.Entry, address uint64) bool {
	ranges, _ := data.Ranges(entry)
	return slices.ContainsFunc(ranges, func(r [2]uint64) bool { return r[0] <= address && address < r[1] })
}

// findLine reads the whole table, as a linker leaves its sequences in any order.
func findLine(lines *dwarf.LineReader, address uint64) dwarf.LineEntry {
	last, next := dwarf.LineEntry{EndSequence: true}, dwarf.LineEntry{}
	for ; lines.Next(&next) == nil; last = next {
		if !last.EndSequence && last.Address <= address && address < next.Address {
			return last
		}
	}
	return dwarf.LineEntry{}
}

// getFunctionName follows an inlined call to the function's declaration.
func getFunctionName(data *dwarf.Data, entry *dwarf.Entry) string {
	for _, link := range []dwarf.Attr{dwarf.AttrAbstractOrigin, dwarf.AttrSpecification} {
		if offset, ok := entry.Val(link).(dwarf.Offset); ok {
			reader := data.Reader()
			reader.Seek(offset)
			if target, _ := reader.Next(); target != nil {
				entry = target
			}
		}
	}
	name, _ := entry.Val(dwarf.AttrName).(string)
	return name
}
