// Package store keeps the cases and findings of tests between runs, in the format that docs/results.md describes.
//
// A [Record] holds one test's cases, and is meant for version control. What changes with every run, such as
// times and counts, is in a directory that Git ignores. A file is replaced atomically, under a lock that the
// system releases when its holder exits, so a reader needs no lock and a killed writer corrupts nothing.
package store

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/gofrs/flock"

	"github.com/chef-symex/chef/internal/atomicfile"
)

// Store is a directory, such as .chef. It is created by the first write.
type Store struct{ Dir string }

// Key identifies a test.
type Key struct {
	// File is a path from the project's root, with slashes, or MODULE:FUNCTION.
	File string `json:"file"`
	// Test is empty for a target of `chef check` or `chef diff`.
	Test string `json:"test,omitempty"`
}

// IsCheck reports whether `chef check` or `chef diff` made the test.
func (k Key) IsCheck() bool { return k.Test == "" }

var unportableCharacters = regexp.MustCompile(`[^A-Za-z0-9_]+`)

// getFileStem returns a readable file name that is unique to the key on any file system.
func (k Key) getFileStem() string {
	const maxNameLength = 80
	name := strings.Trim(unportableCharacters.ReplaceAllString(k.File+" "+k.Test, "-"), "-")
	return name[max(len(name)-maxNameLength, 0):] + "." + hashStrings(k.File, k.Test)[:12]
}

func hashStrings(parts ...string) string {
	hash := sha256.New()
	for _, part := range parts {
		_, _ = fmt.Fprintf(hash, "%d:%s", len(part), part)
	}
	return fmt.Sprintf("%x", hash.Sum(nil))
}

// GetPath returns the file of a test's record.
func (s Store) GetPath(key Key) string {
	return filepath.Join(s.Dir, "cases", key.getFileStem()+recordExtension)
}

// ListHeaders returns the header of every record. With an error, it still returns those that it could read.
func (s Store) ListHeaders() ([]Header, error) {
	dir := filepath.Join(s.Dir, "cases")
	files, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var headers []Header
	for _, file := range files {
		if filepath.Ext(file.Name()) != recordExtension || strings.HasPrefix(file.Name(), ".") {
			continue
		}
		header, _, readErr := readHeader(filepath.Join(dir, file.Name()))
		if readErr == nil {
			headers = append(headers, header)
		}
		err = errors.Join(err, readErr)
	}
	return headers, err
}

// Read returns a test's record. If there is none, its Engine is empty.
func (s Store) Read(key Key) (*Record, error) {
	record, err := readRecord(s.GetPath(key))
	if errors.Is(err, fs.ErrNotExist) {
		return &Record{Key: key}, nil
	}
	return record, err
}

// Update applies modify to a test's record as it is on disk now, so that it keeps what concurrent runs have saved.
func (s Store) Update(header Header, modify func(*Record)) error {
	return s.withLock(func() error {
		record, err := s.Read(header.Key)
		if err != nil {
			return err
		}
		before := record.encode()
		record.Header = header
		modify(record)
		after := record.encode()
		if bytes.Equal(before, after) {
			return nil
		}
		return s.replaceFile(s.GetPath(header.Key), after)
	})
}

// WriteLocal writes a file that stays out of version control, and returns its path.
func (s Store) WriteLocal(name string, data []byte) (string, error) {
	path := s.getLocalPath(name)
	return path, s.withLock(func() error { return s.replaceFile(path, data) })
}

func (s Store) getLocalPath(name string) string { return filepath.Join(s.Dir, "local", name) }

func (s Store) withLock(write func() error) error {
	if err := os.MkdirAll(s.getLocalPath(""), 0o777); err != nil {
		return err
	}
	lock := flock.New(s.getLocalPath("lock"), flock.SetPermissions(0o666))
	if err := lock.Lock(); err != nil {
		return err
	}
	defer lock.Close() //nolint:errcheck // the system releases it on exit
	if _, err := os.Stat(s.getLocalPath(".gitignore")); err != nil {
		if err := s.replaceFile(s.getLocalPath(".gitignore"), []byte("*\n")); err != nil {
			return err
		}
	}
	return write()
}

// replaceFile needs the lock. That makes one temporary name safe, so killed writers do not accumulate files.
func (s Store) replaceFile(path string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	temporary, err := os.Create(s.getLocalPath("partial"))
	if err != nil {
		return err
	}
	return atomicfile.Commit(temporary, data, path)
}
