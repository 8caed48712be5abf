package image

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"

	"github.com/chef-symex/chef/internal/command"
)

// GoModule pins a Go module. Sum is its "h1:" hash, as in go.sum.
type GoModule struct {
	Path, Version, Sum string
}

// CopyModule fetches a Go module through the go command, and copies it to dir, where it can be patched.
func (b *Builder) CopyModule(ctx context.Context, module GoModule, dir string) error {
	b.Step("fetching %s@%s", module.Path, module.Version)
	fetched, err := module.Download(ctx)
	if err != nil {
		return err
	}
	return b.Copy(os.DirFS(fetched), ".", dir)
}

// Download fetches the module through the go command, and returns its directory, which is read-only.
func (module GoModule) Download(ctx context.Context) (string, error) {
	name := module.Path + "@" + module.Version
	// The cache may be inside another module, which must not be touched.
	out, err := runGo(ctx, os.TempDir(), "mod", "download", "-json", name)
	if err != nil {
		return "", err
	}
	var fetched struct{ Dir, Sum string }
	if err := json.Unmarshal([]byte(out), &fetched); err != nil {
		return "", fmt.Errorf("go mod download %s: %w", name, err)
	}
	if fetched.Sum != module.Sum {
		return "", fmt.Errorf("wrong checksum: %s has %s, and the pin is %s", name, fetched.Sum, module.Sum)
	}
	return fetched.Dir, nil
}

// Go runs the go command in dir with wasip1 as its target, and returns its output.
func (b *Builder) Go(ctx context.Context, dir string, args ...string) (string, error) {
	return runGo(ctx, dir, args...)
}

func runGo(ctx context.Context, dir string, args ...string) (string, error) {
	// An empty GOFLAGS would let the user's "go env -w" through.
	env := []string{"GOOS=wasip1", "GOARCH=wasm", "CGO_ENABLED=0", "GOWORK=off", "GO111MODULE=on", "GOFLAGS=-mod=mod"}
	out, err := command.Output(ctx, dir, env, "go", args...)
	if errors.Is(err, exec.ErrNotFound) {
		return "", errors.New("this engine needs Go, which is not on PATH: get it from https://go.dev/dl/")
	}
	return out, err
}
