package report

import (
	"fmt"
	"slices"

	"github.com/chef-symex/chef/chef/result"
	"github.com/chef-symex/chef/internal/text"
)

// isUnfinished reports whether an interrupt ended a test before any finding, so that it has no verdict.
func isUnfinished(r *result.Result) bool {
	return r.Reason == result.ReasonInterrupted && (r.Status == result.Passed || r.Status == result.Inconclusive)
}

// formatLimits describes the failures that are no findings.
func (r formatter) formatLimits(limits []result.Finding) (lines []line) {
	for _, f := range limits {
		reason := "it may not happen on a stock interpreter (limit: " + f.Limit + ")"
		if f.Shown != nil || f.Limit == deadlineLimit { // a program has no interpreter
			reason = f.Limit
		}
		lines = append(lines, line{yellow, "Not a finding, as " + reason + ":"})
		lines = append(lines, r.formatFailure(f, yellow)...)
	}
	return lines
}

// VersionMismatch describes an engine that is not the project's version of the interpreter. It is zero if they match.
type VersionMismatch struct {
	ProjectVersion string `json:"project_version,omitempty"`
	// ProjectVersionSource is the file that has the project's version.
	ProjectVersionSource string `json:"project_version_source,omitempty"`
	EngineVersion        string `json:"engine_version,omitempty"`
}

// DescribeMismatch returns a sentence that names both versions, or "" if they match.
func (s Subject) DescribeMismatch() string {
	m := s.Mismatch
	if m.ProjectVersion == "" {
		return ""
	}
	return fmt.Sprintf("The project's version is %s (%s), but the engine's is %s.", m.ProjectVersion, m.ProjectVersionSource, m.EngineVersion)
}

// formatVerdict says how a test ended, why it stopped, what that shows, and for which version.
func (r formatter) formatVerdict(res *result.Result) []line {
	return append(r.formatStatus(res), splitMessage(yellow, r.DescribeMismatch())...)
}

func (r formatter) formatStatus(res *result.Result) []line {
	var lines []line
	switch {
	case res.Status == result.Errored:
		return splitMessage(red, "ERROR: "+res.Error)
	case res.Status == result.Skipped:
		return splitMessage(yellow, "SKIPPED: "+res.SkipReason)
	case res.Status == result.Failed:
		lines = []line{{red, fmt.Sprintf("FAILED: %s; %s", describeFindings(res), describeWork(res))}}
	case isUnfinished(res):
		lines = []line{{yellow, "INTERRUPTED: " + describeFindings(res) + "; " + describeWork(res)}}
	case isLoadLimit(res) || res.Reason == result.ReasonNotLoaded:
		return []line{{yellow, "INCONCLUSIVE: " + describeInconclusive(res)}, {plain, getAdvice(res)}}
	case res.Status == result.Inconclusive:
		lines = []line{{yellow, fmt.Sprintf("INCONCLUSIVE: %s; %s", describeInconclusive(res), describeWork(res))}, {plain, getAdvice(res)}}
	default:
		lines = []line{{green, "PASSED: " + describeFindings(res) + "; " + describeWork(res)}}
	}
	return slices.Concat(lines, r.formatStopReason(res), formatCaveats(res))
}

func describeFindings(r *result.Result) string {
	noun, suffix := "finding", ""
	if len(r.Accepted) > 0 {
		noun, suffix = "new finding", fmt.Sprintf(", and %d accepted", len(r.Accepted))
	}
	if len(r.Findings) == 0 {
		return "no " + noun + "s" + suffix
	}
	return FormatCount(len(r.Findings), noun) + suffix
}

func describeWork(r *result.Result) string {
	if r.Reason == result.ReasonReplayed || r.LLPaths == 0 && r.Edges == 0 && len(r.Cases) > 0 {
		return fmt.Sprintf("ran %s in %.1fs", FormatCount(len(r.Cases), "case"), r.Seconds)
	}
	return fmt.Sprintf("%s and %s in %.1fs", FormatCount(r.HLPaths, "path"), describeCoverage(r.Progress), r.Seconds)
}

// describeCoverage counts the blocks of a program, or the edges of a test.
func describeCoverage(p result.Progress) string {
	if p.Blocks > 0 {
		return FormatCount(p.Blocks, "block")
	}
	return FormatCount(p.Edges, "edge")
}

// stopReasons has the sentence for each reason other than a proof.
var stopReasons = map[string]string{
	result.ReasonIncomplete:  "Stopped with no path left to explore, but not every input is accounted for.",
	result.ReasonLimit:       "Stopped early, as every input met the same limit.",
	result.ReasonTime:        "Stopped at the time limit. Other inputs may fail.",
	result.ReasonMaxPaths:    "Stopped at the limit on paths (--max-paths). Other inputs may fail.",
	result.ReasonFailFast:    "Stopped at the first finding (-x). Other inputs may fail.",
	result.ReasonInterrupted: "Stopped by an interrupt. Other inputs may fail.",
}

func (r formatter) formatStopReason(res *result.Result) []line {
	if res.Exhausted && res.Status != result.Inconclusive {
		return r.formatProof(res)
	}
	if sentence, exists := stopReasons[res.Reason]; exists {
		return []line{{plain, sentence}}
	}
	return nil
}

// formatProof states what an exhausted search has shown.
func (r formatter) formatProof(res *result.Result) []line {
	const maxCharacters = 300
	claim := "Exhausted: in one call from the clean state, no input fails"
	if res.Blocks > 0 { // each run of a program is a new process
		claim = "Exhausted: no input fails"
	}
	if len(res.Findings)+len(res.Accepted) > 0 {
		claim += " with another type of error or at another location"
	}
	if len(r.Bounds) == 0 {
		return []line{{plain, claim + ", within the test's bounds."}}
	}
	lines := []line{{plain, claim + ", within these bounds:"}}
	for i, bound := range r.Bounds {
		lines = append(lines, line{plain, indentation + r.getParameterName(i) + ": " + text.Truncate(bound, maxCharacters)})
	}
	return lines
}

func formatCaveats(r *result.Result) (lines []line) {
	for _, gap := range r.Gaps {
		lines = append(lines, line{yellow, "Not exhaustive: " + gap + "."})
	}
	if n := r.Stats.Timeouts; n > 0 {
		lines = append(lines, line{yellow, fmt.Sprintf("The solver timed out %s, so the same seed may give another run.", FormatCount(n, "time"))})
	}
	if n := r.Stats.Divergences; n > 0 {
		lines = append(lines, line{yellow, fmt.Sprintf("%s left the predicted path. That is a bug in Chef; findings still hold, but some may be missed.", FormatCount(n, "input"))})
	}
	return lines
}
