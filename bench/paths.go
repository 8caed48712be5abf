package main

import (
	"fmt"
	"math"
	"slices"
	"strconv"
)

// getPathRate returns the paths a second since the command's start. A search that ended early gets no credit for that.
func (b *bench) getPathRate(o *outcome) float64 {
	return float64(o.HLPaths) / max(o.startup+o.Seconds, b.budget.Seconds())
}

// addLuaEngines inserts a copy of the dkjson target for each other Lua engine. Each is compared with CrossHair on
// simplejson.
func addLuaEngines(selected []target) []target {
	if i := slices.IndexFunc(selected, func(t target) bool { return t.name == "dkjson" }); i >= 0 {
		for j, engine := range []string{"lua5.4", "gopher-lua"} {
			t := selected[i]
			t.name, t.engine = t.name+" on "+engine, engine
			selected = slices.Insert(selected, i+1+j, t)
		}
	}
	return selected
}

func (b *bench) measurePaths() {
	selected := addLuaEngines(b.selectTargets(targets))
	const rate, perPath, solver, memory = 0, 1, 2, 3
	results := b.measure("paths", selected, func(t target, config runConfig) (metrics, error) {
		o, err := b.explore(config, testCommand{target: t, flags: []string{"--no-mutate"}})
		if err != nil {
			return nil, err
		}
		return metrics{b.getPathRate(o), float64(o.LLPaths) / float64(o.HLPaths), o.Stats.SolverSeconds, o.peakMiB}, nil
	})
	samples := b.measureWithPlan(plan{1, b.parallel, 1}, "traces", selected, b.countDistinctTraces)
	measuredRates, notes := map[string]float64{}, []string{"The recorded figures were not measured here: they are from bench/baseline.json."}
	for _, t := range targets {
		measuredRates[t.name] = notMeasured
	}
	for _, p := range b.findInstalledPeers("crosshair") {
		notes = append(notes, "Run here: "+p.version+".")
		for i, rates := range b.measure(p.name, selected, func(t target, config runConfig) (metrics, error) { return b.measurePeerPaths(p, config, t) }) {
			measuredRates[selected[i].name] = rates.median(0)
		}
	}
	out := table{{"target", "HL paths/s", "CrossHair, recorded", "CrossHair, run", "ratio to the best", "LL per HL path", "solver s", "peak MiB", "distinct stock traces"}}
	var ratios []float64
	for i, t := range selected {
		r, peerTarget := results[i], t.name
		if t.pin == "dkjson" {
			peerTarget = "simplejson"
		}
		previous := getBaselineMetric(peerTarget, "crosshair_paths")
		bestPeerRate := maxKnown(previous, measuredRates[peerTarget])
		if t.isPython() && !math.IsNaN(bestPeerRate) {
			ratios = append(ratios, r.median(rate)/bestPeerRate)
		}
		distinct := "-"
		if s := samples[i]; len(s) > 0 {
			distinct = formatNumber(s.median(0), 0) + " of " + formatNumber(s.median(1), 0)
		}
		out.add(t.getTitle(), formatNumber(r.median(rate), 0), formatNumber(previous, 0), formatNumber(measuredRates[peerTarget], 0),
			formatRatio(r.median(rate)/bestPeerRate),
			formatNumber(r.median(perPath), 1), formatNumber(r.median(solver), 1), formatNumber(r.median(memory), 0), distinct)
	}
	if len(ratios) > 0 {
		notes = append(notes, fmt.Sprintf("Against CrossHair on %d of its Python targets: geometric mean %s, least %s.",
			len(ratios), formatRatio(geometricMean(ratios)), formatRatio(slices.Min(ratios))))
	}
	b.printSection("Paths, with --no-mutate", out, append(notes, "Beside dkjson are CrossHair's figures for simplejson.")...)
}

// countDistinctTraces replays the first paths of a search. It returns how many traces they have, and how many they are.
func (b *bench) countDistinctTraces(t target, config runConfig) (metrics, error) {
	const sample = 300
	if t.engine == "gopher-lua" {
		return nil, nil // its bytecode is not that of PUC Lua
	}
	o, err := b.explore(config, testCommand{target: t, flags: []string{"--no-mutate", "--keep", "paths", "--max-paths", strconv.Itoa(sample)}})
	if err != nil {
		return nil, err
	}
	inputs := formatInputs(o.Cases...)
	results, err := b.replay(config, t, replayTrace, inputs)
	if err != nil {
		return nil, err
	}
	first := map[int64]string{}
	for i, r := range results {
		if previous, observed := first[r.observed]; observed && err == nil {
			err = fmt.Errorf("two paths have one trace on the stock interpreter: (%s) and (%s)", previous, inputs[i])
		}
		first[r.observed] = inputs[i]
	}
	return metrics{float64(len(first)), float64(len(inputs))}, err
}
