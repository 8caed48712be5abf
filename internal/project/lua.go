package project

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/chef-symex/chef/interp"
	"github.com/chef-symex/chef/interp/image"
)

// listRockVersions returns the versions of Lua whose installed rocks an engine uses: the project's, and then its own.
func listRockVersions(engine image.Recipe, projectVersion string) []string {
	engineVersion := interp.GetLanguageVersion(engine)
	if !slices.Contains(luaVersions, engineVersion) { // GopherLua and LuaJIT implement 5.1.
		engineVersion = "5.1"
	}
	if slices.Contains(luaVersions, projectVersion) {
		return []string{projectVersion, engineVersion}
	}
	return []string{engineVersion}
}

// listModuleDirs returns the directories of modules in some LuaRocks trees.
func listModuleDirs(versions []string, trees ...string) (dirs []string) {
	for _, version := range versions {
		for _, tree := range trees {
			dirs = append(dirs, filepath.Join(tree, "share", "lua", version))
		}
	}
	return dirs
}

// getLuaPath returns LUA_PATH, or the variable that overrides it for one of the versions.
func getLuaPath(versions []string) string {
	for _, version := range versions {
		if path := os.Getenv("LUA_PATH_" + strings.ReplaceAll(version, ".", "_")); path != "" && version != "5.1" {
			return path
		}
	}
	return os.Getenv("LUA_PATH")
}

// FindBustedSettings returns the nearest .busted above a file, within its project, or "" if there is none.
func (p *Project) FindBustedSettings(file string) string {
	for dir := filepath.Dir(file); ; dir = filepath.Dir(dir) {
		if path := filepath.Join(dir, ".busted"); IsFile(path) {
			return path
		}
		if dir == Find(dir).Root && !IsWithin(p.Root, filepath.Dir(dir)) || dir == filepath.Dir(dir) {
			return ""
		}
	}
}

// listLuaRoots lists where Lua code imports from: the working directory, the projects' own code and rocks, LUA_PATH,
// and the rocks of the user and the system.
func listLuaRoots(versions []string, workingDir string, projectDirs []string) []string {
	roots := []string{workingDir}
	for _, dir := range projectDirs {
		roots = append(roots, dir, filepath.Join(dir, "src"), filepath.Join(dir, "lua"), filepath.Join(dir, "lib"))
		roots = append(roots, listModuleDirs(versions, filepath.Join(dir, "lua_modules"), filepath.Join(dir, ".luarocks"), filepath.Join(dir, ".rocks"))...)
	}
	sharedTrees := []string{"/usr/local", "/opt/homebrew", "/usr"}
	if home, err := os.UserHomeDir(); err == nil {
		sharedTrees = slices.Insert(sharedTrees, 0, filepath.Join(home, ".luarocks"))
	}
	installed := listModuleDirs(versions, sharedTrees...)
	// As in Lua, ";;" stands for the default path.
	before, after, hasDefault := strings.Cut(cmp.Or(getLuaPath(versions), ";;"), ";;")
	if !hasDefault {
		installed = nil
	}
	return slices.Concat(roots, splitTemplates(before), installed, splitTemplates(after))
}

func splitTemplates(path string) []string {
	return slices.DeleteFunc(strings.Split(path, ";"), func(template string) bool { return !strings.Contains(template, "?") })
}
