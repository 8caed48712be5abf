package session

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/chef-symex/chef/chef"
	"github.com/chef-symex/chef/internal/report"
)

// Status is the overall result of a session. Of those that apply, the greatest counts.
type Status int

// The values of [Status], in increasing precedence.
const (
	StatusPassed Status = iota
	StatusNoTests
	StatusInconclusive
	StatusFindings
	StatusUsageError
	StatusFault
	StatusInterrupted
)

func (s *Session) updateStatus(status Status) { s.status = max(s.status, status) }

// UsageErrorf formats an error that gives [StatusUsageError].
func UsageErrorf(format string, args ...any) error {
	return &chef.UsageError{Message: fmt.Sprintf(format, args...)}
}

// isInterruption reports whether an error is only the effect of a signal.
func isInterruption(ctx context.Context, err error) bool {
	return ctx.Err() != nil && !errors.As(err, new(*chef.Fault))
}

// AddOutcome records the result of one test, which has been printed.
func (s *Session) AddOutcome(outcome report.Outcome) {
	s.outcomes = append(s.outcomes, outcome)
	switch outcome.Status {
	case chef.Inconclusive:
		s.updateStatus(StatusInconclusive)
	case chef.Failed:
		s.updateStatus(StatusFindings)
	case chef.Errored:
		s.updateStatus(StatusUsageError)
	}
}

// stubLimit is the limit of a run that used a stub. The user chose the stub, so that is a usage error.
const stubLimit = "a stubbed module"

// AddError prints and records a target that did not load, or the test of that name if it did not run. Either may have
// been skipped.
func (s *Session) AddError(ctx context.Context, target Target, testName string, err error) {
	if isInterruption(ctx, err) {
		return
	}
	subject := target.newSubject(report.FormatTitle(target.File, testName))
	r := target.newResult(testName)
	if skipErr, isSkipErr := errors.AsType[*chef.SkipError](err); isSkipErr {
		r.SetSkipped(skipErr.Reason)
		s.AddOutcome(s.Console.NewView(subject, 0, nil).Finish(r, 0))
		return
	}
	if usageErr, isUsageErr := errors.AsType[*chef.UsageError](err); isUsageErr {
		// The engine names a file by its absolute path.
		message := strings.ReplaceAll(err.Error(), s.project.ToAbsolute(target.File), target.File)
		if usageErr.Limit != "" && usageErr.Limit != stubLimit {
			report.SetLoadLimit(r, message, usageErr.Limit)
			s.AddOutcome(s.Console.NewView(subject, 0, nil).Finish(r, 0))
			return
		}
		err = UsageErrorf("%s", message)
	}
	r.Status, r.Reason, r.Error = chef.Errored, chef.ReasonError, err.Error()
	s.AddOutcome(report.NewOutcome(subject, r))
	if !strings.HasPrefix(err.Error(), subject.Title+":") {
		err = fmt.Errorf("%s: %w", subject.Title, err)
	}
	if mismatch := subject.DescribeMismatch(); mismatch != "" {
		err = fmt.Errorf("%w\n%s", err, mismatch)
	}
	s.reportError(err)
}

// reportError prints an error, and updates the status by its kind.
func (s *Session) reportError(err error) {
	var fault *chef.Fault
	switch {
	case errors.As(err, new(*chef.UsageError)):
		s.updateStatus(StatusUsageError)
	case errors.As(err, &fault):
		s.updateStatus(StatusFault)
		err = fmt.Errorf("internal error: %w\nThis is a bug in Chef. %s", err, s.saveFault(fault))
	default:
		s.updateStatus(StatusFault)
	}
	s.Console.PrintError(err.Error())
}

func (s *Session) reportNoTests(message string) {
	s.Console.PrintError(message)
	s.updateStatus(StatusNoTests)
}

// saveFault writes a fault's Go stack to a file, and returns a sentence that names it.
func (s *Session) saveFault(fault *chef.Fault) string {
	details := fmt.Appendf(nil, "chef %s\n%q\n%s\n\n%s", s.version, os.Args, fault.Cause, fault.Stack)
	path, err := s.store.WriteLocal(fmt.Sprintf("fault-%d.txt", os.Getpid()), details)
	if err != nil {
		return "Its details could not be saved: " + err.Error()
	}
	return "Please report it with the file " + path
}
