package report

import (
	"cmp"
	"encoding/json"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"github.com/chef-symex/chef/chef/result"
	"github.com/chef-symex/chef/internal/fingerprint"
)

const (
	sarifVersion  = "2.1.0"
	sarifSchema   = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
	sarifToolName = "Chef"
	// sarifRootID is what the paths of the project's files start from.
	sarifRootID = "%SRCROOT%"
)

// sarifObject is an object of the SARIF standard.
type sarifObject = map[string]any

// EncodeSARIF returns a log for code scanning, with one result for each bug. An accepted one is suppressed.
func EncodeSARIF(r Run) ([]byte, error) {
	rules, results, ruleIDs := []sarifObject{}, []sarifObject{}, []string{}
	for _, bug := range r.listBugs() {
		ruleID := cmp.Or(getFirstLine(bug.Type), bug.Kind)
		if !slices.Contains(ruleIDs, ruleID) {
			ruleIDs, rules = append(ruleIDs, ruleID), append(rules, newSARIFRule(ruleID))
		}
		converted := r.convertBug(bug)
		converted["ruleId"], converted["ruleIndex"] = ruleID, slices.Index(ruleIDs, ruleID)
		results = append(results, converted)
	}
	return encodeIndented(sarifObject{"$schema": sarifSchema, "version": sarifVersion, "runs": []sarifObject{{
		"tool":               sarifObject{"driver": sarifObject{"name": sarifToolName, "version": r.Version, "rules": rules}},
		"originalUriBaseIds": sarifObject{sarifRootID: sarifObject{"uri": strings.TrimSuffix(formatFileURI(r.Root), "/") + "/"}},
		"invocations":        []sarifObject{r.describeInvocation()},
		"results":            results,
	}}})
}

func newSARIFRule(id string) sarifObject {
	description := newSARIFMessage("An input fails with " + id + ".")
	return sarifObject{
		"id": id, "shortDescription": description, "fullDescription": description,
		"help": newSARIFMessage("Run the replay command in the message. Fix the bug, allow the error in the test, or record it with 'chef accept'."),
	}
}

// newSARIFMessage escapes what a reader would take for a placeholder or a link.
func newSARIFMessage(message string) sarifObject {
	if strings.Contains(message, "](") {
		message = strings.NewReplacer(`\`, `\\`, "[", `\[`, "]", `\]`).Replace(message)
	}
	return sarifObject{"text": strings.NewReplacer("{", "{{", "}", "}}").Replace(strings.TrimSpace(message))}
}

func (r Run) convertBug(bug *listedBug) sarifObject {
	subject := newFormatter(bug.outcome.subject)
	lines := slices.Concat(splitMessage(plain, formatHeadline(*bug.Finding)), subject.formatInput(bug.Case))
	if subject.FormatReplayCommand != nil {
		lines = append(lines, line{plain, "replay: " + subject.FormatReplayCommand(bug.Case)})
	}
	converted := sarifObject{
		"level": "error", "message": newSARIFMessage(joinLines(lines)), "suppressions": []sarifObject{},
		"rank":                max(101-bug.Rank, 0), // the standard's goes down from 100
		"partialFingerprints": sarifObject{"chefFingerprint/v1": bug.Fingerprint},
		"properties":          sarifObject{"rank": bug.Rank, "group": bug.Group, "kind": bug.Kind, "test": subject.Title},
		"locations":           []sarifObject{r.convertFrame(r.selectAlertFrame(bug))},
	}
	if bug.Class != "" && bug.Class != result.ClassBug {
		converted["level"] = "warning"
	}
	if bug.isAccepted {
		converted["suppressions"] = []sarifObject{{"kind": "external", "status": "accepted", "justification": cmp.Or(bug.Reason, "chef accept")}}
	}
	const maxFrameCount = 100
	var steps []sarifObject
	for _, frame := range bug.Stack[max(len(bug.Stack)-maxFrameCount, 0):] {
		steps = append(steps, sarifObject{"location": r.convertFrame(frame)})
	}
	if len(steps) > 0 {
		converted["codeFlows"] = []sarifObject{{"threadFlows": []sarifObject{{"locations": steps}}}}
	}
	return converted
}

// selectAlertFrame prefers a frame of the project, as code scanning shows only the files of its repository.
func (r Run) selectAlertFrame(bug *listedBug) result.Frame {
	projectFrames := slices.DeleteFunc(slices.Clone(bug.Stack), func(frame result.Frame) bool {
		_, isInProject := fingerprint.GetProjectPath(r.Root, frame.Path)
		return !isInProject
	})
	path, _ := filepath.Abs(bug.outcome.File) // without it, the file's name stands alone
	return cmp.Or(result.GetLocation(projectFrames), result.GetLocation(bug.Stack), result.Frame{File: bug.outcome.File, Path: path})
}

func (r Run) convertFrame(frame result.Frame) sarifObject {
	artifact := sarifObject{"uri": formatRelativeURI(cmp.Or(frame.File, frame.Function, "unknown"))}
	if path, isInProject := fingerprint.GetProjectPath(r.Root, frame.Path); isInProject {
		artifact = sarifObject{"uri": formatRelativeURI(path), "uriBaseId": sarifRootID}
	} else if frame.Path != "" {
		artifact["uri"] = formatFileURI(frame.Path)
	}
	return sarifObject{
		"physicalLocation": sarifObject{"artifactLocation": artifact, "region": sarifObject{"startLine": max(frame.Line, 1)}},
		"message":          newSARIFMessage(cmp.Or(frame.Function, "?")),
	}
}

func formatRelativeURI(path string) string { return (&url.URL{Path: path}).String() }

func formatFileURI(path string) string {
	return (&url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/")}).String()
}

// describeInvocation lists the tests that decided nothing, so that their bugs are not taken for fixed.
func (r Run) describeInvocation() sarifObject {
	notifications, isSuccessful := []sarifObject{}, true
	for _, o := range r.Outcomes {
		switch {
		case o.Status == result.Errored:
			isSuccessful = false
			notifications = append(notifications, sarifObject{"level": "error", "message": newSARIFMessage(o.subject.Title + ": " + getFirstLine(o.Error))})
		case o.Reason == result.ReasonInterrupted:
			isSuccessful = false
		case o.Status == result.Inconclusive:
			notifications = append(notifications, sarifObject{"level": "warning", "message": newSARIFMessage(o.subject.Title + ": " + describeInconclusive(o.Result))})
		}
	}
	return sarifObject{"executionSuccessful": isSuccessful, "toolExecutionNotifications": notifications}
}

// IsSARIF reports whether content is a log that Chef wrote.
func IsSARIF(content string) bool {
	var parsed struct {
		Version string
		Runs    []struct {
			Tool struct{ Driver struct{ Name string } }
		}
	}
	return json.Unmarshal([]byte(content), &parsed) == nil && parsed.Version == sarifVersion && len(parsed.Runs) == 1 && parsed.Runs[0].Tool.Driver.Name == sarifToolName
}
