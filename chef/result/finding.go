package result

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/chef-symex/chef/chef/input"
)

// The values of [Finding].Kind.
const (
	KindError  = "error"
	KindHang   = "hang"
	KindCrash  = "crash"
	KindMemory = "memory"
)

// The values of [Finding].Class, from the most to the least likely to need a fix.
const (
	ClassBug      = "bug"      // leaked from an index, a nil, a conversion or an internal assertion
	ClassRaise    = "raise"    // any other explicit raise that is no rejection
	ClassProperty = "property" // violates a round trip, or the rule that equal objects have equal hashes
)

// The values of [Frame].Role. A frame of the code under test has none.
const (
	RoleLibrary = "library" // the standard library, or a test framework
	RoleHelper  = "helper"  // a function that only raises
)

// Case is one input of a test.
type Case struct {
	// Args holds one source literal for each argument.
	Args []string `json:"args"`
	// EarlierCalls holds the arguments of the calls that come first, starting from the clean state.
	EarlierCalls [][]string `json:"earlier_calls,omitempty"`
	// HashSeed is set if the run observed an order that depends on the hash seed. Without it, the seed is 0.
	HashSeed *uint32 `json:"hash_seed,omitempty"`
	// For a program, Args and Stdin are in hex, Marked holds the values of what it marks, and Shown describes all three.
	Stdin  string   `json:"stdin,omitempty"`
	Marked string   `json:"marked,omitempty"`
	Shown  []string `json:"-"`
	// Input is the draws that gave Args, or nil for an example. It is a hint: a changed test draws others.
	Input input.Input `json:"-"`
	// EarlierInputs is likewise the draws that gave EarlierCalls.
	EarlierInputs []input.Input `json:"-"`
	// Seconds is when the search found it.
	Seconds float64 `json:"seconds"`
}

// GetHashSeed returns the hash seed under which the case runs.
func (c Case) GetHashSeed() uint32 { return *cmp.Or(c.HashSeed, new(uint32)) }

// GetKey returns a text that is equal for two cases only if they run alike.
func (c Case) GetKey() string {
	return fmt.Sprintf("%q %q %d %s %s", c.Args, c.EarlierCalls, c.GetHashSeed(), c.Stdin, c.Marked)
}

// Finding is a failure that a concrete run from the clean snapshot has confirmed.
type Finding struct {
	Kind    string `json:"kind"`
	Type    string `json:"type"`
	Message string `json:"message"`
	// Class is set only for KindError, and only if the test allows rejections.
	Class string `json:"class,omitempty"`
	Case
	// Notes holds the lines that help to reproduce it without Chef, such as the steps of a state machine.
	Notes []string `json:"notes,omitempty"`
	// Stack runs from the outermost frame to the innermost.
	Stack []Frame `json:"stack"`
	// Calls holds, for a hang, a frame of each function that its loop was seen to call.
	Calls []Frame `json:"calls,omitempty"`
	// Cause is the error that the code caught, and raised this one for.
	Cause *Cause `json:"cause,omitempty"`
	// Limit, if set, says why it is unknown whether the failure occurs on a stock interpreter.
	Limit string `json:"limit,omitempty"`
	// Variant tells apart failures of one type on one line, such as two traps of a program, or two loops of a function.
	Variant string `json:"-"`
	Ranking
}

// Ranking is what a command adds to a finding once its run has ended.
type Ranking struct {
	// Rank counts from 1, for the finding most likely to be a bug. Group is the least Rank of those with one cause.
	Rank  int `json:"rank,omitempty"`
	Group int `json:"group,omitempty"`
	// Fingerprint is equal for the findings of one bug, in any test, and stays so when its line moves.
	Fingerprint string `json:"fingerprint,omitempty"`
	// CaseID is the value of --case that selects it.
	CaseID string `json:"case,omitempty"`
	// Reason says why it was accepted.
	Reason string `json:"reason,omitempty"`
}

// IsDifference reports whether it is a finding of `chef diff`.
func (f *Finding) IsDifference() bool { return f.Type == "chef.Difference" || f.Type == "difference" }

// Cause is an error that led to another.
type Cause struct {
	Type  string  `json:"type"`
	Stack []Frame `json:"stack"`
}

// Frame is one call on the guest's stack.
type Frame struct {
	// File is relative to its import root, to the standard library or to the project.
	File     string `json:"file"`
	Line     int    `json:"line"`
	Function string `json:"function"`
	Role     string `json:"role,omitempty"`
	// Path is the file on this machine, or empty if it has none.
	Path string `json:"-"`
}

// GetLocation returns the frame that a failure with this stack is attributed to: the innermost of the code under
// test. If there is none, as when a library function is checked directly, it is the innermost that is no helper.
func GetLocation(stack []Frame) Frame {
	for _, skippedRoles := range [][]string{{RoleLibrary, RoleHelper}, {RoleHelper}, {}} {
		for _, frame := range slices.Backward(stack) {
			if !slices.Contains(skippedRoles, frame.Role) {
				return frame
			}
		}
	}
	return Frame{}
}

// Ending is how one run of a test ended.
type Ending struct {
	Rejected, Failed bool
	// Kind is that of the failure.
	Kind string
	// Type and Message describe the failure. If there was none, Type is that of the allowed error, if one was
	// raised, and in Lua Message is the pattern that allows it.
	Type, Message string
	// HashSeed is set if the run observed an order that depends on the hash seed.
	HashSeed *uint32
	// Limit is that of [Finding].
	Limit string
	// Identity is equal for two failures that show the same bug.
	Identity string
}
