package session

import (
	"context"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/chef-symex/chef/chef"
	"github.com/chef-symex/chef/internal/export"
	"github.com/chef-symex/chef/internal/project"
	"github.com/chef-symex/chef/internal/report"
	"github.com/chef-symex/chef/internal/store"
	"github.com/chef-symex/chef/interp"
	"github.com/chef-symex/chef/interp/image"
)

// Export writes the saved cases of the tests that PATH[::NAME] arguments select to the settings' ExportPath, as plain tests.
func (s *Session) Export(ctx context.Context, args []string) error {
	path := s.settings.ExportPath
	language := interp.Language(path)
	if language == "" {
		return UsageErrorf("-o must name the file to write, ending in .py for pytest or .lua for busted")
	}
	tests, err := s.collectExports(ctx, args, language)
	switch {
	case err != nil || ctx.Err() != nil:
		return err
	case s.status != StatusPassed:
		s.Console.PrintError(path + " was not written, as it would lack those tests")
		return nil
	case len(tests) == 0:
		s.reportNoTests(s.describeNoSavedCases("export"))
		return nil
	}
	encode := func(tests []export.Test) ([]byte, error) { return export.Write(language, tests) }
	if err := encodeOutput(exportFormat, path, encode, tests); err != nil {
		return err
	}
	s.Console.Print(summarizeExport(tests, path))
	return nil
}

// collectExports returns the selected tests of one language that have cases to export.
func (s *Session) collectExports(ctx context.Context, args []string, language string) (tests []export.Test, err error) {
	err = s.visitSavedTests(ctx, args, func(t Test, saved savedCases) error {
		recipe, err := interp.Named(t.Target.Engine)
		if err != nil {
			return err
		}
		if recipe.Language != language {
			s.Console.PrintNote(fmt.Sprintf("Left out %s, which is in another language than %s.", t.FormatTitle(), s.settings.ExportPath))
			return nil
		}
		s.printNotes(t, saved.notes)
		exported := s.describeExport(ctx, t, recipe)
		err = s.addExportedCases(ctx, &exported, t, saved.listWithExamples(t))
		if len(exported.Cases) > 0 {
			tests = append(tests, exported)
		}
		return err
	})
	return tests, err
}

func summarizeExport(tests []export.Test, path string) string {
	caseCount, findingCount := 0, 0
	for _, t := range tests {
		caseCount += len(t.Cases)
		for _, c := range t.Cases {
			if c.Failed {
				findingCount++
			}
		}
	}
	summary := fmt.Sprintf("Wrote %s of %s to %s.", report.FormatCount(caseCount, "case"), report.FormatCount(len(tests), "test"), path)
	if findingCount > 0 {
		summary += fmt.Sprintf(" Of those, %d will fail until fixed.", findingCount)
	}
	return summary
}

// addExportedCases runs cases, and adds those that end the same way on a stock interpreter. Of those that show one
// bug, it adds the first.
func (s *Session) addExportedCases(ctx context.Context, exported *export.Test, t Test, cases []chef.Case) error {
	runner, err := t.Suite.Runner(ctx, t.Index, s.settings.Options.MaxSteps)
	if err != nil {
		return err
	}
	defer runner.Close() //nolint:errcheck // it only unmaps memory
	var included []chef.Case
	limitCount, isExported := 0, map[string]bool{}
	for _, c := range cases {
		ending, err := runner.End(ctx, c)
		switch {
		case err != nil:
			return err
		case ending.Limit != "":
			limitCount++
		case !ending.Rejected && !isExported[ending.Identity]:
			isExported[ending.Identity] = ending.Failed
			if ending.Failed { // The project's path differs between machines.
				ending.Message = strings.ReplaceAll(ending.Message, filepath.ToSlash(s.project.Root)+"/", "")
			}
			exported.Cases = append(exported.Cases, export.Case{ID: store.GetCaseID(c), Args: c.Args, EarlierCalls: c.EarlierCalls, Ending: ending})
			included = append(included, c)
		}
	}
	if limitCount > 0 {
		s.printNotes(t, []string{fmt.Sprintf("Left out %s that met a limit.", report.FormatCount(limitCount, "case"))})
	}
	exported.IsStateful, err = runner.IsStateful(ctx, included)
	return err
}

// namedKind matches a value of --arg that starts with the name of its parameter.
var namedKind = regexp.MustCompile(`^[\pL\pN_]+=`)

// describeExport says how the export finds what a test calls.
func (s *Session) describeExport(ctx context.Context, t Test, recipe image.Recipe) export.Test {
	key := s.getKey(t)
	e := export.Test{Title: report.FormatTitle(key.File, key.Test), Engine: t.Target.Engine, Parameters: t.Parameters, Roots: s.listExportedRoots(ctx, recipe, t.Target)}
	functions, _ := s.resolveFunctions(t.Target.File)
	switch {
	case t.IsHarness:
		e.Kind, e.File = export.Harness, s.toExportedPath(t.Target.File)
	case !t.Target.IsCheck:
		e.Kind, e.File, e.Name = export.Declared, s.toExportedPath(t.Target.File), t.Name
		e.NeedsSetUp = t.NeedsSetUp
	case len(functions) == 0:
		e.Kind, e.File = export.Script, s.toExportedPath(t.Target.File)
	case len(functions) == 1:
		e.Kind, e.Functions = export.Function, functions
	default:
		e.Kind, e.Functions = export.Pair, functions
	}
	for _, line := range t.Target.Spec {
		name, value, _ := strings.Cut(line, "=")
		switch name {
		case "allow":
			e.Allow = append(e.Allow, value)
		case "global":
			e.GlobalCount++
		case "allow-rejections":
			e.AllowsRejections = value == "true"
		case "arg":
			if !namedKind.MatchString(value) {
				e.ByPosition++
			}
		}
	}
	if prelude := s.getPrelude(recipe); prelude != "" {
		e.Prelude = s.toExportedPath(prelude)
	}
	return e
}

// listExportedRoots returns the import roots of --path and of the project. The stock interpreter has its own installed
// packages, which may be elsewhere on another machine.
func (s *Session) listExportedRoots(ctx context.Context, recipe image.Recipe, t Target) (roots []string) {
	functions, moduleRoots := s.resolveFunctions(t.File)
	sourceDirs := slices.Concat([]string{s.project.Root}, moduleRoots, s.settings.ImportRoots)
	if len(functions) == 0 {
		sourceDirs = append(sourceDirs, project.Find(filepath.Dir(s.project.ToAbsolute(t.File))).Root)
	}
	for _, root := range s.listImportRoots(ctx, recipe, t) {
		isGiven := slices.ContainsFunc(s.settings.ImportRoots, func(path string) bool { return s.project.ToAbsolute(path) == root })
		isSource := slices.ContainsFunc(sourceDirs, func(dir string) bool { return project.IsWithin(s.project.ToAbsolute(dir), root) })
		if isGiven || isSource && filepath.Base(root) != "site-packages" {
			roots = append(roots, s.toExportedPath(root))
		}
	}
	return roots
}

// toExportedPath makes a path relative to the export if both are in the project, so that the project can be moved.
func (s *Session) toExportedPath(path string) string {
	exportDir := filepath.Dir(s.project.ToAbsolute(s.settings.ExportPath))
	path = s.project.ToAbsolute(path)
	areInProject := project.IsWithin(s.project.Root, exportDir) && project.IsWithin(s.project.Root, path)
	if relativePath, err := filepath.Rel(exportDir, path); err == nil && (areInProject || project.IsWithin(exportDir, path)) {
		path = relativePath
	}
	return filepath.ToSlash(path)
}
