// Package config resolves a command's settings from its flags, the environment, chef.toml and pyproject.toml, in that
// order of precedence. docs/configuration.md describes them.
//
// A command adds the groups of flags that it takes, parses its command line, and calls [Settings.Resolve].
package config

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/chef-symex/chef/chef"
	"github.com/chef-symex/chef/internal/project"
	"github.com/chef-symex/chef/interp"
)

// Settings holds the values of the flags that commands share. A flag that the command lacks has its zero value.
type Settings struct {
	Options chef.Options
	// TotalTime is zero unless the tests share one budget.
	TotalTime time.Duration
	// Engine applies to the files of its language. If it is empty, each project's version chooses one.
	Engine      string
	ImportRoots []string
	Stubs       []string
	Prelude     string
	// CorpusPaths, DictionaryPaths and OutputCorpusDir are the values of --corpus, --dict and --write-corpus.
	CorpusPaths, DictionaryPaths []string
	OutputCorpusDir              string
	// MaxLength is the value of --max-len, or zero.
	MaxLength uint
	// StoreDir is the value of --out.
	StoreDir string
	// Match is the value of -k.
	Match      string
	ShowsForks bool
	// HasUniformWeights turns off the weights of a package's harnesses, for their ablation.
	HasUniformWeights bool
	// ShownCount is the value of --show.
	ShownCount uint
	// The paths of the outputs. Each is empty unless it is asked for.
	JSONPath, JUnitPath, SARIFPath, HTMLPath, LCOVPath, ExportPath, CPUProfilePath string

	// Project is the one that the working directory is in.
	Project *project.Project
	// Warnings describe settings that have no effect.
	Warnings []string

	keep  string
	flags *pflag.FlagSet
	// environmentKeys lists the flags that CHEF_* has set.
	environmentKeys []string
	// configuredKeys lists those, and the flags that the files have set.
	configuredKeys []string
}

// Resolve finds the project, gives each flag that the command line left out its configured value, and validates them.
func (s *Settings) Resolve(flags *pflag.FlagSet) error {
	dir, err := os.Getwd()
	if err != nil {
		return fmt.Errorf("cannot find the working directory: %w", err)
	}
	s.flags, s.Project = flags, project.Find(dir)
	if !s.LoadsCode() {
		return nil
	}
	if err := s.applyLayers(); err != nil {
		return err
	}
	s.Options.KeepPaths = s.keep == keepPaths
	return s.validate()
}

// LoadsCode reports whether the command runs tests or programs.
func (s *Settings) LoadsCode() bool { return s.flags.Lookup("out") != nil }

// IsSearch reports whether the command explores.
func (s *Settings) IsSearch() bool { return s.flags.Lookup("time") != nil }

// IsSet reports whether a flag has a value from any source, and not its default.
func (s *Settings) IsSet(name string) bool {
	return s.IsOnCommandLine(name) || slices.Contains(s.configuredKeys, name)
}

// IsOnCommandLine reports whether the command line has a flag.
func (s *Settings) IsOnCommandLine(name string) bool { return s.flags.Changed(name) }

// FormatOverrides returns the arguments that give another command the same values of these flags. It leaves out what
// the project's files set, as that command reads them too.
func (s *Settings) FormatOverrides(names ...string) (args []string) {
	for _, name := range names {
		if s.IsOnCommandLine(name) || slices.Contains(s.environmentKeys, name) {
			for _, value := range GetFlagValues(s.flags.Lookup(name)) {
				args = append(args, "--"+name, value)
			}
		}
	}
	return args
}

func (s *Settings) validate() error {
	isSearch := s.IsSearch()
	switch {
	case isSearch && s.keep != keepCoverage && s.keep != keepPaths:
		return fmt.Errorf("--keep must be coverage or paths, got %q", s.keep)
	case isSearch && s.Options.Time <= 0:
		return errors.New("--time must be > 0; 'chef replay' runs the saved cases with no search")
	case s.TotalTime < 0 || s.TotalTime == 0 && s.IsOnCommandLine("total-time"):
		return errors.New("--total-time must be > 0")
	}
	if _, err := interp.Named(s.Engine); err != nil && s.Engine != "" {
		return err
	}
	for _, root := range s.ImportRoots {
		if !strings.Contains(root, "?") && !project.IsDir(root) {
			return fmt.Errorf("--path %s: no such directory", root)
		}
	}
	for _, module := range s.Stubs {
		if slices.Contains(strings.Split(module, "."), "") || strings.ContainsAny(module, ", \x00") {
			return fmt.Errorf("--stub takes the name of one module, got %q", module)
		}
	}
	return s.Options.Validate()
}
