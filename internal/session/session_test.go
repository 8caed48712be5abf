package session

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"weak"

	"github.com/spf13/cobra"

	"github.com/chef-symex/chef/chef"
	"github.com/chef-symex/chef/chef/result"
	"github.com/chef-symex/chef/internal/config"
	"github.com/chef-symex/chef/internal/report"
	"github.com/chef-symex/chef/internal/store"
)

const failingTest = `local chef = require "chef"
chef.test("fails", chef.integer{0, 3}, function(n) assert(n ~= 2) end)`

func requireNoError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// startSession starts a session in a new project with two failing test files. readOutput returns what it has printed.
func startSession(t *testing.T) (s *Session, readOutput func() string) {
	t.Chdir(t.TempDir())
	requireNoError(t, errors.Join(
		os.WriteFile("chef.toml", []byte(`time = "1h"`), 0o666),
		os.WriteFile("a_test.lua", []byte(failingTest), 0o666),
		os.WriteFile("b_test.lua", []byte(failingTest), 0o666),
	))
	screen, err := os.Create(filepath.Join(t.TempDir(), "screen"))
	requireNoError(t, err)
	t.Cleanup(func() { requireNoError(t, screen.Close()) })
	settings, cmd := new(config.Settings), new(cobra.Command)
	settings.AddSearchFlags(cmd)
	settings.AddLoadFlags(cmd)
	settings.AddResultFlags(cmd)
	requireNoError(t, settings.Resolve(cmd.Flags()))
	s = New(report.NewConsole(screen, screen), "test")
	requireNoError(t, s.Start(settings))
	return s, func() string {
		content, err := os.ReadFile(screen.Name())
		requireNoError(t, err)
		return string(content)
	}
}

func selectAll(t *testing.T, s *Session) []Selection {
	selections, err := s.SelectFiles(t.Context(), nil)
	requireNoError(t, err)
	return selections
}

func TestJobFinish_ReleasesSuiteBeforeNextFileRuns(t *testing.T) {
	s, _ := startSession(t)
	var suites []weak.Pointer[chef.Suite]
	var jobs []*job // a campaign may keep them
	expectReleased := func() {
		runtime.GC()
		for i, suite := range suites {
			if suite.Value() != nil {
				t.Errorf("the suite of finished job %d is still reachable", i)
			}
		}
	}
	for test := range s.loadTests(t.Context(), selectAll(t, s)) {
		expectReleased()
		j := s.prepareSearchJob(t.Context(), test)
		suites, jobs = append(suites, weak.Make(j.Suite)), append(jobs, j)
		j.run(t.Context())
	}
	expectReleased()
	if len(jobs) != 2 || len(s.outcomes) != 2 || len(s.outcomes[1].Findings) != 1 {
		t.Errorf("%d jobs gave %+v", len(jobs), s.outcomes)
	}
}

func TestJobs_PrintTheirTitlesWhenInterleaved(t *testing.T) {
	s, readOutput := startSession(t)
	var jobs []*job
	for test := range s.loadTests(t.Context(), selectAll(t, s)) {
		jobs = append(jobs, s.prepareSearchJob(t.Context(), test))
	}
	if output := readOutput(); output != "" {
		t.Errorf("preparing printed %q", output)
	}
	var results []*chef.Result
	for _, job := range jobs {
		r, err := job.Suite.Explore(t.Context(), job.Index, job.options)
		requireNoError(t, err)
		results = append(results, r)
	}
	for i, job := range jobs {
		job.finish(t.Context(), results[i], nil)
	}
	var headings []string
	for line := range strings.Lines(readOutput()) {
		if fields := strings.Fields(line); strings.HasSuffix(line, "(lua5.4)\n") || strings.Contains(line, "replay:") || strings.Contains(line, "FAILED") {
			headings = append(headings, strings.TrimSuffix(fields[0], "_test.lua::fails"))
		}
	}
	if actual, expected := strings.Join(headings, " "), "a replay: b replay: a FAILED: b FAILED:"; actual != expected {
		t.Errorf("got %q, expected %q", actual, expected)
	}
	if status := s.End(t.Context(), nil); status != StatusFindings {
		t.Errorf("the status is %d", status)
	}
}

func TestCollectExports_PassesSequencesAndSeeds(t *testing.T) {
	s, _ := startSession(t)
	plain := store.Entry{Args: []string{"1"}}
	for file, entries := range map[string][]store.Entry{
		"a_test.lua": {plain, {Args: []string{"2"}, EarlierCalls: [][]string{{"0"}}, HashSeed: new(uint32(5))}},
		"b_test.lua": {plain},
	} {
		header := store.Header{File: file, Test: "fails", Engine: "lua5.4"}
		requireNoError(t, s.store.Update(header, func(r *store.Record) { r.Entries = entries }))
	}
	tests, err := s.collectExports(t.Context(), nil, "lua")
	requireNoError(t, err)
	if len(tests) != 2 || !tests[0].IsStateful || tests[1].IsStateful {
		t.Fatalf("got %+v", tests)
	}
	c := tests[0].Cases[1]
	if len(c.EarlierCalls) != 1 || c.HashSeed == nil || *c.HashSeed != 5 || c.Kind != chef.KindError {
		t.Errorf("got %+v", c)
	}
}

func TestEnd_SavesStackOfPanic(t *testing.T) {
	s, readOutput := startSession(t)
	s.updateStatus(StatusFindings)
	status := s.End(context.Background(), result.CatchPanic(func() error { panic("index out of range") }))
	output := readOutput()
	if status != StatusFault || !strings.Contains(output, "index out of range") || strings.Contains(output, "goroutine") {
		t.Errorf("the status is %d, after:\n%s", status, output)
	}
	_, path, _ := strings.Cut(output, "with the file ")
	if details, _ := os.ReadFile(strings.TrimSpace(path)); !strings.Contains(string(details), t.Name()) {
		t.Errorf("%q holds no stack:\n%s", path, details)
	}
}
