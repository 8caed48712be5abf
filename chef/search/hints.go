package search

import (
	"math/bits"
	"math/rand/v2"
	"slices"

	"github.com/chef-symex/chef/chef/mutate"
	"github.com/chef-symex/chef/hltree"
)

// hintLevelCount is the number of priorities of a hint.
const hintLevelCount = 7

// hintQueue holds the hints that have not been applied. The level of a hint is the logarithm of the number of hints that
// its comparison has given, so those of common comparisons do not delay one from code that few runs reach.
type hintQueue struct {
	params *Params
	random *rand.Rand
	// levels has the newest hints last.
	levels [hintLevelCount][]mutate.ComparisonHint
	// counts is by a hash of the comparison, and stops at the last level.
	counts [1 << 16]uint8
	// isRedundant has the hash of each comparison that has been applied. classSizes counts those by a hash of their site and
	// of the edges that their first input took.
	isRedundant map[uint64]bool
	classSizes  map[uint64]int
}

func newHintQueue(params *Params, random *rand.Rand) *hintQueue {
	return &hintQueue{params: params, random: random, isRedundant: map[uint64]bool{}, classSizes: map[uint64]int{}}
}

// recordEdges takes the edges of a hinted input, and reports whether the hint's constant is redundant: many others of its
// site have led to the same edges, as most keys of a large table do.
func (q *hintQueue) recordEdges(hint mutate.ComparisonHint, edges []uint16) (isRedundant bool) {
	comparison := hint.HashComparison()
	if _, isKnown := q.isRedundant[comparison]; !isKnown {
		class := hint.Site
		for _, edge := range edges {
			class += hltree.Mix(1, uint64(edge))
		}
		q.classSizes[class]++
		q.isRedundant[comparison] = q.params.SkipRedundantHints && q.classSizes[class] > q.params.MaxClassSize
	}
	return q.isRedundant[comparison]
}

func (q *hintQueue) add(hint mutate.ComparisonHint) {
	count := &q.counts[hint.HashComparison()>>48]
	level := bits.Len8(*count)
	if level < hintLevelCount-1 && q.params.PreferRareHints {
		*count++
	}
	q.levels[level] = append(q.levels[level], hint)
}

// take removes a hint of the lowest level, most often a new one, and drops most redundant ones. A large table gives
// hundreds of hints at once, which must not keep the mutants waiting, so every second call returns false.
func (q *hintQueue) take() (hint mutate.ComparisonHint, ok bool) {
	const redundantDivisor = 16
	for isDue := q.random.IntN(2) == 0; isDue && !ok; {
		level := slices.IndexFunc(q.levels[:], func(hints []mutate.ComparisonHint) bool { return len(hints) > 0 })
		if level < 0 {
			break
		}
		hints := q.levels[level]
		index := len(hints) - 1 - q.random.IntN(len(hints))>>q.random.IntN(8)
		hint = hints[index]
		q.levels[level] = slices.Delete(hints, index, index+1)
		ok = !q.isRedundant[hint.HashComparison()] || q.random.IntN(redundantDivisor) == 0
	}
	return hint, ok
}
