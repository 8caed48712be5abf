// Package output writes the files that the user names for reports, exports and profiles, and loses no data in doing so.
//
// An output replaces only an empty file, or an earlier output of its format, and does that atomically. A stream, such
// as a pipe, a device or the command's own standard output, is written as it is.
package output

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/chef-symex/chef/internal/text"
)

// Format is one kind of output.
type Format struct {
	// Flag takes the output's path. Description is a noun, and ExampleName a typical file name.
	Flag, Description, ExampleName string
	// Detect reports whether a file's content has this format.
	Detect func(content string) bool
}

// File is an output that the user has asked for.
type File struct {
	Format
	Path string
}

// CheckAll returns an error if any of the files cannot be written, or if two are the same file. It changes none of them.
func CheckAll(files []File) error {
	for i, f := range files {
		if f.isStream() {
			continue
		}
		if err := cmp.Or(f.checkReplaceable(), f.checkWritable()); err != nil {
			return f.wrapError(err)
		}
		if other := slices.IndexFunc(files[:i], f.isSameFile); other >= 0 {
			return fmt.Errorf("%s and %s name the same file, %s", files[other].Flag, f.Flag, f.Path)
		}
	}
	return nil
}

// Write writes the output, and creates its directory if that is missing.
func (f File) Write(data []byte) error {
	if f.isStream() {
		return f.wrapError(f.writeStream(data))
	}
	// The file may have changed during a long search.
	if err := f.checkReplaceable(); err != nil {
		return f.wrapError(err)
	}
	return f.wrapError(replaceFile(resolveLinks(f.Path), data))
}

func (f File) wrapError(err error) error {
	if err == nil {
		return nil
	}
	if pathErr, isPathErr := errors.AsType[*fs.PathError](err); isPathErr {
		err = pathErr.Err // its path may be that of a temporary file
	}
	return fmt.Errorf("cannot write %s %s: %w", f.Flag, f.Path, err)
}

func (f File) checkReplaceable() error {
	info, err := os.Stat(f.Path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return err
	case info.IsDir():
		return errors.New("it is a directory")
	}
	content, err := text.ReadFile(f.Path)
	if err != nil || content == "" || f.Detect(content) {
		return err
	}
	return fmt.Errorf("it is not an earlier %s, so it is left as it is\n%s takes the file to write, as in %[2]s %s; name another file, or remove this one",
		f.Description, f.Flag, f.ExampleName)
}

// checkWritable opens the file if it exists, and otherwise creates a temporary one in its nearest existing ancestor.
func (f File) checkWritable() error {
	path := resolveLinks(f.Path)
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err == nil {
		return file.Close()
	}
	for errors.Is(err, fs.ErrNotExist) && path != filepath.Dir(path) {
		path = filepath.Dir(path)
		file, err = createTemporary(path)
	}
	if err != nil {
		return err
	}
	return errors.Join(file.Close(), os.Remove(file.Name()))
}

func (f File) isSameFile(other File) bool {
	info, err := os.Stat(f.Path)
	otherInfo, otherErr := os.Stat(other.Path)
	if err == nil && otherErr == nil {
		return os.SameFile(info, otherInfo)
	}
	return resolveLinks(f.Path) == resolveLinks(other.Path)
}
