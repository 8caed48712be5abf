package chef_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/chef-symex/chef/chef"
)

func TestRunnerIsStateful(t *testing.T) {
	const source = `local chef = require "chef"
local seen = {}
chef.test("orders", chef.integer{0, 9}, function(n)
  while n == 9 do end
  seen[n] = true
  assert(not (n == 2 and seen[1]))
  if n == 3 then error(seen[4] and "late" or "early") end
end, {allow = {"early", "late"}})`
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "a_test.lua"), []byte(source), 0o666); err != nil {
		t.Fatal(err)
	}
	engine, err := chef.Open(t.Context(), "lua5.4", nil)
	if err != nil {
		t.Fatal(err)
	}
	defer engine.Close() //nolint:errcheck // it only unmaps memory
	suite, err := engine.Load(t.Context(), chef.Source{File: "a_test.lua", Dir: dir})
	if err != nil {
		t.Fatal(err)
	}
	runner, err := suite.Runner(t.Context(), 0, 1_000_000)
	if err != nil {
		t.Fatal(err)
	}
	defer runner.Close() //nolint:errcheck // it only unmaps memory
	for _, c := range []struct {
		args     []string
		expected bool
	}{
		{[]string{"0", "9", "2", "3"}, false},
		{[]string{"1", "2"}, true},
		{[]string{"2", "9", "1"}, true},
		{[]string{"3", "4"}, true},
	} {
		var cases []chef.Case
		for _, arg := range c.args {
			cases = append(cases, chef.Case{Args: []string{arg}})
		}
		if actual, err := runner.IsStateful(t.Context(), cases); actual != c.expected || err != nil {
			t.Errorf("%v: got %v, %v; expected %v", c.args, actual, err, c.expected)
		}
	}
}
