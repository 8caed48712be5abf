package project

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/chef-symex/chef/internal/text"
)

// FindPythonRequirement reads the version of Python for a target, as [Project.ListRoots] takes it: from the virtual
// environment, else from .python-version, else from requires-python. An error names a file that could not be used.
func (p *Project) FindPythonRequirement(target string) (Requirement, error) {
	_, projectDirs := p.locateTarget(target)
	environment := findEnvironment(projectDirs)
	var sources []versionSource
	if environment != "" {
		sources = []versionSource{{filepath.Join(environment, "pyvenv.cfg"), readVenvConfig}, {filepath.Join(environment, "conda-meta"), readCondaRecords}}
	}
	for _, dir := range projectDirs {
		sources = append(sources, versionSource{findVersionFile(dir, p.Dir), readVersionFile}, versionSource{filepath.Join(dir, PyprojectFile), readRequiresPython})
	}
	var errs []error
	for _, source := range sources {
		versions, err := source.read(source.path)
		if len(versions) > 0 && !strings.HasPrefix(versions[0], "3.") {
			err = fmt.Errorf("it has Python %s, and Chef runs only Python 3", versions[0])
		}
		if err != nil {
			errs = append(errs, p.newFileError(source.path, err))
		} else if len(versions) > 0 {
			return Requirement{versions, p.FormatPath(source.path)}, errors.Join(errs...)
		}
	}
	return Requirement{}, errors.Join(errs...)
}

// versionSource is a file that may have a project's versions. read returns none if the file is missing.
type versionSource struct {
	path string
	read func(path string) ([]string, error)
}

var (
	// venv writes the key version, uv writes version_info, and virtualenv both.
	venvVersion = regexp.MustCompile(`(?i)^version(?:_info)?\s*=\s*(\d\.\d+)`)
	// conda names the record of a package NAME-VERSION-BUILD.json.
	condaVersion = regexp.MustCompile(`[/\\]python-(\d\.\d+)[^-/\\]*-[^-/\\]+\.json$`)
	// pyenv and uv write the version alone, or after the name of an implementation.
	pinnedVersion = regexp.MustCompile(`^(?:(?:c?python|pypy)[-@]?)?([23]\.\d+)`)
)

// findVersion returns the first group of the first candidate that matches pattern, as a list of one or none.
func findVersion(pattern *regexp.Regexp, candidates ...string) []string {
	for _, candidate := range candidates {
		if match := pattern.FindStringSubmatch(candidate); match != nil {
			return match[1:2]
		}
	}
	return nil
}

func readVenvConfig(path string) ([]string, error) {
	return findVersion(venvVersion, readLines(path)...), nil
}

func readCondaRecords(dir string) ([]string, error) {
	return findVersion(condaVersion, glob(dir, "python-*.json")...), nil
}

// findVersionFile returns the nearest .python-version, from the working directory if that is in the project and else
// from the project's root. The search ends at the root of the repository, and below the home directory.
func findVersionFile(projectDir, workingDir string) string {
	home, _ := os.UserHomeDir()
	dir := projectDir
	if IsWithin(projectDir, workingDir) {
		dir = workingDir
	}
	for {
		path := filepath.Join(dir, ".python-version")
		isRepositoryRoot := exists(filepath.Join(dir, ".git")) || exists(filepath.Join(dir, ".hg"))
		if exists(path) || isRepositoryRoot || dir == home || filepath.Dir(dir) == home || filepath.Dir(dir) == dir {
			return path
		}
		dir = filepath.Dir(dir)
	}
}

// readVersionFile reads the first entry of a .python-version, which is what `python` runs. An entry with no version,
// such as "system" or the name of an environment, gives none.
func readVersionFile(path string) ([]string, error) {
	entries := slices.DeleteFunc(readLines(path), func(line string) bool { return line == "" || line[0] == '#' })
	switch {
	case len(entries) == 0:
		return nil, nil
	case strings.ContainsAny(entries[0][:1], "<>=~!"): // uv accepts a range
		return listPythonVersions(entries[0])
	}
	return findVersion(pinnedVersion, entries[0]), nil
}

func readRequiresPython(path string) ([]string, error) {
	pyproject, _ := text.ReadFile(path)
	var document struct {
		Project struct {
			RequiresPython string `toml:"requires-python"`
		}
	}
	if !strings.Contains(pyproject, "requires-python") {
		return nil, nil
	}
	if err := toml.Unmarshal([]byte(pyproject), &document); err != nil {
		return nil, fmt.Errorf("cannot read requires-python: %w", err)
	}
	if strings.TrimSpace(document.Project.RequiresPython) == "" {
		return nil, nil
	}
	return listPythonVersions(document.Project.RequiresPython)
}

// listPythonVersions returns each minor version of Python 3 that has a release which satisfies a version specifier of PEP 440.
func listPythonVersions(specifier string) (versions []string, _ error) {
	const maxMinor, maxMicro = 40, 40
	var constraints []constraint
	for clause := range strings.SplitSeq(specifier, ",") {
		if strings.TrimSpace(clause) == "" {
			continue
		}
		c := parsePythonClause(clause)
		if c == nil {
			return nil, fmt.Errorf("invalid version specifier %q", specifier)
		}
		constraints = append(constraints, c)
	}
	for minor := range maxMinor + 1 {
		for micro := range maxMicro + 1 {
			if satisfiesAll(release{3, float64(minor), float64(micro)}, constraints) {
				versions = append(versions, fmt.Sprint("3.", minor))
				break
			}
		}
	}
	if len(versions) == 0 {
		return nil, fmt.Errorf("no version of Python 3 satisfies %q", specifier)
	}
	return versions, nil
}

// pythonClause has an operator, a release, and a wildcard. It ignores the suffix of a pre-, post- or development release.
var pythonClause = regexp.MustCompile(`(?i)^\s*(~=|===?|!=|[<>]=?)\s*v?(\d+(?:\.\d+)*)(?:(\.\*)|(?:[-._]?[a-z]+[-._]?\d*)*)\s*$`)

// parsePythonClause returns nil if clause is invalid.
func parsePythonClause(clause string) constraint {
	match := pythonClause.FindStringSubmatch(clause)
	if match == nil {
		return nil
	}
	var bound release
	for component := range strings.SplitSeq(match[2], ".") {
		number, _ := strconv.ParseFloat(component, 64) // It has only digits, and saturates.
		bound = append(bound, number)
	}
	operator, hasWildcard := match[1], match[3] != ""
	isEqual := func(r release) bool { return r.compare(bound) == 0 || hasWildcard && r.hasPrefix(bound) }
	switch {
	case slices.Contains([]string{"==", "==="}, operator):
		return isEqual
	case operator == "!=":
		return func(r release) bool { return !isEqual(r) }
	case operator == "~=" && len(bound) > 1 && !hasWildcard:
		return func(r release) bool { return r.compare(bound) >= 0 && r.hasPrefix(bound[:len(bound)-1]) }
	}
	return newOrderConstraint(operator, bound)
}
