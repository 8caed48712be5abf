package project

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
)

// Requirement is the set of interpreter versions that a project runs on.
type Requirement struct {
	// Versions holds each as MAJOR.MINOR, or as [interp.LuaJIT]. It is empty if the project does not say.
	Versions []string
	// Source is the path of the file that says so, as the user would type it.
	Source string
}

// release is the components of a version. One that is left out counts as zero.
type release []float64

func (r release) getComponent(index int) float64 {
	if index < len(r) {
		return r[index]
	}
	return 0
}

func (r release) compare(other release) int {
	for i := range max(len(r), len(other)) {
		if order := cmp.Compare(r.getComponent(i), other.getComponent(i)); order != 0 {
			return order
		}
	}
	return 0
}

func (r release) hasPrefix(prefix release) bool {
	for i, component := range prefix {
		if r.getComponent(i) != component {
			return false
		}
	}
	return true
}

// constraint reports whether a release is allowed.
type constraint func(release) bool

// newOrderConstraint returns the constraint of <, <=, > or >=, or nil for any other operator.
func newOrderConstraint(operator string, bound release) constraint {
	allowedOrders, exists := map[string][]int{"<": {-1}, "<=": {-1, 0}, ">": {1}, ">=": {0, 1}}[operator]
	if !exists {
		return nil
	}
	return func(r release) bool { return slices.Contains(allowedOrders, r.compare(bound)) }
}

func satisfiesAll(r release, constraints []constraint) bool {
	return !slices.ContainsFunc(constraints, func(isAllowed constraint) bool { return !isAllowed(r) })
}

// newFileError makes an error start with the path of its file. One that starts with the base name keeps its line number.
func (p *Project) newFileError(path string, err error) error {
	shownPath := p.FormatPath(path)
	if position, hasName := strings.CutPrefix(err.Error(), filepath.Base(path)+":"); hasName {
		return fmt.Errorf("%s:%s", shownPath, position)
	}
	return fmt.Errorf("%s: %w", shownPath, err)
}
