package py

// Program counters, and the stack of running frames.

import (
	"github.com/chef-symex/chef/interp/goguest/driver"
)

// MaxFrames replaces the size of Go's stack, which is a gigabyte on a 64-bit machine.
const MaxFrames = 10000

var (
	// IsTracing is set while a test runs.
	IsTracing bool
	// Frames holds the frames that are running, up to Depth. A panic leaves them as they were.
	Frames [MaxFrames]*Frame
	Depth  int
)

// Enter pushes a frame.
func Enter(frame *Frame) {
	if Depth == MaxFrames {
		driver.ReportLimit("Go stack")
		panic("calls are nested too deeply")
	}
	Frames[Depth] = frame
	Depth++
}

// NameChunk gives a program counter to the code of a file, and to all that it holds.
func NameChunk(code *Code) {
	nameCode(code, driver.Hash(1).WithString(code.Filename))
	driver.NoteFile(code.Filename, func() []driver.Function { return listFunctions(nil, code, true) })
}

func listFunctions(list []driver.Function, code *Code, isTop bool) []driver.Function {
	function := driver.Function{PC: code.HLPC, Line: int(code.Firstlineno), Top: isTop}
	// Only a line's first instruction counts. The end of a loop has the last line of its body, which may not have run.
	start, end, line := 0, 0, function.Line
	endLine := func() {
		if end > start {
			function.Spans, start = append(function.Spans, start+1, line, end, -line), end
		}
	}
	for i := 0; i < len(code.Lnotab); i += 2 {
		end += int(code.Lnotab[i])
		if code.Lnotab[i+1] > 0 {
			endLine()
			line += int(code.Lnotab[i+1])
		}
	}
	end = len(code.Code)
	endLine()
	list = append(list, function)
	for _, constant := range code.Consts {
		if child, ok := constant.(*Code); ok {
			// A class's body has no locals of its own.
			runsOnImport := child.Flags&CO_NEWLOCALS == 0 || child.Name != "<lambda>" && child.Name[0] == '<'
			list = listFunctions(list, child, isTop && runsOnImport)
		}
	}
	return list
}

// nameCode names a function by its index among its parent's constants, since two may share a line.
func nameCode(code *Code, name driver.Hash) {
	name = name.WithString(code.Code)
	code.HLPC = name.HLPC()
	for i, constant := range code.Consts {
		if child, ok := constant.(*Code); ok {
			nameCode(child, name.With(i+1))
		}
	}
}
