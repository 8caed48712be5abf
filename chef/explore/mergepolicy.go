package explore

import (
	"math/bits"
	"slices"
)

// mergePolicy learns at which sites merging is profitable. Most branches of an interpreter are the guest program's own:
// the sides rejoin with a true and a false, and the next branch separates them again. So a merge counts as a gain until
// the same variables are branched on.
type mergePolicy struct {
	sites  map[uint64]*siteStats // by site and high-level opcode
	recent []recentMerge         // the merges of this run that can still be undone
}

type siteStats struct {
	visitCount uint
	score      int
}

type recentMerge struct {
	*siteStats
	mergeCount int
	variables  uint64
	steps      int64
}

// The changes to a site's score, its maximum, and the number of steps within which a branch undoes a merge.
const (
	attemptCost     = 1
	mergeReward     = 2
	undoPenalty     = 2 * mergeReward
	maxScore        = 64
	undoWindowSteps = 20_000
)

// tryMerge charges attemptCost to location and returns its statistics. If the score is not positive, it backs off
// exponentially: it returns nil unless the visit count is a power of two.
func (p *mergePolicy) tryMerge(location uint64) *siteStats {
	stats := p.sites[location]
	if stats == nil {
		if p.sites == nil {
			p.sites = map[uint64]*siteStats{}
		}
		stats = new(siteStats)
		p.sites[location] = stats
	}
	stats.visitCount++
	if stats.score <= 0 && bits.OnesCount(stats.visitCount) != 1 {
		return nil
	}
	stats.score = max(stats.score, 0) - attemptCost
	return stats
}

func (p *mergePolicy) rewardMerge(stats *siteStats, mergeCount int, variables uint64, steps int64) {
	stats.score = min(stats.score+mergeReward*mergeCount, maxScore)
	p.recent = append(p.recent, recentMerge{stats, mergeCount, variables, steps})
}

// penalizeMerge counts a branch on variables as undoing the latest merge that forked on any of them.
func (p *mergePolicy) penalizeMerge(variables uint64, steps int64) {
	p.recent = slices.DeleteFunc(p.recent, func(m recentMerge) bool { return m.mergeCount == 0 || steps-m.steps > undoWindowSteps })
	for i, m := range slices.Backward(p.recent) {
		if m.variables&variables != 0 {
			p.recent[i].mergeCount, m.score = m.mergeCount-1, m.score-undoPenalty
			return
		}
	}
}
