// Package baseline holds the findings that `chef accept` has recorded, and matches those of a run with them.
//
// An entry stands for one bug on one line. Its witness says best which line that is now: the one on which that input
// fails as it did. If the witness has not shown that, the text of the line and of those around it decides.
package baseline

import (
	"cmp"
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"sync"

	"github.com/chef-symex/chef/chef/result"
	"github.com/chef-symex/chef/internal/fingerprint"
	"github.com/chef-symex/chef/internal/text"
)

// maxMessageLength bounds the Message of an entry.
const maxMessageLength = 200

// Baseline is the accepted findings, and what one run has shown of them. Goroutines may share it.
type Baseline struct {
	// Path is that of the file, which may not exist.
	Path string

	lock    sync.Mutex
	locator *fingerprint.Locator
	entries []*Entry
	// confirmed has the fingerprint that the witness of an entry has failed with.
	confirmed map[*Entry]string
	// matched has a finding of each entry that the run has found again, as the entry that it would get now.
	matched map[*Entry]Entry
	// isCleared has each entry whose witness has been rerun, and reports whether that run was free of its bug.
	isCleared map[*Entry]bool
}

// Test names the test of a finding.
type Test struct{ Name, Engine string }

// Read returns the accepted findings of the project in the directory root.
func Read(root string) (*Baseline, error) {
	b := &Baseline{
		Path: filepath.Join(root, FileName), locator: fingerprint.NewLocator(root),
		confirmed: map[*Entry]string{}, matched: map[*Entry]Entry{}, isCleared: map[*Entry]bool{},
	}
	content, err := text.ReadFile(b.Path)
	if errors.Is(err, fs.ErrNotExist) {
		return b, nil
	} else if err == nil {
		b.entries, err = parseEntries(b.Path, content)
	}
	return b, err
}

// Encode returns the text of the file.
func (b *Baseline) Encode() []byte {
	b.lock.Lock()
	defer b.lock.Unlock()
	return encodeEntries(b.entries)
}

// Locate returns the location of a finding.
func (b *Baseline) Locate(test Test, f *result.Finding) fingerprint.Location {
	b.lock.Lock()
	defer b.lock.Unlock()
	return b.locator.Locate(test.Name, f)
}

// ListEntries returns the entries whose witness is an input of a test. Those should run before its other inputs.
func (b *Baseline) ListEntries(test Test) []*Entry {
	b.lock.Lock()
	defer b.lock.Unlock()
	return slices.DeleteFunc(slices.Clone(b.entries), func(e *Entry) bool { return e.Witness.Test != test.Name })
}

// Match reports whether a finding is accepted, and for which reason.
func (b *Baseline) Match(test Test, f *result.Finding) (reason string, isAccepted bool) {
	b.lock.Lock()
	defer b.lock.Unlock()
	for _, e := range b.findEntries(test, f) {
		reason, isAccepted = joinReasons(reason, e.Reason), true
	}
	return reason, isAccepted
}

// findEntries returns the entries of a finding, and marks them as matched. A merge may have left several.
func (b *Baseline) findEntries(test Test, f *result.Finding) (entries []*Entry) {
	if len(b.entries) == 0 {
		return nil
	}
	location := b.locator.Locate(test.Name, f)
	hash, current := location.ComputeHash(), newEntry(test, f, location)
	for _, e := range b.entries {
		if b.confirmed[e] == "" && e.Witness.Test == test.Name && e.Witness.ToCase().GetKey() == f.GetKey() && e.isSameFailure(current, location) {
			b.confirmed[e], b.matched[e] = hash, current
		}
		if b.confirmed[e] == hash || b.confirmed[e] == "" && e.matchesContext(location) {
			if _, isMatched := b.matched[e]; !isMatched {
				b.matched[e] = current
			}
			entries = append(entries, e)
		}
	}
	return entries
}

