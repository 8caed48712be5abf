package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"github.com/chef-symex/chef/chef"
	"github.com/chef-symex/chef/chef/result"
	"github.com/chef-symex/chef/internal/text"
)

// The packages of the section `check`, each as PIN or PIN=MODULE. The harnesses of those that are held out were not
// read while the generator was written. None is a client of a network, as the findings run on a stock interpreter.
const (
	checkedPython = "wave toml yaml sqlparse tinycss2 markdown dateutil html5lib mutagen icalendar boltons " +
		"mistune simplejson xlrd idna isodate jmespath tabulate png pycparser " +
		"bs4 chardet docutils jinja2 msgpack packaging pathspec soupsieve tomlkit xmltodict"
	checkedLua = "inifile lua-markdown=markdown lua-uri=uri dkjson lua-argparse=argparse basexx penlight=pl " +
		"lua-messagepack=MessagePack ansicolors inspect"
	heldOutPython = "attr click dotenv elftools h11 jwt markupsafe pyasn1 pygments pyparsing six sortedcontainers unicodecsv"
	heldOutLua    = "cliargs luassert luacheck lua-mmdb=mmdb"
)

// listCheckedPackages returns a target for each package, whose test is the name to give to `chef check`.
func listCheckedPackages() (all []target) {
	for _, list := range []string{checkedPython, checkedLua, heldOutPython, heldOutLua} {
		for entry := range strings.FieldsSeq(list) {
			pin, module, _ := strings.Cut(entry, "=")
			t := newPinnedTarget(pin, cmp.Or(module, pin))
			if index := slices.IndexFunc(targets, func(other target) bool { return other.pin == pin }); index >= 0 {
				t.engine = targets[index].engine
			}
			t.heldOut = list == heldOutPython || list == heldOutLua
			all = append(all, t)
		}
	}
	return all
}

// checkedFinding is a finding of a package check, and the harness that has it.
type checkedFinding struct {
	chef.Finding
	harness target
}

// checkPackage runs `chef check` in dir. It returns the results, and the seconds of processor time.
func (b *bench) checkPackage(config runConfig, t target, dir string) ([]chef.Result, float64, error) {
	roots, err := b.fetchRoots(t)
	executable, pathErr := filepath.Abs(b.chef)
	if err := errors.Join(err, pathErr); err != nil {
		return nil, 0, err
	}
	args := []string{
		"check", t.test, "--engine", t.engine, "--total-time", b.budget.String(), "--seed", strconv.Itoa(config.seed),
		"-j", strconv.Itoa(config.cores), "--json", "report.json",
	}
	for _, root := range roots {
		args = append(args, "--path", root)
	}
	ctx, cancel := context.WithTimeout(b.ctx, b.budget+gracePeriod)
	defer cancel()
	cmd := b.newCommand(ctx, config, executable, append(args, b.extraFlags...)...)
	cmd.Dir, cmd.Env = dir, getEnvironment()
	output, err := cmd.CombinedOutput()
	const findings, inconclusive = 1, 4
	if err != nil && !slices.Contains([]int{findings, inconclusive}, cmd.ProcessState.ExitCode()) {
		b.recordError(t.name, fmt.Errorf("%w: %s", err, output[max(len(output)-500, 0):]))
	}
	var report struct{ Tests []chef.Result }
	data, err := os.ReadFile(path.Join(dir, "report.json"))
	if err := errors.Join(err, json.Unmarshal(data, &report), os.WriteFile(path.Join(dir, "output.txt"), output, 0o644)); err != nil {
		return nil, 0, err
	}
	return report.Tests, (cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()).Seconds(), nil
}

// listDistinctFindings returns the first finding of each bug, in the order of their ranks.
func listDistinctFindings(t target, dir string, results []chef.Result) (findings []checkedFinding) {
	for _, r := range results {
		t.file, t.test = path.Join(dir, r.File), r.Name
		for _, f := range r.Findings {
			findings = append(findings, checkedFinding{f, t})
		}
	}
	slices.SortFunc(findings, func(a, b checkedFinding) int { return a.Rank - b.Rank })
	isListed := map[string]bool{}
	return slices.DeleteFunc(findings, func(f checkedFinding) bool {
		isRepeated := isListed[f.Fingerprint]
		isListed[f.Fingerprint] = true
		return isRepeated
	})
}

// formatRank returns the rank of the bug in a package check, or "missed". Any violated property counts for a bug that is one.
func (g bug) formatRank(findings []checkedFinding) string {
	for _, f := range findings {
		if g.matches(f.Finding) || strings.HasPrefix(g.Where, "<call>") && f.Class == result.ClassProperty {
			return strconv.Itoa(f.Rank)
		}
	}
	return "missed"
}

// measurePackageChecks gives `chef check` the name of each package, and up to two cores.
func (b *bench) measurePackageChecks() {
	cores := min(2, runtime.NumCPU())
	bugTargets, bugs := b.readBugs()
	out := table{{"package", "seed", "processor seconds", "harnesses", "distinct findings", "alike on stock", "rank of the known bug"}}
	details := table{{"package", "harness", "arguments", "class", "error", "location", "rank"}}
	coverage := table{{"package", "seed", "the tests", "the check", "only the check"}}
	selected := slices.DeleteFunc(b.selectTargets(listCheckedPackages()), func(t target) bool { return !b.hasProject(t) })
	b.measureWithPlan(plan{b.seeds, 1, cores}, "check", selected, func(t target, config runConfig) (metrics, error) {
		dir := path.Join(workDir, "check", t.name)
		t, err := b.createProject(t, dir)
		if err != nil {
			return nil, err
		}
		results, seconds, err := b.checkPackage(config, t, dir)
		if err != nil {
			return nil, err
		}
		if b.projectDir != "" && t.isPython() {
			counts, err := b.compareProjectLines(config, t, dir)
			if b.recordError(t.name, err); err == nil {
				coverage.add(append([]string{t.name, strconv.Itoa(config.seed)}, counts...)...)
			}
		}
		findings, reproducedCount, knownBug := listDistinctFindings(t, dir, results), 0, ""
		for _, f := range findings {
			if failure := b.reproduce(config, f.harness, []chef.Finding{f.Finding}); failure != nil {
				err = errors.Join(err, failure)
				continue
			}
			reproducedCount++
			location := result.GetLocation(f.Stack)
			details.add(t.name, f.harness.test, text.Truncate(strings.Join(f.Args, ", "), 120), cmp.Or(f.Class, f.Kind),
				text.Escape(text.Truncate(f.Type+": "+getLastComponent(f.Message, ".lua:"), 90)), fmt.Sprintf("%s:%d", location.File, location.Line), strconv.Itoa(f.Rank))
		}
		for _, bugTarget := range bugTargets {
			if cmp.Or(bugTarget.pin, strings.TrimSuffix(strings.Split(bugs[bugTarget.name].Where, ":")[0], ".py")) == t.pin {
				knownBug = bugs[bugTarget.name].formatRank(findings)
			}
		}
		out.add(t.name, strconv.Itoa(config.seed), formatNumber(seconds, 1), strconv.Itoa(len(results)), strconv.Itoa(len(findings)), strconv.Itoa(reproducedCount), knownBug)
		return metrics{seconds, float64(len(findings))}, err
	})
	b.printSection("Package checks", out, "Findings are distinct if their fingerprints differ. Any that differs on the stock interpreter is under Problems.")
	b.printSection("Lines of the package checks", coverage, "The lines of the package's functions that each runs on the stock interpreter.")
	b.printSection("Findings of the package checks", details)
}
