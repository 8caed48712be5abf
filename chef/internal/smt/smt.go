// Package smt writes expressions in SMT-LIB, so that tests can check them with z3.
//
// It reads only a node's operation and operands, and nothing that the pool has inferred. Every term has 64 bits.
package smt

import (
	"fmt"
	"math/bits"
	"strings"

	"github.com/chef-symex/chef/chef/expr"
)

// Script collects the definitions that one query needs.
type Script struct {
	pool    *expr.Pool
	defined map[string]bool
	// Terms are bound by let, as z3 expands a define-fun anew at each use.
	variables, bindings, formulas strings.Builder
}

// NewScript returns a script with no assertion.
func NewScript(pool *expr.Pool) *Script { return &Script{pool: pool, defined: map[string]bool{}} }

func (s *Script) String() string {
	return fmt.Sprintf("%s(assert\n%s(and true\n%s)%s)\n", &s.variables, &s.bindings, &s.formulas, strings.Repeat(")", len(s.defined)))
}

// Assert adds a formula, written as for [fmt.Sprintf].
func (s *Script) Assert(format string, args ...any) {
	fmt.Fprintf(&s.formulas, format+"\n", args...)
}

// FormatNumber returns the term for a constant.
func FormatNumber(v uint64) string { return fmt.Sprintf("#x%016x", v) }

// FormatInSpans returns the formula that term is in one of spans.
func FormatInSpans(term string, spans ...expr.Span) string {
	formula := "(or false"
	for _, span := range spans {
		formula += fmt.Sprintf(" (and (bvule %s %s) (bvule %[2]s %s))", FormatNumber(span.Low), term, FormatNumber(span.High))
	}
	return formula + ")"
}

// DefineTerm defines an expression, and returns its name. A variable is constrained to its declared ranges.
func (s *Script) DefineTerm(id expr.ID) string {
	n, name := s.pool.Node(id), fmt.Sprint("e", id)
	if n.Op == expr.Const {
		return FormatNumber(n.K)
	} else if s.defined[name] {
		return name
	}
	s.defined[name] = true
	var term string
	switch n.Op {
	case expr.Var:
		ranges := s.pool.Ranges(id)
		width := max(1, bits.Len64(ranges[len(ranges)-1].High))
		fmt.Fprintf(&s.variables, "(declare-const v%d (_ BitVec %d))\n", id, width)
		term = zeroExtend(uint8(width), fmt.Sprint("v", id))
		s.Assert("%s", FormatInSpans(term, ranges...))
	case expr.Ite, expr.Guard:
		term = fmt.Sprintf("(ite (= %s %s) %s %s)", s.DefineTerm(n.A), FormatNumber(0), s.DefineTerm(n.C), s.DefineTerm(n.B))
	case expr.Lookup:
		table, index := s.pool.Table(n), s.DefineTerm(n.A)
		term = fmt.Sprintf("(ite (bvult %s %s) %s %s)", index, FormatNumber(table.Len()), selectEntry(table, index, 0, bits.Len64(table.Len()-1)), FormatNumber(0))
	default:
		term = s.Apply(n.Op, n.Width, n.A, n.B)
	}
	fmt.Fprintf(&s.bindings, "(let ((%s %s))\n", name, term)
	return name
}

// selectEntry returns a term that selects among the table's entries from first on, by the lowBits low bits of index.
func selectEntry(table *expr.Table, index string, first uint64, lowBits int) string {
	if lowBits == 0 || first >= table.Len() {
		return FormatNumber(table.At(first))
	}
	bit := lowBits - 1
	low, high := selectEntry(table, index, first, bit), selectEntry(table, index, first+1<<bit, bit)
	if low == high {
		return low
	}
	return fmt.Sprintf("(ite %s %s %s)", isSet(index, bit), high, low)
}

// The operations, on the operands A and B, the shift count K, and the floats X and Y.
var (
	integers = map[expr.Op]string{
		expr.Add: "(bvadd A B)", expr.Sub: "(bvsub A B)", expr.Mul: "(bvmul A B)",
		expr.UDiv: "(bvudiv A B)", expr.URem: "(bvurem A B)", expr.SDiv: "(bvsdiv A B)", expr.SRem: "(bvsrem A B)",
		expr.And: "(bvand A B)", expr.Or: "(bvor A B)", expr.Xor: "(bvxor A B)",
		expr.Shl: "(bvshl A K)", expr.LShr: "(bvlshr A K)", expr.AShr: "(bvashr A K)",
		expr.Rotl: "(ext_rotate_left A K)", expr.Rotr: "(ext_rotate_right A K)",
	}
	comparisons = map[expr.Op]string{expr.Eq: "(= A B)", expr.Ult: "(bvult A B)", expr.Slt: "(bvslt A B)"}
	floats      = map[expr.Op]string{
		expr.FAdd: "(fp.add RNE X Y)", expr.FSub: "(fp.sub RNE X Y)", expr.FMul: "(fp.mul RNE X Y)", expr.FDiv: "(fp.div RNE X Y)",
		expr.FSqrt: "(fp.sqrt RNE X)", expr.FCeil: "(fp.roundToIntegral RTP X)", expr.FFloor: "(fp.roundToIntegral RTN X)",
		expr.FTrunc: "(fp.roundToIntegral RTZ X)", expr.FNearest: "(fp.roundToIntegral RNE X)",
		expr.FMin: "(ite (or (fp.isNaN X) (fp.lt X Y) (and (fp.eq X Y) (fp.isNegative X))) X Y)",
		expr.FMax: "(ite (or (fp.isNaN X) (fp.gt X Y) (and (fp.eq X Y) (fp.isPositive X))) X Y)",
	}
	toFloat = map[uint8]string{32: "(_ to_fp 8 24)", 64: "(_ to_fp 11 53)"}
)

