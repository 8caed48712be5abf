package search

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"

	"github.com/chef-symex/chef/chef/corpus"
	"github.com/chef-symex/chef/chef/cost"
	"github.com/chef-symex/chef/chef/guest"
	"github.com/chef-symex/chef/chef/input"
	"github.com/chef-symex/chef/chef/result"
	"github.com/chef-symex/chef/chef/triage"
	"github.com/chef-symex/chef/hltree"
)

// Record is what one or more slices of a search have found, as plain data.
type Record struct {
	// Plan is nil unless the slice was exclusive.
	Plan *Plan

	// These describe the tree that has TreeID, which may have been replaced while the slice ran.
	TreeID        uint64
	Paths         []uint64
	LowLevelPaths int64
	Gaps          map[gapKind]string
	Orders        guest.Order

	// GivenEdges are those of the saved cases and the examples.
	Edges, GivenEdges []hltree.Edge
	Events            []corpus.Event
	Cases             []result.Case
	// Failures holds findings and limits, and ConfirmedCalls their keys.
	Failures         []result.Finding
	ConfirmedCalls   map[uint64]int
	HasPassed        bool
	LoadObservations guest.Observations
	// Reason is set if the search is over.
	Reason, UsageError string

	Stats     result.Stats
	Mutations int64
	Cost      cost.Cost
	Seconds   float64
}

// Plan is the state of plan.go between two slices.
type Plan struct {
	// TreeID is random, and changes with each new tree whose paths count. It is zero before the first.
	TreeID uint64
	// Kind is that of the present round. The tree of a mutationRound is the proof's.
	Kind                                                     roundKind
	History                                                  []input.Input
	IsExactOrder, ResetsMutants, IsProofComplete, IsStateful bool
	CostLimit                                                cost.Cost
	// WarmPathCount is that of a complete warm tree.
	WarmPathCount, ExploredCallCount int
	ExploredSeedCount                uint32
	BaselineSteps, ColdSteps         int64
}

// Aggregate is the union of a log of records. The zero value is empty.
type Aggregate struct {
	// Record lists each item once.
	Record
	paths             map[uint64]bool
	edges, givenEdges map[hltree.Edge]bool
	// keys has those of Events, Cases and Failures.
	keys map[itemKey]bool
}

type itemKey [sha256.Size]byte

func hashItem(fields ...any) itemKey { return sha256.Sum256(fmt.Appendln(nil, fields...)) }

func getEventKey(e corpus.Event) itemKey {
	switch {
	case e.Case != nil:
		return hashItem("input", string(e.Case.Input.Pack()))
	case e.Fragment != nil:
		return hashItem("fragment", string(e.Fragment.Input.Pack()))
	}
	return hashItem("token", e.Token.Start, e.Token.Values)
}

func getCaseKey(c result.Case) itemKey { return hashItem("case", c.GetKey()) }

// getFailureKey differs for a failure that would replace another in a [triage.Set].
func getFailureKey(f result.Finding) itemKey {
	return hashItem("failure", triage.Identify(&f), f.Limit == "", len(f.EarlierCalls))
}

func identity[T any](value T) T { return value }

// appendNew appends to union each of items whose key is not in keys, and adds that key.
func appendNew[T any, K comparable](union, items []T, keys map[K]bool, getKey func(T) K) []T {
	for _, item := range items {
		if key := getKey(item); !keys[key] {
			keys[key], union = true, append(union, item)
		}
	}
	return union
}

// listNew returns the items whose keys are not in keys.
func listNew[T any, K comparable](items []T, keys map[K]bool, getKey func(T) K) []T {
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return keys[getKey(item)] })
}

// Add merges in the next record of the log. Its counters add up, so each record must be added once.
func (a *Aggregate) Add(r *Record) {
	if a.keys == nil {
		a.keys, a.ConfirmedCalls = map[itemKey]bool{}, map[uint64]int{}
		a.edges, a.givenEdges = map[hltree.Edge]bool{}, map[hltree.Edge]bool{}
	}
	if a.paths == nil || r.Plan != nil && r.Plan.TreeID != a.getPlan().TreeID {
		a.paths, a.Paths, a.LowLevelPaths, a.Gaps, a.Orders = map[uint64]bool{}, nil, 0, map[gapKind]string{}, 0
	}
	a.Plan = cmp.Or(r.Plan, a.Plan)
	if a.TreeID = a.getPlan().TreeID; r.TreeID == a.TreeID {
		a.Paths = appendNew(a.Paths, r.Paths, a.paths, identity)
		a.LowLevelPaths, a.Orders = a.LowLevelPaths+r.LowLevelPaths, a.Orders|r.Orders
		for kind, description := range r.Gaps {
			a.Gaps[kind] = cmp.Or(a.Gaps[kind], description)
		}
	}
	a.Edges = appendNew(a.Edges, r.Edges, a.edges, identity)
	a.GivenEdges = appendNew(a.GivenEdges, r.GivenEdges, a.givenEdges, identity)
	a.Events = appendNew(a.Events, r.Events, a.keys, getEventKey)
	a.Cases = appendNew(a.Cases, r.Cases, a.keys, getCaseKey)
	a.Failures = appendNew(a.Failures, r.Failures, a.keys, getFailureKey)
	for key, callCount := range r.ConfirmedCalls {
		a.ConfirmedCalls[key] = min(callCount, cmp.Or(a.ConfirmedCalls[key], callCount))
	}
	a.HasPassed = a.HasPassed || r.HasPassed
	a.LoadObservations.Add(r.LoadObservations)
	a.Reason, a.UsageError = cmp.Or(a.Reason, r.Reason), cmp.Or(a.UsageError, r.UsageError)
	addStats(&a.Stats, r.Stats)
	a.Mutations, a.Cost, a.Seconds = a.Mutations+r.Mutations, a.Cost+r.Cost, a.Seconds+r.Seconds
}

func (a *Aggregate) getPlan() Plan { return *cmp.Or(a.Plan, &Plan{}) }

// removeKnown removes from r the items that a has.
func (a *Aggregate) removeKnown(r *Record) {
	if r.TreeID == a.TreeID {
		r.Paths = listNew(r.Paths, a.paths, identity)
	}
	r.Edges, r.GivenEdges = listNew(r.Edges, a.edges, identity), listNew(r.GivenEdges, a.givenEdges, identity)
	r.Events = listNew(r.Events, a.keys, getEventKey)
	r.Cases = listNew(r.Cases, a.keys, getCaseKey)
	r.Failures = listNew(r.Failures, a.keys, getFailureKey)
	maps.DeleteFunc(r.ConfirmedCalls, func(key uint64, callCount int) bool { return a.ConfirmedCalls[key] == callCount })
}

// GetProgress leaves out Pending, which no record has.
func (a *Aggregate) GetProgress() result.Progress {
	const millisecondsPerSecond = 1000
	p := result.Progress{
		Seconds: float64(int64(a.Seconds*millisecondsPerSecond)) / millisecondsPerSecond,
		HLPaths: len(a.Paths), LLPaths: int(a.LowLevelPaths), Edges: len(a.Edges), Mutations: a.Mutations,
	}
	if plan := a.getPlan(); !plan.IsProofComplete {
		p.HLPaths = max(p.HLPaths, plan.WarmPathCount)
	}
	return p
}
