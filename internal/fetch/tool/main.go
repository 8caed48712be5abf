// Command tool prints the path of each named tool, after installing it if it is missing.
// The Makefile gets its tools this way.
//
//	go run ./internal/fetch/tool NAME...
package main

import (
	"context"
	"fmt"
	"log"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/chef-symex/chef/internal/fetch"
)

var programs = map[string]fetch.Program{
	"zig":        fetch.Zig,
	"python":     fetch.Python,
	"lua5.1":     fetch.Lua51,
	"lua5.4":     fetch.Lua54,
	"lua5.5":     fetch.Lua55,
	"luajit":     fetch.LuaJIT,
	"wast2json":  fetch.Wast2JSON,
	"z3":         fetch.Z3,
	"pytest":     fetch.Pytest,
	"busted":     fetch.Busted,
	"hypothesis": fetch.Hypothesis,
	"luarocks":   fetch.LuaRocks,
	"temporal":   fetch.Temporal,
	"seaweedfs":  fetch.SeaweedFS,

	"ruff": {
		Name: "ruff", Version: "0", Commands: []string{"ruff"},
		Probe: []string{"--version"}, Prints: regexp.MustCompile(`^ruff 0\.`),
		Conda: "ruff=0", Pip: "ruff<1", Home: "https://docs.astral.sh/ruff/",
	},
	"mypy": {
		Name: "mypy", Version: "2", Commands: []string{"mypy"},
		Probe: []string{"--version"}, Prints: regexp.MustCompile(`^mypy 2\.`),
		Conda: "mypy=2", Pip: "mypy==2.*", Home: "https://mypy-lang.org/",
	},
	"luacheck": {
		Name: "luacheck", Version: "1", Commands: []string{"luacheck"},
		Probe: []string{"--version"}, Prints: regexp.MustCompile(`^Luacheck: 1\.`),
		Debian: "lua-check", Home: "https://github.com/lunarmodules/luacheck",
		DebianSetup: `modules=$root/usr/share/lua/5.1
export PATH="$root/usr/bin:$PATH" LUA_PATH="$modules/?.lua;$modules/?/init.lua;;" LUA_CPATH="$libraries/lua/5.1/?.so;;"`,
	},
}

func main() {
	log.SetFlags(0)
	for _, name := range os.Args[1:] {
		program, ok := programs[name]
		if !ok {
			log.Fatalf("unknown tool %q: the tools are %s", name, strings.Join(slices.Sorted(maps.Keys(programs)), ", "))
		}
		path, err := fetch.Tool(context.Background(), program, os.Stderr)
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(path)
	}
}
