package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/chef-symex/chef/chef/result"
	"github.com/chef-symex/chef/internal/fingerprint"
	"github.com/chef-symex/chef/internal/text"
)

// Run is the results of one command, with its findings ranked.
type Run struct {
	Outcomes []Outcome
	// Fixed holds the accepted findings whose bugs are fixed.
	Fixed []FixedFinding
	// Reach is nil unless the command searched.
	Reach *Reach
	// Root is the project's directory, and Version that of Chef.
	Root, Version string
}

// FixedFinding is an entry of the accepted findings whose input no longer shows its bug.
type FixedFinding struct {
	File     string `json:"file"`
	Function string `json:"function"`
	Source   string `json:"source"`
	Type     string `json:"type"`
	Message  string `json:"message"`
	Reason   string `json:"reason,omitempty"`
}

// Format describes it in one line.
func (f FixedFinding) Format() string {
	headline := formatHeadline(result.Finding{Type: f.Type, Message: f.Message})
	if f.File == "" {
		return headline
	}
	return fmt.Sprintf("%s, at %s: %s", headline, formatLocation(result.Frame{File: f.File, Function: f.Function}), f.Source)
}

// separateAccepted moves the accepted findings of r from its Findings to its Accepted, and derives its status again.
func (s Subject) separateAccepted(r *result.Result) {
	newFindings := []result.Finding{}
	for _, f := range r.Findings {
		if s.markAccepted(&f) {
			r.Accepted = append(r.Accepted, f)
		} else {
			newFindings = append(newFindings, f)
		}
	}
	// A slow run may have no time to confirm an accepted hang again.
	limits := slices.DeleteFunc(slices.Clone(r.Limits), func(f result.Finding) bool { return f.Limit == deadlineLimit && s.markAccepted(&f) })
	if len(newFindings) < len(r.Findings) || len(limits) < len(r.Limits) {
		r.Findings, r.Limits = newFindings, limits
		r.SetStatus(true)
	}
}

// markAccepted reports whether a finding is accepted, and sets its Reason.
func (s Subject) markAccepted(f *result.Finding) (isAccepted bool) {
	if s.MatchAccepted != nil {
		f.Reason, isAccepted = s.MatchAccepted(f)
	}
	return isAccepted
}

// listedBug is the finding with the best rank among those of one fingerprint.
type listedBug struct {
	*result.Finding
	outcome *Outcome
	// index is the finding's in the Findings of outcome, unless isAccepted.
	index      int
	isAccepted bool
	// testCount counts the tests that found it.
	testCount int
}

// listBugs returns each bug once, by rank.
func (r Run) listBugs() (bugs []*listedBug) {
	var all []*listedBug
	for i := range r.Outcomes {
		o := &r.Outcomes[i]
		for index := range o.Findings {
			all = append(all, &listedBug{Finding: &o.Findings[index], outcome: o, index: index})
		}
		for index := range o.Accepted {
			all = append(all, &listedBug{Finding: &o.Accepted[index], outcome: o, isAccepted: true})
		}
	}
	slices.SortStableFunc(all, func(a, b *listedBug) int { return a.Rank - b.Rank })
	firsts := map[string]*listedBug{}
	for _, bug := range all {
		key := fmt.Sprint(bug.Fingerprint, bug.isAccepted)
		if firsts[key] == nil {
			firsts[key], bugs = bug, append(bugs, bug)
		}
		firsts[key].testCount++
	}
	return bugs
}

// PrintTriage writes what comes before the last line of a run: the findings of the best ranks that have not been shown in
// full, what the search did not reach, the accepted findings that are fixed, and the table of findings.
func (c *Console) PrintTriage(r Run) {
	bugs := slices.DeleteFunc(r.listBugs(), func(bug *listedBug) bool { return bug.isAccepted })
	for _, bug := range bugs[:min(c.MaxShownCount, uint(len(bugs)))] {
		if o := bug.outcome; bug.index < len(o.findings) && !c.shownFindings[getShownKey(o.subject.Title, *bug.Finding)] {
			c.printLines("", line{bold, fmt.Sprintf("Rank %d, from %s:", bug.Rank, o.subject.Title)})
			c.printLines(indentation, o.findings[bug.index]...)
		}
	}
	c.printParagraph(r.Reach.format(len(r.Outcomes)))
	c.printParagraph(formatFixed(r.Fixed))
	if len(bugs) > 1 || len(bugs) == 1 && (bugs[0].testCount > 1 || c.MaxShownCount == 0) {
		c.printParagraph(append(formatTable(bugs, len(r.Outcomes) > 1), c.formatHints(bugs)...))
	}
}

