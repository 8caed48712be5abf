// Package expr builds hash-consed bit-vector expressions, and simplifies them on construction.
//
// A value is an unsigned 64-bit number with no width of its own. An operation has a width: its operands
// must fit in it, and its result wraps at it. So zero extension is free, and a condition is any value
// that is 0 or 1. Equal expressions have equal IDs.
package expr

import (
	"unsafe"

	"github.com/chef-symex/chef/chef/input"
)

// ID identifies an expression in a Pool. Zero is no expression.
type ID uint32

// The constants 0 and 1 have the same IDs in every pool.
const (
	False ID = 1 + iota
	True
)

// ManyVars is the Var of a node that depends on more than one variable.
const ManyVars = ^ID(0)

// Span is an inclusive range of values.
type Span = input.Range

// Node is one expression, and what is known of its value for every input.
type Node struct {
	nodeKey
	Span
	Bits uint64 // the bits that can be set
	Vars uint64 // bit i%64 is set if it depends on variable i
	Var  ID     // its only variable: zero for a constant, else perhaps ManyVars
	// magnitude bounds the absolute value, read as a signed 64-bit number.
	magnitude float32
	// Indirect marks a table entry that may be a pointer, and an offset from one.
	Indirect bool
	// Leaves is the number of leaves if the node is an Ite tree of constants, and otherwise zero.
	Leaves uint8
	Depth  uint16 // it saturates
	// firstUser is the first node made with this one as its newest operand. It is not in the pool's table.
	firstUser ID
}

// nodeKey is the identity of a node.
type nodeKey struct {
	Op      Op
	Width   uint8
	A, B, C ID     // the operands
	K       uint64 // a constant's value, a table's number, or a variable's choice and index
}

func (s *nodeKey) hash() uint64 {
	const k1, k2, k3 = 0x9e3779b97f4a7c15, 0xc2b2ae3d27d4eb4f, 0x165667b19e3779f9
	h := (uint64(s.A)<<32|uint64(s.B))*k1 + (uint64(s.C)<<16|uint64(s.Op)<<8|uint64(s.Width))*k2 + s.K*k3
	return (h ^ h>>32) * k1 >> 32
}

// Index returns a variable's position in the input.
func (n *Node) Index() int { return int(uint32(n.K)) }

// Pool owns expressions. It is not safe for concurrent use.
type Pool struct {
	nodes   []Node
	buckets []ID
	hashed  int // the nodes in buckets

	choices   []input.Choice
	choiceIDs map[string]uint64

	tables     []Table
	tableIDs   map[layout]map[string]uint64
	tableBytes int

	model  input.Input
	values []cachedValue
	epoch  uint32
}

// NewPool returns a pool that holds only False and True.
func NewPool() *Pool {
	p := &Pool{buckets: make([]ID, 1<<12)}
	p.Reset()
	return p
}

// Reset frees every expression. Their IDs must not be used again.
func (p *Pool) Reset() {
	clear(p.buckets)
	*p = Pool{
		nodes:     append(p.nodes[:0], Node{}),
		values:    append(p.values[:0], cachedValue{}),
		buckets:   p.buckets,
		choiceIDs: map[string]uint64{},
		tableIDs:  map[layout]map[string]uint64{},
		epoch:     1,
	}
	p.Const(0)
	p.Const(1)
}

// Len returns a bound on the IDs in use.
func (p *Pool) Len() int { return len(p.nodes) }

// Bytes estimates the memory in use.
func (p *Pool) Bytes() int {
	return len(p.nodes)*int(unsafe.Sizeof(Node{})+unsafe.Sizeof(cachedValue{})) + 4*len(p.buckets) + p.tableBytes
}

// Node returns the node of id, which must not be changed.
func (p *Pool) Node(id ID) *Node { return &p.nodes[id] }

// Value returns the value of id, if it is a constant.
func (p *Pool) Value(id ID) (uint64, bool) {
	n := &p.nodes[id]
	return n.K, n.Op == Const
}

// Const returns the constant v.
func (p *Pool) Const(v uint64) ID { return p.intern(nodeKey{Op: Const, K: v}) }

// Var returns the value drawn at index from a choice.
func (p *Pool) Var(index int, choice input.Choice) ID {
	key := input.AppendRanges(make([]byte, 0, 64), choice.Ranges)
	id, ok := p.choiceIDs[string(key)]
	if !ok {
		id = uint64(len(p.choices))
		p.choices = append(p.choices, choice)
		p.choiceIDs[string(key)] = id
	}
	return p.intern(nodeKey{Op: Var, K: id<<32 | uint64(index)})
}

// Ranges returns the values that a variable was declared to have.
func (p *Pool) Ranges(variable ID) []Span { return p.choices[p.nodes[variable].K>>32].Ranges }

// GetCanonicalVar returns the variable with the same ranges at index 0.
func (p *Pool) GetCanonicalVar(variable ID) ID {
	return p.intern(nodeKey{Op: Var, K: p.nodes[variable].K >> 32 << 32})
}

// Rebuild returns the node id with other operands.
func (p *Pool) Rebuild(id, a, b, c ID) ID {
	switch n := p.nodes[id].nodeKey; {
	case a == n.A && b == n.B && c == n.C:
		return id
	case n.Op == Lookup:
		return p.lookup(n.K, a)
	case n.Op == Ite:
		return p.Ite(a, b, c)
	case n.Op == Guard:
		return p.Guard(a, b)
	default:
		return p.Apply(n.Op, n.Width, a, b)
	}
}

// intern returns the node of this shape, or a constant if it can have only one value.
func (p *Pool) intern(s nodeKey) ID {
	// Most nodes have one user. Finding it through its operand avoids a cache miss in the hash table.
	newest := max(s.A, s.B, s.C)
	if first := p.nodes[newest].firstUser; first != 0 && p.nodes[first].nodeKey == s {
		return first
	} else if first == 0 && newest != 0 {
		id, isNew := p.addNode(s)
		if isNew {
			p.nodes[newest].firstUser = id
		}
		return id
	}
	bucket := p.findBucket(&s)
	if *bucket != 0 {
		return *bucket
	}
	id, isNew := p.addNode(s)
	if isNew {
		*bucket = id
		p.hashed++
		if 2*p.hashed > len(p.buckets) {
			p.rehash()
		}
	}
	return id
}

func (p *Pool) addNode(s nodeKey) (id ID, isNew bool) {
	id = ID(len(p.nodes))
	n := p.analyze(id, s)
	if n.Low == n.High && s.Op != Const {
		return p.Const(n.Low), false
	}
	p.nodes = append(p.nodes, n)
	p.values = append(p.values, cachedValue{})
	return id, true
}

// findBucket returns the bucket that holds a shape, or else the free one for it.
func (p *Pool) findBucket(s *nodeKey) *ID {
	mask := uint64(len(p.buckets) - 1)
	i := s.hash() & mask
	for p.buckets[i] != 0 && p.nodes[p.buckets[i]].nodeKey != *s {
		i = (i + 1) & mask
	}
	return &p.buckets[i]
}

func (p *Pool) rehash() {
	old := p.buckets
	p.buckets = make([]ID, 2*len(old))
	for _, id := range old {
		if id != 0 {
			*p.findBucket(&p.nodes[id].nodeKey) = id
		}
	}
}
