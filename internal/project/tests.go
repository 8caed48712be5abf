package project

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/chef-symex/chef/internal/text"
	"github.com/chef-symex/chef/interp"
)

var testName = regexp.MustCompile(`^test_|^[^.].*_(test|spec)\.[^.]+$`)

// importsChef matches, for each language, a statement that imports the chef module.
var importsChef = map[string]*regexp.Regexp{
	"python": regexp.MustCompile(`(?m)(^|[\r;:])[ \t]*(import[ \t]+([\w. \t]+,[ \t]*)*chef\b|from[ \t]+chef\b)|importorskip\(\s*["']chef["']`),
	"lua":    regexp.MustCompile(`(?m)(^|\r)([^-\r\n]|-[^-\r\n])*\brequire\s*[(,]?\s*(["']chef["']|\[\[chef]])|^[ \t]*chef\.test\b`),
}

// skippedDirs lists the directories that hold third-party code, or copies of the project's.
var skippedDirs = []string{"__pycache__", "node_modules", "site-packages", "lua_modules", "build", "dist"}

// FindTestFiles returns the test files below a directory that use Chef, in order of their names. isSpec decides for a
// Lua file that does not have the name of a test file.
func FindTestFiles(dir string, isSpec func(path string) bool) (files []string, err error) {
	err = walkFiles(dir, func(string) bool { return false }, func(path string) {
		language := interp.Language(path)
		hasTestName := language != "" && testName.MatchString(filepath.Base(path))
		if !hasTestName && language != "lua" {
			return
		}
		// Loading a file that cannot be read will say so.
		source, err := text.ReadFile(path)
		if err != nil && hasTestName || importsChef[language].MatchString(source) && (hasTestName || isSpec(path)) {
			files = append(files, path)
		}
	})
	return files, err
}

// walkFiles calls visit for start if it is a file, or else for each file below it, in order of their names. It leaves
// out the directories of third-party code, and those for which isExcluded holds.
func walkFiles(start string, isExcluded func(dir string) bool, visit func(file string)) error {
	if IsFile(start) {
		visit(start)
		return nil
	}
	return fs.WalkDir(os.DirFS(start), ".", func(name string, entry fs.DirEntry, err error) error {
		path := filepath.Join(start, filepath.FromSlash(name))
		switch {
		case name == ".":
		case errors.Is(err, fs.ErrPermission) || entry.IsDir() && (isSkippedDir(path) || isExcluded(path)):
			return fs.SkipDir
		case err == nil && !IsDir(path):
			visit(path)
		}
		return err
	})
}

func isSkippedDir(dir string) bool {
	name := filepath.Base(dir)
	return strings.HasPrefix(name, ".") || slices.Contains(skippedDirs, name) || isEnvironment(dir)
}
