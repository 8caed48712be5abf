package chef

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"

	"github.com/chef-symex/chef/chef/native"
	"github.com/chef-symex/chef/internal/cache"
)

// OptionGenerated is one of [Source].Options: Chef has written the file, so the settings of pytest do not apply to it.
const OptionGenerated = "generated"

// LibraryDir returns the directory of the engine's standard library.
func (e *Engine) LibraryDir() string { return e.image.Library }

// Survey is a guest that has imported a package, and serves the request `package` of docs/engines.md. Each request
// runs on the state that the last complete one left. It serves one goroutine.
type Survey struct {
	suite    *Suite
	instance *native.Instance
	state    *native.Snapshot
	// unmodeled names the first unmodeled operation of the last request.
	unmodeled string
}

// StartSurvey imports source.Package. source.File is where its harnesses will be, and need not exist yet.
func (e *Engine) StartSurvey(ctx context.Context, source Source) (*Survey, error) {
	suite, err := e.Load(ctx, source)
	if err != nil {
		return nil, err
	}
	instance, err := e.program.Instantiate(ctx, suite.clean)
	return &Survey{suite: suite, instance: instance, state: suite.clean}, err
}

// Close frees the survey.
func (s *Survey) Close() error { return s.instance.Close() }

// Send decodes the reply to a request into result. If the guest replies with an error, or hangs, exits or crashes, the
// error is a [*UsageError].
func (s *Survey) Send(ctx context.Context, maxSteps int64, result any, words ...string) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	data, outcome := s.instance.Serve(ctx, nil, maxSteps, append([]string{"package"}, words...)...)
	if s.unmodeled = outcome.Unmodeled; s.instance.Interrupted() || ctx.Err() != nil {
		s.Rollback()
		_, _, message := describeInterruption(outcome, maxSteps)
		return cmp.Or[error](ctx.Err(), &UsageError{Message: message})
	}
	s.instance.Host.ClearOutput()
	var r reply
	if err := json.Unmarshal(data, &r); err != nil {
		return fmt.Errorf("the engine's reply to package %s: %w", words[0], err)
	}
	if message := cmp.Or(r.Error, r.Skip); message != "" {
		return &UsageError{Message: message}
	}
	return json.Unmarshal(data, cmp.Or[any](result, &r))
}

// Commit makes the present state the one that an interrupted request returns to.
func (s *Survey) Commit() { s.state = s.instance.Snapshot() }

// Rollback returns to the state of the last Commit.
func (s *Survey) Rollback() { s.instance.Restore(s.state) }

// GetNewUnmodeled names an unmodeled operation of the last request, unless the package's own import had one too.
func (s *Survey) GetNewUnmodeled() string {
	if s.suite.loadObservations.Unmodeled != "" {
		return ""
	}
	return s.unmodeled
}

// SaveBytecode keeps what the guest had compiled at the last Commit, for the load of the harnesses.
func (s *Survey) SaveBytecode(ctx context.Context) {
	// Without the cache, that load compiles the modules again.
	_, _ = cache.UpdateDir(ctx, s.suite.cacheDir, func() (bool, error) { return s.state.Host.Save(guestCache, s.suite.cacheDir) })
}
