package wasm_test

import (
	"errors"
	"math"
	"reflect"
	"slices"
	"testing"

	"github.com/tetratelabs/wazero"

	"github.com/chef-symex/chef/chef/wasm"
	w "github.com/chef-symex/chef/chef/wasm/wasmtest"
)

var (
	offset = w.Bytes(w.I32(1), wasm.End)
	refs   = w.Bytes(2, wasm.RefFunc, 1, wasm.End, wasm.RefNull, wasm.FuncRef, wasm.End)
	body   = w.Bytes(2, 2, wasm.I64, 1, wasm.F32,
		wasm.Block, 0x40, wasm.Loop, wasm.I32, w.I32(-1), wasm.BrTable, 2, 0, 0, 0, wasm.End,
		wasm.I64Load, 3, 0x80, 0x01, wasm.Drop, wasm.End,
		w.I64(math.MinInt64), wasm.Drop, wasm.F32Const, 0, 0, 0x80, 0x3f, wasm.Drop,
		w.I32(0), w.I32(0), w.I32(0), 0xfc, 12, 1, 0, wasm.End)
	sample = w.Module(
		w.Section(wasm.SectionType, w.Bytes(0x60, 0, 0), w.Bytes(0x60, 1, wasm.I32, 2, wasm.I64, wasm.F64)),
		w.Section(wasm.SectionImport, w.Bytes("env", "f", wasm.KindFunc, 1), w.Bytes("env", "g", wasm.KindGlobal, wasm.I32, 0)),
		w.Section(wasm.SectionFunction, 0),
		w.Section(wasm.SectionTable, w.Bytes(wasm.FuncRef, 0, 4), w.Bytes(wasm.FuncRef, 1, 4, 9)),
		w.Section(wasm.SectionMemory, w.Bytes(1, 1, 2)),
		w.Section(wasm.SectionGlobal, w.Bytes(wasm.I32, 1, wasm.GlobalGet, 0, wasm.End)),
		w.Section(wasm.SectionExport, w.Bytes("run", wasm.KindFunc, 1)),
		w.Bytes(int(wasm.SectionStart), 1, 1),
		w.Section(wasm.SectionElement,
			w.Bytes(0, offset, 1, 1), w.Bytes(1, 0, 1, 1), w.Bytes(2, 1, offset, 0, 1, 1), w.Bytes(3, 0, 1, 1),
			w.Bytes(4, offset, refs), w.Bytes(5, wasm.FuncRef, refs), w.Bytes(6, 1, offset, wasm.FuncRef, refs), w.Bytes(7, wasm.FuncRef, refs)),
		w.Section(wasm.SectionCode, w.Sized(body)),
		w.Section(wasm.SectionData, w.Bytes(0, offset, "a"), w.Bytes(1, "b"), w.Bytes(2, 0, offset, "c")),
		w.Bytes(0, w.Sized("name", 0, w.Sized("module"), 1, w.Sized(1, 1, "main"))),
	)
)

func expectEqual(t *testing.T, got, expected any) {
	t.Helper()
	if !reflect.DeepEqual(got, expected) {
		t.Errorf("got      %+v\nexpected %+v", got, expected)
	}
}

func validate(t *testing.T, module []byte) error {
	runtime := wazero.NewRuntimeWithConfig(t.Context(), wazero.NewRuntimeConfigInterpreter())
	_, err := runtime.CompileModule(t.Context(), module)
	return errors.Join(err, runtime.Close(t.Context()))
}

func TestDecode(t *testing.T) {
	m, err := wasm.Decode(sample)
	if err := errors.Join(err, validate(t, sample)); err != nil {
		t.Fatal(err)
	}
	expectEqual(t, m.Types[m.TypeIndex(0)], wasm.FuncType{Params: []wasm.ValueType{wasm.I32}, Results: []wasm.ValueType{wasm.I64, wasm.F64}})
	expectEqual(t, m.Imports[1], wasm.Import{Module: "env", Name: "g", Kind: wasm.KindGlobal, Global: wasm.GlobalType{Type: wasm.I32}})
	expectEqual(t, m.Funcs, []wasm.Func{{Body: body, Offset: 2}})
	expectEqual(t, m.Tables[1], wasm.Table{Type: wasm.FuncRef, Min: 4, Max: 9, HasMax: true})
	expectEqual(t, m.Memory, &wasm.Limits{Min: 1, Max: 2, HasMax: true})
	expectEqual(t, m.Globals, []wasm.Global{{wasm.GlobalType{Type: wasm.I32, Mutable: true}, wasm.Const{Op: wasm.GlobalGet}}})
	expectEqual(t, m.Exports, []wasm.Export{{"run", wasm.KindFunc, 1}})
	expectEqual(t, *m.Start, uint32(1))
	expectEqual(t, []string{m.FuncName(0), m.FuncName(1)}, []string{"func[0]", "main"})

	one := wasm.Const{Op: wasm.I32Const, Value: 1}
	expectEqual(t, m.Data, []wasm.Data{{wasm.Active, one, []byte("a")}, {Mode: wasm.Passive, Bytes: []byte("b")}, {wasm.Active, one, []byte("c")}})
	var elements []wasm.Element
	for _, init := range [][]wasm.Const{{{wasm.RefFunc, 1}}, {{wasm.RefFunc, 1}, {wasm.RefNull, uint64(wasm.FuncRef)}}} {
		elements = append(elements,
			wasm.Element{Type: wasm.FuncRef, Init: init, Offset: one},
			wasm.Element{Type: wasm.FuncRef, Init: init, Mode: wasm.Passive},
			wasm.Element{Type: wasm.FuncRef, Init: init, Offset: one, Table: 1},
			wasm.Element{Type: wasm.FuncRef, Init: init, Mode: wasm.Declarative})
	}
	expectEqual(t, m.Elements, elements)
}

