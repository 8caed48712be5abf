package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/chef-symex/chef/chef/result"
	"github.com/chef-symex/chef/internal/fingerprint"
	"github.com/chef-symex/chef/internal/text"
)

// CoverageReport is what `chef report` writes: the saved cases of some tests, as they run today.
type CoverageReport struct {
	// Root is the project's directory, and Version that of Chef.
	Root, Version string
	Tests         []CoveredTest
	// Errors lists the files that did not load and the tests that did not run.
	Errors []string
	// Entrances are those of the tests.
	Entrances []Entrance
}

// CoveredTest is one test of a [CoverageReport].
type CoveredTest struct {
	Subject
	*result.Coverage
	// Cases have the Seconds at which Search met them. With no Search, those count the cases so far.
	Cases []result.Case
	// Search is the last one on this machine, or nil, and Ended its time.
	Search *result.Result
	Ended  time.Time
	// IsAccepted holds those of Findings that `chef accept` has recorded.
	IsAccepted map[*result.Finding]bool
}

// origin orders the files.
type origin int

const (
	fromProject origin = iota
	fromDependency
	fromStandardLibrary
)

// coveredFile is a file as all the tests ran it.
type coveredFile struct {
	name, path  string
	origin      origin
	lines       map[int]coveredLine
	isUnderTest bool
}

// coveredLine counts the cases that ran a line, and identifies one of them.
type coveredLine struct{ caseCount, testIndex, caseIndex int }

func (f *coveredFile) countCoveredLines() (count int) {
	for _, l := range f.lines {
		count += min(l.caseCount, 1)
	}
	return count
}

func getFileKey(name, path string) string { return cmp.Or(path, name) }

// mergeFiles merges the tests' files. It leaves out those that no case ran, unless they are the project's or under test.
func (s CoverageReport) mergeFiles() []*coveredFile {
	merged := map[string]*coveredFile{}
	var sources []*result.SourceFile
	for testIndex, t := range s.Tests {
		sources = append(sources, t.Files...)
		for _, source := range t.Files {
			key := getFileKey(source.Name, source.Path)
			if merged[key] == nil {
				merged[key] = s.newFile(source)
			}
			for number, l := range source.Lines {
				sum := merged[key].lines[number]
				if sum.caseCount == 0 {
					sum.testIndex, sum.caseIndex = testIndex, l.First
				}
				sum.caseCount += l.Cases
				merged[key].lines[number] = sum
			}
		}
	}
	for _, source := range SelectUnderTest(s.Root, sources, s.Entrances) {
		merged[getFileKey(source.Name, source.Path)].isUnderTest = true
	}
	maps.DeleteFunc(merged, func(_ string, f *coveredFile) bool {
		return len(f.lines) == 0 || f.origin != fromProject && !f.isUnderTest && f.countCoveredLines() == 0
	})
	return slices.SortedFunc(maps.Values(merged), func(a, b *coveredFile) int {
		return cmp.Or(cmp.Compare(a.origin, b.origin), cmp.Compare(a.name, b.name), cmp.Compare(a.path, b.path))
	})
}

func (s CoverageReport) newFile(source *result.SourceFile) *coveredFile {
	fileOrigin, name := getOrigin(s.Root, source)
	return &coveredFile{name: name, path: source.Path, origin: fileOrigin, lines: map[int]coveredLine{}}
}

// getOrigin also returns the file's name, which for one of the project starts from root.
func getOrigin(root string, source *result.SourceFile) (origin, string) {
	if source.Standard {
		return fromStandardLibrary, source.Name
	}
	if path, isInProject := fingerprint.GetProjectPath(root, source.Path); isInProject {
		return fromProject, path
	}
	return fromDependency, source.Name
}

// FormatSummary describes the report in one line.
func (s CoverageReport) FormatSummary() string {
	var caseCount, findingCount, acceptedCount int
	for _, t := range s.Tests {
		caseCount += len(t.Cases)
		findingCount += len(t.Findings) - len(t.IsAccepted)
		acceptedCount += len(t.IsAccepted)
	}
	summary := fmt.Sprintf("%s, %s, %s", FormatCount(len(s.Tests), "test"), FormatCount(caseCount, "case"), FormatCount(findingCount, "finding"))
	if acceptedCount > 0 {
		summary += fmt.Sprintf(", and %d accepted", acceptedCount)
	}
	files := s.mergeFiles()
	owner := describePackages(files)
	var coveredLineCount, lineCount int
	for _, f := range files {
		if owner == "" && f.origin == fromProject || owner != "" && f.isUnderTest {
			coveredLineCount += f.countCoveredLines()
			lineCount += len(f.lines)
		}
	}
	if lineCount > 0 {
		summary += fmt.Sprintf("; %d of %s's %s ran", coveredLineCount, cmp.Or(owner, "the project"), FormatCount(lineCount, "line"))
	}
	return summary
}

// describePackages names the packages under test. It returns "" if the code under test is the project's own.
func describePackages(files []*coveredFile) string {
	var names []string
	for _, f := range files {
		if f.isUnderTest && f.origin != fromProject {
			names = append(names, moduleName.FindString(f.name))
		}
	}
	slices.Sort(names)
	return strings.Join(slices.Compact(names), " and ")
}

// EncodeLCOV returns the line coverage as a tracefile of geninfo(1), without the standard library.
func (s CoverageReport) EncodeLCOV() ([]byte, error) {
	var out []byte
	for _, f := range s.mergeFiles() {
		path := f.path
		if f.origin == fromStandardLibrary {
			continue
		}
		if f.origin == fromProject {
			path = f.name
		}
		// The format has no escapes, and a line break would start a record.
		if strings.ContainsAny(path, "\r\n") {
			path = text.Escape(path)
		}
		out = fmt.Appendf(out, "TN:\nSF:%s\n", path)
		for _, number := range slices.Sorted(maps.Keys(f.lines)) {
			out = fmt.Appendf(out, "DA:%d,%d\n", number, f.lines[number].caseCount)
		}
		out = fmt.Appendf(out, "LF:%d\nLH:%d\nend_of_record\n", len(f.lines), f.countCoveredLines())
	}
	return out, nil
}
