package host

import (
	"maps"
	"reflect"
	"slices"
)

// IsEquivalent reports whether s and other would return the same result for every call. Their output may differ. It may
// return false for two states that made the same change to a file independently.
func (s *State) IsEquivalent(other *State) bool {
	sameDescriptor := func(a, b descriptor) bool {
		return a.inode == b.inode && a.offset == b.offset && a.rights == b.rights && a.flags == b.flags &&
			a.preopened == b.preopened && a.shareGroup == b.shareGroup && slices.Equal(a.listing, b.listing)
	}
	return s == other || s.root == other.root && s.elapsed == other.elapsed && s.random == other.random &&
		s.exited == other.exited && s.stdinRead == other.stdinRead && s.lastNumber == other.lastNumber &&
		s.observations == other.observations &&
		slices.EqualFunc(s.descriptors, other.descriptors, sameDescriptor) && maps.Equal(s.overlay, other.overlay) &&
		reflect.DeepEqual(s.config, other.config)
}
