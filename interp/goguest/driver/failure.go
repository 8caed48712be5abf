//go:build wasip1

package driver

// CrashType is the type of a failure that is a panic of Go.
const CrashType = "Go panic"

// Failure is an error that a test raised, or a crash of the interpreter.
type Failure struct {
	Type    string
	Stack   Stack
	IsCrash bool
	// Cause is the error that the code caught, and raised this one for. Its own cause is ignored.
	Cause *Failure
}

// GetKey returns the key of docs/engines.md.
func (f *Failure) GetKey() uint64 {
	key := f.Stack.HashLocation().WithString(f.Type)
	if f.Cause != nil {
		key = key.With(int(f.Cause.Stack.HashLocation())).WithString(f.Cause.Type)
	}
	return uint64(key)
}

// FormatResult returns the result of docs/engines.md.
func (f *Failure) FormatResult(message string) string {
	result := `{"outcome":"failed","message":` + Quote(message) + `,` + f.formatIdentity()
	if f.Cause != nil {
		result += `,"cause":{` + f.Cause.formatIdentity() + `}`
	}
	if f.IsCrash {
		result += `,"crash":true`
	}
	return result + `}`
}

func (f *Failure) formatIdentity() string {
	return `"type":` + Quote(f.Type) + `,"stack":` + f.Stack.JSON()
}
