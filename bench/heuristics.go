package main

import (
	"fmt"
	"hash/fnv"
	"log"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/chef-symex/chef/bench/searcher/sample"
	"github.com/chef-symex/chef/chef"
	"github.com/chef-symex/chef/chef/search"
)

// listSwitches returns the paths of the boolean fields of a struct of parameters, such as "Selection.SearchNodes".
func listSwitches(params reflect.Type) (paths []string) {
	for field := range params.Fields() {
		switch field.Type.Kind() {
		case reflect.Bool:
			paths = append(paths, field.Name)
		case reflect.Struct:
			for _, path := range listSwitches(field.Type) {
				paths = append(paths, field.Name+"."+path)
			}
		}
	}
	return paths
}

// formatSwitchOff returns the value of -options that turns off a switch.
func formatSwitchOff(path string) string {
	names := append([]string{"Params"}, strings.Split(path, ".")...)
	return `{"` + strings.Join(names, `": {"`) + `": false` + strings.Repeat("}", len(names))
}

// observation is one run of an experiment: the switches that were off, and a score on a logarithmic scale.
type observation struct {
	target string
	isOff  []bool
	score  float64
}

// experiment measures one score on some targets.
type experiment struct {
	name    string
	targets []target
	// getScore runs a search with the options that turn switches off.
	getScore func(t target, config runConfig, options []string) (float64, error)
}

// ablateHeuristics estimates the effect of turning off each switch. Each run turns off a random few, so every run
// measures every switch, and a linear model separates their effects.
func (b *bench) ablateHeuristics() {
	// The first is the control of the guards, and the second needs several workers.
	switches := slices.DeleteFunc(listSwitches(reflect.TypeFor[search.Params]()), func(path string) bool {
		return path == "RunSymbolically" || path == "DonateStates"
	})
	out := table{{"turned off"}}
	for _, path := range switches {
		out.add(path)
	}
	for _, e := range b.listExperiments() {
		if len(e.targets) == 0 {
			continue
		}
		observations := b.runExperiment(e, switches)
		out[0] = append(out[0], fmt.Sprintf("%s (%d runs)", e.name, len(observations)))
		for i, effect := range estimateEffects(observations, len(switches)) {
			out[i+1] = append(out[i+1], fmt.Sprintf("%+.1f%% ± %.1f", 100*math.Expm1(effect.mean), 100*effect.standardError))
		}
	}
	if len(out[0]) > 1 {
		b.printSection("Heuristics", out, "The change in each score, with its standard error, for a nominal "+b.budget.String()+" of cost.")
	}
}

func (b *bench) listExperiments() []experiment {
	tuning := slices.DeleteFunc(b.selectTargets(targets), func(t target) bool { return t.heldOut })
	guards, _, err := readGuards()
	b.recordError("guards", err)
	bugTargets, bugs := b.readBugs()
	getSpeed := func(t target, config runConfig, options []string) (float64, error) {
		isExpected := isGuardFailure
		if known, isBug := bugs[t.name]; isBug {
			isExpected = known.matches
		}
		hasFound := func(s sample.Sample) bool {
			return slices.ContainsFunc(s.NewFindings, func(f chef.Finding) bool { return isExpected(f) })
		}
		samples, err := b.runSearcher(config, searcherRun{target: t, options: options, budget: b.budget, isEnough: hasFound})
		if index := slices.IndexFunc(samples, hasFound); index >= 0 {
			const startSeconds = 0.3 // below which a user sees no difference
			return -math.Log(startSeconds + samples[index].CostSeconds), err
		}
		return -math.Log(2 * b.budget.Seconds()), err
	}
	return []experiment{
		{"edges", tuning, func(t target, config runConfig, options []string) (float64, error) {
			samples, err := b.runSearcher(config, searcherRun{target: t, options: options, budget: b.budget})
			return math.Log(getMeanEdges(samples, b.budget.Seconds())), err
		}},
		{"paths", tuning, func(t target, config runConfig, options []string) (float64, error) {
			samples, err := b.runSearcher(config, searcherRun{target: t, options: append(options, `{"NoMutate": true}`), budget: b.budget / 2})
			if err != nil {
				return 0, err
			}
			last := samples[len(samples)-1]
			return math.Log(float64(last.HLPaths+1) / last.CostSeconds), nil
		}},
		{"speed to a guard", b.selectTargets(guards), getSpeed},
		{"speed to a bug", b.selectTargets(bugTargets), getSpeed},
	}
}

// getMeanEdges averages the coverage at a quarter, a half and the whole of the budget.
func getMeanEdges(samples []sample.Sample, budgetSeconds float64) (mean float64) {
	fractions := []float64{0.25, 0.5, 1}
	for _, fraction := range fractions {
		edgeCount := 1
		for _, s := range samples {
			edgeCount = max(edgeCount, s.Edges)
			if s.CostSeconds >= fraction*budgetSeconds {
				break
			}
		}
		mean += float64(edgeCount) / float64(len(fractions))
	}
	return mean
}

func (b *bench) runExperiment(e experiment, switches []string) (observations []observation) {
	const offOneIn = 5
	var lock sync.Mutex
	b.measure(e.name, e.targets, func(t target, config runConfig) (metrics, error) {
		hash := fnv.New64a()
		hash.Write([]byte(e.name + t.name))
		random, o := rand.New(rand.NewPCG(hash.Sum64(), uint64(config.seed))), observation{target: t.name}
		var options, offPaths []string
		for i, path := range switches {
			o.isOff = append(o.isOff, random.IntN(offOneIn) == 0)
			if o.isOff[i] {
				options, offPaths = append(options, formatSwitchOff(path)), append(offPaths, path)
			}
		}
		var err error
		if o.score, err = e.getScore(t, config, options); err != nil {
			return nil, err
		}
		log.Printf("%s, %s, seed %d: %.4f without %v", e.name, t.name, config.seed, o.score, offPaths)
		lock.Lock()
		defer lock.Unlock()
		observations = append(observations, o)
		return nil, nil
	})
	return observations
}

type effect struct{ mean, standardError float64 }

// estimateEffects fits score = a constant for each target + the effect of each switch that is off, by least squares.
// It does so by coordinate descent, which converges fast as the switches are independent.
func estimateEffects(observations []observation, switchCount int) []effect {
	const passCount = 200
	// Each term of the model applies to some observations.
	terms, targetTerms := make([][]int, switchCount), map[string]int{}
	residuals := make([]float64, len(observations))
	for i, o := range observations {
		if targetTerms[o.target] == 0 {
			targetTerms[o.target], terms = len(terms), append(terms, nil)
		}
		residuals[i], terms[targetTerms[o.target]] = o.score, append(terms[targetTerms[o.target]], i)
		for term, isOff := range o.isOff {
			if isOff {
				terms[term] = append(terms[term], i)
			}
		}
	}
	effects := make([]effect, len(terms))
	for range passCount {
		for term, members := range slices.Backward(terms) {
			shift := 0.0
			for _, i := range members {
				shift += residuals[i] / float64(len(members))
			}
			for _, i := range members {
				residuals[i] -= shift
			}
			effects[term].mean += shift
		}
	}
	variance, count := 0.0, float64(len(observations))
	for _, residual := range residuals {
		variance += residual * residual / (count - float64(len(terms)))
	}
	for term := range switchCount {
		offCount := float64(len(terms[term]))
		effects[term].standardError = math.Sqrt(variance * (1/offCount + 1/(count-offCount)))
	}
	return effects[:switchCount]
}
