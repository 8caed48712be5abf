//go:build wasip1

// Package driver has the exports of docs/engines.md for an interpreter written in Go, and the helpers that such
// interpreters share. It needs the runtime as package goguest changes it.
package driver

import (
	"bytes"
	"runtime"
	"strings"
	"unsafe"

	chef "github.com/chef-symex/chef/symapi/go"
)

// Interpreter is set by the engine's main package, in an init function.
var Interpreter struct {
	// Run draws a test's arguments and calls it. It returns the outcome, and the key of a failure.
	Run func(test int) (chef.Outcome, uint64)
	// Serve replies to any request but `where` and `locate`.
	Serve func(request string) string
	// Running is the stack of the code that is running. It may be called at any instruction, even one inside the
	// allocator, so it must check what it reads, and neither allocate nor store a pointer.
	Running Stack
}

const (
	// The collector waits until a concrete run has allocated this much, so that it mostly works between runs.
	runHeadroom = 32 << 20
	// Between runs it waits for at least this much garbage.
	minGarbage = 4 << 20
	// Go copies a stack to grow it, which is better done once than on every path.
	startingStack = 100 << 10
)

var (
	traceBuffer [chef.TraceBytes / 8]uint64
	liveSize    uint64
)

//go:wasmexport chef_trace_buffer
func getTraceBuffer() unsafe.Pointer { return unsafe.Pointer(&traceBuffer) }

//go:wasmexport chef_run
func run(test, flags int32) {
	runtime.ChefDelayCollection(runHeadroom)
	resetObservations()
	chef.Optimizing = flags&chef.Optimize != 0
	chef.Report(Interpreter.Run(int(test)))
	if !chef.Optimizing {
		cleanUp()
	}
}

//go:wasmexport chef_serve
//go:nosplit
func serveExport() {
	callOnSpareStack()
	if !wasWhereRequest {
		serve()
	}
}

func serve() {
	request := make([]byte, chef.Request(nil))
	chef.Request(request)
	runtime.ChefDelayCollection(runHeadroom)
	verb, _, _ := strings.Cut(string(request), "\x00")
	isLoading = verb == "load" || verb == "check" || verb == "set_up"
	runtime.ChefSeedMaps(chef.HashSeed())
	resetObservations()
	if known, found := bytes.CutPrefix(request, []byte("locate\x00")); found {
		chef.Reply([]byte(locate(strings.Split(string(known), "\x00"))))
	} else {
		chef.Reply([]byte(Interpreter.Serve(string(request))))
	}
	if isLoading {
		isLoading = false
		growStack(0)
		collectGarbage()
	}
	cleanUp()
}

// cleanUp leaves no collection half done, as a snapshot would hand the rest of it to every path.
func cleanUp() {
	size, isCollecting := runtime.ChefGetHeapSize()
	if isCollecting || size > 2*liveSize+minGarbage {
		collectGarbage()
	}
}

func collectGarbage() {
	runtime.GC()
	liveSize, _ = runtime.ChefGetHeapSize()
}

//go:noinline
func growStack(i int) byte {
	var frame [startingStack]byte
	frame[i]++
	return frame[i]
}
