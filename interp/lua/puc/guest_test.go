package puc_test

import (
	"context"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"
	"unicode/utf8"

	"github.com/chef-symex/chef/chef/guest"
	"github.com/chef-symex/chef/chef/host"
	"github.com/chef-symex/chef/chef/input"
	"github.com/chef-symex/chef/chef/native"
	"github.com/chef-symex/chef/internal/cache"
	"github.com/chef-symex/chef/internal/fetch"
	"github.com/chef-symex/chef/interp/image"
	"github.com/chef-symex/chef/interp/lua/lua51"
	"github.com/chef-symex/chef/interp/lua/lua54"
	"github.com/chef-symex/chef/interp/lua/lua55"
)

// maxSteps keeps a broken image from hanging a test.
const maxSteps = 2e9

// version is an engine, and the stock interpreter that it is compared with.
type version struct {
	name    string
	stock   fetch.Program
	library string
	program *native.Program
}

var versions = sync.OnceValues(func() ([]version, error) {
	ctx := context.Background()
	all := []version{{stock: fetch.Lua51}, {stock: fetch.Lua54}, {stock: fetch.Lua55}}
	for i, recipe := range []image.Recipe{lua51.Recipe(), lua54.Recipe(), lua55.Recipe()} {
		built, err := image.Ensure(ctx, recipe, os.Stderr)
		if err != nil {
			return nil, err
		}
		module, err := os.ReadFile(built.Module)
		if err != nil {
			return nil, err
		}
		code, err := cache.Path("wazero")
		if err != nil {
			return nil, err
		}
		all[i].name, all[i].library = recipe.Name, built.Library
		if all[i].program, err = native.Compile(ctx, module, code, native.MaxMemory(128<<20)); err != nil {
			return nil, err
		}
	}
	return all, nil
})

// lua is a booted guest, with a project directory that it can read.
type lua struct {
	*native.Instance
	version
	t   *testing.T
	dir string
}

// forEachVersion runs a test on a new guest of each engine, in a project that holds these files.
func forEachVersion(t *testing.T, files map[string]string, test func(*testing.T, *lua)) {
	t.Helper()
	all, err := versions()
	if err != nil {
		t.Fatal(err)
	}
	dir := filepath.Join(t.TempDir(), "mon projet é")
	for name, content := range files {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	for _, v := range all {
		t.Run(v.name, func(t *testing.T) {
			test(t, v.boot(t, dir, 0))
		})
	}
}

func (v version) boot(t *testing.T, dir string, hashSeed uint32) *lua {
	instance, err := v.program.Boot(t.Context(), host.New(host.Config{
		Mounts: []host.Mount{{Guest: "/chef/lib", Host: v.library}, host.NewMount(dir)},
		Env:    []string{"PWD=" + host.ToGuestPath(dir)},
	}).WithHashSeed(hashSeed))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = instance.Close() })
	return &lua{instance, v, t, dir}
}

type frame struct {
	File, Function, Role string
	Line                 int
}

// reply has the fields of every kind of reply.
type reply struct {
	Error string
	Tests []struct {
		Name, Error string
		Parameters  []string
		Examples    [][]string
	}
	Args                   []string
	Outcome, Type, Message string
	Stack                  []frame
	limit                  string
	orders                 guest.Order
}

func (l *lua) path(name string) string { return host.ToGuestPath(filepath.Join(l.dir, name)) }

func (l *lua) serve(in input.Input, request ...string) reply {
	l.t.Helper()
	text, outcome := l.Serve(l.t.Context(), in, maxSteps, request...)
	if outcome.Status != guest.Returned {
		l.t.Fatalf("%q ended in %+v", request, outcome)
	}
	parsed := reply{limit: outcome.Limit, orders: outcome.Orders}
	if err := json.Unmarshal(text, &parsed); err != nil || !utf8.Valid(text) {
		l.t.Fatalf("%q gave %q, which is not JSON in UTF-8: %v", request, text, err)
	}
	return parsed
}

// must is serve for a request that has to succeed.
func (l *lua) must(in input.Input, request ...string) reply {
	l.t.Helper()
	parsed := l.serve(in, request...)
	if parsed.Error != "" {
		l.t.Fatalf("%q gave the error %s", request, parsed.Error)
	}
	return parsed
}

func (l *lua) load(name string) reply {
	l.t.Helper()
	return l.must(nil, "load", l.path(name), host.ToGuestPath(l.dir))
}

// runOnStock returns what a script prints on the stock interpreter.
func (l *lua) runOnStock(name string, args ...string) string {
	l.t.Helper()
	program, err := fetch.Tool(l.t.Context(), l.stock, os.Stderr)
	if err != nil {
		l.t.Fatal(err)
	}
	command := exec.CommandContext(l.t.Context(), program, append([]string{filepath.Join(l.dir, name)}, args...)...)
	command.Dir, command.Stderr = l.dir, os.Stderr
	command.Env = append(os.Environ(), "TZ=UTC",
		"LUA_PATH="+filepath.Join(l.dir, "?.lua")+";"+filepath.Join(l.library, "?.lua"))
	out, err := command.Output()
	if err != nil {
		l.t.Fatalf("stock %s: %v", l.name, err)
	}
	return string(out)
}

// encodeText returns the input that draws these bytes from a chef.string whose min_size is 0.
func encodeText(s string) input.Input {
	in := input.Input{uint64(len(s))}
	for _, b := range []byte(s) {
		in = append(in, uint64(b))
	}
	return in
}
