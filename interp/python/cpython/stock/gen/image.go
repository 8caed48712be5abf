package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/chef-symex/chef/chef/guest"
	"github.com/chef-symex/chef/chef/host"
	"github.com/chef-symex/chef/chef/native"
	"github.com/chef-symex/chef/interp/image"
	"github.com/chef-symex/chef/interp/python/cpython"
)

// findMissingNames runs names.py in the image, and returns the candidates that the image lacks.
func findMissingNames(ctx context.Context, script string, candidates []string) ([]string, error) {
	directory := filepath.Dir(script)
	if err := os.WriteFile(filepath.Join(directory, "candidates.txt"), []byte(strings.Join(candidates, "\n")), 0o644); err != nil {
		return nil, err
	}
	built, err := image.Ensure(ctx, cpython.Recipe(), os.Stderr)
	if err != nil {
		return nil, err
	}
	module, err := os.ReadFile(built.Module)
	if err != nil {
		return nil, err
	}
	program, err := native.Compile(ctx, module, "")
	if err != nil {
		return nil, err
	}
	defer program.Close() //nolint:errcheck // it only unmaps memory
	mounts := []host.Mount{{Guest: "/chef/lib", Host: built.Library}, {Guest: "/project", Host: directory}}
	instance, err := program.Boot(ctx, host.New(host.Config{Mounts: mounts}))
	if err != nil {
		return nil, err
	}
	reply, outcome := instance.Serve(ctx, nil, 0, "load", "/project/"+filepath.Base(script))
	output := instance.Host.Stdout().Bytes
	if outcome.Status != guest.Returned || strings.Contains(string(reply), `"error"`) || len(output) >= host.MaxOutput {
		return nil, fmt.Errorf("the image printed %d bytes, replied %s and ended with %+v", len(output), reply, outcome)
	}
	return strings.Split(strings.TrimSpace(string(output)), "\n"), nil
}
