package chef_test

import (
	"testing"
	"time"

	"github.com/chef-symex/chef/chef"
	"github.com/chef-symex/chef/chef/cost"
	"github.com/chef-symex/chef/chef/search"
)

// One run that builds the alphabet costs more than the whole budget.
func TestSearch_StartsAfterSetUpOfStrategy(t *testing.T) {
	suite := loadSuite(t, "cpython", chef.Source{Dir: "testdata", File: "lazy_strategy_test.py"})
	s, err := search.New(t.Context(), suite.GetTarget(0), chef.Options{Jobs: 1, Time: time.Hour})
	requireNoError(t, err)
	defer s.Close()
	progress, err := s.Advance(t.Context(), 200*cost.Millisecond)
	requireNoError(t, err)
	if progress.HLPaths == 0 || progress.Cost > cost.Second {
		t.Errorf("expected a path within a second of cost, got %d paths for the cost %d", progress.HLPaths, progress.Cost)
	}
}
