package main

import (
	"encoding/xml"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/chef-symex/chef/chef"
	packages "github.com/chef-symex/chef/packages-under-test"
)

func TestSeries_SummaryStatistics(t *testing.T) {
	for expected, s := range map[string]series{
		"3/3, 2.0 s": {{9}, {1}, {2}},
		"2/3, 9.0 s": {{9}, {notReached}, {2}},
		"1/3":        {{2}}, // runs that failed are not successes
		"-":          nil,
	} {
		if actual := s.formatSuccesses(3); actual != expected {
			t.Errorf("%v: got %q, expected %q", s, actual, expected)
		}
	}
	if actual := (series{{8}, {1}, {2}, {4}}).median(0); actual != 3 {
		t.Errorf("median %v", actual)
	}
	if actual := geometricMean([]float64{2, 50}); math.Abs(actual-10) > 1e-9 {
		t.Errorf("geometric mean %v", actual)
	}
	if actual := geometricMean([]float64{2, notMeasured}); !math.IsNaN(actual) {
		t.Errorf("a failed run gave the mean %v", actual)
	}
	if actual := maxKnown(notMeasured, 3, 2); actual != 3 {
		t.Errorf("maxKnown returned %v", actual)
	}
}

func TestCurve_LinesOverTime(t *testing.T) {
	c := curve{{0.5, 10}, {2, 0}, {3, 5}, {31, 1}}
	actual := []float64{c.getLinesAt(0.1), c.getLinesAt(1), c.getLinesAt(3), c.getLinesAt(30), c.getTimeTo(10), c.getTimeTo(11), c.getTimeTo(17)}
	if expected := []float64{0, 10, 15, 15, 0.5, 3, notReached}; !slices.Equal(actual, expected) {
		t.Errorf("got %v, expected %v", actual, expected)
	}
	if actual := getSampleTimes(15); !slices.Equal(actual, []float64{1, 3, 15}) {
		t.Errorf("sample times %v", actual)
	}
}

func TestBug_MatchesTypeAndLocation(t *testing.T) {
	g := bug{Expected: "KeyError", Where: "pkg/a.py:f", Engine: "cpython"}
	here, other := chef.Frame{File: "pkg/a.py", Line: 3, Function: "f"}, chef.Frame{File: "mypkg/a.py", Line: 3, Function: "f"}
	for _, c := range []struct {
		kind     string
		stack    []chef.Frame
		expected bool
	}{
		{"KeyError", []chef.Frame{other, here}, true},
		{"KeyError", []chef.Frame{here, other}, true},
		{"KeyError", []chef.Frame{other}, false},
		{"KeyError", []chef.Frame{here, {File: "pkg/b.py", Line: 3, Function: "f"}}, false},
		{"MyKeyError", []chef.Frame{here}, false},
		{"KeyError", nil, false},
	} {
		if actual := g.matches(chef.Finding{Kind: chef.KindError, Type: c.kind, Stack: c.stack}); actual != c.expected {
			t.Errorf("%v: the report gave %v", c, actual)
		}
		output := []string{"a_test.py::test_call (cpython)", "", c.kind + ": 1", "data = ''"}
		for _, frame := range c.stack {
			output = append(output, frame.File+":3 in f", "return d[1]")
		}
		if actual := slices.ContainsFunc(append(output, "replay: chef replay"), g.newOutputMatcher()); actual != c.expected {
			t.Errorf("%v: the output gave %v", c, actual)
		}
	}
}

func TestTableAndPlot_EscapeText(t *testing.T) {
	if actual, expected := (table{{"a", "b"}, {"x|y", "2×"}}).String(), "| a    | b   |\n| ---  | --- |\n| x\\|y | 2×  |\n"; actual != expected {
		t.Errorf("got\n%sexpected\n%s", actual, expected)
	}
	var parsed struct {
		Texts []string `xml:"text"`
	}
	svg := plotRatios("title", []string{"x", "y", "z"}, []barGroup{{"<a&b>", []float64{0.5, 120, notMeasured}}})
	if err := xml.Unmarshal([]byte(svg), &parsed); err != nil || strings.Contains(svg, "NaN") {
		t.Fatalf("%v in %s", err, svg)
	}
	for _, expected := range []string{"<a&b>", "0.1×", "1000×", "120.00×"} {
		if !slices.Contains(parsed.Texts, expected) {
			t.Errorf("no %q in %q", expected, parsed.Texts)
		}
	}
}

func TestScaleSizeBounds_ChangesEveryTarget(t *testing.T) {
	if actual := string(scaleSizeBounds([]byte("text(max_size=16), string{max_size = 4}"))); actual != "text(max_size=1600), string{max_size = 400}" {
		t.Error(actual)
	}
	t.Chdir("..")
	for _, target := range targets {
		if source, err := os.ReadFile(target.file); err != nil || len(scaleSizeBounds(source)) == len(source) {
			t.Errorf("%s has no bound to enlarge: %v", target.file, err)
		}
	}
}

// newReplayBench returns a bench that can only replay inputs.
func newReplayBench(t *testing.T) *bench {
	t.Chdir("..")
	return &bench{ctx: t.Context()}
}

func TestGuards_FailOnWitnessUnderStock(t *testing.T) {
	b := newReplayBench(t)
	guards, witnesses, err := readGuards()
	if err != nil || len(guards) < 24 {
		t.Fatalf("%d guards: %v", len(guards), err)
	}
	for _, g := range guards {
		witness := witnesses[g.name]
		empty := witness[:strings.IndexAny(witness, `"'`)] + `""`
		actual, err := b.replay(runConfig{}, g, replayOutcome, []string{witness, empty})
		if err != nil || !strings.HasSuffix(strings.ToLower(actual[0].failure), "opened") || actual[1].kind != "passed" {
			t.Errorf("%s: %v: %v", g.name, actual, err)
		}
	}
}

