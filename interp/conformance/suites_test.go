package conformance_test

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/chef-symex/chef/internal/cache"
	"github.com/chef-symex/chef/interp/image"
	"github.com/chef-symex/chef/interp/lua/gopherlua"
	"github.com/chef-symex/chef/interp/lua/lua51"
	"github.com/chef-symex/chef/interp/lua/lua54"
	"github.com/chef-symex/chef/interp/python/cpython"
	"github.com/chef-symex/chef/interp/python/gpython"
)

// suite is an interpreter's own tests.
type suite struct {
	recipe  image.Recipe
	harness string
	// fetch returns the suite's directory, and the names by which the harness identifies its files.
	fetch func(t *testing.T) (dir string, files []string)
	// sources, if set, returns the paths that hold the code of some of those files.
	sources func(files []string) []string
	// pinnedSteps bounds each case on the VM.
	pinnedSteps int64
	// quick holds the files that run without -all. sample holds those that run on the VM, of which quickSample do so
	// without -all.
	quick, sample, quickSample string
	// patched names Chef's functions in which the quick sample must fork, which shows that they received symbolic data.
	patched string
}

const luaSample = "bitwise.lua calls.lua coroutine.lua events.lua goto.lua issues.lua literals.lua " +
	"locals.lua math.lua nextvar.lua pm.lua strings.lua table.lua tpack.lua utf8.lua vararg.lua vm.lua"

var suites = []suite{
	{
		recipe: cpython.Recipe(), harness: "unittests.py", fetch: fetchCPythonTests, sources: listCPythonSources,
		quick: "test_builtin test_dict test_errno test_fcntl test__locale test_memoryio test_posixpath test_bz2", pinnedSteps: 500e3,
		sample: "test_array test_base64 test_binascii test_bool test_builtin test_bytes test_collections test_csv test_dict " +
			"test_dictviews test_format test_fractions test_int test_list test_long test_memoryio test_operator " +
			"test_ordered_dict test_range test_re test_set test_shlex test_slice test_str test_struct test_textwrap " +
			"test_tuple test_urlparse",
		quickSample: "test_dictviews test_shlex test_textwrap",
		patched:     "chef_find_character chef_new_int chef_scan chef_search",
	},
	{
		recipe: lua54.Recipe(), harness: "script.lua", fetch: fetchLua54Tests,
		quick: luaSample, pinnedSteps: 3e6, sample: luaSample, quickSample: "pm.lua strings.lua",
		patched: "find_slot puc_find_bytes puc_copy_if_symbolic read_by_scan",
	},
	{
		recipe: lua51.Recipe(), harness: "script.lua", fetch: newModuleFetcher(gopherlua.Recipe(), "_lua5.1-tests/*.lua"),
		quick: luaSample, pinnedSteps: 3e6, sample: luaSample, quickSample: "events.lua math.lua vararg.lua",
		patched: "find_slot puc_parse_number read_by_group read_by_scan",
	},
	{
		recipe: gopherlua.Recipe(), harness: "script.lua", fetch: newModuleFetcher(gopherlua.Recipe(), "_*-tests/*.lua"),
		quick: "attrib.lua big.lua files.lua " + luaSample, pinnedSteps: 3e6, sample: luaSample, quickSample: "math.lua strings.lua table.lua",
		patched: "lua.hasHexPrefix lua.getRemainder runtime.chefConcretize",
	},
	{
		recipe: gpython.Recipe(), harness: "script.py", fetch: newModuleFetcher(gpython.Recipe(), "*/tests/*.py", "stdlib/*/tests/*.py"),
		quick: "*", pinnedSteps: 3e6, sample: "*", quickSample: "builtin.py dict.py function.py set.py",
		patched: "__Set_.findSlot symapi_go.concretize",
	},
}

// matchesAny reports whether the base name of file matches one of the space-separated patterns.
func matchesAny(patterns, file string) bool {
	return slices.ContainsFunc(strings.Fields(patterns), func(pattern string) bool {
		matched, _ := path.Match(pattern, path.Base(file))
		return matched
	})
}

// selectFiles returns the files to run: without -all, only the quick ones.
func selectFiles(files []string, quick string) []string {
	return slices.DeleteFunc(slices.Clone(files), func(file string) bool { return !*all && !matchesAny(quick, file) })
}

func listCPythonSources(modules []string) (paths []string) {
	for _, module := range append([]string{"list_tests", "mapping_tests", "seq_tests", "string_tests"}, modules...) {
		paths = append(paths, "test/"+module+".py")
	}
	return paths
}

func fetchCPythonTests(t *testing.T) (dir string, modules []string) {
	source := cpython.Recipe().ListSources()[0]
	dir, err := cache.Path("suites", source.SHA256[:16])
	must(t, err)
	must(t, cache.EnsureDir(t.Context(), dir, os.Stderr, func(dir string) error {
		unpacked := t.TempDir()
		if err := source.Unpack(t.Context(), unpacked, os.Stderr); err != nil {
			return err
		}
		return os.CopyFS(filepath.Join(dir, "test"), os.DirFS(filepath.Join(unpacked, "Lib", "test")))
	}))
	list, err := os.ReadFile(filepath.Join("testdata", "cpython.txt"))
	must(t, err)
	for line := range strings.Lines(string(list)) {
		if !strings.HasPrefix(line, "#") {
			modules = append(modules, strings.Fields(line)...)
		}
	}
	return dir, modules
}

func fetchLua54Tests(t *testing.T) (dir string, files []string) {
	dir = os.Getenv("LUA54_TESTS_DIR")
	if dir == "" {
		t.Skip("set LUA54_TESTS_DIR to the directory of Lua 5.4.7's tests")
	}
	return dir, glob(t, dir, "*.lua")
}

// newModuleFetcher fetches the tests in the Go module of a recipe.
func newModuleFetcher(recipe image.Recipe, patterns ...string) func(*testing.T) (string, []string) {
	return func(t *testing.T) (string, []string) {
		dir, err := recipe.Modules[0].Download(t.Context())
		must(t, err)
		return dir, glob(t, dir, patterns...)
	}
}

// helpers are the files that the tests import, and that are not tests themselves.
const helpers = "all.lua bwcoercion.lua checktable.lua tracegc.lua lib*.py"

func glob(t *testing.T, dir string, patterns ...string) (files []string) {
	for _, pattern := range patterns {
		matches, err := fs.Glob(os.DirFS(dir), pattern)
		must(t, err)
		if len(matches) == 0 {
			t.Fatalf("%s has no %s", dir, pattern)
		}
		files = append(files, matches...)
	}
	return slices.DeleteFunc(files, func(file string) bool { return matchesAny(helpers, file) })
}
