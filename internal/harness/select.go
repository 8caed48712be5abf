package harness

import (
	"cmp"
	"math"
	"slices"
)

// test is the reply to `package write`.
type test struct {
	Source           string
	Imports, Helpers []string
	// Reach has the size of each function that the samples ran. Function is the key of the entry point's own.
	Reach    map[string]int
	Function string
	// Kind is "function", "class", "round_trip" or "hash".
	Kind       string
	IsExported bool `json:"is_exported"`
	// IsInternal is set in place of Source.
	IsInternal bool `json:"is_internal"`

	name     string
	isPinned bool
	weight   float64
}

// removeInternalTests leaves out what an exported entry point calls and the package does not export. Such a function
// relies on its callers for its preconditions.
func removeInternalTests(tests []*test) []*test {
	isCalled := map[string]bool{}
	for _, t := range tests {
		for function := range t.Reach {
			isCalled[function] = isCalled[function] || t.IsExported
		}
	}
	return slices.DeleteFunc(slices.Clone(tests), func(t *test) bool {
		return !t.IsExported && !t.isPinned && isCalled[t.Function] && t.Kind != "round_trip"
	})
}

// computeWeight returns the size of the code that a test adds to isCovered, and a small part of the rest.
func (t *test) computeWeight(isCovered map[string]bool) float64 {
	const coveredDivisor, secondaryDivisor = 64, 4
	size := 1
	for function, functionSize := range t.Reach {
		if isCovered[function] {
			size += functionSize
		} else {
			size += coveredDivisor * functionSize
		}
	}
	weight := float64(size)
	if !t.IsExported {
		weight /= secondaryDivisor
	}
	if t.Kind != "function" {
		weight /= secondaryDivisor
	}
	return weight
}

// selectTests orders the tests by greedy set cover, sets their weights, and keeps the first maxCount and the pinned.
func selectTests(tests []*test, maxCount int) (selected []*test) {
	remaining, isCovered := slices.Clone(tests), map[string]bool{}
	for len(remaining) > 0 {
		for _, t := range remaining {
			t.weight = t.computeWeight(isCovered)
		}
		best := slices.MaxFunc(remaining, func(a, b *test) int { return cmp.Compare(a.weight, b.weight) })
		selected = append(selected, best)
		for function := range best.Reach {
			// A property gives a decoder only valid input.
			isCovered[function] = isCovered[function] || best.Kind == "function" || best.Kind == "class"
		}
		remaining = slices.DeleteFunc(remaining, func(t *test) bool { return t == best || len(selected) >= maxCount && !t.isPinned })
	}
	return selected
}

// collectWeights returns each test's fraction of the time by its name, or 0 if isUniform. The samples show only a
// part of what a test can reach, so a fraction in proportion to the weight would starve a small parser.
func collectWeights(tests []*test, isUniform bool) map[string]float64 {
	const exponent = 0.75
	weights, sum := map[string]float64{}, 0.0
	for _, t := range tests {
		weights[t.name] = math.Pow(t.weight, exponent)
		sum += weights[t.name]
	}
	for name := range weights {
		weights[name] /= sum
		if isUniform {
			weights[name] = 0
		}
	}
	return weights
}
