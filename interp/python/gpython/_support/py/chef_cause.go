package py

// The cause of an exception: the one that the code caught, and raised it for.

// Cause is an exception as it was when it was caught.
type Cause struct {
	Exception *Exception
	Traceback *Traceback
	// Distance counts the calls from the frame that handled it to the one that raised the next.
	Distance int
	// Earlier is its own cause, or nil.
	Earlier *Cause
}

// CallNumber identifies the running call of a test, as an exception may be kept from one call to the next.
var CallNumber int

// NoteTraceback is called each time that an exception leaves an instruction.
func NoteTraceback(info *ExceptionInfo) {
	if exception, isException := info.Value.(*Exception); isException {
		exception.traceback, exception.callNumber = info.Traceback, CallNumber
	}
}

func (e *Exception) wasRaised() bool { return e.traceback != nil && e.callNumber == CallNumber }

func (e *Exception) asCause(distance int) *Cause {
	return &Cause{Exception: e, Traceback: e.traceback, Distance: distance, Earlier: e.RaisedFor}
}

// NoteRaise is called by a `raise` statement with an argument. An assertion in a handler has no cause.
func (e *Exception) NoteRaise() {
	explicit, _ := e.Cause.(*Exception)
	var cause *Cause
	switch {
	case e.wasRaised():
		cause = e.asCause(0)
	case explicit != nil && explicit.wasRaised():
		cause = explicit.asCause(0)
	case e.Base != AssertionError:
		for distance := 0; distance < Depth && cause == nil; distance++ {
			if handled, isHandling := Frames[Depth-1-distance].Handled.Value.(*Exception); isHandling {
				cause = handled.asCause(distance)
			}
		}
	}
	e.RaisedFor = cause
}
