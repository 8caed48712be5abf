package main

import (
	"errors"
	"fmt"
	"log"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/chef-symex/chef/chef"
	"github.com/chef-symex/chef/internal/fetch"
	"github.com/chef-symex/chef/internal/report"
	packages "github.com/chef-symex/chef/packages-under-test"
)

// firstPathFactor is how many times as many tests as -sample are checked for a first path, which costs far less.
const firstPathFactor = 10

// The counts of the section suites.
const (
	pytestCollected = iota
	chefMissing
	chefExtra
	passingCount // of the tests that were checked for a first path
	runningCount
	searchedCount
	coveringCount
	provedCount
	findingCount
	confirmedCount
	mutantCount
	survivorCount // of the mutants that Hypothesis misses
	shownCount
	caughtCount
	suiteCountFields
)

type suiteCounts [suiteCountFields]int

func (c suiteCounts) formatRow(name string) []string {
	formatShare := func(part, whole int) string { return fmt.Sprintf("%d of %d", c[part], c[whole]) }
	return []string{
		name, strconv.Itoa(c[pytestCollected]), fmt.Sprintf("-%d, +%d", c[chefMissing], c[chefExtra]), formatShare(runningCount, passingCount),
		formatShare(coveringCount, searchedCount), formatShare(provedCount, searchedCount), formatShare(confirmedCount, findingCount),
		formatShare(survivorCount, mutantCount), formatShare(caughtCount, shownCount),
	}
}

// compareSuites runs projects' own Hypothesis tests under Chef and under real Hypothesis.
func (b *bench) compareSuites() {
	out := table{{"suite", "tests", "Chef's differ by", "run", "cover as many lines", "proved", "findings confirmed", "mutants missed", "shown, and caught"}}
	var total suiteCounts
	for _, suite := range packages.ListSuites() {
		name, group := suite.Name, "tuning"
		if suite.IsHeldOut {
			name, group = name+" (held out)", "held-out"
		}
		if len(b.only) > 0 && !slices.Contains(b.only, suite.Name) && !slices.Contains(b.only, group) {
			continue
		}
		b.hasMatched = true
		counts, err := b.compareSuite(suite)
		b.recordError(suite.Name, err)
		out.add(counts.formatRow(name)...)
		log.Print(strings.Join(out[len(out)-1], " | "))
		for i, count := range counts {
			total[i] += count
		}
	}
	if len(out) > 1 {
		out.add(total.formatRow("all")...)
	}
	b.printSection("Hypothesis suites", out, "The goals: 95% run, 95% cover as many lines, every finding is confirmed, and half of the shown mutants are caught.")
}

func (b *bench) compareSuite(suite packages.Suite) (counts suiteCounts, _ error) {
	r, err := b.newSuiteRunner(suite)
	if err != nil {
		return counts, err
	}
	defer os.RemoveAll(r.scratchDir) //nolint:errcheck // a leftover does no harm
	tests, err := r.compareCollection(&counts)
	if err != nil {
		return counts, err
	}
	tests = slices.DeleteFunc(tests, func(test string) bool { return !strings.Contains(test, b.testNamePart) })
	rand.New(rand.NewPCG(1, 0)).Shuffle(len(tests), func(i, j int) { tests[i], tests[j] = tests[j], tests[i] })
	if b.sampleSize > 0 {
		tests = tests[:min(len(tests), firstPathFactor*b.sampleSize)]
	}
	tests, err = r.checkFirstPaths(tests, &counts)
	for _, test := range tests {
		if err == nil && b.ctx.Err() == nil && (b.sampleSize == 0 || counts[searchedCount] < b.sampleSize) {
			err = r.compareTest(test, &counts)
		}
	}
	return counts, err
}

func (b *bench) newSuiteRunner(suite packages.Suite) (r suiteRunner, _ error) {
	r = suiteRunner{bench: b, Suite: suite}
	var errs [5]error
	r.dir, errs[0] = suite.Unpack(b.ctx, filepath.Join(workDir, "suites"))
	r.python, errs[1] = fetch.Tool(b.ctx, fetch.Hypothesis, os.Stderr)
	r.repositoryDir, errs[2] = os.Getwd()
	r.scratchDir, errs[3] = os.MkdirTemp("", "chef-bench")
	if r.chefPath, errs[4] = exec.LookPath(b.chef); errs[4] == nil {
		r.chefPath, errs[4] = filepath.Abs(r.chefPath)
	}
	return r, errors.Join(errs[:]...)
}

