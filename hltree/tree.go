// Package hltree rebuilds what a program did at the level of its bytecode from the interpreter's log of
// high-level program counters: the tree of execution paths, and the control-flow graph.
package hltree

import (
	"math/bits"
	"sync"
	"sync/atomic"
)

// PC is a logged instruction: its high-level program counter, with its opcode in the low byte.
type PC uint64

// Opcode returns the kind of the instruction.
func (pc PC) Opcode() uint8 { return uint8(pc) }

// Position is a node of the execution tree: one sequence of instructions. The zero value is the root.
// Low-level paths that ran the same sequence are at the same position, wherever they forked.
type Position struct {
	Path uint64 // a hash of the sequence
	PC   PC     // its last instruction
}

// After returns the position after some more of the log.
func (p Position) After(log []uint64) Position {
	for _, pc := range log {
		p = Position{Path: Mix(p.Path, pc), PC: PC(pc)}
	}
	return p
}

// MixAll adds words to a hash.
func MixAll(hash uint64, words []uint64) uint64 { return Position{Path: hash}.After(words).Path }

// Mix adds a word to a hash.
func Mix(hash, word uint64) uint64 {
	hash = (hash ^ word) * 0x9e3779b97f4a7c15
	return bits.RotateLeft64(hash, 29) + 0x632be59bd9b4e019
}

// Tree is the execution tree. Paths diverge only where a state forked, and a pending state holds the Position of that
// branch point, so the tree stores only its leaves. It is safe for concurrent use. The zero value is an empty tree.
type Tree struct {
	pathCount atomic.Int64
	shards    [64]struct {
		sync.Mutex
		leaves set
	}
}

// Complete records a path that ended at p, and reports whether it is new.
func (t *Tree) Complete(p Position) (isNew bool) {
	shard := &t.shards[p.Path>>40%uint64(len(t.shards))]
	shard.Lock()
	defer shard.Unlock()
	isNew = shard.leaves.add(p.Path)
	if isNew {
		t.pathCount.Add(1)
	}
	return isNew
}

// ListPaths returns a hash for each complete path. Complete takes it as the Path of a position.
func (t *Tree) ListPaths() (paths []uint64) {
	for i := range t.shards {
		shard := &t.shards[i]
		shard.Lock()
		for _, hash := range shard.leaves.slots {
			if hash != 0 {
				paths = append(paths, hash)
			}
		}
		shard.Unlock()
	}
	return paths
}

// CountPaths returns the number of distinct complete paths.
func (t *Tree) CountPaths() int { return int(t.pathCount.Load()) }
