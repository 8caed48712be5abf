package campaign_test

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/chef-symex/chef/chef"
	"github.com/chef-symex/chef/chef/campaign"
	"github.com/chef-symex/chef/chef/native"
)

// "first" and "second" have more paths than a slice can explore.
const source = `local chef = require "chef"
local function countLetters(s)
  local count = 0
  for i = 1, #s do if s:byte(i) > 99 then count = count + 1 end end
end
chef.test("first", chef.string{max_size = 60}, countLetters)
chef.test("second", chef.string{max_size = 60}, countLetters)
chef.test("finite", chef.integer{0, 9}, function(n) assert(n ~= 7) end)`

const maxPaths = 12_000

func requireNoError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestRun_ResumesSuspendedSearchesUntilTheyEnd(t *testing.T) {
	dir := t.TempDir()
	requireNoError(t, os.WriteFile(filepath.Join(dir, "a_test.lua"), []byte(source), 0o644))
	engine, err := chef.Open(t.Context(), "lua5.4", nil)
	requireNoError(t, err)
	defer engine.Close() //nolint:errcheck // it only unmaps memory
	suite, err := engine.Load(t.Context(), chef.Source{File: "a_test.lua", Dir: dir})
	requireNoError(t, err)
	pages, err := native.NewPageStore(dir)
	requireNoError(t, err)
	defer pages.Close() //nolint:errcheck // nothing reads it again

	var tests []campaign.Test
	var order []string
	results := map[string]*chef.Result{}
	for i := range suite.Tests {
		tests = append(tests, campaign.Test{Target: suite.GetTarget(i), Options: chef.Options{Jobs: 1, MaxPaths: maxPaths}, OnEnd: func(r *chef.Result, err error) {
			requireNoError(t, err)
			results[r.Name], order = r, append(order, r.Name)
		}})
	}
	campaign.Run(t.Context(), slices.Values(tests), campaign.Options{
		Start: time.Now(), Time: time.Hour, Pages: pages,
		EstimateRemaining: func() int { return 1 }, ShouldStop: func() bool { return false },
	})
	if len(order) != len(tests) || order[0] != "finite" {
		t.Fatalf("the tests ended in the order %v", order)
	}
	if !results["finite"].Exhausted || results["finite"].Status != chef.Failed {
		t.Errorf("got %+v", results["finite"])
	}
	for _, name := range order[1:] {
		if r := results[name]; r.HLPaths != maxPaths || r.Status != chef.Passed || r.Stats.Divergences > 0 {
			t.Errorf("%s is %s, with %+v", name, r.Status, r.Progress)
		}
	}
}
