package explore_test

import (
	"math/rand/v2"
	"testing"

	"github.com/chef-symex/chef/chef/explore"
	"github.com/chef-symex/chef/chef/guest"
	"github.com/chef-symex/chef/chef/host"
	"github.com/chef-symex/chef/chef/input"
	"github.com/chef-symex/chef/chef/wasm"
	w "github.com/chef-symex/chef/chef/wasm/wasmtest"
	"github.com/chef-symex/chef/hltree"
)

// A program draws each of its variables below values. A loop of loopIterations is long enough for a checkpoint.
const variables, values, memorySize, loopIterations = 3, 8, 8, 450

// The functions of a program.
const (
	callDraw = iota
	callLog
	callConcretize
	callAssume
	callPrefer
	callMain
)

const (
	void                                 = 0x40
	i32Eq, i32LtU                        = 0x46, 0x49
	i32Add, i32Sub, i32Mul, i32And       = 0x6a, 0x6b, 0x6c, 0x71
	i32Xor, i32WrapI64, i64ExtendI32Zero = 0x73, 0xa7, 0xad
)

var infiniteLoop = w.Bytes(wasm.Loop, void, wasm.Br, 0, wasm.End)

// referenceState is the state of a program that runs in Go.
type referenceState struct {
	variables [variables]uint32
	memory    [memorySize]uint8
	position  hltree.Position
	edges     []hltree.Edge
	rejected  bool
}

// program is WebAssembly code and its reference evaluation. An expression evaluates to its value, and a statement to
// zero.
type program struct {
	code []byte
	eval func(*referenceState) uint32
}

func (p program) run(in input.Input) (m referenceState) {
	for i := range m.variables {
		m.variables[i] = uint32(in[i])
	}
	p.eval(&m)
	return m
}

func (p program) buildTarget(t *testing.T) explore.Target {
	i32, i64 := wasm.I32, wasm.I64
	var types, imports, draws []any
	for i, f := range []struct {
		name            string
		params, results []any
	}{
		{"make_symbolic", []any{i64, i64}, []any{i64}},
		{"log_hlpc", []any{i64, i32}, nil},
		{"concretize", []any{i64}, []any{i64}},
		{"assume", []any{i32}, nil},
		{"prefer", []any{i32}, []any{i32}},
	} {
		types = append(types, w.Bytes(0x60, w.Sized(f.params...), w.Sized(f.results...)))
		imports = append(imports, w.Bytes(guest.Module, f.name, wasm.KindFunc, i))
	}
	for i := range variables {
		draws = append(draws, w.I64(0), w.I64(values-1), wasm.Call, callDraw, i32WrapI64, wasm.LocalSet, i)
	}
	module, err := wasm.Decode(w.Module(
		w.Section(wasm.SectionType, append(types, w.Bytes(0x60, 0, 0))...),
		w.Section(wasm.SectionImport, imports...),
		w.Section(wasm.SectionFunction, callMain),
		w.Section(wasm.SectionMemory, w.Bytes(0, 1)),
		w.Section(wasm.SectionExport, w.Bytes("main", wasm.KindFunc, callMain)),
		w.Section(wasm.SectionCode, w.Sized(1, variables+1, i32, w.Bytes(draws...), p.code, wasm.End)),
	))
	if err != nil {
		t.Fatal(err)
	}
	return explore.Target{Module: module, Memory: make([]byte, 1<<16), Host: host.New(host.Config{}), Export: "main"}
}

type generator struct {
	*rand.Rand
	labels uint64
	prefer bool
	// omitsLabels leaves the labels out of most inner blocks, so that paths can be merged.
	omitsLabels bool
}

func generate(random *rand.Rand, prefer bool) program {
	return (&generator{Rand: random, prefer: prefer}).generateBlock(6, 2)
}

func newConstant(k uint32) program {
	return program{w.I32(int32(k)), func(*referenceState) uint32 { return k }}
}

func newBinary(opcode int, a, b program) program {
	return program{w.Bytes(a.code, b.code, opcode), func(m *referenceState) uint32 {
		x, y := a.eval(m), b.eval(m)
		switch {
		case opcode == i32Add:
			return x + y
		case opcode == i32Mul:
			return x * y
		case opcode == i32And:
			return x & y
		case opcode == i32Xor:
			return x ^ y
		case opcode == i32Eq && x == y, opcode == i32LtU && x < y:
			return 1
		}
		return 0
	}}
}

