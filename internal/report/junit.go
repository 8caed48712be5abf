package report

import (
	"cmp"
	"encoding/xml"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/chef-symex/chef/chef/result"
	"github.com/chef-symex/chef/internal/text"
)

type junitCounts struct {
	Tests    int     `xml:"tests,attr"`
	Failures int     `xml:"failures,attr"`
	Errors   int     `xml:"errors,attr"`
	Skipped  int     `xml:"skipped,attr"`
	Time     seconds `xml:"time,attr"`
}

type junitSuite struct {
	Name string `xml:"name,attr"`
	junitCounts
	Cases []junitCase `xml:"testcase"`
}

type junitCase struct {
	Name    string        `xml:"name,attr"`
	Class   string        `xml:"classname,attr"`
	File    string        `xml:"file,attr"`
	Time    seconds       `xml:"time,attr"`
	Failure *junitProblem `xml:"failure"`
	Error   *junitProblem `xml:"error"`
	Skipped *junitProblem `xml:"skipped"`
	Output  string        `xml:"system-out,omitempty"`
}

type junitProblem struct {
	Message string `xml:"message,attr"`
	Type    string `xml:"type,attr,omitempty"`
	Details string `xml:",chardata"`
}

type seconds float64

func (s seconds) MarshalText() ([]byte, error) { return fmt.Appendf(nil, "%.3f", float64(s)), nil }

// EncodeJUnit returns the XML that CI systems read: a suite for each file, and a case for each test.
func EncodeJUnit(outcomes []Outcome) ([]byte, error) {
	var all struct {
		XMLName xml.Name     `xml:"testsuites"`
		Suites  []junitSuite `xml:"testsuite"`
	}
	for _, o := range outcomes {
		c := newJUnitCase(o)
		if n := len(all.Suites); n == 0 || all.Suites[n-1].Name != c.File {
			all.Suites = append(all.Suites, junitSuite{Name: c.File})
		}
		all.Suites[len(all.Suites)-1].addCase(c)
	}
	data, err := xml.MarshalIndent(all, "", "  ")
	return fmt.Appendf(nil, "%s%s\n", xml.Header, data), err
}

func (s *junitSuite) addCase(c junitCase) {
	s.Cases = append(s.Cases, c)
	s.Tests++
	s.Time += c.Time
	switch {
	case c.Error != nil:
		s.Errors++
	case c.Failure != nil:
		s.Failures++
	case c.Skipped != nil:
		s.Skipped++
	}
}

// newJUnitCase puts all of a test's findings in one failure, as many readers show only the first.
func newJUnitCase(o Outcome) junitCase {
	file := text.Escape(filepath.ToSlash(o.File))
	c := junitCase{Name: cmp.Or(text.Escape(o.Name), file), Class: formatClassName(file), File: file, Time: seconds(o.Seconds), Output: joinLines(o.verdict)}
	c.Output += joinLines(formatAccepted(o.Accepted))
	ranked := make([]int, len(o.Findings))
	for i := range ranked {
		ranked[i] = i
	}
	slices.SortStableFunc(ranked, func(a, b int) int { return o.Findings[a].Rank - o.Findings[b].Rank })
	var findings string
	for _, index := range ranked {
		findings += joinLines(o.findings[index])
	}
	switch {
	case o.Status == result.Errored:
		c.Error = &junitProblem{Message: getFirstLine(o.Error), Details: findings + joinLines(splitMessage(plain, o.Error))}
	case o.Status == result.Failed:
		first := o.Findings[ranked[0]]
		c.Failure = &junitProblem{getFirstLine(formatHeadline(first)), text.Escape(first.Type), findings}
		if len(o.Findings) > 1 {
			c.Failure.Message += fmt.Sprintf(" (and %d more)", len(o.Findings)-1)
		}
	case o.Status == result.Skipped:
		c.Skipped = &junitProblem{Message: getFirstLine(o.SkipReason)}
	case isUnfinished(o.Result):
		c.Skipped = &junitProblem{Message: o.Reason}
	case o.Status == result.Inconclusive:
		c.Error = &junitProblem{getFirstLine(describeInconclusive(o.Result)), o.Status, c.Output}
	}
	return c
}

// formatClassName returns the dotted name that pytest gives a file, which Jenkins splits into a package and a class.
func formatClassName(file string) string {
	return strings.ReplaceAll(strings.TrimLeft(strings.TrimSuffix(file, path.Ext(file)), "./"), "/", ".")
}

func getFirstLine(message string) string {
	first, _, _ := strings.Cut(joinLines(splitMessage(plain, message)), "\n")
	return first
}

func joinLines(lines []line) string { return strings.Join(append(escapeLines(lines), ""), "\n") }
