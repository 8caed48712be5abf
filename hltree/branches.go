package hltree

import "slices"

// Branches is the explicit execution tree, for reports. It is a radix tree over whole logs, with a node only where
// paths diverge or end. The zero value is empty.
//
// The instruction sequences of the nodes are not stored. Each instruction records its first observed successor as its
// default, and a node stores only its deviations from those defaults.
type Branches struct {
	// Root is nil until a path is added.
	Root *Node

	// Instructions are numbered from 1, and 0 is the sentinel before and after each path.
	ids          map[PC]int32
	instructions []numberedPC
	path         []int32
}

type numberedPC struct {
	pc PC
	// defaultNext is the first successor that was seen, or -1.
	defaultNext int32
}

// deviation records that the instruction at an index of the path is not the default successor.
type deviation struct{ index, to int32 }

// Node is a sequence of instructions that some paths share.
type Node struct {
	// First is its first instruction, and Last its last one. Both are zero if it has none, as its path ends at once.
	First, Last PC
	// Children are its continuations. A leaf has none, and any other node at least two.
	Children []*Node
	// Paths counts the leaves at or below it, and Label is that of the first of them to be added.
	Paths, Label int

	first, start, end int32
	deviations        []deviation
}

// GetDepth returns the number of instructions from the root to the end of the node.
func (n *Node) GetDepth() int {
	if n.Children == nil {
		return int(n.end) - 2
	}
	return int(n.end) - 1
}

// Add records the complete path log under label, and reports whether it is new.
func (b *Branches) Add(log []uint64, label int) bool {
	b.encodeLog(log)
	if b.Root == nil {
		b.Root = b.newLeaf(0, label)
		return true
	}
	return b.insert(label)
}

// encodeLog converts log to instruction numbers in b.path. Most instructions are the default successor, and need no map
// lookup.
func (b *Branches) encodeLog(log []uint64) {
	if b.ids == nil {
		b.ids, b.instructions = map[PC]int32{}, []numberedPC{{defaultNext: -1}}
	}
	b.path = append(b.path[:0], 0)
	var from int32
	for _, event := range log {
		to := b.instructions[from].defaultNext
		if to <= 0 || b.instructions[to].pc != PC(event) {
			to = b.ids[PC(event)]
			if to == 0 {
				to = int32(len(b.instructions))
				b.ids[PC(event)], b.instructions = to, append(b.instructions, numberedPC{PC(event), -1})
			}
			if b.instructions[from].defaultNext < 0 {
				b.instructions[from].defaultNext = to
			}
		}
		b.path, from = append(b.path, to), to
	}
	b.path = append(b.path, 0)
}

func (b *Branches) insert(label int) bool {
	var ancestors []*Node
	for n := b.Root; ; {
		ancestors = append(ancestors, n)
		if !b.splitAtDifference(n) && n.Children == nil {
			return false
		}
		next := slices.IndexFunc(n.Children, func(child *Node) bool { return child.first == b.path[n.end] })
		if next < 0 {
			n.Children = append(n.Children, b.newLeaf(n.end, label))
			break
		}
		n = n.Children[next]
	}
	for _, n := range ancestors {
		n.Paths++
	}
	return true
}

// splitAtDifference splits n where b.path diverges from it, and reports whether it did.
func (b *Branches) splitAtDifference(n *Node) bool {
	deviationCount := 0
	for index := n.start + 1; index < n.end; index++ {
		stored, before := b.instructions[b.path[index-1]].defaultNext, deviationCount
		if deviationCount < len(n.deviations) && n.deviations[deviationCount].index == index {
			stored = n.deviations[deviationCount].to
			deviationCount++
		}
		if stored == b.path[index] {
			continue
		}
		rest := *n
		rest.first, rest.start, rest.deviations = stored, index, n.deviations[deviationCount:]
		rest.First = b.instructions[stored].pc
		if stored == 0 {
			rest.Last = 0
		}
		n.Last = b.instructions[b.path[index-1]].pc
		if n.Last == 0 {
			n.First = 0
		}
		n.end, n.deviations, n.Children = index, n.deviations[:before], []*Node{&rest}
		return true
	}
	return false
}

// newLeaf makes the node for b.path from an index on.
func (b *Branches) newLeaf(start int32, label int) *Node {
	end := int32(len(b.path))
	n := &Node{Paths: 1, Label: label, first: b.path[start], start: start, end: end}
	if start < end-1 {
		n.First, n.Last = b.instructions[b.path[max(start, 1)]].pc, b.instructions[b.path[end-2]].pc
	}
	for index := start + 1; index < end; index++ {
		// The end is always a deviation, so that an instruction with no default successor yet may still get one.
		if to := b.path[index]; to == 0 || to != b.instructions[b.path[index-1]].defaultNext {
			n.deviations = append(n.deviations, deviation{index, to})
		}
	}
	return n
}
