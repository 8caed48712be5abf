// Package qce is query count estimation (Kuznetsov, Kinder, Bucur and Candea, PLDI 2012). It predicts whether a
// merge saves more queries than it adds.
//
// Qt is the number of queries to come from an instruction, and Qadd the number that a variable would add if it became
// symbolicValue there. Both follow one recurrence: at a branch, q = β·q(next) + β·q(target) + c. For Qt c is 1, and for
// Qadd it is 1 if the condition depends on the variable. An access at a computed address counts c too.
//
// The recurrence is linear. So each instruction has a weight, which is how often its c is counted (weights.go), and
// a count is the sum of the weights of the queries that depend on the variable (dependence.go).
package qce

import (
	"math"

	"github.com/chef-symex/chef/chef/merge"
	"github.com/chef-symex/chef/chef/vm"
)

// Parameters configure the estimate.
type Parameters struct {
	// A variable is hot if its Qadd is above Alpha·Qt.
	Alpha float64
	// Beta is the probability that a side of a branch is feasible.
	Beta float64
	// Kappa is the assumed iteration count of a loop.
	Kappa int
}

// Defaults holds the parameters that docs/merging.md gives the reasons for.
var Defaults = Parameters{Alpha: 1e-12, Beta: 0.5, Kappa: 10}

const (
	// callDepth is how far a count follows calls. A fixed depth ends recursion, in whatever order functions are met.
	callDepth = 3
	// maxCodeLength is the instruction count above which each variable of a function is assumed to reach every query,
	// as in an interpreter's main loop.
	maxCodeLength = 10_000
)

// Estimator is a [merge.HotVariableEstimator] for one machine.
type Estimator struct {
	Parameters
	machine   *vm.Machine
	functions map[vm.Address]*function
	estimates map[location]*estimate
}

// location is an instruction, and the call depth to count from it. If isCall is set, the count starts after its call
// returns.
type location struct {
	function vm.Address
	pc       int
	isCall   bool
	depth    int
}

// estimate holds the counts from a location to the return of its function.
type estimate struct {
	total float64
	// variables is sorted, and holds those that are live. At a call, result is what it returns.
	variables    []variableCount
	result       variableCount
	hasVariables bool
}

// variableCount is the Qadd of a variable, and whether the function's result depends on it.
type variableCount struct {
	merge.Variable
	added         float64
	reachesResult bool
	// firstAddressUse is the lowest pc of an access or a call with an address that depends on the variable, or else
	// noAddressUse.
	firstAddressUse int
}

const noAddressUse = math.MaxInt

// New returns an estimator.
func New(p Parameters) *Estimator {
	return &Estimator{Parameters: p, functions: map[vm.Address]*function{}, estimates: map[location]*estimate{}}
}

// Visit implements merge.HotVariableEstimator. The counts add up along the stack.
func (e *Estimator) Visit(m *vm.Machine, frames []vm.Frame, visit func(vm.Frame, merge.Variable, merge.Class)) {
	e.machine = m
	estimates, total := make([]*estimate, 0, 32), 0.0
	for i, f := range frames {
		estimates = append(estimates, e.getVariableCounts(location{f.Function, f.PC, i < len(frames)-1, callDepth}))
		total += estimates[i].total
	}
	loopFrame, loopEnd := e.findOutermostLoop(frames)
	// These describe the use of a frame's result by its callers.
	resultCount, isResultAddress := 0.0, false
	for i, f := range frames {
		getUse := func(v variableCount) (added float64, isAddress bool) {
			// An access counts if it may run before the outermost loop ends.
			isAddress = i > loopFrame && v.firstAddressUse != noAddressUse || i == loopFrame && v.firstAddressUse <= loopEnd
			if v.reachesResult {
				return v.added + resultCount, isAddress || isResultAddress
			}
			return v.added, isAddress
		}
		for _, v := range estimates[i].variables {
			switch added, isAddress := getUse(v); {
			case added <= e.Alpha*total:
				visit(f, v.Variable, merge.Cold)
			case isAddress:
				visit(f, v.Variable, merge.HotAddress)
			default:
				visit(f, v.Variable, merge.Hot)
			}
		}
		resultCount, isResultAddress = getUse(estimates[i].result)
	}
}

// findOutermostLoop returns the index of the outermost frame that is in a loop and the pc of that loop's back edge. The
// index is -1 if there is none.
func (e *Estimator) findOutermostLoop(frames []vm.Frame) (frameIndex, loopEnd int) {
	for i, f := range frames {
		if end := e.getFunction(f.Function).loopEnds[f.PC]; end != 0 {
			return i, end
		}
	}
	return -1, 0
}

// getEstimate returns the counts of p, in which only total is certain to be set.
func (e *Estimator) getEstimate(p location) *estimate {
	if cached := e.estimates[p]; cached != nil {
		return cached
	}
	f, counts := e.getFunction(p.function), &estimate{}
	for pc, weight := range e.computeWeights(f, p.getStart()) {
		if in := &f.Code[pc]; weight == 0 {
			continue
		} else if f.isQuery(pc) {
			counts.total += weight
		} else if callee, ok := p.getCallee(in); ok {
			counts.total += weight * e.getEstimate(callee).total
		}
	}
	counts.total, e.estimates[p] = min(counts.total, maxCount), counts
	return counts
}

// getVariableCounts returns the counts of p, with those of its variables.
func (e *Estimator) getVariableCounts(p location) *estimate {
	counts, f := e.getEstimate(p), e.getFunction(p.function)
	if counts.hasVariables || len(f.Code) == 0 {
		return counts
	}
	counts.hasVariables = true
	weights := e.computeWeights(f, p.getStart())
	countVariable := func(index int) variableCount {
		if len(f.Code) > maxCodeLength {
			return variableCount{f.getVariable(index), counts.total, true, 0}
		}
		return e.propagateDependence(f, p, index, weights)
	}
	for slot := range f.IterateLiveSlots(p.pc, p.isCall) {
		counts.variables = append(counts.variables, countVariable(slot))
	}
	for i := range f.cells {
		if p.pc >= f.prologue {
			counts.variables = append(counts.variables, countVariable(f.Slots+i))
		}
	}
	if p.isCall {
		counts.result = countVariable(f.Code[p.pc].Write)
	}
	return counts
}

func (p location) getStart() int {
	if p.isCall {
		return p.pc + 1
	}
	return p.pc
}

// getCallee returns the entry of the function that an instruction calls, if that is known and within the depth.
func (p location) getCallee(in *vm.Instruction) (location, bool) {
	return location{function: in.Callee, depth: p.depth - 1}, in.Callee != 0 && p.depth > 0
}
