package goguest

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chef-symex/chef/interp/image"
)

func TestAnUnknownGoIsRefused(t *testing.T) {
	root := t.TempDir()
	path := filepath.Join(root, "src", insertions[0].file)
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte("package runtime\n"), 0o644); err != nil {
		t.Fatal(err)
	}
	_, err := writeOverlay(&image.Builder{Work: t.TempDir()}, root)
	if err == nil || !strings.Contains(err.Error(), insertions[0].file) || !strings.Contains(err.Error(), "GOTOOLCHAIN") {
		t.Errorf("actual %v", err)
	}
}
