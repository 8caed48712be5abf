package project

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chef-symex/chef/internal/command"
	"github.com/chef-symex/chef/internal/fetch"
	"github.com/chef-symex/chef/interp"
)

// versionCase is a project in the directory p. Its expected text has the engine, the version that no engine matches,
// and the source.
type versionCase struct {
	files                   map[string]string
	environment             []string
	target                  string
	expected, expectedError string
}

func (c versionCase) check(t *testing.T, language string, find func(*Project) (Requirement, error)) {
	c.files["p/chef.toml"] = ""
	requirement, err := find(Find(filepath.Join(writeTree(t, c.files, c.environment...), "p")))
	engine, unmatchedVersion := interp.ChooseEngine(language, requirement.Versions)
	actual := strings.Join(strings.Fields(fmt.Sprintln(engine.Name, unmatchedVersion, filepath.Base("/"+requirement.Source))), " ")
	if strings.TrimSuffix(actual, " "+string(filepath.Separator)) != c.expected {
		t.Errorf("got %q, expected %q", actual, c.expected)
	}
	if (err == nil) != (c.expectedError == "") || err != nil && !strings.Contains(err.Error(), c.expectedError) {
		t.Errorf("the error is %v, expected %q", err, c.expectedError)
	}
}

func TestFindPythonRequirement(t *testing.T) {
	type files = map[string]string
	requires := func(specifier string) string { return fmt.Sprintf("[project]\nrequires-python = %q\n", specifier) }
	for name, c := range map[string]versionCase{
		"nothing": {files: files{"p/pyproject.toml": "[project"}, expected: "cpython"},
		"venv before the files": {
			files:    files{"p/.venv/pyvenv.cfg": "home = /usr/bin\r\nversion = 3.12.4\r\n", "p/.python-version": "3.14", "p/pyproject.toml": requires(">=3.14")},
			expected: "cpython 3.12 pyvenv.cfg"},
		"uv":               {files: files{"v/pyvenv.cfg": "uv = 0.9.2\nversion_info = 3.14.0"}, environment: []string{"VIRTUAL_ENV=$/v"}, expected: "cpython 3.14 pyvenv.cfg"},
		"the same version": {files: files{"p/venv/pyvenv.cfg": "version = 3.13.9"}, expected: "cpython pyvenv.cfg"},
		"conda": {
			files:    files{"p/env/conda-meta/python-dateutil-2.9.0-pyhe01879c_2.json": "", "p/env/conda-meta/python-3.11.9-hb806964_0_cpython.json": ""},
			expected: "cpython 3.11 conda-meta"},
		"a version file before the range": {
			files:    files{"p/.python-version": "\ufeff# pinned\r\n\r\n3.14.1\r\n3.12\r\n", "p/pyproject.toml": requires(">=3.9")},
			expected: "cpython 3.14 .python-version"},
		"an implementation":      {files: files{"p/.python-version": "cpython-3.12.3-linux-x86_64-gnu"}, expected: "cpython 3.12 .python-version"},
		"no version in the file": {files: files{"p/.python-version": "miniconda3-4.7.12", "p/pyproject.toml": requires(">=3.14")}, expected: "cpython 3.14 pyproject.toml"},
		"a range in the file":    {files: files{"p/.python-version": ">=3.10,<3.12"}, expected: "cpython 3.11 .python-version"},
		"not the home directory": {files: files{".python-version": "3.9"}, expected: "cpython"},
		"a file of a workspace's member": {
			files:  files{"p/.python-version": "3.10", "q/.git/x": "", "q/.python-version": "3.14", "q/a/pyproject.toml": "", "q/a/t.py": ""},
			target: "../q/a/t.py", expected: "cpython 3.14 .python-version"},
		"a range with 3.13":    {files: files{"p/pyproject.toml": "\ufeff" + requires(">=3.13.7, <4")}, expected: "cpython pyproject.toml"},
		"a range below it":     {files: files{"p/pyproject.toml": requires(">=3.8,<3.12")}, expected: "cpython 3.11 pyproject.toml"},
		"a range on each side": {files: files{"p/pyproject.toml": requires("!=3.13.*")}, expected: "cpython 3.14 pyproject.toml"},
		"an invalid range":     {files: files{"p/pyproject.toml": requires("^3.14")}, expected: "cpython", expectedError: `pyproject.toml: invalid version specifier "^3.14"`},
		"Python 2": {
			files:    files{"p/.python-version": "2.7.18", "p/pyproject.toml": requires("~=3.14.0")},
			expected: "cpython 3.14 pyproject.toml", expectedError: ".python-version: it has Python 2.7"},
	} {
		t.Run(name, func(t *testing.T) {
			c.check(t, "python", func(p *Project) (Requirement, error) { return p.FindPythonRequirement(c.target) })
		})
	}
}

