package image

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"github.com/chef-symex/chef/internal/cache"
	"github.com/chef-symex/chef/internal/fetch"
)

// Builder has the steps that recipes share. Its paths are absolute.
type Builder struct {
	// Work is an empty directory for the build. It has the same path in every build of an engine, so that
	// the compilers' caches hit. It is kept only if the build fails.
	Work string
	// Module is the .wasm file to write.
	Module string
	// Library is an empty directory to fill with what the guest sees at /chef/lib.
	Library string
	// Base is the built image of the recipe's Base, or nil. Module and Library start as copies of its own.
	Base *Image

	recipe   Recipe
	progress io.Writer
	zigPath  string
}

func build(ctx context.Context, recipe Recipe, image *Image, progress io.Writer) error {
	var base *Image
	if recipe.Base != nil {
		var err error
		if base, err = Ensure(ctx, *recipe.Base, progress); err != nil {
			return err
		}
	}
	work, err := cache.Path("work", recipe.Name)
	if err != nil {
		return err
	}
	unlock, err := cache.Lock(ctx, work, progress)
	if err != nil {
		return err
	}
	defer unlock()
	if err := errors.Join(os.RemoveAll(work), os.Mkdir(work, 0o755), os.Mkdir(image.Library, 0o755)); err != nil {
		return err
	}

	start := time.Now()
	b := &Builder{Work: work, Module: image.Module, Library: image.Library, Base: base, recipe: recipe, progress: progress}
	b.Step("building the image of %s, which later runs will reuse", recipe.Upstream)
	if err := b.copyBase(); err != nil {
		return annotateFullDisk(err, work)
	}
	if err := recipe.Build(ctx, b); err != nil {
		return annotateFullDisk(err, work)
	}
	if !cache.Exists(b.Module) {
		return errors.New("the recipe wrote no module")
	}
	b.Step("built in %.0f s", time.Since(start).Seconds())
	return os.RemoveAll(work)
}

func (b *Builder) copyBase() error {
	if b.Base == nil {
		return nil
	}
	return errors.Join(
		b.Copy(os.DirFS(b.Base.Dir), filepath.Base(b.Base.Module), b.Module),
		os.CopyFS(b.Library, os.DirFS(b.Base.Library)),
	)
}

// annotateFullDisk adds to a failure that the disk is full, if it is. A compiler may then abort with no message.
func annotateFullDisk(failure error, dir string) error {
	const probeBytes = 8 << 20
	probe := filepath.Join(dir, ".probe")
	defer func() { _ = os.Remove(probe) }()
	if err := os.WriteFile(probe, make([]byte, probeBytes), 0o644); errors.Is(err, syscall.ENOSPC) {
		return fmt.Errorf("%w\nThe disk that holds %s is full (CHEF_CACHE chooses the cache's directory)", failure, dir)
	}
	return failure
}

// Step shows one line of progress.
func (b *Builder) Step(format string, args ...any) {
	cache.Report(b.progress, "%s: %s", b.recipe.Name, fmt.Sprintf(format, args...))
}

// Tool returns the path of a program, and installs it if need be.
func (b *Builder) Tool(ctx context.Context, program fetch.Program) (string, error) {
	return fetch.Tool(ctx, program, b.progress)
}

// Unpack fetches one of the recipe's sources, and unpacks it into dir without its top directory.
func (b *Builder) Unpack(ctx context.Context, source fetch.Source, dir string) error {
	if !slices.ContainsFunc(b.recipe.Sources, func(s fetch.Source) bool { return s.SHA256 == source.SHA256 }) {
		return fmt.Errorf("%s is not among the recipe's Sources", source.Name)
	}
	b.Step("unpacking %s", source.Name)
	return source.Unpack(ctx, dir, b.progress)
}

// Copy copies a file or a directory of files to the path to, over what is there. The name "." is all the files.
func (b *Builder) Copy(files fs.FS, name, to string) error {
	if content, err := fs.ReadFile(files, name); err == nil {
		return b.Write(to, content)
	}
	dir, err := fs.Sub(files, name)
	if err == nil {
		err = walkFiles(dir, func(name string, content []byte) error {
			return b.Write(filepath.Join(to, name), content)
		})
	}
	if err != nil {
		return fmt.Errorf("cannot copy %s: %w", name, err)
	}
	return nil
}

// Write writes a file, and makes its directory.
func (b *Builder) Write(path string, content []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return os.WriteFile(path, content, 0o644)
}
