package rewrite

import (
	"slices"

	"github.com/chef-symex/chef/chef/wasm"
)

// callGraph holds the properties of each function, indexed by its original index.
type callGraph struct {
	// leaf is set for a function that calls no other function of the module.
	leaf []bool
	// throws is set for a function that a throw may unwind. It is nil if the module cannot throw.
	throws []bool
}

// scanCalls assumes that any indirect call may throw. It leaves invalid code for body.rewrite to report.
func (p *pass) scanCalls() callGraph {
	graph := callGraph{leaf: make([]bool, len(p.newIndices))}
	canThrow := slices.Contains(p.intrinsics, throw)
	callers := make([][]int, len(p.newIndices))
	var throwing []int
	for i, intrinsic := range p.intrinsics {
		if intrinsic == throw {
			throwing = append(throwing, i)
		}
	}

	var reader wasm.Reader
	var in wasm.Instr
	for i, f := range p.Funcs {
		index, leaf := len(p.FuncImports)+i, true
		reader.Reset(f.Body)
		for (leaf || canThrow) && reader.Next(&in) {
			if in.Op == wasm.CallIndirect {
				leaf, throwing = false, append(throwing, index)
			} else if in.Op == wasm.Call && in.A < uint64(len(callers)) {
				leaf = leaf && in.A < uint64(len(p.FuncImports)) && p.FuncImports[in.A].Name != "try"
				callers[in.A] = append(callers[in.A], index)
			}
		}
		graph.leaf[index] = leaf
	}
	if canThrow {
		graph.throws = findTransitiveCallers(throwing, callers)
	}
	return graph
}

// findTransitiveCallers marks the functions in worklist, and every function that calls one directly or indirectly.
func findTransitiveCallers(worklist []int, callers [][]int) []bool {
	isMarked := make([]bool, len(callers))
	for next := 0; next < len(worklist); next++ {
		if f := worklist[next]; !isMarked[f] {
			isMarked[f], worklist = true, append(worklist, callers[f]...)
		}
	}
	return isMarked
}
