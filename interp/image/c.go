package image

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/chef-symex/chef/internal/cache"
	"github.com/chef-symex/chef/internal/command"
	"github.com/chef-symex/chef/internal/fetch"
	"github.com/chef-symex/chef/symapi"
)

// filesPerReport is how many C files make one line of progress.
const filesPerReport = 25

// Compile compiles C files for wasm32-wasi on all cores, and returns their objects in order. Files and flags
// may be relative to dir. "chef.h" is on the include path. zig caches each object by its inputs.
func (b *Builder) Compile(ctx context.Context, dir string, files []string, flags ...string) ([]string, error) {
	include, objectDir := filepath.Join(b.Work, "chef-include"), filepath.Join(b.Work, "chef-objects")
	if err := b.Copy(symapi.C, "c", include); err != nil {
		return nil, err
	}
	if err := os.MkdirAll(objectDir, 0o755); err != nil {
		return nil, err
	}
	cc, err := b.newCompiler(ctx)
	if err != nil {
		return nil, err
	}
	b.Step("compiling %d C files", len(files))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	var reporting sync.Mutex
	done := 0
	objects := make([]string, len(files))
	for i, file := range files {
		// Directories repeat file names, and a file may be compiled twice with other flags.
		key := sha256.Sum256(fmt.Appendf(nil, "%q %q %q", dir, file, flags))
		objects[i] = filepath.Join(objectDir, fmt.Sprintf("%s-%x.o", strings.TrimSuffix(filepath.Base(file), ".c"), key[:4]))
		group.Go(func() error {
			if err := cc(ctx, dir, slices.Concat(flags, []string{"-I", include, "-c", file, "-o", objects[i]})); err != nil {
				return fmt.Errorf("compiling %s: %w", file, err)
			}
			reporting.Lock()
			defer reporting.Unlock()
			done++
			if done%filesPerReport == 0 {
				b.Step("compiled %d of %d", done, len(files))
			}
			return nil
		})
	}
	return objects, group.Wait()
}

// Link links objects into the image's module, as a reactor.
func (b *Builder) Link(ctx context.Context, objects []string, flags ...string) error {
	return b.LinkCommand(ctx, b.Module, objects, append([]string{"-mexec-model=reactor"}, flags...)...)
}

// LinkCommand links objects into a WASI program at output, for a recipe that runs one while it builds.
func (b *Builder) LinkCommand(ctx context.Context, output string, objects []string, flags ...string) error {
	cc, err := b.newCompiler(ctx)
	if err != nil {
		return err
	}
	b.Step("linking %s", filepath.Base(output))
	args := []string{"-o", output}
	for _, object := range objects {
		// Windows allows a command line only 32 KiB.
		args = append(args, strings.TrimPrefix(object, b.Work+string(filepath.Separator)))
	}
	return cc(ctx, b.Work, append(args, flags...))
}

// newCompiler returns a function that runs zig cc, with zig's caches inside ours.
func (b *Builder) newCompiler(ctx context.Context) (func(ctx context.Context, dir string, args []string) error, error) {
	zigCache, err := cache.Path("zig")
	if err == nil && b.zigPath == "" {
		b.zigPath, err = b.Tool(ctx, fetch.Zig)
	}
	env := []string{"ZIG_GLOBAL_CACHE_DIR=" + zigCache, "ZIG_LOCAL_CACHE_DIR=" + zigCache}
	return func(ctx context.Context, dir string, args []string) error {
		_, err := command.Output(ctx, dir, env, b.zigPath, append([]string{"cc", "-target", "wasm32-wasi"}, args...)...)
		return err
	}, err
}