// compareCollection returns the tests of Hypothesis that stock pytest collects.
func (r suiteRunner) compareCollection(counts *suiteCounts) ([]string, error) {
	stock, stockErr := r.runHypothesis(hypothesisRequest{})
	own, err := r.listChefTests()
	counts[pytestCollected] = len(stock.Tests)
	for _, test := range slices.Concat(stock.Tests, own) {
		if !slices.Contains(own, test) {
			counts[chefMissing]++
			log.Printf("%s: only pytest collects %s", r.Name, test)
		} else if !slices.Contains(stock.Tests, test) {
			counts[chefExtra]++
			log.Printf("%s: only Chef collects %s", r.Name, test)
		}
	}
	return stock.Tests, errors.Join(stockErr, err)
}

// checkFirstPaths returns the tests that run under Chef. Each other one counts against it if it passes under Hypothesis.
func (r suiteRunner) checkFirstPaths(tests []string, counts *suiteCounts) (running []string, _ error) {
	if len(tests) == 0 {
		return nil, errors.New("pytest collects no test of Hypothesis")
	}
	results, err := r.runChefTest(0, append([]string{"--max-paths", "1", "--no-mutate", "--time", "2m"}, tests...)...)
	if err != nil {
		return nil, err
	}
	statuses := map[string]string{}
	for _, result := range results {
		statuses[report.FormatTitle(filepath.ToSlash(result.File), result.Name)] = result.Status
	}
	for _, test := range tests {
		if status := statuses[test]; status == chef.Passed || status == chef.Failed {
			running = append(running, test)
		} else if stock, err := r.runOwnSettings(test); err != nil {
			return nil, err
		} else if stock.Status == "passed" {
			counts[passingCount]++
			log.Printf("%s: %s passes under Hypothesis, and has the status %q", r.Name, test, status)
		}
	}
	counts[passingCount] += len(running)
	counts[runningCount] = len(running)
	return running, nil
}

// compareTest gives both tools the same processor time.
func (r suiteRunner) compareTest(test string, counts *suiteCounts) error {
	stock, err := r.runHypothesis(hypothesisRequest{Test: test, Seed: 1, Seconds: r.budget.Seconds(), FillsTime: true})
	if err != nil || stock.Status != "passed" && stock.Status != "timeout" {
		log.Printf("%s: %s is left out, as under Hypothesis it has the status %q", r.Name, test, stock.Status)
		return err
	}
	result, err := r.search(test)
	if err != nil {
		return err
	}
	executable, covered, err := r.readChefLines()
	if err != nil {
		return err
	}
	reached := linesByFile{}
	ownCount, stockCount := r.addCodeLines(reached, covered, executable), r.addCodeLines(reached, stock.Lines, executable)
	log.Printf("%s: %s: %d lines, and Hypothesis %d; %d paths, exhausted: %t", r.Name, test, ownCount, stockCount, result.HLPaths, result.Exhausted)
	counts[searchedCount]++
	counts[coveringCount] += countIf(ownCount >= stockCount)
	counts[provedCount] += countIf(result.Exhausted && result.Status == chef.Passed)
	if _, err := r.countFindings(test, result, counts); err != nil || len(result.Findings) > 0 {
		return err
	}
	return r.compareMutants(test, reached, counts)
}

// addCodeLines adds to all the lines that are in the code under test, and returns their number. It leaves out those
// that Chef does not count as executable, in a file that it has loaded.
func (r suiteRunner) addCodeLines(all, lines, executable linesByFile) (count int) {
	for file, numbers := range lines {
		name, isInCode := strings.CutPrefix(file, filepath.Join(r.dir, r.Code))
		for _, number := range numbers {
			if isInCode && !strings.HasPrefix(filepath.ToSlash(name), "/test") && (executable[file] == nil || slices.Contains(executable[file], number)) {
				all[file], count = append(all[file], number), count+1
			}
		}
	}
	return count
}

// countFindings checks the findings of the last search, and reports whether any is confirmed.
func (r suiteRunner) countFindings(test string, result chef.Result, counts *suiteCounts) (isAnyConfirmed bool, _ error) {
	for _, f := range result.Findings {
		isConfirmed, err := r.checkFinding(test, f)
		if err != nil {
			return false, err
		}
		log.Printf("%s: %s: %s on %.200q; confirmed: %t", r.Name, test, f.Type, f.Args, isConfirmed)
		if !isConfirmed {
			r.recordError(test, fmt.Errorf("%s on %.200q does not fail under Hypothesis", f.Type, f.Args))
		}
		counts[findingCount]++
		counts[confirmedCount] += countIf(isConfirmed)
		isAnyConfirmed = isAnyConfirmed || isConfirmed
	}
	return isAnyConfirmed, nil
}
