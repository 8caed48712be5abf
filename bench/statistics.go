package main

import (
	"math"
	"slices"
)

var (
	// notMeasured is the value of a metric that was not measured.
	notMeasured = math.NaN()
	// notReached is the time to an event that did not occur.
	notReached = math.Inf(1)
)

// getColumn returns one metric of each seed.
func (s series) getColumn(index int) (values []float64) {
	for _, f := range s {
		values = append(values, f[index])
	}
	return values
}

// median returns the median of one metric over the seeds.
func (s series) median(index int) float64 {
	values := s.getColumn(index)
	if len(values) == 0 {
		return notMeasured
	}
	slices.Sort(values)
	return (values[(len(values)-1)/2] + values[len(values)/2]) / 2
}

// geometricMean is notMeasured if any value is: a failed run must not improve a mean.
func geometricMean(values []float64) float64 {
	sum := 0.0
	for _, value := range values {
		sum += math.Log(value)
	}
	return math.Exp(sum / float64(len(values)))
}

// maxKnown returns the maximum of the values that are not notMeasured.
func maxKnown(values ...float64) float64 {
	values = slices.DeleteFunc(slices.Clone(values), math.IsNaN)
	if len(values) == 0 {
		return notMeasured
	}
	return slices.Max(values)
}
