package harness

import (
	"slices"
	"testing"
)

func listNames(tests []*test) (names []string) {
	for _, t := range tests {
		names = append(names, t.name)
	}
	return names
}

func TestSelectTests_OrdersByNewCodeAndKeepsPinnedTests(t *testing.T) {
	newTest := func(name string, reach map[string]int) *test {
		return &test{name: name, Reach: reach, Kind: "function", IsExported: true, isPinned: name == "pinned"}
	}
	tests := []*test{
		newTest("pinned", map[string]int{"small": 1}),
		newTest("wrapper", map[string]int{"parser": 1000}),
		newTest("printer", map[string]int{"printer": 300}),
		newTest("parser", map[string]int{"parser": 1000, "checker": 50}),
	}
	if actual, expected := listNames(selectTests(tests, 2)), []string{"parser", "printer", "pinned"}; !slices.Equal(actual, expected) {
		t.Errorf("selectTests gave %q, expected %q", actual, expected)
	}
	selected := selectTests(tests, len(tests))
	if weights := collectWeights(selected, false); int(weights["parser"]/weights["wrapper"]) != 23 {
		t.Errorf("expected the parser to have about 23 times the weight of its wrapper: %v", weights)
	}
	if weights := collectWeights(selected, true); weights["parser"] != weights["wrapper"] {
		t.Errorf("the weights are not uniform: %v", weights)
	}
}

func TestRemoveInternalTests_RemovesOnlyWhatAnExportedTestCalls(t *testing.T) {
	tests := []*test{
		{name: "exported", Function: "exported", Reach: map[string]int{"exported": 1, "helper": 1}, IsExported: true},
		{name: "helper", Function: "helper", Reach: map[string]int{"helper": 1}},
		{name: "unused", Function: "unused", Reach: map[string]int{"unused": 1}},
	}
	if actual, expected := listNames(removeInternalTests(tests)), []string{"exported", "unused"}; !slices.Equal(actual, expected) {
		t.Errorf("removeInternalTests gave %q, expected %q", actual, expected)
	}
}
