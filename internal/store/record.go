package store

import (
	"fmt"
	"slices"

	"github.com/chef-symex/chef/chef/input"
	"github.com/chef-symex/chef/chef/result"
)

// Header holds what is needed to load a test again.
type Header struct {
	Key
	// Engine is the one that last ran the test.
	Engine string `json:"engine"`
	// Spec holds the input flags of `chef check`, each as name=value.
	Spec []string `json:"spec,omitempty"`
}

// Record is all that is saved of one test. No entry is ever removed from it.
type Record struct {
	Header
	// Entries has each case once. [Store.Read] puts the findings first.
	Entries []Entry
}

// Entry is one case of a test.
type Entry struct {
	Args []string `json:"args"`
	// EarlierCalls and HashSeed are those of [result.Case].
	EarlierCalls [][]string `json:"earlier_calls,omitempty"`
	HashSeed     *uint32    `json:"hash_seed,omitempty"`
	// Stdin and Marked are those of [result.Case], for a program.
	Stdin  string `json:"stdin,omitempty"`
	Marked string `json:"marked,omitempty"`
	// Finding is nil unless the case was reported as a finding when it last ran.
	Finding *Failure `json:"finding,omitempty"`
	// Bounds identifies the bounds that each call is known to be within.
	Bounds       string  `json:"bounds,omitempty"`
	Draws        Draws   `json:"draws,omitempty"`
	EarlierDraws []Draws `json:"earlier_draws,omitempty"`
}

// Failure is the part of a finding that depends neither on the machine nor on line numbers.
type Failure struct {
	Kind     string `json:"kind"`
	Type     string `json:"type"`
	File     string `json:"file,omitempty"`
	Function string `json:"function,omitempty"`
}

// exampleBounds is the Bounds of an entry with a call that is only known as one of the test's examples.
const exampleBounds = "example"

// GetCaseID returns the value of --case that selects a case. That of a single call under seed 0 hashes its arguments alone.
func GetCaseID(c result.Case) string {
	if c.GetHashSeed() == 0 && len(c.EarlierCalls) == 0 {
		return hashStrings(c.Args...)[:8]
	}
	parts := []string{fmt.Sprint("hash_seed=", c.GetHashSeed())}
	for _, call := range ListCalls(c) {
		parts = append(parts, hashStrings(call.Args...))
	}
	return hashStrings(parts...)[:8]
}

// GetBoundsID identifies a test's bounds. It is empty if the engine does not describe them. A size that has grown
// depends on the samples of one run, so such a test is identified by the bounds that it states.
func GetBoundsID(test result.Test) string {
	if test.HasGrown {
		return GetStatedBoundsID(test)
	}
	return hashBounds(test.Bounds)
}

// GetStatedBoundsID identifies a test's bounds without the sizes that it has left out.
func GetStatedBoundsID(test result.Test) string { return hashBounds(test.StatedBounds) }

func hashBounds(bounds []string) string {
	if bounds == nil {
		return ""
	}
	return hashStrings(bounds...)[:8]
}

// Call is one call of a case.
type Call struct {
	Args []string
	// Input is empty if the draws are unknown.
	Input input.Input
}

// ListCalls returns the calls of a case, in order.
func ListCalls(c result.Case) []Call {
	calls := make([]Call, len(c.EarlierCalls), len(c.EarlierCalls)+1)
	for i, args := range c.EarlierCalls {
		calls[i].Args = args
		if i < len(c.EarlierInputs) {
			calls[i].Input = c.EarlierInputs[i]
		}
	}
	return append(calls, Call{c.Args, c.Input})
}

// IsExampleOf reports whether the test lists the call's arguments as an example.
func (c Call) IsExampleOf(test result.Test) bool {
	return slices.ContainsFunc(test.Examples, func(args []string) bool { return slices.Equal(args, c.Args) })
}

func hasAllDraws(c result.Case) bool {
	return !slices.ContainsFunc(ListCalls(c), func(call Call) bool { return len(call.Input) == 0 })
}

// ToCase returns the entry as the engine takes it.
func (e Entry) ToCase() result.Case {
	c := result.Case{Args: e.Args, EarlierCalls: e.EarlierCalls, HashSeed: e.HashSeed, Stdin: e.Stdin, Marked: e.Marked, Input: input.Input(e.Draws)}
	for _, draws := range e.EarlierDraws {
		c.EarlierInputs = append(c.EarlierInputs, input.Input(draws))
	}
	return c
}

// IsPlainExample reports whether the entry adds nothing to one of the test's examples, which run without being saved.
func (e Entry) IsPlainExample() bool {
	return e.Bounds == exampleBounds && len(e.EarlierCalls) == 0 && e.ToCase().GetHashSeed() == 0
}

