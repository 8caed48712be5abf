package packages

import (
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/chef-symex/chef/internal/fetch"
)

//go:embed suites.json
var suitePins []byte

// SitePackages is where an unpacked suite has its dependencies.
const SitePackages = ".venv/lib/python3.13/site-packages"

// Suite is a project whose own tests use Hypothesis. The pins are in suites.json.
type Suite struct {
	Name string `json:"name"`
	// Code is the path of the package or the module under test, from the project's root.
	Code string `json:"code"`
	// IsHeldOut reports that Chef is never tuned to it.
	IsHeldOut bool `json:"held_out"`
	// Directories are those that its conftest.py lists and its tarball lacks. They are created empty.
	Directories []string `json:"directories"`
	// Source is the project's tarball, and Dependencies are Debian's builds of what it and its tests import.
	Source       fetch.Source   `json:"source"`
	Dependencies []fetch.Source `json:"dependencies"`
}

// ListSuites returns every pinned suite.
func ListSuites() []Suite {
	var all []Suite
	if err := json.Unmarshal(suitePins, &all); err != nil {
		panic("suites.json: " + err.Error())
	}
	return all
}

// FindSuite returns the suite of a name.
func FindSuite(name string) (Suite, error) {
	var names []string
	for _, s := range ListSuites() {
		if s.Name == name {
			return s, nil
		}
		names = append(names, s.Name)
	}
	return Suite{}, fmt.Errorf("unknown suite %q: the suites are %s", name, strings.Join(names, ", "))
}

// Unpack writes the project to the directory of its name in parent, which it replaces and returns. The project is as its
// developer has it: unedited, with its dependencies in a virtual environment.
func (s Suite) Unpack(ctx context.Context, parent string) (string, error) {
	dir, err := filepath.Abs(filepath.Join(parent, s.Name))
	if err != nil {
		return "", err
	}
	if err := os.RemoveAll(dir); err != nil {
		return "", err
	}
	if err := s.Source.Unpack(ctx, dir, os.Stderr); err != nil {
		return "", err
	}
	site := filepath.Join(dir, SitePackages)
	for _, name := range append([]string{SitePackages}, s.Directories...) {
		if err := os.MkdirAll(filepath.Join(dir, name), 0o755); err != nil {
			return "", err
		}
	}
	roots, err := fetchModules(ctx, s.Dependencies, moduleDirectories[".py"])
	for _, root := range roots {
		err = errors.Join(err, copyModules(root, site))
	}
	return dir, errors.Join(err, os.WriteFile(filepath.Join(dir, ".venv", "pyvenv.cfg"), []byte("version = 3.13.5\n"), 0o644))
}
