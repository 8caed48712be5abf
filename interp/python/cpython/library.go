package cpython

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/chef-symex/chef/interp/image"
	"github.com/chef-symex/chef/interp/python/cpython/stock"
)

// guestLibrary is the path of the library directory in the guest.
const guestLibrary = "/chef/lib"

// executable is the file in that directory that sys.executable names.
const executable = "python3"

// unshipped are the parts of Lib/ that no package under test can use.
var unshipped = []string{"ensurepip", "idlelib", "site-packages", "test", "tkinter", "turtle.py", "turtledemo", "venv"}

// writeLibrary fills the library directory with the standard library's sources.
func writeLibrary(b *image.Builder) error {
	standard := os.DirFS(filepath.Join(b.Work, "Lib"))
	entries, err := fs.ReadDir(standard, ".")
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if slices.Contains(unshipped, entry.Name()) {
			continue
		}
		if err := b.Copy(standard, entry.Name(), filepath.Join(b.Library, entry.Name())); err != nil {
			return err
		}
	}
	return errors.Join(
		removeUnimportable(b),
		os.WriteFile(filepath.Join(b.Library, executable), nil, 0o755),
	)
}

// removeUnimportable removes the modules that need a missing C extension, such as curses. The driver then sees the import
// that the user's code makes, and not only the one inside that module.
func removeUnimportable(b *image.Builder) error {
	names, err := stock.ReadMissingNames()
	for key, versions := range names {
		if versions.Has(stock.ImageVersion) && !strings.ContainsAny(key, ":(") {
			path := filepath.Join(b.Library, filepath.Join(strings.Split(key, ".")...))
			err = errors.Join(err, os.RemoveAll(path), os.RemoveAll(path+".py"))
		}
	}
	return err
}
