package chef_test

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/chef-symex/chef/chef"
	"github.com/chef-symex/chef/chef/result"
	"github.com/chef-symex/chef/internal/fetch"
)

const snippetModule = `import array, datetime, decimal, gzip, io, itertools, json, os, pickle, re, signal, struct, sys, time, wave

def run(code):
    exec(code, dict(globals()))
`

func TestNarrowMachineGivesNoFalseFinding(t *testing.T) {
	dir := t.TempDir()
	requireNoError(t, os.WriteFile(filepath.Join(dir, "snippet.py"), []byte(snippetModule), 0o644))
	table, err := os.ReadFile(filepath.Join("testdata", "wasm32.txt"))
	requireNoError(t, err)
	var same []string
	limited := map[string]string{}
	for line := range strings.Lines(string(table)) {
		limit, code, found := strings.Cut(strings.TrimSpace(line), " | ")
		code = strconv.Quote(strings.ReplaceAll(code, `\n`, "\n"))
		if limit == "same" {
			same = append(same, code)
		} else if found {
			// A limit shows only on a failure.
			limited[code+` + "\nassert False"`] = limit
		}
	}
	suite := loadSuite(t, "cpython", chef.Source{Dir: dir, Roots: []string{"."}, File: "snippet:run", Check: true, Spec: []string{"arg=text"}})
	end := newEndingFunction(t, suite)

	for i, stock := range runOnStock(t, fetch.Python, "stock.py", dir, "snippet", "run", same) {
		got := end(same[i])
		if got.Limit != "" || got.Type != stock.failure {
			t.Errorf("%s: %+v, and on stock %q", same[i], got, stock.failure)
		} else if !got.Failed && end(same[i]+` + "\nassert False"`).Limit != "" {
			t.Errorf("%s: it hides a later failure", same[i])
		}
	}
	for code, limit := range limited {
		if got := end(code); !strings.HasSuffix(got.Limit, limit) {
			t.Errorf("%s: %+v, expected the limit %q", code, got, limit)
		}
	}
}

func TestLuaBlockOfNearly2GiBIsALimit(t *testing.T) {
	dir := t.TempDir()
	const test = `local chef = require "chef"
chef.test("repeat", chef.integer{}, function(n) return ("x"):rep(n) end)`
	requireNoError(t, os.WriteFile(filepath.Join(dir, "a_test.lua"), []byte(test), 0o644))
	if got := newEndingFunction(t, loadSuite(t, "lua5.4", chef.Source{Dir: dir, File: "a_test.lua"}))("2147418065"); got.Limit != "memory" {
		t.Errorf("%+v", got)
	}
}

func TestWritesCountAsSteps(t *testing.T) {
	dir := t.TempDir()
	const test = `local chef = require "chef"
local block, file = ("x"):rep(2^20), io.open("/tmp/a", "w")
chef.test("write", chef.integer{}, function(n) for _ = 1, n do file:seek("set") file:write(block) end end)`
	requireNoError(t, os.WriteFile(filepath.Join(dir, "a_test.lua"), []byte(test), 0o644))
	runner, err := loadSuite(t, "lua5.4", chef.Source{Dir: dir, File: "a_test.lua"}).Runner(t.Context(), 0, 1_000_000)
	requireNoError(t, err)
	defer func() { requireNoError(t, runner.Close()) }()
	for writes, expected := range map[string]string{"3": "", "30": "hang"} {
		got, err := runner.End(t.Context(), chef.Case{Args: []string{writes}})
		requireNoError(t, err)
		if got.Type != expected {
			t.Errorf("%s writes: %+v", writes, got)
		}
	}
}

// newEndingFunction gives a function that runs a suite's first test on one literal.
func newEndingFunction(t *testing.T, suite *chef.Suite) func(string) result.Ending {
	runner, err := suite.Runner(t.Context(), 0, 0)
	requireNoError(t, err)
	t.Cleanup(func() { requireNoError(t, runner.Close()) })
	return func(literal string) result.Ending {
		ending, err := runner.End(t.Context(), chef.Case{Args: []string{literal}})
		requireNoError(t, err)
		return ending
	}
}
