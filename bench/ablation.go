package main

import "os"

// variants are the four settings of the Chef paper's ablation. The first is the baseline.
var variants = []struct {
	name  string
	flags []string
}{
	{"baseline", []string{"--no-mutate", "--strategy", "random", "--no-optimize"}},
	{"CUPA", []string{"--no-mutate", "--strategy", "cupa", "--no-optimize"}},
	{"patches", []string{"--no-mutate", "--strategy", "random"}},
	{"both", []string{"--no-mutate", "--strategy", "cupa"}},
}

func (b *bench) measureAblation() {
	selected := b.selectTargets(targets)
	header := []string{"target"}
	var results [][]series
	for _, v := range variants {
		header, results = append(header, v.name), append(results, b.measure(v.name, selected, b.countPaths(v.flags...)))
	}
	out := table{header}
	var groups []barGroup
	for i, t := range selected {
		base := results[0][i].median(0)
		row, group := []string{t.getTitle(), formatNumber(base, 0)}, barGroup{label: t.name}
		for _, r := range results[1:] {
			gain := r[i].median(0) / base
			row, group.values = append(row, formatNumber(r[i].median(0), 0)+" ("+formatRatio(gain)+")"), append(group.values, gain)
		}
		out.add(row...)
		groups = append(groups, group)
	}
	if len(groups) > 0 && b.ctx.Err() == nil {
		title := "HL paths in " + b.budget.String() + ", relative to random selection with no patches"
		b.recordError("the plot", os.WriteFile(b.plot, []byte(plotRatios(title, header[2:], groups)), 0o644))
	}
	b.printSection("Ablation", out, "HL paths, and their ratio to the baseline's. The plot is in "+b.plot+".")
}
