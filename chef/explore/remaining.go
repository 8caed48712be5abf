package explore

import (
	"math"
	"slices"
)

// recordLength records that the input has the length of a sequence at an index.
func (e *Executor) recordLength(index int) {
	if position, found := slices.BinarySearch(e.lengthIndices, index); !found {
		e.lengthIndices = slices.Insert(e.lengthIndices, position, index)
	}
}

// getRemainingInput estimates how much of its input the path has not read. A comment of one character and one of ten
// may run the same bytecode, but the longer takes more branches, and leaves less for the next line.
func (e *Executor) getRemainingInput() int16 {
	const branchesPerElement = 3
	if !e.target.EstimatesRemainingInput {
		return 0
	}
	remaining := -e.branches
	for _, index := range e.lengthIndices {
		if index >= len(e.model) {
			break
		}
		remaining += branchesPerElement * int(min(e.model[index], math.MaxInt16))
	}
	return int16(min(max(remaining, math.MinInt16), math.MaxInt16))
}
