package triage_test

import (
	"testing"

	"github.com/chef-symex/chef/chef/result"
	"github.com/chef-symex/chef/chef/triage"
)

func TestSet_KeepsTheSimplestConfirmedFailureOfEachBug(t *testing.T) {
	newFailure := func(line, earlierCallCount int, limit string) result.Finding {
		return result.Finding{
			Kind: result.KindError, Type: "KeyError", Stack: []result.Frame{{File: "a.py", Line: line}},
			EarlierCalls: make([][]string, earlierCallCount), Limit: limit,
		}
	}
	var set triage.Set
	for i, step := range []struct {
		failure result.Finding
		isNew   bool
	}{
		{newFailure(1, 0, "memory"), true}, {newFailure(1, 2, ""), true}, {newFailure(1, 0, "memory"), false},
		{newFailure(1, 3, ""), false}, {newFailure(1, 1, ""), true}, {newFailure(2, 0, "memory"), true},
	} {
		if _, isNew := set.Add(step.failure); isNew != step.isNew {
			t.Errorf("failure %d: isNew is %v", i, isNew)
		}
	}
	if findings, limits := set.Split(); len(findings) != 1 || len(findings[0].EarlierCalls) != 1 || len(limits) != 1 {
		t.Errorf("got the findings %+v and the limits %+v", findings, limits)
	}
}
