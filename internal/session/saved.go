package session

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/chef-symex/chef/chef"
	"github.com/chef-symex/chef/chef/input"
	"github.com/chef-symex/chef/internal/project"
	"github.com/chef-symex/chef/internal/report"
	"github.com/chef-symex/chef/internal/store"
	"github.com/chef-symex/chef/interp"
)

// getKey returns the name of a test in the store.
func (s *Session) getKey(t Test) store.Key {
	if t.Target.IsCheck {
		return store.Key{File: mapPaths(t.Target.File, s.project.ToRootRelative)}
	}
	return store.Key{File: s.project.ToRootRelative(t.Target.File), Test: t.Name}
}

// formatKey names a saved test as the command line does.
func (s *Session) formatKey(key store.Key) string {
	return report.FormatTitle(mapPaths(key.File, s.project.FromRootRelative), key.Test)
}

// savedCases is what the store has for a test.
type savedCases struct {
	// entries are within the test's bounds, the findings first. The test's own examples are not among them.
	entries []store.Entry
	// notes describe the cases that were left out, or came from another record.
	notes []string
}

func (c savedCases) listCases() (cases []chef.Case) {
	for _, entry := range c.entries {
		cases = append(cases, entry.ToCase())
	}
	return cases
}

// listWithExamples returns the saved cases, and then the test's other examples.
func (c savedCases) listWithExamples(t Test) []chef.Case {
	cases := c.listCases()
	isListed := collectKeys(cases)
	for _, args := range t.Examples {
		example := chef.Case{Args: args}
		if !isListed[example.GetKey()] {
			isListed[example.GetKey()] = true
			cases = append(cases, example)
		}
	}
	return cases
}

// countFixed counts the saved findings that a result shows to pass. Unless the test passed, they may be part of the reason.
func (c savedCases) countFixed(r *chef.Result) (count int) {
	if r.Status != chef.Passed {
		return 0
	}
	hasRun := collectKeys(r.Cases)
	for _, entry := range c.entries {
		if entry.Finding != nil && hasRun[entry.ToCase().GetKey()] {
			count++
		}
	}
	return count
}

func collectKeys(cases []chef.Case) map[string]bool {
	keys := map[string]bool{}
	for _, c := range cases {
		keys[c.GetKey()] = true
	}
	return keys
}

// readSavedCases reads a test's cases. A test with no record takes those of the tests that it may have been renamed from.
func (s *Session) readSavedCases(ctx context.Context, t Test) (saved savedCases, _ error) {
	record, err := s.store.Read(s.getKey(t))
	if err != nil {
		return saved, UsageErrorf("%v", err)
	}
	if record.Engine == "" {
		if saved, err = s.readFormerCases(ctx, t); err != nil || len(saved.entries) > 0 {
			return saved, err
		}
	}
	entries, excludedCount, err := s.filterByBounds(ctx, t, s.prependWitnesses(s.getBaselineTest(t), record.Entries))
	saved.entries = entries
	if excludedCount > 0 {
		saved.notes = []string{fmt.Sprintf("Left out %s, which may lie outside the test's new bounds.", report.FormatCount(excludedCount, "saved case"))}
	}
	return saved, err
}

func (s *Session) readFormerCases(ctx context.Context, t Test) (saved savedCases, _ error) {
	for _, key := range s.listFormerKeys(t) {
		record, err := s.store.Read(key)
		if err != nil {
			return saved, UsageErrorf("%v", err)
		}
		entries, _, err := s.filterByBounds(ctx, t, record.Entries)
		if err != nil {
			return saved, err
		}
		if len(entries) > 0 {
			saved.entries = append(saved.entries, entries...)
			saved.notes = append(saved.notes, fmt.Sprintf("Starting from %s of %s, which is gone.", report.FormatCount(len(entries), "case"), s.formatKey(key)))
		}
	}
	return saved, nil
}

// listFormerKeys lists the saved tests that are gone from the test's file, or had its name in a file that is gone.
func (s *Session) listFormerKeys(t Test) (keys []store.Key) {
	key := s.getKey(t)
	headers, _ := s.listHeaders() // A corrupt record is reported with its own test.
	for _, h := range headers {
		isRenamed := h.File == key.File && !slices.ContainsFunc(t.Suite.Tests, func(other chef.Test) bool { return other.Name == h.Test })
		isMoved := h.Test == key.Test && interp.Language(h.File) == interp.Language(key.File) && !project.IsFile(s.project.FromRootRelative(h.File))
		if !key.IsCheck() && !h.IsCheck() && (isRenamed || isMoved) {
			keys = append(keys, h.Key)
		}
	}
	return keys
}

