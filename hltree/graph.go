package hltree

import "slices"

// Edge is one instruction following another.
type Edge struct{ From, To PC }

// Hash returns a hash of the edge.
func (e Edge) Hash() uint64 { return Mix(Mix(0, uint64(e.From)), uint64(e.To)) }

// isLocal reports whether the edge stays in one function, whose instructions have adjacent program counters.
func (e Edge) isLocal() bool {
	const functionSize = 1 << 16 << 8
	return e.To-e.From < functionSize || e.From-e.To < functionSize
}

// Filter extracts the unseen edges from logs. The zero value has seen none.
type Filter struct{ seen set }

// Append adds to edges the new ones of a log that follows the instruction from.
func (f *Filter) Append(edges []Edge, from PC, log []uint64) []Edge {
	for _, to := range log {
		if e := (Edge{from, PC(to)}); f.seen.add(e.Hash()) {
			edges = append(edges, e)
		}
		from = PC(to)
	}
	return edges
}

// Forget marks edges as unseen.
func (f *Filter) Forget(edges []Edge) {
	for _, e := range edges {
		f.seen.remove(e.Hash())
	}
}

// Graph is the control-flow graph of the instructions that have run. The zero value is empty.
type Graph struct {
	index        map[PC]int32
	instructions []instruction
	edgeCount    int
}

type instruction struct {
	pc             PC
	predecessors   []int32
	successorCount int // its successors in the same function
}

func (g *Graph) intern(pc PC) int32 {
	i, ok := g.index[pc]
	if !ok {
		if g.index == nil {
			g.index = map[PC]int32{}
		}
		i = int32(len(g.instructions))
		g.index[pc], g.instructions = i, append(g.instructions, instruction{pc: pc})
	}
	return i
}

// Add records edges, and returns how many are new.
func (g *Graph) Add(edges []Edge) int {
	before := g.edgeCount
	for _, e := range edges {
		from, to := g.intern(e.From), g.intern(e.To)
		if !slices.Contains(g.instructions[to].predecessors, from) {
			g.instructions[to].predecessors = append(g.instructions[to].predecessors, from)
			g.edgeCount++
			if e.isLocal() {
				g.instructions[from].successorCount++
			}
		}
	}
	return g.edgeCount - before
}

// HasAll reports whether the graph has each of the edges.
func (g *Graph) HasAll(edges []Edge) bool {
	return !slices.ContainsFunc(edges, func(e Edge) bool {
		from, hasFrom := g.index[e.From]
		to, hasTo := g.index[e.To]
		return !hasFrom || !hasTo || !slices.Contains(g.instructions[to].predecessors, from)
	})
}

// ListEdges returns all edges.
func (g *Graph) ListEdges() (edges []Edge) {
	for _, to := range g.instructions {
		for _, from := range to.predecessors {
			edges = append(edges, Edge{g.instructions[from].pc, to.pc})
		}
	}
	return edges
}

// CountInstructions returns the number of instructions, without the start of a run.
func (g *Graph) CountInstructions() int { return max(len(g.instructions)-1, 0) }

// ListInstructions returns the instructions in the order in which they were added.
func (g *Graph) ListInstructions() (pcs []PC) {
	for _, in := range g.instructions {
		if in.pc != 0 {
			pcs = append(pcs, in.pc)
		}
	}
	return pcs
}

// CountEdges returns the number of edges.
func (g *Graph) CountEdges() int { return g.edgeCount }

// inferBranchingOpcodes infers the conditional jumps. Any instruction can have a second successor through an exception,
// so an opcode counts only if at least an eighth of its instructions have one.
func (g *Graph) inferBranchingOpcodes() (branching [256]bool) {
	const maxInstructionsPerFork = 8
	var all, forked [256]int
	for _, in := range g.instructions {
		all[in.pc.Opcode()]++
		if in.successorCount > 1 {
			forked[in.pc.Opcode()]++
		}
	}
	for opcode := range branching {
		branching[opcode] = forked[opcode] > 0 && forked[opcode]*maxInstructionsPerFork >= all[opcode]
	}
	return branching
}

// ComputeDistances returns each instruction's distance to the nearest branching instruction with an uncovered
// successor. That of such an instruction is 1. Instructions that reach none are omitted.
func (g *Graph) ComputeDistances() map[PC]int {
	branching, distances := g.inferBranchingOpcodes(), map[PC]int{}
	var queue []int32
	for i, in := range g.instructions {
		if branching[in.pc.Opcode()] && in.successorCount < 2 {
			distances[in.pc], queue = 1, append(queue, int32(i))
		}
	}
	for ; len(queue) > 0; queue = queue[1:] {
		in := g.instructions[queue[0]]
		for _, i := range in.predecessors {
			if pc := g.instructions[i].pc; distances[pc] == 0 {
				distances[pc], queue = distances[in.pc]+1, append(queue, i)
			}
		}
	}
	return distances
}
