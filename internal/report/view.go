package report

import (
	"fmt"
	"time"

	"github.com/chef-symex/chef/chef/result"
)

// pipeIntervalSeconds is the time between two lines of progress in a pipe.
const pipeIntervalSeconds = 10

// View prints one test as it runs. Several views of a console may take turns, and each prints its title whenever it
// follows another. Their calls must not overlap.
type View struct {
	// ShowsForks adds the solver's work and the functions that fork most to the verdict.
	ShowsForks bool
	// IsQuiet leaves out the verdict of a test that has passed or failed.
	IsQuiet bool
	// Deadline, if it is set, is when a budget that the test shares with others ends.
	Deadline time.Time

	console   *Console
	formatter formatter
	// notes are printed once, below the first title.
	notes []string
	// timeLimit is that of the search.
	timeLimit    time.Duration
	findingCount int
	// lastProgressSeconds is when a pipe last got a line of progress.
	lastProgressSeconds float64
}

// NewView returns the view of a test. It prints nothing yet.
func (c *Console) NewView(subject Subject, timeLimit time.Duration, notes []string) *View {
	return &View{console: c, formatter: newFormatter(subject), notes: notes, timeLimit: timeLimit}
}

// PrintTitle prints the test's title, unless the last output was this view's.
func (v *View) PrintTitle() {
	if v.console.activeView == v {
		return
	}
	v.console.activeView = v
	v.console.printLines("", line{bold, fmt.Sprintf("%s (%s)", v.formatter.Title, v.formatter.Engine)})
	for _, note := range v.notes {
		v.console.printLines(indentation, line{yellow, note})
	}
	v.notes = nil
}

// PrintProgress shows how far the search has come.
func (v *View) PrintProgress(p result.Progress) {
	remainingSeconds := max(v.timeLimit.Seconds()-p.Seconds, 0)
	title := ""
	if !v.Deadline.IsZero() {
		remainingSeconds = max(time.Until(v.Deadline).Seconds(), 0)
	}
	if v.console.activeView != v {
		title = v.formatter.Title + ": "
	}
	status := fmt.Sprintf("%s, %s covered, %s, %s left", FormatCount(p.HLPaths, "path"), describeCoverage(p),
		FormatCount(v.findingCount, "finding"), time.Duration(remainingSeconds+0.5)*time.Second)
	if v.console.getWidth != nil {
		v.console.setStatusLine(indentation + title + status)
	} else if p.Seconds >= v.lastProgressSeconds+pipeIntervalSeconds && remainingSeconds >= 1 {
		v.printLines(line{plain, status})
		v.lastProgressSeconds += pipeIntervalSeconds
	}
}

func (v *View) printLines(lines ...line) {
	v.PrintTitle()
	v.console.printLines(indentation, lines...)
}

// PrintFinding shows a finding, and the command that replays it, unless it is accepted or the console has shown enough.
func (v *View) PrintFinding(f result.Finding) {
	if v.formatter.markAccepted(&f) {
		return
	}
	v.findingCount++
	if !v.console.claimFullDisplay(v.formatter.Title, f) {
		if !v.console.hasOmittedFinding {
			v.printLines(line{plain, "More findings are ranked at the end of the run."})
		}
		v.console.hasOmittedFinding = true
		return
	}
	if v.findingCount == 1 {
		v.printLines(line{})
	}
	v.printLines(v.formatter.formatFailure(f, red)...)
}

// PrintNote shows one line about the test.
func (v *View) PrintNote(message string) { v.printLines(line{plain, message}) }

// PrintOutput shows what a program wrote to a stream.
func (v *View) PrintOutput(stream string, output []byte) {
	for _, l := range splitMessage(plain, string(output)) {
		v.PrintNote(stream + ": " + l.text)
	}
}

// Finish shows the test's limits and its verdict, and returns its entry for the reports. fixedCount is the number of
// saved findings that now pass. It moves the accepted findings of r out of its Findings.
func (v *View) Finish(r *result.Result, fixedCount int) Outcome {
	v.console.setStatusLine("")
	if fixedCount > 0 {
		v.printLines(line{green, fmt.Sprintf("Fixed: %s, now kept among the cases.", FormatCount(fixedCount, "saved finding"))})
	}
	v.formatter.separateAccepted(r)
	outcome := NewOutcome(v.formatter.Subject, r)
	if v.IsQuiet && (r.Status == result.Passed || r.Status == result.Failed) {
		return outcome
	}
	v.printLines(outcome.verdict...)
	v.printLines(line{})
	if v.ShowsForks {
		v.printForks(r.Stats)
	}
	v.console.activeView = nil
	return outcome
}

// printForks shows where the work of a search went.
func (v *View) printForks(stats result.Stats) {
	const rowFormat = "%9v %9v %9v %12v  %s"
	lines := []line{
		{plain, fmt.Sprintf("solver: %d queries, %d by SAT, in %.2fs", stats.Queries, stats.SATQueries, stats.SolverSeconds)},
		{bold, fmt.Sprintf(rowFormat, "forked", "resumed", "new paths", "steps", "function")},
	}
	for _, f := range stats.Forks {
		lines = append(lines, line{plain, fmt.Sprintf(rowFormat, f.Forked, f.Resumed, f.NewPaths, f.Work, f.Function)})
	}
	v.printLines(append(lines, line{})...)
}
