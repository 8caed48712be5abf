package rewrite

import (
	"fmt"

	"github.com/chef-symex/chef/chef/wasm"
)

// bulkShift makes a copy or a fill cost a step for each 256 bytes, so that steps still bound time.
const bulkShift = 8

// scratch is the locals that the pass adds to every function.
var scratch = []wasm.ValueType{i32, i32, i64}

// body rewrites one function after another, in the same buffers.
type body struct {
	*pass
	reader  wasm.Reader
	out     code
	results []wasm.ValueType
	locals  int // including the parameters, excluding scratch
}

func (b *body) scratch32(n int) uint32 { return uint32(b.locals + n) }

func (b *body) scratch64() uint32 { return uint32(b.locals + 2) }

func (b *body) emitLocals(t wasm.FuncType, locals []wasm.ValueType) code {
	b.results, b.locals = t.Results, len(t.Params)+len(locals)
	var runs code
	var count uint32
	for rest := append(locals[:len(locals):len(locals)], scratch...); len(rest) > 0; count++ {
		n := 1
		for n < len(rest) && rest[n] == rest[0] {
			n++
		}
		runs, rest = runs.index(uint32(n)).valueType(rest[0]), rest[n:]
	}
	return b.out[:0].index(count).op(runs...)
}

// wrapIntrinsic returns a function body for an intrinsic, for a module that takes its address.
func (b *body) wrapIntrinsic(intrinsic *intrinsic) code {
	c := b.emitStep(b.emitLocals(intrinsic.FuncType, nil))
	for i := range intrinsic.Params {
		c = c.opWithIndex(wasm.LocalGet, uint32(i))
	}
	return intrinsic.emit(b, c).op(wasm.End)
}

func (b *body) rewrite(index int, f wasm.Func) code {
	b.reader.Reset(f.Body)
	c := b.emitLocals(b.Types[f.Type], b.reader.Locals())
	if b.calls.leaf[index] {
		// It cannot recurse, so its callers and its loops check the fuel often enough.
		c = b.emitFuelCharge(c, code{}.i32(1))
	} else {
		c = b.emitStep(c)
	}
	var in wasm.Instr
	for b.reader.Next(&in) {
		c = b.rewriteInstruction(c, &in, f.Body[in.Offset:b.reader.Offset()])
	}
	if err := b.reader.Err(); err != nil {
		b.fail(err)
	}
	b.out = c
	return c
}

func (b *body) rewriteInstruction(c code, in *wasm.Instr, original []byte) code {
	switch in.Op {
	case wasm.Call:
		return b.rewriteCall(c, in.A)
	case wasm.CallIndirect:
		b.checkIndex("type", in.A, len(b.Types))
		if b.calls.throws != nil {
			return b.emitUnwindCheck(c.op(original...))
		}
	case wasm.RefFunc:
		return c.opWithIndex(wasm.RefFunc, b.remapFunction(in.A))
	case wasm.Block, wasm.If, wasm.Loop:
		if in.Block >= 0 {
			b.checkIndex("type", uint64(in.Block), len(b.Types))
		}
		if in.Op == wasm.Loop {
			return b.emitStep(c.op(original...))
		}
	case wasm.MemoryCopy, wasm.MemoryFill:
		size := b.scratch32(0)
		c = b.emitFuelCharge(c.opWithIndex(wasm.LocalTee, size), code{}.opWithIndex(wasm.LocalGet, size).i32(bulkShift).op(i32ShrU))
	case wasm.LocalGet, wasm.LocalSet, wasm.LocalTee:
		b.checkIndex("local", in.A, b.locals)
	case wasm.GlobalGet, wasm.GlobalSet:
		b.checkIndex("global", in.A, len(b.Globals))
	case wasm.TableSet, wasm.TableGrow, wasm.TableFill, wasm.TableCopy, wasm.TableInit, wasm.ElemDrop, wasm.DataDrop:
		// A snapshot contains neither tables nor segments.
		b.fail(fmt.Errorf("WebAssembly function: %w", &wasm.UnsupportedError{Feature: "tables or segments that change"}))
	}
	return c.op(original...)
}

func (b *body) rewriteCall(c code, callee uint64) code {
	if !b.checkIndex("function", callee, len(b.newIndices)) {
		return c
	}
	if callee < uint64(len(b.intrinsics)) && b.intrinsics[callee] != nil {
		// A block of the call's type makes wazero validate the arguments, even if the code ignores them.
		c = c.op(wasm.Block).signed(int64(b.FuncImports[callee].Type))
		c = b.intrinsics[callee].emit(b, c).op(wasm.End)
	} else {
		c = c.opWithIndex(wasm.Call, b.newIndices[callee])
	}
	if b.calls.throws != nil && b.calls.throws[callee] {
		return b.emitUnwindCheck(c)
	}
	return c
}

// emitUnwindCheck emits code that returns immediately, with zero results, if the last call threw.
func (b *body) emitUnwindCheck(c code) code {
	c = c.opWithIndex(wasm.GlobalGet, b.getAddedGlobal(globalThrown)).op(i32Eqz).beginColdElse()
	for _, t := range b.results {
		c = c.zero(t)
	}
	return c.op(wasm.Return, wasm.End)
}

func (b *body) emitFuelCharge(c, amount code) code {
	fuel := b.getAddedGlobal(globalFuel)
	return c.opWithIndex(wasm.GlobalGet, fuel).op(amount...).op(i32Sub).opWithIndex(wasm.GlobalSet, fuel)
}

func (b *body) emitStep(c code) code {
	return b.emitFuelCharge(c, code{}.i32(1)).
		opWithIndex(wasm.GlobalGet, b.getAddedGlobal(globalFuel)).i32(0).op(i32GeS).beginColdElse().opWithIndex(wasm.Call, refuel).op(wasm.End)
}
