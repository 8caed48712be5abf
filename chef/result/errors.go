package result

import (
	"fmt"
	"runtime/debug"
)

// UsageError is a fault in what the user gave: a missing file, a syntax error, a failed import.
type UsageError struct {
	Message string
	// Limit, if set, names the limit of the engine that caused the error, which may then not occur on a stock interpreter.
	Limit string
}

func (e *UsageError) Error() string { return e.Message }

// SkipError reports that a test, or its whole file, is skipped, as its own test runner would skip it.
type SkipError struct{ Reason string }

func (e *SkipError) Error() string { return "skipped: " + e.Reason }

// Fault is a bug in Chef.
type Fault struct{ Cause, Stack string }

func (f *Fault) Error() string { return f.Cause }

// CatchPanic calls f, and turns a panic into a [*Fault].
func CatchPanic(f func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = &Fault{Cause: fmt.Sprint(cause), Stack: string(debug.Stack())}
		}
	}()
	return f()
}