// TestListPythonVersions_AgreesWithPackaging compares with the library that pip uses, which pytest depends on.
func TestListPythonVersions_AgreesWithPackaging(t *testing.T) {
	const script = `import sys
from packaging.specifiers import SpecifierSet
for text in sys.argv[1:]:
    specifier = SpecifierSet(text)
    print(*(f"3.{minor}" for minor in range(41) if any(f"3.{minor}.{micro}" in specifier for micro in range(5))))`
	python, err := fetch.Tool(t.Context(), fetch.Pytest, os.Stderr)
	if err != nil {
		t.Fatal(err)
	}
	random := rand.New(rand.NewPCG(1, 1))
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	generateClause := func() string {
		operator, version := pick("<", "<=", ">", ">=", "==", "!=", "~="), pick("3.9", "3.12", "3.13", "3.13.0", "3.13.2", "3.14")
		if strings.Contains("== !=", operator) {
			version += pick("", ".*")
		}
		return operator + pick("", " ") + version
	}
	var specifiers []string
	for range 200 {
		specifiers = append(specifiers, generateClause()+pick("", ", "+generateClause(), ",<4"))
	}
	output, err := command.Output(t.Context(), "", nil, python, append([]string{"-c", script}, specifiers...)...)
	if err != nil {
		t.Fatal(err)
	}
	expected := strings.Split(strings.ReplaceAll(output, "\r", ""), "\n")
	for i, specifier := range specifiers {
		if versions, err := listPythonVersions(specifier); strings.Join(versions, " ") != expected[i] {
			t.Errorf("%q gave %q and %v, expected %q", specifier, versions, err, expected[i])
		}
	}
}

// evaluateLines stands in for the sandbox. A file's lines are its dependencies, and its first line is also its other fields.
func evaluateLines(path string) (LuaRocksFile, error) {
	lines := append(readLines(path), "")
	if lines[0] == "fail" {
		return LuaRocksFile{}, errors.New(filepath.Base(path) + ":1: failed")
	}
	return LuaRocksFile{Dependencies: lines, Interpreter: lines[0], Returned: lines[0]}, nil
}

