// Package enginetest boots guests, for tests that send them requests.
package enginetest

import (
	"context"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"github.com/chef-symex/chef/chef/host"
	"github.com/chef-symex/chef/chef/native"
	"github.com/chef-symex/chef/internal/engine"
	"github.com/chef-symex/chef/interp"
	"github.com/chef-symex/chef/interp/image"
)

const maxGuestBytes = 128 << 20

type compiledEngine struct {
	image   *image.Image
	program *native.Program
}

var (
	enginesLock sync.Mutex
	engines     = map[string]compiledEngine{}
)

func requireNoError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func getEngine(t *testing.T, name string) compiledEngine {
	enginesLock.Lock()
	defer enginesLock.Unlock()
	if engines[name].program == nil {
		recipe, err := interp.Named(name)
		requireNoError(t, err)
		built, program, err := engine.Compile(context.WithoutCancel(t.Context()), recipe, os.Stderr, native.MaxMemory(maxGuestBytes))
		requireNoError(t, err)
		engines[name] = compiledEngine{built, program}
	}
	return engines[name]
}

// Boot starts the engine of that name in a new directory that holds files. It returns the directory's guest path, which
// has a space and an accent.
func Boot(t *testing.T, engineName string, files map[string]string) (instance *native.Instance, guestDir string) {
	t.Helper()
	e, dir := getEngine(t, engineName), filepath.Join(t.TempDir(), "mon projet é")
	requireNoError(t, os.Mkdir(dir, 0o755))
	for name, content := range files {
		requireNoError(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o755))
		requireNoError(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o644))
	}
	instance, err := e.program.Boot(t.Context(), host.New(host.Config{
		Mounts: []host.Mount{{Guest: "/chef/lib", Host: e.image.Library}, host.NewMount(dir)},
		Env:    []string{"PWD=" + host.ToGuestPath(dir)},
	}))
	requireNoError(t, err)
	t.Cleanup(func() { _ = instance.Close() })
	return instance, host.ToGuestPath(dir)
}
