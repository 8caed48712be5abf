package program

import (
	"os"
	"path/filepath"
	"reflect"
	"testing"

	"github.com/chef-symex/chef/chef"
	"github.com/chef-symex/chef/chef/vm"
	"github.com/chef-symex/chef/chef/wasm"
	"github.com/chef-symex/chef/internal/command"
	"github.com/chef-symex/chef/internal/fetch"
)

// FuzzCase checks that a case which is accepted round-trips through Input.Case.
func FuzzCase(f *testing.F) {
	f.Add("2d6e", "0a", "1.ff.0")
	f.Fuzz(func(t *testing.T, arg, stdin, marked string) {
		first, err := ParseInput(chef.Case{Args: []string{arg}, Stdin: stdin, Marked: marked})
		if err != nil {
			return
		}
		if second, err := ParseInput(first.Case()); err != nil || !reflect.DeepEqual(first, second) {
			t.Errorf("%+v round-tripped to %+v: %v", first, second, err)
		}
	})
}

// FuzzSymbols checks that every instruction has a frame, whatever the module's names and DWARF hold.
func FuzzSymbols(f *testing.F) {
	const source = "static int inner(volatile int *p) { return *p / 3; }\nint outer(int *p) { return inner(p) + inner(p + 1); }\n"
	dir := f.TempDir()
	zig, err := fetch.Tool(f.Context(), fetch.Zig, os.Stderr)
	if err == nil {
		err = os.WriteFile(filepath.Join(dir, "a.c"), []byte(source), 0o666)
	}
	if err == nil {
		_, err = command.Output(f.Context(), dir, []string{"ZIG_GLOBAL_CACHE_DIR=" + f.TempDir()}, zig,
			"cc", "-target", "wasm32-freestanding", "-g", "-O2", "-c", "a.c", "-o", "a.wasm")
	}
	seed, readErr := os.ReadFile(filepath.Join(dir, "a.wasm"))
	if err != nil || readErr != nil {
		f.Fatal(err, readErr)
	}
	f.Add(seed)
	f.Fuzz(func(t *testing.T, binary []byte) {
		module, err := wasm.Decode(binary)
		if err != nil || len(module.Funcs) == 0 {
			return
		}
		s, inlined := newSymbols(module), false
		for offset := range uint32(32) {
			frames := s.getFrames(vm.Origin{Function: uint32(len(module.FuncImports)), Offset: offset})
			inlined = inlined || len(frames) > 1
			if len(frames) == 0 {
				t.Fatalf("offset %d has no frame", offset)
			}
		}
		if !inlined && string(binary) == string(seed) {
			t.Error("the seed module has no inlined call")
		}
	})
}
