// Package samples reads and writes the files that Chef shares with other fuzzers: raw inputs, and libFuzzer's dictionaries.
package samples

import (
	"archive/zip"
	"bytes"
	"crypto/sha1"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/docker/go-units"
)

// File is one sample.
type File struct {
	Path string
	// ArchivePath is set for a member of an archive.
	ArchivePath string
	Size        int64
	// Data is set by [Load].
	Data []byte
	open func() (io.ReadCloser, error)
}

// Read is [List] and then [Load].
func Read(path string, maxSize int64) ([]File, error) {
	files, err := List(path, maxSize)
	if err != nil {
		return nil, err
	}
	return files, Load(files)
}

// Load reads the content of each file.
func Load(files []File) error {
	for i, file := range files {
		reader, err := file.open()
		if err == nil {
			files[i].Data = make([]byte, file.Size)
			_, err = io.ReadFull(reader, files[i].Data)
			err = errors.Join(err, reader.Close())
		}
		if err != nil {
			return fmt.Errorf("%s: %w", file.Path, err)
		}
	}
	return nil
}

// List returns the file at path, or those below it if it is a directory, in the order of their names. There it leaves
// out the names that start with a dot, and the links to directories. A file of more than maxSize bytes is an error.
func List(path string, maxSize int64) ([]File, error) {
	info, err := os.Stat(path)
	switch {
	case path == "":
		return nil, errors.New("its path is empty")
	case errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("%s: no such file or directory", path)
	case err != nil:
		return nil, err
	case info.IsDir():
		return listDirectory(path, maxSize)
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("%s is not a regular file", path)
	case strings.HasSuffix(path, archiveSuffix):
		return listArchive(path, maxSize)
	case info.Size() > maxSize:
		return nil, newSizeError(path, info.Size(), maxSize)
	}
	return []File{{Path: path, Size: info.Size(), open: func() (io.ReadCloser, error) { return os.Open(path) }}}, nil
}

func newSizeError(path string, size, maxSize int64) error {
	return fmt.Errorf("%s has %d bytes, and the limit on a sample is %s", path, size, units.BytesSize(float64(maxSize)))
}

// archiveSuffix ends the name of a ZIP archive of samples, as in OSS-Fuzz. Any other archive is one sample.
const archiveSuffix = "_seed_corpus.zip"

func listArchive(path string, maxSize int64) (files []File, _ error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	archive, err := zip.NewReader(bytes.NewReader(content), int64(len(content)))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	for _, member := range archive.File {
		info, memberPath := member.FileInfo(), path+"/"+member.Name
		if info.IsDir() {
			continue
		} else if member.UncompressedSize64 > uint64(maxSize) {
			return nil, newSizeError(memberPath, info.Size(), maxSize)
		}
		files = append(files, File{Path: memberPath, ArchivePath: path, Size: info.Size(), open: member.Open})
	}
	return files, nil
}

func listDirectory(directory string, maxSize int64) (files []File, _ error) {
	entries, err := os.ReadDir(directory)
	if err != nil {
		return nil, err
	}
	for _, entry := range entries {
		path := filepath.Join(directory, entry.Name())
		if info, err := os.Stat(path); strings.HasPrefix(entry.Name(), ".") || err == nil && info.IsDir() && !entry.IsDir() {
			continue
		}
		found, err := List(path, maxSize)
		if err != nil {
			return nil, err
		}
		files = append(files, found...)
	}
	return files, nil
}

// FormatName returns the name that libFuzzer gives to a file: prefix and the SHA-1 of data.
func FormatName(prefix string, data []byte) string {
	return fmt.Sprintf("%s%x", prefix, sha1.Sum(data))
}

// Write adds a sample to a directory, with the name of [FormatName]. A file that has this name already is left as it is.
func Write(directory, prefix string, data []byte) error {
	path := filepath.Join(directory, FormatName(prefix, data))
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if errors.Is(err, fs.ErrExist) {
		return nil
	} else if err != nil {
		return err
	}
	_, err = file.Write(data)
	if err = errors.Join(err, file.Close()); err != nil {
		_ = os.Remove(path)
	}
	return err
}
