package cache_test

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/chef-symex/chef/internal/cache"
)

func fill(dir string) error {
	return errors.Join(
		os.WriteFile(filepath.Join(dir, "module"), []byte("module"), 0o644),
		os.Mkdir(filepath.Join(dir, "lib"), 0o755),
		os.WriteFile(filepath.Join(dir, "lib", "file"), []byte("file"), 0o644),
	)
}

// ensureDir reports whether the directory had to be filled.
func ensureDir(t *testing.T, path string) (filled bool) {
	t.Helper()
	err := cache.EnsureDir(t.Context(), path, nil, func(dir string) error {
		filled = true
		return fill(dir)
	})
	if err != nil || !cache.VerifyManifest(path) {
		t.Errorf("the directory does not match its manifest: %v", err)
	}
	return filled
}

func TestEnsureDir_FillsOnceForConcurrentCallers(t *testing.T) {
	path := filepath.Join(t.TempDir(), "entry")
	var fills atomic.Int32
	var callers sync.WaitGroup
	for range 8 {
		callers.Go(func() {
			if ensureDir(t, path) {
				fills.Add(1)
			}
		})
	}
	callers.Wait()
	if fills.Load() != 1 {
		t.Errorf("filled %d times", fills.Load())
	}
}

func TestEnsureDir_RefillsOnlyCorruptDirectory(t *testing.T) {
	overwrite := func(content string, shift time.Duration) func(string) error {
		return func(path string) error {
			info, err := os.Stat(path)
			if err != nil {
				return err
			}
			return errors.Join(os.WriteFile(path, []byte(content), 0o644), os.Chtimes(path, time.Time{}, info.ModTime().Add(shift)))
		}
	}
	for _, c := range []struct {
		name, file string
		change     func(path string) error
		isCorrupt  bool
	}{
		{"a flipped bit at the top", "module", overwrite("Module", 0), true},
		{"an edited file", "lib/file", overwrite("File", time.Hour), true},
		{"a file that is truncated", "lib/file", overwrite("", 0), true},
		{"a lost file", "lib/file", os.Remove, true},
		{"a manifest that is truncated", ".manifest.json", overwrite("[{", 0), true},
		{"a copy, with new times", "lib/file", overwrite("file", time.Hour), false},
	} {
		path := filepath.Join(t.TempDir(), "entry")
		ensureDir(t, path)
		if err := c.change(filepath.Join(path, c.file)); err != nil {
			t.Fatal(err)
		}
		if filled := ensureDir(t, path); filled != c.isCorrupt {
			t.Errorf("%s: refilled is %t", c.name, filled)
		}
	}
}

func TestEnsureDir_CleansUpOnFullDisk(t *testing.T) {
	path := filepath.Join(t.TempDir(), "entry")
	err := cache.EnsureDir(t.Context(), path, nil, func(dir string) error { return errors.Join(fill(dir), syscall.ENOSPC) })
	if !errors.Is(err, syscall.ENOSPC) || cache.Exists(path) || cache.Exists(path+".partial") {
		t.Errorf("error %v, or files were left", err)
	}
}

func TestEnsureDir_RecoversFromKilledProcess(t *testing.T) {
	if path := os.Getenv("CHEF_TEST_ENTRY"); path != "" {
		t.Fatal(cache.EnsureDir(t.Context(), path, nil, func(dir string) error {
			fmt.Println("filled:", fill(dir))
			_, err := io.ReadAll(os.Stdin)
			return err
		}))
	}
	path := filepath.Join(t.TempDir(), "entry")
	child := exec.CommandContext(t.Context(), os.Args[0], "-test.run", t.Name())
	child.Env = append(os.Environ(), "CHEF_TEST_ENTRY="+path)
	_, inErr := child.StdinPipe()
	out, outErr := child.StdoutPipe()
	if err := errors.Join(inErr, outErr, child.Start()); err != nil {
		t.Fatal(err)
	}
	if line, _ := bufio.NewReader(out).ReadString('\n'); line != "filled: <nil>\n" {
		t.Fatalf("the child printed %q", line)
	}

	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if err := cache.EnsureDir(ctx, path, nil, fill); !errors.Is(err, context.Canceled) {
		t.Errorf("an interrupted wait for the lock gave %v", err)
	}
	if err := child.Process.Kill(); err != nil {
		t.Fatal(err)
	}
	_ = child.Wait()
	if cache.Exists(path) || !ensureDir(t, path) {
		t.Error("the killed process's directory is in use")
	}
}

// FuzzManifest checks that whatever a manifest becomes, the next use leaves a directory with its files.
func FuzzManifest(f *testing.F) {
	f.Add(`[{"path": "module", "size": 6, "modified": 1, "crc": 2}]`)
	f.Add("null")
	f.Fuzz(func(t *testing.T, manifest string) {
		path := filepath.Join(t.TempDir(), "entry")
		ensureDir(t, path)
		if err := os.WriteFile(filepath.Join(path, ".manifest.json"), []byte(manifest), 0o644); err != nil {
			t.Fatal(err)
		}
		ensureDir(t, path)
		if !cache.Exists(filepath.Join(path, "lib", "file")) {
			t.Error("a file is lost")
		}
	})
}
