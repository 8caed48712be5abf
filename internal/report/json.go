// Package report formats results: for a terminal or a pipe, and as JSON, JUnit XML, SARIF, HTML and LCOV.
//
// All text from the user's code or files goes through [text.Escape] on its way to a terminal, to XML or to a page.
package report

import (
	"bytes"
	"encoding/json"

	"github.com/chef-symex/chef/chef/result"
)

// Outcome is a test's result, and what the reports add to it. It is plain data.
type Outcome struct {
	*result.Result
	Parameters []string `json:"parameters,omitempty"`
	Bounds     []string `json:"bounds,omitempty"`
	VersionMismatch

	subject Subject
	// findings, by their indexes, and verdict are as the console shows them. The verdict starts with the limits.
	findings [][]line
	verdict  []line
}

// NewOutcome formats a result for the reports.
func NewOutcome(subject Subject, r *result.Result) Outcome {
	f := newFormatter(subject)
	outcome := Outcome{Result: r, Parameters: subject.Parameters, Bounds: subject.Bounds, VersionMismatch: subject.Mismatch, subject: subject}
	for _, finding := range r.Findings {
		outcome.findings = append(outcome.findings, f.formatFailure(finding, red))
	}
	outcome.verdict = append(f.formatLimits(r.Limits), f.formatVerdict(r)...)
	return outcome
}

// jsonVersion is the version of the JSON report. Fields may be added within one.
const jsonVersion = 1

type jsonReport struct {
	Version int            `json:"version"`
	Tests   []Outcome      `json:"tests"`
	Fixed   []FixedFinding `json:"fixed,omitempty"`
	*Reach
}

// EncodeJSON returns the JSON report, as docs/results.md describes it.
func EncodeJSON(r Run) ([]byte, error) {
	return encodeIndented(jsonReport{jsonVersion, append([]Outcome{}, r.Outcomes...), r.Fixed, r.Reach})
}

func encodeIndented(value any) ([]byte, error) {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	err := encoder.Encode(value)
	return out.Bytes(), err
}
