package lua

// The running frames and their roles.

import "github.com/chef-symex/chef/interp/goguest/driver"

var (
	// running is the innermost thread. Unlike G.CurrentThread, it is right after coroutine.wrap has propagated an error.
	running                       *LState
	errorFunction, assertFunction LValue
)

// codeLocation is an instruction of a function.
type codeLocation struct {
	proto *FunctionProto
	index int
}

func (location codeLocation) getLine() int {
	return location.proto.DbgSourcePositions[min(location.index, len(location.proto.DbgSourcePositions)-1)]
}

// visibleFrame is a call of a Lua function outside the chef module.
type visibleFrame struct {
	codeLocation
	// frame is nil if a tail call has replaced it.
	frame *callFrame
	role  string
}

// noteTailCall precedes the replacement of the frame's function. A test framework's frames are not kept.
func (cf *callFrame) noteTailCall() {
	if proto := cf.Fn.Proto; proto.hlpc != 0 && !proto.isLibrary {
		cf.tailCallers = [2]codeLocation{{proto, cf.at}, cf.tailCallers[0]}
	}
}

func isVisible(frame *callFrame) bool {
	return frame != nil && frame.Fn != nil && frame.Fn.Proto != nil && frame.Fn.Proto.hlpc != 0
}

// visitFrames visits the frames of the running thread and of those that resumed it, innermost first. One that a tail
// call has replaced is visited only if its callee has a role. Helpers are found only if hasRaised is set.
func visitFrames(hasRaised bool, visit func(visibleFrame) bool) {
	// A coroutine that resumes its own resumer makes a cycle.
	const maxFrames = 1 << 12
	frameCount, callee := 0, driver.NotHelper
	for thread := running; thread != nil && frameCount < maxFrames; thread = thread.Parent {
		frameCount++
		for level := thread.stack.Sp() - 1; level >= 0; level-- {
			frameCount++
			frame := thread.stack.At(level)
			if !isVisible(frame) {
				callee = driver.NotHelper
				if hasRaised && frame == running.currentFrame && frame.Fn == errorFunction {
					callee = driver.AlwaysRaises
				} else if hasRaised && frame == running.currentFrame && frame.Fn == assertFunction {
					callee = 0
				}
				continue
			}
			visible := visibleFrame{codeLocation: codeLocation{frame.Fn.Proto, frame.at}, frame: frame}
			for tailIndex := 0; visible.proto != nil; tailIndex++ {
				var caller codeLocation
				if tailIndex < len(frame.tailCallers) {
					caller = frame.tailCallers[tailIndex]
				}
				if visible.proto.isLibrary {
					visible.role, callee = driver.LibraryRole, driver.NotHelper
				} else if callee != driver.NotHelper {
					callee = getBehavior(visible.codeLocation, callee)
					// The outermost frame is never a helper.
					if callee != driver.NotHelper && (caller.proto != nil || hasVisibleCaller(thread, level)) {
						visible.role = driver.HelperRole
					}
				}
				if !visit(visible) {
					return
				}
				if visible.role == "" {
					break
				}
				visible = visibleFrame{codeLocation: caller}
			}
		}
	}
}

func hasVisibleCaller(thread *LState, level int) bool {
	for level--; level >= 0; level-- {
		if isVisible(thread.stack.At(level)) {
			return true
		}
	}
	return thread.Parent != nil
}

// ChefRunning is the stack of code that has been stopped, or has crashed.
func ChefRunning(visit func(driver.Frame) bool) {
	visitFrames(false, func(frame visibleFrame) bool { return visit(frame.describe()) })
}

func (f visibleFrame) describe() driver.Frame {
	return driver.Frame{File: f.proto.SourceName, Line: f.getLine(), Function: f.getName(), Role: f.role}
}

// getName names a function after the instruction that called it.
func (f visibleFrame) getName() string {
	if f.proto.LineDefined == 0 {
		return "main chunk"
	}
	if f.frame == nil || f.frame.TailCall > 0 || !isVisible(f.frame.Parent) {
		return "?"
	}
	return getCalleeName(codeLocation{f.frame.Parent.Fn.Proto, f.frame.Parent.at})
}

func getCalleeName(call codeLocation) string {
	for _, known := range call.proto.DbgCalls {
		if known.Pc == call.index {
			return known.Name
		}
	}
	return "?"
}
