package session

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/chef-symex/chef/chef"
	"github.com/chef-symex/chef/internal/project"
	"github.com/chef-symex/chef/internal/report"
	"github.com/chef-symex/chef/internal/text"
	"github.com/chef-symex/chef/interp"
	"github.com/chef-symex/chef/interp/image"
)

// Runtime is what a target runs on.
type Runtime struct {
	Engine string
	// Mismatch is set if the engine only stands in for the project's version of the interpreter.
	Mismatch report.VersionMismatch
}

// findNamedEngine returns the engine of the settings, if there is one and it runs this language.
func (s *Session) findNamedEngine(language string) (image.Recipe, bool) {
	recipe, err := interp.Named(s.settings.Engine)
	return recipe, err == nil && recipe.Language == language
}

// chooseRuntime returns the engine of the settings, or else the one for the version of the project that has file.
func (s *Session) chooseRuntime(ctx context.Context, language, file string) Runtime {
	if named, isNamed := s.findNamedEngine(language); isNamed {
		return s.getFixedRuntime(ctx, named, file)
	}
	defaultEngine, _ := interp.ChooseEngine(language, nil)
	requirement, err := s.findRequirement(ctx, defaultEngine, file)
	runtime := newRuntime(language, requirement)
	if err != nil && ctx.Err() == nil {
		s.printNoteOnce(fmt.Sprintf("%v\nThat is left out of the choice of engine, which is %s. --engine names another.", err, runtime.Engine))
	}
	return runtime
}

// getFixedRuntime returns the runtime of an engine that has been chosen already. The project's version applies only if it
// would choose the same engine: with any other, the user is testing for another version than the project's.
func (s *Session) getFixedRuntime(ctx context.Context, engine image.Recipe, file string) Runtime {
	if interp.GetLanguageVersion(engine) != "" {
		requirement, _ := s.findRequirement(ctx, engine, file)
		if runtime := newRuntime(engine.Language, requirement); runtime.Engine == engine.Name {
			return runtime
		}
	}
	return Runtime{Engine: engine.Name}
}

// chooseSavedRuntime returns the engine that last ran a test, unless --engine names another, or the project's version
// rules it out and no setting names an engine.
func (s *Session) chooseSavedRuntime(ctx context.Context, savedName, file string) Runtime {
	saved, err := interp.Named(savedName)
	if err != nil {
		return Runtime{Engine: savedName} // Loading reports it.
	}
	named, isNamed := s.findNamedEngine(saved.Language)
	if isNamed && s.settings.IsOnCommandLine("engine") {
		return s.getFixedRuntime(ctx, named, file)
	}
	savedVersion := interp.GetLanguageVersion(saved)
	if isNamed || savedVersion == "" {
		return s.getFixedRuntime(ctx, saved, file)
	}
	requirement, _ := s.findRequirement(ctx, saved, file)
	if len(requirement.Versions) == 0 || slices.Contains(requirement.Versions, savedVersion) {
		return Runtime{Engine: savedName}
	}
	runtime := newRuntime(saved.Language, requirement)
	if runtime.Engine != savedName {
		s.printNoteOnce(fmt.Sprintf("Cases that last ran on %s now run on %s, because of %s. --engine %[1]s overrides that.", savedName, runtime.Engine, requirement.Source))
	}
	return runtime
}

func newRuntime(language string, requirement project.Requirement) Runtime {
	engine, unmatchedVersion := interp.ChooseEngine(language, requirement.Versions)
	runtime := Runtime{Engine: engine.Name}
	if unmatchedVersion != "" {
		runtime.Mismatch = report.VersionMismatch{
			ProjectVersion: unmatchedVersion, ProjectVersionSource: requirement.Source, EngineVersion: interp.GetLanguageVersion(engine),
		}
	}
	return runtime
}

// findRequirement reads the project's version of an engine's language. That engine evaluates the files of LuaRocks.
func (s *Session) findRequirement(ctx context.Context, engine image.Recipe, file string) (project.Requirement, error) {
	if engine.Language == "python" {
		return s.project.FindPythonRequirement(file)
	}
	return s.project.FindLuaRequirement(file, func(path string) (project.LuaRocksFile, error) {
		return computeOnce(s.luaRocksFiles, [2]string{engine.Name, path}, func() (project.LuaRocksFile, error) {
			return s.evaluateLuaRocksFile(ctx, engine.Name, path)
		})
	})
}

func (s *Session) evaluateLuaRocksFile(ctx context.Context, engineName, path string) (project.LuaRocksFile, error) {
	source, err := text.ReadFile(path)
	if err != nil {
		return project.LuaRocksFile{}, err
	}
	engine, err := s.openEngine(ctx, engineName)
	if err != nil {
		return project.LuaRocksFile{}, err
	}
	file, err := engine.EvaluateLuaRocksFile(ctx, filepath.Base(path), source)
	return project.LuaRocksFile(file), err
}

// openEngine does not repeat a failed build for each file.
func (s *Session) openEngine(ctx context.Context, name string) (*chef.Engine, error) {
	return computeOnce(s.engines, name, func() (*chef.Engine, error) {
		return chef.Open(ctx, name, os.Stderr, s.settings.Options.GuestMemory())
	})
}

// memo caches the results of a function, errors included.
type memo[K comparable, V any] map[K]func() (V, error)

func computeOnce[K comparable, V any](cache memo[K, V], key K, compute func() (V, error)) (V, error) {
	if cache[key] == nil {
		cache[key] = sync.OnceValues(compute)
	}
	return cache[key]()
}

func (s *Session) printNoteOnce(note string) {
	if s.printedNotes[note] {
		return
	}
	s.printedNotes[note] = true
	for line := range strings.SplitSeq(note, "\n") {
		s.Console.PrintNote(line)
	}
}
