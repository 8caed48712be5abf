// Package sample is the output format of the command searcher.
package sample

import "github.com/chef-symex/chef/chef/result"

// Sample is the state of a search at one point.
type Sample struct {
	result.Progress
	// CostSeconds is the cost so far, in nominal seconds.
	CostSeconds float64
	// NewFindings holds those since the previous sample.
	NewFindings []result.Finding
	// Digest is set in the last sample. It is a hash of the result's counts, cases and findings.
	Digest string
}
