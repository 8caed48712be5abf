// Package exprtest generates random expressions over input spaces that are small enough to enumerate, and evaluates
// them without simplification.
package exprtest

import (
	"fmt"
	"slices"
	"strings"

	"github.com/chef-symex/chef/chef/expr"
	"github.com/chef-symex/chef/chef/input"
)

// Program is a list of terms, each of which may use earlier ones. The first are its variables.
type Program struct {
	Choices []input.Choice
	terms   []term
}

type term struct {
	op        expr.Op
	width     uint8
	a, b, c   int
	k         uint64 // a constant's value, or a variable's index
	valueBits uint8  // the width that holds the value, by construction

	table        []byte
	size, stride int
}

// EnumerateInputs returns every input.
func (p *Program) EnumerateInputs() []input.Input {
	inputs := []input.Input{nil}
	for _, choice := range p.Choices {
		if choice.Max() == 0 {
			for i := range inputs {
				inputs[i] = append(inputs[i], 0)
			}
			continue
		}
		var longer []input.Input
		for _, r := range choice.Ranges {
			for offset := range r.High - r.Low + 1 {
				for _, in := range inputs {
					longer = append(longer, append(slices.Clip(in), r.Low+offset))
				}
			}
		}
		inputs = longer
	}
	return inputs
}

// Evaluate returns the value of each term.
func (p *Program) Evaluate(in input.Input) []uint64 {
	v := make([]uint64, len(p.terms))
	for i, t := range p.terms {
		switch t.op {
		case expr.Const:
			v[i] = t.k
		case expr.Var:
			v[i] = in[t.k]
		case expr.Lookup:
			if index := v[t.a]; index <= uint64((len(t.table)-t.size)/t.stride) {
				for n, b := range t.table[int(index)*t.stride:][:t.size] {
					v[i] |= uint64(b) << (8 * n)
				}
			}
		case expr.Guard:
			v[i] = v[t.a] * v[t.b]
		case expr.Ite:
			v[i] = v[t.a]*v[t.b] + (1-v[t.a])*v[t.c]
		default:
			v[i] = expr.Fold(t.op, t.width, v[t.a], v[t.b])
		}
	}
	return v
}

// Build returns the expression for each term.
func (p *Program) Build(pool *expr.Pool) []expr.ID {
	ids := make([]expr.ID, len(p.terms))
	for i, t := range p.terms {
		switch t.op {
		case expr.Const:
			ids[i] = pool.Const(t.k)
		case expr.Var:
			ids[i] = pool.Var(int(t.k), p.Choices[t.k])
		case expr.Lookup:
			ids[i] = pool.Lookup(t.table, t.size, t.stride, ids[t.a])
		case expr.Guard:
			ids[i] = pool.Guard(ids[t.a], ids[t.b])
		case expr.Ite:
			ids[i] = pool.Ite(ids[t.a], ids[t.b], ids[t.c])
		default:
			ids[i] = pool.Apply(t.op, t.width, ids[t.a], ids[t.b])
		}
	}
	return ids
}

var names = strings.Fields(`Const Var Lookup Ite Guard Add Sub Mul UDiv URem And Or Xor Shl LShr AShr Clz Ctz Popcnt
	Eq Ult SDiv SRem Rotl Rotr Slt SExt FEq FLt FLe FAbs FNeg FCopySign FAdd FSub FMul FDiv FMin FMax FSqrt FCeil
	FFloor FTrunc FNearest FResize FFromInt FFromUint FToInt FToUint`)

// Format returns term i as text, for a failure message.
func (p *Program) Format(i int) string {
	switch t := p.terms[i]; t.op {
	case expr.Const:
		return fmt.Sprintf("%#x", t.k)
	case expr.Var:
		return fmt.Sprintf("v%d%x", t.k, p.Choices[t.k].Ranges)
	case expr.Lookup:
		return fmt.Sprintf("Lookup(%s)", p.Format(t.a))
	case expr.Ite:
		return fmt.Sprintf("Ite(%s, %s, %s)", p.Format(t.a), p.Format(t.b), p.Format(t.c))
	default:
		return fmt.Sprintf("%s/%d(%s, %s)", names[t.op], t.width, p.Format(t.a), p.Format(t.b))
	}
}

// Format returns the expression id as text, for a failure message.
func Format(pool *expr.Pool, id expr.ID) string {
	switch n := pool.Node(id); {
	case n.Op == expr.Const:
		return fmt.Sprintf("%#x", n.K)
	case n.Op == expr.Var:
		return fmt.Sprintf("v%d%x", n.Index(), pool.Ranges(id))
	case n.B == 0:
		return fmt.Sprintf("Lookup(%s)", Format(pool, n.A))
	case n.C != 0:
		return fmt.Sprintf("%s(%s, %s, %s)", names[n.Op], Format(pool, n.A), Format(pool, n.B), Format(pool, n.C))
	default:
		return fmt.Sprintf("%s/%d(%s, %s)", names[n.Op], n.Width, Format(pool, n.A), Format(pool, n.B))
	}
}