// filterByBounds keeps the entries that are within the test's bounds. Narrowing the bounds is one way to resolve a
// finding, and a case from before that must not fail the test.
func (s *Session) filterByBounds(ctx context.Context, t Test, entries []store.Entry) (included []store.Entry, excludedCount int, err error) {
	entries = slices.DeleteFunc(entries, store.Entry.IsPlainExample)
	for i := range entries {
		entries[i].Args = addScriptDefaults(t.Parameters, entries[i].Args)
	}
	boundsID := store.GetBoundsID(t.Test)
	needsCheck := func(entry store.Entry) bool {
		hasOtherArity := slices.ContainsFunc(store.ListCalls(entry.ToCase()), func(call store.Call) bool { return len(call.Args) != len(t.Parameters) })
		hasSameBounds := entry.Bounds != "" && (entry.Bounds == boundsID || entry.Bounds == store.GetStatedBoundsID(t.Test))
		return hasOtherArity || (t.IsDynamic || !hasSameBounds) && !entry.IsHandWritten()
	}
	if !slices.ContainsFunc(entries, needsCheck) {
		return entries, 0, nil
	}
	runner, err := t.Suite.Runner(ctx, t.Index, s.settings.Options.MaxSteps)
	if err != nil {
		return nil, 0, err
	}
	defer runner.Close() //nolint:errcheck // it only unmaps memory
	for _, entry := range entries {
		isIncluded := true
		if needsCheck(entry) {
			isIncluded, err = refreshDraws(ctx, runner, t.Test, &entry)
		}
		if err != nil {
			return nil, 0, err
		}
		if isIncluded {
			included = append(included, entry)
		}
	}
	return included, len(entries) - len(included), nil
}

// addScriptDefaults completes a case that was saved before its script read files or variables. Both languages write an
// empty table alike.
func addScriptDefaults(parameters, args []string) []string {
	for len(args) >= 2 && len(args) < len(parameters) && parameters[1] == "stdin" && slices.Contains([]string{"files", "environ"}, parameters[len(args)]) {
		args = append(slices.Clip(args), "{}")
	}
	return args
}

// refreshDraws reports whether each call of an entry is an example of the test, or has an input that gives its
// arguments. It replaces the entry's draws with those inputs.
func refreshDraws(ctx context.Context, runner *chef.Runner, test chef.Test, entry *store.Entry) (bool, error) {
	var draws []store.Draws
	for _, call := range store.ListCalls(entry.ToCase()) {
		if call.IsExampleOf(test) {
			draws = append(draws, store.Draws(call.Input))
			continue
		}
		in, err := findInput(ctx, runner, call)
		if err != nil && !errors.As(err, new(*chef.UsageError)) {
			return false, err
		}
		if in == nil {
			return false, nil
		}
		draws = append(draws, store.Draws(in))
	}
	entry.Draws, entry.EarlierDraws = draws[len(draws)-1], draws[:len(draws)-1]
	return true, nil
}

// findInput returns the draws of a call if they still give its arguments, or else others that do, or nil.
func findInput(ctx context.Context, runner *chef.Runner, call store.Call) (input.Input, error) {
	if args, _ := runner.Describe(ctx, call.Input); args != nil && slices.Equal(args, call.Args) {
		return append(input.Input{}, call.Input...), nil
	}
	in, err := runner.Encode(ctx, call.Args)
	if in == nil {
		return nil, err
	}
	if args, err := runner.Describe(ctx, in); args == nil || !slices.Equal(args, call.Args) {
		return nil, err
	}
	return in, nil
}

// saveResult merges the cases, limits and findings of a run into the test's record.
func (s *Session) saveResult(t Test, r *chef.Result) error {
	header := store.Header{Key: s.getKey(t), Engine: t.Target.Engine, Spec: t.Target.Spec}
	return s.store.Update(header, func(record *store.Record) { record.Merge(t.Test, r) })
}
