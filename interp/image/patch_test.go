package image_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chef-symex/chef/interp/image"
)

const explainedPatch = `Why the patch is there:
- a list

diff -ru a/code.lua b/code.lua
--- a/code.lua	2024-01-01 00:00:00
+++ b/code.lua	2024-01-01 00:00:00
Why the first hunk is there.
@@ -1,2 +1,3 @@ a function's name
 one
+one and a half
 two

Why the second hunk is there. Its changed lines look like a file's header.
@@ -4,3 +5,3 @@

--- old comment
+++ new comment
 last
Why there is a new file.
--- /dev/null
+++ b/sub/new.c
@@ -0,0 +1 @@
+new
\ No newline at end of file
`

func applyPatch(t *testing.T, patch string) (dir string, err error) {
	dir = t.TempDir()
	var b image.Builder
	if err := b.Write(filepath.Join(dir, "code.lua"), []byte("one\ntwo\nthree\n\n-- old comment\nlast\n")); err != nil {
		t.Fatal(err)
	}
	return dir, b.Patch(makeFS("our.patch", patch), "our.patch", dir)
}

func TestPatch_AllowsTextBetweenHunks(t *testing.T) {
	for _, lineEnd := range []string{"\n", "\r\n"} {
		dir, err := applyPatch(t, strings.ReplaceAll(explainedPatch, "\n", lineEnd))
		if err != nil {
			t.Fatal(err)
		}
		got := readFile(t, filepath.Join(dir, "code.lua")) + readFile(t, filepath.Join(dir, "sub", "new.c"))
		if expected := "one\none and a half\ntwo\nthree\n\n++ new comment\nlast\nnew"; got != expected {
			t.Errorf("got %q, expected %q", got, expected)
		}
	}
}

func TestPatch_RejectsInvalidPatch(t *testing.T) {
	const header = "--- a/code.lua\n+++ b/code.lua\n"
	for patch, expected := range map[string]string{
		"only words\n":                                       "no hunk",
		"@@ -1 +1 @@\n-one\n+1\n":                            "line 1",
		header + "@@ -2 +2 @@\n-one\n+1\n":                   "code.lua:2",
		header + "@@ -1,3 +1,3 @@\n-one\n+1\n":               "line 3",
		header + "@@ -1 +1 @@\n-one\n+1\n+2\n":               "line 6 is a change",
		header + "@@ -1 +1 @@\n-one\n+1\n two\n-three\n":     "line 7 is a change",
		"--- a/gone.c\n+++ b/gone.c\n@@ -1 +1 @@\n-a\n+b\n":  "gone.c",
		"--- /dev/null\n+++ b/../out\n@@ -0,0 +1 @@\n+new\n": "not a path",
	} {
		if _, err := applyPatch(t, patch); err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("%q: the error lacks %q: %v", patch, expected, err)
		}
	}
}

// FuzzPatch checks that no patch makes a file outside its directory.
func FuzzPatch(f *testing.F) {
	f.Add(explainedPatch)
	f.Add("--- a/code.lua\n+++ /dev/null\n@@ -1 +0,0 @@\n-one\n")
	f.Add("--- /dev/null\n+++ b/../out\n@@ -0,0 +1 @@\n+new\n")
	f.Fuzz(func(t *testing.T, patch string) {
		dir, _ := applyPatch(t, patch)
		if siblings, err := os.ReadDir(filepath.Dir(dir)); len(siblings) != 1 {
			t.Errorf("the directory above holds %v: %v", siblings, err)
		}
	})
}
