package session

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/chef-symex/chef/chef"
	"github.com/chef-symex/chef/internal/project"
	"github.com/chef-symex/chef/internal/report"
	"github.com/chef-symex/chef/interp"
	"github.com/chef-symex/chef/interp/image"
)

// pairSeparator joins the two functions of `chef diff` into the File of one target.
const pairSeparator = " vs "

// Target is what one load imports: a test file, or what `chef check` or `chef diff` makes a test of.
type Target struct {
	// File is as on the command line: a path, MODULE:FUNCTION, or two of those with pairSeparator between them.
	File string
	// IsCheck and Spec are Check and Spec of [chef.Source].
	IsCheck bool
	Spec    []string
	Runtime
	// isDiscovered reports that only pytest's rules select the file.
	isDiscovered bool
}

func (t Target) newSubject(title string) report.Subject {
	return report.Subject{Title: title, Engine: t.Engine, Mismatch: t.Mismatch}
}

func (t Target) newResult(testName string) *chef.Result {
	return &chef.Result{File: t.File, Name: testName, Engine: t.Engine, Cases: []chef.Case{}, Findings: []chef.Finding{}}
}

// splitPair returns the two functions of a target of `chef diff`, or else file alone.
func splitPair(file string) []string {
	oldFunction, newFunction, _ := strings.Cut(file, pairSeparator)
	if isFunction(oldFunction) && isFunction(newFunction) {
		return []string{oldFunction, newFunction}
	}
	return []string{file}
}

func isFunction(file string) bool {
	_, _, ok := project.SplitFunction(file)
	return ok
}

// mapPaths applies convert to each path in a target's file. The MODULE of MODULE:FUNCTION may be a path.
func mapPaths(file string, convert func(string) string) string {
	parts := splitPair(file)
	for i, part := range parts {
		module, function, ok := project.SplitFunction(part)
		if !ok {
			parts[i] = convert(part)
		} else if interp.Language(module) != "" {
			parts[i] = convert(module) + ":" + function
		}
	}
	return strings.Join(parts, pairSeparator)
}

// resolveFunctions returns each MODULE:FUNCTION of a target's file, and the import roots of the modules given by a path.
func (s *Session) resolveFunctions(file string) (functions, moduleRoots []string) {
	for _, part := range splitPair(file) {
		module, function, ok := project.SplitFunction(part)
		if !ok {
			continue
		}
		if interp.Language(module) != "" && project.IsFile(module) {
			root, name := project.GetModuleName(s.project.ToAbsolute(module))
			module, moduleRoots = name, append(moduleRoots, root)
		}
		functions = append(functions, module+":"+function)
	}
	return functions, moduleRoots
}

// listImportRoots returns all the import roots of a target, each once.
func (s *Session) listImportRoots(ctx context.Context, recipe image.Recipe, t Target) (roots []string) {
	busted, _ := s.readBustedSettings(ctx, t) // loadTarget reports the error.
	given := slices.Concat(s.settings.ImportRoots, busted.Templates)
	_, candidates := s.resolveFunctions(t.File)
	for _, part := range splitPair(t.File) {
		candidates = append(candidates, s.project.ListRoots(recipe, t.Mismatch.ProjectVersion, part, given)...)
	}
	for _, root := range candidates {
		if !slices.Contains(roots, root) {
			roots = append(roots, root)
		}
	}
	return roots
}

// getPrelude returns the absolute path of --prelude, or "" if there is none or the engine is not for Lua.
func (s *Session) getPrelude(recipe image.Recipe) string {
	if s.settings.Prelude == "" || recipe.Language != "lua" {
		return ""
	}
	return s.project.ToAbsolute(s.settings.Prelude)
}

// loadTarget imports a target, with the import roots of its project.
func (s *Session) loadTarget(ctx context.Context, t Target) (*chef.Suite, error) {
	recipe, err := interp.Named(t.Engine)
	if err != nil {
		return nil, UsageErrorf("%v", err)
	}
	engine, err := s.openEngine(ctx, t.Engine)
	if err != nil {
		return nil, err
	}
	busted, err := s.readBustedSettings(ctx, t)
	if err != nil {
		return nil, err
	}
	source := chef.Source{
		File: t.File, Check: t.IsCheck, Spec: t.Spec, Version: t.Mismatch.ProjectVersion, BustedSettings: busted.Path, Prelude: s.getPrelude(recipe),
		Roots: s.listImportRoots(ctx, recipe, t), Stubs: s.settings.Stubs, MaxSteps: s.settings.Options.MaxSteps,
	}
	if s.settings.MaxLength > 0 && recipe.Language == "python" {
		source.LibFuzzerFlags = []string{fmt.Sprint("-max_len=", s.settings.MaxLength)}
	}
	if t.isDiscovered {
		source.Options = []string{chef.OptionDiscovered}
	}
	if recipe.Language == "python" && project.IsWithin(s.project.ToAbsolute(s.getHarnessDir()), s.project.ToAbsolute(t.File)) {
		source.Options = []string{chef.OptionGenerated}
	}
	functions, _ := s.resolveFunctions(t.File)
	if len(functions) > 0 {
		source.File = functions[0]
	}
	if len(functions) > 1 {
		source.Spec = append([]string{"against=" + functions[1]}, t.Spec...)
	}
	return engine.Load(ctx, source)
}
