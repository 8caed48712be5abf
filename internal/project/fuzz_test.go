package project

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/chef-symex/chef/interp"
)

var python3Version = regexp.MustCompile(`^3\.\d+$`)

// FuzzProjectFiles puts one text in every file and variable that is read. None may make a command fail.
func FuzzProjectFiles(f *testing.F) {
	for _, seed := range []string{
		"[tool.pytest.ini_options]\npythonpath = ['src', 1]\n[tool.poetry]\npackages = [{from = 'lib'}]\n",
		"# comment\n../../..\nimport hook; hook.install()\nMAPPING = {'a.b': '/src/a/b', 'c': \"C:\\\\c.py\"}\n",
		"#!/usr/bin/env lua\nlocal chef = require 'chef'\n",
		"./?.lua;;lib/?/init.lua",
		"[pytest]\ntestpaths = . [\npython_files:\n  '*_test.py'\nfrom .. import (a_test, given)\n",
		"version_info = 3.12.1\n",
		"[project]\nrequires-python = '>=3.9'\n",
		"\xff\xfei\x00",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, content string) {
		const site = ".venv/lib/python3.13/site-packages/"
		files := map[string]string{}
		for _, name := range []string{"pyproject.toml", ".venv/pyvenv.cfg", site + "a.pth", site + "hook.py", ".python-version", "a_test.py", "a_test.lua", "script", "tox.ini"} {
			files[name] = content
		}
		top := writeTree(t, files)
		t.Setenv("LUA_PATH", strings.ReplaceAll(content, "\x00", ""))
		for _, name := range []string{"cpython", "lua5.4"} {
			engine, _ := interp.Named(name)
			for _, root := range Find(top).ListRoots(engine, "", "script", nil) {
				if info, err := os.Stat(root); !filepath.IsAbs(root) || !strings.Contains(root, "?") && (err != nil || !info.IsDir()) {
					t.Errorf("the root %q is no absolute directory", root)
				}
			}
		}
		requirement, _ := Find(top).FindPythonRequirement("script")
		if slices.ContainsFunc(requirement.Versions, func(version string) bool { return !python3Version.MatchString(version) }) {
			t.Errorf("the versions are %q", requirement.Versions)
		}
		if tests, err := FindTestFiles(top, func(string) bool { return true }); err != nil {
			t.Errorf("the test files are %q: %v", tests, err)
		}
		if tests, err := Find(top).FindPytestFiles(top, true); err != nil && !errors.Is(err, fs.ErrPermission) {
			t.Errorf("pytest's files are %q: %v", tests, err)
		}
		if language := DetectScriptLanguage(filepath.Join(top, "script")); language != "" && moduleFiles[language] == nil {
			t.Errorf("the language is %q", language)
		}
	})
}

// fuzzConjunction checks that a list of versions is an error or is not empty, and that a second clause only narrows it.
func fuzzConjunction(f *testing.F, listVersions func(string) ([]string, error)) {
	f.Fuzz(func(t *testing.T, first, second string) {
		wide, wideErr := listVersions(first)
		narrow, _ := listVersions(first + "," + second)
		if wideErr == nil && len(wide) == 0 {
			t.Errorf("%q gives neither a version nor an error", first)
		}
		if wideErr == nil && slices.ContainsFunc(narrow, func(version string) bool { return !slices.Contains(wide, version) }) {
			t.Errorf("%q allows %q, but with %q it allows %q", first, wide, second, narrow)
		}
	})
}

func FuzzPythonSpecifier(f *testing.F) {
	f.Add(">=3.9.2rc1", "!=3.11.*")
	f.Add("~=3.10", "<1e999")
	fuzzConjunction(f, listPythonVersions)
}

func FuzzLuaDependency(f *testing.F) {
	f.Add(">= 5.1-1", "< 5.4")
	f.Add("~> 5", "@~=inf")
	fuzzConjunction(f, func(clauses string) ([]string, error) { return listLuaVersions("lua " + clauses) })
}
