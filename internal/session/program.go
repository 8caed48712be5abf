package session

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/chef-symex/chef/chef"
	"github.com/chef-symex/chef/chef/guest"
	"github.com/chef-symex/chef/chef/program"
	"github.com/chef-symex/chef/internal/baseline"
	"github.com/chef-symex/chef/internal/report"
	"github.com/chef-symex/chef/internal/store"
	"github.com/chef-symex/chef/internal/text"
)

// programStoreDir is the directory of the store that has the cases of programs. Only `chef run` reads them.
const programStoreDir = "programs"

// ProgramRun is one `chef run`.
type ProgramRun struct {
	Source program.Source
	// Options.Options is filled in from the settings.
	Options program.Options
	// With IsReplay, the program runs once, on Options.Fixed and on the Stdin and Marked of ReplayCase.
	IsReplay   bool
	ReplayCase chef.Case
	// Accepts records the findings as known.
	Accepts bool
}

// RunProgram explores or replays a WASI program, and summarizes the run.
func (s *Session) RunProgram(ctx context.Context, r ProgramRun) error {
	r.Options.Options = s.settings.Options
	if total := s.settings.TotalTime; total > 0 && (total < r.Options.Time || !s.settings.IsSet("time")) {
		r.Options.Time = total
	}
	if err := r.Options.Validate(); err != nil {
		return UsageErrorf("%v", err)
	}
	var loaded seeds
	if !r.IsReplay {
		loaded = s.loadProgramSeeds(&r.Options)
		r.Options.Seeds, r.Options.Dictionary = loaded.inputs, loaded.tokens
	}
	p, err := program.Open(ctx, r.Source, r.Options.GuestMemory())
	if err != nil {
		s.AddError(ctx, Target{File: r.Source.File, Engine: program.Engine}, "", err)
		return s.Summarize(ctx, "")
	}
	defer p.Close() //nolint:errcheck // it only unmaps memory
	subject := report.Subject{Test: r.describeBounds(p), Title: r.Source.File, Engine: program.Engine}
	subject.FormatReplayCommand = func(c chef.Case) string { return r.formatReplayCommand(c, s.settings.FormatOverrides("max-steps")) }
	test := baseline.Test{Name: s.project.ToRootRelative(r.Source.File), Engine: program.Engine}
	s.showsAccepted = r.IsReplay && !r.Accepts
	var addedLines []string
	subject.MatchAccepted = func(f *chef.Finding) (string, bool) {
		if r.Accepts && s.baseline.Add(test, f, "") {
			addedLines = append(addedLines, "Accepted: "+report.FormatWithLocation(*f))
		}
		return s.newMatcher(test)(f)
	}
	r.Options.IsAccepted = func(f chef.Finding) bool {
		_, isAccepted := s.baseline.Match(test, &f)
		return isAccepted || r.Accepts
	}
	view := s.Console.NewView(subject, r.Options.Time, loaded.notes)
	view.PrintTitle()
	r.Options.OnProgress, r.Options.OnFinding = view.PrintProgress, view.PrintFinding
	var result *chef.Result
	var saved savedCases
	if r.IsReplay {
		result, err = r.replay(ctx, p, view)
	} else {
		result, saved, err = s.exploreProgram(ctx, r, p, subject.Test)
	}
	if err != nil {
		return err
	}
	notes, err := s.rerunWitnesses(test, result, func(c chef.Case) (baseline.Rerun, error) { return r.rerunCase(ctx, p, c) })
	if err != nil {
		return err
	}
	for _, note := range notes {
		view.PrintNote(note)
	}
	s.AddOutcome(view.Finish(detachResult(result), saved.countFixed(result)))
	if err := s.writeProgramCorpus(result); err != nil {
		s.reportError(err)
	}
	if r.Accepts {
		if err := s.writeBaseline(addedLines); err != nil {
			s.reportError(err)
		}
	}
	return s.Summarize(ctx, "")
}

