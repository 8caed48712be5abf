package main

import (
	"archive/tar"
	"archive/zip"
	"errors"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/klauspost/compress/gzip"
)

func writeTar(out io.Writer, c archiveFiles, executableDir string) error {
	compressed := gzip.NewWriter(out)
	archive := tar.NewWriter(compressed)
	err := c.writeEntries(func(name string, info fs.FileInfo) (io.Writer, error) {
		// PAX keeps a time to the nanosecond, which lets each start of Chef skip reading the images' files.
		header := &tar.Header{Name: name, Size: info.Size(), Mode: 0o644, ModTime: info.ModTime(), Format: tar.FormatPAX}
		if filepath.Dir(c[name]) == executableDir {
			header.Mode = 0o755
		}
		return archive, archive.WriteHeader(header)
	})
	return errors.Join(err, archive.Close(), compressed.Close())
}

func writeZip(out io.Writer, c archiveFiles, _ string) error {
	archive := zip.NewWriter(out)
	err := c.writeEntries(func(name string, info fs.FileInfo) (io.Writer, error) {
		return archive.CreateHeader(&zip.FileHeader{Name: name, Method: zip.Deflate, Modified: info.ModTime()})
	})
	return errors.Join(err, archive.Close())
}

// writeEntries writes each file to the entry that begin makes for it.
func (c archiveFiles) writeEntries(begin func(name string, info fs.FileInfo) (io.Writer, error)) error {
	for _, name := range slices.Sorted(maps.Keys(c)) {
		info, statErr := os.Stat(c[name])
		content, err := os.ReadFile(c[name])
		if err := errors.Join(statErr, err); err != nil {
			return err
		}
		entry, err := begin(name, info)
		if err != nil {
			return err
		}
		if _, err := entry.Write(content); err != nil {
			return err
		}
	}
	return nil
}
