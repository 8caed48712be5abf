// Package cache manages the directory in which Chef keeps sources, tools and images between runs.
//
// Many processes share it, and any of them may be killed at any time. So an entry is made under a
// lock that the system frees with its holder, and gets its name only when it is complete.
package cache

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

// Path returns the absolute path of an entry: below $CHEF_CACHE, or else chef/ in the user's cache directory.
func Path(elements ...string) (string, error) {
	root := os.Getenv("CHEF_CACHE")
	if root == "" {
		user, err := os.UserCacheDir()
		if err != nil {
			return "", fmt.Errorf("no cache directory (set CHEF_CACHE): %w", err)
		}
		root = filepath.Join(user, "chef")
	}
	return filepath.Abs(filepath.Join(root, filepath.Join(elements...)))
}

// Lock acquires the exclusive lock on the entry at path.
func Lock(ctx context.Context, path string, progress io.Writer) (unlock func(), err error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return nil, fmt.Errorf("cannot write to the cache (CHEF_CACHE chooses its directory): %w", err)
	}
	lock := flock.New(path + ".lock")
	locked, err := lock.TryLock()
	if err == nil && !locked {
		Report(progress, "waiting for another process to finish %s", filepath.Base(path))
		_, err = lock.TryLockContext(ctx, 50*time.Millisecond)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot lock the cache: %w", err)
	}
	return func() { _ = lock.Unlock() }, nil
}

// Ensure creates the file or directory at path, unless isValid accepts it. create writes it at a temporary
// path, which does not exist yet.
func Ensure(ctx context.Context, path string, progress io.Writer, isValid func(path string) bool, create func(temporary string) error) error {
	if isValid(path) {
		return nil
	}
	unlock, err := Lock(ctx, path, progress)
	if err != nil {
		return err
	}
	defer unlock()
	if isValid(path) {
		return nil
	}
	if Exists(path) {
		Report(progress, "replacing %s, which is corrupt", path)
	}
	// The lock makes one fixed name safe, and so the next attempt cleans up after a killed one.
	temporary := path + ".partial"
	if err := os.RemoveAll(temporary); err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(temporary) }()
	if err := create(temporary); err != nil {
		return err
	}
	if err := os.RemoveAll(path); err != nil {
		return err
	}
	return os.Rename(temporary, path)
}

// Exists reports whether there is anything at path.
func Exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// Report writes one line of progress. A nil writer drops it.
func Report(progress io.Writer, format string, args ...any) {
	if progress != nil {
		_, _ = fmt.Fprintf(progress, format+"\n", args...)
	}
}
