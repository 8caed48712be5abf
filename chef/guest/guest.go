// Package guest holds the parts of the contract in docs/engines.md that both executors share: the outcome of a run,
// and the decoding of the arguments of the guest calls.
package guest

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/chef-symex/chef/chef/input"
)

// Module is the import module of the guest calls.
const Module = "chef"

// The exports of an image.
const (
	ExportInitialize  = "_initialize"
	ExportTraceBuffer = "chef_trace_buffer"
	ExportRun         = "chef_run"
	ExportServe       = "chef_serve"
)

// TraceBytes is the size of the guest's trace buffer.
const TraceBytes = 1 << 16

// The flags of ExportRun.
const (
	// Optimize enables the interpreter's patches.
	Optimize = 1
	// ExactOrder makes a symbolic key take the position in a hash table that it has in a concrete run.
	ExactOrder = 2
	// LogKeys adds the keys that look-ups find to the log, which then is no path. It is feedback for mutation.
	LogKeys = 4
)

// MaxAllocation is the largest request for memory that is not a finding, in bytes.
const MaxAllocation = 2 << 30

// Status is the way in which a run ended.
type Status uint8

// The guest passes the first four to the outcome call.
const (
	Passed Status = iota
	Rejected
	Failed
	Unsupported
	Returned   // the export returned with no outcome
	Exited     // the guest called proc_exit
	Trapped    // the guest trapped, or violated the contract
	Oversized  // the guest requested more than MaxAllocation bytes
	OutOfSteps // the run exceeded its step limit
	Stopped    // the caller cancelled the run
)

// Outcome is the result of one run.
type Outcome struct {
	Status Status
	// Key identifies a failure. For Exited it is the exit status, and for Oversized the requested size.
	Key uint64
	// Trap is the cause of Trapped.
	Trap string
	// Limit names the first limit of the engine that the run reached. A failure of such a run is inconclusive.
	Limit string
	Observations
	// Steps counts loop back-edges and calls, and each 256 bytes that a bulk instruction writes.
	Steps int64
}

// Observations records what a run depended on that may differ on the user's machine.
type Observations struct {
	// Unmodeled names the first operation whose result on that machine is unknown to the sandbox. It is VariableListing
	// or RandomNumber only if the run had no other.
	Unmodeled string
	Orders    Order
	// UserVariable names the first such operation that reads a variable which the user has set.
	UserVariable string
	// OmittedFile names the first file that the run needed, and that a replica of the user's machine lacks.
	OmittedFile string
	// ReadClock reports that the run read the real-time clock, and ReadFileTime a file's time that was adjusted to it.
	ReadClock, ReadFileTime bool
	// DependsOnClock reports that the code under test has used a reading of the clock.
	DependsOnClock bool
	// SimulatedFile reports that a simulation created a file, whose content is drawn only on the VM.
	SimulatedFile bool
}

// RandomNumber names the one unmodeled operation whose result in the sandbox may also be its result on any machine.
const RandomNumber = "a random number with no seed"

// VariableListing names a listing of the environment, which precedes many another operation, and seldom causes a failure.
const VariableListing = "the list of environment variables"

// Clock names the use of a reading of the clock. It sets DependsOnClock in place of Unmodeled, as it has no result to draw.
const Clock = "the sandbox's fixed clock"

// GetProofObstacle names the unmodeled operation or the use of the clock that rules out a proof, or returns "".
func (o Observations) GetProofObstacle() string {
	if o.Unmodeled == "" && o.DependsOnClock {
		return Clock
	}
	return o.Unmodeled
}

// Add merges in the observations of another run.
func (o *Observations) Add(other Observations) {
	if o.Unmodeled == "" || o.Unmodeled == RandomNumber || o.Unmodeled == VariableListing && other.Unmodeled != RandomNumber {
		o.Unmodeled = cmp.Or(other.Unmodeled, o.Unmodeled)
	}
	o.Orders, o.SimulatedFile = o.Orders|other.Orders, o.SimulatedFile || other.SimulatedFile
	o.OmittedFile, o.UserVariable = cmp.Or(o.OmittedFile, other.OmittedFile), cmp.Or(o.UserVariable, other.UserVariable)
	o.ReadClock, o.ReadFileTime = o.ReadClock || other.ReadClock, o.ReadFileTime || other.ReadFileTime
	o.DependsOnClock = o.DependsOnClock || other.DependsOnClock
}

