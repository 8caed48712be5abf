package search

import (
	"testing"

	"github.com/chef-symex/chef/chef/input"
)

func TestPlanMemory_DefaultLimitDoesNotCapTheWorkers(t *testing.T) {
	const largeSnapshotBytes = 32 << 20
	for _, jobs := range []int{1, 8, 64, 192} {
		options := Options{Jobs: jobs}.WithDefaults()
		plan := options.planMemory(largeSnapshotBytes)
		if plan.jobs != jobs || int64(jobs*(plan.cacheBytes+plan.stateBytes)) > options.MaxMemory/2 {
			t.Errorf("%d jobs in %d MiB gave %+v", jobs, options.MaxMemory>>20, plan)
		}
	}
	if plan := (Options{Jobs: 64, MaxMemory: MinMemory}).planMemory(largeSnapshotBytes); plan.jobs != 1 {
		t.Errorf("the least memory gave %+v", plan)
	}
}

func TestPlanMemory_StartsFewerWorkersForALongSeed(t *testing.T) {
	options := Options{Jobs: 8, Seeds: []input.Packed{make(input.Input, input.MaxLength).Pack()}}.WithDefaults()
	if plan := options.planMemory(16 << 20); int64(plan.jobs*input.MaxLength*seedCopyBytes) > options.MaxMemory/2 {
		t.Errorf("%d MiB gave %+v", options.MaxMemory>>20, plan)
	}
}
