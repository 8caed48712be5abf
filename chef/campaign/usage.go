package campaign

import (
	"math"
	"time"

	"github.com/chef-symex/chef/chef/cost"
)

const (
	// The first slices take 1/firstSliceFraction of the time that loading leaves, each within these bounds. A test in
	// which no input ends goes on to the upper bound.
	firstSliceFraction           = 3
	minFirstSlice, maxFirstSlice = 20 * time.Millisecond, time.Second
	// minSlice amortizes resuming a search.
	minSlice = time.Second
	// An edge that another test with a weight has covered counts 1/sharedEdgeDivisor.
	sharedEdgeDivisor = 16
)

// Usage is what the sharing of time knows of one test, on one machine or on many. It is plain data.
type Usage struct {
	// Weight is that of the [Test].
	Weight  float64 `json:",omitempty"`
	Cost    cost.Cost
	Elapsed time.Duration
	// GainCount counts the edges that the last slice has added, and FirstGainCount those of them that no other test with
	// a weight had.
	GainCount      int
	FirstGainCount int `json:",omitempty"`
	// HasVerdict reports that some input has passed or failed.
	HasVerdict bool
}

// NeedsFirstSlice reports whether the test comes before all those for which this is false.
func (u Usage) NeedsFirstSlice() bool { return !u.HasVerdict && u.Elapsed < maxFirstSlice }

// GetFirstSliceLength takes an equal share of the time that loading leaves, and the time of the campaign. A test
// with a large weight does not wait for all others to start.
func (u Usage) GetFirstSliceLength(timePerTest, totalTime time.Duration) time.Duration {
	length := min(max(timePerTest/firstSliceFraction, minFirstSlice, u.Elapsed), maxFirstSlice)
	return max(length, time.Duration(u.Weight*float64(totalTime))/firstSliceFraction)
}

// GetPriority estimates the test's rate of gain from the edges that its last slice added. Slices grow with the time so
// far, so a test that gains nothing still gets one now and then.
func (u Usage) GetPriority() float64 {
	const priorGains = 0.5
	if u.Weight == 0 {
		return (float64(u.GainCount) + priorGains) / float64(u.Cost+1)
	}
	// The root damps the gain of a first slice, which any input has. The time includes the next slice, or each of many
	// trivial tests would get a second one before the main test does.
	gain := math.Sqrt(float64(u.FirstGainCount) + float64(u.GainCount)/sharedEdgeDivisor)
	return u.Weight * (1 + gain) / (u.Elapsed + minSlice).Seconds()
}

// GetSliceLength returns the length of a later slice of a test that has run for elapsed. No slice takes more than half
// of the remaining time.
func GetSliceLength(elapsed, remaining time.Duration) time.Duration {
	return max(min(elapsed/2, remaining/2), minSlice)
}
