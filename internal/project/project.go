// Package project finds what a command needs in the user's directories: the project's root, its test files,
// its import roots and its version of the interpreter. It runs nothing.
package project

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/chef-symex/chef/interp"
	"github.com/chef-symex/chef/interp/image"
)

// The files that hold a project's settings.
const (
	SettingsFile  = "chef.toml"
	PyprojectFile = "pyproject.toml"
)

// markers are the names that show a directory to be a project's root.
var markers = []string{SettingsFile, PyprojectFile, "setup.py", "setup.cfg", "*.rockspec", ".git", ".hg"}

// Project is the code around a working directory.
type Project struct {
	// Dir is the working directory, and Root the project's directory. Both are absolute.
	Dir, Root string
}

// Find returns the project that an absolute directory is in. Its root is the nearest directory with a marker, from there
// up to but not including the home directory, or else the directory itself.
func Find(dir string) *Project {
	home, _ := os.UserHomeDir()
	for root := dir; root != home && root != filepath.Dir(root); root = filepath.Dir(root) {
		if slices.ContainsFunc(markers, func(marker string) bool { return len(glob(root, marker)) > 0 }) {
			return &Project{dir, root}
		}
	}
	return &Project{dir, dir}
}

// ToAbsolute resolves a path from the working directory.
func (p *Project) ToAbsolute(path string) string { return resolvePath(p.Dir, path) }

// ToRootRelative returns a path from the root, with slashes: its name on any machine that has the project.
func (p *Project) ToRootRelative(path string) string {
	return filepath.ToSlash(makeRelative(p.Root, p.ToAbsolute(path)))
}

// FromRootRelative turns the result of [Project.ToRootRelative] into a path to show and to open.
func (p *Project) FromRootRelative(path string) string {
	return p.FormatPath(resolvePath(p.Root, filepath.FromSlash(path)))
}

// FormatPath returns a path as the user would type it: from the working directory, if it is in the project.
func (p *Project) FormatPath(path string) string {
	path = p.ToAbsolute(path)
	if IsWithin(p.Root, path) {
		return makeRelative(p.Dir, path)
	}
	return path
}

// locateTarget returns the directory of a target's file, or "" if it has none, and the roots of the projects that it
// belongs to. A file in another project than the working directory has that project first.
func (p *Project) locateTarget(target string) (targetDir string, projectDirs []string) {
	if module, _, isFunction := SplitFunction(target); isFunction {
		target = module
	}
	path := p.ToAbsolute(target)
	if !exists(path) || interp.Language(target) == "" && IsDir(path) {
		return "", []string{p.Root}
	}
	targetDir = filepath.Dir(path)
	targetRoot := Find(targetDir).Root
	if targetRoot == p.Root || targetRoot == targetDir && isPackage(targetRoot) {
		return targetDir, []string{p.Root}
	}
	return targetDir, []string{targetRoot, p.Root}
}

// ListRoots returns the import roots for a target on an engine, in order. The target is a file, MODULE:FUNCTION or
// empty. projectVersion is empty unless it differs from the engine's. The given roots come first.
func (p *Project) ListRoots(engine image.Recipe, projectVersion, target string, given []string) []string {
	targetDir, projectDirs := p.locateTarget(target)
	var found []string
	if engine.Language == "lua" {
		if strings.HasSuffix(target, "_spec.lua") { // busted's default lpath.
			found = []string{filepath.Join(projectDirs[0], "src")}
		}
		found = append(found, listLuaRoots(listRockVersions(engine, projectVersion), p.Dir, projectDirs)...)
		// Neither lua nor busted searches the target's directory, so a file there must not hide a module.
		found = append(found, cmp.Or(targetDir, p.Dir))
	} else {
		found = listPythonRoots(p.Dir, targetDir, projectDirs)
	}
	var roots []string
	for _, root := range slices.Concat(given, found) {
		root = p.ToAbsolute(root)
		prefix, _, _ := strings.Cut(root+string(filepath.Separator), "?")
		if IsDir(filepath.Dir(prefix)) && !slices.Contains(roots, root) {
			roots = append(roots, root)
		}
	}
	return roots
}

func resolvePath(base, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(base, path)
}

// makeRelative leaves a path on another drive as it is.
func makeRelative(base, path string) string {
	if short, err := filepath.Rel(base, path); err == nil {
		return short
	}
	return path
}
