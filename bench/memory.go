package main

import (
	"context"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/chef-symex/chef/internal/command"
)

// measureMemory samples the resident size during long runs, of one seed each.
func (b *bench) measureMemory() {
	const spans, samplesPerSpan = 5, 20
	selected := b.selectTargets(targets)
	if len(b.only) == 0 {
		selected = slices.DeleteFunc(selected, func(t target) bool { return t.name != "xlrd" && t.name != "dkjson" })
	}
	span := b.longBudget / spans
	results := b.measureWithPlan(plan{1, b.parallel, 1}, "memory", selected, func(t target, config runConfig) (metrics, error) {
		ctx, stop := context.WithCancel(b.ctx)
		var sampler sync.WaitGroup
		highest := slices.Repeat(metrics{notMeasured}, spans)
		o, err := b.explore(config, testCommand{target: t, budget: b.longBudget, onStart: func(p *os.Process) {
			sampler.Go(func() {
				for start := time.Now(); time.Since(start) < span*spans && ctx.Err() == nil; {
					i := min(time.Since(start)/span, spans-1)
					highest[i] = maxKnown(highest[i], getResidentMiB(ctx, p))
					select {
					case <-ctx.Done():
					case <-time.After(max(span/samplesPerSpan, 100*time.Millisecond)):
					}
				}
			})
		}})
		stop()
		sampler.Wait()
		if err != nil {
			return nil, err
		}
		return append(highest, o.peakMiB), nil
	})
	header := []string{"target"}
	for i := range time.Duration(spans) {
		header = append(header, "to "+((i+1)*span).String())
	}
	out := table{append(header, "peak", "last span over third")}
	for i, r := range results {
		row := []string{selected[i].getTitle()}
		for j := range spans + 1 {
			row = append(row, formatNumber(r.median(j), 0))
		}
		out.add(append(row, formatRatio(r.median(spans-1)/r.median(spans/2)))...)
	}
	b.printSection("Memory", out, "The greatest resident size sampled in each span of the run, in MiB.")
}

func getResidentMiB(ctx context.Context, p *os.Process) float64 {
	output, _ := command.Output(ctx, "", nil, "ps", "-o", "rss=", "-p", strconv.Itoa(p.Pid))
	kib, err := strconv.ParseFloat(strings.TrimSpace(output), 64)
	if err != nil || kib == 0 {
		return notMeasured // the process has ended
	}
	return kib / 1024
}