func (g *generator) generateBounded(n uint32, depth int) program {
	return newBinary(i32And, g.generateValue(depth), newConstant(n-1))
}

func (g *generator) generateValue(depth int) program {
	if depth == 0 {
		i := g.IntN(variables)
		return program{w.Bytes(wasm.LocalGet, i), func(m *referenceState) uint32 { return m.variables[i] }}
	}
	switch kind := g.IntN(7); kind {
	case 0:
		address := g.generateBounded(memorySize, depth-1)
		return program{w.Bytes(address.code, wasm.I32Load8U, 0, 0), func(m *referenceState) uint32 { return uint32(m.memory[address.eval(m)]) }}
	case 1:
		a, b, c := g.generateValue(depth-1), g.generateValue(depth-1), g.generateCondition()
		return program{w.Bytes(a.code, b.code, c.code, wasm.Select), func(m *referenceState) uint32 {
			if c.eval(m) != 0 {
				return a.eval(m)
			}
			return b.eval(m)
		}}
	case 2, 3, 4:
		return newBinary([]int{i32Add, i32Mul, i32Xor}[kind-2], g.generateValue(depth-1), g.generateValue(depth-1))
	}
	return newBinary(i32Add, g.generateValue(depth-1), newConstant(g.Uint32N(values)))
}

func (g *generator) generateCondition() program {
	return newBinary([]int{i32Eq, i32LtU}[g.IntN(2)], g.generateBounded(values, g.IntN(2)), newConstant(1+g.Uint32N(values-1)))
}

// generateBlock logs a label of its own, and then runs some statements.
func (g *generator) generateBlock(length, depth int) program {
	g.labels++
	label, code := g.labels, w.Bytes(w.I64(int64(g.labels)), w.I32(0), wasm.Call, callLog)
	isUnlabeled := g.omitsLabels && depth < 2 && g.IntN(4) != 0
	if isUnlabeled {
		code = nil
	}
	statements := make([]program, length)
	for i := range statements {
		statements[i] = g.generateStatement(depth)
		code = append(code, statements[i].code...)
	}
	return program{code, func(m *referenceState) uint32 {
		if from := m.position.PC; !isUnlabeled {
			m.position = m.position.After([]uint64{guest.PackEvent(label, 0)})
			m.edges = append(m.edges, hltree.Edge{From: from, To: m.position.PC})
		}
		for _, s := range statements {
			s.eval(m)
		}
		return 0
	}}
}

func (g *generator) generateStatement(depth int) program {
	const counter = variables
	do := func(effect func(*referenceState), code ...any) program {
		return program{w.Bytes(code...), func(m *referenceState) uint32 { effect(m); return 0 }}
	}
	switch kind := g.IntN(6 + 4*depth); kind {
	case 0, 1:
		i, v := g.IntN(variables), g.generateBounded(4*values, 2)
		if kind == 1 {
			v.code = w.Bytes(v.code, i64ExtendI32Zero, wasm.Call, callConcretize, i32WrapI64)
		}
		return do(func(m *referenceState) { m.variables[i] = v.eval(m) }, v.code, wasm.LocalSet, i)
	case 2:
		address, v := g.generateBounded(memorySize, g.IntN(2)), g.generateValue(1)
		return do(func(m *referenceState) { m.memory[address.eval(m)] = uint8(v.eval(m)) }, address.code, v.code, wasm.I32Store8, 0, 0)
	case 3:
		c := newBinary(i32LtU, newConstant(g.Uint32N(2)), g.generateValue(1))
		return do(func(m *referenceState) { m.rejected = m.rejected || c.eval(m) == 0 }, c.code, wasm.Call, callAssume)
	case 4, 5:
		return do(func(*referenceState) {}, w.I32(loopIterations), wasm.LocalSet, counter,
			wasm.Loop, void, wasm.LocalGet, counter, w.I32(1), i32Sub, wasm.LocalTee, counter, wasm.BrIf, 0, wasm.End)
	}
	c, thenBlock, elseBlock := g.generateCondition(), g.generateBlock(g.IntN(3), depth-1), g.generateBlock(g.IntN(3), depth-1)
	if g.IntN(4) == 0 && g.prefer {
		c.code = w.Bytes(c.code, wasm.Call, callPrefer)
	}
	return do(func(m *referenceState) {
		if c.eval(m) != 0 {
			thenBlock.eval(m)
		} else {
			elseBlock.eval(m)
		}
	}, c.code, wasm.If, void, thenBlock.code, wasm.Else, elseBlock.code, wasm.End)
}
