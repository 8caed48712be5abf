// Package packages lists the real packages that the tests in this directory explore, and fetches them.
// The pins are in packages.json.
package packages

import (
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/chef-symex/chef/internal/cache"
	"github.com/chef-symex/chef/internal/fetch"
)

//go:embed packages.json
var pins []byte

// Package is one package under test.
type Package struct {
	Name string `json:"name"`
	// Test is the path of its test file, from this directory.
	Test string `json:"test"`
	// Engine is set if the package is not for its language's default one.
	Engine string `json:"engine"`
	// Sources are Debian's builds of the package and of what it imports. A standard module has none.
	Sources []fetch.Source `json:"sources"`
	// Needs names the other packages of the list that it imports.
	Needs []string `json:"needs"`
}

// moduleDirectories holds the directory in which Debian installs modules, by the test file's extension.
var moduleDirectories = map[string]string{".py": "usr/lib/python3/dist-packages", ".lua": "usr/share/lua/5.1"}

// ListAll returns every package under test.
func ListAll() []Package {
	var all []Package
	if err := json.Unmarshal(pins, &all); err != nil {
		panic("packages.json: " + err.Error())
	}
	return all
}

// FetchRoots returns the import roots that the named package's test needs, the package's own first.
// It fetches those that are not in the cache, and logs that to standard error.
func FetchRoots(ctx context.Context, name string) ([]string, error) {
	var roots []string
	for queue := []string{name}; len(queue) > 0; queue = queue[1:] {
		p, err := findPackage(queue[0])
		if err != nil {
			return nil, err
		}
		ownRoots, err := fetchModules(ctx, p.Sources, moduleDirectories[path.Ext(p.Test)])
		if err != nil {
			return nil, err
		}
		// Two packages may need each other.
		if len(ownRoots) > 0 && !slices.Contains(roots, ownRoots[0]) {
			roots, queue = append(roots, ownRoots...), append(queue, p.Needs...)
		}
	}
	return roots, nil
}

func findPackage(name string) (Package, error) {
	var names []string
	for _, p := range ListAll() {
		if p.Name == name {
			return p, nil
		}
		names = append(names, p.Name)
	}
	return Package{}, fmt.Errorf("unknown package %q: the packages are %s", name, strings.Join(names, ", "))
}

// fetchModules returns an import root for each Debian package, with what that installs in moduleDirectory.
func fetchModules(ctx context.Context, sources []fetch.Source, moduleDirectory string) ([]string, error) {
	var roots []string
	for _, source := range sources {
		root, err := cache.Path("packages", fmt.Sprintf("%s-%.8s", source.Debian.Binary, source.SHA256))
		if err != nil {
			return nil, err
		}
		err = cache.EnsureDir(ctx, root, os.Stderr, func(dir string) error {
			unpacked := filepath.Join(dir, ".deb")
			if err := source.Unpack(ctx, unpacked, os.Stderr); err != nil {
				return err
			}
			return errors.Join(copyModules(filepath.Join(unpacked, moduleDirectory), dir), os.RemoveAll(unpacked))
		})
		if err != nil {
			return nil, err
		}
		roots = append(roots, root)
	}
	return roots, nil
}

// copyModules leaves out C extensions, so that a stock interpreter runs the same code as an image.
// It follows links to files, and skips those that lead into another package.
func copyModules(from, to string) error {
	files := os.DirFS(from)
	return fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if entry.IsDir() {
			return os.MkdirAll(filepath.Join(to, name), 0o755)
		}
		if info, err := fs.Stat(files, name); err != nil || info.IsDir() || path.Ext(name) == ".so" {
			return nil
		}
		content, err := fs.ReadFile(files, name)
		if err != nil {
			return err
		}
		return os.WriteFile(filepath.Join(to, name), content, 0o644)
	})
}
