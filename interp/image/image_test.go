package image_test

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/imports/wasi_snapshot_preview1"

	"github.com/chef-symex/chef/internal/fetch"
	"github.com/chef-symex/chef/interp/image"
)

func makeFS(namesAndContents ...string) fs.FS {
	files := fstest.MapFS{}
	for i := 0; i < len(namesAndContents); i += 2 {
		files[namesAndContents[i]] = &fstest.MapFile{Data: []byte(namesAndContents[i+1])}
	}
	return files
}

// newCopyRecipe returns a recipe whose inputs are its image.
func newCopyRecipe(inputs fs.FS) image.Recipe {
	return image.Recipe{Name: "toy", Inputs: []fs.FS{inputs}, Build: func(_ context.Context, b *image.Builder) error {
		return errors.Join(b.Copy(inputs, "module", b.Module), b.Copy(inputs, "lib", b.Library))
	}}
}

func ensureImage(t *testing.T, recipe image.Recipe) (built *image.Image, progress string) {
	t.Helper()
	var lines strings.Builder
	built, err := image.Ensure(t.Context(), recipe, &lines)
	if err != nil {
		t.Fatal(err)
	}
	return built, lines.String()
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

func TestEnsure_BuildsOnceAndRebuildsCorruptImage(t *testing.T) {
	t.Setenv("CHEF_CACHE", t.TempDir())
	recipe := newCopyRecipe(makeFS("module", "wasm", "lib/a/b.py", "library"))
	if _, ok := image.FindBuilt(recipe); ok {
		t.Error("built before its first use")
	}
	built, progress := ensureImage(t, recipe)
	if !strings.Contains(progress, "toy: building") || readFile(t, filepath.Join(built.Library, "a", "b.py")) != "library" {
		t.Errorf("the first use printed %q, or left no library", progress)
	}
	if _, progress := ensureImage(t, recipe); progress != "" {
		t.Errorf("the second use printed %q", progress)
	}

	if err := os.WriteFile(built.Module, []byte("WASM"), 0o644); err != nil {
		t.Fatal(err)
	}
	if _, ok := image.FindBuilt(recipe); ok {
		t.Error("a corrupt image counts as built")
	}
	if _, progress := ensureImage(t, recipe); !strings.Contains(progress, "corrupt") || readFile(t, built.Module) != "wasm" {
		t.Errorf("the corrupt image was not rebuilt: %q", progress)
	}
}

func TestEnsure_KeysImageOnEveryInput(t *testing.T) {
	t.Setenv("CHEF_CACHE", t.TempDir())
	base := newCopyRecipe(makeFS("module", "wasm", "lib/a", "x"))
	pinned := base
	pinned.Sources = []fetch.Source{{SHA256: "00"}}
	dirs := map[string]bool{}
	for i, recipe := range []image.Recipe{
		base, pinned, newCopyRecipe(makeFS("module", "wasm", "lib/a", "y")), newCopyRecipe(makeFS("module", "wasm", "lib/b", "x")),
	} {
		built, _ := ensureImage(t, recipe)
		if dirs[built.Dir] {
			t.Errorf("recipe %d got an earlier image", i)
		}
		dirs[built.Dir] = true
	}
}

func TestEnsure_ReusesBaseUntilItChanges(t *testing.T) {
	t.Setenv("CHEF_CACHE", t.TempDir())
	ensureLayers := func(module, extra string) (*image.Image, string) {
		base, inputs := newCopyRecipe(makeFS("module", module, "lib/a", "base")), makeFS("b", extra)
		return ensureImage(t, image.Recipe{Name: "top", Base: &base, Inputs: []fs.FS{inputs}, Build: func(_ context.Context, b *image.Builder) error {
			return b.Copy(inputs, ".", b.Library)
		}})
	}
	for _, c := range []struct {
		module, extra string
		buildsBase    bool
	}{{"first", "1", true}, {"first", "2", false}, {"second", "2", true}} {
		built, progress := ensureLayers(c.module, c.extra)
		actual := readFile(t, built.Module) + readFile(t, filepath.Join(built.Library, "a")) + readFile(t, filepath.Join(built.Library, "b"))
		if actual != c.module+"base"+c.extra || strings.Contains(progress, "toy:") != c.buildsBase {
			t.Errorf("%+v: the image holds %q after the steps\n%s", c, actual, progress)
		}
	}
}

func TestEnsure_LeavesNoImageAfterFailure(t *testing.T) {
	t.Setenv("CHEF_CACHE", t.TempDir())
	recipe := newCopyRecipe(makeFS("module", "wasm"))
	_, err := image.Ensure(t.Context(), recipe, nil)
	if _, ok := image.FindBuilt(recipe); ok || err == nil || !strings.Contains(err.Error(), "toy image: cannot copy lib") {
		t.Errorf("built is %t, and the error is %v", ok, err)
	}
}

func TestEnsure_ReportsFullDisk(t *testing.T) {
	if _, err := os.Stat("/dev/full"); err != nil {
		t.Skip(err)
	}
	t.Setenv("CHEF_CACHE", t.TempDir())
	for device, isFull := range map[string]bool{"/dev/full": true, "/dev/null": false} {
		_, err := image.Ensure(t.Context(), image.Recipe{Name: "toy", Build: func(_ context.Context, b *image.Builder) error {
			return errors.Join(os.Symlink(device, filepath.Join(b.Work, ".probe")), errors.New("aborted"))
		}}, nil)
		if err == nil || !strings.Contains(err.Error(), "aborted") || strings.Contains(err.Error(), "is full") != isFull {
			t.Errorf("%s gave %v", device, err)
		}
	}
}

// buildAndCall builds an image, in the real cache for the sake of its tools, and calls its one export.
func buildAndCall(t *testing.T, inputs fs.FS, build func(context.Context, *image.Builder) error) uint64 {
	built, _ := ensureImage(t, image.Recipe{Name: t.Name(), Inputs: []fs.FS{inputs}, Build: func(ctx context.Context, b *image.Builder) error {
		if err := b.Copy(inputs, ".", b.Work); err != nil {
			return err
		}
		return build(ctx, b)
	}})
	defer func() { _ = os.RemoveAll(built.Dir) }()
	runtime := wazero.NewRuntimeWithConfig(t.Context(), wazero.NewRuntimeConfigInterpreter())
	wasi_snapshot_preview1.MustInstantiate(t.Context(), runtime)
	module, err := runtime.InstantiateWithConfig(t.Context(), []byte(readFile(t, built.Module)), wazero.NewModuleConfig().WithStartFunctions("_initialize"))
	if err != nil {
		t.Fatal(err)
	}
	results, err := module.ExportedFunction("answer").Call(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return results[0]
}

func TestBuilder_CompilesAndLinksReactor(t *testing.T) {
	inputs := makeFS(
		"a/same.c", "#include \"chef.h\"\nint six(void);\n__attribute__((export_name(\"answer\"))) int answer(void) { return six() * FACTOR; }\n",
		"b/same.c", "int six(void) { return 6; }\n",
		"bad.c", "int bad(void) { return missing; }\n")
	got := buildAndCall(t, inputs, func(ctx context.Context, b *image.Builder) error {
		if _, err := b.Compile(ctx, b.Work, []string{"bad.c"}); err == nil || !strings.Contains(err.Error(), "undeclared identifier 'missing'") {
			t.Errorf("the compiler's message is lost: %v", err)
		}
		objects, err := b.Compile(ctx, b.Work, []string{"a/same.c", "b/same.c"}, "-O2", "-DFACTOR=7")
		if err != nil {
			return err
		}
		return b.Link(ctx, objects, "-O2")
	})
	if got != 42 {
		t.Errorf("the answer is %d", got)
	}
}

func TestCopyModule_RejectsWrongChecksum(t *testing.T) {
	// Chef itself depends on this module, so it is on the machine.
	module := image.GoModule{Path: "github.com/bluekeyes/go-gitdiff", Version: "v0.9.0", Sum: "h1:wrong"}
	err := new(image.Builder).CopyModule(t.Context(), module, t.TempDir())
	if err == nil || !strings.Contains(err.Error(), "wrong checksum") {
		t.Errorf("got %v", err)
	}
}

func TestEnsure_PrefersShippedImage(t *testing.T) {
	t.Setenv("CHEF_CACHE", t.TempDir())
	recipe := newCopyRecipe(makeFS("module", "shipped", "lib/a.py", "library"))
	built, _ := ensureImage(t, recipe)
	executable, err := os.Executable()
	if err == nil {
		executable, err = filepath.EvalSymlinks(executable)
	}
	dir := filepath.Join(filepath.Dir(executable), image.DirName)
	shipped := filepath.Join(dir, filepath.Base(built.Dir))
	if err := errors.Join(err, os.CopyFS(shipped, os.DirFS(built.Dir))); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(dir) })

	t.Setenv("CHEF_CACHE", t.TempDir())
	if _, ok := image.FindBuilt(recipe); !ok {
		t.Error("it is not listed as built")
	}
	if found, progress := ensureImage(t, recipe); found.Dir != shipped || progress != "" {
		t.Errorf("got %s, after %q", found.Dir, progress)
	}
	if other, _ := ensureImage(t, newCopyRecipe(makeFS("module", "edited", "lib/a.py", "library"))); readFile(t, other.Module) != "edited" {
		t.Error("it stands in for another recipe's image")
	}
	if err := os.WriteFile(filepath.Join(shipped, "module.wasm"), []byte("corrupt"), 0o666); err != nil {
		t.Fatal(err)
	}
	if found, progress := ensureImage(t, recipe); readFile(t, found.Module) != "shipped" || !strings.Contains(progress, "is corrupt") {
		t.Errorf("got %s, after %q", found.Dir, progress)
	}
}
