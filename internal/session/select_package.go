package session

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/chef-symex/chef/chef"
	"github.com/chef-symex/chef/chef/host"
	"github.com/chef-symex/chef/internal/harness"
	"github.com/chef-symex/chef/internal/output"
	"github.com/chef-symex/chef/internal/project"
	"github.com/chef-symex/chef/internal/report"
	"github.com/chef-symex/chef/internal/store"
	"github.com/chef-symex/chef/interp"
)

// defaultPackageTime is the --total-time of `chef check PACKAGE`.
const defaultPackageTime = time.Minute

// IsPackage reports whether the argument of `chef check` is the name or the directory of a package.
func IsPackage(arg string) bool {
	return project.IsDir(arg) || project.IsPackageName(arg) && !project.IsFile(arg)
}

// getHarnessDir returns the directory of the test files that `chef check PACKAGE` writes for itself.
func (s *Session) getHarnessDir() string { return filepath.Join(s.store.Dir, "harnesses") }

// SelectPackage generates the test file of a package, and selects it. If testDir is set, the file is written there,
// and is the user's from then on. The time that this takes is charged to --total-time.
func (s *Session) SelectPackage(ctx context.Context, arg, testDir string) ([]Selection, error) {
	pkg, runtime, err := s.findPackage(ctx, arg)
	if err != nil {
		return nil, err
	}
	dir := testDir
	if testDir == "" {
		dir = s.getHarnessDir()
	}
	t := Target{File: filepath.Join(dir, harness.GetFileName(pkg.Language, pkg.Name)), Runtime: runtime}
	s.settings.TotalTime = cmp.Or(s.settings.TotalTime, defaultPackageTime)
	if s.ReusesHarnesses {
		if !project.IsFile(t.File) {
			return nil, UsageErrorf("%s does not exist; expected the harnesses that the first run of this command wrote", t.File)
		}
		s.testWeights = map[string]float64{}
		return addSelection(nil, t, ""), nil
	}
	if testDir != "" && project.IsFile(t.File) {
		return nil, UsageErrorf("--write-tests: %s exists, and may have edits; remove it, or run it with 'chef test'", t.File)
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return nil, UsageErrorf("cannot write the harnesses: %v", err)
	}
	engine, err := s.openEngine(ctx, runtime.Engine)
	if err != nil {
		return nil, err
	}
	start := time.Now()
	s.Console.Print(fmt.Sprintf("Checking %s (%s) for %s.", pkg.Name, runtime.Engine, s.settings.TotalTime))
	generated, err := s.generateHarnesses(ctx, engine, t, pkg, start)
	if err != nil {
		return nil, err
	}
	s.printGenerated(t, generated)
	if len(generated.Weights) == 0 {
		return nil, nil
	}
	// The file may be a link to one of the user's, or have been created in testDir since the check above.
	isReplaceable := func(content string) bool { return testDir == "" && harness.IsGenerated(content) }
	format := output.Format{Flag: "--write-tests", Description: "file of harnesses", ExampleName: "tests", Detect: isReplaceable}
	if err := writeOutput(format, t.File, []byte(generated.Source)); err != nil {
		return nil, err
	}
	s.testWeights, s.settings.TotalTime = generated.Weights, max(s.settings.TotalTime-time.Since(start), time.Nanosecond)
	return addSelection(nil, t, ""), nil
}

// findPackage searches the import roots of each language, and then Python's standard library.
func (s *Session) findPackage(ctx context.Context, arg string) (project.Package, Runtime, error) {
	name := arg
	if !project.IsPackageName(arg) {
		_, name = project.GetModuleName(filepath.Join(s.project.ToAbsolute(arg), "__init__.py"))
		if name == "__init__" { // Lua has no such file.
			name = filepath.Base(s.project.ToAbsolute(arg))
		}
	}
	language, err := s.detectLanguage(ctx, name+":_")
	if err != nil {
		return project.Package{}, Runtime{}, err
	}
	runtime := s.chooseRuntime(ctx, language, "")
	recipe, err := interp.Named(runtime.Engine)
	if err != nil {
		return project.Package{}, runtime, err
	} else if interp.GetLanguageVersion(recipe) == "" {
		return project.Package{}, runtime, UsageErrorf("%s cannot check a package; name a function, as in %s:FUNCTION", recipe.Name, name)
	}
	pkg, exists := project.FindPackage(language, name, s.listImportRoots(ctx, recipe, Target{Runtime: runtime}))
	if !exists && language == "python" {
		engine, err := s.openEngine(ctx, runtime.Engine)
		if err != nil {
			return pkg, runtime, err
		}
		pkg, exists = project.FindPackage(language, name, []string{engine.LibraryDir()})
	}
	if !exists {
		return pkg, runtime, UsageErrorf("%s: no such file, and no such package in the import roots, which --path adds to; expected a package, a script or MODULE:FUNCTION", arg)
	}
	return pkg, runtime, nil
}

