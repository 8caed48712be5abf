package program

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/chef-symex/chef/chef"
	"github.com/chef-symex/chef/chef/guest"
	"github.com/chef-symex/chef/chef/result"
	"github.com/chef-symex/chef/chef/wasm"
)

// failure describes why one run failed.
type failure struct {
	kind, name, message string
	stack               []frame
}

// unreachable is the trap that a program raises deliberately.
const unreachable = "unreachable"

// goPanicStatus is the exit status of a Go program that has panicked.
const goPanicStatus = 2

// mayFail reports whether a path with outcome o needs a concrete run. getStderr distinguishes a Go program's panic from
// a plain exit with the same status.
func mayFail(o guest.Outcome, getStderr func() []byte) bool {
	if o.Status == guest.Exited {
		return o.Key == goPanicStatus && bytes.Contains(getStderr(), []byte("\ngoroutine "))
	}
	return o.Status == guest.Trapped || o.Status == guest.Failed || o.Status == guest.Oversized
}

// reporters matches the functions that print a failure and never return.
var reporters = regexp.MustCompile(`^(__assert_fail|runtime\.(fatalpanic|throw|fatal))$|core.{1,2}panicking.{1,2}panic_fmt`)

// stubReporters replaces the body of each reporter with a trap, as formatting symbolic values would only fork.
func stubReporters(module *wasm.Module) {
	for i := range module.Funcs {
		if reporters.MatchString(module.FuncName(uint32(len(module.FuncImports) + i))) {
			const noLocals = 0
			module.Funcs[i].Body = []byte{noLocals, wasm.Unreachable, wasm.End}
		}
	}
}

// The fatal error messages of the runtimes, on standard error.
var (
	cAssertion = regexp.MustCompile(`Assertion failed: (.*) \((.*): (\S*): (\d+)\)\n$`)
	// Rust put the message first until 1.73.
	rustPanic = regexp.MustCompile(`(?s) panicked at (?:'(.*)', )?([^\n]*?):(\d+):\d+(?::\n(.*?))?\n(?:note: [^\n]*\n)?$`)
	zigPanic  = regexp.MustCompile(`panic: (.*)\n(?:.*(?:stack trace|debug info).*\n)*$`)
	goPanic   = regexp.MustCompile(`(?s)(panic|fatal error): (.*?)\n\n(?:runtime stack:.*?\n\n)?goroutine \d+ [^\n]*:\n(.*?\n)(?:\n|$)`)
	goFrame   = regexp.MustCompile(`(?m)^(\S+)\(.*\)\n\t(.+):(\d+)(?: |$)`)
)

// getFailure returns nil if a run has not failed. stack gives the calls in which it ended.
func getFailure(end Ending, stack func() []frame) *failure {
	switch end.Status {
	case guest.Exited:
		if m := goPanic.FindStringSubmatch(string(end.Stderr)); m != nil && end.Key == goPanicStatus {
			return &failure{chef.KindError, m[1], m[2], parseGoStack(m[3])}
		}
	case guest.Failed:
		return &failure{chef.KindError, "failure", "the program reported a failure", stack()}
	case guest.Oversized:
		return &failure{chef.KindMemory, "memory", fmt.Sprintf("requested %d bytes at once", end.Key), stack()}
	case guest.Trapped:
		f := &failure{chef.KindCrash, "trap", end.Trap, stack()}
		if end.Trap == unreachable {
			f.classifyTrap(string(end.Stderr))
		}
		return f
	}
	return nil
}

// classifyTrap sets the kind and the message of a deliberate trap from stderr.
func (f *failure) classifyTrap(stderr string) {
	if m := cAssertion.FindStringSubmatch(stderr); m != nil {
		f.kind, f.name, f.message = chef.KindError, "assertion failed", m[1]
		f.setLocation(m[2], m[4])
	} else if m := rustPanic.FindStringSubmatch(stderr); m != nil {
		f.kind, f.name, f.message = chef.KindError, "panic", m[1]+m[4]
		f.setLocation(m[2], m[3])
	} else if m := zigPanic.FindStringSubmatch(stderr); m != nil {
		f.kind, f.name, f.message = chef.KindError, "panic", m[1]
		f.trimLibraryFrames()
	} else if slices.ContainsFunc(f.stack, func(call frame) bool { return call.Function == "abort" }) {
		f.name, f.message = "abort", "the program called abort"
		f.trimLibraryFrames()
	}
}

