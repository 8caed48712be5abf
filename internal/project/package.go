package project

import (
	"cmp"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/chef-symex/chef/internal/text"
	"github.com/chef-symex/chef/interp"
)

var (
	packageName = regexp.MustCompile(`^[\pL\pN_-]+(\.[\pL\pN_-]+)*$`)
	// privatePart matches the name of a file or a directory that holds no public module.
	privatePart = regexp.MustCompile(`^(_.*|.*\W.*|tests?|testing|spec|test_.*|.*_(test|spec)|conftest|setup|vendor(ed)?|examples?)$`)
	testFile    = regexp.MustCompile(`^(tests?|test_.*|.*_(test|spec))\.`)
)

// IsPackageName reports whether a text has the form of a module's name, and not of a script's.
func IsPackageName(name string) bool {
	return packageName.MatchString(name) && interp.Language(name) == ""
}

// Package is a module, and the modules below it.
type Package struct {
	Name, Language string
	// Dir holds the modules below it, and may not exist.
	Dir string
}

// FindPackage returns the package of that name in the first root that has it.
func FindPackage(language, name string, roots []string) (Package, bool) {
	file := FindModule(language, name, roots)
	dir := strings.TrimSuffix(file, filepath.Ext(file))
	if base := filepath.Base(dir); (base == "__init__" || base == "init") && !strings.HasSuffix("."+name, "."+base) {
		dir = filepath.Dir(dir)
	}
	return Package{name, language, dir}, file != ""
}

// ListModules returns the public modules below the package, the outermost first.
func (p Package) ListModules() (modules []string) {
	isPrivate := func(path string) bool {
		return privatePart.MatchString(strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)))
	}
	// An unreadable directory has no modules that the guest could import.
	_ = walkFiles(p.Dir, isPrivate, func(file string) {
		module := strings.TrimSuffix(file, filepath.Ext(file))
		if base := filepath.Base(module); base == "__init__" || base == "init" && p.Language == "lua" {
			module = filepath.Dir(module)
		}
		if interp.Language(file) == p.Language && module != p.Dir && !isPrivate(module) {
			modules = append(modules, p.Name+"."+strings.ReplaceAll(filepath.ToSlash(makeRelative(p.Dir, module)), "/", "."))
		}
	})
	slices.SortStableFunc(modules, func(a, b string) int { return cmp.Compare(strings.Count(a, "."), strings.Count(b, ".")) })
	return modules
}

// FindTestsOf returns the test files of the project, and of the package's own directory, that name the package.
func (p *Project) FindTestsOf(pkg Package) (files []string) {
	topName, _, _ := strings.Cut(pkg.Name, ".")
	mention := regexp.MustCompile(`\b` + regexp.QuoteMeta(topName) + `\b`)
	for _, dir := range []string{p.Root, pkg.Dir} {
		entries, _ := os.ReadDir(dir)
		for _, entry := range entries {
			isTestDir := entry.IsDir() && slices.Contains([]string{"test", "tests", "testing", "spec", "t"}, entry.Name())
			if entry.IsDir() && !isTestDir {
				continue
			}
			_ = walkFiles(filepath.Join(dir, entry.Name()), func(string) bool { return false }, func(file string) {
				isTest := testFile.MatchString(filepath.Base(file)) || isTestDir && pkg.Language == "lua"
				if isTest && interp.Language(file) == pkg.Language && !slices.Contains(files, file) {
					if source, _ := text.ReadFile(file); dir == pkg.Dir || mention.MatchString(source) {
						files = append(files, file)
					}
				}
			})
		}
	}
	return files
}
