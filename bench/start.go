package main

import "errors"

// measureStartup times the command up to its first path.
func (b *bench) measureStartup() {
	selected := b.selectTargets(targets)
	out := table{{"target", "s to the search", "s to the first path"}}
	for i, r := range b.measure("start", selected, func(t target, config runConfig) (metrics, error) {
		// The report's seconds end with the search, which ends with its first path.
		o, err := b.explore(config, testCommand{target: t, flags: []string{"--max-paths", "1"}})
		if err != nil {
			return nil, err
		}
		if o.HLPaths == 0 {
			return nil, errors.New("no path was completed")
		}
		return metrics{o.startup, o.startup + o.Seconds}, nil
	}) {
		out.add(selected[i].getTitle(), formatNumber(r.median(0), 2), formatNumber(r.median(1), 2))
	}
	b.printSection("Start", out, "From the command's start, with the image and the bytecode cached.")
}
