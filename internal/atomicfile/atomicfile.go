// Package atomicfile replaces a file so that it has either its old or its new content, whenever the writer is killed.
package atomicfile

import (
	"errors"
	"os"
)

// Commit writes data to an empty temporary file, closes it, and renames it to path, which must be on the same file
// system. After an error, path is unchanged and the temporary file is removed.
func Commit(temporary *os.File, data []byte, path string) error {
	_, err := temporary.Write(data)
	err = errors.Join(err, temporary.Sync(), temporary.Close())
	if err == nil {
		err = os.Rename(temporary.Name(), path)
	}
	if err != nil {
		_ = os.Remove(temporary.Name())
	}
	return err
}
