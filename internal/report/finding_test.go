package report

import (
	"strings"
	"testing"

	"github.com/chef-symex/chef/chef/result"
	"github.com/chef-symex/chef/chef/triage"
)

// newSequenceFinding returns a finding with every optional part.
func newSequenceFinding() result.Finding {
	return result.Finding{
		Kind: result.KindMemory, Type: "memory", Message: "requested 4GiB",
		Args: []string{"3"}, EarlierCalls: [][]string{{"1"}}, HashSeed: new(uint32(9)),
		Stack: []result.Frame{{File: "a.lua", Line: 4, Function: "grow"}},
		Cause: &result.Cause{Type: "Full\x1b", Stack: []result.Frame{{File: "b.lua", Line: 2}}},
	}
}

func TestFormatFailure_ShowsCallsCauseAndSeed(t *testing.T) {
	subject := Subject{Parameters: []string{"n"}, Engine: "lua5.4", FormatReplayCommand: func(result.Case) string { return "chef replay" }}
	const expected = `memory: requested 4GiB
  call 1 of 2:
    n = 1
  call 2 of 2:
    n = 3
  a.lua:4 in grow
  caused by Full\x1b
    b.lua:2
  hash seed: 9; a stock interpreter picks a new seed in each process, so it may fail only in some runs
  replay: chef replay

`
	outcome := NewOutcome(subject, &result.Result{Status: result.Failed, Findings: []result.Finding{newSequenceFinding()}})
	c := newJUnitCase(outcome)
	if c.Failure.Details != expected || c.Failure.Type != "memory" {
		t.Errorf("got type %q and:\n%s", c.Failure.Type, c.Failure.Details)
	}
}

func TestEncodeHTML_HoldsCallsCauseAndSeed(t *testing.T) {
	f := newSequenceFinding()
	page, err := CoverageReport{Tests: []CoveredTest{{
		Engine: "cpython", FormatReplayCommand: func(result.Case) string { return "chef replay" },
		Coverage: &result.Coverage{Failures: []*result.Finding{&f}, Findings: []*result.Finding{&f}}, Cases: []result.Case{f.Case},
	}}}.EncodeHTML()
	if err != nil {
		t.Fatal(err)
	}
	for _, expected := range []string{`"earlierCalls":{"0":[["1"]]}`, `"hashSeed":"PYTHONHASHSEED=9"`, `"cause":{"type":"Full\\x1b","stack":[{"location":"b.lua:2"`} {
		if !strings.Contains(string(page), expected) {
			t.Errorf("the page lacks %s", expected)
		}
	}
}

func TestNewOutcome_InterruptedTestIsNotInconclusive(t *testing.T) {
	c := newJUnitCase(NewOutcome(Subject{}, &result.Result{Status: result.Inconclusive, Reason: result.ReasonInterrupted}))
	if c.Skipped == nil || c.Error != nil || !strings.HasPrefix(c.Output, "INTERRUPTED") {
		t.Errorf("got %+v", c)
	}
}

func TestSeparateAccepted_DropsOnlyTheUnconfirmedFailureOfAnAcceptedBug(t *testing.T) {
	subject := Subject{MatchAccepted: func(f *result.Finding) (string, bool) { return "", f.Kind == result.KindHang }}
	for kind, expected := range map[string]string{result.KindHang: result.Passed, result.KindError: result.Inconclusive} {
		r := result.Result{Limits: []result.Finding{{Kind: kind, Limit: triage.ErrDeadline.Error()}}}
		r.SetStatus(true)
		if subject.separateAccepted(&r); r.Status != expected {
			t.Errorf("with an unconfirmed %s the status is %s, expected %s", kind, r.Status, expected)
		}
	}
}

func TestFormatVerdict_ExplainsEarlyStopAndUnconfirmedFailure(t *testing.T) {
	for expected, r := range map[string]result.Result{
		"Stopped early, as every input met the same limit": {Reason: result.ReasonLimit, Limits: []result.Finding{{Limit: "threads"}}},
		"2 failures met a limit (threads);":                {Limits: []result.Finding{{Limit: "threads"}, {Limit: "threads"}}},
		"Run the replay command above":                     {Reason: result.ReasonTime, Limits: []result.Finding{{Limit: triage.ErrDeadline.Error()}}},
	} {
		r.SetStatus(true)
		if verdict := joinLines(NewOutcome(Subject{}, &r).verdict); !strings.Contains(verdict, expected) {
			t.Errorf("%q is not in:\n%s", expected, verdict)
		}
	}
}
