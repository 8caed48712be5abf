package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/chef-symex/chef/chef/result"
)

// loadErrorType is the type of the limit that stands for an error in loading a file.
const loadErrorType = "load error"

// deadlineLimit is the limit of a failure that the search had no time to confirm: the text of triage.ErrDeadline.
const deadlineLimit = "the time ended before it was confirmed"

// SetLoadLimit makes r the result of a file or a test whose loading met a limit, and failed with message.
func SetLoadLimit(r *result.Result, message, limit string) {
	r.Reason = result.ReasonLimit
	r.Limits = []result.Finding{{Kind: result.KindError, Type: loadErrorType, Message: message, Args: []string{}, Stack: []result.Frame{}, Limit: limit}}
	r.SetStatus(false)
}

// isLoadLimit reports whether a result stands for a file or a test that met a limit as it was loaded.
func isLoadLimit(r *result.Result) bool {
	return r.Status == result.Inconclusive && len(r.Limits) == 1 && r.Limits[0].Type == loadErrorType
}

// GetError returns the message of a file that did not load, or of a test that did not run.
func (o Outcome) GetError() string {
	switch {
	case isLoadLimit(o.Result):
		return describeInconclusive(o.Result) + ": " + o.Limits[0].Message
	case o.Status == result.Skipped:
		return "skipped: " + o.SkipReason
	}
	return o.Error
}

// describeInconclusive says why a result is inconclusive.
func describeInconclusive(r *result.Result) string {
	switch {
	case isLoadLimit(r):
		return "loading met a limit (" + r.Limits[0].Limit + ")"
	case len(r.Limits) > 0:
		var names []string
		for _, f := range r.Limits {
			if !slices.Contains(names, f.Limit) {
				names = append(names, f.Limit)
			}
		}
		return fmt.Sprintf("%s met a limit (%s)", FormatCount(len(r.Limits), "failure"), strings.Join(names, "; "))
	case r.SkipLimit != "":
		return fmt.Sprintf("the test skips itself in the sandbox (%s), which may be due to %s", getFirstLine(r.SkipReason), r.SkipLimit)
	case r.LacksExpectedFailure:
		return "the test is marked as one that must fail, and no input has failed"
	case r.Reason == result.ReasonNotLoaded:
		return "the time ended before the file was loaded"
	case r.Reason == result.ReasonTime:
		return "no input completed in time"
	case r.Reason == result.ReasonReplayed && len(r.Cases) == 0:
		return "no input completed, as there is no case to replay"
	case r.Exhausted:
		return "no input completed, as assume discards every input"
	}
	return "no input completed, as assume discarded every input that ran"
}

// getAdvice says what to do about an inconclusive result.
func getAdvice(r *result.Result) string {
	hasOtherLimit := slices.ContainsFunc(r.Limits, func(f result.Finding) bool { return f.Limit != deadlineLimit })
	switch {
	case isLoadLimit(r):
		return "Load the file on your own interpreter. If that works, avoid what Chef lacks: --stub replaces a module that the tests do not use."
	case hasOtherLimit && r.Limits[0].Shown != nil:
		return "Run the input above on a build of your own, to see whether it fails there."
	case hasOtherLimit:
		return "Run the input above on your own interpreter. If it passes there, avoid the limit: discard the input with assume, narrow the bounds or mock the operation."
	case len(r.Limits) > 0:
		return "Run the replay command above, which has no time limit, or increase --time or --total-time."
	case r.SkipLimit != "":
		return "Run the test on your own interpreter. If it is not skipped there, mock the operation, or set the variable in the test file."
	case r.LacksExpectedFailure:
		return "Remove the mark if the bug is fixed. Otherwise add an example that fails, or increase --time."
	case r.Reason == result.ReasonNotLoaded:
		return "Increase --total-time, or select fewer files."
	case r.Reason == result.ReasonTime:
		return "Each was still running, or was discarded by assume. Increase --time, or narrow the bounds to inputs that are quick and valid."
	case r.Reason == result.ReasonReplayed:
		return "Search again, to find cases that the test accepts."
	}
	return "Weaken the assumptions, or change the bounds so that some input meets them."
}
