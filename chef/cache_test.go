package chef_test

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"github.com/chef-symex/chef/chef"
)

func TestDamagedBytecodeIsNotRun(t *testing.T) {
	source := chef.Source{File: "a_test.py", Dir: t.TempDir()}
	code := "import chef\n@chef.given(chef.booleans())\ndef test_sound(b): pass\n"
	requireNoError(t, os.WriteFile(filepath.Join(source.Dir, source.File), []byte(code), 0o666))
	loadSuite(t, "cpython", source) // The engine comes from the real cache.
	cache := t.TempDir()
	t.Setenv("CHEF_CACHE", cache)
	loadSuite(t, "cpython", source)

	files, _ := filepath.Glob(filepath.Join(cache, "guest", "*", "*.pyc"))
	if len(files) != 1 {
		t.Fatalf("the bytecode is %q", files)
	}
	sound, err := os.ReadFile(files[0])
	requireNoError(t, err)
	for _, damaged := range [][]byte{nil, sound[:len(sound)/2], bytes.ReplaceAll(sound, []byte("test_sound"), []byte("test_wrong"))} {
		requireNoError(t, os.WriteFile(files[0], damaged, 0o666))
		if name := loadSuite(t, "cpython", source).Tests[0].Name; name != "test_sound" {
			t.Errorf("the test is now %s", name)
		}
		if now, err := os.ReadFile(files[0]); !bytes.Equal(now, sound) {
			t.Errorf("the bytecode was not mended: %v", err)
		}
	}

	// Nothing can be saved here, as on a full disk.
	t.Setenv("CHEF_CACHE", files[0])
	loadSuite(t, "cpython", source)
}
