package output

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/chef-symex/chef/internal/atomicfile"
)

func createTemporary(dir string) (*os.File, error) {
	return os.OpenFile(filepath.Join(dir, ".chef-"+rand.Text()), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
}

// replaceFile keeps the permissions of an existing file. It writes in place only where a rename is impossible: in a
// read-only directory, or on a file that is a mount point.
func replaceFile(path string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	temporary, err := createTemporary(filepath.Dir(path))
	if err != nil {
		return writeInPlace(path, data, err)
	}
	if info, err := os.Stat(path); err == nil {
		_ = temporary.Chmod(info.Mode().Perm()) // Some file systems have no permissions.
	}
	if err := atomicfile.Commit(temporary, data, path); err != nil {
		return writeInPlace(path, data, err)
	}
	return nil
}

// writeInPlace returns cause unless that rules out only the atomic write. A full disk must not cost the earlier output.
func writeInPlace(path string, data []byte, cause error) error {
	if errors.Is(cause, fs.ErrPermission) || errors.Is(cause, syscall.EROFS) || errors.Is(cause, syscall.EBUSY) {
		return os.WriteFile(path, data, 0o666)
	}
	return cause
}

// resolveLinks returns the absolute path of the file that a write to path would create or change.
func resolveLinks(path string) string {
	const maxLinks = 40
	for range maxLinks {
		dir, name := filepath.Split(path)
		if name == "" || dir == "" && name == "." {
			break
		}
		dir = resolveDir(dir)
		target, err := os.Readlink(filepath.Join(dir, name))
		switch {
		case err != nil:
			return filepath.Join(dir, name)
		case filepath.IsAbs(target):
			path = target
		default:
			path = dir + string(filepath.Separator) + target
		}
	}
	return resolveDir(path)
}

// resolveDir resolves the symbolic links in a directory's path, as far as that exists.
func resolveDir(dir string) string {
	if !filepath.IsAbs(dir) {
		workingDir, _ := os.Getwd()
		dir = workingDir + string(filepath.Separator) + dir // Join would drop a link before ".."
	}
	if resolved, err := filepath.EvalSymlinks(dir); err == nil {
		return resolved
	}
	dir = filepath.Clean(dir)
	if dir == filepath.Dir(dir) {
		return dir
	}
	return filepath.Join(resolveDir(filepath.Dir(dir)), filepath.Base(dir))
}
