package session

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/chef-symex/chef/chef"
	"github.com/chef-symex/chef/chef/result"
	"github.com/chef-symex/chef/internal/report"
	"github.com/chef-symex/chef/internal/store"
	"github.com/chef-symex/chef/internal/text"
)

// job is a test that is ready to run.
type job struct {
	Test
	// options are those of the settings, with the saved cases, and with callbacks that save and print.
	options chef.Options

	session  *Session
	saved    savedCases
	view     *report.View
	isReplay bool
	// messages has those of the findings, by their cases.
	messages memo[string, string]
}

// prepareSearchJob returns nil for a test that is skipped, or whose fixtures, cases or samples fail to load, and records that.
func (s *Session) prepareSearchJob(ctx context.Context, t Test) *job {
	var saved savedCases
	err := result.CatchPanic(func() (err error) {
		if t.Suite, err = t.Suite.SetUp(ctx, t.Index); err != nil {
			return err
		}
		saved, err = s.readSavedCases(ctx, t)
		return cmp.Or(t.seeds.err, err)
	})
	if err != nil {
		s.AddError(ctx, t.Target, t.Name, err)
		return nil
	}
	return s.newSearchJob(ctx, t, saved)
}

func (s *Session) newJob(t Test, saved savedCases) *job {
	j := &job{Test: t, options: s.settings.Options, session: s, saved: saved, messages: memo[string, string]{}}
	j.view = s.Console.NewView(s.newSubject(t), j.options.Time, slices.Concat(saved.notes, t.seeds.notes))
	match := s.newMatcher(s.getBaselineTest(t))
	j.options.IsAccepted = func(f chef.Finding) bool {
		_, isAccepted := match(&f)
		return isAccepted
	}
	j.view.ShowsForks = s.settings.ShowsForks
	return j
}

func (s *Session) newSearchJob(ctx context.Context, t Test, saved savedCases) *job {
	j := s.newJob(t, saved)
	j.options.Saved, j.options.Seeds, j.options.Dictionary = saved.listCases(), t.seeds.inputs, t.seeds.tokens
	j.options.OnProgress = j.view.PrintProgress
	j.options.OnFinding = func(f chef.Finding) {
		// A finding is saved before it is printed, so that it replays after a kill. An error here recurs in finish.
		_ = s.saveResult(t, &chef.Result{Findings: []chef.Finding{f}})
		j.printFinding(ctx, f)
	}
	return j
}

func (s *Session) newReplayJob(ctx context.Context, t Test, saved savedCases, cases []chef.Case) *job {
	j := s.newJob(t, saved)
	j.isReplay = true
	j.options.Saved = cases
	j.options.OnFinding = func(f chef.Finding) { j.printFinding(ctx, f) }
	return j
}

func (j *job) printFinding(ctx context.Context, f chef.Finding) {
	j.explainFinding(ctx, &f)
	j.view.PrintFinding(f)
}

// explainFinding gives a finding the message that the test's own runner would.
func (j *job) explainFinding(ctx context.Context, f *chef.Finding) {
	f.Message, _ = computeOnce(j.messages, f.GetKey(), func() (string, error) { return j.Suite.ExplainFinding(ctx, j.Index, *f), nil })
}

// run runs the job to its end, and finishes it.
func (j *job) run(ctx context.Context) {
	j.view.PrintTitle()
	run := j.Suite.Explore
	if j.isReplay {
		run = j.Suite.Rerun
	}
	var r *chef.Result
	err := result.CatchPanic(func() (err error) {
		r, err = run(ctx, j.Index, j.options)
		return err
	})
	j.finish(ctx, r, err)
}

// finish saves, prints and records the job's result, or else err. It then clears the job, which no longer keeps its suite alive.
func (j *job) finish(ctx context.Context, r *chef.Result, err error) {
	defer func() { *j = job{} }()
	s := j.session
	if err == nil && !j.isReplay {
		err = j.Suite.CheckStrictFailure(ctx, j.Index, r)
	}
	if err != nil {
		s.AddError(ctx, j.Target, j.Name, err)
		return
	}
	j.Suite.DetectSkip(ctx, j.Index, r)
	for i := range r.Findings {
		j.explainFinding(ctx, &r.Findings[i])
	}
	detached := detachResult(r)
	detached.File = j.Target.File
	err = s.saveResult(j.Test, r)
	j.checkAccepted(ctx, r)
	s.AddOutcome(j.view.Finish(detached, j.saved.countFixed(r)))
	if err == nil && !j.isReplay {
		err = s.store.WriteSummary(s.getKey(j.Test), j.Test.Test, detached)
	}
	if !j.isReplay {
		s.recordReach(context.WithoutCancel(ctx), j.Test, r)
	}
	if err != nil {
		s.reportError(UsageErrorf("cannot save the results (--out chooses their directory): %v", err))
	}
	if err := s.writeArtifacts(ctx, j.Test, r); err != nil {
		s.reportError(err)
	}
	if err := s.writeTestCorpus(ctx, j.Test, r); err != nil {
		s.reportError(err)
	}
}

// checkAccepted looks for the accepted findings that are fixed.
func (j *job) checkAccepted(ctx context.Context, r *chef.Result) {
	notes, err := j.session.rerunTestWitnesses(ctx, j.Test, r)
	for _, note := range notes {
		j.view.PrintNote(note)
	}
	if err != nil && !isInterruption(ctx, err) {
		j.session.reportError(err)
	}
}

// detachResult copies what the reports need. r may point into its search, and the draws are the bulk of a case.
func detachResult(r *chef.Result) *chef.Result {
	detached := *r
	detached.Cases, detached.Instructions = slices.Clone(r.Cases), nil
	for i := range detached.Cases {
		detached.Cases[i].Input, detached.Cases[i].EarlierInputs = nil, nil
	}
	return &detached
}

// newSubject describes a test to the reports. The result does not refer to its suite.
func (s *Session) newSubject(t Test) report.Subject {
	title := t.FormatTitle()
	subject := t.Target.newSubject(title)
	subject.Test, subject.MatchAccepted = t.Test, s.newMatcher(s.getBaselineTest(t))
	subject.FormatReplayCommand = func(c chef.Case) string {
		args := []string{"chef", "replay", FormatPathArg(title), "--case", store.GetCaseID(c)}
		return text.FormatCommand(append(args, s.settings.FormatOverrides("engine", "path", "stub", "max-len", "out", "max-steps")...)...)
	}
	return subject
}

// FormatPathArg keeps a path from being parsed as a flag.
func FormatPathArg(path string) string {
	if strings.HasPrefix(path, "-") {
		return "." + string(filepath.Separator) + path
	}
	return path
}
