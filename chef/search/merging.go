package search

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/chef-symex/chef/chef/merge"
	"github.com/chef-symex/chef/chef/merge/qce"
)

// The modes of merging.
const (
	MergeOff     = "off"
	MergeStatic  = "static"
	MergeDynamic = "dynamic"
)

// MergeModes lists the modes, the default first.
var MergeModes = []string{MergeOff, MergeStatic, MergeDynamic}

// Merging says which paths become one state. The zero value merges none.
type Merging struct {
	// Merge is one of [MergeModes].
	Merge string
	// QCE merges only where query count estimation expects it to pay. Dynamic merging implies it.
	QCE bool
	// Alpha, Beta and Kappa replace the parameters of that estimate, unless they are zero.
	Alpha, Beta float64
	Kappa       int
}

// Merges reports whether merging is on.
func (m Merging) Merges() bool { return m.Merge != "" && m.Merge != MergeOff }

// NewHotVariableEstimator returns a new estimate for one worker, or nil if none was asked for.
func (m Merging) NewHotVariableEstimator() merge.HotVariableEstimator {
	if !m.QCE && m.Merge != MergeDynamic {
		return nil
	}
	d := qce.Defaults
	return qce.New(qce.Parameters{Alpha: cmp.Or(m.Alpha, d.Alpha), Beta: cmp.Or(m.Beta, d.Beta), Kappa: cmp.Or(m.Kappa, d.Kappa)})
}

func (m Merging) validate() error {
	const maxKappa = 1000
	switch {
	case m.Merge != "" && !slices.Contains(MergeModes, m.Merge):
		return fmt.Errorf("unknown mode of merging %q: the modes are %s", m.Merge, strings.Join(MergeModes, ", "))
	case m.QCE && !m.Merges():
		return errors.New("qce needs merge to be static or dynamic")
	case !(m.Alpha >= 0 && m.Beta >= 0 && m.Beta <= 1) || m.Kappa < 0 || m.Kappa > maxKappa:
		return fmt.Errorf("alpha must not be negative, beta must be from 0 to 1, and kappa from 0 to %d", maxKappa)
	}
	return nil
}
