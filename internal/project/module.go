package project

import (
	"path/filepath"
	"regexp"
	"strings"

	"github.com/chef-symex/chef/interp"
)

var (
	functionPattern = regexp.MustCompile(`^(.+):([^:/\\]+)$`)
	shebang         = regexp.MustCompile(`^#!.*\b(python|lua)`)
)

// moduleFiles lists, for each language, where in an import root a module may be.
var moduleFiles = map[string][]string{"python": {"?.py", "?/__init__.py"}, "lua": {"?.lua", "?/init.lua"}}

// SplitFunction splits MODULE:FUNCTION. The path of a file is none, even with a colon in it.
func SplitFunction(target string) (module, name string, ok bool) {
	parts := functionPattern.FindStringSubmatch(target)
	if parts == nil || exists(target) {
		return "", "", false
	}
	return parts[1], parts[2], true
}

// FindModule returns the file of a module, or "" if it is in none of the roots.
func FindModule(language, module string, roots []string) string {
	name := strings.ReplaceAll(module, ".", "/")
	for _, root := range roots {
		for _, template := range moduleFiles[language] {
			template = filepath.Join(root, template)
			if strings.Contains(root, "?") {
				template = root
			}
			if file := filepath.Clean(strings.ReplaceAll(template, "?", name)); exists(file) && interp.Language(file) == language {
				return file
			}
		}
	}
	return ""
}

// GetModuleName returns the name of the module in a file, whose path is absolute, and the root to import it from.
func GetModuleName(file string) (root, module string) {
	root = findPackageRoot(filepath.Dir(file))
	module = strings.TrimSuffix(filepath.ToSlash(makeRelative(root, file)), filepath.Ext(file))
	return root, strings.ReplaceAll(strings.TrimSuffix(module, "/__init__"), "/", ".")
}

// DetectScriptLanguage returns a script's language, by its extension or its #! line, or "" if neither identifies it.
func DetectScriptLanguage(path string) string {
	if language := interp.Language(path); language != "" {
		return language
	}
	source := readLines(path)
	if len(source) > 0 && shebang.MatchString(source[0]) {
		return shebang.FindStringSubmatch(source[0])[1]
	}
	return ""
}
