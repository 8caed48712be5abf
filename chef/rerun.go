package chef

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/chef-symex/chef/chef/triage"
)

// Rerun runs options.Saved on the test at an index of Tests, and explores nothing. Of the other options it uses
// MaxSteps, FailFast, IsAccepted and OnFinding. The result's Cases are those that ran. If ctx ends, it returns what it has so far.
func (s *Suite) Rerun(ctx context.Context, test int, options Options) (*Result, error) {
	runner, err := s.Runner(context.WithoutCancel(ctx), test, options.MaxSteps)
	if err != nil {
		return nil, err
	}
	defer runner.Close() //nolint:errcheck // it only unmaps memory
	r := s.newResult(test)
	r.Reason = ReasonReplayed
	var failures triage.Set
	start, hasPassed := time.Now(), false
	for _, c := range options.Saved {
		f, answer, err := runner.replayCase(ctx, c)
		r.Seconds = time.Since(start).Round(time.Millisecond).Seconds()
		if ctx.Err() != nil {
			r.Reason = ReasonInterrupted
			break
		} else if errors.As(err, new(*UsageError)) {
			r.Error = cmp.Or(r.Error, err.Error())
			continue
		} else if err != nil {
			return nil, err
		}
		c.Seconds = r.Seconds
		r.Cases, hasPassed = append(r.Cases, c), hasPassed || answer.hasPassed()
		if f == nil {
			continue
		}
		f.Seconds = r.Seconds
		if _, isNew := failures.Add(*f); !isNew || f.Limit != "" {
			continue
		}
		if options.OnFinding != nil {
			options.OnFinding(*f)
		}
		if options.FailFast && (options.IsAccepted == nil || !options.IsAccepted(*f)) {
			r.Reason = ReasonFailFast
			break
		}
	}
	if r.Error != "" {
		r.Reason = ReasonError
	}
	r.Findings, r.Limits = failures.Split()
	r.SetStatus(hasPassed)
	return &r, nil
}