// Order is a set of the kinds of iteration order that a run observed.
type Order uint8

// The kinds of order.
const (
	// SymbolicOrder is that of a table with symbolic keys, which differs from a concrete run's without ExactOrder.
	SymbolicOrder Order = 1 << iota
	// SeededOrder depends on the hash seed.
	SeededOrder
	// AddressOrder depends on the addresses of objects.
	AddressOrder
	// ListingOrder is that of a directory's entries. The host varies it with the hash seed.
	ListingOrder
	// StackDepth is that of the call which meets the recursion limit. It depends on the frames of the test runner.
	StackDepth
)

// Poison is the reason why a range of memory must not be accessed. Zero means that it is accessible.
type Poison uint8

// PoisonTraps holds the cause of the trap for each Poison.
var PoisonTraps = [...]string{1: "heap overflow", 2: "use after free", 3: "null pointer access"}

// PackEvent packs a logged instruction into one word of a trace.
func PackEvent(pc uint64, opcode uint32) uint64 { return pc<<8 | uint64(opcode&0xff) }

// IsKeyEvent reports whether a word of a trace is a key that was logged under [LogKeys].
func IsKeyEvent(event uint64) bool { return event>>32 == 0xffff0000 }

// RangeBytes is the size of one range of an alphabet in guest memory.
const RangeBytes = 8

// DecodeSequence validates the arguments of make_symbolic_sequence, and decodes its alphabet from ranges. drawn is the
// number of values that the run has already drawn.
func DecodeSequence(drawn int, elementSize, minLength, maxLength uint32, ranges []byte) ([]input.Range, error) {
	if elementSize != 1 && elementSize != 2 && elementSize != 4 {
		return nil, fmt.Errorf("make_symbolic_sequence: element_size must be 1, 2 or 4, got %d", elementSize)
	}
	if minLength > maxLength {
		return nil, fmt.Errorf("make_symbolic_sequence: min must be <= max, got %d and %d", minLength, maxLength)
	}
	if len(ranges) == 0 {
		return nil, errors.New("make_symbolic_sequence: the alphabet is empty")
	}
	if maxLength > input.MaxLength {
		return nil, fmt.Errorf("make_symbolic_sequence: max must be <= %d, got %d", input.MaxLength, maxLength)
	}
	if err := checkDrawLimit(drawn, 1+int(maxLength)); err != nil {
		return nil, err
	}
	alphabet := make([]input.Range, len(ranges)/RangeBytes)
	for i := range alphabet {
		r := input.Range{
			Low:  uint64(binary.LittleEndian.Uint32(ranges[i*RangeBytes:])),
			High: uint64(binary.LittleEndian.Uint32(ranges[i*RangeBytes+4:])),
		}
		if r.Low > r.High || r.High>>(8*elementSize) != 0 || i > 0 && r.Low <= alphabet[i-1].High {
			return nil, fmt.Errorf("make_symbolic_sequence: the alphabet's ranges must be sorted, disjoint and within "+
				"element_size, got %#x to %#x at index %d", r.Low, r.High, i)
		}
		alphabet[i] = r
	}
	return alphabet, nil
}

// ValidateInteger validates the arguments of make_symbolic. drawn is the number of values that the run has already
// drawn.
func ValidateInteger(drawn int, low, high int64) error {
	if low > high {
		return fmt.Errorf("make_symbolic: low must be <= high, got %d and %d", low, high)
	}
	return checkDrawLimit(drawn, 1)
}

func checkDrawLimit(drawn, count int) error {
	if drawn+count > input.MaxDraws {
		return fmt.Errorf("the input has more than %d values", input.MaxDraws)
	}
	return nil
}

// MemoryLimit is the [Outcome].Limit of a run in which an allocation failed. A stock interpreter would have taken
// another path, so such a run is inconclusive even if it passes.
const MemoryLimit = "memory"
