package solver

import (
	"sort"

	"github.com/chef-symex/chef/chef/expr"
	"github.com/chef-symex/chef/chef/input"
)

// set identifies an interned list of sorted, disjoint, nonadjacent ranges. Zero is no set.
type set uint32

const empty set = 1

// sets interns sets, so that splitting a domain by a condition is one look-up after the first time.
type sets struct {
	ranges [][]expr.Span
	ids    map[string]set
	splits map[uint64][2]set
	bytes  int
}

func newSets() sets {
	s := sets{ranges: make([][]expr.Span, 1), ids: map[string]set{}, splits: map[uint64][2]set{}}
	s.intern(nil)
	return s
}

func (s *sets) intern(ranges []expr.Span) set {
	key := input.AppendRanges(make([]byte, 0, 64), ranges)
	id, ok := s.ids[string(key)]
	if !ok {
		id = set(len(s.ranges))
		s.ranges, s.ids[string(key)] = append(s.ranges, ranges), id
		s.bytes += 64 + len(key) + 16*cap(ranges)
	}
	return id
}

// split returns the members of domain that are in by, and those that are not.
func (s *sets) split(domain, by set) (in, out set) {
	key := uint64(domain)<<32 | uint64(by)
	halves, ok := s.splits[key]
	if !ok {
		in, out := splitRanges(s.ranges[domain], s.ranges[by])
		halves = [2]set{s.intern(in), s.intern(out)}
		s.splits[key] = halves
		s.bytes += 32
	}
	return halves[0], halves[1]
}

func splitRanges(domain, by []expr.Span) (in, out []expr.Span) {
next:
	for _, r := range domain {
		for ; len(by) > 0 && by[0].Low <= r.High; by = by[1:] {
			cut := by[0]
			if cut.High < r.Low {
				continue
			}
			if cut.Low > r.Low {
				out = append(out, expr.Span{Low: r.Low, High: cut.Low - 1})
			}
			in = append(in, expr.Span{Low: max(r.Low, cut.Low), High: min(r.High, cut.High)})
			if cut.High >= r.High {
				continue next
			}
			r.Low = cut.High + 1
		}
		out = append(out, r)
	}
	return in, out
}

func contains(ranges []expr.Span, v uint64) bool {
	i := sort.Search(len(ranges), func(i int) bool { return ranges[i].High >= v })
	return i < len(ranges) && ranges[i].Low <= v
}

func isSingleton(ranges []expr.Span) bool { return len(ranges) == 1 && ranges[0].Low == ranges[0].High }
