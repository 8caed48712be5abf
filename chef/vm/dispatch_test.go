package vm

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"github.com/chef-symex/chef/internal/command"
)

// The generator runs beside a copy of its input, so that the test changes no source.
func TestDispatchIsUpToDate(t *testing.T) {
	root := t.TempDir()
	generator, directory := filepath.Join(root, "gen.exe"), filepath.Join(root, "vm")
	must(t, os.Mkdir(directory, 0o755))
	must(t, os.CopyFS(filepath.Join(root, "expr"), os.DirFS("../expr")))
	_, err := command.Output(t.Context(), "", nil, "go", "build", "-o", generator, "./internal/gen")
	must(t, err)
	_, err = command.Output(t.Context(), directory, nil, generator)
	must(t, err)
	expected, err := os.ReadFile(filepath.Join(directory, "dispatch.go"))
	must(t, err)
	got, err := os.ReadFile("dispatch.go")
	must(t, err)
	if !bytes.Equal(got, expected) {
		t.Error("dispatch.go is out of date: run go generate ./chef/vm")
	}
}