// IsHandWritten reports whether the user added the entry, which then applies whatever the bounds are.
func (e Entry) IsHandWritten() bool { return e.Bounds == "" && len(e.Draws) == 0 }

// Merge adds the cases, limits and findings of a run. A case that ran and is no finding of that run becomes a plain
// case, as does the input of a limit. An entry that did not run is unchanged, unless the test is dynamic.
func (r *Record) Merge(test result.Test, run *result.Result) {
	m := merger{record: r, test: test, boundsID: GetBoundsID(test), indexes: map[string]int{}}
	for i, entry := range r.Entries {
		m.indexes[entry.ToCase().GetKey()] = i
	}
	isFinding := map[string]bool{}
	for _, f := range run.Findings {
		isFinding[f.GetKey()] = true
		m.addFinding(f)
	}
	plainCases := slices.Clone(run.Cases)
	for _, limit := range run.Limits {
		if limit.Shown != nil || limit.Args != nil && len(limit.Args) == len(test.Parameters) { // else the test failed as it drew them
			plainCases = append(plainCases, limit.Case)
		}
	}
	for _, c := range plainCases {
		if !isFinding[c.GetKey()] {
			m.addCase(c).Finding = nil
		}
	}
	if test.IsDynamic && run.Status == result.Passed && run.Reason != result.ReasonInterrupted {
		m.markLeftOut(plainCases)
	}
}

// leftOutBounds is the Bounds of an entry that a dynamic test no longer draws. Only an engine can check that, and the
// test's bounds are unchanged, so without the mark a stock interpreter would still run it.
const leftOutBounds = "left-out"

// markLeftOut marks each entry with the test's bounds that is not among the cases that have run.
func (m merger) markLeftOut(cases []result.Case) {
	hasRun := map[string]bool{}
	for _, c := range cases {
		hasRun[c.GetKey()] = true
	}
	for key, index := range m.indexes {
		if entry := &m.record.Entries[index]; !hasRun[key] && entry.Bounds == m.boundsID {
			entry.Bounds = leftOutBounds
		}
	}
}

// merger adds cases to a record. It changes an existing entry only if it must, as the file is under version control.
type merger struct {
	record   *Record
	test     result.Test
	boundsID string
	// indexes maps the key of a case to its index in record.Entries.
	indexes map[string]int
}

func (m merger) addFinding(f result.Finding) {
	entry := m.addCase(f.Case)
	if entry.Finding == nil && f.HashSeed != nil {
		entry.HashSeed = f.HashSeed
	}
	if entry.Finding != nil && *entry.Finding == (Failure{Kind: f.Kind, Type: f.Type}) && f.IsDifference() {
		return // an earlier version saved a difference with no location
	}
	location := result.GetLocation(f.Stack)
	entry.Finding = &Failure{Kind: f.Kind, Type: f.Type, File: location.File, Function: location.Function}
}

// addCase returns the entry of a case, and creates it if it is missing.
func (m merger) addCase(c result.Case) *Entry {
	key := c.GetKey()
	index, exists := m.indexes[key]
	if !exists {
		index = len(m.record.Entries)
		m.indexes[key] = index
		m.record.Entries = append(m.record.Entries, m.newEntry(c))
	}
	entry := &m.record.Entries[index]
	// Many inputs give the same arguments, so draws that are still valid are kept.
	hasValidDraws := m.boundsID != "" && entry.Bounds == m.boundsID && hasAllDraws(entry.ToCase())
	if !hasValidDraws && hasAllDraws(c) {
		entry.Bounds = m.boundsID
		m.setDraws(entry, c)
	}
	return entry
}

// setDraws leaves out the draws of a test that has grown, as they depend on sizes that the next run may not have.
// A dynamic test keeps them, as nothing else shows that it can draw the case.
func (m merger) setDraws(e *Entry, c result.Case) {
	e.Draws, e.EarlierDraws = nil, nil
	if m.test.HasGrown && !m.test.IsDynamic {
		return
	}
	e.Draws = Draws(c.Input)
	for _, earlier := range c.EarlierInputs {
		e.EarlierDraws = append(e.EarlierDraws, Draws(earlier))
	}
}

func (m merger) newEntry(c result.Case) Entry {
	entry := Entry{Args: c.Args, EarlierCalls: c.EarlierCalls, Stdin: c.Stdin, Marked: c.Marked, Bounds: m.boundsID}
	m.setDraws(&entry, c)
	if c.GetHashSeed() != 0 {
		entry.HashSeed = c.HashSeed
	}
	if slices.ContainsFunc(ListCalls(c), func(call Call) bool { return call.IsExampleOf(m.test) }) {
		entry.Bounds = exampleBounds
	}
	return entry
}
