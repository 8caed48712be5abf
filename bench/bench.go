package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os/exec"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// bench is one run of the benchmark: what the sections share.
type bench struct {
	settings
	ctx context.Context
	// taskset is empty on a machine that cannot pin a process to cores.
	taskset string

	mu       sync.Mutex
	failures []string
	// cacheWarmups holds, for each command, test file and engine, the run that fills Chef's caches.
	cacheWarmups  map[string]func() error
	buildSearcher func() error
	hasMatched    bool // whether -only has matched anything
}

func newBench(ctx context.Context, s settings) *bench {
	taskset, _ := exec.LookPath("taskset")
	return &bench{
		settings: s, ctx: ctx, taskset: taskset, cacheWarmups: map[string]func() error{},
		buildSearcher: sync.OnceValue(func() error { return buildSearcher(ctx) }),
	}
}

func (b *bench) printHeading() {
	fmt.Printf("# Benchmark\n\n%s/%s, %d cores. Runs of %s, %d at a time. Seeds: %d.\n",
		runtime.GOOS, runtime.GOARCH, runtime.NumCPU(), b.budget, b.parallel, b.seeds)
	if len(b.extraFlags) > 0 {
		fmt.Printf("Every run has the added flags `%s`.\n", strings.Join(b.extraFlags, " "))
	}
	if b.taskset == "" {
		fmt.Println("There is no `taskset`, so runs are not held to their cores.")
	}
}

// recordError records err, if it is not nil, for a run or a check of subject. The benchmark continues.
func (b *bench) recordError(subject string, err error) {
	if err != nil && b.ctx.Err() == nil {
		b.mu.Lock()
		defer b.mu.Unlock()
		b.failures = append(b.failures, fmt.Sprintf("%s: %v", subject, err))
		log.Printf("error: %s: %v", subject, err)
	}
}

func (b *bench) reportErrors() error {
	if len(b.failures) > 0 {
		fmt.Printf("\n## Problems\n\n    %s\n", strings.ReplaceAll(strings.Join(b.failures, "\n"), "\n", "\n    "))
		return errors.New("some runs or checks failed: see Problems")
	}
	if !b.hasMatched && len(b.only) > 0 {
		return fmt.Errorf("-only %s matches nothing in these sections", strings.Join(b.only, ","))
	}
	return nil
}

// selectTargets returns the targets of all that -only matches, by default the small ones.
func (b *bench) selectTargets(all []target) []target { return b.selectWithDefault(all, "small") }

// selectWithDefault returns the targets of all that -only matches or, without that flag, those in defaultGroups.
func (b *bench) selectWithDefault(all []target, defaultGroups ...string) (selected []target) {
	groups := b.only
	if len(groups) == 0 {
		groups = defaultGroups
	}
	for _, t := range all {
		if slices.ContainsFunc(groups, t.isIn) {
			selected, b.hasMatched = append(selected, t), true
		}
	}
	return selected
}

// runConfig holds the cores and the seed of one measurement.
type runConfig struct {
	core, cores, seed int
	// chef, if set, is the command to run in place of that of -chef. It does not get the flags after --.
	chef string
}

// newCommand returns a command that is pinned to the cores of config.
func (b *bench) newCommand(ctx context.Context, config runConfig, program string, args ...string) *exec.Cmd {
	if b.taskset == "" || config.cores >= runtime.NumCPU() {
		return exec.CommandContext(ctx, program, args...)
	}
	cores := strconv.Itoa(config.core) + "-" + strconv.Itoa(config.core+config.cores-1)
	return exec.CommandContext(ctx, b.taskset, append([]string{"-c", cores, program}, args...)...)
}

// metrics are the results of one measurement.
type metrics []float64

// series holds the metrics of each seed. A measurement that failed is omitted.
type series []metrics

// plan holds the seed count of a measurement, the number of concurrent runs, and the cores of each.
type plan struct{ seeds, parallel, cores int }

// measure runs a one-core measurement on every target and seed, and returns a series for each target.
func (b *bench) measure(label string, targets []target, run func(target, runConfig) (metrics, error)) []series {
	return b.measureWithPlan(plan{b.seeds, b.parallel, 1}, label, targets, run)
}

func (b *bench) measureWithPlan(p plan, label string, targets []target, run func(target, runConfig) (metrics, error)) []series {
	free := make(chan int, p.parallel)
	for i := range p.parallel {
		free <- b.firstCore + i*p.cores
	}
	results := make([]series, len(targets))
	var running sync.WaitGroup
	for i, t := range targets {
		for seed := 1; seed <= p.seeds && b.ctx.Err() == nil; seed++ {
			config := runConfig{core: <-free, cores: p.cores, seed: seed}
			running.Go(func() {
				defer func() { free <- config.core }()
				subject := fmt.Sprintf("%s, %s, seed %d", label, t.name, config.seed)
				result, err := run(t, config)
				b.recordError(subject, err)
				if result != nil && b.ctx.Err() == nil {
					log.Printf("%s: %.6g", subject, result)
					b.mu.Lock()
					defer b.mu.Unlock()
					results[i] = append(results[i], result)
				}
			})
		}
	}
	running.Wait()
	return results
}
