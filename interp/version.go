package interp

import (
	"fmt"
	"regexp"
	"slices"

	"github.com/chef-symex/chef/interp/image"
	"github.com/chef-symex/chef/interp/lua/luajit"
)

// LuaJIT stands for LuaJIT among the versions of Lua.
const LuaJIT = "luajit"

var referenceUpstream = regexp.MustCompile(`^(?:CPython|PUC Lua) (\d+\.\d+)`)

// GetLanguageVersion returns the MAJOR.MINOR of an engine that is its language's reference implementation, or
// [LuaJIT]. For any other it returns "", and a project's version never chooses that engine.
func GetLanguageVersion(engine image.Recipe) string {
	if engine.Name == luajit.Name {
		return LuaJIT
	}
	if match := referenceUpstream.FindStringSubmatch(engine.Upstream); match != nil {
		return match[1]
	}
	return ""
}

// ChooseEngine returns the engine for a project that runs on these versions of a language, or on any if there are none.
// It prefers the default engine. If no engine matches, unmatchedVersion is the one nearest to the engine that it returns.
func ChooseEngine(language string, versions []string) (chosen image.Recipe, unmatchedVersion string) {
	engines := slices.DeleteFunc(Engines(), func(engine image.Recipe) bool { return engine.Language != language })
	defaultEngine := engines[slices.IndexFunc(engines, func(engine image.Recipe) bool { return engine.Default })]
	if len(versions) == 0 {
		return defaultEngine, ""
	}
	for _, engine := range append([]image.Recipe{defaultEngine}, engines...) {
		if slices.Contains(versions, GetLanguageVersion(engine)) {
			return engine, ""
		}
	}
	return defaultEngine, findNearestVersion(versions, GetLanguageVersion(defaultEngine))
}

// findNearestVersion prefers the later of two versions at the same distance from target.
func findNearestVersion(versions []string, target string) string {
	getDistance := func(version string) int {
		offset := getOrdinal(version) - getOrdinal(target)
		return max(2*offset-1, -2*offset)
	}
	return slices.MinFunc(versions, func(a, b string) int { return getDistance(a) - getDistance(b) })
}

func getOrdinal(version string) int {
	const minorsPerMajor = 1000
	var major, minor int
	_, _ = fmt.Sscanf(version, "%d.%d", &major, &minor) // A part that is missing counts as zero.
	return major*minorsPerMajor + minor
}
