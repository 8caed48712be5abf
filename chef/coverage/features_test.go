package coverage_test

import (
	"testing"

	"github.com/chef-symex/chef/chef/coverage"
)

func TestFeaturesCountEdgesInBuckets(t *testing.T) {
	var f coverage.Features
	for _, c := range []struct {
		repeatCount     int
		keep            bool
		newFeatureCount int
	}{
		{1, false, 0}, {1, true, 2}, {1, true, 0}, {2, true, 1}, {3, true, 1}, {5, true, 1}, {7, true, 0},
		{128, true, 1}, {256, true, 0}, {257, true, 0}, {1000, true, 0},
	} {
		// The log comes in batches, and its edges run across them.
		for range c.repeatCount + 1 {
			f.Log([]uint64{7})
		}
		if _, newFeatureCount := f.FinishRun(c.keep); newFeatureCount != c.newFeatureCount {
			t.Errorf("%+v gave %d", c, newFeatureCount)
		}
	}
}