func (s *Session) generateHarnesses(ctx context.Context, engine *chef.Engine, t Target, pkg project.Package, start time.Time) (harness.Result, error) {
	recipe, err := interp.Named(t.Engine)
	if err != nil {
		return harness.Result{}, err
	}
	timed, cancel := context.WithDeadline(ctx, start.Add(s.settings.TotalTime))
	defer cancel()
	survey, err := engine.StartSurvey(timed, chef.Source{
		File: t.File, Package: pkg.Name, Version: t.Mismatch.ProjectVersion,
		Roots: s.listImportRoots(ctx, recipe, t), Stubs: s.settings.Stubs, MaxSteps: s.settings.Options.MaxSteps,
	})
	if errors.Is(err, context.DeadlineExceeded) {
		return harness.Result{}, UsageErrorf("%s did not import within --total-time %s", pkg.Name, s.settings.TotalTime)
	} else if err != nil {
		return harness.Result{}, fmt.Errorf("%s: %w", pkg.Name, err)
	}
	defer survey.Close() //nolint:errcheck // it only unmaps memory
	plan := harness.Plan{
		Package: pkg.Name, Language: pkg.Language, Modules: pkg.ListModules(), PinnedNames: s.listFailingTests(t),
		Start: start, Time: s.settings.TotalTime, OnProgress: s.Console.PrintPhase, HasUniformWeights: s.settings.HasUniformWeights,
	}
	for _, file := range s.project.FindTestsOf(pkg) {
		plan.TestFiles = append(plan.TestFiles, host.ToGuestPath(file))
	}
	return harness.Generate(ctx, survey, plan)
}

// listFailingTests returns the names of the target's tests that have saved findings.
func (s *Session) listFailingTests(t Target) (names []string) {
	headers, _ := s.listHeaders() // A corrupt record is reported with its own test.
	for _, header := range headers {
		if header.File != s.project.ToRootRelative(t.File) {
			continue
		}
		record, err := s.store.Read(header.Key)
		if err != nil || slices.ContainsFunc(record.Entries, func(e store.Entry) bool { return e.Finding != nil }) {
			names = append(names, header.Test)
		}
	}
	return names
}

func (s *Session) printGenerated(t Target, r harness.Result) {
	const maxNotes = 5
	modules := slices.Sorted(maps.Keys(r.ImportErrors))
	for _, module := range modules[:min(len(modules), maxNotes)] {
		s.Console.PrintNote(fmt.Sprintf("Left out %s: %s", module, r.ImportErrors[module]))
	}
	if len(modules) > maxNotes {
		s.Console.PrintNote(fmt.Sprintf("Left out %s.", report.FormatCount(len(modules)-maxNotes, "more module")))
	}
	var reasons []string
	addReason := func(count int, reason string) {
		if count > 0 {
			reasons = append(reasons, fmt.Sprint(count, " ", reason))
		}
	}
	addReason(r.UnsuitedCount, "with no suitable input")
	addReason(r.InternalCount, "internal")
	addReason(r.EntryPointCount-len(r.Weights)-r.UnsuitedCount-r.InternalCount, "that need a longer --total-time")
	summary := fmt.Sprintf("Harnesses for %d of %s", len(r.Weights), report.FormatCount(r.EntryPointCount, "entry point"))
	if len(r.Weights) > 0 {
		summary += " are in " + t.File
	}
	if len(reasons) > 0 {
		summary += ". Left out: " + strings.Join(reasons, ", ")
	}
	s.Console.Print(summary + ".")
	s.Console.Print("")
}
