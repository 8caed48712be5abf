package host

import (
	"crypto/rand"
	"errors"
	"os"
	"path"
	"path/filepath"
	"strings"
)

// Save copies the files that the guest wrote below guestDirectory into hostDirectory, each one atomically,
// and reports whether there were any. It is the only function that writes a guest's data to the disk.
func (s *State) Save(guestDirectory, hostDirectory string) (bool, error) {
	files := s.listWrittenFiles(guestDirectory)
	if len(files) == 0 {
		return false, nil
	}
	if err := os.MkdirAll(hostDirectory, 0o777); err != nil {
		return true, err
	}
	root, err := os.OpenRoot(hostDirectory)
	if err != nil {
		return true, err
	}
	for name, n := range files {
		err = replaceFile(root, name, n.content.read(0, n.content.size).Bytes)
		if err != nil {
			break
		}
	}
	return true, errors.Join(err, root.Close())
}

func (s *State) listWrittenFiles(directory string) map[string]*node {
	prefix := strings.TrimSuffix(path.Clean(directory), "/") + "/"
	files := map[string]*node{}
	for i, n := range s.overlay {
		if i.kind != typeFile || !n.written || s.lookup(n.parent, n.name) != i {
			continue
		}
		var full string
		for location := n.entryLocation; location.parent != nil; location = s.getLocation(location.parent) {
			full = "/" + location.name + full
		}
		if name, ok := strings.CutPrefix(full, prefix); ok {
			files[filepath.FromSlash(name)] = n
		}
	}
	return files
}

func replaceFile(root *os.Root, name string, b []byte) error {
	directory := filepath.Dir(name)
	if err := root.MkdirAll(directory, 0o777); err != nil {
		return err
	}
	temporary := filepath.Join(directory, "."+rand.Text())
	err := root.WriteFile(temporary, b, 0o666)
	if err == nil {
		err = root.Rename(temporary, name)
	}
	if err != nil {
		_ = root.Remove(temporary)
	}
	return err
}
