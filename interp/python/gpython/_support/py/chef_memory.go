package py

import (
	"strings"

	chef "github.com/chef-symex/chef/symapi/go"
)

// repeat is str.__mul__ for a count that is not negative. Stock grows its buffer piece by piece, which would reach the
// sandbox's limits first. It reports whether it has made the result.
func (s String) repeat(count Int) (String, bool) {
	const largeSize = 1 << 16
	if chef.Optimizing && chef.IsSymbolic(count) {
		s = s[:chef.Concretize(len(s))]
	} else if count < 2 || chef.Optimizing && chef.UpperBound(uint64(len(s))) < largeSize/uint64(count) {
		return "", false
	}
	if len(s) > 0 && int(count) > chef.MaxAllocation/len(s) {
		chef.OversizedAllocation(uint64(len(s)) * uint64(count))
	}
	// Each large size is a costly path, so the search seldom takes that side.
	if chef.Prefer(len(s)*int(count) < largeSize) {
		return "", false
	}
	return String(strings.Repeat(string(s), int(chef.Concretize(count)))), true
}
