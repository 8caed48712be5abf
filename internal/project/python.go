package project

import (
	"cmp"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/chef-symex/chef/internal/text"
)

// listPythonRoots lists where Python code imports from: PYTHONPATH, the projects' own code, and their environment.
func listPythonRoots(dir, targetDir string, projects []string) []string {
	pytest := findPytestSettings(cmp.Or(targetDir, dir))
	roots := append(filepath.SplitList(os.Getenv("PYTHONPATH")), pytest.listPaths("pythonpath")...)
	for _, project := range projects {
		roots = append(roots, listOwnPythonRoots(project)...)
	}
	roots = append(roots, findPackageRoot(dir))
	if pytest.dir != "" { // pytest reads its settings, and the conftest.py beside them.
		roots = append(roots, findPackageRoot(pytest.dir))
	}
	for _, site := range findSitePackages(findEnvironment(projects)) {
		roots = appendSite(roots, site)
	}
	return roots
}

// listOwnPythonRoots lists the directories that hold a project's own packages.
func listOwnPythonRoots(project string) []string {
	// A package's own directory is no root: its modules would hide those of the standard library.
	return append(readDeclaredRoots(project), slices.DeleteFunc([]string{filepath.Join(project, "src"), project}, isPackage)...)
}

func isPackage(dir string) bool { return exists(filepath.Join(dir, "__init__.py")) }

// findPackageRoot returns the nearest directory that is no package, from this one up.
func findPackageRoot(dir string) string {
	for isPackage(dir) && dir != filepath.Dir(dir) {
		dir = filepath.Dir(dir)
	}
	return dir
}

// readDeclaredRoots lists the directories that pyproject.toml names as holding packages.
func readDeclaredRoots(project string) (roots []string) {
	var file struct {
		Tool struct {
			Setuptools struct {
				PackageDir map[string]string `toml:"package-dir"`
			}
			Poetry struct{ Packages []struct{ From string } }
		}
	}
	readTOML(filepath.Join(project, PyprojectFile), &file)
	dirs := []string{file.Tool.Setuptools.PackageDir[""]}
	for _, p := range file.Tool.Poetry.Packages {
		dirs = append(dirs, p.From)
	}
	for _, dir := range dirs {
		if dir != "" {
			roots = append(roots, resolvePath(project, dir))
		}
	}
	return roots
}

// readTOML fills what it can of result. Errors in the files of other tools are for those to report.
func readTOML(path string, result any) {
	content, _ := text.ReadFile(path)
	_ = toml.Unmarshal([]byte(content), result)
}

// An import hook of setuptools maps packages to their directories, and one of the editables library to their files.
var (
	mappingLine  = regexp.MustCompile(`^MAPPING\b|\.map_module\(`)
	mappingEntry = regexp.MustCompile(`'([\w.]+)'[:,] (?:'((?:[^'\\]|\\.)*)'|"((?:[^"\\]|\\.)*)")`)
	// `uv run --with` links its own environment to the project's with such calls.
	addedSite   = regexp.MustCompile(`\baddsitedir\(r?(?:'((?:[^'\\]|\\.)*)'|"((?:[^"\\]|\\.)*)")`)
	backslashed = regexp.MustCompile(`\\(.)`)
)

// appendSite appends a site-packages directory, and the directories that it points to. The code in a .pth file is not run.
func appendSite(roots []string, site string) []string {
	if slices.Contains(roots, site) {
		return roots
	}
	roots = append(roots, site)
	for _, file := range glob(site, "*.pth") {
		for _, line := range readLines(file) {
			code, isCode := strings.CutPrefix(strings.Replace(line, "\t", " ", 1), "import ")
			if isCode {
				hook, _, _ := strings.Cut(code, ";")
				roots = append(roots, readMappedRoots(filepath.Join(site, strings.TrimSpace(hook)+".py"))...)
				for _, call := range addedSite.FindAllStringSubmatch(code, -1) {
					if added := backslashed.ReplaceAllString(call[1]+call[2], "$1"); filepath.IsAbs(added) {
						roots = appendSite(roots, filepath.Clean(added))
					}
				}
			} else if line != "" && line[0] != '#' {
				roots = append(roots, resolvePath(site, line))
			}
		}
	}
	return roots
}

// readMappedRoots lists the roots under which the modules of an import hook have the names that it gives them.
func readMappedRoots(hook string) (roots []string) {
	for _, line := range readLines(hook) {
		if !mappingLine.MatchString(line) {
			continue
		}
		for _, entry := range mappingEntry.FindAllStringSubmatch(line, -1) {
			path := filepath.ToSlash(backslashed.ReplaceAllString(entry[2]+entry[3], "$1"))
			path = strings.TrimSuffix(strings.TrimSuffix(path, ".py"), "/__init__")
			if root, ok := strings.CutSuffix(path, "/"+strings.ReplaceAll(entry[1], ".", "/")); ok {
				roots = append(roots, filepath.FromSlash(root))
			}
		}
	}
	return roots
}
