package main

import "fmt"

// measureMerging compares the paths of `chef test` with and without merging inside the interpreter.
func (b *bench) measureMerging() {
	const paths, perPath = 0, 1
	selected := b.selectTargets(targets)
	measure := func(mode string) []series {
		return b.measure("merge "+mode, selected, func(t target, config runConfig) (metrics, error) {
			o, err := b.explore(config, testCommand{target: t, flags: []string{"--no-mutate", "--merge", mode}})
			if err != nil {
				return nil, err
			}
			return metrics{float64(o.HLPaths), float64(o.LLPaths) / float64(o.HLPaths)}, nil
		})
	}
	off, static := measure("off"), measure("static")
	out := table{{"target", "HL paths, off", "static", "ratio", "LL per HL path, off", "static"}}
	var gains []float64
	for i, t := range selected {
		gains = append(gains, static[i].median(paths)/off[i].median(paths))
		out.add(t.getTitle(), formatNumber(off[i].median(paths), 0), formatNumber(static[i].median(paths), 0), formatRatio(gains[i]),
			formatNumber(off[i].median(perPath), 1), formatNumber(static[i].median(perPath), 1))
	}
	b.printSection("Merging inside the interpreters", out, fmt.Sprintf("In %s, with --no-mutate. Geometric mean %s.", b.budget, formatRatio(geometricMean(gains))))
}
