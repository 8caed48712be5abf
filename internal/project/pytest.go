package project

import (
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/chef-symex/chef/internal/text"
)

// pytestFiles lists the files that may hold pytest's settings, in its order of precedence, with the sections that do.
// A file that is named for pytest counts even if it lacks the section.
var pytestFiles = []struct {
	name     string
	sections []string
}{
	{"pytest.toml", []string{"pytest"}},
	{".pytest.toml", []string{"pytest"}},
	{"pytest.ini", []string{"pytest"}},
	{".pytest.ini", []string{"pytest"}},
	{PyprojectFile, []string{"tool.pytest.ini_options", "tool.pytest"}},
	{"tox.ini", []string{"pytest"}},
	{"setup.cfg", []string{"tool:pytest"}},
}

var pytestDefaults = map[string][]string{
	"python_files":  {"test_*.py", "*_test.py"},
	"norecursedirs": {"*.egg", ".*", "_darcs", "build", "CVS", "dist", "node_modules", "venv", "{arch}"},
}

// pytestSettings holds the words of each of pytest's settings. An error in its file is for pytest to report.
type pytestSettings struct {
	// dir is pytest's root directory, or "" if no file has settings.
	dir    string
	values map[string][]string
}

// findPytestSettings searches from an absolute directory upwards, as pytest does, but stops below the home directory.
func findPytestSettings(dir string) pytestSettings {
	home, _ := os.UserHomeDir()
	for ; dir != home && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		for _, file := range pytestFiles {
			content, err := text.ReadFile(filepath.Join(dir, file.name))
			if err != nil {
				continue
			}
			parse := parseINISection
			if path.Ext(file.name) == ".toml" {
				parse = parseTOMLSection
			}
			for _, section := range file.sections {
				if values := parse(content, section); values != nil || strings.Contains(file.name, "pytest") {
					return pytestSettings{dir, values}
				}
			}
		}
	}
	return pytestSettings{}
}

func (s pytestSettings) getWords(key string) []string {
	if words, isSet := s.values[key]; isSet {
		return words
	}
	return pytestDefaults[key]
}

// listPaths returns the files and directories that the patterns of a setting match.
func (s pytestSettings) listPaths(key string) (paths []string) {
	for _, pattern := range s.getWords(key) {
		if literal := resolvePath(s.dir, pattern); exists(literal) {
			paths = append(paths, literal)
		} else {
			paths = append(paths, glob(s.dir, path.Clean(pattern))...)
		}
	}
	return paths
}

// matches reports whether a pattern of a setting matches the end of a path.
func (s pytestSettings) matches(key, file string) bool {
	names := strings.Split(filepath.ToSlash(file), "/")
	return slices.ContainsFunc(s.getWords(key), func(pattern string) bool {
		suffix := names[max(len(names)-1-strings.Count(pattern, "/"), 0):]
		isMatch, _ := path.Match(strings.ReplaceAll(pattern, "[!", "[^"), strings.Join(suffix, "/"))
		return isMatch
	})
}

var (
	iniSection = regexp.MustCompile(`^\[([^]]*)]`)
	iniSetting = regexp.MustCompile(`^([^\s=:][^=:]*?)\s*[=:](.*)`)
	shellWord  = regexp.MustCompile(`"([^"]*)"|'([^']*)'|(\S+)`)
)

// parseINISection returns nil if the section is missing. An indented line continues a value.
func parseINISection(content, section string) (values map[string][]string) {
	isInSection, key := false, ""
	for line := range strings.Lines(content) {
		if strings.IndexAny(strings.TrimSpace(line), "#;") == 0 {
			continue
		}
		if header := iniSection.FindStringSubmatch(line); header != nil {
			if isInSection, key = header[1] == section, ""; isInSection {
				values = map[string][]string{}
			}
		} else if setting := iniSetting.FindStringSubmatch(line); isInSection && setting != nil {
			key = setting[1]
			values[key] = splitWords(setting[2])
		} else if key != "" {
			values[key] = append(values[key], splitWords(line)...)
		}
	}
	return values
}

// parseTOMLSection returns nil if the table of this dotted name is missing.
func parseTOMLSection(content, section string) map[string][]string {
	var table map[string]any
	_ = toml.Unmarshal([]byte(content), &table)
	for name := range strings.SplitSeq(section, ".") {
		if table, _ = table[name].(map[string]any); table == nil {
			return nil
		}
	}
	values := map[string][]string{}
	for key, value := range table {
		line, _ := value.(string)
		values[key] = splitWords(line)
		elements, _ := value.([]any)
		for _, element := range elements {
			if word, isString := element.(string); isString {
				values[key] = append(values[key], word)
			}
		}
	}
	return values
}

func splitWords(line string) (words []string) {
	for _, match := range shellWord.FindAllStringSubmatch(line, -1) {
		words = append(words, match[1]+match[2]+match[3])
	}
	return words
}
