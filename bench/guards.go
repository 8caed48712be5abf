package main

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/chef-symex/chef/bench/searcher/sample"
	"github.com/chef-symex/chef/chef"
)

var guardFiles = map[string]string{"py": "bench/guards/guards_test.py", "lua": "bench/guards/guards_test.lua"}

// guardPattern finds a guard's witness, which is in a comment so that no search sees it, and its test's name.
var guardPattern = regexp.MustCompile(`(?m)^(?:#|--) Witness: (.*?)\r?\n(?:@.*\n)*(?:def |chef\.test\(")(\w+)`)

// readGuards returns the guards, and by name an input that passes each guard's check.
func readGuards() (guards []target, witnesses map[string]string, err error) {
	witnesses = map[string]string{}
	for _, language := range []string{"py", "lua"} {
		file := guardFiles[language]
		source, err := os.ReadFile(file)
		if err != nil {
			return nil, nil, err
		}
		for _, match := range guardPattern.FindAllStringSubmatch(string(source), -1) {
			name := language + "/" + strings.TrimPrefix(match[2], "test_")
			guards, witnesses[name] = append(guards, target{name: name, file: file, test: match[2], engine: getDefaultEngine(file)}), match[1]
		}
	}
	return guards, witnesses, nil
}

// isGuardFailure reports whether f is the failure that a guard protects.
func isGuardFailure(f chef.Finding) bool { return strings.HasSuffix(f.Message, "opened") }

func (b *bench) measureGuards() {
	all, _, err := readGuards()
	b.recordError("guards", err)
	selected := b.selectTargets(all)
	header, notes := []string{"guard", "Chef"}, []string{"Each cell has the seeds that opened the guard, and the median seconds."}
	columns := [][]series{b.measure("guards", selected, func(t target, config runConfig) (metrics, error) {
		o, err := b.explore(config, testCommand{target: t, flags: []string{"--fail-fast"}})
		if err != nil {
			return nil, err
		}
		if len(o.Findings) > 0 && !slices.ContainsFunc(o.Findings, isGuardFailure) {
			return nil, fmt.Errorf("the guard itself failed on %s: %s", o.Findings[0].Args, o.Findings[0].Message)
		}
		return metrics{o.getTimeTo(isGuardFailure, b.budget)}, b.reproduce(config, t, o.Findings)
	})}
	if b.peers && len(selected) > 0 {
		header, columns = append(header, "mutation alone"), append(columns, b.measureMutationOnly(selected))
	}
	for _, p := range b.findInstalledPeers("atheris") {
		header, notes = append(header, p.name), append(notes, "Run here: "+p.version+".")
		columns = append(columns, b.measure(p.name, selected, func(t target, config runConfig) (metrics, error) {
			if !t.isPython() {
				return nil, nil
			}
			return parseSeconds(b.runPeer(p, "failure", config, t))
		}))
	}
	out := table{header}
	for i, t := range selected {
		row := []string{t.name}
		for _, column := range columns {
			row = append(row, column[i].formatSuccesses(b.seeds))
		}
		out.add(row...)
	}
	b.printSection("Guards", out, notes...)
}

// measureMutationOnly times the control: Chef's mutator with no help from symbolic runs.
func (b *bench) measureMutationOnly(guards []target) []series {
	return b.measure("mutation alone", guards, func(t target, config runConfig) (metrics, error) {
		const costPerSecond = 10 // so that the time ends first
		samples, err := b.runSearcher(config, searcherRun{
			target: t, options: []string{`{"FailFast": true, "Params": {"RunSymbolically": false}}`}, budget: costPerSecond * b.budget,
			isEnough: func(s sample.Sample) bool { return s.Seconds > b.budget.Seconds() },
		})
		var o outcome
		for _, s := range samples {
			o.Findings = append(o.Findings, s.NewFindings...)
		}
		return metrics{o.getTimeTo(isGuardFailure, b.budget)}, err
	})
}

// formatSuccesses formats a series of times: the number of seeds that succeeded, and the median with the others counted
// as notReached.
func (s series) formatSuccesses(seeds int) string {
	if len(s) == 0 {
		return "-"
	}
	found := fmt.Sprintf("%d/%d", len(slices.DeleteFunc(s.getColumn(0), func(seconds float64) bool { return seconds == notReached })), seeds)
	s = slices.Concat(s, slices.Repeat(series{{notReached}}, seeds-len(s)))
	if s.median(0) == notReached {
		return found
	}
	return found + ", " + formatNumber(s.median(0), 1) + " s"
}
