package cpython_test

import (
	"bytes"
	"encoding/json"
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chef-symex/chef/chef"
	"github.com/chef-symex/chef/chef/result"
	"github.com/chef-symex/chef/internal/fetch"
)

// Real Hypothesis is the oracle for each row of testdata/strategies/rows.py. To check one: -run 'Strategies/small_map'.
func TestStrategiesAgreeWithHypothesis(t *testing.T) {
	const directory = "testdata/strategies"
	engine := must(chef.Open(t.Context(), "cpython", os.Stderr))
	defer engine.Close() //nolint:errcheck // it only frees memory
	suite := must(engine.Load(t.Context(), chef.Source{Dir: directory, File: "rows_test.py"}))
	literals := map[string][]string{}
	for index, test := range suite.Tests {
		t.Run(strings.TrimPrefix(test.Name, "test_"), func(t *testing.T) {
			if test.Error != "" {
				t.Fatal(test.Error)
			}
			list := listRandomValues
			if strings.HasPrefix(test.Name, "test_small_") {
				list = listAllValues
			}
			literals[test.Name] = list(t, suite, index)
		})
	}
	oracle := exec.CommandContext(t.Context(), must(fetch.Tool(t.Context(), fetch.Hypothesis, os.Stderr)), "-B", directory+"/oracle.py")
	oracle.Env = append(os.Environ(), "HYPOTHESIS_STORAGE_DIRECTORY="+t.TempDir())
	oracle.Stdin, oracle.Stderr = bytes.NewReader(must(json.Marshal(literals))), os.Stderr
	var differences map[string][]string
	must(0, json.Unmarshal(must(oracle.Output()), &differences))
	expect(t, "checked rows", len(differences), len(literals))
	for name, lines := range differences {
		for _, line := range lines[:min(len(lines), 5)] {
			t.Errorf("%s: %.300s", name, line)
		}
	}
}

// listAllValues returns the literals that a proof goes through.
func listAllValues(t *testing.T, suite *chef.Suite, test int) (literals []string) {
	options := chef.Options{Jobs: 1, Time: 5 * time.Minute, MaxPaths: 1000, NoMutate: true, KeepPaths: true}
	explored := must(suite.Explore(t.Context(), test, options))
	expect(t, "verdict", []string{explored.Status, explored.Reason}, []string{result.Passed, result.ReasonExhausted})
	for _, c := range explored.Cases {
		literals = append(literals, c.Args[0])
	}
	return literals
}

// listRandomValues returns the literals of random inputs, leaving out those that are rejected.
func listRandomValues(t *testing.T, suite *chef.Suite, test int) (literals []string) {
	const valueCount, maxAttempts = 25, 500
	runner, random := must(suite.Runner(t.Context(), test, 0)), rand.New(rand.NewPCG(5, 6))
	defer runner.Close() //nolint:errcheck // it only unmaps memory
	for attempt := 0; len(literals) < valueCount; attempt++ {
		if attempt == maxAttempts {
			t.Fatalf("%d inputs gave only %d distinct values", maxAttempts, len(literals))
		}
		if args := must(runner.Describe(t.Context(), randomInput(random))); args != nil && !slices.Contains(literals, args[0]) {
			literals = append(literals, args[0])
		}
	}
	return literals
}
