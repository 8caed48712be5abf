package report

import (
	"bytes"
	"cmp"
	"embed"
	"encoding/json"
	"html/template"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/chef-symex/chef/chef/result"
	"github.com/chef-symex/chef/hltree"
	"github.com/chef-symex/chef/internal/text"
)

//go:embed page
var pageFiles embed.FS

// pageData is all that page/page.js shows. The long lists are flat, with the fields of each entry in a row.
type pageData struct {
	Project string `json:"project"`
	Version string `json:"version"`
	// Packages names what is under test, unless that is the project.
	Packages string     `json:"packages,omitempty"`
	Errors   []string   `json:"errors,omitempty"`
	Files    []pageFile `json:"files,omitempty"`
	Tests    []pageTest `json:"tests,omitempty"`
	// Locations are what a tree refers to, as a file and a line. The first means none, and a file of -1 is unknown.
	Locations [][2]int `json:"locations"`

	fileIndexes     map[string]int
	locationIndexes map[[2]int]int
	sources         text.SourceCache
}

type pageFile struct {
	Name        string   `json:"name"`
	Origin      origin   `json:"origin"`
	IsUnderTest bool     `json:"isUnderTest"`
	Source      []string `json:"source,omitempty"`
	// Lines has each executable line: its number, how many cases ran it, and the test and the index of one.
	Lines []int `json:"lines"`
}

type pageTest struct {
	Title      string     `json:"title"`
	Engine     string     `json:"engine"`
	Parameters []string   `json:"parameters,omitempty"`
	Inputs     [][]string `json:"inputs,omitempty"`
	// EarlierCalls has those of each input that is a sequence, by its index.
	EarlierCalls map[int][][]string `json:"earlierCalls"`
	Findings     []pageFinding      `json:"findings,omitempty"`
	// Failures has for each input an index of Findings, or -1.
	Failures       []int       `json:"failures,omitempty"`
	IsInconclusive bool        `json:"isInconclusive"`
	Search         *pageSearch `json:"search,omitempty"`
	// Growth has the number of covered lines, at each time that it grew.
	Growth [][2]float64 `json:"growth,omitempty"`
	// Tree has the nodes level by level: the locations of the first and the last instruction, the depth, the number of
	// paths, an input, and the number of children.
	Tree []int `json:"tree,omitempty"`
}

type pageSearch struct {
	Ended   int64    `json:"ended"`
	Seconds float64  `json:"seconds"`
	Paths   int      `json:"paths"`
	Verdict []string `json:"verdict"`
}

type pageFinding struct {
	result.Ranking
	IsAccepted bool        `json:"isAccepted"`
	Headline   []string    `json:"headline"`
	Limit      string      `json:"limit,omitempty"`
	Input      int         `json:"input"`
	Seconds    float64     `json:"seconds"`
	Replay     string      `json:"replay"`
	HashSeed   string      `json:"hashSeed,omitempty"`
	Stack      []pageFrame `json:"stack,omitempty"`
	// Frame is the one that the failure is attributed to.
	Frame pageFrame  `json:"frame"`
	Cause *pageCause `json:"cause,omitempty"`
}

type pageCause struct {
	Type  string      `json:"type"`
	Stack []pageFrame `json:"stack,omitempty"`
}

type pageFrame struct {
	Location string `json:"location"`
	File     int    `json:"file"`
	Line     int    `json:"line"`
	Source   string `json:"source"`
}

// EncodeHTML returns a self-contained page.
func (s CoverageReport) EncodeHTML() ([]byte, error) {
	d := &pageData{
		Project: text.Escape(filepath.Base(s.Root)), Version: s.Version, Errors: escapeAll(s.Errors), Locations: [][2]int{{-1, 0}},
		fileIndexes: map[string]int{}, locationIndexes: map[[2]int]int{}, sources: text.SourceCache{},
	}
	files := s.mergeFiles()
	d.Packages = text.Escape(describePackages(files))
	for _, f := range files {
		d.addFile(f)
	}
	for _, t := range s.Tests {
		d.addTest(t)
	}
	// This escapes <, > and &, so no text can end the element that holds it.
	data, err := json.Marshal(d)
	if err != nil {
		return nil, err
	}
	style, _ := pageFiles.ReadFile("page/page.css") // They are embedded.
	script, _ := pageFiles.ReadFile("page/page.js")
	var out bytes.Buffer
	err = template.Must(template.ParseFS(pageFiles, "page/page.html")).Execute(&out, map[string]any{
		"Project": d.Project, "Style": template.CSS(style), "Script": template.JS(script), "Data": template.JS(data),
	})
	return out.Bytes(), err
}

func escapeAll(texts []string) []string {
	escaped := make([]string, len(texts))
	for i, t := range texts {
		escaped[i] = text.Escape(t)
	}
	return escaped
}

func (d *pageData) addFile(f *coveredFile) {
	file := pageFile{Name: text.Escape(f.name), Origin: f.origin, IsUnderTest: f.isUnderTest}
	for _, source := range text.ReadLines(f.path) {
		file.Source = append(file.Source, text.Escape(strings.ReplaceAll(source, "\t", "    ")))
	}
	for _, number := range slices.Sorted(maps.Keys(f.lines)) {
		l := f.lines[number]
		file.Lines = append(file.Lines, number, l.caseCount, l.testIndex, l.caseIndex)
	}
	d.fileIndexes[getFileKey(f.name, f.path)] = len(d.Files)
	d.Files = append(d.Files, file)
}