func TestReader(t *testing.T) {
	r := wasm.NewReader(body)
	expectEqual(t, r.Locals(), []wasm.ValueType{wasm.I64, wasm.I64, wasm.F32})
	var in wasm.Instr
	var got [][3]uint64
	for start := r.Offset(); r.Next(&in); start = r.Offset() {
		expectEqual(t, in.Offset, start)
		switch in.Op {
		case wasm.Block:
			expectEqual(t, in.Block, wasm.Void)
		case wasm.Loop:
			expectEqual(t, new(wasm.Module).Signature(in.Block), wasm.FuncType{Results: []wasm.ValueType{wasm.I32}})
		case wasm.BrTable:
			expectEqual(t, in.Targets, []uint32{0, 0})
		}
		if in.A != 0 {
			got = append(got, [3]uint64{uint64(in.Op), in.A, in.B})
		}
	}
	expectEqual(t, r.Err(), nil)
	expectEqual(t, got, [][3]uint64{
		{wasm.I32Const, math.MaxUint32}, {wasm.I64Load, 128, 3}, {wasm.I64Const, 1 << 63},
		{wasm.F32Const, uint64(math.Float32bits(1))}, {wasm.TableInit, 1, 0},
	})
	expectEqual(t, testing.AllocsPerRun(10, func() {
		for r.Reset(body); r.Next(&in); {
			continue
		}
	}), 0.0)
}

// readAll decodes a module and all its code.
func readAll(module []byte) error {
	m, err := wasm.Decode(module)
	if err != nil {
		return err
	}
	m.FuncName(0)
	var in wasm.Instr
	for _, f := range m.Funcs {
		r := wasm.NewReader(f.Body)
		for r.Next(&in) {
			continue
		}
		if r.Err() != nil {
			return r.Err()
		}
	}
	return nil
}

func buildModuleWithCode(code ...any) []byte {
	return w.Module(w.Section(wasm.SectionType, w.Bytes(0x60, 0, 0)), w.Section(wasm.SectionFunction, 0),
		w.Section(wasm.SectionCode, w.Sized(0, w.Bytes(code...), wasm.End)))
}

func TestUnsupportedErrorNamesTheFeature(t *testing.T) {
	for feature, module := range map[string][]byte{
		"SIMD":                          buildModuleWithCode(0xfd, 12),
		"tail calls":                    buildModuleWithCode(0x12, 0),
		"exception handling":            w.Module(w.Section(13)),
		"threads":                       w.Module(w.Section(wasm.SectionMemory, w.Bytes(3, 1, 1))),
		"64-bit memory":                 w.Module(w.Section(wasm.SectionMemory, w.Bytes(4, 1))),
		"multiple memories":             buildModuleWithCode(wasm.MemorySize, 1),
		"garbage collection":            w.Module(w.Section(wasm.SectionType, w.Bytes(0x5f, 0))),
		"extended constant expressions": w.Module(w.Section(wasm.SectionGlobal, w.Bytes(wasm.I32, 0, w.I32(1), w.I32(1), 0x6a, wasm.End))),
		"the component model":           []byte("\x00asm\x0d\x00\x01\x00"),
	} {
		err := readAll(module)
		if unsupported, ok := errors.AsType[*wasm.UnsupportedError](err); !ok || unsupported.Feature != feature {
			t.Errorf("%s: got %v", feature, err)
		}
	}
}

func TestIntegersAgreeWithWazero(t *testing.T) {
	for op, longest := range map[int]int{wasm.I32Const: 5, wasm.I64Const: 10} {
		for size := longest - 1; size <= longest+1; size++ {
			for last := range 0x80 {
				module := buildModuleWithCode(op, slices.Repeat([]byte{0x80}, size-1), last, wasm.Drop)
				// wazero ignores the sixth bit of the last byte, which the specification ties to the sign.
				if size == longest && last>>6 != last>>5&1 {
					if readAll(module) == nil {
						t.Errorf("opcode %#x: accepted the last byte %#x", op, last)
					}
				} else if got, wazeroErr := readAll(module), validate(t, module); (got == nil) != (wazeroErr == nil) {
					t.Errorf("opcode %#x, %d bytes, the last %#x: got %v, wazero %v", op, size, last, got, wazeroErr)
				}
			}
		}
	}
}

func TestTruncationsAgreeWithWazero(t *testing.T) {
	for size := range sample {
		if got, wazeroErr := readAll(sample[:size]), validate(t, sample[:size]); (got == nil) != (wazeroErr == nil) {
			t.Errorf("%d bytes: got %v, wazero %v", size, got, wazeroErr)
		}
	}
}

func FuzzDecode(f *testing.F) {
	f.Add(sample)
	f.Fuzz(func(t *testing.T, module []byte) {
		if readAll(module) != nil {
			return
		}
		m, _ := wasm.Decode(module)
		joined := w.Module()
		for _, s := range m.Sections {
			joined = w.Bytes(joined, int(s.ID), w.Sized(s.Payload))
		}
		again, err := wasm.Decode(joined)
		if err != nil {
			t.Fatal(err)
		}
		expectEqual(t, again, m)
	})
}
