package export

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/chef-symex/chef/internal/fetch"
)

// fuzzValues checks, with a stock interpreter's script, each literal that is exported as it is: if it parses at
// all, it must be one value that names nothing.
func fuzzValues(f *testing.F, value func(string) string, program fetch.Program, args ...string) {
	interpreter, err := fetch.Tool(f.Context(), program, os.Stderr)
	if err != nil {
		f.Fatal(err)
	}
	for _, seed := range []string{`"a\"\010"`, `{1, a = -2e3}`, `[b'\x00', (None,), {1: 2.5}]`, `1), (2`, `1, 2`, `name`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, literal string) {
		if value(literal) != literal {
			return
		}
		judge := exec.CommandContext(t.Context(), interpreter, args...)
		judge.Stdin = strings.NewReader(literal)
		if output, err := judge.CombinedOutput(); err != nil {
			t.Errorf("%q is no plain value: %s", literal, output)
		}
	})
}

func FuzzPythonValue(f *testing.F) {
	fuzzValues(f, pythonValue, fetch.Python, "-ISX", "utf8", "-c", `
import ast, sys
try: tree = ast.parse(f"[{sys.stdin.read()}, 0]", mode="eval").body
except (SyntaxError, MemoryError): sys.exit()
assert len(tree.elts) == 2 and not any(isinstance(node, ast.Name) for node in ast.walk(tree))`)
}

func FuzzLuaValue(f *testing.F) {
	fuzzValues(f, luaValue, fetch.Lua54, "-e", `
local named
local chunk = load("return " .. io.read "a" .. ", 0", "", "t", setmetatable({}, {__index = function() named = true end}))
local results = table.pack(pcall(chunk))
assert(not named and (not results[1] or results.n == 3))`)
}
