package chef

import (
	"context"
	"slices"

	"github.com/chef-symex/chef/chef/result"
)

// The words of the request options, as docs/engines.md describes them.
const (
	// OptionDiscovered says that the file was found by a search, so its test runner's settings may exclude it.
	OptionDiscovered = "discovered"
	optionExplain    = "explain"
)

// ExplainFinding returns the message that the test's own runner gives for a finding of the test at an index of Tests,
// such as the values in a failed assertion. If there is none, it returns the finding's message.
//
// That takes code which would slow down the search, so the first call loads the file again.
func (s *Suite) ExplainFinding(ctx context.Context, test int, f Finding) string {
	if s.parent != nil {
		return s.parent.ExplainFinding(ctx, test, f)
	}
	if f.Type != s.explainedType || len(f.Stack) == 0 || f.Stack[len(f.Stack)-1].Role == result.RoleLibrary {
		return f.Message
	}
	explainer := s.getExplainer(ctx)
	if explainer == nil || len(explainer.Tests) != len(s.Tests) || explainer.Tests[test].Name != s.Tests[test].Name {
		return f.Message
	}
	runner, err := explainer.Runner(ctx, test, s.source.MaxSteps)
	if err != nil {
		return f.Message
	}
	defer runner.Close() //nolint:errcheck // it only unmaps memory
	snapshot, err := runner.suite.getSnapshot(ctx, variant{hashSeed: f.GetHashSeed()})
	if err != nil {
		return f.Message
	}
	answer, _ := runner.sendCase(ctx, snapshot, f.Case, "call", runner.maxSteps)
	if explained := runner.getFailure(ctx, answer); explained != nil && isSameFailure(explained, &f) {
		return explained.Message
	}
	return f.Message
}

// isSameFailure ignores the lines and roles of frames, which depend on the code that explains a failure.
func isSameFailure(a, b *Finding) bool {
	return a.Type == b.Type && slices.EqualFunc(a.Stack, b.Stack, func(x, y Frame) bool { return x.File == y.File && x.Function == y.Function })
}

// getExplainer returns the source as it loads with optionExplain, or nil if that fails.
func (s *Suite) getExplainer(ctx context.Context) *Suite {
	s.explainerLock.Lock()
	defer s.explainerLock.Unlock()
	if s.explainer == nil {
		source := s.source
		source.Options = append(slices.Clone(source.Options), optionExplain)
		s.explainer, _ = s.engine.Load(ctx, source)
	}
	return s.explainer
}
