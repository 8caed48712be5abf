package cpython

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chef-symex/chef/chef/guest"
	"github.com/chef-symex/chef/chef/host"
	"github.com/chef-symex/chef/chef/native"
	"github.com/chef-symex/chef/interp/image"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestBuildProducesAWorkingStandardLibrary(t *testing.T) {
	built, err := image.Ensure(t.Context(), Recipe(), t.Output())
	check(t, err)
	t.Log(built.Dir)
	module, err := os.ReadFile(built.Module)
	check(t, err)
	program, err := native.Compile(t.Context(), module, "")
	check(t, err)
	defer func() { check(t, program.Close()) }()
	testdata, err := filepath.Abs("testdata")
	check(t, err)

	state := host.New(host.Config{Mounts: []host.Mount{{Guest: guestLibrary, Host: built.Library}, {Guest: "/project", Host: testdata}}})
	python, err := program.Boot(t.Context(), state)
	check(t, err)
	reply, outcome := python.Serve(t.Context(), nil, 0, "load", "/project/standard_library.py", "/project")
	if outcome.Status != guest.Returned || strings.Contains(string(reply), `"error"`) {
		t.Fatalf("the checks gave %s, and ended with %+v", reply, outcome)
	}
	if output := string(python.Host.Stdout().Bytes); output != "all checks passed\n" {
		t.Fatalf("the checks printed %q", output)
	}
}
