package output

import (
	"errors"
	"os"
	"path/filepath"
	"regexp"
)

// descriptorPath matches the name of a file descriptor that the shell has opened, possibly on a regular file.
var descriptorPath = regexp.MustCompile(`^/(dev|proc/self)/fd/\d+$`)

// isStream reports whether the output is written without replacing anything.
func (f File) isStream() bool {
	info, err := os.Stat(f.Path)
	if err != nil || info.IsDir() {
		return false
	}
	return !info.Mode().IsRegular() || f.findStandardStream() != nil || descriptorPath.MatchString(filepath.Clean(f.Path))
}

// findStandardStream returns os.Stdout or os.Stderr if that is the output's file, or else nil.
func (f File) findStandardStream() *os.File {
	info, err := os.Stat(f.Path)
	if err != nil {
		return nil
	}
	for _, stream := range []*os.File{os.Stdout, os.Stderr} {
		if streamInfo, err := stream.Stat(); err == nil && os.SameFile(info, streamInfo) {
			return stream
		}
	}
	return nil
}

func (f File) writeStream(data []byte) error {
	// Opening it again would give a second offset into a regular file, and the two writers would overlap.
	if stream := f.findStandardStream(); stream != nil {
		_, err := stream.Write(data)
		return err
	}
	stream, err := os.OpenFile(f.Path, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	_, err = stream.Write(data)
	return errors.Join(err, stream.Close())
}
