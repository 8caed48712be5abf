package session

import (
	"context"
	"os"
	"path/filepath"
	"strings"

	"github.com/chef-symex/chef/internal/project"
	"github.com/chef-symex/chef/interp"
)

// SelectCheck selects the test that `chef check` makes of a script or of MODULE:FUNCTION. spec is that of [Target].
func (s *Session) SelectCheck(ctx context.Context, arg string, spec []string) ([]Selection, error) {
	language, err := s.detectLanguage(ctx, arg)
	if err != nil {
		return nil, err
	}
	return addSelection(nil, Target{File: arg, IsCheck: true, Spec: spec, Runtime: s.chooseRuntime(ctx, language, arg)}, ""), nil
}

// SelectDiff selects the test that compares two functions, each given as MODULE:FUNCTION.
func (s *Session) SelectDiff(ctx context.Context, oldFunction, newFunction string, spec []string) ([]Selection, error) {
	var languages []string
	for _, arg := range []string{oldFunction, newFunction} {
		if !isFunction(arg) {
			return nil, UsageErrorf("%s: expected MODULE:FUNCTION", arg)
		}
		language, err := s.detectLanguage(ctx, arg)
		if err != nil {
			return nil, err
		}
		languages = append(languages, language)
	}
	if languages[0] != languages[1] {
		return nil, UsageErrorf("%s is in %s, and %s in %s; both must be in one language", oldFunction, languages[0], newFunction, languages[1])
	}
	t := Target{File: oldFunction + pairSeparator + newFunction, IsCheck: true, Spec: spec, Runtime: s.chooseRuntime(ctx, languages[0], oldFunction)}
	return addSelection(nil, t, ""), s.validateModuleNames(t)
}

// validateModuleNames rejects two files with one top-level name: the interpreter would compare the first with itself.
func (s *Session) validateModuleNames(pair Target) error {
	functions, moduleRoots := s.resolveFunctions(pair.File)
	if len(moduleRoots) < 2 || moduleRoots[0] == moduleRoots[1] {
		return nil
	}
	getTopLevelName := func(function string) string { return function[:strings.IndexAny(function, ".:")] }
	if name := getTopLevelName(functions[0]); name == getTopLevelName(functions[1]) {
		return UsageErrorf("both files would be imported as %[1]s; rename one, or give each its directory, as in old.%[1]s:f new.%[1]s:f", name)
	}
	return nil
}

// detectLanguage returns the language of a script or of MODULE:FUNCTION: that of its file, or else that of --engine.
func (s *Session) detectLanguage(ctx context.Context, arg string) (string, error) {
	language, err := s.detectFileLanguage(ctx, arg)
	if err != nil {
		return "", err
	}
	if language != "" {
		return language, s.validateLanguage(arg, language)
	}
	if recipe, err := interp.Named(s.settings.Engine); err == nil {
		return recipe.Language, nil
	}
	if isFunction(arg) {
		return "python", nil // It may be in the standard library.
	}
	return "", UsageErrorf("%s: cannot detect its language; choose one with --engine", arg)
}

// detectFileLanguage returns "" if no file decides the language.
func (s *Session) detectFileLanguage(ctx context.Context, arg string) (string, error) {
	module, _, ok := project.SplitFunction(arg)
	if !ok {
		if _, err := os.Stat(arg); err != nil {
			return "", UsageErrorf("%s: no such file; expected a script or MODULE:FUNCTION", arg)
		}
		return project.DetectScriptLanguage(arg), nil
	}
	language := interp.Language(module)
	switch {
	case language != "" && project.IsFile(module):
		return language, nil
	case language != "" && strings.ContainsAny(module, "/"+string(filepath.Separator)):
		return "", UsageErrorf("%s: no such file", module)
	case s.settings.IsOnCommandLine("engine"):
		return "", nil
	}
	return s.detectModuleLanguage(ctx, module)
}

// detectModuleLanguage returns the only language that has a module in its import roots, or else "".
func (s *Session) detectModuleLanguage(ctx context.Context, module string) (string, error) {
	var languages, files []string
	for _, language := range interp.ListLanguages() {
		t := Target{Runtime: s.chooseRuntime(ctx, language, "")}
		recipe, err := interp.Named(t.Engine)
		if err != nil {
			return "", err
		}
		if file := project.FindModule(language, module, s.listImportRoots(ctx, recipe, t)); file != "" {
			languages = append(languages, language)
			files = append(files, s.project.FormatPath(file))
		}
	}
	switch {
	case len(languages) == 1:
		return languages[0], nil
	case len(languages) > 1 && s.settings.Engine == "":
		return "", UsageErrorf("the module %s may be %s; choose with --engine", module, strings.Join(files, " or "))
	}
	return "", nil
}
