package project

import (
	"cmp"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/chef-symex/chef/interp"
)

// writeTree writes files below a new directory, which $ stands for in their text, and in the environment's values.
func writeTree(t *testing.T, files map[string]string, environment ...string) string {
	t.Helper()
	top := filepath.Join(t.TempDir(), "l'été [1]")
	for name, content := range files {
		path := filepath.Join(top, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			t.Fatal(err)
		} else if err := os.WriteFile(path, []byte(strings.ReplaceAll(content, "$", top)), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	cleared := []string{"HOME=$", "PYTHONPATH", "VIRTUAL_ENV", "CONDA_PREFIX", "LUA_PATH", "LUA_PATH_5_4", "UV_PROJECT_ENVIRONMENT", "PYTHONUSERBASE", "PYTHONNOUSERSITE"}
	for _, setting := range append(cleared, environment...) {
		name, value, _ := strings.Cut(setting, "=")
		t.Setenv(name, strings.ReplaceAll(value, "$", top))
	}
	return top
}

// listBelow returns the paths that are below a directory, relative to it.
func listBelow(top string, paths []string) string {
	var short []string
	for _, path := range paths {
		if name := makeRelative(top, path); filepath.IsLocal(name) {
			short = append(short, filepath.ToSlash(name))
		}
	}
	return strings.Join(short, " ")
}

func TestListRoots(t *testing.T) {
	const site = "p/.venv/lib/python3.13/site-packages"
	for _, c := range []struct {
		name, engine, version, dir, target string
		files                              map[string]string
		environment                        []string
		expected                           string
	}{
		{name: "src layout, from a subdirectory", dir: "p/tests", files: map[string]string{"p/setup.py": "", "p/src/a.py": "", "p/tests/t.py": ""},
			expected: "p/src p p/tests"},
		{name: "inside a package", dir: "p/a/b", files: map[string]string{"p/a/__init__.py": "", "p/a/b/__init__.py": ""}, expected: "p"},
		{name: "the home directory is no project", dir: "p", files: map[string]string{".git/x": "", "p/a.py": ""}, expected: "p"},
		{name: "a file of another project", dir: "p", target: "../q/tests/t.py",
			files: map[string]string{"p/a.py": "", "q/pyproject.toml": "", "q/src/a.py": "", "q/tests/t.py": ""}, expected: "q/src q p"},
		{name: "declared directories", dir: "p", expected: "p/python p/lib p", files: map[string]string{"p/lib/a.py": "", "p/python/a.py": "",
			"p/pyproject.toml": "[tool.setuptools.package-dir]\n'' = 'lib'\n[tool.pytest.ini_options]\npythonpath = ['python']"}},
		{name: "editable installs", dir: "p", expected: "p " + site + " mapped plain", files: map[string]string{
			"p/.venv/pyvenv.cfg": "", "plain/a.py": "", "mapped/b/c/__init__.py": "",
			site + "/a.pth":                  "# a comment\r\n$/plain\r\n$/absent\r\n",
			site + "/__editable__.pth":       "import __editable___finder; __editable___finder.install()",
			site + "/__editable___finder.py": `MAPPING: dict[str, str] = {'b.c': "$/mapped/b/c"}`,
		}},
		{name: "the active environment comes before the local one", dir: "p", environment: []string{"VIRTUAL_ENV=$/v", "PYTHONPATH=$/x"},
			files:    map[string]string{"p/.venv/pyvenv.cfg": "", site + "/a.py": "", "v/lib/python3.9/site-packages/a.py": "", "x/a.py": ""},
			expected: "x p v/lib/python3.9/site-packages"},
		{name: "a member of a uv workspace", dir: "p/packages/a", expected: "p/packages/a " + site, files: map[string]string{
			"p/pyproject.toml": "[tool.uv.workspace]\nmembers = ['packages/*']", "p/packages/a/pyproject.toml": "", "p/.venv/pyvenv.cfg": "", site + "/a.py": ""}},
		{name: "excluded from a uv workspace", dir: "p/packages/a", expected: "p/packages/a", files: map[string]string{
			"p/pyproject.toml": "[tool.uv.workspace]\nmembers = ['packages/*']\nexclude = ['packages/a']", "p/packages/a/pyproject.toml": "", "p/.venv/pyvenv.cfg": "", site + "/a.py": ""}},
		{name: "UV_PROJECT_ENVIRONMENT", dir: "p", environment: []string{"UV_PROJECT_ENVIRONMENT=../v"}, expected: "p v/lib/python3.9/site-packages",
			files: map[string]string{"p/.venv/pyvenv.cfg": "", site + "/a.py": "", "v/pyvenv.cfg": "", "v/lib/python3.9/site-packages/a.py": ""}},
		{name: "uv run --with", dir: "p", environment: []string{"VIRTUAL_ENV=$/v"}, expected: "p v/lib/python3.13/site-packages " + site + " plain",
			files: map[string]string{"plain/a.py": "", site + "/a.pth": "$/plain\nimport site; site.addsitedir(\"$/v/lib/python3.13/site-packages\")",
				"v/lib/python3.13/site-packages/_overlay.pth": `import site; site.addsitedir("$/` + site + `")`}},
		{name: "the system's packages", dir: "p", expected: "p " + site + " .local/lib/python3.13/site-packages usr/lib/python3/dist-packages", files: map[string]string{
			"p/.venv/pyvenv.cfg": "home = $/usr/bin\r\ninclude-system-site-packages = true\r\nversion = 3.13.5", site + "/a.py": "",
			".local/lib/python3.13/site-packages/a.py": "", "usr/lib/python3/dist-packages/a.py": "", "usr/lib/python3.9/site-packages/a.py": ""}},
		{name: "rocks of the engine's version", engine: "lua5.1", dir: "p", target: "spec/t.lua", files: map[string]string{
			"p/a-1.rockspec": "", "p/spec/t.lua": "", "p/lua/a.lua": "", "p/lua_modules/share/lua/5.1/a.lua": "",
			"p/lua_modules/share/lua/5.4/a.lua": "", ".luarocks/share/lua/5.1/a.lua": ""},
			expected: "p p/lua p/lua_modules/share/lua/5.1 .luarocks/share/lua/5.1 p/spec"},
		{name: "rocks of the project's version come first", engine: "lua5.4", version: "5.3", dir: "p", environment: []string{"LUA_PATH_5_3=$/x/?.lua"},
			files:    map[string]string{"p/lua_modules/share/lua/5.3/a.lua": "", "p/lua_modules/share/lua/5.4/a.lua": "", "x/a.lua": ""},
			expected: "p p/lua_modules/share/lua/5.3 p/lua_modules/share/lua/5.4 x/?.lua"},
		{name: "LUA_PATH keeps the default where it says so", engine: "lua5.4", dir: "p",
			environment: []string{"LUA_PATH=$/x/?.lua", "LUA_PATH_5_4=./?.lua;;$/x/?/main.lua"},
			files:       map[string]string{"p/a.lua": "", "x/a.lua": "", ".luarocks/share/lua/5.4/a.lua": ""},
			expected:    "p p/?.lua .luarocks/share/lua/5.4 x/?/main.lua"},
		{name: "and else replaces it", engine: "gopher-lua", dir: "p", environment: []string{"LUA_PATH=$/x/?.lua"},
			files: map[string]string{"p/a.lua": "", "x/a.lua": "", ".luarocks/share/lua/5.1/a.lua": ""}, expected: "p x/?.lua"},
	} {
		t.Run(c.name, func(t *testing.T) {
			top := writeTree(t, c.files, c.environment...)
			engine, err := interp.Named(cmp.Or(c.engine, "cpython"))
			if err != nil {
				t.Fatal(err)
			}
			if got := listBelow(top, Find(filepath.Join(top, c.dir)).ListRoots(engine, c.version, c.target, nil)); got != c.expected {
				t.Errorf("got %q, expected %q", got, c.expected)
			}
		})
	}
}

func TestListPoetryEnvironments(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the hash is that of a Unix path")
	}
	// Poetry's EnvManager.generate_env_name("demo", "/") gives this name.
	const name = "demo-il7asoJj"
	top := writeTree(t, map[string]string{
		"envs.toml": "[" + name + "]\nminor = '3.13'", name + "-py3.11/pyvenv.cfg": "", "demo-AAAAAAAA-py3.13/pyvenv.cfg": "",
	}, "POETRY_VIRTUALENVS_PATH=$")
	if got, expected := listBelow(top, listPoetryEnvironments("/")), name+"-py3.13 "+name+"-py3.11"; got != expected {
		t.Errorf("got %q, expected %q", got, expected)
	}
}

func TestFindTestFiles_SelectsOnlyFilesThatImportChef(t *testing.T) {
	files := map[string]string{
		"a_test.py":     "\ufeffimport chef\r\n",
		"b/test_b.py":   "import os, chef as c",
		"c_test.py":     "try:\r    from chef import given",
		"d_spec.lua":    "local chef = require('chef')",
		"e_test.lua":    "local ok, chef = pcall(require, \"chef\")",
		"plain_test.py": "# import chef\nimport chefs, pychef\nfrom cooks import chef",
		"old_test.lua":  "-- require 'chef'\nrequire 'chef.x'",
		"v/pyvenv.cfg":  "",
	}
	for _, name := range []string{"helper.py", "v/x_test.py", ".tox/x_test.py", "build/lib/x_test.py", "._a_test.py", "a_test.py.orig"} {
		files[name] = "import chef"
	}
	top := writeTree(t, files)
	found, err := FindTestFiles(top, func(string) bool { return false })
	if got, expected := listBelow(top, found), "a_test.py b/test_b.py c_test.py d_spec.lua e_test.lua"; err != nil || got != expected {
		t.Errorf("got %q and %v, expected %q", got, err, expected)
	}
}
