package host

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
)

// Installers fill a tree of packages with links to files elsewhere. This file decides which of those the guest may read.

var luaTree = regexp.MustCompile(`(^|[/\\])share[/\\]lua[/\\]\d\.\d+$`)

// isInstalledTree reports whether a mounted directory is one that an installer fills.
func isInstalledTree(directory string) bool {
	name := filepath.Base(directory)
	return name == "site-packages" || name == "dist-packages" || strings.HasPrefix(name, "__editable__.") || luaTree.MatchString(directory)
}

// volumeRoots holds the result of os.OpenRoot for each volume, so that a followed link takes no descriptor of its own.
var volumeRoots sync.Map

// followInstalledLink makes a link in an installed tree stand for its target, if that is outside the tree and allowed.
func (i *inode) followInstalledLink(root *os.Root) {
	link := filepath.Join(root.Name(), i.hostPath)
	target, err := filepath.EvalSymlinks(link)
	tree, treeErr := filepath.EvalSymlinks(i.installedTree)
	if err != nil || treeErr != nil || isWithin(tree, target) {
		return
	}
	switch info, err := os.Lstat(target); {
	case err != nil:
		return
	case info.Mode().IsRegular() && isSameKindOfFile(i.installedTree, link, target):
		i.kind = typeFile
	case info.IsDir() && isInSiblingLuaTree(tree, target):
		i.kind = typeDirectory
	default:
		return
	}
	volume := filepath.VolumeName(target) + string(filepath.Separator)
	open, _ := volumeRoots.LoadOrStore(volume, sync.OnceValues(func() (*os.Root, error) { return os.OpenRoot(volume) }))
	i.root, i.hostPath = open.(func() (*os.Root, error)), strings.TrimPrefix(target, volume)
}

func isWithin(directory, path string) bool {
	relative, err := filepath.Rel(directory, path)
	return err == nil && filepath.IsLocal(relative)
}

// isSameKindOfFile rejects a hidden target, and compares extensions. A target with none must be in an unpacked wheel,
// under the path that link has in tree.
func isSameKindOfFile(tree, link, target string) bool {
	if strings.HasPrefix(filepath.Base(target), ".") {
		return false
	}
	if extension := filepath.Ext(target); extension != "" {
		return extension == filepath.Ext(link)
	}
	wheel, hasSameSuffix := strings.CutSuffix(target, strings.TrimPrefix(link, tree))
	if !hasSameSuffix || wheel == "" {
		return false
	}
	metadata, _ := fs.Glob(os.DirFS(wheel), "*.dist-info") // the pattern is well formed
	return len(metadata) > 0
}

// isInSiblingLuaTree reports whether target is below the tree of another version of Lua, beside tree.
func isInSiblingLuaTree(tree, target string) bool {
	versions := filepath.Dir(tree)
	for directory := filepath.Dir(target); luaTree.MatchString(tree) && isWithin(versions, directory); directory = filepath.Dir(directory) {
		if filepath.Dir(directory) == versions {
			return luaTree.MatchString(directory)
		}
	}
	return false
}
