package qce

import (
	"github.com/chef-symex/chef/chef/internal/bitset"
	"github.com/chef-symex/chef/chef/merge"
	"github.com/chef-symex/chef/chef/vm"
)

// function numbers the variables of a function: its slots, and then its cells.
type function struct {
	*vm.Flow
	// cells holds the fixed shadow stack locations that it reads or writes after its prologue.
	cells       []merge.Variable
	prologue    int
	cellAt      map[int]int // the variable that an instruction accesses
	loopFactors []float64
	// loopEnds holds, by pc, the back edge of the outermost enclosing loop, or zero.
	loopEnds []int
}

func (e *Estimator) getFunction(address vm.Address) *function {
	if e.functions[address] == nil {
		e.functions[address] = e.analyze(e.machine.GetFlow(address))
	}
	return e.functions[address]
}

func (e *Estimator) analyze(flow *vm.Flow) *function {
	f := &function{Flow: flow, cellAt: map[int]int{}}
	f.findCells()
	e.computeLoopFactors(f)
	return f
}

func (f *function) getVariable(index int) merge.Variable {
	if index >= f.Slots {
		return f.cells[index-f.Slots]
	}
	return merge.Variable{Slot: index}
}

// findCells looks for accesses through a slot that is written once, from the stack pointer, before any branch or call.
func (f *function) findCells() {
	writes, pointers := map[int]int{}, map[int]bool{}
	for _, in := range f.Code {
		writes[in.Write]++
	}
	for pc, in := range f.Code {
		if in.Kind == vm.Calls || len(in.Next) != 1 || in.Next[0] != pc+1 {
			break
		}
		pointers[in.Write] = in.Kind == vm.ReadsPointer || in.Kind == vm.Computes && len(in.Reads) > 0 && pointers[in.Reads[0]]
		if pointers[in.Write] && writes[in.Write] == 1 {
			f.prologue = pc + 1
		}
	}
	indices := map[merge.Variable]int{}
	for pc, in := range f.Code {
		if pc < f.prologue || in.Size == 0 || !pointers[in.Reads[0]] || writes[in.Reads[0]] != 1 {
			continue
		}
		cell := merge.Variable{Slot: in.Reads[0], Offset: in.Offset, Size: in.Size}
		if indices[cell] == 0 {
			indices[cell], f.cells = f.Slots+len(f.cells), append(f.cells, cell)
		}
		f.cellAt[pc] = indices[cell]
	}
}

// isQuery reports whether the instruction at pc needs the solver if its first operand, or either operand of a branch,
// is symbolic.
func (f *function) isQuery(pc int) bool {
	in := &f.Code[pc]
	return in.Kind == vm.Branches || in.Size != 0 && f.cellAt[pc] == 0
}

// propagateDependence finds the variables that depend on the one at index from p on, and sums the weights of the
// queries that they reach.
func (e *Estimator) propagateDependence(f *function, p location, index int, weights []float64) variableCount {
	size := f.Slots + len(f.cells)
	before, after := bitset.NewTable(len(f.Code), size), bitset.New(size)
	before.At(p.getStart()).Put(index, true)
	pending := bitset.New(len(f.Code))
	pending.Put(p.getStart(), true)
	added, result := make([]float64, len(f.Code)), variableCount{Variable: f.getVariable(index), firstAddressUse: noAddressUse}
	for pc := p.getStart(); pc < len(f.Code); pc++ {
		if !pending.Has(pc) {
			continue
		}
		pending.Put(pc, false)
		copy(after, before.At(pc))
		var isAddress bool
		added[pc], isAddress = e.applyInstruction(f, p, pc, after)
		if isAddress {
			result.firstAddressUse = min(result.firstAddressUse, pc)
		}
		in := &f.Code[pc]
		result.reachesResult = result.reachesResult || in.Kind == vm.Returns && len(in.Reads) > 0 && after.Has(in.Reads[0])
		for _, next := range in.Next {
			if before.At(next).Union(after) {
				pending.Put(next, true)
				pc = min(pc, next-1)
			}
		}
	}
	for pc, count := range added {
		result.added = min(result.added+count*weights[pc], maxCount)
	}
	return result
}

// applyInstruction updates dependent for the instruction at pc. It returns the queries that it adds, and whether an
// address in it or its callee is dependent.
func (e *Estimator) applyInstruction(f *function, p location, pc int, dependent bitset.Set) (added float64, isAddress bool) {
	in, depends := &f.Code[pc], false
	for _, slot := range in.Reads {
		depends = depends || dependent.Has(slot)
	}
	cell := 0
	if in.Size != 0 {
		cell = f.cellAt[pc]
	}
	callee, known := p.getCallee(in)
	switch {
	case cell != 0 && in.Kind == vm.Loads:
		depends = dependent.Has(cell)
	case cell != 0:
		dependent.Put(cell, dependent.Has(in.Reads[1]))
	case in.Size != 0 && dependent.Has(in.Reads[0]):
		added, isAddress = 1, true
	case in.Kind == vm.Branches && depends:
		added = 1
	case known && depends:
		// The parameters are the callee's first slots.
		counts := e.getVariableCounts(callee)
		depends = false
		for _, v := range counts.variables {
			if v.Slot < len(in.Reads) && dependent.Has(in.Reads[v.Slot]) {
				added, depends = min(added+v.added, counts.total), depends || v.reachesResult
				isAddress = isAddress || v.firstAddressUse != noAddressUse
			}
		}
	case in.Kind == vm.Calls && depends: // the host concretizes, and an unknown function may branch
		added = 1
	}
	if in.Write >= 0 {
		dependent.Put(in.Write, depends)
	}
	return added, isAddress
}
