package session

import (
	"context"
	"errors"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/chef-symex/chef/chef"
	"github.com/chef-symex/chef/internal/project"
	"github.com/chef-symex/chef/internal/report"
	"github.com/chef-symex/chef/interp"
)

// Selection is a target, and the names of the tests to take from it. An empty name stands for all.
type Selection struct {
	Target
	Names []string
}

// addSelection adds a name to the selection of a target, so that each target is loaded once.
func addSelection(selections []Selection, t Target, name string) []Selection {
	for i, other := range selections {
		if other.File == t.File && other.IsCheck == t.IsCheck && other.Engine == t.Engine {
			selections[i].Names, selections[i].isDiscovered = append(other.Names, name), other.isDiscovered && t.isDiscovered
			return selections
		}
	}
	return append(selections, Selection{t, []string{name}})
}

// SelectFiles turns PATH[::NAME] arguments into one selection for each test file. No argument means the working directory.
func (s *Session) SelectFiles(ctx context.Context, args []string) (selections []Selection, _ error) {
	for path, name := range splitArgs(args) {
		files, err := s.findTestFiles(ctx, path, name)
		if err != nil {
			return nil, err
		}
		pytestFiles, err := s.findPytestFiles(path, len(args) == 0)
		if err != nil {
			return nil, err
		}
		for _, file := range slices.SortedStableFunc(slices.Values(slices.Concat(files, pytestFiles)), comparePaths) {
			t := Target{File: filepath.Clean(file), Runtime: s.chooseRuntime(ctx, interp.Language(file), file)}
			t.isDiscovered = !slices.Contains(files, file)
			selections = addSelection(selections, t, name)
		}
	}
	return selections, nil
}

// splitArgs yields the PATH and the NAME of each PATH[::NAME].
func splitArgs(args []string) iter.Seq2[string, string] {
	if len(args) == 0 {
		args = []string{"."}
	}
	return func(yield func(path, name string) bool) {
		for _, arg := range args {
			path, name, _ := strings.Cut(arg, "::")
			if !yield(path, name) {
				return
			}
		}
	}
}

func (s *Session) findTestFiles(ctx context.Context, path, name string) ([]string, error) {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, UsageErrorf("%s: no such file or directory", path)
	case err != nil:
		return nil, UsageErrorf("%v", err)
	case !info.IsDir():
		return []string{path}, s.validateLanguage(path, interp.Language(path))
	case name != "":
		return nil, UsageErrorf("%s is a directory, so it takes no ::%s; select tests with -k", path, name)
	}
	files, err := project.FindTestFiles(path, func(file string) bool { return s.isSpec(ctx, file) })
	if err != nil {
		return nil, UsageErrorf("%v", err)
	}
	return files, nil
}

// findPytestFiles returns the files that pytest would find, if path is a directory.
func (s *Session) findPytestFiles(path string, usesTestPaths bool) ([]string, error) {
	if !project.IsDir(path) {
		return nil, nil
	}
	files, err := s.project.FindPytestFiles(path, usesTestPaths)
	if err != nil {
		return nil, UsageErrorf("%v", err)
	}
	return files, nil
}

// comparePaths gives the order of a walk.
func comparePaths(a, b string) int {
	return slices.Compare(strings.Split(a, string(filepath.Separator)), strings.Split(b, string(filepath.Separator)))
}

// validateLanguage rejects a file that the command line names together with an engine of another language.
func (s *Session) validateLanguage(path, language string) error {
	_, isNamed := s.findNamedEngine(language)
	switch {
	case language == "":
		return UsageErrorf("%s: its name must end in .py or .lua", path)
	case s.settings.IsOnCommandLine("engine") && s.settings.Engine != "" && !isNamed:
		return UsageErrorf("%s: the engine %s does not run %s", path, s.settings.Engine, language)
	}
	return nil
}

// matchesName reports whether a NAME from the command line selects a test. The name of a class selects its methods,
// and that of a parametrized function each of its tests.
func matchesName(name, testName string) bool {
	return name == "" || name == testName || strings.HasPrefix(testName, name+"::") || strings.HasPrefix(testName, name+"[")
}

// matchesFilter applies -k.
func (s *Session) matchesFilter(file, testName string) bool {
	return strings.Contains(strings.ToLower(report.FormatTitle(file, testName)), strings.ToLower(s.settings.Match))
}

// Test is one test of a loaded target.
type Test struct {
	chef.Test
	Target Target
	Suite  *chef.Suite
	// Index is the test's index in Suite.Tests.
	Index int
	// seeds is set only for a search.
	seeds seeds
}

// FormatTitle names the test as the command line does.
func (t Test) FormatTitle() string {
	if t.Target.IsCheck {
		return t.Target.File
	}
	return report.FormatTitle(t.Target.File, t.Name)
}

// loadTests yields the selected tests, and loads each target only when its first test is due. It records a target that
// does not load, and goes on.
func (s *Session) loadTests(ctx context.Context, selections []Selection) iter.Seq[Test] {
	return func(yield func(Test) bool) {
		for _, selection := range selections {
			if s.ShouldStop(ctx) {
				return
			}
			tests, err := s.loadSelection(ctx, selection)
			if err != nil {
				s.AddError(ctx, selection.Target, "", err)
			}
			for _, t := range tests {
				if s.ShouldStop(ctx) || !yield(t) {
					return
				}
			}
		}
	}
}

func (s *Session) loadSelection(ctx context.Context, selection Selection) (tests []Test, _ error) {
	suite, err := s.loadTarget(ctx, selection.Target)
	if err != nil {
		return nil, err
	}
	var testNames []string
	for i, t := range suite.Tests {
		testNames = append(testNames, t.Name)
		isNamed := slices.ContainsFunc(selection.Names, func(name string) bool { return matchesName(name, t.Name) })
		if isNamed && s.matchesFilter(selection.File, t.Name) {
			tests = append(tests, Test{Test: t, Target: selection.Target, Suite: suite, Index: i})
		}
	}
	for _, name := range selection.Names {
		if name != "" && !slices.ContainsFunc(testNames, func(testName string) bool { return matchesName(name, testName) }) {
			return nil, UsageErrorf("there is no test %q; the file has %q", name, testNames)
		}
	}
	for i := 0; i < len(tests) && s.settings.IsSearch(); i++ {
		if tests[i].Skip == "" && tests[i].Error == "" {
			tests[i].seeds = s.loadSeeds(ctx, tests[i])
			tests[i].Test = suite.Tests[tests[i].Index]
		}
	}
	return tests, ctx.Err()
}
