package report

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/chef-symex/chef/chef/result"
	"github.com/chef-symex/chef/internal/text"
)

// Reach is what the searches of a run have shown of the code under test.
type Reach struct {
	// Proved has the titles of the tests that are exhausted with no finding.
	Proved []string `json:"proved"`
	// Functions are those that no input entered, and Branches the runs of lines that no input ran in the others. Each list
	// starts with the longest.
	Functions []Region `json:"unreached_functions"`
	Branches  []Region `json:"untaken_branches"`
}

// Region is consecutive executable lines of one function.
type Region struct {
	File string `json:"file"`
	// Line is the first of a branch, or the one that defines a function.
	Line      int    `json:"line"`
	Function  string `json:"function"`
	LineCount int    `json:"line_count"`

	path string
}

// NewReach describes the files that are under test, as [SelectUnderTest] returns them.
func NewReach(outcomes []Outcome, files []*result.SourceFile) *Reach {
	reach := &Reach{Proved: []string{}, Functions: []Region{}, Branches: []Region{}}
	// A search records no coverage of a run that it stops, so nothing is claimed of a function on such a stack.
	stoppedLines := map[string][]int{}
	for _, o := range outcomes {
		if o.Exhausted && o.Status == result.Passed && len(o.Accepted) == 0 {
			reach.Proved = append(reach.Proved, o.subject.Title)
		}
		for _, f := range slices.Concat(o.Findings, o.Accepted, o.Limits) {
			if f.Kind != result.KindError || f.GetHashSeed() != 0 {
				for _, frame := range slices.Concat(f.Stack, f.Calls) {
					stoppedLines[frame.Path] = append(stoppedLines[frame.Path], frame.Line)
				}
			}
		}
	}
	for _, file := range files {
		reach.addFile(file, stoppedLines[file.Path])
	}
	for _, regions := range [][]Region{reach.Functions, reach.Branches} {
		slices.SortFunc(regions, func(a, b Region) int {
			return cmp.Or(b.LineCount-a.LineCount, cmp.Compare(a.File, b.File), a.Line-b.Line)
		})
	}
	return reach
}

func (r *Reach) addFile(file *result.SourceFile, stoppedLines []int) {
	source := text.ReadLines(file.Path)
	for _, function := range file.Functions {
		if slices.ContainsFunc(function.Lines, func(number int) bool { return slices.Contains(stoppedLines, number) }) {
			continue
		}
		region := Region{File: file.Name, Line: function.Line, Function: findFunctionName(source, function), path: file.Path}
		if !function.HasRun {
			region.LineCount = len(function.Lines)
			r.Functions = append(r.Functions, region)
			continue
		}
		for i, number := range function.Lines {
			if file.Lines[number].Cases > 0 {
				continue
			}
			if i == 0 || file.Lines[function.Lines[i-1]].Cases > 0 {
				region.Line = number
				r.Branches = append(r.Branches, region)
			}
			r.Branches[len(r.Branches)-1].LineCount++
		}
	}
}

var definition = regexp.MustCompile(`(?:\bdef|\bfunction)\s+([\pL\pN_.:]+)|([\pL\pN_.]+)\s*=\s*(?:function|lambda)\b`)

// findFunctionName reads a name from the function's definition, which may start with decorators. It returns "" if there is none.
func findFunctionName(source []string, function *result.SourceFunction) string {
	for number := max(function.Line, 1); number <= min(function.Lines[0], len(source)); number++ {
		if match := definition.FindStringSubmatch(source[number-1]); match != nil {
			return match[1] + match[2]
		}
		if number == function.Line && !strings.HasPrefix(strings.TrimSpace(source[number-1]), "@") {
			break
		}
	}
	return ""
}

// format returns up to three lines. The verdict of a run's only test already says whether it is proved.
func (r *Reach) format(testCount int) (lines []line) {
	const maxNameCount = 3
	addLine := func(label string, names []string) {
		if len(names) > maxNameCount {
			names = append(names[:maxNameCount:maxNameCount], fmt.Sprintf("and %d more", len(names)-maxNameCount))
		}
		if len(names) > 0 {
			lines = append(lines, line{plain, label + ": " + strings.Join(names, ", ")})
		}
	}
	if r == nil {
		return nil
	}
	if testCount > 1 {
		addLine("Proved within their bounds", r.Proved)
	}
	addLine("Functions never reached", formatRegions(r.Functions))
	addLine("Branches no input took", formatRegions(r.Branches))
	return lines
}

func formatRegions(regions []Region) (locations []string) {
	for _, r := range regions {
		locations = append(locations, formatLocation(result.Frame{File: r.File, Path: r.path, Line: r.Line, Function: r.Function}))
	}
	return locations
}

// testFile matches the path of a file of tests, or of what they share.
var testFile = regexp.MustCompile(`(^|/)((tests?|specs?)/|conftest\.py$|test_[^/]*$|[^/]*_(test|spec)\.\w+$)`)

// Entrance is what names the code that a test calls: its file, or the target of `chef check`.
type Entrance struct {
	// Path is that of a test file, or empty.
	Path string
	// Text is the content of that file, or the target.
	Text string
}

// SelectUnderTest returns the files of the code under test, sorted by name. That is the project's code outside its tests, if
// an input ran any. Otherwise it is the installed packages that an entrance names and an input ran, or else such modules
// of the standard library.
func SelectUnderTest(root string, files []*result.SourceFile, entrances []Entrance) []*result.SourceFile {
	names, isTestFile := map[string]bool{}, map[string]bool{}
	for _, entrance := range entrances {
		isTestFile[entrance.Path] = entrance.Path != ""
		for _, name := range moduleName.FindAllString(entrance.Text, -1) {
			names[name] = true
		}
	}
	var packagesByOrigin [fromStandardLibrary + 1]map[string][]*result.SourceFile
	for _, file := range files {
		fileOrigin, name := getOrigin(root, file)
		packageName := moduleName.FindString(name)
		if fileOrigin == fromProject {
			packageName = ""
		}
		if isTestFile[file.Path] || testFile.MatchString(name) || fileOrigin != fromProject && !names[packageName] {
			continue
		}
		if packagesByOrigin[fileOrigin] == nil {
			packagesByOrigin[fileOrigin] = map[string][]*result.SourceFile{}
		}
		packagesByOrigin[fileOrigin][packageName] = append(packagesByOrigin[fileOrigin][packageName], file)
	}
	for _, packages := range packagesByOrigin {
		maps.DeleteFunc(packages, func(_ string, files []*result.SourceFile) bool {
			return !slices.ContainsFunc(files, (*result.SourceFile).HasRun)
		})
		if len(packages) > 0 {
			selected := slices.Concat(slices.Collect(maps.Values(packages))...)
			return slices.SortedFunc(slices.Values(selected), func(a, b *result.SourceFile) int { return cmp.Compare(a.Name, b.Name) })
		}
	}
	return nil
}

var moduleName = regexp.MustCompile(`[\pL\pN_-]+`)
