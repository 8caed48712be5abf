package report

import (
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"golang.org/x/term"

	"github.com/chef-symex/chef/chef/result"
	"github.com/chef-symex/chef/internal/text"
)

const eraseLine = "\r\x1b[K"

// Console writes results to one stream and errors to another. On a terminal, the last line shows live progress.
type Console struct {
	// MaxShownCount bounds the findings that are shown in full as they come, and the ranks that are at the end.
	MaxShownCount uint

	stdout, stderr io.Writer
	// getWidth returns the terminal's column count. It is nil for a pipe.
	getWidth func() int
	hasColor bool
	// statusLine is the line of progress that is on the screen.
	statusLine string
	// activeView is the one whose title was printed last, until it finishes.
	activeView *View
	// shownFindings has the keys of those that were shown in full.
	shownFindings     map[string]bool
	hasOmittedFinding bool
}

// NewConsole returns a console that uses escape sequences only if stdout is a terminal.
func NewConsole(stdout, stderr *os.File) *Console {
	const defaultWidth = 80
	c := &Console{stdout: stdout, stderr: stderr}
	if term.IsTerminal(int(stdout.Fd())) && os.Getenv("TERM") != "dumb" && enableEscapes(stdout) {
		c.hasColor = os.Getenv("NO_COLOR") == ""
		c.getWidth = func() int {
			if columns, _, err := term.GetSize(int(stdout.Fd())); err == nil && columns > 0 {
				return columns
			}
			return defaultWidth
		}
	}
	return c
}

// printLines writes above the status line. It ignores errors, as a closed stream must not stop a search.
func (c *Console) printLines(indent string, lines ...line) {
	var out strings.Builder
	if c.statusLine != "" {
		out.WriteString(eraseLine)
	}
	for _, l := range lines {
		escaped := text.Escape(l.text)
		switch {
		case escaped == "":
			out.WriteString("\n")
		case c.hasColor && l.style != plain:
			fmt.Fprintf(&out, "%s\x1b[%sm%s\x1b[0m\n", indent, l.style, escaped)
		default:
			out.WriteString(indent + escaped + "\n")
		}
	}
	_, _ = io.WriteString(c.stdout, out.String()+c.statusLine)
}

// claimFullDisplay reports whether a finding of the test with this title is among the first, which are shown in full.
func (c *Console) claimFullDisplay(title string, f result.Finding) bool {
	if uint(len(c.shownFindings)) >= c.MaxShownCount {
		return false
	}
	if c.shownFindings == nil {
		c.shownFindings = map[string]bool{}
	}
	c.shownFindings[getShownKey(title, f)] = true
	return true
}

// setStatusLine truncates status to the terminal's width, as a wrapped line could not be erased.
func (c *Console) setStatusLine(status string) {
	if c.getWidth != nil && status != c.statusLine {
		c.statusLine = text.Truncate(status, c.getWidth()-1)
		_, _ = io.WriteString(c.stdout, eraseLine+c.statusLine)
	}
}

// PrintError writes a message to stderr.
func (c *Console) PrintError(message string) {
	c.setStatusLine("")
	prefix := "chef: "
	for _, l := range splitMessage(plain, message) {
		_, _ = fmt.Fprintln(c.stderr, strings.TrimRight(prefix+text.Escape(l.text), " "))
		prefix = "      "
	}
}

// PrintNote writes a warning that belongs to no test.
func (c *Console) PrintNote(message string) { c.printLines("", line{yellow, message}) }

// Print writes one plain line.
func (c *Console) Print(message string) { c.printLines("", line{plain, message}) }

// PrintSummary writes the last line of a run.
func (c *Console) PrintSummary(outcomes []Outcome, elapsed time.Duration, isInterrupted bool) {
	testCounts, findingCount, acceptedCount := map[string]int{}, 0, 0
	for _, outcome := range outcomes {
		if !isUnfinished(outcome.Result) {
			testCounts[outcome.Status]++
		}
		findingCount += len(outcome.Findings)
		acceptedCount += len(outcome.Accepted)
	}
	var parts []string
	if n := testCounts[result.Failed]; n > 0 {
		parts = append(parts, fmt.Sprintf("%d failed (%s)", n, FormatCount(findingCount, "finding")))
	}
	for _, status := range []string{result.Inconclusive, result.Passed, result.Skipped} {
		if n := testCounts[status]; n > 0 {
			parts = append(parts, fmt.Sprint(n, " ", status))
		}
	}
	if n := testCounts[result.Errored]; n > 0 {
		parts = append(parts, FormatCount(n, "error"))
	}
	if acceptedCount > 0 {
		parts = append(parts, FormatCount(acceptedCount, "accepted finding"))
	}
	if isInterrupted {
		parts = append(parts, "interrupted")
	}
	if len(parts) > 0 {
		c.printLines("", line{getSummaryStyle(testCounts, isInterrupted), fmt.Sprintf("%s in %.1fs", strings.Join(parts, ", "), elapsed.Seconds())})
	}
}

func getSummaryStyle(testCounts map[string]int, isInterrupted bool) style {
	switch {
	case isInterrupted:
		return yellow
	case testCounts[result.Failed]+testCounts[result.Errored] > 0:
		return red
	case testCounts[result.Inconclusive] > 0:
		return yellow
	}
	return green
}
