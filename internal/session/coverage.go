package session

import (
	"context"
	"errors"
	"slices"

	"github.com/chef-symex/chef/chef"
	"github.com/chef-symex/chef/internal/report"
	"github.com/chef-symex/chef/internal/store"
)

// WriteCoverageReports reruns the saved cases of the tests that PATH[::NAME] arguments select, and writes the HTML page
// and the LCOV file that the settings name. It saves nothing.
func (s *Session) WriteCoverageReports(ctx context.Context, args []string) error {
	coverage := report.CoverageReport{Root: s.project.Root, Version: s.version}
	findings := ranker{baseline: s.baseline}
	err := s.visitSavedTests(ctx, args, func(t Test, saved savedCases) error {
		s.printNotes(t, saved.notes)
		covered, err := s.measureCoverage(ctx, t, saved.listWithExamples(t))
		if err != nil {
			return err
		}
		for _, f := range covered.Findings {
			reason, isAccepted := covered.MatchAccepted(f)
			if f.Reason = reason; isAccepted {
				covered.IsAccepted[f] = true
			}
			findings.add(s.getBaselineTest(t).Name, f, isAccepted)
		}
		s.addEntrance(t.Target)
		coverage.Tests = append(coverage.Tests, covered)
		if covered.Error != "" {
			return UsageErrorf("%s", covered.Error)
		}
		return nil
	})
	if err != nil || ctx.Err() != nil {
		return err
	}
	if len(coverage.Tests) == 0 {
		if s.status == StatusPassed {
			s.reportNoTests(s.describeNoSavedCases("report"))
		}
		return nil
	}
	for _, failed := range s.outcomes {
		coverage.Errors = append(coverage.Errors, report.FormatTitle(failed.File, failed.Name)+": "+failed.GetError())
	}
	findings.assignRanks()
	coverage.Entrances = s.listEntrances()
	return s.writeCoverage(coverage)
}

func (s *Session) writeCoverage(coverage report.CoverageReport) error {
	err := errors.Join(
		encodeOutput(htmlFormat, s.settings.HTMLPath, report.CoverageReport.EncodeHTML, coverage),
		encodeOutput(lcovFormat, s.settings.LCOVPath, report.CoverageReport.EncodeLCOV, coverage),
	)
	if err != nil {
		return err
	}
	for _, path := range []string{s.settings.HTMLPath, s.settings.LCOVPath} {
		if path != "" {
			s.Console.Print("Wrote " + path)
		}
	}
	s.Console.Print(coverage.FormatSummary())
	return nil
}

func (s *Session) printNotes(t Test, notes []string) {
	for _, note := range notes {
		s.Console.PrintNote(t.FormatTitle() + ": " + note)
	}
}

func (s *Session) measureCoverage(ctx context.Context, t Test, cases []chef.Case) (report.CoveredTest, error) {
	covered := report.CoveredTest{Subject: s.newSubject(t), Cases: cases, IsAccepted: map[*chef.Finding]bool{}}
	summary, err := s.store.ReadSummary(s.getKey(t))
	if err != nil {
		return covered, UsageErrorf("%v", err)
	}
	if summary != nil {
		covered.Search, covered.Ended, covered.Bounds = summary.Result, summary.Ended, summary.Test.Bounds
	}
	setCaseTimes(cases, summary)
	options := s.settings.Options
	options.Saved = cases
	covered.Coverage, err = t.Suite.Cover(ctx, t.Index, options)
	return covered, err
}

// setCaseTimes gives each case the time at which the last search met it. With no summary, it numbers them instead.
func setCaseTimes(cases []chef.Case, summary *store.Summary) {
	if summary == nil {
		for i := range cases {
			cases[i].Seconds = float64(i + 1)
		}
		return
	}
	seconds := map[string]float64{}
	for _, c := range summary.Result.Cases {
		seconds[c.GetKey()] = c.Seconds
	}
	for _, f := range slices.Concat(summary.Result.Findings, summary.Result.Accepted) {
		seconds[f.GetKey()] = f.Seconds
	}
	for i, c := range cases {
		cases[i].Seconds = seconds[c.GetKey()]
	}
}
