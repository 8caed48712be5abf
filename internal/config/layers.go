package config

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/spf13/pflag"
	"github.com/spf13/viper"

	"github.com/chef-symex/chef/internal/project"
	"github.com/chef-symex/chef/internal/text"
)

// configurableKeys lists the flags that the settings files and CHEF_* can set.
var configurableKeys = []string{
	"engine", "path", "stub", "out", "max-steps", "fail-fast", "json", "junit", "sarif", "show",
	"time", "total-time", "max-paths", "max-memory", "jobs", "seed", "keep", "strategy", "merge", "qce", "no-mutate", "no-optimize",
	"corpus", "dict", "write-corpus",
}

// settingsFile is chef.toml, or the table [tool.chef] of pyproject.toml.
type settingsFile struct {
	// name is how messages refer to it, and dir what its paths are relative to.
	name, dir string
	values    *viper.Viper
}

// applyLayers sets each flag that is not on the command line from the first of the environment, chef.toml and
// pyproject.toml that has it. Values go through the flags, so that they are parsed alike wherever they come from.
func (s *Settings) applyLayers() error {
	primary, err := readChefTOML(s.Project.FromRootRelative(project.SettingsFile))
	if err != nil {
		return err
	}
	secondary, err := readPyproject(s.Project.FromRootRelative(project.PyprojectFile))
	if err != nil {
		return err
	}
	for _, key := range configurableKeys {
		flag := s.flags.Lookup(key)
		if flag == nil || flag.Changed {
			continue
		}
		variable := "CHEF_" + strings.ToUpper(strings.ReplaceAll(key, "-", "_"))
		switch {
		case os.Getenv(variable) != "":
			s.environmentKeys = append(s.environmentKeys, key)
			err = setFlag(flag, os.Getenv(variable), variable, "")
		case primary.values.IsSet(key):
			s.warnOfConflict(key, primary, secondary)
			err = primary.apply(flag)
		case secondary.values.IsSet(key):
			err = secondary.apply(flag)
		default:
			continue
		}
		s.configuredKeys = append(s.configuredKeys, key)
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *Settings) warnOfConflict(key string, primary, secondary settingsFile) {
	if secondary.values.IsSet(key) && !reflect.DeepEqual(primary.values.Get(key), secondary.values.Get(key)) {
		s.Warnings = append(s.Warnings, fmt.Sprintf("%s: %s is ignored, as %s sets it too.", secondary.name, key, primary.name))
	}
}

func (f settingsFile) apply(flag *pflag.Flag) error {
	return setFlag(flag, f.values.Get(flag.Name), f.name+": "+flag.Name, f.dir)
}

func readChefTOML(path string) (settingsFile, error) {
	_, document, err := readTOML(path)
	if err != nil {
		return settingsFile{}, err
	}
	return newSettingsFile(path, filepath.Dir(path), document)
}

// chefTable matches the start of [tool.chef], however TOML spells it.
var chefTable = regexp.MustCompile(`(?m)(\btool["']?\s*\.|^|[{,])\s*["']?chef["']?\s*[\].=]`)

func readPyproject(path string) (settingsFile, error) {
	content, document, err := readTOML(path)
	// A syntax error in a file with no settings of Chef's is for other tools to report.
	if err != nil && (content == "" || chefTable.MatchString(content)) {
		return settingsFile{}, err
	}
	tools, _ := document["tool"].(map[string]any)
	table, isTable := tools["chef"].(map[string]any)
	if !isTable && tools["chef"] != nil {
		return settingsFile{}, fmt.Errorf("%s: tool.chef must be a table", path)
	}
	return newSettingsFile(path+" [tool.chef]", filepath.Dir(path), table)
}

// readTOML returns a nil document for a missing file. It returns the content with a syntax error too.
func readTOML(path string) (content string, document map[string]any, err error) {
	content, err = text.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil, nil
	} else if err != nil {
		return "", nil, fmt.Errorf("%s: %w", path, err)
	}
	err = toml.Unmarshal([]byte(content), &document)
	if syntaxErr, hasPosition := errors.AsType[*toml.DecodeError](err); hasPosition {
		line, _ := syntaxErr.Position()
		return content, nil, fmt.Errorf("%s:%d: %w", path, line, err)
	} else if err != nil {
		return content, nil, fmt.Errorf("%s: %w", path, err)
	}
	return content, document, nil
}

func newSettingsFile(name, dir string, table map[string]any) (settingsFile, error) {
	f := settingsFile{name, dir, viper.New()}
	if err := f.values.MergeConfigMap(table); err != nil {
		return f, fmt.Errorf("%s: %w", name, err)
	}
	for _, key := range slices.Sorted(slices.Values(f.values.AllKeys())) {
		if !slices.Contains(configurableKeys, key) {
			return f, fmt.Errorf("%s: unknown key %q; the keys are %s", name, key, strings.Join(configurableKeys, ", "))
		}
	}
	return f, nil
}

// setFlag gives a flag the value of a setting. An error starts with origin, and a relative path with baseDir.
func setFlag(flag *pflag.Flag, setting any, origin, baseDir string) error {
	values, err := splitSetting(flag, setting)
	if err != nil {
		return fmt.Errorf("%s: %w", origin, err)
	}
	for _, value := range values {
		if isPathFlag(flag) && value != "" && !filepath.IsAbs(value) {
			value = filepath.Join(baseDir, value)
		}
		if err := flag.Value.Set(value); err != nil {
			return fmt.Errorf("%s: invalid value %q: %w", origin, value, err)
		}
	}
	return nil
}

// splitSetting returns one text for each use of the flag that a setting stands for.
func splitSetting(flag *pflag.Flag, setting any) (values []string, _ error) {
	_, isRepeatable := flag.Value.(pflag.SliceValue)
	list, isList := setting.([]any)
	switch {
	case isList && !isRepeatable:
		return nil, errors.New("expected one value, got a list")
	case isList:
		for _, element := range list {
			values = append(values, fmt.Sprint(element))
		}
		return values, nil
	case isRepeatable:
		return filepath.SplitList(fmt.Sprint(setting)), nil
	}
	return []string{fmt.Sprint(setting)}, nil
}