// Apply returns the term for op(a, b) at width w. It takes what a node can hold, and the signed operations and
// rotations.
func (s *Script) Apply(op expr.Op, w uint8, a, b expr.ID) string {
	x, y := s.DefineTerm(a), s.DefineTerm(b)
	size, _ := s.pool.Value(b)
	substitute := strings.NewReplacer("A", truncate(w, x), "B", truncate(w, y),
		"K", fmt.Sprintf("(bvand %s (_ bv%d %d))", truncate(w, y), w-1, w), "X", bitsToFloat(w, x), "Y", bitsToFloat(w, y)).Replace
	switch {
	case integers[op] != "":
		return zeroExtend(w, substitute(integers[op]))
	case comparisons[op] != "":
		return fmt.Sprintf("(ite %s %s %s)", substitute(comparisons[op]), FormatNumber(1), FormatNumber(0))
	case floats[op] != "":
		return floatToBits(w, substitute(floats[op]))
	case op == expr.FResize:
		return floatToBits(w, fmt.Sprintf("(%s RNE %s)", toFloat[w], bitsToFloat(32+64-w, x)))
	case op == expr.FFromInt:
		return floatToBits(w, fmt.Sprintf("(%s RNE %s)", toFloat[w], truncate(uint8(size), x)))
	case op == expr.FFromUint:
		return floatToBits(w, fmt.Sprintf("(%s RNE %s)", strings.Replace(toFloat[w], "to_fp", "to_fp_unsigned", 1), x))
	case op == expr.FToInt:
		return saturate(w, x, "to_sbv", uint8(size), expr.SignBit(uint8(size)), expr.SignBit(uint8(size))-1)
	case op == expr.FToUint:
		return saturate(w, x, "to_ubv", uint8(size), 0, expr.Mask(uint8(size)))
	}
	return countBits(op, int(w), x)
}

func countBits(op expr.Op, w int, x string) string {
	term := FormatNumber(uint64(w))
	if op == expr.Popcnt {
		term = FormatNumber(0)
	}
	for i := range w {
		switch op {
		case expr.Clz:
			term = fmt.Sprintf("(ite %s %s %s)", isSet(x, i), FormatNumber(uint64(w-1-i)), term)
		case expr.Ctz:
			term = fmt.Sprintf("(ite %s %s %s)", isSet(x, w-1-i), FormatNumber(uint64(w-1-i)), term)
		case expr.Popcnt:
			term = fmt.Sprintf("(bvadd (ite %s %s %s) %s)", isSet(x, i), FormatNumber(1), FormatNumber(0), term)
		default:
			panic(fmt.Sprint("smt: no term for operation ", op))
		}
	}
	return term
}

// saturate converts a float to an integer of size bits, whose least and greatest values have the bits low and high.
func saturate(w uint8, x, conversion string, size uint8, low, high uint64) string {
	below, above := FormatNumber(expr.FloatBits(w, -float64(low))), FormatNumber(expr.FloatBits(w, float64(high)+1))
	return fmt.Sprintf("(ite (fp.isNaN %s) %s (ite (fp.leq %[1]s %[3]s) %s (ite (fp.geq %[1]s %[5]s) %s %s)))",
		bitsToFloat(w, x), FormatNumber(0), bitsToFloat(w, below), FormatNumber(low), bitsToFloat(w, above), FormatNumber(high),
		zeroExtend(size, fmt.Sprintf("((_ fp.%s %d) RTZ %s)", conversion, size, bitsToFloat(w, x))))
}

func truncate(w uint8, term string) string { return fmt.Sprintf("((_ extract %d 0) %s)", w-1, term) }
func zeroExtend(w uint8, term string) string {
	return fmt.Sprintf("((_ zero_extend %d) %s)", 64-w, term)
}
func bitsToFloat(w uint8, term string) string {
	return fmt.Sprintf("(%s %s)", toFloat[w], truncate(w, term))
}

// floatToBits leaves the bits of a NaN unspecified, as SMT-LIB has only one.
func floatToBits(w uint8, term string) string { return zeroExtend(w, "(fp.to_ieee_bv "+term+")") }

func isSet(term string, bit int) string {
	return fmt.Sprintf("(= ((_ extract %d %[1]d) %s) #b1)", bit, term)
}
