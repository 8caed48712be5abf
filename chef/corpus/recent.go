package corpus

import (
	"github.com/chef-symex/chef/chef/input"
	"github.com/chef-symex/chef/hltree"
)

// RecentSet is a lossy set of the latest inputs. Short fragments combine in few ways, so a third of all mutants are
// duplicates. The zero value is empty.
type RecentSet struct{ tags [1 << 18]uint32 }

// Add records an input, and reports whether it is new.
func (r *RecentSet) Add(in input.Input) (isNew bool) {
	hash := hltree.Mix(hltree.MixAll(0, in), 0)
	slot, tag := &r.tags[hash%uint64(len(r.tags))], uint32(hash>>32)
	isNew = *slot != tag
	*slot = tag
	return isNew
}
