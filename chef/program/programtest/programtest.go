// Package programtest compiles the programs that tests explore.
package programtest

import (
	"context"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/chef-symex/chef/internal/cache"
	"github.com/chef-symex/chef/internal/command"
	"github.com/chef-symex/chef/internal/fetch"
)

// Heap among the flags of Compile links the checked heap.
const Heap = "heap"

// Compile compiles a file of C or Go to the module output. The flags are those of zig cc or of go build.
func Compile(ctx context.Context, source, output string, flags ...string) error {
	_, self, _, _ := runtime.Caller(0)
	root := filepath.Join(self, "..", "..", "..", "..")
	source, err := filepath.Abs(source)
	if err != nil {
		return err
	}
	if strings.HasSuffix(source, ".go") {
		args := append(append([]string{"build", "-o", output}, flags...), source)
		_, err := command.Output(ctx, root, []string{"GOOS=wasip1", "GOARCH=wasm"}, "go", args...)
		return err
	}
	zig, err := fetch.Tool(ctx, fetch.Zig, os.Stderr)
	if err != nil {
		return err
	}
	zigCache, err := cache.Path("zig")
	if err != nil {
		return err
	}
	include := filepath.Join(root, "symapi", "c")
	args := []string{"cc", "-target", "wasm32-wasi", "-I", include, source, "-o", output}
	for _, flag := range flags {
		if flag == Heap {
			flag = filepath.Join(include, "chef_heap.c")
		}
		args = append(args, flag)
	}
	_, err = command.Output(ctx, filepath.Dir(source), []string{"ZIG_GLOBAL_CACHE_DIR=" + zigCache, "ZIG_LOCAL_CACHE_DIR=" + zigCache}, zig, args...)
	return err
}
