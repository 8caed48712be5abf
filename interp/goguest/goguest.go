// Package goguest is what the engines of interpreters written in Go share: the recipe, the changes to Go's own
// runtime, and in driver/ the exports of the image.
//
// Go's tools skip a directory whose name starts with an underscore. Those here and in the engines hold guest code that
// compiles only inside a patched package.
package goguest

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"

	"github.com/chef-symex/chef/internal/command"
	"github.com/chef-symex/chef/interp/image"
	"github.com/chef-symex/chef/symapi"
)

//go:embed goguest.go overlay.go jumps.go driver _std
var shared embed.FS

// Engine is what sets one interpreter apart.
type Engine struct {
	Name, Upstream, Language string
	Module                   image.GoModule
	// GoVersion is the go line of the module's go.mod, which decides what its code means.
	GoVersion string
	// Files holds chef.patch, the files to add to the module in _support, the main package in _main, and the Go file
	// that fills in this struct.
	Files fs.FS
}

// Recipe returns the recipe of an engine's image.
func Recipe(engine Engine) image.Recipe {
	return image.Recipe{
		Name: engine.Name, Upstream: engine.Upstream, Language: engine.Language,
		Modules: []image.GoModule{engine.Module}, Inputs: []fs.FS{engine.Files, shared, symapi.Go}, Build: engine.build,
	}
}

const mainModule = `module github.com/chef-symex/chef

go 1.27.0

require %[1]s %[2]s

replace %[1]s => ../upstream
`

func (e Engine) build(ctx context.Context, b *image.Builder) error {
	upstream, main := filepath.Join(b.Work, "upstream"), filepath.Join(b.Work, "main")
	if err := b.CopyModule(ctx, e.Module, upstream); err != nil {
		return err
	}
	err := errors.Join(
		b.Patch(e.Files, "chef.patch", upstream),
		b.Copy(e.Files, "_support", upstream),
		// Only upstream's commands and tests need other modules.
		b.Write(filepath.Join(upstream, "go.mod"), fmt.Appendf(nil, "module %s\n\ngo %s\n", e.Module.Path, e.GoVersion)),
		b.Copy(e.Files, "_main", main),
		b.Copy(symapi.Go, "go", filepath.Join(main, "symapi", "go")),
		b.Copy(shared, "driver", filepath.Join(main, "interp", "goguest", "driver")),
		b.Write(filepath.Join(main, "go.mod"), fmt.Appendf(nil, mainModule, e.Module.Path, e.Module.Version)),
	)
	if err != nil {
		return err
	}
	if err := compile(ctx, b, main); err != nil {
		return err
	}
	return shortenJumps(b.Module)
}

// compile builds the main package in dir as a reactor, with the changes to Go's runtime.
func compile(ctx context.Context, b *image.Builder, dir string) error {
	root, err := b.Go(ctx, dir, "env", "GOROOT")
	if err != nil {
		return err
	}
	root = strings.TrimSpace(root)
	overlay, err := writeOverlay(b, root)
	if err != nil {
		return err
	}
	b.Step("compiling with go build")
	// A toolchain that Go downloaded lies in the module cache, where -overlay refuses to replace a file. The build
	// needs no module, so it gets another cache.
	env := []string{
		"GOOS=wasip1", "GOARCH=wasm", "CGO_ENABLED=0", "GOWORK=off", "GO111MODULE=on", "GOFLAGS=-mod=mod",
		"GOROOT=" + root, "GOTOOLCHAIN=local", "GOMODCACHE=" + filepath.Join(b.Work, "modules"),
		// Otherwise compiled code calls an allocator for each size, past the change to mallocgc.
		"GOEXPERIMENT=nosizespecializedmalloc",
	}
	_, err = command.Output(ctx, dir, env, filepath.Join(root, "bin", "go"),
		"build", "-buildmode=c-shared", "-buildvcs=false", "-trimpath", "-overlay", overlay, "-o", b.Module, ".")
	return err
}
