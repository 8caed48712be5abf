// Package conformance_test runs the interpreters' own tests on the images. docs/conformance.md describes it.
package conformance_test

import (
	"flag"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/chef-symex/chef/chef"
	"github.com/chef-symex/chef/chef/guest"
)

var all = flag.Bool("all", false, "run every file of each suite, and not only the quick ones")

// maxSteps is twice the default step limit, so that no case is near it.
const maxSteps = 2 * chef.DefaultMaxSteps

func TestSuites(t *testing.T) {
	for _, s := range suites {
		t.Run(s.recipe.Name, func(t *testing.T) {
			dir, files := s.fetch(t)
			e, r := compileEngine(t, s.recipe), newResultChecker(t, s.recipe.Name)
			r.runFiles(t, files, s.quick, func(t *testing.T, file string) {
				l := e.load(t, s.harness, dir, file, false)
				for i, name := range l.cases {
					if !r.isSlow(name) {
						r.check(t, name, l.run(t, i, maxSteps))
					}
				}
			})
		})
	}
}

// resultChecker compares the results of cases with a list of known failures, and counts them.
type resultChecker struct {
	name   string
	known  knownFailures
	counts map[string]int
	// unfiltered is set if -run excluded no file.
	unfiltered bool
}

func newResultChecker(t *testing.T, name string) *resultChecker {
	return &resultChecker{name: name, known: readKnownFailures(t, name), counts: map[string]int{}}
}

// runFiles runs a subtest for each file, or without -all for each of the quick ones. Then it prints the counts.
func (r *resultChecker) runFiles(t *testing.T, files []string, quick string, run func(t *testing.T, file string)) {
	selected, ran := selectFiles(files, quick), 0
	for _, file := range selected {
		t.Run(strings.ReplaceAll(file, "/", ":"), func(t *testing.T) {
			ran++
			run(t, file)
		})
	}
	r.unfiltered = ran == len(selected)
	for _, e := range r.known {
		if ran == len(files) && !e.isMatched {
			t.Errorf("%s is listed, but matches no case", e.pattern)
		}
	}
	var counts []string
	for _, kind := range slices.Sorted(maps.Keys(r.counts)) {
		counts = append(counts, fmt.Sprint(kind, " ", r.counts[kind]))
	}
	fmt.Printf("%s: %d files; %s\n", r.name, ran, strings.Join(counts, ", "))
}

// isSlow reports whether a case is listed as too slow to run, and counts it if so.
func (r *resultChecker) isSlow(name string) bool {
	listed := r.known.find(name)
	if listed == nil || listed.kind != kindSlow {
		return false
	}
	r.counts[kindSlow]++
	return true
}

func (r *resultChecker) check(t *testing.T, name string, result caseResult) {
	listed := r.known.find(name)
	switch {
	case result.Status == guest.Rejected:
		r.counts["skipped"]++
	case result.Status == guest.Passed && listed == nil:
		r.counts["passed"]++
	case result.Status == guest.Passed:
		t.Errorf("%s passes, but is listed as a failure", name)
	case listed == nil || !strings.Contains(result.description, listed.text) || (listed.kind == kindLimit) != (result.Limit != ""),
		listed.kind == kindUnmodeled && result.Unmodeled == "":
		r.counts["unexpected"]++
		t.Errorf("%s | limit %q | %.600q", name, result.Limit, result.description)
	default:
		r.counts[listed.kind]++
	}
}
