package session

import (
	"context"
	"maps"
	"slices"

	"github.com/chef-symex/chef/chef"
	"github.com/chef-symex/chef/internal/baseline"
	"github.com/chef-symex/chef/internal/ranking"
	"github.com/chef-symex/chef/internal/report"
	"github.com/chef-symex/chef/internal/store"
	"github.com/chef-symex/chef/internal/text"
)

// ranker collects the findings of a run.
type ranker struct {
	baseline             *baseline.Baseline
	newItems, knownItems []ranking.Item
}

func (r *ranker) add(testName string, f *chef.Finding, isAccepted bool) {
	f.CaseID = store.GetCaseID(f.Case)
	item := ranking.Item{Finding: f, Location: r.baseline.Locate(baseline.Test{Name: testName}, f)}
	if isAccepted {
		r.knownItems = append(r.knownItems, item)
	} else {
		r.newItems = append(r.newItems, item)
	}
}

// assignRanks puts the accepted findings after all others.
func (r *ranker) assignRanks() {
	ranking.Assign(r.newItems)
	ranking.Assign(r.knownItems)
	for _, item := range r.knownItems {
		item.Rank, item.Group = item.Rank+len(r.newItems), item.Group+len(r.newItems)
	}
}

// triageRun ranks the findings of all outcomes.
func (s *Session) triageRun() report.Run {
	findings := ranker{baseline: s.baseline}
	for _, o := range s.outcomes {
		testName := report.FormatTitle(mapPaths(o.File, s.project.ToRootRelative), o.Name)
		for i := range o.Findings {
			findings.add(testName, &o.Findings[i], false)
		}
		for i := range o.Accepted {
			findings.add(testName, &o.Accepted[i], true)
		}
	}
	findings.assignRanks()
	run := report.Run{Outcomes: s.outcomes, Fixed: s.listFixed(), Root: s.project.Root, Version: s.version}
	if s.settings.IsSearch() {
		run.Reach = report.NewReach(s.outcomes, s.selectUnderTest())
	}
	return run
}

// addEntrance records a target whose coverage counts.
func (s *Session) addEntrance(t Target) {
	if _, isKnown := s.entrances[t.File]; isKnown {
		return
	}
	entrance := report.Entrance{Text: t.File}
	if !t.IsCheck {
		entrance.Path = s.project.ToAbsolute(t.File)
		entrance.Text, _ = text.ReadFile(entrance.Path) // It has been loaded.
	}
	s.entrances[t.File] = entrance
}

func (s *Session) listEntrances() []report.Entrance { return slices.Collect(maps.Values(s.entrances)) }

func (s *Session) selectUnderTest() []*chef.SourceFile {
	return report.SelectUnderTest(s.project.Root, s.reach.ListFiles(), s.listEntrances())
}

// recordReach adds the coverage of a test's search to that of the run. The standard library takes far longer to locate
// than other code, so that is done only where `chef check` has run nothing else.
func (s *Session) recordReach(ctx context.Context, t Test, r *chef.Result) {
	isFirstTest := len(s.entrances) == 0
	s.addEntrance(t.Target)
	s.reach.Add(ctx, t.Suite, r.Instructions, false)
	if isFirstTest && t.Target.IsCheck && len(s.selectUnderTest()) == 0 {
		s.reach.Add(ctx, t.Suite, nil, true)
	}
}
