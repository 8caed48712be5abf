package project

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/chef-symex/chef/interp"
)

// This file has LuaRocks' rules for versions and dependencies.

// rockVersion is a version such as 1.2-1 or scm-3. A revision of 0 means none.
type rockVersion struct {
	release  release
	revision int
}

func (v rockVersion) compare(other rockVersion) int {
	return cmp.Or(v.release.compare(other.release), cmp.Compare(v.revision, other.revision))
}

var (
	rockRevision = regexp.MustCompile(`^(.*)-(\d+)$`)
	rockToken    = regexp.MustCompile(`\d+|[A-Za-z]+`)
	// wordValues put development versions above all numbered ones, and pre-releases below their release.
	wordValues = map[string]float64{"dev": 3e8, "scm": 2e8, "cvs": 1e8, "rc": -1, "pre": -2, "beta": -3, "alpha": -4}
)

func parseRockVersion(version string) (parsed rockVersion) {
	if match := rockRevision.FindStringSubmatch(version); match != nil {
		version = match[1]
		parsed.revision, _ = strconv.Atoi(match[2]) // It has only digits, and saturates.
	}
	for _, token := range rockToken.FindAllString(version, -1) {
		value, err := strconv.ParseFloat(token, 64)
		if err != nil || token[0] > '9' { // any other word is ordered by its first letter, between 0 and 1
			value = cmp.Or(wordValues[token], float64(token[0])/256)
		}
		parsed.release = append(parsed.release, value)
	}
	return parsed
}

var (
	rockDependency = regexp.MustCompile(`(?s)^\s*(?:[\w.-]*/)?([A-Za-z0-9][\w.-]*)\s*(.*)$`)
	rockClause     = regexp.MustCompile(`^@?([<>=~!]*)\s*([\w.-]+)[\s,]*`)
)

// listLuaVersions returns the versions that a dependency on lua or on luajit allows, and nil for any other dependency.
func listLuaVersions(dependency string) ([]string, error) {
	match := rockDependency.FindStringSubmatch(dependency)
	switch {
	case match != nil && strings.EqualFold(match[1], interp.LuaJIT):
		return []string{interp.LuaJIT}, nil
	case match == nil || !strings.EqualFold(match[1], "lua"):
		return nil, nil
	}
	constraints, isValid := parseRockConstraints(match[2])
	if !isValid {
		return nil, fmt.Errorf("invalid dependency %q", dependency)
	}
	versions := slices.DeleteFunc(slices.Clone(luaVersions), func(version string) bool {
		return !satisfiesAll(parseRockVersion(version).release, constraints)
	})
	if len(versions) == 0 {
		return nil, fmt.Errorf("none of the versions %s satisfies %q", strings.Join(luaVersions, ", "), dependency)
	}
	return versions, nil
}

func parseRockConstraints(clauses string) (constraints []constraint, isValid bool) {
	for clauses != "" {
		match := rockClause.FindStringSubmatch(clauses)
		if match == nil {
			return nil, false
		}
		c := newRockConstraint(match[1], parseRockVersion(match[2]).release)
		if c == nil {
			return nil, false
		}
		constraints = append(constraints, c)
		clauses = clauses[len(match[0]):]
	}
	return constraints, true
}

// newRockConstraint returns nil for an unknown operator. Equality does not pad with zeros: 5.1 is not 5.1.0.
func newRockConstraint(operator string, bound release) constraint {
	switch operator {
	case "", "=", "==":
		return func(r release) bool { return slices.Equal(r, bound) }
	case "~=", "!=":
		return func(r release) bool { return !slices.Equal(r, bound) }
	case "~>":
		return func(r release) bool { return r.hasPrefix(bound) }
	}
	return newOrderConstraint(operator, bound)
}
