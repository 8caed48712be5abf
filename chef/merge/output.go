package merge

import (
	"slices"

	"github.com/chef-symex/chef/chef/expr"
	"github.com/chef-symex/chef/chef/host"
	"github.com/chef-symex/chef/chef/input"
)

// output is what a state wrote before its host's streams were last emptied. Merged states have written texts of
// different lengths, so it is a graph: each node is a choice between two outputs, or adds to one. Nil is no output.
type output struct {
	before *output
	// selector, if set, is the condition for before, as against otherwise.
	selector       expr.ID
	otherwise      *output
	stdout, stderr host.Data
}

func (o *output) appendStreams(h *host.State) *output {
	stdout, stderr := h.Stdout(), h.Stderr()
	if len(stdout.Bytes)+len(stderr.Bytes) == 0 {
		return o
	}
	return &output{before: o, stdout: stdout, stderr: stderr}
}

// GetOutput returns what the ended state s wrote to stdout and stderr for in, which it must contain.
func (e *Explorer) GetOutput(s *State, in input.Input) (stdout, stderr []byte) {
	e.Pool.SetModel(in)
	var pieces []*output
	for o := s.output; o != nil; {
		if o.selector != 0 && e.Pool.Eval(o.selector) == 0 {
			o = o.otherwise
		} else {
			pieces, o = append(pieces, o), o.before
		}
	}
	for _, o := range slices.Backward(pieces) {
		stdout, stderr = append(stdout, e.Machine.Evaluate(o.stdout)...), append(stderr, e.Machine.Evaluate(o.stderr)...)
	}
	return stdout[:min(len(stdout), host.MaxOutput)], stderr[:min(len(stderr), host.MaxOutput)]
}
