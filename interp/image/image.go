// Package image builds and keeps the engines' images: a patched interpreter as one WASI reactor, and
// the directory of library files that goes with it.
//
// An engine provides a [Recipe]. [Ensure] runs it on first use, and keeps the result in the cache under a
// hash of the recipe's inputs. A release carries its images beside the executable, and those come first.
package image

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/chef-symex/chef/internal/cache"
	"github.com/chef-symex/chef/internal/fetch"
	"github.com/chef-symex/chef/symapi"
)

// builderRevision is part of every image's hash. Increment it when a change to [Builder] changes its output.
const builderRevision = 1

// DirName holds the images: in the cache, and in a release beside the executable.
const DirName = "images"

// An image may have a time zone database, in the directory TimeZoneDirName of its library. The guest sees that at
// GuestTimeZones.
const (
	TimeZoneDirName = "time-zones"
	GuestTimeZones  = "/usr/share/zoneinfo"
)

// Recipe says how to build an engine's image.
type Recipe struct {
	// Name is the value of --engine.
	Name string
	// Upstream names the interpreter and its version, for display.
	Upstream string
	// Language is "python" or "lua".
	Language string
	// Default marks the engine that its language's files get.
	Default bool
	// Sources and Inputs are all that the image depends on: the pinned archives, and the embedded patch,
	// driver and chef module. Embed the recipe's own Go files too, as they hold the compiler's flags.
	Sources []fetch.Source
	Inputs  []fs.FS
	// Modules are the Go modules that it copies. A release carries their licences, and those of Sources.
	Modules []GoModule
	// Base, if set, is built first and cached by itself. The image starts as a copy of its module and library,
	// so a change to the inputs of this recipe alone compiles no interpreter.
	Base *Recipe
	// Build writes the builder's Module, and fills its Library.
	Build func(context.Context, *Builder) error
}

// ListSources returns the sources of the recipe and of its base.
func (r Recipe) ListSources() []fetch.Source {
	if r.Base == nil {
		return r.Sources
	}
	return slices.Concat(r.Base.ListSources(), r.Sources)
}

// Image is a built recipe.
type Image struct {
	Name string
	// Dir holds the module and the library. Its last element is unique to the recipe's inputs.
	Dir string
	// Module is the path of the .wasm file.
	Module string
	// Library is the directory that the guest sees at /chef/lib.
	Library string
}

func newImage(name, dir string) *Image {
	return &Image{Name: name, Dir: dir, Module: filepath.Join(dir, "module.wasm"), Library: filepath.Join(dir, "lib")}
}

// Ensure returns the recipe's image, and builds it if it is missing or corrupt. Each step of a build is
// one line to progress, which may be nil.
func Ensure(ctx context.Context, recipe Recipe, progress io.Writer) (*Image, error) {
	if dir, found := recipe.findShipped(); found && cache.VerifyManifest(dir) {
		return newImage(recipe.Name, dir), nil
	} else if found {
		cache.Report(progress, "%s is corrupt, so the cache is used instead; unpack the release again to repair it", dir)
	}
	dir, err := recipe.getCacheDir()
	if err == nil {
		err = cache.EnsureDir(ctx, dir, progress, func(partial string) error {
			return build(ctx, recipe, newImage(recipe.Name, partial), progress)
		})
	}
	if err != nil {
		return nil, fmt.Errorf("cannot build the %s image: %w", recipe.Name, err)
	}
	return newImage(recipe.Name, dir), nil
}

// FindBuilt returns the recipe's image if it exists and matches its manifest. It builds nothing.
func FindBuilt(recipe Recipe) (*Image, bool) {
	if dir, found := recipe.findShipped(); found && cache.VerifyManifest(dir) {
		return newImage(recipe.Name, dir), true
	}
	dir, err := recipe.getCacheDir()
	if err != nil || !cache.VerifyManifest(dir) {
		return nil, false
	}
	return newImage(recipe.Name, dir), true
}

// findShipped returns the directory of the image in a release, and whether anything is there.
func (r Recipe) findShipped() (dir string, found bool) {
	executable, err := os.Executable()
	if err == nil {
		// The command on PATH may be a link into the release.
		executable, err = filepath.EvalSymlinks(executable)
	}
	name, nameErr := r.getDirName()
	dir = filepath.Join(filepath.Dir(executable), DirName, name)
	return dir, err == nil && nameErr == nil && cache.Exists(dir)
}

// getCacheDir returns the directory of the image in the cache.
func (r Recipe) getCacheDir() (string, error) {
	name, err := r.getDirName()
	if err != nil {
		return "", err
	}
	return cache.Path(DirName, name)
}

// getDirName returns a name that hashes the recipe's inputs.
func (r Recipe) getDirName() (string, error) {
	hash := sha256.New()
	_, _ = fmt.Fprintf(hash, "%d %q %q\n", builderRevision, r.Upstream, fetch.Zig.Version)
	if r.Base != nil {
		baseName, err := r.Base.getDirName()
		if err != nil {
			return "", err
		}
		_, _ = fmt.Fprintln(hash, baseName)
	}
	for _, source := range r.Sources {
		_, _ = fmt.Fprintln(hash, source.SHA256)
	}
	for i, input := range append([]fs.FS{symapi.C}, r.Inputs...) {
		err := walkFiles(input, func(name string, content []byte) error {
			_, err := fmt.Fprintf(hash, "%d %q %d\n%s", i, name, len(content), content)
			return err
		})
		if err != nil {
			return "", err
		}
	}
	return fmt.Sprintf("%s-%x", r.Name, hash.Sum(nil)[:8]), nil
}

func walkFiles(files fs.FS, visit func(name string, content []byte) error) error {
	return fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := fs.ReadFile(files, name)
		if err != nil {
			return err
		}
		return visit(name, content)
	})
}
