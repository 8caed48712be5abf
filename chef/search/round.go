package search

import (
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/chef-symex/chef/chef/cost"
	"github.com/chef-symex/chef/chef/explore"
	"github.com/chef-symex/chef/chef/guest"
	"github.com/chef-symex/chef/chef/input"
	"github.com/chef-symex/chef/chef/native"
	"github.com/chef-symex/chef/chef/result"
	"github.com/chef-symex/chef/cupa"
	"github.com/chef-symex/chef/hltree"
)

// roundKind says what a round is for. plan.go has their order.
type roundKind int

const (
	// proofRound explores one call from the clean state. Only it can exhaust a test.
	proofRound roundKind = iota
	// warmRound explores from a state in which lazy imports are done and caches are filled, where runs are faster.
	warmRound
	// extraRound explores sequences of calls or another hash seed, for a bounded cost.
	extraRound
	// mutationRound has no tree. It looks for what the proof round has lost.
	mutationRound
)

// round is the exploration of one execution tree by all workers.
type round struct {
	kind  roundKind
	index int
	// snapshot is what runs start from. It is the clean state under hashSeed, after the calls of history.
	snapshot *native.Snapshot
	hashSeed uint32
	history  []input.Input
	// callCount is the number of calls on each path.
	callCount    int
	isExactOrder bool
	// resetsMutants runs each mutant from the snapshot, as the warm tree has shown all that later calls do.
	resetsMutants bool
	// interrupted, if set, is the round that goes on after this one.
	interrupted *round
	// costLimit, unless it is zero, is the search's total cost at which the plan is consulted.
	costLimit cost.Cost

	tree          hltree.Tree
	lowLevelPaths atomic.Int64
	// pendingStateCount counts the states of the exhaustive tree that are pending or running, and blockedStateCount
	// those of them that wait for the triage of a hang candidate.
	pendingStateCount, blockedStateCount atomic.Int64
	resumedStateCount                    atomic.Int64
	orders                               atomic.Uint32 // a guest.Order
	// branchHistory is a cache, and nil while the search is suspended.
	branchHistory *cupa.History
	mailboxes     []mailbox
	// parked holds, by worker, the states of workers that have left the round. Each is also where the root and the seeds start.
	parked []parkedStates

	lock      sync.Mutex
	gaps      map[gapKind]string
	pathCases []*result.Case
}

// parkedStates are the states of one worker. Those of initial are run first, in order.
type parkedStates struct{ initial, pending []*explore.State }

func (r *round) isComplete() bool { return r.kind != mutationRound && r.pendingStateCount.Load() == 0 }

// hasLargeTree reports whether the tree is far from its end.
func (r *round) hasLargeTree() bool { return r.pendingStateCount.Load() > r.resumedStateCount.Load()/2 }

// countsPaths reports whether the round's paths are those of the result.
func (r *round) countsPaths() bool { return r.kind == proofRound || r.kind == warmRound }

func (r *round) getOrders() guest.Order { return guest.Order(r.orders.Load()) }

// gapKind is a reason why a tree does not account for every input.
type gapKind int

const (
	limitGap gapKind = iota
	unmodeledGap
	hangGap
	// Mutation may find failures among the inputs that the kinds from here on have lost.
	solverGap
	longPathGap
	evictionGap
)

// markIncomplete records a gap. It keeps the first description of each kind.
func (r *round) markIncomplete(kind gapKind, description string) {
	r.lock.Lock()
	defer r.lock.Unlock()
	if r.gaps[kind] == "" {
		r.gaps[kind] = description
	}
}

func (r *round) hasLostInputs() bool {
	return slices.ContainsFunc(slices.Collect(maps.Keys(r.gaps)), func(kind gapKind) bool { return kind >= solverGap })
}

// getGaps describes each gap. No worker may be running.
func (r *round) getGaps() []string {
	return append(slices.Collect(maps.Values(r.gaps)), describeOrders("a path", r.getOrders())...)
}

// describeOrders describes the gaps that come of observing orders.
func describeOrders(subject string, orders guest.Order) (gaps []string) {
	const prefix = " observed the order of a hash table, which depends on "
	if orders&guest.SeededOrder != 0 {
		gaps = append(gaps, subject+prefix+"the hash seed")
	}
	if orders&guest.AddressOrder != 0 {
		gaps = append(gaps, subject+" observed an order or a text that depends on the addresses of objects")
	}
	if orders&guest.ListingOrder != 0 {
		gaps = append(gaps, subject+" observed the order of a directory's entries, which depends on the file system")
	}
	if orders&guest.StackDepth != 0 {
		gaps = append(gaps, subject+" met the recursion limit, at a call that depends on the test runner")
	}
	if orders == guest.SymbolicOrder {
		gaps = append(gaps, subject+prefix+"the input, and not every such order was explored")
	}
	return gaps
}

func (r *round) addPathCase(c result.Case) {
	r.lock.Lock()
	defer r.lock.Unlock()
	r.pathCases = append(r.pathCases, &c)
}

// evictStates keeps up to maxCount of some states, and marks the round incomplete if its tree needed another.
func (r *round) evictStates(states []*explore.State, maxCount int) []*explore.State {
	kept, evicted := cupa.Evict(states, maxCount)
	evicted = slices.DeleteFunc(evicted, func(state *explore.State) bool { return state.IsSeeded })
	if len(evicted) > 0 {
		r.markIncomplete(evictionGap, "pending states were dropped to stay within the memory limit")
		r.pendingStateCount.Add(-int64(len(evicted)))
	}
	return kept
}
