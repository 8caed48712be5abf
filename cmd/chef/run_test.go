package main

import (
	"context"
	"encoding/hex"
	"os"
	"path/filepath"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/chef-symex/chef/chef/program/programtest"
	"github.com/chef-symex/chef/chef/wasm"
	"github.com/chef-symex/chef/chef/wasm/wasmtest"
)

func compileProgram(ts *testscript.TestScript, _ bool, args []string) {
	source := ts.MkAbs(args[0])
	ts.Check(programtest.Compile(context.Background(), source, strings.TrimSuffix(source, filepath.Ext(source))+".wasm", args[1:]...))
}

func stripModule(ts *testscript.TestScript, _ bool, args []string) {
	module, err := wasm.Decode([]byte(ts.ReadFile(args[0])))
	ts.Check(err)
	var sections []any
	for _, section := range module.Sections {
		if section.ID != wasm.SectionCustom {
			sections = append(sections, int(section.ID), wasmtest.Sized(section.Payload))
		}
	}
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), wasmtest.Module(sections...), 0o666))
}

func writeHexFile(ts *testscript.TestScript, _ bool, args []string) {
	data, err := hex.DecodeString(strings.Join(args[1:], ""))
	ts.Check(err)
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), data, 0o666))
}
