package goguest

import (
	"encoding/binary"
	"os"

	"github.com/chef-symex/chef/chef/wasm"
)

// Go compiles a function to a loop around nested blocks, one for each label that it may jump to or resume at:
//
//	loop; block; block; ...; local.get 0; br_table; end; (label 0) end; (label 1) ... end
//
// and each jump to `i32.const LABEL; local.set 0; br LOOP`. For a later label, one br does the same. That spares
// both executors an indirect jump and a step on most branches of the interpreter.

// shortenJumps rewrites the forward jumps of the module at path.
func shortenJumps(path string) error {
	original, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	module, err := wasm.Decode(original)
	if err != nil {
		return err
	}
	code := binary.AppendUvarint(nil, uint64(len(module.Funcs)))
	for _, f := range module.Funcs {
		code = appendSized(code, withShortJumps(f.Body))
	}
	out := []byte(wasm.Header)
	for _, section := range module.Sections {
		if section.ID == wasm.SectionCode {
			section.Payload = code
		}
		out = appendSized(append(out, byte(section.ID)), section.Payload)
	}
	return os.WriteFile(path, out, 0o644)
}

func appendSized(out, payload []byte) []byte {
	return append(binary.AppendUvarint(out, uint64(len(payload))), payload...)
}

// dispatcher is the loop of a function, with its table.
type dispatcher struct {
	// Depths count the labels that are open, so that a br at depth d with label l goes to the one at depth d-l.
	loop, table int
	targets     []uint32
}

// withShortJumps gives a body of any other shape as it is.
func withShortJumps(body []byte) []byte {
	reader := wasm.NewReader(body)
	d, found := readDispatcher(reader)
	if !found {
		return body
	}
	var out []byte
	var label, store, in wasm.Instr
	// Of the dispatcher's labels, those down to the depth `open` have not ended.
	copied, depth, open := 0, d.table, d.table
	for ; reader.Next(&in); label, store = store, in {
		switch in.Op {
		case wasm.Block, wasm.Loop, wasm.If:
			depth++
		case wasm.End:
			depth--
			open = min(open, depth)
		case wasm.Br:
			isJump := label.Op == wasm.I32Const && store.Op == wasm.LocalSet && store.A == 0 && depth-int(in.A) == d.loop
			if !isJump || label.A >= uint64(len(d.targets)) {
				continue
			}
			if target := d.table - int(d.targets[label.A]); target <= open {
				out = append(append(out, body[copied:label.Offset]...), wasm.Br)
				out, copied = binary.AppendUvarint(out, uint64(depth-target)), reader.Offset()
			}
		}
	}
	return append(out, body[copied:]...)
}

// readDispatcher reads up to the end of the table.
func readDispatcher(reader *wasm.Reader) (d dispatcher, found bool) {
	var previous, in wasm.Instr
	for ; reader.Next(&in); previous = in {
		switch in.Op {
		case wasm.Block, wasm.If:
			d.table++
		case wasm.End:
			d.table--
		case wasm.Loop:
			d.table++
			d.loop = d.table
		case wasm.BrTable:
			d.targets = append(in.Targets, uint32(in.A))
			return d, d.loop != 0 && previous.Op == wasm.LocalGet && previous.A == 0
		}
	}
	return d, false
}
