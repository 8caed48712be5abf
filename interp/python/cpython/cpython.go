// Package cpython is the recipe of the cpython engine: CPython with its standard library and the C libraries in pins.go.
//
// zig is its only tool. port/ stands in for what configure would write, sources.go and modules.go for
// the Makefile, and a first, smaller wasm program for the Python that compiles the library.
// The patches call symbolic/ to adapt the interpreter to symbolic data, and port/ to make it act as on x86-64 Linux.
// driver/ has the image's exports, and stock/ the tables of what stock interpreters have.
package cpython

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"

	"github.com/chef-symex/chef/internal/fetch"
	"github.com/chef-symex/chef/interp/image"
	"github.com/chef-symex/chef/interp/libc"
	"github.com/chef-symex/chef/interp/python/cpython/stock"
	"github.com/chef-symex/chef/symapi"
)

// files holds the Go files too, so that a change of flags makes a new image.
//
//go:embed *.patch bytecode.go compiler.go cpython.go library.go modules.go pytest.go sources.go tables.go time_zones.go */*.[ch]
var files embed.FS

// Version is a release of CPython, and what the build needs to know of it.
type Version struct {
	Minor, Micro int
	Source       fetch.Source
	// Date is that of the release, as C's __DATE__ has it.
	Date string
	// Magic is the number in the first two bytes of its .pyc files.
	Magic uint16
	// Patches names its patches among the embedded files.
	Patches []string
}

// Recipe returns the recipe of the default engine.
func Recipe() image.Recipe {
	recipe := python313.NewRecipe("cpython")
	recipe.Default = true
	return recipe
}

// NewRecipe returns the recipe of an engine of this version. Its base is the interpreter with the standard library and pytest.
func (v Version) NewRecipe(name string) image.Recipe {
	upstream := fmt.Sprintf("CPython 3.%d.%d", v.Minor, v.Micro)
	return image.Recipe{
		Name:     name,
		Upstream: upstream,
		Language: "python",
		Inputs:   []fs.FS{packageFiles, symapi.Python},
		Build:    v.writePackages,
		Base: &image.Recipe{
			Name:     name + "-base",
			Upstream: upstream,
			Sources:  slices.Concat([]fetch.Source{v.Source, timeZones}, listLibrarySources(), pytestSources),
			Inputs:   []fs.FS{files, stock.Files, libc.Files},
			Build:    v.buildInterpreter,
		},
	}
}

// linkFlags make the C stack large enough for CPython's own recursion limits. zig puts the stack at the bottom
// of memory, so that an overflow traps and overwrites nothing.
var linkFlags = []string{
	"-Wl,-z,stack-size=8388608",
	"-lwasi-emulated-getpid", "-lwasi-emulated-process-clocks", "-lwasi-emulated-signal",
}

func (v Version) buildInterpreter(ctx context.Context, b *image.Builder) error {
	if err := v.prepare(ctx, b); err != nil {
		return err
	}
	core, err := compile(ctx, b, libcUnit, coreUnit, getBuildInfoUnit(v), codeGeneratorUnit, supportUnit)
	if err != nil {
		return err
	}
	builtIn, err := compile(ctx, b, moduleUnits()...)
	if err != nil {
		return err
	}
	if err := writeLibrary(b); err != nil {
		return err
	}
	if err := errors.Join(writeTimeZones(ctx, b), writePytest(ctx, b)); err != nil {
		return err
	}
	shared := slices.Concat(core, builtIn)
	if err := v.writeBytecode(ctx, b, shared); err != nil {
		return err
	}
	rest, err := compile(ctx, b, getImageUnit(v))
	if err != nil {
		return err
	}
	return b.Link(ctx, slices.Concat(shared, rest), linkFlags...)
}

// prepare makes the work directory CPython's patched tree, with a directory for each C library and our own files in chef/.
func (v Version) prepare(ctx context.Context, b *image.Builder) error {
	if err := b.Unpack(ctx, v.Source, b.Work); err != nil {
		return err
	}
	for _, library := range libraries {
		if err := b.Unpack(ctx, library.source, filepath.Join(b.Work, library.directory)); err != nil {
			return err
		}
	}
	for _, patch := range v.Patches {
		if err := b.Patch(files, patch, b.Work); err != nil {
			return err
		}
	}
	if err := b.Copy(files, ".", filepath.Join(b.Work, "chef")); err != nil {
		return err
	}
	if err := b.Copy(libc.Files, "c", filepath.Join(b.Work, "chef", "port")); err != nil {
		return err
	}
	return errors.Join(writeModuleTable(b), writeStockTables(b))
}