func TestFindLuaRequirement(t *testing.T) {
	type files = map[string]string
	const rockspec, defaultVersion = "p/a-1-1.rockspec", "p/.luarocks/default-lua-version.lua"
	for name, c := range map[string]versionCase{
		"no dependency on lua":  {files: files{rockspec: "luasocket == 5.1\nlua-cjson"}, expected: "lua5.4"},
		"one version":           {files: files{rockspec: "lpeg\nLua == 5.1"}, expected: "lua5.1 a-1-1.rockspec"},
		"no operator":           {files: files{rockspec: "lua 5.2"}, expected: "lua5.4 5.2 a-1-1.rockspec"},
		"a prefix":              {files: files{rockspec: "lua ~> 5.1"}, expected: "lua5.1 a-1-1.rockspec"},
		"the default is first":  {files: files{rockspec: "lua >= 5.1"}, expected: "lua5.4 a-1-1.rockspec"},
		"a match before nearer": {files: files{rockspec: "lua >= 5.1, < 5.4"}, expected: "lua5.1 a-1-1.rockspec"},
		"the nearest":           {files: files{rockspec: "lua>5.1 ~=5.4 <5.5"}, expected: "lua5.4 5.3 a-1-1.rockspec"},
		"luajit":                {files: files{rockspec: "lua >= 5.1\nluajit >= 2.0"}, expected: "luajit-compat a-1-1.rockspec"},
		"the latest rockspec": {
			files:    files{"p/rockspecs/a-1.10-1.rockspec": "lua 5.5", "p/a-1.9-2.rockspec": "lua 5.1", "p/a-1.10rc1-1.rockspec": "lua 5.2", "p/._b.rockspec": "fail"},
			expected: "lua5.5 a-1.10-1.rockspec"},
		"the development version": {files: files{"p/a-b-scm-1.rockspec": "lua 5.1", "p/a-b-20-1.rockspec": "lua 5.2"}, expected: "lua5.1 a-b-scm-1.rockspec"},
		"two rocks":               {files: files{rockspec: "lua >= 5.2", "p/b.rockspec": "lua < 5.3"}, expected: "lua5.4 5.2 b.rockspec"},
		"the default version": {
			files:    files{defaultVersion: "5.1", "p/.luarocks/config-5.3.lua": "", rockspec: "lua >= 5.1"},
			expected: "lua5.1 default-lua-version.lua"},
		"the latest settings":      {files: files{"p/.luarocks/config-5.1.lua": "", "p/.luarocks/config-5.3.lua": ""}, expected: "lua5.4 5.3 config-5.3.lua"},
		"settings for luajit":      {files: files{"p/.luarocks/config-5.1.lua": "/usr/bin/luajit-2.1", rockspec: "lua >= 5.1"}, expected: "luajit-compat config-5.1.lua"},
		"a directory named luajit": {files: files{"p/.luarocks/config-5.1.lua": "/luajit/bin/lua"}, expected: "lua5.1 config-5.1.lua"},
		"installed rocks":          {files: files{"p/lua_modules/lib/luarocks/rocks-5.1/manifest": ""}, expected: "lua5.1 lua_modules"},
		"rocks of two versions": {
			files:    files{"p/lua_modules/share/lua/5.1/a.lua": "", "p/lua_modules/share/lua/5.4/a.lua": "", rockspec: "lua < 5.4"},
			expected: "lua5.1 a-1-1.rockspec"},
		"a file of another project": {files: files{rockspec: "lua 5.3", "q/b.rockspec": "lua 5.1", "q/t.lua": ""}, target: "../q/t.lua", expected: "lua5.1 b.rockspec"},
		"a contradiction": {
			files:    files{defaultVersion: "5.4", rockspec: "lua == 5.1"},
			expected: "lua5.4 default-lua-version.lua", expectedError: "a-1-1.rockspec: it needs 5.1, but "},
		"an unknown version": {files: files{defaultVersion: "6", rockspec: "lua 5.1"}, expected: "lua5.1 a-1-1.rockspec", expectedError: `got "6"`},
		"an invalid clause":  {files: files{rockspec: "lua => 5.1"}, expected: "lua5.4", expectedError: "invalid dependency"},
		"a micro version":    {files: files{rockspec: "lua == 5.1.5"}, expected: "lua5.4", expectedError: "none of the versions"},
		"a failure":          {files: files{"p/rockspec/a.rockspec": "fail"}, expected: "lua5.4", expectedError: filepath.Join("rockspec", "a.rockspec") + ":1: failed"},
	} {
		t.Run(name, func(t *testing.T) {
			c.check(t, "lua", func(p *Project) (Requirement, error) { return p.FindLuaRequirement(c.target, evaluateLines) })
		})
	}
}
