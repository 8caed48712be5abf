package project

import (
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/chef-symex/chef/interp"
)

// luaVersions are those that LuaRocks knows, in ascending order.
var luaVersions = []string{"5.1", "5.2", "5.3", "5.4", "5.5"}

// LuaRocksFile has the fields of chef.LuaRocksFile.
type LuaRocksFile struct {
	Dependencies          []string
	Interpreter, Returned string
}

// LuaRocksEvaluator runs the rockspec or the settings file at a path, in a sandbox.
type LuaRocksEvaluator func(path string) (LuaRocksFile, error)

// FindLuaRequirement reads the version of Lua for a target, as [Project.ListRoots] takes it: from the project's LuaRocks
// settings, narrowed by its rockspecs. An error names each file that could not be used, or that contradicts the result.
func (p *Project) FindLuaRequirement(target string, evaluate LuaRocksEvaluator) (Requirement, error) {
	_, projectDirs := p.locateTarget(target)
	for _, dir := range projectDirs {
		reader := luaVersionReader{project: p, dir: dir, evaluate: evaluate}
		reader.readSettings()
		for _, path := range findRockspecs(dir) {
			reader.readRockspec(path)
		}
		if len(reader.requirement.Versions) > 0 || reader.err != nil {
			return reader.requirement, reader.err
		}
	}
	return Requirement{}, nil
}

// luaVersionReader combines what the files of one project's directory require.
type luaVersionReader struct {
	project     *Project
	dir         string
	evaluate    LuaRocksEvaluator
	requirement Requirement
	err         error
}

func (r *luaVersionReader) addError(path string, err error) {
	r.err = errors.Join(r.err, r.project.newFileError(path, err))
}

// narrow intersects the requirement with the versions that a file allows. LuaJIT is a special case of Lua 5.1.
func (r *luaVersionReader) narrow(path string, allowed []string) {
	current := r.requirement.Versions
	if current == nil {
		r.requirement = Requirement{allowed, r.project.FormatPath(path)}
		return
	}
	both := slices.DeleteFunc(slices.Clone(current), func(version string) bool {
		return !slices.Contains(allowed, version) && (version != interp.LuaJIT || !slices.Contains(allowed, "5.1"))
	})
	if slices.Contains(allowed, interp.LuaJIT) && slices.Contains(current, "5.1") {
		both = []string{interp.LuaJIT}
	}
	switch {
	case len(both) == 0:
		r.addError(path, fmt.Errorf("it needs %s, but %s has %s", strings.Join(allowed, " or "), r.requirement.Source, strings.Join(current, " or ")))
	case !slices.Equal(both, current):
		r.requirement = Requirement{both, r.project.FormatPath(path)}
	}
}

// readSettings follows LuaRocks: default-lua-version.lua decides, and else the latest config-VERSION.lua. With neither,
// the project may use any version that it has installed rocks for.
func (r *luaVersionReader) readSettings() {
	r.readDefaultVersion()
	for _, version := range slices.Backward(luaVersions) {
		if r.requirement.Versions == nil && exists(r.getConfigPath(version)) {
			r.narrow(r.getConfigPath(version), []string{version})
		}
	}
	if r.requirement.Versions == nil {
		r.readInstalledVersions()
	}
	if slices.Equal(r.requirement.Versions, []string{"5.1"}) {
		r.readInterpreter()
	}
}

func (r *luaVersionReader) getConfigPath(version string) string {
	return filepath.Join(r.dir, ".luarocks", "config-"+version+".lua")
}

// evaluateIfExists records an error. It reports whether the file exists and could be evaluated.
func (r *luaVersionReader) evaluateIfExists(path string) (LuaRocksFile, bool) {
	if !exists(path) {
		return LuaRocksFile{}, false
	}
	file, err := r.evaluate(path)
	if err != nil {
		r.addError(path, err)
	}
	return file, err == nil
}

func (r *luaVersionReader) readDefaultVersion() {
	path := filepath.Join(r.dir, ".luarocks", "default-lua-version.lua")
	file, ok := r.evaluateIfExists(path)
	switch {
	case ok && slices.Contains(luaVersions, file.Returned):
		r.narrow(path, []string{file.Returned})
	case ok:
		r.addError(path, fmt.Errorf("it must return one of %q, got %q", luaVersions, file.Returned))
	}
}

func (r *luaVersionReader) readInstalledVersions() {
	tree := filepath.Join(r.dir, "lua_modules")
	var installed []string
	for _, version := range luaVersions {
		if IsDir(filepath.Join(tree, "share", "lua", version)) || IsDir(filepath.Join(tree, "lib", "luarocks", "rocks-"+version)) {
			installed = append(installed, version)
		}
	}
	if installed != nil {
		r.narrow(tree, installed)
	}
}

// readInterpreter detects LuaJIT, which LuaRocks configures as Lua 5.1.
func (r *luaVersionReader) readInterpreter() {
	path := r.getConfigPath("5.1")
	file, _ := r.evaluateIfExists(path)
	executable := file.Interpreter[strings.LastIndexAny(file.Interpreter, `/\`)+1:]
	if strings.HasPrefix(strings.ToLower(executable), interp.LuaJIT) {
		r.narrow(path, []string{interp.LuaJIT})
	}
}

func (r *luaVersionReader) readRockspec(path string) {
	file, _ := r.evaluateIfExists(path)
	for _, dependency := range file.Dependencies {
		allowed, err := listLuaVersions(dependency)
		if err != nil {
			r.addError(path, err)
		} else if allowed != nil {
			r.narrow(path, allowed)
		}
	}
}

// rockspecName has the name of a rock, and its version with the revision.
var rockspecName = regexp.MustCompile(`^(.*)-([^-]+-\d+)\.rockspec$`)

// findRockspecs returns the latest rockspec of each rock, from the directories in which LuaRocks looks for them.
func findRockspecs(projectDir string) []string {
	latestPaths, latestVersions := map[string]string{}, map[string]rockVersion{}
	for _, pattern := range []string{"rockspec/*.rockspec", "rockspecs/*.rockspec", "*.rockspec"} {
		for _, path := range glob(projectDir, pattern) {
			name, version := path, rockVersion{}
			if match := rockspecName.FindStringSubmatch(filepath.Base(path)); match != nil {
				name, version = match[1], parseRockVersion(match[2])
			}
			isHidden := strings.HasPrefix(filepath.Base(path), ".")
			if IsFile(path) && !isHidden && (latestPaths[name] == "" || version.compare(latestVersions[name]) > 0) {
				latestPaths[name], latestVersions[name] = path, version
			}
		}
	}
	return slices.Sorted(maps.Values(latestPaths))
}
