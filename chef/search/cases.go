package search

import (
	"context"
	"errors"
	"slices"

	"github.com/chef-symex/chef/chef/result"
	"github.com/chef-symex/chef/chef/target"
)

// listFoundCases returns the cases that stand for a path, and those that add coverage. They have only their draws.
func (s *Search) listFoundCases() (found []*result.Case) {
	if reported := s.reported.Load(); reported != nil {
		found = slices.Clone(reported.pathCases)
	}
	if s.options.KeepPaths && s.options.NoMutate { // the paths cover what the other rounds have
		return found
	}
	for _, event := range s.corpus.GetEvents() {
		if event.Case != nil && event.Case.Args == nil {
			found = append(found, event.Case)
		}
	}
	return found
}

// describeCases returns the cases of the result, each once: those given, and those found.
func (s *Search) describeCases(ctx context.Context) ([]result.Case, error) {
	found := s.listFoundCases()
	isDescribed := func(c *result.Case) bool {
		_, ok := s.describedCases[c]
		return ok
	}
	if err := s.describeNewCases(ctx, slices.DeleteFunc(slices.Clone(found), isDescribed)); err != nil {
		return nil, err
	}
	cases, seen := slices.Clone(s.givenCases), map[string]bool{}
	for _, c := range found {
		if described := s.describedCases[c]; described != nil {
			cases = append(cases, *described)
		}
	}
	return append([]result.Case{}, slices.DeleteFunc(cases, func(c result.Case) bool {
		key := c.GetKey()
		isDuplicate := seen[key]
		seen[key] = true
		return isDuplicate
	})...), nil
}

func (s *Search) describeNewCases(ctx context.Context, cases []*result.Case) error {
	if len(cases) == 0 {
		return nil
	}
	runner, err := s.target.NewRunner(ctx, target.RunnerConfig{MaxSteps: s.options.MaxSteps})
	if err != nil {
		return err
	}
	defer runner.Close() //nolint:errcheck // it only unmaps memory
	for _, c := range cases {
		described, err := runner.Describe(ctx, c.Input)
		if err != nil && !errors.As(err, new(*result.UsageError)) {
			return err
		}
		if described != nil {
			described.Seconds, described.Shown = c.Seconds, nil
		}
		s.describedCases[c] = described
	}
	return nil
}
