package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path"
	"regexp"
	"time"

	packages "github.com/chef-symex/chef/packages-under-test"
)

// packageTime is mostly enough to get past the warm-up and solve some queries.
const packageTime = 2 * time.Second

var declaredTest = regexp.MustCompile(`(?m)^(?:def (test_\w+)|chef\.test\("(\w+)")`)

// listDebianPackages returns the first test of each package that is no standard module.
func listDebianPackages() (all []target, err error) {
	for _, p := range packages.ListAll() {
		if len(p.Sources) == 0 {
			continue
		}
		source, err := os.ReadFile(path.Join(testDir, p.Test))
		names := declaredTest.FindSubmatch(source)
		if names == nil {
			return nil, errors.Join(fmt.Errorf("found no test in %s", p.Test), err)
		}
		t := newPinnedTarget(p.Name, string(names[1])+string(names[2]))
		if !t.isPython() {
			t.engine = cmp.Or(p.Engine, "lua5.4")
		}
		all = append(all, t)
	}
	return all, nil
}

// checkPackages checks that each package imports and explores, and that its findings are true.
func (b *bench) checkPackages() {
	all, err := listDebianPackages()
	b.recordError("packages", err)
	selected := b.selectTargets(all)
	results := b.measureWithPlan(plan{1, b.parallel, 1}, "packages", selected, func(t target, config runConfig) (metrics, error) {
		o, err := b.explore(config, testCommand{target: t, budget: min(b.budget, packageTime)})
		if err == nil && o.HLPaths == 0 {
			o, err = b.explore(config, testCommand{target: t}) // Lazy imports may have taken all the time.
		}
		if err != nil {
			return nil, err
		} else if o.HLPaths == 0 {
			return nil, errors.New("no path was explored")
		} else if err := b.reproduce(config, t, o.Findings); err != nil {
			return nil, err
		}
		return metrics{float64(o.HLPaths), float64(len(o.Findings)), float64(len(o.Limits)), float64(o.Stats.Divergences)}, nil
	})
	out := table{{"package", "engine", "paths", "findings", "limits", "divergences"}}
	explored := map[bool]int{}
	for i, t := range selected {
		row := []string{t.name, t.engine}
		for metric := range len(out[0]) - len(row) {
			row = append(row, formatNumber(results[i].median(metric), 0))
		}
		out.add(row...)
		explored[t.isPython()] += len(results[i])
	}
	b.printSection("Packages", out, fmt.Sprintf("Of %d packages, %d in Python and %d in Lua explored, with every finding repeated on the stock interpreter.",
		len(selected), explored[true], explored[false]))
}
