package packages_test

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/chef-symex/chef/internal/fetch"
	"github.com/chef-symex/chef/interp"
	packages "github.com/chef-symex/chef/packages-under-test"
)

func TestListAll_MatchesTestFiles(t *testing.T) {
	var listed []string
	for _, p := range packages.ListAll() {
		listed = append(listed, p.Test)
	}
	// A package that has only a large test is listed with that one.
	listed = slices.DeleteFunc(listed, func(test string) bool {
		_, err := os.Stat(test)
		return err == nil && path.Dir(test) == "large"
	})
	slices.Sort(listed)
	present, err := filepath.Glob("*_test.[pl][yu]*")
	if !slices.Equal(listed, present) {
		t.Errorf("listed %v, present %v: %v", listed, present, err)
	}
}

// Debian's pool drops a version that is superseded.
func TestPins_HaveRouteOutsideDebianPool(t *testing.T) {
	var sources []fetch.Source
	for _, engine := range interp.Engines() {
		sources = append(sources, engine.ListSources()...)
	}
	for _, p := range packages.ListAll() {
		sources = append(sources, p.Sources...)
	}
	for _, suite := range packages.ListSuites() {
		sources = append(append(sources, suite.Source), suite.Dependencies...)
	}
	for _, source := range sources {
		urls := source.URLs
		if source.Original != nil {
			urls = slices.Concat(urls, source.Original.URLs)
		}
		if !slices.ContainsFunc(urls, func(url string) bool { return !strings.Contains(url, "/debian/pool/") }) {
			t.Errorf("%s has only the URLs %v", source.Name, urls)
		}
	}
}

func TestFetchRoots_HasModulesAndNoCExtensions(t *testing.T) {
	for name, entries := range map[string][]string{
		"wave":       nil,
		"dkjson":     {"dkjson.lua"},
		"simplejson": {"simplejson/__init__.py"},
		"tinycss2":   {"tinycss2/__init__.py", "webencodings/__init__.py"},
		"bs4":        {"bs4/__init__.py", "soupsieve/__init__.py"},
	} {
		roots, err := packages.FetchRoots(t.Context(), name)
		if err != nil || len(roots) != len(entries) {
			t.Fatalf("%s: roots %v: %v", name, roots, err)
		}
		for i, root := range roots {
			if _, err := os.ReadFile(filepath.Join(root, entries[i])); err != nil {
				t.Error(err)
			}
			if extensions, _ := fs.Glob(os.DirFS(root), "*/*.so"); extensions != nil {
				t.Errorf("%s has %v", root, extensions)
			}
		}
	}
}
