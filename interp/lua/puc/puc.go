// Package puc is what the engines of PUC Lua share: the recipe, and the C code in support/.
// That code is the driver, and the logic that the hunks of each version's patch call.
package puc

import (
	"context"
	"embed"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/chef-symex/chef/internal/fetch"
	"github.com/chef-symex/chef/interp/image"
	"github.com/chef-symex/chef/interp/libc"
	"github.com/chef-symex/chef/interp/lua/library"
)

//go:embed puc.go c_modules.go modules support
var shared embed.FS

// Version is what sets one version of PUC Lua apart.
type Version struct {
	Name, Upstream string
	Default        bool
	Source         fetch.Source
	// Files holds the patch, named chef.patch, and the Go file that fills in this struct.
	Files fs.FS
	// Extend, if set, changes the patched sources in a directory, and ExtensionFiles holds all that it depends on.
	ExtensionFiles []fs.FS
	Extend         func(b *image.Builder, root string) error
	// Flags holds the compiler's flags for this version alone.
	Flags []string
}

// The files of upstream's own commands, lua and luac.
var commandFiles = []string{"lua.c", "luac.c", "print.c"}

// These replace some of libc's functions, so each is linked before any object that calls them.
var libcFiles = []string{"bytes.c", "as_linux.c"}

var compileFlags = []string{
	"-O2", "-fno-strict-aliasing", "-I", ".", "-include", "puc.h",
	"-D_GNU_SOURCE", "-D_WASI_EMULATED_SIGNAL", "-D_WASI_EMULATED_PROCESS_CLOCKS",
}

// Lua's limit of 200 nested C calls fits in this stack several times.
var linkFlags = []string{"-O2", "-g", "-Wl,-z,stack-size=1048576", "-lwasi-emulated-process-clocks"}

// Recipe returns the recipe of a version's image.
func Recipe(version Version) image.Recipe {
	return library.AddTo(image.Recipe{
		Name:     version.Name,
		Upstream: version.Upstream,
		Default:  version.Default,
		Sources:  append([]fetch.Source{version.Source}, listModuleSources()...),
		Inputs:   append([]fs.FS{version.Files, shared, libc.Files}, version.ExtensionFiles...),
		Build:    version.build,
	})
}

func (v Version) build(ctx context.Context, b *image.Builder) error {
	root := filepath.Join(b.Work, "lua")
	src := filepath.Join(root, "src")
	if err := b.Unpack(ctx, v.Source, root); err != nil {
		return err
	}
	if err := b.Patch(v.Files, "chef.patch", root); err != nil {
		return err
	}
	if err := b.Copy(shared, "support", src); err != nil {
		return err
	}
	if err := b.Copy(libc.Files, "c", src); err != nil {
		return err
	}
	if v.Extend != nil {
		if err := v.Extend(b, root); err != nil {
			return err
		}
	}
	files, err := fs.Glob(os.DirFS(src), "*.c")
	if err != nil {
		return err
	}
	files = slices.DeleteFunc(files, func(name string) bool { return slices.Contains(slices.Concat(commandFiles, libcFiles), name) })
	for _, module := range CModules {
		moduleFiles, err := module.unpack(ctx, b, src)
		if err != nil {
			return err
		}
		files = append(files, moduleFiles...)
	}
	flags := slices.Concat(compileFlags, v.Flags, []string{"-DPUC_ENGINE=" + strconv.Quote(v.Name)})
	objects, err := b.Compile(ctx, src, slices.Concat(libcFiles, files), flags...)
	if err != nil {
		return err
	}
	return b.Link(ctx, objects, linkFlags...)
}
