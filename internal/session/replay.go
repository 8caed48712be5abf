package session

import (
	"context"
	"slices"

	"github.com/chef-symex/chef/chef"
	"github.com/chef-symex/chef/internal/store"
)

// Replay reruns the saved cases and the examples of the tests that PATH[::NAME] arguments select, and summarizes the
// run. If caseID is not empty, it reruns only the cases with that ID, and reports an accepted finding as any other.
func (s *Session) Replay(ctx context.Context, args []string, caseID string) error {
	s.showsAccepted = caseID != ""
	err := s.visitSavedTests(ctx, args, func(t Test, saved savedCases) error {
		cases := saved.listWithExamples(t)
		if caseID != "" {
			cases = slices.DeleteFunc(cases, func(c chef.Case) bool { return store.GetCaseID(c) != caseID })
		}
		if caseID == "" || len(cases) > 0 {
			s.newReplayJob(ctx, t, saved, cases).run(ctx)
		}
		return nil
	})
	switch {
	case err != nil:
		return err
	case caseID != "" && len(s.outcomes) == 0:
		return UsageErrorf("no saved case has the ID %s", caseID)
	}
	return s.Summarize(ctx, s.describeNoSavedCases("replay"))
}
