package solver

import (
	"encoding/binary"
	"math"

	"github.com/chef-symex/chef/chef/expr"
)

// diagram identifies an interned decision diagram over the input variables, ordered by index. Zero means that the work
// limit was exceeded.
type diagram uint32

const (
	falseDiagram diagram = 1 + iota
	trueDiagram
)

// diagramNode is the root of a diagram. Its subject is a variable or an atom.
type diagramNode struct {
	level   uint64
	subject expr.ID
	edges   []edge
}

// edge is taken for the values up to high that no earlier edge covers.
type edge struct {
	high uint64
	to   diagram
}

type application struct {
	op   expr.Op
	a, b diagram
}

// diagrams holds the interned nodes and the memoized results of apply.
type diagrams struct {
	nodes   []diagramNode
	ids     map[string]diagram
	applied map[application]diagram
	bytes   int
	// work is the remaining budget of the current query.
	work int
}

func newDiagrams() diagrams {
	end := diagramNode{level: math.MaxUint64}
	return diagrams{nodes: []diagramNode{{}, falseDiagram: end, trueDiagram: end}, ids: map[string]diagram{}, applied: map[application]diagram{}}
}

func (d *diagrams) intern(t diagramNode) diagram {
	if len(t.edges) == 1 {
		return t.edges[0].to
	}
	// The level is not a unique key: different paths may draw different variables at one input index.
	key := binary.AppendUvarint(make([]byte, 0, 128), uint64(t.subject))
	for _, a := range t.edges {
		key = binary.AppendUvarint(binary.AppendUvarint(key, a.high+1), uint64(a.to))
	}
	id, ok := d.ids[string(key)]
	if !ok {
		id = diagram(len(d.nodes))
		d.ids[string(key)] = id
		d.nodes = append(d.nodes, diagramNode{t.level, t.subject, append([]edge(nil), t.edges...)})
		d.bytes += 96 + len(key) + 16*len(t.edges)
	}
	return id
}

func appendEdge(edges []edge, next edge) []edge {
	if last := len(edges) - 1; last >= 0 && edges[last].to == next.to {
		edges = edges[:last]
	}
	return append(edges, next)
}

// buildMembership returns the diagram that tests whether a subject is in some ranges.
func (d *diagrams) buildMembership(level uint64, subject expr.ID, ranges []expr.Span) diagram {
	var edges []edge
	for _, r := range ranges {
		if r.Low > 0 {
			edges = append(edges, edge{r.Low - 1, falseDiagram})
		}
		edges = append(edges, edge{r.High, trueDiagram})
	}
	if len(edges) == 0 || edges[len(edges)-1].high != math.MaxUint64 {
		edges = append(edges, edge{math.MaxUint64, falseDiagram})
	}
	return d.intern(diagramNode{level, subject, edges})
}

func (d *diagrams) not(a diagram) diagram { return d.apply(expr.Xor, a, trueDiagram) }

// apply returns the And, Or or Xor of two diagrams.
func (d *diagrams) apply(op expr.Op, a, b diagram) diagram {
	a, b = min(a, b), max(a, b)
	switch {
	case a == 0:
		return 0
	case a == b && op == expr.Xor, a == falseDiagram && op == expr.And:
		return falseDiagram
	case a == trueDiagram && op == expr.Or:
		return trueDiagram
	case a == b, a == falseDiagram, a == trueDiagram && op == expr.And:
		return b
	}
	if known, ok := d.applied[application{op, a, b}]; ok {
		return known
	}
	d.work--
	if d.work < 0 {
		return 0
	}
	x, y := d.nodes[a], d.nodes[b]
	if x.level < y.level {
		y.edges = []edge{{math.MaxUint64, b}}
	} else if y.level < x.level {
		x = diagramNode{y.level, y.subject, []edge{{math.MaxUint64, a}}}
	}
	edges := make([]edge, 0, 16)
	for i, j := 0, 0; i < len(x.edges); {
		next := edge{min(x.edges[i].high, y.edges[j].high), d.apply(op, x.edges[i].to, y.edges[j].to)}
		if next.to == 0 {
			return 0
		}
		edges = appendEdge(edges, next)
		if x.edges[i].high == next.high {
			i++
		}
		if y.edges[j].high == next.high {
			j++
		}
	}
	result := d.intern(diagramNode{x.level, x.subject, edges})
	d.applied[application{op, a, b}] = result
	d.bytes += 32
	return result
}
