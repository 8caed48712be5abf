package report

import (
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/chef-symex/chef/chef/result"
)

// printSearch returns the output of 25 seconds of a search that has one finding.
func printSearch(c *Console) string {
	var out strings.Builder
	c.stdout, c.MaxShownCount = &out, 1
	view := c.NewView(Subject{Title: "a_test.py::test_a", Engine: "cpython"}, 30*time.Second, nil)
	finding := result.Finding{Type: "ValueError", Stack: make([]result.Frame, 1000)}
	for second := range 25 {
		view.PrintProgress(result.Progress{Seconds: float64(second), HLPaths: 100 * second, Edges: second})
		if second == 5 {
			view.PrintFinding(finding)
		}
	}
	view.Finish(&result.Result{Status: result.Failed, Findings: []result.Finding{finding}, Stats: result.Stats{Timeouts: 2, Divergences: 3}}, 0)
	return out.String()
}

func TestConsole_PrintsPeriodicPlainProgressToPipe(t *testing.T) {
	out := printSearch(&Console{})
	if strings.ContainsAny(out, "\r\x1b") || strings.Count(out, " left\n") != 2 {
		t.Errorf("got %q", out)
	}
	for _, expected := range []string{"2000 paths, 20 edges covered, 1 finding, 10s left\n", "976 more calls", "2 times", "3 inputs left the predicted path"} {
		if !strings.Contains(out, expected) {
			t.Errorf("%q is not in %q", expected, out)
		}
	}
}

func TestConsole_ErasesProgressOnTerminal(t *testing.T) {
	const width = 30
	expected := regexp.MustCompile(`.* left\n`).ReplaceAllString(printSearch(&Console{}), "")
	colors, erased := regexp.MustCompile("\x1b\\[[0-9;]+m"), regexp.MustCompile("[^\n\r]*\r\x1b\\[K")
	for _, hasColor := range []bool{false, true} {
		out := printSearch(&Console{getWidth: func() int { return width }, hasColor: hasColor})
		if colors.MatchString(out) != hasColor || !strings.Contains(out, "2400 paths") {
			t.Errorf("with hasColor=%v, got %q", hasColor, out)
		}
		for _, statusLine := range erased.FindAllString(out, -1) {
			if len(statusLine)-len(eraseLine) >= width {
				t.Errorf("%q would wrap", statusLine)
			}
		}
		if screen := colors.ReplaceAllString(erased.ReplaceAllString(out, ""), ""); screen != expected {
			t.Errorf("the screen shows %q, expected %q", screen, expected)
		}
	}
}

func TestView_RepeatsTitleAfterAnotherView(t *testing.T) {
	var out strings.Builder
	c := &Console{stdout: &out}
	first, second := c.NewView(Subject{Title: "a", Engine: "e"}, 0, []string{"note"}), c.NewView(Subject{Title: "b", Engine: "e"}, 0, nil)
	for _, view := range []*View{first, first, second, first} {
		view.PrintNote("x")
	}
	if expected := "a (e)\n  note\n  x\n  x\nb (e)\n  x\na (e)\n  x\n"; out.String() != expected {
		t.Errorf("got %q, expected %q", out.String(), expected)
	}
}
