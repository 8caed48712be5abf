package main

import (
	"context"
	"os"
	"path/filepath"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/chef-symex/chef/internal/fetch"
)

// provideStockTools sets $PYTHON, $PYTEST7, $ATHERIS, $HYPOTHESIS, $BUSTED or $LUAROCKS to that tool, or for "symapi" copies that directory in.
func provideStockTools(ts *testscript.TestScript, _ bool, names []string) {
	programs := map[string]fetch.Program{
		"python": fetch.Pytest, "busted": fetch.Busted, "luarocks": fetch.LuaRocks,
		"atheris": fetch.Atheris, "hypothesis": fetch.Hypothesis, "pytest7": fetch.Pytest7,
	}
	for _, name := range names {
		if name == "symapi" {
			ts.Check(os.CopyFS(ts.MkAbs(name), os.DirFS(filepath.Join("..", "..", name))))
			continue
		}
		path, err := fetch.Tool(context.Background(), programs[name], os.Stderr)
		ts.Check(err)
		ts.Setenv(strings.ToUpper(name), path)
	}
}
