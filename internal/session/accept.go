package session

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/chef-symex/chef/chef"
	"github.com/chef-symex/chef/internal/baseline"
	"github.com/chef-symex/chef/internal/output"
	"github.com/chef-symex/chef/internal/report"
	"github.com/chef-symex/chef/internal/store"
)

var baselineFormat = output.Format{Flag: "the accepted findings", Description: "list of them", ExampleName: baseline.FileName, Detect: baseline.IsBaseline}

// Accept reruns the saved cases of the tests that PATH[::NAME] arguments select, records their findings as accepted, and
// removes the entries of fixed bugs. If caseIDs is not empty, it records only those findings, and replaces their reasons.
func (s *Session) Accept(ctx context.Context, args, caseIDs []string, reason string) error {
	type testFinding struct {
		test    baseline.Test
		finding chef.Finding
	}
	var found []testFinding
	testCount := 0
	err := s.visitSavedTests(ctx, args, func(t Test, saved savedCases) error {
		testCount++
		r, err := t.Suite.Rerun(ctx, t.Index, chef.Options{MaxSteps: s.settings.Options.MaxSteps, Saved: saved.listWithExamples(t)})
		if err != nil {
			return err
		}
		for _, f := range r.Findings {
			s.baseline.Match(s.getBaselineTest(t), &f)
			found = append(found, testFinding{s.getBaselineTest(t), f})
		}
		if r.Error != "" {
			return UsageErrorf("%s", r.Error)
		}
		notes, err := s.rerunTestWitnesses(ctx, t, r)
		s.printNotes(t, slices.Concat(saved.notes, notes))
		return err
	})
	if err != nil || ctx.Err() != nil {
		return err
	}
	if testCount == 0 {
		if s.status == StatusPassed {
			s.reportNoTests(s.describeNoSavedCases("accept"))
		}
		return nil
	}
	for _, id := range caseIDs {
		testNames := map[string]string{} // by fingerprint
		for _, f := range found {
			if store.GetCaseID(f.finding.Case) == id {
				testNames[s.baseline.Locate(f.test, &f.finding).ComputeHash()] = f.test.Name
			}
		}
		if len(testNames) == 0 {
			return UsageErrorf("no finding has the case ID %s; 'chef replay' lists them", id)
		} else if len(testNames) > 1 {
			return UsageErrorf("the case ID %s shows different bugs in the tests %q; name one of them too", id, slices.Sorted(maps.Values(testNames)))
		}
	}
	var added []string
	for _, f := range found {
		_, isAccepted := s.baseline.Match(f.test, &f.finding)
		isSelected := slices.Contains(caseIDs, store.GetCaseID(f.finding.Case)) || len(caseIDs) == 0 && !isAccepted
		if isSelected && s.baseline.Add(f.test, &f.finding, reason) {
			added = append(added, "Accepted: "+report.FormatWithLocation(f.finding))
		}
	}
	return s.writeBaseline(added)
}

// writeBaseline removes the entries of fixed bugs, writes the file, and prints addedLines: one for each new entry.
func (s *Session) writeBaseline(addedLines []string) error {
	fixed := s.listFixed()
	s.baseline.Refresh()
	path, content := s.project.FormatPath(s.baseline.Path), s.baseline.Encode()
	if len(content) > 0 || len(fixed) > 0 {
		if err := writeOutput(baselineFormat, path, content); err != nil {
			return err
		}
	}
	for _, line := range addedLines {
		s.Console.Print(line)
	}
	for _, f := range fixed {
		s.Console.Print("Fixed: " + f.Format())
	}
	s.Console.Print(fmt.Sprintf("Added %s to %s, and removed %d.", report.FormatCount(len(addedLines), "finding"), path, len(fixed)))
	return nil
}

func (s *Session) listFixed() (fixed []report.FixedFinding) {
	for _, e := range s.baseline.ListFixed() {
		fixed = append(fixed, report.FixedFinding{File: e.File, Function: e.Function, Source: e.Source, Type: e.Type, Message: e.Message, Reason: e.Reason})
	}
	return fixed
}

func (s *Session) getBaselineTest(t Test) baseline.Test {
	key := s.getKey(t)
	return baseline.Test{Name: report.FormatTitle(key.File, key.Test), Engine: t.Target.Engine}
}

// newMatcher returns the MatchAccepted of a test's subject.
func (s *Session) newMatcher(test baseline.Test) func(*chef.Finding) (string, bool) {
	return func(f *chef.Finding) (string, bool) {
		if s.showsAccepted {
			return "", false
		}
		return s.baseline.Match(test, f)
	}
}

// prependWitnesses puts the inputs of a test's accepted findings first, so that each is the one reported for its bug.
func (s *Session) prependWitnesses(test baseline.Test, entries []store.Entry) []store.Entry {
	const unknownBounds = "unknown"
	for _, accepted := range s.baseline.ListEntries(test) {
		c := accepted.Witness.ToCase()
		witness := store.Entry{Args: c.Args, EarlierCalls: c.EarlierCalls, HashSeed: c.HashSeed, Stdin: c.Stdin, Marked: c.Marked, Bounds: unknownBounds}
		if i := slices.IndexFunc(entries, func(e store.Entry) bool { return e.ToCase().GetKey() == c.GetKey() }); i >= 0 {
			if !entries[i].IsPlainExample() {
				witness = entries[i]
			}
			entries = slices.Delete(entries, i, i+1)
		}
		entries = slices.Insert(entries, 0, witness)
	}
	return entries
}

// rerunWitnesses finds out whether the accepted findings that r lacks are fixed. It returns a note for each that it cannot
// decide. It leaves out those whose inputs were not among the cases of r.
func (s *Session) rerunWitnesses(test baseline.Test, r *chef.Result, rerunCase func(chef.Case) (baseline.Rerun, error)) (notes []string, _ error) {
	entries := s.baseline.ListEntries(test)
	if len(entries) == 0 || s.showsAccepted || slices.Contains([]string{chef.ReasonInterrupted, chef.ReasonFailFast, chef.ReasonError}, r.Reason) {
		return nil, nil
	}
	hasRun := collectKeys(r.Cases)
	for _, e := range entries {
		if s.baseline.IsConfirmed(e) || e.Witness.Engine != test.Engine || !hasRun[e.Witness.ToCase().GetKey()] {
			continue
		}
		rerun, err := rerunCase(e.Witness.ToCase())
		if err != nil && !errors.As(err, new(*chef.UsageError)) {
			return nil, err
		}
		if !s.baseline.RecordRerun(test, e, rerun) {
			notes = append(notes, fmt.Sprintf("The accepted %s at %s: %s may or may not be fixed: its input no longer runs to its end.", e.Type, e.File, e.Source))
		}
	}
	return notes, nil
}

func (s *Session) rerunTestWitnesses(ctx context.Context, t Test, r *chef.Result) ([]string, error) {
	return s.rerunWitnesses(s.getBaselineTest(t), r, func(c chef.Case) (baseline.Rerun, error) {
		runner, err := t.Suite.Runner(ctx, t.Index, s.settings.Options.MaxSteps)
		if err != nil {
			return baseline.Rerun{}, err
		}
		defer runner.Close() //nolint:errcheck // it only unmaps memory
		ending, err := runner.End(ctx, c)
		if err != nil || !ending.Failed || ending.Limit != "" {
			return baseline.Rerun{HasCompleted: err == nil && !ending.Failed && !ending.Rejected}, err
		}
		failure, err := runner.Replay(ctx, c)
		return baseline.Rerun{Failure: failure}, err
	})
}
