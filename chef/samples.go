package chef

import (
	"cmp"
	"context"
	"encoding/hex"
	"fmt"
	"slices"
	"strconv"

	"github.com/chef-symex/chef/chef/input"
)

// MaxSampleSize is the limit on the size of a sample, in bytes.
const MaxSampleSize = input.MaxLength

// EncodedSample is the input that a sample stands for.
type EncodedSample struct {
	// Input is for [Options].Seeds. If it is nil, Mismatch says why the sample is outside the test's bounds.
	Input    input.Packed
	Mismatch string
}

// EncodeSamples turns the content of sample files into inputs of the test at an index of Tests, one for each. A sample
// is the value of [Test].SampleParameter, and the other parameters have their simplest values.
//
// If the test has left out the size of that parameter, it grows to fit, and Tests changes. So call this before the suite
// is shared, before [Suite.SetUp], and before its inputs are used.
func (s *Suite) EncodeSamples(ctx context.Context, test int, samples [][]byte) ([]EncodedSample, error) {
	runner, err := s.newRunner(ctx, test, 0)
	if err != nil {
		return nil, err
	}
	defer runner.Close() //nolint:errcheck // it only unmaps memory
	indices := make([]int, len(samples))
	for i := range indices {
		indices[i] = i
	}
	// An input depends on the bounds, so the longest sample that the test accepts comes first, and decides them.
	slices.SortStableFunc(indices, func(a, b int) int { return cmp.Compare(len(samples[b]), len(samples[a])) })
	encoded, isSized := make([]EncodedSample, len(samples)), false
	for _, i := range indices {
		encoded[i], err = runner.encodeSample(ctx, samples[i])
		if err == nil && !isSized && encoded[i].Input != nil {
			isSized = true
			var hasGrown bool
			if hasGrown, err = runner.growSize(ctx, len(samples[i])); hasGrown {
				encoded[i], err = runner.encodeSample(ctx, samples[i])
			}
		}
		if err != nil {
			return nil, err
		}
	}
	return encoded, nil
}

func (r *Runner) encodeSample(ctx context.Context, data []byte) (sample EncodedSample, err error) {
	if len(data) > MaxSampleSize {
		return sample, &UsageError{Message: fmt.Sprintf("a sample has %d bytes, and the limit is %d", len(data), MaxSampleSize)}
	}
	in, mismatch, err := r.requestDraws(ctx, "sample", hex.EncodeToString(data))
	return EncodedSample{in.Pack(), mismatch}, err
}

// growSize makes the sample parameter fit a length, in the suite's clean state, unless its size is stated.
func (r *Runner) growSize(ctx context.Context, length int) (hasGrown bool, err error) {
	s, lengthText := r.suite, strconv.Itoa(length)
	r.instance.Restore(s.clean)
	answer, err := r.sendRequest(ctx, nil, r.maxSteps, "grow", lengthText)
	if err != nil || len(answer.Tests) != 1 || slices.Equal(answer.Tests[0].Bounds, s.Tests[r.test].Bounds) {
		return false, err
	}
	s.clean, s.variants, s.Tests[r.test] = r.instance.Snapshot(), nil, answer.Tests[0]
	s.growRequests = append(s.growRequests, []string{"grow", strconv.Itoa(r.test), lengthText})
	return true, nil
}

// ExtractSample returns the content of the sample file for the arguments of these literals. It returns nil if the value
// of [Test].SampleParameter is no string.
func (r *Runner) ExtractSample(ctx context.Context, args []string) ([]byte, error) {
	r.instance.Restore(r.suite.clean)
	answer, err := r.sendConversion(ctx, nil, max(r.maxSteps, DefaultMaxSteps), "extract", args...)
	if err != nil || answer.Data == nil {
		return nil, err
	}
	return hex.AppendDecode([]byte{}, []byte(*answer.Data))
}
