package lua

// High-level program counters.

import (
	"strings"

	"github.com/chef-symex/chef/interp/goguest/driver"
)

// chefModuleSource starts the path of each file of the chef module.
const chefModuleSource = "/chef/lib/chef"

// isTracing is set while a test runs.
var isTracing bool

// nameChunk assigns a program counter to each function but the chef module's.
func nameChunk(chunk *FunctionProto) {
	if !strings.HasPrefix(chunk.SourceName, chefModuleSource) {
		nameFunction(chunk, driver.Hash(1).WithString(chunk.SourceName))
		driver.NoteFile(chunk.SourceName, func() []driver.Function { return listFunctions(nil, chunk) })
	}
}

func listFunctions(list []driver.Function, proto *FunctionProto) []driver.Function {
	function := driver.Function{PC: proto.hlpc, Line: proto.LineDefined, Top: len(list) == 0}
	for i, line := range proto.DbgSourcePositions[:len(proto.Code)] {
		// The compiler ends each function with a return of its own, which most never reach.
		if i == len(proto.Code)-1 {
			line = -line
		}
		function.Spans = append(function.Spans, i+1, line)
	}
	list = append(list, function)
	for _, child := range proto.FunctionPrototypes {
		list = listFunctions(list, child)
	}
	return list
}

// nameFunction names a function by its index among its parent's functions, since two may share a line.
func nameFunction(proto *FunctionProto, name driver.Hash) {
	for _, instruction := range proto.Code {
		name = name.With(opGetOpCode(instruction))
	}
	proto.hlpc = name.HLPC()
	for i, child := range proto.FunctionPrototypes {
		nameFunction(child, name.With(i+1))
	}
}