// formatHints gives the replay command of the best bug that has not been shown in full, and says how to accept findings.
func (c *Console) formatHints(bugs []*listedBug) (lines []line) {
	for _, bug := range bugs[min(c.MaxShownCount, uint(len(bugs))):] {
		if subject := bug.outcome.subject; subject.FormatReplayCommand != nil && !c.shownFindings[getShownKey(subject.Title, *bug.Finding)] {
			lines = []line{{faint, fmt.Sprintf("To see rank %d in full: %s", bug.Rank, subject.FormatReplayCommand(bug.Case))}}
			break
		}
	}
	command := "chef accept"
	if bugs[0].Shown != nil {
		command = "chef run --accept"
	}
	return append(lines, line{faint, "'" + command + "' records findings as known, so that only new ones fail a run."})
}

func getShownKey(title string, f result.Finding) string { return title + "\x00" + f.GetKey() }

func (c *Console) printParagraph(lines []line) {
	if len(lines) > 0 {
		c.printLines("", append(lines, line{})...)
	}
}

func formatFixed(fixed []FixedFinding) (lines []line) {
	for _, f := range fixed {
		lines = append(lines, line{green, "Fixed: " + f.Format()})
	}
	if len(fixed) > 0 {
		lines = append(lines, line{plain, fmt.Sprintf("'chef accept' removes %s from the accepted findings.", FormatCount(len(fixed), "fixed bug"))})
	}
	return lines
}

// formatTable has a line for each bug. The others of a group follow its first, indented.
func formatTable(bugs []*listedBug, showsTests bool) (lines []line) {
	bugs = slices.SortedStableFunc(slices.Values(bugs), func(a, b *listedBug) int { return a.Group - b.Group })
	var out strings.Builder
	table := tabwriter.NewWriter(&out, 0, 0, 2, ' ', 0)
	addRow := func(rank, caseID, location, test, headline string) {
		cells := []string{rank, caseID, location, test, headline}
		if !showsTests {
			cells = slices.Delete(cells, 3, 4)
		}
		_, _ = fmt.Fprintln(table, strings.Join(escapeAll(cells), "\t")) // A Builder does not fail.
	}
	addRow("rank", "case", "location", "test", "error")
	for i, bug := range bugs {
		rank, test := fmt.Sprint(bug.Rank), cmp.Or(bug.outcome.Name, bug.outcome.File)
		if i > 0 && bugs[i-1].Group == bug.Group {
			rank = indentation + rank
		}
		if bug.testCount > 1 {
			test += fmt.Sprint(" +", bug.testCount-1)
		}
		addRow(rank, bug.CaseID, formatLocation(result.GetLocation(bug.Stack)), test, FormatBriefly(*bug.Finding))
	}
	_ = table.Flush()
	for row := range strings.Lines(out.String()) {
		lines = append(lines, line{plain, strings.TrimSuffix(row, "\n")})
	}
	lines[0].style = bold
	return lines
}

// FormatBriefly returns the type of a finding and the start of its message.
func FormatBriefly(f result.Finding) string {
	const maxCharacters = 80
	f.Message = fingerprint.GetSummary(f.Message)
	return text.Truncate(formatHeadline(f), maxCharacters)
}

// FormatWithLocation is [FormatBriefly] after the finding's location.
func FormatWithLocation(f result.Finding) string {
	return strings.TrimPrefix(formatLocation(result.GetLocation(f.Stack))+": "+FormatBriefly(f), ": ")
}

func formatAccepted(findings []result.Finding) (lines []line) {
	for _, f := range findings {
		lines = append(lines, line{faint, strings.TrimSuffix("Accepted: "+FormatWithLocation(f)+" ("+f.Reason+")", " ()")})
	}
	return lines
}
