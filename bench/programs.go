package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/chef-symex/chef/bench/utilities"
	"github.com/chef-symex/chef/chef"
)

// mode is one way of merging.
type mode struct{ name, flags string }

var modes = []mode{{"off", ""}, {"static", "--merge static"}, {"static, QCE", "--merge static --qce"}, {"dynamic", "--merge dynamic"}}

// runProgram runs `chef run` on a utility. flags may end with the program's own arguments.
func (b *bench) runProgram(config runConfig, name string, budget time.Duration, flags ...string) (*chef.Result, error) {
	programs, err := utilities.Build(b.ctx, os.Stderr)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(b.ctx, budget+gracePeriod)
	defer cancel()
	return b.runWithReport(ctx, config, budget, func(string) []string {
		return slices.Concat([]string{"run", filepath.Join(programs, name+".wasm")}, b.extraFlags, strings.Fields(strings.Join(flags, " ")))
	}, (*exec.Cmd).Run)
}

// The metrics of an attempt to exhaust a program.
const (
	exhaustSeconds = iota
	exhaustPaths
)

func getExhaustionMetrics(r *chef.Result, err error) (metrics, error) {
	if err != nil {
		return nil, err
	} else if !r.Exhausted {
		return metrics{notReached, float64(r.LLPaths)}, nil
	}
	return metrics{max(r.Seconds, 0.001), float64(r.LLPaths)}, nil
}

func formatExhaustion(s series) string {
	if len(s) == 0 {
		return "-"
	}
	return fmt.Sprintf("%s (%s)", formatNumber(s.median(exhaustSeconds), 2), formatNumber(s.median(exhaustPaths), 0))
}

// measureEachMode measures programs in each mode, and returns a series for each program and mode.
func (b *bench) measureEachMode(label string, names []string, run func(string, mode, runConfig) (metrics, error)) (results [][]series) {
	var all []target
	for _, name := range names {
		for _, m := range modes {
			all = append(all, target{name: name + ", " + m.name})
		}
	}
	measured := b.measure(label, all, func(t target, config runConfig) (metrics, error) {
		i := slices.IndexFunc(all, func(other target) bool { return other.name == t.name })
		return run(names[i/len(modes)], modes[i%len(modes)], config)
	})
	return slices.Collect(slices.Chunk(measured, len(modes)))
}

func newModeTable(first ...string) table {
	for _, m := range modes {
		first = append(first, m.name)
	}
	return table{first}
}

// measureUtilities compares the modes on real programs. Those for tuning run only if -only names them.
func (b *bench) measureUtilities() {
	var names []string
	byName := map[string]utilities.Utility{}
	for _, u := range utilities.All {
		group := map[bool]string{true: "tuning", false: "held-out"}[u.Tuning]
		if len(b.only) == 0 && !u.Tuning || slices.Contains(b.only, u.Name) || slices.Contains(b.only, group) {
			names, byName[u.Name], b.hasMatched = append(names, u.Name), u, true
		}
	}
	b.measureExhaustionTimes(names, byName)
	b.measureBlockCoverage(names, byName)
}

// measureExhaustionTimes prints the time to exhaust each named utility at its small bounds, in each mode.
func (b *bench) measureExhaustionTimes(names []string, byName map[string]utilities.Utility) {
	times := b.measureEachMode("exhaust", names, func(name string, m mode, config runConfig) (metrics, error) {
		return getExhaustionMetrics(b.runProgram(config, name, b.budget, m.flags, byName[name].Small))
	})
	out, slower := newModeTable("program", "bounds"), make([][]string, len(modes))
	for i, name := range names {
		row := []string{name, "`" + byName[name].Small + "`"}
		for j := range modes {
			row = append(row, formatExhaustion(times[i][j]))
			if times[i][j].median(exhaustSeconds) > 1.1*times[i][0].median(exhaustSeconds) {
				slower[j] = append(slower[j], name)
			}
		}
		out.add(row...)
	}
	notes := []string{"Seconds, and in brackets the completed states. `never` is not within " + b.budget.String() + ", or with a gap."}
	for j, m := range modes[1:] {
		notes = append(notes, fmt.Sprintf("Over a tenth slower with %s: %d of %d %v.", m.name, len(slower[j+1]), len(names), slower[j+1]))
	}
	b.printSection("Utilities: time to exhaust", out, notes...)
}

// measureBlockCoverage prints the basic blocks covered in each named utility at its large bounds, in each mode.
func (b *bench) measureBlockCoverage(names []string, byName map[string]utilities.Utility) {
	blocks := b.measureEachMode("cover", names, func(name string, m mode, config runConfig) (metrics, error) {
		r, err := b.runProgram(config, name, b.budget, m.flags, byName[name].Large)
		if err != nil {
			return nil, err
		}
		return metrics{float64(r.Blocks)}, nil
	})
	out, ratios := newModeTable("program", "bounds"), make([][]float64, len(modes))
	for i, name := range names {
		row := []string{name, "`" + byName[name].Large + "`"}
		for j := range modes {
			row = append(row, formatNumber(blocks[i][j].median(0), 0))
			ratios[j] = append(ratios[j], blocks[i][j].median(0)/blocks[i][0].median(0))
		}
		out.add(row...)
	}
	notes := []string{"Basic blocks that the cases cover, in " + b.budget.String() + "."}
	for j, m := range modes[1:] {
		notes = append(notes, fmt.Sprintf("With %s, over off: geometric mean %s.", m.name, formatRatio(geometricMean(ratios[j+1]))))
	}
	b.printSection("Utilities: coverage", out, notes...)
}

// measureEcho exhausts utilities.Echo at growing sizes. A mode that times out is skipped at larger sizes.
func (b *bench) measureEcho() {
	if len(b.only) > 0 && !slices.Contains(b.only, utilities.Echo) {
		return
	}
	b.hasMatched = true
	out, hasTimedOut := newModeTable("N", "L"), map[string]bool{}
	for _, size := range [][2]int{{2, 4}, {3, 6}, {4, 8}, {5, 10}, {6, 14}, {8, 16}, {16, 32}} {
		bounds := fmt.Sprintf("--args %d --arg-size %d", size[0], size[1])
		results := b.measureEachMode(bounds, []string{utilities.Echo}, func(name string, m mode, config runConfig) (metrics, error) {
			switch {
			case hasTimedOut[m.flags]:
				return nil, nil
			case m.flags == "": // depth first, it holds few states, and so drops none
				return getExhaustionMetrics(b.runProgram(config, name, b.longBudget, bounds, "--strategy dfs"))
			}
			return getExhaustionMetrics(b.runProgram(config, name, b.budget, bounds, m.flags))
		})[0]
		row := []string{strconv.Itoa(size[0]), strconv.Itoa(size[1])}
		for j, m := range modes {
			// The next size has hundreds of times the paths.
			const unmergedLimit = 30
			seconds := results[j].median(exhaustSeconds)
			hasTimedOut[m.flags] = len(results[j]) == 0 || seconds == notReached || m.flags == "" && seconds > unmergedLimit
			row = append(row, formatExhaustion(results[j]))
		}
		out.add(row...)
	}
	b.printSection("echo: time to exhaust N arguments of L bytes", out, "Seconds, and in brackets the completed states.")
}