// exploreProgram starts from the cases that were saved under the same bounds, and saves what it finds.
func (s *Session) exploreProgram(ctx context.Context, r ProgramRun, p *program.Program, test chef.Test) (_ *chef.Result, saved savedCases, _ error) {
	programStore := store.Store{Dir: filepath.Join(s.store.Dir, programStoreDir)}
	header := store.Header{File: s.project.ToRootRelative(r.Source.File), Test: strings.Join(test.Bounds, "; "), Engine: program.Engine}
	record, err := programStore.Read(header.Key)
	if err != nil {
		return nil, saved, UsageErrorf("%v", err)
	}
	save := func(result *chef.Result) error {
		return programStore.Update(header, func(record *store.Record) { record.Merge(test, result) })
	}
	saved.entries = record.Entries
	options := r.Options
	options.Saved = saved.listCases()
	options.OnFinding = func(f chef.Finding) {
		_ = save(&chef.Result{Findings: []chef.Finding{f}}) // an error recurs below
		r.Options.OnFinding(f)
	}
	result, err := p.Explore(ctx, options)
	if err != nil {
		return nil, saved, err
	}
	// Each finding is shown with a command that needs no saved case, so this is no error.
	if err := save(result); err != nil {
		s.Console.PrintNote(fmt.Sprintf("The cases were not saved (--out chooses their directory): %v", err))
	}
	return result, saved, nil
}

// describeBounds describes what is symbolic.
func (r ProgramRun) describeBounds(p *program.Program) (test chef.Test) {
	addBound := func(name, bound string) {
		test.Parameters, test.Bounds = append(test.Parameters, name), append(test.Bounds, bound)
	}
	o := r.Options
	if len(o.Fixed) > 0 {
		addBound("fixed arguments", text.FormatCommand(o.Fixed...))
	}
	if o.Args > 0 {
		addBound("arguments", fmt.Sprintf("up to %d, of up to %s", o.Args, report.FormatCount(o.ArgSize, "byte")))
	}
	if o.StdinSize > 0 {
		addBound("standard input", "up to "+report.FormatCount(o.StdinSize, "byte"))
	}
	if p.HasSymbolicImports() {
		addBound("what the program marks", "any value")
	} else if o.Args+o.StdinSize == 0 {
		addBound("symbolic input", "none; give --args or --stdin-size, or let the program mark some")
	}
	return test
}

func (r ProgramRun) replay(ctx context.Context, p *program.Program, view *report.View) (*chef.Result, error) {
	in, err := program.ParseInput(r.ReplayCase)
	if err != nil {
		return nil, UsageErrorf("%v", err)
	}
	in.Args = r.Options.Fixed
	result, ending, err := p.Replay(ctx, in, r.Options.MaxSteps)
	if err != nil {
		return nil, err
	}
	result.Reason = chef.ReasonReplayed
	view.PrintOutput("stdout", ending.Stdout)
	view.PrintOutput("stderr", ending.Stderr)
	if ending.Status == guest.Rejected {
		view.PrintNote("The input does not meet the program's assumptions.")
	} else if len(result.Findings) == 0 {
		view.PrintNote(fmt.Sprint("The program exited with status ", ending.Key, "."))
	}
	for _, f := range result.Findings {
		r.Options.OnFinding(f)
	}
	return result, nil
}

// rerunCase runs the witness of an accepted finding.
func (r ProgramRun) rerunCase(ctx context.Context, p *program.Program, c chef.Case) (baseline.Rerun, error) {
	in, err := program.ParseInput(c)
	if err != nil {
		return baseline.Rerun{}, UsageErrorf("%v", err)
	}
	result, _, err := p.Replay(ctx, in, r.Options.MaxSteps)
	if err != nil || len(result.Findings) == 0 {
		return baseline.Rerun{HasCompleted: err == nil && result.Status == chef.Passed}, err
	}
	return baseline.Rerun{Failure: &result.Findings[0]}, nil
}

// formatReplayCommand returns the command that reruns a case, from the same directory.
func (r ProgramRun) formatReplayCommand(c chef.Case, overrides []string) string {
	args := []string{"chef", "run", FormatPathArg(r.Source.File), "--replay"}
	addFlag := func(flag, value string) {
		if value != "" {
			args = append(args, "--"+flag, value)
		}
	}
	addFlag("stdin", c.Stdin)
	addFlag("marked", c.Marked)
	addFlag("dir", r.Source.Dir)
	args = append(args, overrides...)
	if in, _ := program.ParseInput(c); len(in.Args) > 0 {
		args = append(append(args, "--"), in.Args...)
	}
	return text.FormatCommand(args...)
}
