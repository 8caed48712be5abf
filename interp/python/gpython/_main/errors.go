package main

// Stacks, causes and messages of exceptions.

import (
	"fmt"
	"slices"

	"github.com/go-python/gpython/py"

	"github.com/chef-symex/chef/interp/goguest/driver"
)

// codeLocation is a byte of an instruction.
type codeLocation struct {
	code   *py.Code
	offset int32
}

func (location codeLocation) describe() driver.Frame {
	code := location.code
	return driver.Frame{File: code.Filename, Line: int(code.Addr2Line(location.offset)), Function: code.Name}
}

func visitRunningFrames(visit func(driver.Frame) bool) {
	for level := py.Depth - 1; level >= 0; level-- {
		if !visit(codeLocation{py.Frames[level].Code, py.Frames[level].At}.describe()) {
			return
		}
	}
}

// newStack returns the stack of these locations, innermost first, of which the first helperCount are helpers.
func newStack(locations []codeLocation, helperCount int) driver.Stack {
	return func(visit func(driver.Frame) bool) {
		for level, location := range locations {
			frame := location.describe()
			if level < helperCount {
				frame.Role = driver.HelperRole
			}
			if !visit(frame) {
				return
			}
		}
	}
}

func copyRunningStack() driver.Stack {
	var locations []codeLocation
	for _, frame := range slices.Backward(py.Frames[:py.Depth]) {
		locations = append(locations, codeLocation{frame.Code, frame.At})
	}
	return newStack(locations, 0)
}

// raisedError is an exception that has left its frames.
type raisedError struct {
	exception *py.Exception
	stack     driver.Stack
	cause     *raisedError
}

func newRaisedError(raised *py.Cause) *raisedError {
	var locations []codeLocation
	for entry := raised.Traceback; entry != nil; entry = entry.Next {
		// Lasti is past the instruction, and may be on the next line.
		locations = append(locations, codeLocation{entry.Frame.Code, entry.Lasti - 1})
	}
	slices.Reverse(locations)
	helperCount := countHelpers(locations)
	result := &raisedError{exception: raised.Exception, stack: newStack(locations, helperCount)}
	// What a handler calls may fail for reasons of its own, unless it is a helper.
	if raised.Earlier != nil && raised.Earlier.Distance <= helperCount {
		result.cause = newRaisedError(raised.Earlier)
	}
	return result
}

// unpackError locates an error with no traceback at the start of code, if that is not nil.
func unpackError(err error, code *py.Code) *raisedError {
	if info, hasTraceback := err.(py.ExceptionInfo); hasTraceback {
		exception := py.MakeException(info.Value)
		return newRaisedError(&py.Cause{Exception: exception, Traceback: info.Traceback, Earlier: exception.RaisedFor})
	}
	var locations []codeLocation
	if code != nil {
		locations = append(locations, codeLocation{code, -1})
	}
	exception := py.MakeException(err)
	attachGap(exception)
	return &raisedError{exception: exception, stack: newStack(locations, 0)}
}

func (e *raisedError) toFailure() *driver.Failure {
	failure := &driver.Failure{Type: e.exception.Type().Name, Stack: e.stack}
	for cause := e.cause; cause != nil; cause = cause.cause {
		failure.Cause = &driver.Failure{Type: cause.exception.Type().Name, Stack: cause.stack}
	}
	return failure
}

func getMessage(exception *py.Exception) (text string) {
	defer func() {
		if recover() != nil {
			text = "<exception str() failed>"
		}
	}()
	return string(must(exception.Text()).(py.String))
}

// formatLocation returns the innermost frame as the start of a message.
func formatLocation(stack driver.Stack) string {
	frame := stack.GetInnermost()
	if frame.File == "" {
		return ""
	}
	return fmt.Sprintf("%s:%d: ", frame.File, frame.Line)
}

// must refuses the request if there is an error.
func must[T any](value T, err error) T {
	if err == nil {
		return value
	}
	raised := unpackError(err, nil)
	if cause := findGap(raised); cause != nil && cause.limit != "" {
		driver.ReportLimit(cause.limit)
	} else if cause != nil {
		panic(refusal(cause.message))
	}
	panic(refusal(fmt.Sprintf("%s%s: %s", formatLocation(raised.stack), raised.exception.Type().Name, getMessage(raised.exception))))
}
