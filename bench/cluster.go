package main

import (
	"context"
	"fmt"
	"os"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/chef-symex/chef/internal/cluster/clustertest"
	"github.com/chef-symex/chef/internal/command"
	"github.com/chef-symex/chef/internal/fetch"
)

const clusterCommand = "bin/chef-cluster"

var benchmarkMetric = regexp.MustCompile(`\t *([\d.]+) ([^\t\n]+)`)

// measureClusterLimits runs the Go benchmarks of internal/cluster, whose slices are stand-ins. Its figures are counts.
func (b *bench) measureClusterLimits() {
	output, err := command.Output(b.ctx, "", nil, "go", "test", "-run", "^$", "-bench", ".", "-benchtime", "1x", "-timeout", "1h", "./internal/cluster")
	b.recordError("cluster-limits", err)
	out := table{{"measure", "value"}}
	for _, match := range benchmarkMetric.FindAllStringSubmatch(output, -1) {
		if match[2] != "ns/op" {
			out.add(match[2], match[1])
		}
	}
	b.printSection("Cluster limits", out, "1,000 workers and 10,000 tests for a simulated day. The histories are those of one shard on a real server.")
}

// buildCluster reports whether the sections that run a cluster can go on.
func (b *bench) buildCluster() bool {
	if b.firstCore+2 > runtime.NumCPU() {
		fmt.Print("\n## Cluster\n\nLeft out: it needs two cores.\n")
		return false
	}
	_, err := command.Output(b.ctx, "", nil, "go", "build", "-o", "bin/", "./cmd/chef-cluster")
	b.recordError("cluster", err)
	return err == nil
}

func (b *bench) measureOnTwoCores(label string, t target, run func(target, runConfig) (metrics, error)) series {
	return b.measureWithPlan(plan{b.seeds, 1, 2}, label, []target{t}, run)[0]
}

// measureClusterPaths compares two one-core workers with one.
func (b *bench) measureClusterPaths() {
	if !b.buildCluster() {
		return
	}
	out := table{{"target", "HL paths, 1 worker", "HL paths, 2 workers", "ratio", "store requests a worker-minute", "MB read", "MB written"}}
	for _, t := range b.selectWithDefault(targets, "xlrd", "dkjson") {
		one, two := b.measureOnTwoCores("1 worker", t, b.runCluster(1, b.budget)), b.measureOnTwoCores("2 workers", t, b.runCluster(2, b.budget))
		out.add(t.getTitle(), formatNumber(one.median(0), 0), formatNumber(two.median(0), 0), formatRatio(two.median(0)/one.median(0)),
			formatNumber(two.median(2), 0), formatNumber(two.median(3)/1e6, 1), formatNumber(two.median(4)/1e6, 1))
	}
	b.printSection("Cluster paths", out, "The server and the client share the workers' cores.")
}

// measureClusterCoverage compares two one-core workers with `chef test -j 2`.
func (b *bench) measureClusterCoverage() {
	const timeFactor = 1.3
	if !b.buildCluster() {
		return
	}
	out := table{{"target", "edges, chef -j 2", fmt.Sprint("edges, 2 workers in ", timeFactor, "× the time")}}
	for _, t := range b.selectWithDefault(targets, "xlrd", "dkjson") {
		cluster := b.measureOnTwoCores("2 workers", t, b.runCluster(2, time.Duration(timeFactor*float64(b.budget))))
		local := b.measureOnTwoCores("-j 2", t, func(t target, config runConfig) (metrics, error) {
			o, err := b.explore(config, testCommand{target: t})
			if err != nil {
				return nil, err
			}
			return metrics{float64(o.Edges)}, nil
		})
		out.add(t.getTitle(), formatNumber(local.median(0), 0), formatNumber(cluster.median(1), 0))
	}
	b.printSection("Cluster coverage", out, "The server and the client share the workers' cores.")
}

var storeTraffic = regexp.MustCompile(`store_requests=(\d+) read_bytes=(\d+) written_bytes=(\d+)`)

// runCluster measures the paths, the edges, and then the groups of storeTraffic for each worker and minute.
func (b *bench) runCluster(workerCount int, totalTime time.Duration) func(target, runConfig) (metrics, error) {
	return func(t target, config runConfig) (metrics, error) {
		dir, err := os.MkdirTemp("", "chef-bench")
		if err != nil {
			return nil, err
		}
		defer os.RemoveAll(dir) //nolint:errcheck // a leftover does no harm
		program, err := fetch.Tool(b.ctx, fetch.Temporal, os.Stderr)
		if err != nil {
			return nil, err
		}
		server, err := clustertest.StartTemporal(b.ctx, program, dir)
		if err != nil {
			return nil, err
		}
		defer server.Kill()
		endpointFlags := []string{"--address", server.Address, "--store", dir + "/store"}
		var workers []*clustertest.Process
		for index := range workerCount {
			cmd := b.newCommand(b.ctx, runConfig{core: config.core + index, cores: 1}, clusterCommand, append([]string{"worker", "-j", "1"}, endpointFlags...)...)
			cmd.Env = slices.Concat(getEnvironment(), clustertest.GetClientEnvironment(dir), []string{"TMPDIR=" + dir})
			worker, err := clustertest.Start(cmd)
			if err != nil {
				return nil, err
			}
			defer worker.Kill()
			workers = append(workers, worker)
		}
		// This --time overrides that of the budget, which would bound the sum over the workers.
		flags := append(endpointFlags, "--total-time", totalTime.String(), "--time", "1000h")
		ctx, cancel := context.WithTimeout(b.ctx, totalTime+gracePeriod)
		defer cancel()
		config.chef = clusterCommand
		o, err := b.runChef(ctx, config, testCommand{target: t, flags: flags, budget: totalTime})
		if err != nil {
			return nil, err
		}
		return append(metrics{float64(o.HLPaths), float64(o.Edges)}, getStoreTraffic(workers, totalTime)...), nil
	}
}

func getStoreTraffic(workers []*clustertest.Process, totalTime time.Duration) metrics {
	rates := make(metrics, storeTraffic.NumSubexp())
	for _, worker := range workers {
		output := worker.GetOutput()
		lastTotals := storeTraffic.FindStringSubmatch(output[max(strings.LastIndex(output, "store_requests="), 0):])
		for i := 1; i < len(lastTotals); i++ {
			total, _ := strconv.ParseFloat(lastTotals[i], 64) // it has only digits
			rates[i-1] += total / float64(len(workers)) / totalTime.Minutes()
		}
	}
	return rates
}
