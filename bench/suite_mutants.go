package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// mutant is one of bench/suites/mutate.py. Text replaces a line.
type mutant struct {
	File     string `json:"file"`
	Line     int    `json:"line"`
	Operator string `json:"operator"`
	Text     string `json:"text"`
}

// compareMutants injects faults into the lines that either tool has reached with a test.
func (r suiteRunner) compareMutants(test string, reached linesByFile, counts *suiteCounts) error {
	const slowTestDivisor = 4
	mutants, err := r.drawMutants(test, reached)
	if err != nil || len(mutants) == 0 {
		return err
	}
	stock, err := r.runHypothesis(hypothesisRequest{Test: test, Seed: 1, Seconds: r.budget.Seconds() / slowTestDivisor, Mutants: mutants})
	if err != nil || stock.Status != "passed" {
		log.Printf("%s: %s is too slow for mutants", r.Name, test)
		return err
	}
	counts[mutantCount] += len(mutants)
	counts[survivorCount] += len(stock.Survivors)
	// A group has at most one mutant of each line.
	var groups [][]mutant
	for _, index := range stock.Survivors {
		m := mutants[index]
		groupIndex := slices.IndexFunc(groups, func(group []mutant) bool {
			return !slices.ContainsFunc(group, func(other mutant) bool { return other.File == m.File && other.Line == m.Line })
		})
		if groupIndex < 0 {
			groupIndex, groups = len(groups), append(groups, nil)
		}
		groups[groupIndex] = append(groups[groupIndex], m)
	}
	log.Printf("%s: %s misses %d of %d mutants", r.Name, test, len(stock.Survivors), len(mutants))
	for _, group := range groups {
		err = errors.Join(err, r.compareGroup(test, group, counts))
	}
	return err
}

func (r suiteRunner) drawMutants(test string, reached linesByFile) (mutants []mutant, _ error) {
	input, err := json.Marshal(reached)
	if err != nil || r.mutantsPerTest == 0 {
		return nil, err
	}
	cmd := exec.CommandContext(r.ctx, r.peerPython, "bench/suites/mutate.py", test, strconv.Itoa(r.mutantsPerTest))
	cmd.Stdin, cmd.Stderr = bytes.NewReader(input), os.Stderr
	if output, err := cmd.Output(); err != nil || json.Unmarshal(output, &mutants) != nil {
		return nil, fmt.Errorf("-mutants needs a -peer-python that has cosmic-ray: %w", err)
	}
	return mutants, nil
}

// compareGroup injects some missed mutants together, and bisects them if either tool fails on that. No input shows most
// missed mutants, so this saves most of the searches. Only a search on one mutant counts.
func (r suiteRunner) compareGroup(test string, group []mutant, counts *suiteCounts) error {
	var isShown bool
	err := withMutants(group, func() (err error) {
		isShown, err = r.searchMutants(test, group, counts)
		return err
	})
	if err != nil || !isShown || len(group) == 1 {
		return err
	}
	return errors.Join(r.compareGroup(test, group[:len(group)/2], counts), r.compareGroup(test, group[len(group)/2:], counts))
}

// searchMutants reports whether Chef, or else a longer run of Hypothesis, fails on the mutants that have been injected.
func (r suiteRunner) searchMutants(test string, group []mutant, counts *suiteCounts) (isShown bool, _ error) {
	const longRunFactor = 2
	result, err := r.search(test, "--fail-fast")
	if isShown = len(result.Findings) > 0; err == nil && !isShown {
		var long hypothesisResult
		long, err = r.runHypothesis(hypothesisRequest{Test: test, Seed: 2, Seconds: longRunFactor * r.budget.Seconds(), FillsTime: true})
		isShown = long.Status == "failed"
	}
	if err != nil || !isShown || len(group) > 1 {
		return isShown, err
	}
	// The child of run_hypothesis.py has not run the mutant as its module was imported.
	if stock, err := r.runOwnSettings(test); err != nil || stock.Status != "passed" {
		counts[survivorCount]--
		return true, err
	}
	isCaught, err := r.countFindings(test, result, counts)
	m := group[0]
	log.Printf("%s: %s: shown: %s:%d as %q; caught: %t", r.Name, test, filepath.Base(m.File), m.Line, strings.TrimSpace(m.Text), isCaught)
	counts[shownCount]++
	counts[caughtCount] += countIf(isCaught)
	return true, err
}

// withMutants calls run while the files have the mutants.
func withMutants(mutants []mutant, run func() error) error {
	if len(mutants) == 0 {
		return run()
	}
	m := mutants[0]
	original, err := os.ReadFile(m.File)
	if err != nil {
		return err
	}
	lines := strings.Split(string(original), "\n")
	lines[m.Line-1] = m.Text
	if err = replaceSource(m.File, []byte(strings.Join(lines, "\n"))); err == nil {
		err = withMutants(mutants[1:], run)
	}
	return errors.Join(err, replaceSource(m.File, original))
}

// replaceSource also removes the bytecode, which CPython would trust after an edit of the same size in the same second.
func replaceSource(path string, source []byte) error {
	stem := strings.TrimSuffix(filepath.Base(path), ".py")
	compiled, err := filepath.Glob(filepath.Join(filepath.Dir(path), "__pycache__", stem+".*"))
	for _, file := range compiled {
		err = errors.Join(err, os.Remove(file))
	}
	return errors.Join(err, os.WriteFile(path, source, 0o644))
}
