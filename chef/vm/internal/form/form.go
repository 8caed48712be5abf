// Package form is the table of the VM's numeric instructions. It maps each WebAssembly opcode to an operation
// of package expr, which defines its semantics, and lists the forms in which the VM runs that operation.
package form

import "github.com/chef-symex/chef/chef/expr"

// Use is the way in which an operation's result is consumed.
type Use uint8

// The uses. The last three need a test: a comparison, or And.
const (
	Value      Use = iota
	Checked        // a conversion to an integer that traps out of range
	Negated        // stores whether the result is zero
	JumpIf         // jumps if it is not zero
	JumpUnless     // jumps if it is zero
)

// Form is one numeric instruction of the VM.
type Form struct {
	Op        expr.Op
	Width     uint8
	Use       Use
	Immediate bool // the second operand is in the instruction
}

// IsComparison reports whether the result is 0 or 1.
func (f Form) IsComparison() bool {
	return f.Op == expr.Eq || f.Op == expr.Ult || f.Op == expr.Slt || f.Op >= expr.FEq && f.Op <= expr.FLe
}

// IsTest reports whether the operation can be fused with a conditional jump.
func (f Form) IsTest() bool { return f.IsComparison() || f.Op == expr.And }

// IsInline reports whether the dispatch loop runs the form itself. That loop makes no calls, so that Go keeps its
// state in registers: the forms that trap or need a call, and the rare ones, are excluded.
func (f Form) IsInline() bool {
	switch f.Op {
	case expr.UDiv, expr.URem, expr.SDiv, expr.SRem, expr.Popcnt:
		return false
	case expr.FFromInt:
		return f.Width == 64 && f.Immediate
	}
	return f.Op < expr.FEq || f.Op <= expr.FDiv && f.Width == 64
}

// Forms lists every form, the inline ones first so that their jump table is dense.
var Forms = func() []Form {
	var inline, others []Form
	for op := expr.Add; op <= expr.FToUint; op++ {
		for _, width := range []uint8{32, 64} {
			for use := Value; use <= JumpUnless; use++ {
				for _, immediate := range []bool{false, true} {
					switch f := (Form{op, width, use, immediate}); {
					case use == Checked && op < expr.FToInt, use > Checked && !f.IsTest():
					case f.IsInline():
						inline = append(inline, f)
					default:
						others = append(others, f)
					}
				}
			}
		}
	}
	return append(inline, others...)
}()

// Numeric is the translation of one WebAssembly opcode.
type Numeric struct {
	Form
	Swap bool   // the operands are swapped
	Arg  uint64 // the second operand of a unary instruction, whose form is Immediate
	Nop  bool   // the bits are unchanged
}

// Opcodes holds the numeric instructions of WebAssembly, in the specification's order.
var Opcodes = func() map[uint16]Numeric {
	opcodes, next := map[uint16]Numeric{}, uint16(0x45)
	add := func(rows ...Numeric) {
		for _, row := range rows {
			opcodes[next] = row
			next++
		}
	}
	binary := func(op expr.Op, w uint8, use Use, swap bool) Numeric {
		return Numeric{Op: op, Width: w, Use: use, Swap: swap}
	}
	unary := func(op expr.Op, w uint8, arg uint64) Numeric {
		return Numeric{Op: op, Width: w, Immediate: true, Arg: arg}
	}
	addArithmetic := func(w uint8, unaries []expr.Op, binaries ...expr.Op) {
		for _, op := range unaries {
			add(unary(op, w, 0))
		}
		for _, op := range binaries {
			add(binary(op, w, Value, false))
		}
	}
	addTruncations := func(to uint64, use Use) {
		for _, from := range []uint8{32, 64} {
			signed, unsigned := unary(expr.FToInt, from, to), unary(expr.FToUint, from, to)
			signed.Use, unsigned.Use = use, use
			add(signed, unsigned)
		}
	}
	widths, nop := []uint8{32, 64}, Numeric{Nop: true}

	for _, w := range widths { // eqz, eq, ne, then lt, gt, le, ge, each signed and unsigned
		add(unary(expr.Eq, w, 0), binary(expr.Eq, w, Value, false), binary(expr.Eq, w, Negated, false))
		add(binary(expr.Slt, w, Value, false), binary(expr.Ult, w, Value, false))
		add(binary(expr.Slt, w, Value, true), binary(expr.Ult, w, Value, true))
		add(binary(expr.Slt, w, Negated, true), binary(expr.Ult, w, Negated, true))
		add(binary(expr.Slt, w, Negated, false), binary(expr.Ult, w, Negated, false))
	}
	for _, w := range widths { // eq, ne, lt, gt, le, ge
		add(binary(expr.FEq, w, Value, false), binary(expr.FEq, w, Negated, false))
		add(binary(expr.FLt, w, Value, false), binary(expr.FLt, w, Value, true))
		add(binary(expr.FLe, w, Value, false), binary(expr.FLe, w, Value, true))
	}
	for _, w := range widths {
		addArithmetic(w, []expr.Op{expr.Clz, expr.Ctz, expr.Popcnt},
			expr.Add, expr.Sub, expr.Mul, expr.SDiv, expr.UDiv, expr.SRem, expr.URem,
			expr.And, expr.Or, expr.Xor, expr.Shl, expr.AShr, expr.LShr, expr.Rotl, expr.Rotr)
	}
	for _, w := range widths {
		addArithmetic(w, []expr.Op{expr.FAbs, expr.FNeg, expr.FCeil, expr.FFloor, expr.FTrunc, expr.FNearest, expr.FSqrt},
			expr.FAdd, expr.FSub, expr.FMul, expr.FDiv, expr.FMin, expr.FMax, expr.FCopySign)
	}
	add(unary(expr.And, 64, expr.Mask(32))) // wrap
	addTruncations(32, Checked)
	add(unary(expr.SExt, 64, 32), nop) // extend
	addTruncations(64, Checked)
	for _, w := range widths { // convert, then demote or promote
		add(unary(expr.FFromInt, w, 32), unary(expr.FFromUint, w, 0), unary(expr.FFromInt, w, 64), unary(expr.FFromUint, w, 0))
		add(unary(expr.FResize, w, 0))
	}
	add(nop, nop, nop, nop) // reinterpret
	add(unary(expr.SExt, 32, 8), unary(expr.SExt, 32, 16))
	add(unary(expr.SExt, 64, 8), unary(expr.SExt, 64, 16), unary(expr.SExt, 64, 32))
	next = 0xfc00
	addTruncations(32, Value)
	addTruncations(64, Value)
	return opcodes
}()

// Access is one load or store of the VM.
type Access struct {
	Store  bool
	Size   uint8 // in bytes
	Extend uint8 // the width to which a load extends the sign, or zero
}

// Accesses lists every access.
var Accesses = []Access{
	{Size: 4}, {Size: 1}, {Size: 2}, {Size: 8},
	{Size: 1, Extend: 32}, {Size: 2, Extend: 32}, {Size: 1, Extend: 64}, {Size: 2, Extend: 64}, {Size: 4, Extend: 64},
	{Store: true, Size: 4}, {Store: true, Size: 1}, {Store: true, Size: 2}, {Store: true, Size: 8},
}

// AccessOf holds the index in Accesses of each opcode from i32.load to i64.store32.
var AccessOf = [...]uint16{0, 3, 0, 3, 4, 1, 5, 2, 6, 1, 7, 2, 8, 0, 9, 12, 9, 12, 10, 11, 10, 11, 9}
