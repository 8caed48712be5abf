package cupa

import (
	"math"
	"math/bits"
	"sync/atomic"

	"github.com/chef-symex/chef/hltree"
)

// History records which branch outcomes runs have taken: anywhere, and at each node of the execution tree. The
// selectors of one tree share it without a lock, so that none repeats what another has done. It is a hash table that
// may lose or confuse entries. The zero value is empty.
type History struct {
	covered [1 << 14]atomic.Uint64 // a bit for each branch outcome
	visits  [1 << 20]atomic.Uint32 // the upper half is a part of the key, and the lower half the value
}

// IsCovered reports whether some run has taken a branch outcome.
func (h *History) IsCovered(outcome uint64) bool {
	return h.covered[outcome/64%uint64(len(h.covered))].Load()>>(outcome%64)&1 != 0
}

func (h *History) markCovered(outcome uint64) {
	if !h.IsCovered(outcome) {
		h.covered[outcome/64%uint64(len(h.covered))].Or(1 << (outcome % 64))
	}
}

// HasPredicate reports whether some run has taken either outcome of a state's predicate.
func HasPredicate[T any](h *History, state *State[T]) bool {
	return h.IsCovered(state.GetBranchOutcome()) || h.IsCovered(state.getSiblingOutcome())
}

const maxVisitValue = 0xffff

func (h *History) getSlot(key uint64) (slot *atomic.Uint32, tag uint32) {
	key = hltree.Mix(key, 0)
	return &h.visits[key%uint64(len(h.visits))], uint32(key>>32) &^ maxVisitValue
}

func (h *History) getValue(key uint64) uint32 {
	slot, tag := h.getSlot(key)
	if value := slot.Load() ^ tag; value <= maxVisitValue {
		return value
	}
	return 0
}

func (h *History) raiseValue(key uint64, value uint32) {
	if value <= maxVisitValue && value > h.getValue(key) {
		slot, tag := h.getSlot(key)
		slot.Store(tag | value)
	}
}

// visit is one branch outcome at one node.
type visit struct {
	node, outcome  uint64
	remainingInput uint32 // above zero
}

func getVisit[T any](s *State[T], predicateHash uint64) visit {
	return visit{s.Path, hltree.Mix(hltree.Mix(s.Path, s.Site), predicateHash), uint32(max(int(s.RemainingInput)-math.MinInt16, 1))}
}

// recordOutcome records that a run has taken an outcome at a node.
func (h *History) recordOutcome(v visit) { h.raiseValue(v.outcome, v.remainingInput) }

// recordAttempt records that a state has been resumed.
func (h *History) recordAttempt(v visit) {
	h.raiseValue(v.node, h.getValue(v.node)+1)
	h.recordOutcome(v)
}

// visitBucket classifies what has been done where a state forked: how often the node has been tried, and whether the
// outcome has been taken there, with less remaining input or with as much. At zero, nothing has.
type visitBucket uint8

const (
	attemptLevels, outcomeLevels = 4, 3
	visitBucketCount             = attemptLevels * outcomeLevels
)

func (h *History) getVisitBucket(v visit) visitBucket {
	bucket := outcomeLevels * visitBucket(min(bits.Len32(h.getValue(v.node)), attemptLevels-1))
	remainingInput := h.getValue(v.outcome)
	switch {
	case remainingInput >= v.remainingInput:
		return bucket + 2
	case remainingInput > 0:
		return bucket + 1
	}
	return bucket
}
