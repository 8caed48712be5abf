package search

import (
	"cmp"
	"maps"
	"slices"

	"github.com/chef-symex/chef/chef/explore"
	"github.com/chef-symex/chef/chef/result"
	"github.com/chef-symex/chef/chef/solver"
)

// forkStats counts what came of one explorer's states.
type forkStats struct {
	bySite                        map[uint64]*result.Forks
	timeoutCount, divergenceCount int
	// movedSolverStats and movedMergeCount are those of the executor at the last call of moveTo.
	movedSolverStats solver.Stats
	movedMergeCount  int
}

func (f *forkStats) getSite(state *explore.State) *result.Forks {
	if f.bySite[state.Site] == nil {
		f.bySite[state.Site] = &result.Forks{}
	}
	return f.bySite[state.Site]
}

func (f *forkStats) record(s *step) {
	site := f.getSite(s.state)
	site.Resumed++
	site.Work += int64(s.Cost)
	if s.isNewPath {
		site.NewPaths++
	}
	for _, fork := range s.Forks {
		f.getSite(fork).Forked++
	}
	switch s.Verdict {
	case explore.TimedOut:
		f.timeoutCount++
	case explore.Diverged:
		f.divergenceCount++
	}
}

// moveTo adds the counts since its last call, and those of the executor, to the statistics of a search.
func (f *forkStats) moveTo(total *result.Stats, executor *explore.Executor) {
	solved, mergeCount := executor.GetSolverStats(), executor.GetMergeCount()
	total.Queries += solved.Queries - f.movedSolverStats.Queries
	total.SATQueries += solved.Blasted - f.movedSolverStats.Blasted
	total.SolverSeconds += (solved.Time - f.movedSolverStats.Time).Seconds()
	total.Merges += mergeCount - f.movedMergeCount
	total.Timeouts += f.timeoutCount
	total.Divergences += f.divergenceCount
	for _, site := range slices.Sorted(maps.Keys(f.bySite)) {
		addForks(total, executor.GetFunctionName(site), *f.bySite[site])
	}
	clear(f.bySite)
	*f = forkStats{bySite: f.bySite, movedSolverStats: solved, movedMergeCount: mergeCount}
}

// addForks adds counts to the entry of a function.
func addForks(total *result.Stats, function string, counts result.Forks) {
	index := slices.IndexFunc(total.Forks, func(forks result.Forks) bool { return forks.Function == function })
	if index < 0 {
		index, total.Forks = len(total.Forks), append(total.Forks, result.Forks{Function: function})
	}
	sum := &total.Forks[index]
	sum.Forked, sum.Resumed = sum.Forked+counts.Forked, sum.Resumed+counts.Resumed
	sum.NewPaths, sum.Work = sum.NewPaths+counts.NewPaths, sum.Work+counts.Work
}

// addStats adds the statistics of a slice to those of its search.
func addStats(total *result.Stats, slice result.Stats) {
	total.Queries, total.SATQueries = total.Queries+slice.Queries, total.SATQueries+slice.SATQueries
	total.SolverSeconds, total.Merges = total.SolverSeconds+slice.SolverSeconds, total.Merges+slice.Merges
	total.Timeouts, total.Divergences = total.Timeouts+slice.Timeouts, total.Divergences+slice.Divergences
	for _, forks := range slice.Forks {
		addForks(total, forks.Function, forks)
	}
}

// getCostliestForks returns the functions whose states cost most.
func getCostliestForks(forks []result.Forks) []result.Forks {
	const maxFunctions = 20
	slices.SortFunc(forks, func(a, b result.Forks) int {
		return cmp.Or(cmp.Compare(b.Work, a.Work), cmp.Compare(a.Function, b.Function))
	})
	return slices.Clone(forks[:min(len(forks), maxFunctions)])
}
