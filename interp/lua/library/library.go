// Package library fills the library directory that all Lua engines share: the chef module, and luassert for the busted
// specs of a project that has not installed it.
package library

import (
	"context"
	"embed"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"

	"github.com/chef-symex/chef/internal/fetch"
	"github.com/chef-symex/chef/interp/image"
	"github.com/chef-symex/chef/symapi"
)

//go:embed library.go
var files embed.FS

var luassert = fetch.Source{
	Name:   "luassert-1.9.0.tar.gz",
	SHA256: "1db0fabf1bd87392860375b89a8a37d17b687325c988be0df8c42e7e96e7ed73",
	Debian: fetch.Debian{Suite: "trixie", Source: "lua-luassert"},
	URLs:   []string{"https://github.com/lunarmodules/luassert/archive/refs/tags/v1.9.0.tar.gz"},
}

// say holds luassert's messages.
var say = fetch.Source{
	Name:   "say-1.4.1.tar.gz",
	SHA256: "ce07547ca49ef42cc799e2a30b3c65ce77039978e32e7961799a252d61a56486",
	Debian: fetch.Debian{Suite: "trixie", Source: "lua-say"},
	URLs:   []string{"https://github.com/lunarmodules/say/archive/refs/tags/v1.4.1.tar.gz"},
}

// AddTo returns the recipe of an engine, given that of its interpreter alone. That becomes its base, so a change to the
// chef module compiles nothing.
func AddTo(interpreter image.Recipe) image.Recipe {
	engine := image.Recipe{
		Name: interpreter.Name, Upstream: interpreter.Upstream, Language: "lua", Default: interpreter.Default,
		Sources: []fetch.Source{luassert, say}, Inputs: []fs.FS{files, symapi.Lua}, Modules: interpreter.Modules,
		Base: &interpreter, Build: writeModules,
	}
	interpreter.Name += "-base"
	return engine
}

func writeModules(ctx context.Context, b *image.Builder) error {
	luassertDir, sayDir := filepath.Join(b.Work, "luassert"), filepath.Join(b.Work, "say")
	if err := errors.Join(b.Unpack(ctx, luassert, luassertDir), b.Unpack(ctx, say, sayDir)); err != nil {
		return err
	}
	return errors.Join(
		initializeControlVariables(filepath.Join(luassertDir, "src", "util.lua")),
		b.Copy(os.DirFS(luassertDir), "src", filepath.Join(b.Library, "luassert")),
		b.Copy(os.DirFS(sayDir), "src", b.Library),
		b.Copy(symapi.Lua, "lua", b.Library),
	)
}

var loopOverNext = regexp.MustCompile(`in next, (\w+) do`)

// initializeControlVariables adds the third value to each `for ... in next, t`, as GopherLua does not default it to nil.
func initializeControlVariables(path string) error {
	source, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	return os.WriteFile(path, loopOverNext.ReplaceAll(source, []byte("in next, $1, nil do")), 0o644)
}
