package project

import (
	"errors"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/chef-symex/chef/internal/text"
)

var (
	// pythonImport captures the module of a from-import and its names, or else the names of a plain import.
	pythonImport = regexp.MustCompile(`(?m)(?:^|[\r;:])[ \t]*(?:from[ \t]+([\w.]+)[ \t]+import[ \t]*(\([^)]*|(?:\\\r?\n|[^\r\n])*)|import[ \t]+([\w., \t]+))`)
	dottedName   = regexp.MustCompile(`[\w.]+`)
	// namesGenerator matches a mention of a library that generates inputs, and declaresTest a name that makes a test.
	namesGenerator = regexp.MustCompile(`\b(import|from)[ \t]+([\w. \t]+,[ \t]*)*(hypothesis|chef)\b|importorskip\(\s*["']hypothesis`)
	declaresTest   = regexp.MustCompile(`\bgiven\b|StateMachine|run_state_machine_as_test`)
)

// FindPytestFiles returns the files below a directory that pytest would collect, and that may have tests with generated
// inputs. usesTestPaths is for a command that names no path.
func (p *Project) FindPytestFiles(dir string, usesTestPaths bool) (files []string, err error) {
	absoluteDir := p.ToAbsolute(dir)
	settings, starts := findPytestSettings(absoluteDir), []string{absoluteDir}
	if paths := settings.listPaths("testpaths"); usesTestPaths && settings.dir == absoluteDir && len(paths) > 0 {
		starts = paths
	}
	graph := importGraph{
		roots:   append(settings.listPaths("pythonpath"), listOwnPythonRoots(Find(absoluteDir).Root)...),
		imports: map[string][]string{}, declares: map[string]bool{},
	}
	for _, start := range starts {
		isExcluded := func(subdirectory string) bool { return settings.matches("norecursedirs", subdirectory) }
		err = errors.Join(err, walkFiles(start, isExcluded, func(file string) {
			isCollected := filepath.Ext(file) == ".py" && (file == start || settings.matches("python_files", file))
			if isCollected && graph.mayHaveGeneratedTests(file) {
				files = append(files, filepath.Join(dir, makeRelative(absoluteDir, file)))
			}
		}))
	}
	return files, err
}

// importGraph reads the project's Python modules on demand.
type importGraph struct {
	roots []string
	// imports has the project's files that each file imports, and declares whether it has generated tests of its own.
	imports  map[string][]string
	declares map[string]bool
}

// mayHaveGeneratedTests reports whether a file, or a module of the project that it imports, declares such a test. A
// file can inherit or import one.
func (g importGraph) mayHaveGeneratedTests(file string) bool {
	isVisited := map[string]bool{file: true}
	for queue := []string{file}; len(queue) > 0; queue = queue[1:] {
		if _, isRead := g.declares[queue[0]]; !isRead {
			g.readModule(queue[0])
		}
		if g.declares[queue[0]] {
			return true
		}
		for _, imported := range g.imports[queue[0]] {
			if !isVisited[imported] {
				isVisited[imported], queue = true, append(queue, imported)
			}
		}
	}
	return false
}

func (g importGraph) readModule(file string) {
	source, _ := text.ReadFile(file)
	g.declares[file] = declaresTest.MatchString(source) && namesGenerator.MatchString(source)
	for _, name := range listImportedNames(source) {
		g.imports[file] = append(g.imports[file], g.resolveImport(file, name)...)
	}
}

// resolveImport returns the project's files that a dotted name, which may be relative, can refer to.
func (g importGraph) resolveImport(importer, name string) (files []string) {
	absoluteName := strings.TrimLeft(name, ".")
	roots := append([]string{findPackageRoot(filepath.Dir(importer)), filepath.Dir(filepath.Dir(importer))}, g.roots...)
	if level := len(name) - len(absoluteName); level > 0 {
		roots = []string{filepath.Join(importer, strings.Repeat("../", level))}
	}
	for _, root := range roots {
		path := filepath.Join(root, strings.ReplaceAll(absoluteName, ".", "/"))
		files = append(files, path+".py", filepath.Join(path, "__init__.py"))
	}
	return slices.DeleteFunc(files, func(file string) bool { return !IsFile(file) })
}

// listImportedNames returns each dotted name in the import statements of a source that may be a module.
func listImportedNames(source string) (names []string) {
	for _, statement := range pythonImport.FindAllStringSubmatch(source, -1) {
		prefix := statement[1]
		if prefix != "" {
			names, prefix = append(names, prefix), strings.TrimSuffix(prefix, ".")+"."
		}
		for _, name := range dottedName.FindAllString(statement[2]+statement[3], -1) {
			names = append(names, prefix+name)
		}
	}
	return names
}
