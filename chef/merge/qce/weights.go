package qce

import "github.com/chef-symex/chef/chef/vm"

// maxCount keeps sums and products of counts finite.
const maxCount = 1e150

// computeWeights returns how often the recurrence counts each instruction, from start to the function's return.
func (e *Estimator) computeWeights(f *function, start int) []float64 {
	weights := make([]float64, len(f.Code))
	if start >= len(f.Code) {
		return weights
	}
	flow := make([]float64, len(f.Code))
	flow[start] = 1
	// What repeats a loop around start passes through all of it, so the pass goes back to each such loop in turn.
	for from := start; from >= 0; {
		from = e.propagateFlow(f, flow, weights, from, len(f.Code))
	}
	return weights
}

// propagateFlow propagates flow through the instructions in [from, to), and adds it to weights. Each loop that it
// enters counts all its iterations at once. It stops at a back edge to before from and returns that loop's header, or
// else -1.
func (e *Estimator) propagateFlow(f *function, flow, weights []float64, from, to int) int {
	for pc := from; pc < to; pc++ {
		amount := flow[pc]
		if amount == 0 {
			continue
		}
		flow[pc], amount = 0, min(amount*f.loopFactors[pc], maxCount)
		if weights != nil {
			weights[pc] = min(weights[pc]+amount, maxCount)
		}
		in := &f.Code[pc]
		if in.Kind == vm.Branches {
			amount *= e.Beta
		}
		for _, next := range in.Next {
			if next > pc {
				flow[next] += amount
			} else if next < from {
				flow[next] += amount
				return next
			}
		}
	}
	return -1
}

// computeLoopFactors sets loopEnds, and the factor of each loop header: if an iteration passes the flow g to the next,
// that is 1 + g + ... for Kappa iterations. A loop has one back edge, at its end, so inner loops come first.
func (e *Estimator) computeLoopFactors(f *function) {
	f.loopFactors, f.loopEnds = make([]float64, len(f.Code)), make([]int, len(f.Code))
	for pc := range f.loopFactors {
		f.loopFactors[pc] = 1
	}
	flow := make([]float64, len(f.Code))
	for end, in := range f.Code {
		if len(in.Next) != 1 || in.Next[0] > end {
			continue
		}
		start := in.Next[0]
		for pc := start; pc <= end; pc++ {
			f.loopEnds[pc] = end
		}
		clear(flow[start : end+1])
		flow[start] = 1
		e.propagateFlow(f, flow, nil, start, end)
		factor := 0.0
		for range e.Kappa {
			factor = min(1+factor*flow[end], maxCount)
		}
		f.loopFactors[start] = min(f.loopFactors[start]*factor, maxCount)
	}
}