// getFileIndex returns an index of Files, or -1.
func (d *pageData) getFileIndex(name, path string) int {
	if index, found := d.fileIndexes[getFileKey(name, path)]; found {
		return index
	}
	return -1
}

func (d *pageData) addTest(t CoveredTest) {
	test := pageTest{
		Title: text.Escape(t.Title), Engine: t.Engine, Parameters: escapeAll(t.Parameters), EarlierCalls: map[int][][]string{},
		IsInconclusive: t.isInconclusive(), Growth: computeGrowth(t.Files), Tree: d.flattenTree(t.Coverage),
	}
	failures := slices.Concat(t.Findings, t.Limits)
	for _, f := range failures {
		test.Findings = append(test.Findings, d.convertFinding(t, f))
	}
	for i, c := range t.Cases {
		test.Inputs = append(test.Inputs, escapeAll(c.Args))
		test.Failures = append(test.Failures, slices.Index(failures, t.Failures[i]))
		for _, args := range c.EarlierCalls {
			test.EarlierCalls[i] = append(test.EarlierCalls[i], escapeAll(args))
		}
	}
	if t.Search != nil {
		verdict := newFormatter(t.Subject).formatVerdict(t.Search)
		test.Search = &pageSearch{t.Ended.UnixMilli(), t.Search.Seconds, t.Search.HLPaths, escapeLines(verdict)}
	}
	d.Tests = append(d.Tests, test)
}

// isInconclusive reports whether a test has no finding, and a saved case meets a limit, or there is no saved case, or
// the last search was inconclusive.
func (t CoveredTest) isInconclusive() bool {
	wasInconclusive := t.Search != nil && t.Search.Status == result.Inconclusive && !isUnfinished(t.Search)
	return len(t.Findings) == 0 && (len(t.Limits) > 0 || len(t.Cases) == 0 || wasInconclusive)
}

func (d *pageData) convertFinding(t CoveredTest, f *result.Finding) pageFinding {
	finding := pageFinding{
		Headline: escapeLines(splitMessage(plain, formatHeadline(*f))), Limit: text.Escape(f.Limit),
		Input:   slices.IndexFunc(t.Cases, func(c result.Case) bool { return c.GetKey() == f.GetKey() }),
		Seconds: f.Seconds, Replay: t.FormatReplayCommand(f.Case), Stack: d.convertStack(f.Stack), Frame: d.convertFrame(result.GetLocation(f.Stack)),
	}
	finding.Ranking, finding.IsAccepted = f.Ranking, t.IsAccepted[f]
	finding.Reason = text.Escape(f.Reason)
	if f.HashSeed != nil {
		finding.HashSeed = describeHashSeed(t.Engine, *f.HashSeed)
	}
	if f.Cause != nil {
		finding.Cause = &pageCause{text.Escape(f.Cause.Type), d.convertStack(f.Cause.Stack)}
	}
	return finding
}

func (d *pageData) convertStack(stack []result.Frame) (frames []pageFrame) {
	for _, frame := range stack {
		frames = append(frames, d.convertFrame(frame))
	}
	return frames
}

func (d *pageData) convertFrame(frame result.Frame) pageFrame {
	return pageFrame{text.Escape(formatLocation(frame)), d.getFileIndex(frame.File, frame.Path), frame.Line, text.Escape(d.sources.GetLine(frame.Path, frame.Line))}
}

func computeGrowth(files []*result.SourceFile) (points [][2]float64) {
	newLineCounts := map[float64]float64{}
	for _, f := range files {
		for _, l := range f.Lines {
			if l.Cases > 0 {
				newLineCounts[l.Seconds]++
			}
		}
	}
	var lineCount float64
	for _, seconds := range slices.Sorted(maps.Keys(newLineCounts)) {
		lineCount += newLineCounts[seconds]
		points = append(points, [2]float64{seconds, lineCount})
	}
	return points
}

func (d *pageData) flattenTree(c *result.Coverage) (flat []int) {
	if c.Tree.Root == nil {
		return nil
	}
	for queue := []*hltree.Node{c.Tree.Root}; len(queue) > 0; queue = queue[1:] {
		n := queue[0]
		flat = append(flat, d.internLocation(c, n.First), d.internLocation(c, n.Last), n.GetDepth(), n.Paths, n.Label, len(n.Children))
		queue = append(queue, n.Children...)
		slices.SortStableFunc(queue[len(queue)-len(n.Children):], func(a, b *hltree.Node) int { return cmp.Compare(b.Paths, a.Paths) })
	}
	return flat
}

// internLocation returns an index of Locations.
func (d *pageData) internLocation(c *result.Coverage, pc hltree.PC) int {
	if pc == 0 {
		return 0
	}
	location := [2]int{-1, 0}
	if file, line := c.Locate(pc); file != nil {
		location = [2]int{d.getFileIndex(file.Name, file.Path), line}
	}
	if d.locationIndexes[location] == 0 {
		d.locationIndexes[location] = len(d.Locations)
		d.Locations = append(d.Locations, location)
	}
	return d.locationIndexes[location]
}
