// Package wasmspec reads the tests of the WebAssembly specification.
package wasmspec

import (
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/chef-symex/chef/chef/expr"
	"github.com/chef-symex/chef/chef/wasm"
	"github.com/chef-symex/chef/internal/command"
	"github.com/chef-symex/chef/internal/fetch"
)

// Command is one command of a script, in the form that wast2json gives it.
type Command struct {
	Type, Name, As, Text string
	// Filename is the absolute path of the module.
	Filename string
	Line     int
	Action   Action
	Expected []Value
}

// Action calls a function, or gets a global.
type Action struct {
	Type, Module, Field string
	Args                []Value
}

// Value is an argument or an expected result.
type Value struct{ Type, Value string }

// ListScripts returns the .wast files in WASM_SPEC_DIR, which is relative to root, the root of the repository. If there
// are none, or wast2json cannot be installed, it skips the test, or in CI fails it.
func ListScripts(t *testing.T, root string) []string {
	directory := cmp.Or(os.Getenv("WASM_SPEC_DIR"), "../shared/wasm-spec")
	if !filepath.IsAbs(directory) {
		directory = filepath.Join(root, directory)
	}
	files, _ := filepath.Glob(filepath.Join(directory, "*.wast"))
	if len(files) == 0 {
		skipOutsideCI(t, directory+" has no .wast files: set WASM_SPEC_DIR to test/core of the WebAssembly specification")
	}
	if _, err := fetch.Tool(t.Context(), fetch.Wast2JSON, os.Stderr); err != nil {
		skipOutsideCI(t, err.Error())
	}
	return files
}

func skipOutsideCI(t *testing.T, reason string) {
	if os.Getenv("CI") == "true" {
		t.Fatal(reason)
	}
	t.Skip(reason)
}

// ReadScript returns the commands of a .wast file.
func ReadScript(t *testing.T, file string) []Command {
	tool, err := fetch.Tool(t.Context(), fetch.Wast2JSON, os.Stderr)
	must(t, err)
	directory := t.TempDir()
	list := filepath.Join(directory, "commands.json")
	_, err = command.Output(t.Context(), "", nil, tool, "--no-check", file, "-o", list)
	must(t, err)
	text, err := os.ReadFile(list)
	must(t, err)
	var parsed struct{ Commands []Command }
	must(t, json.Unmarshal(text, &parsed))
	for i := range parsed.Commands {
		parsed.Commands[i].Filename = filepath.Join(directory, parsed.Commands[i].Filename)
	}
	return parsed.Commands
}

// DecodeModule returns the module of c.
func (c Command) DecodeModule(t *testing.T) *wasm.Module {
	binary, err := os.ReadFile(c.Filename)
	must(t, err)
	module, err := wasm.Decode(binary)
	must(t, err)
	return module
}

// GetTrap returns the expected trap, without an index at its end, as in "uninitialized element 2".
func (c Command) GetTrap() string { return strings.TrimRight(c.Text, " 0123456789") }

// ParseArguments returns the bits of each argument.
func (a Action) ParseArguments(t *testing.T) (arguments []uint64) {
	for _, argument := range a.Args {
		arguments = append(arguments, argument.parseBits(t))
	}
	return arguments
}

// Matches reports whether v allows the result got, which is zero-extended.
func (v Value) Matches(t *testing.T, got uint64) bool {
	width, quietNaN := uint8(64), uint64(0x7ff8<<48)
	if v.Type == "f32" {
		width, quietNaN = 32, 0x7fc<<20
	}
	switch v.Value {
	case "nan:canonical":
		return got&^expr.SignBit(width) == quietNaN
	case "nan:arithmetic":
		return got&quietNaN == quietNaN && got <= expr.Mask(width)
	}
	return got == v.parseBits(t)
}

func (v Value) parseBits(t *testing.T) uint64 {
	if v.Value == "null" {
		return 0
	}
	n, err := strconv.ParseUint(v.Value, 10, 64)
	must(t, err)
	// Zero is the null reference.
	return n + expr.Bit(v.Type == "externref")
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
