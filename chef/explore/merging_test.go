package explore_test

import (
	"math/rand/v2"
	"testing"

	"github.com/chef-symex/chef/chef/explore"
	"github.com/chef-symex/chef/chef/internal/seeded"
)

// A state that moves, or whose cache is dropped, has its regions merged again under another input.
func TestMergedRegions_ReplayOnAnyExecutor(t *testing.T) {
	merges := 0
	seeded.Run(t, 60, func(random *rand.Rand) {
		s := newSearch(t, random)
		s.program = (&generator{Rand: random, prefer: true, omitsLabels: true}).generateBlock(6, 2)
		var executors []*explore.Executor
		for _, budget := range []int{largeBudget, seeded.Pick(random, largeBudget, 0)} {
			target := s.program.buildTarget(t)
			target.Merge = true
			e, err := explore.New(target, random, budget)
			if err != nil {
				t.Fatal(err)
			}
			executors = append(executors, e)
		}
		s.runWithMigration(executors...)
		s.expectEveryPath()
		merges += executors[0].GetMergeCount() + executors[1].GetMergeCount()
	})
	t.Log(merges, "merges")
	if merges == 0 {
		t.Error("nothing was merged")
	}
}