// isSameFailure reports whether the entry's witness still fails as it did. Its line may have been edited, if no line has
// its old text.
func (e *Entry) isSameFailure(current Entry, location fingerprint.Location) bool {
	switch {
	case e.File != current.File || e.Kind != current.Kind || e.Type != current.Type:
		return false
	case e.Source == current.Source:
		return e.Cause == current.Cause || e.Message == current.Message
	}
	return e.Function == current.Function && e.Message == current.Message && !slices.Contains(location.Lines, e.Source) && isSimilar(e.Source, current.Source)
}

func newEntry(test Test, f *result.Finding, location fingerprint.Location) Entry {
	e := Entry{
		Site: location.Site, Function: location.Function, Message: string([]rune(text.Truncate(fingerprint.GetSummary(f.Message), maxMessageLength))),
		Witness: Witness{test.Name, test.Engine, append([]string{}, f.Args...), f.EarlierCalls, f.GetHashSeed(), f.Stdin, f.Marked},
	}
	if len(location.Lines) > 0 {
		e.Context = computeContext(location.Lines, location.Line-1)
	}
	return e
}

// Add accepts a finding. If it is accepted already, a reason that is not empty replaces the old one.
func (b *Baseline) Add(test Test, f *result.Finding, reason string) (isNew bool) {
	b.lock.Lock()
	defer b.lock.Unlock()
	entries := b.findEntries(test, f)
	for _, e := range entries {
		e.Reason = cmp.Or(reason, e.Reason)
	}
	if len(entries) > 0 {
		return false
	}
	location := b.locator.Locate(test.Name, f)
	e := new(newEntry(test, f, location))
	b.entries, b.confirmed[e], b.matched[e] = append(b.entries, e), location.ComputeHash(), *e
	e.Reason = reason
	return true
}

// IsConfirmed reports whether an entry's witness has shown its bug in this run.
func (b *Baseline) IsConfirmed(e *Entry) bool {
	b.lock.Lock()
	defer b.lock.Unlock()
	return b.confirmed[e] != ""
}

// Rerun is how an entry's witness ended. It is zero if the test discarded the input, or if the run met a limit.
type Rerun struct {
	HasCompleted bool
	Failure      *result.Finding
}

// RecordRerun reports whether it is now known if an entry's bug is fixed. Another failure may only mask the bug, unless the
// entry's line is gone from that failure's file.
func (b *Baseline) RecordRerun(test Test, e *Entry, rerun Rerun) (isDecided bool) {
	b.lock.Lock()
	defer b.lock.Unlock()
	b.isCleared[e] = rerun.HasCompleted
	if rerun.Failure != nil {
		b.findEntries(test, rerun.Failure)
		location := b.locator.Locate(test.Name, rerun.Failure)
		b.isCleared[e] = location.File == e.File && len(location.Lines) > 0 && !slices.Contains(location.Lines, e.Source) &&
			(location.Type != e.Type || location.Function != e.Function)
	}
	_, isMatched := b.matched[e]
	return isMatched || b.isCleared[e]
}

// ListFixed returns the entries whose witness no longer shows the bug, and that no other input has shown.
func (b *Baseline) ListFixed() []*Entry {
	b.lock.Lock()
	defer b.lock.Unlock()
	return slices.DeleteFunc(slices.Clone(b.entries), func(e *Entry) bool { return !b.isFixed(e) })
}

func (b *Baseline) isFixed(e *Entry) bool {
	_, isMatched := b.matched[e]
	return b.isCleared[e] && !isMatched
}

// Refresh removes the fixed entries, and gives those that were found again the present text of their lines. An entry
// keeps its witness, unless that no longer shows the bug.
func (b *Baseline) Refresh() {
	b.lock.Lock()
	defer b.lock.Unlock()
	b.entries = slices.DeleteFunc(b.entries, b.isFixed)
	for e, current := range b.matched {
		if _, wasRerun := b.isCleared[e]; wasRerun || b.confirmed[e] != "" {
			current.Reason = e.Reason
			*e = current
		}
	}
}