// trimLibraryFrames drops the calls that only report the failure.
func (f *failure) trimLibraryFrames() { f.stack = f.stack[:f.findInnermostUserFrame()+1] }

// setLocation calls trimLibraryFrames, and uses the file and line from the failure's message if DWARF gave none.
func (f *failure) setLocation(file, line string) {
	f.trimLibraryFrames()
	if len(f.stack) > 0 && f.stack[len(f.stack)-1].Line == 0 {
		last := &f.stack[len(f.stack)-1]
		last.File, last.Path = file, file
		last.Line, _ = strconv.Atoi(line)
	}
}

func parseGoStack(traceback string) (stack []frame) {
	for _, m := range slices.Backward(goFrame.FindAllStringSubmatch(traceback, -1)) {
		line, _ := strconv.Atoi(m[3])
		stack = append(stack, frame{File: m[2], Line: line, Function: m[1], Path: m[2]})
	}
	return stack
}

// The functions and the files of the languages' own libraries.
var (
	libraryFunction = regexp.MustCompile(`^(abort|malloc_usable_size|__assert_fail|free|realloc|(mem|str|stp)[a-z]{3,5}|panic|__wasi_\w+|__rust\w+|rust_\w+)$|` +
		`^(runtime|ubsan_rt|debug|posix)\.|^<?(std|core|alloc|__rustc|panic_abort)(\[\w+\])?::`)
	libraryFile = regexp.MustCompile(`/lib/(zig/)?(libc|std|c|compiler_rt|ubsan_rt)[/.]|/library/(std|core|alloc|panic_abort)/src/|wasisdk:|chef_heap\.c$|chef_program\.h$`)
)

// findInnermostUserFrame returns the index of the innermost call that is the program's own, or else of the innermost.
func (f *failure) findInnermostUserFrame() int {
	for i, call := range slices.Backward(f.stack) {
		if !libraryFunction.MatchString(call.Function) && !libraryFile.MatchString(call.Path) {
			return i
		}
	}
	return len(f.stack) - 1
}

var mainFunction = regexp.MustCompile(`^(main\.|\w+::)?main$`)

var numbers = regexp.MustCompile(`-?\d+`)

// getVariant distinguishes failures of one type at one location: by their message, and without DWARF by their offset.
func (f *failure) getVariant() string {
	userFrame := f.findInnermostUserFrame()
	if userFrame < 0 || f.kind == chef.KindHang {
		return ""
	}
	if userFrame > 0 && f.message == unreachable && strings.HasPrefix(f.stack[userFrame].Function, "func[") {
		return fmt.Sprint(f.stack[userFrame-1:]) // with no names, the innermost may be abort
	}
	// The message of a panic may hold the input, unless it is Go's or Rust's own.
	message := f.message
	if f.name == "panic" && !strings.HasPrefix(message, "runtime error") && !strings.HasPrefix(message, "attempt to") {
		message = ""
	}
	message = numbers.ReplaceAllString(message, "")
	if f.stack[userFrame].Line > 0 {
		return message
	}
	return fmt.Sprint(message, f.stack[userFrame].offset)
}

// toFinding leaves out the calls that lead to main. It returns nil for a nil failure.
func (f *failure) toFinding() *chef.Finding {
	if f == nil {
		return nil
	}
	finding := &chef.Finding{Kind: f.kind, Type: f.name, Message: f.message, Stack: []chef.Frame{}, Variant: f.getVariant()}
	userFrame := f.findInnermostUserFrame()
	for i, call := range f.stack {
		if mainFunction.MatchString(call.Function) {
			finding.Stack = nil
		}
		if i > userFrame {
			call.Role = result.RoleLibrary
		}
		finding.Stack = append(finding.Stack, call.Frame)
	}
	return finding
}