func TestReplay_CountsNewLinesAndDistinguishesTraces(t *testing.T) {
	b := newReplayBench(t)
	for _, target := range []target{newPinnedTarget("tomllib", "test_loads", "tomllib/"), newPinnedTarget("dkjson", "decode", "dkjson.lua")} {
		inputs := []string{`"a"`, `"b"`, `"[1]"`}
		lines, err := b.replay(runConfig{}, target, replayLines, inputs)
		if err != nil || lines[0].observed == 0 || lines[1].observed != 0 || lines[2].observed == 0 {
			t.Errorf("%s: lines %v: %v", target.name, lines, err)
		}
		traces, err := b.replay(runConfig{}, target, replayTrace, inputs)
		if err != nil || traces[0].observed != traces[1].observed || traces[0].observed == traces[2].observed {
			t.Errorf("%s: traces %v: %v", target.name, traces, err)
		}
	}
}

func TestLargeTargets_SamplesPassUnderStock(t *testing.T) {
	b := newReplayBench(t)
	for _, target := range b.selectWithDefault(targets, "large") {
		literals, err := target.readSampleLiterals()
		if err != nil || len(literals) != 1 {
			t.Fatalf("%s has %d samples: %v", target.name, len(literals), err)
		}
		// A valid input runs lines that the rejection of an empty one does not.
		const minNewLines = 20
		empty := target.formatLiteral(nil, literals[0][0] == 'b')
		results, err := b.replay(runConfig{}, target, replayLines, []string{empty, literals[0]})
		if err != nil || results[1].kind != "passed" || results[1].observed < minNewLines {
			t.Errorf("%s: %v: %v", target.name, results, err)
		}
	}
}

func TestSelectTargets_SeparatesLargeAndHeldOutTargets(t *testing.T) {
	for group, expected := range map[string]int{"large": 12, "large-tuning": 8, "large-held-out": 4, "large-lua": 4, "large/png": 1, "lua-messagepack": 1} {
		b := &bench{settings: settings{only: []string{group}}}
		if actual := len(b.selectTargets(targets)); actual != expected {
			t.Errorf("-only %s selects %d targets, expected %d", group, actual, expected)
		}
	}
	for _, heldOut := range targets {
		for _, tuned := range targets {
			if heldOut.heldOut && heldOut.pin == tuned.pin && (tuned.isIn("tuning") || tuned.isIn("large-tuning")) {
				t.Errorf("%s is held out, but %s is tuned on", heldOut.name, tuned.name)
			}
		}
	}
}

func TestAddLuaExamples_KeepsOtherOptions(t *testing.T) {
	example := target{file: "a.lua"}.formatLiteral([]byte("$\n1"), true)
	for source, expected := range map[string]string{
		"  end)\nend)\n":          "  end)\nend, {examples = {\"\\036\\010\\049\"}, })\n",
		"end, {allow = {'a'}})\n": "end, {examples = {\"\\036\\010\\049\"}, allow = {'a'}})\n",
	} {
		if actual := string(addLuaExamples([]byte(source), []string{example})); actual != expected {
			t.Errorf("got %q, expected %q", actual, expected)
		}
	}
}

func TestReproduce_MakesEarlierCallsAndLimitsMemory(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("the replay limits its memory only on Linux")
	}
	const source = "import chef\nsizes = [0]\n@chef.given(chef.integers(0, 3))\ndef test_late(n):\n    bytes(sizes[-1] << 30)\n    sizes.append(n)\n"
	b, stateful := newReplayBench(t), target{file: filepath.Join(t.TempDir(), "late_test.py"), test: "test_late"}
	if err := os.WriteFile(stateful.file, []byte(source), 0o644); err != nil {
		t.Fatal(err)
	}
	for earlierArgument, isReproduced := range map[string]bool{"3": true, "0": false} {
		finding := chef.Finding{Kind: chef.KindMemory, Args: []string{"0"}, EarlierCalls: [][]string{{earlierArgument}}}
		if err := b.reproduce(runConfig{}, stateful, []chef.Finding{finding}); (err == nil) != isReproduced {
			t.Errorf("after a call with %s: %v", earlierArgument, err)
		}
	}
}

func TestAddCodeLines_CountsOnlyExecutableLinesOfThePackage(t *testing.T) {
	dir := t.TempDir()
	r := suiteRunner{Suite: packages.Suite{Code: "shop"}, dir: dir}
	executable, covered := parseLCOV("SF:shop/a.py\nDA:1,0\nDA:2,3\nend_of_record\nSF:shop/test/b.py\nDA:1,1\nSF:conftest.py\nDA:1,1\n", dir)
	loaded, unloaded := filepath.Join(dir, "shop", "a.py"), filepath.Join(dir, "shop", "lazy.py")
	reached := linesByFile{}
	ownCount := r.addCodeLines(reached, covered, executable)
	stockCount := r.addCodeLines(reached, linesByFile{loaded: {1, 9}, unloaded: {5}}, executable)
	if ownCount != 1 || stockCount != 2 || !slices.Equal(reached[loaded], []int{2, 1}) {
		t.Errorf("got %d and %d lines, and %v", ownCount, stockCount, reached)
	}
}
