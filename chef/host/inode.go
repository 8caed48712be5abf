package host

import (
	"cmp"
	"errors"
	"hash/fnv"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"unique"
	"unsafe"
)

// inode is the identity of a file, and its version before the guest changed it.
// All clones share it. It is immutable, except for its lazily filled caches.
type inode struct {
	number uint64
	kind   fileType
	entryLocation

	// An inode that is backed by a host file has a root, and a path relative to that root.
	root     func() (*os.Root, error)
	hostPath string
	// isSubstitute is set at and below a mount of Config.Substitutes.
	isSubstitute bool
	// installedTree is the host path of the mount that the inode is in, if an installer fills that.
	installedTree string
	// staticEntries holds a directory's mount points and ancestors of mount points. They shadow the host's entries.
	staticEntries map[string]*inode
	// replicaFile is set in the roots of a [Replica], where all entries are static.
	replicaFile *File

	statOnce       sync.Once
	size, modified uint64
	attributes     *attributes

	loadOnce sync.Once
	entries  map[string]*inode
	bytes    []byte // of a file, or a link's target
	// interned keeps the bytes of a file, which the states of all test files share.
	interned  unique.Handle[string]
	loadError errno
}

// entryLocation is the directory entry that links a file. The root has no parent.
type entryLocation struct {
	parent *inode
	name   string
}

var (
	stdin  = &inode{number: 1<<62 - 1, kind: typePipe}
	stdout = &inode{number: 1<<62 - 2, kind: typePipe}
	stderr = &inode{number: 1<<62 - 3, kind: typePipe}
)

// mountAll builds the root directory.
func mountAll(config Config) *inode {
	root := &inode{number: 1 << 62, kind: typeDirectory}
	root.addStaticEntry("tmp", typeDirectory)
	root.addStaticEntry("dev", typeDirectory).addStaticEntry("null", typeDevice)

	if config.HasHostZone && config.Replica == nil {
		root.addZoneFile()
	}

	// Outer mounts come first, so that the directories between two nested mounts contain the outer mount's files.
	mounts := slices.Concat(config.Mounts, config.Substitutes)
	slices.SortStableFunc(mounts, func(a, b Mount) int {
		return cmp.Compare(len(path.Clean(a.Guest)), len(path.Clean(b.Guest)))
	})
	for _, mount := range mounts {
		directory := root
		for _, name := range splitPath(path.Clean("/" + mount.Guest)) {
			directory = directory.addStaticEntry(name, typeDirectory)
		}
		directory.root = sync.OnceValues(func() (*os.Root, error) { return os.OpenRoot(mount.Host) })
		directory.hostPath, directory.isSubstitute = ".", slices.Contains(config.Substitutes, mount)
		if isInstalledTree(mount.Host) {
			directory.installedTree = mount.Host
		}
	}
	parent := root
	for _, name := range splitPath(config.Home) {
		parent = parent.addStaticEntry(name, typeDirectory)
	}
	if config.Replica != nil {
		config.Replica.mountFiles(root)
	}
	return root
}

func splitPath(p string) []string {
	return strings.FieldsFunc(p, func(r rune) bool { return r == '/' })
}

func (i *inode) addStaticEntry(name string, kind fileType) *inode {
	if i.staticEntries[name] == nil {
		i.staticEntries = cloneMap(i.staticEntries)
		i.staticEntries[name] = i.newChild(name, kind)
	}
	return i.staticEntries[name]
}

// newChild derives the new inode's number from its path, so that it does not depend on the order of lookups.
// These numbers are greater than those that the overlay allocates.
func (i *inode) newChild(name string, kind fileType) *inode {
	hash := fnv.New64a()
	hash.Write(append(le.AppendUint64(nil, i.number), name...))
	return &inode{
		number: hash.Sum64()>>2 | 1<<62, kind: kind, entryLocation: entryLocation{i, name},
		root: i.root, hostPath: filepath.Join(i.hostPath, name), isSubstitute: i.isSubstitute, installedTree: i.installedTree,
	}
}

func (i *inode) stat() (size, modified uint64) {
	i.statOnce.Do(func() {
		i.modified = defaultEpoch
		if i.root == nil {
			return
		}
		root, err := i.root()
		if err != nil {
			return
		}
		if info, err := root.Lstat(i.hostPath); err == nil {
			i.modified, i.attributes = uint64(max(0, info.ModTime().UnixNano())), new(getAttributes(info))
			if i.kind != typeDirectory {
				i.size = uint64(info.Size())
			}
		}
	})
	return i.size, i.modified
}

// load reads the host's file, link or directory on its first call, and caches the result.
func (i *inode) load() errno {
	i.loadOnce.Do(func() {
		if i.kind == typeDirectory {
			i.entries = cloneMap(i.staticEntries)
		}
		if i.root == nil || i.replicaFile != nil && i.replicaFile.ContentName == "" {
			return
		}
		// A stale mtime only causes a bytecode cache miss, but one that is newer than the content would corrupt that
		// cache.
		i.stat()
		switch err := i.readHost(); {
		case err == nil, i.kind == typeDirectory:
		case errors.Is(err, errHostFileTooBig):
			i.loadError = errTooBig
		case errors.Is(err, fs.ErrPermission):
			i.loadError = errAccess
		case errors.Is(err, fs.ErrNotExist):
			i.loadError = errNoEntry
		default:
			i.loadError = errIO
		}
	})
	return i.loadError
}

var errHostFileTooBig = errors.New("file too big")

func (i *inode) readHost() error {
	root, err := i.root()
	if err != nil {
		return err
	}
	if i.kind == typeSymlink {
		// The link is resolved in the guest's tree, which contains only the mounts.
		target, err := root.Readlink(i.hostPath)
		i.bytes = []byte(ToGuestPath(target))
		return err
	}
	if i.size > MaxHostFile {
		return errHostFileTooBig
	}
	file, err := root.Open(i.hostPath)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	if i.kind == typeDirectory {
		return i.readDirectory(root, file)
	}
	data := make([]byte, i.size)
	_, err = io.ReadFull(file, data)
	i.interned = unique.Make(string(data))
	i.bytes = unsafe.Slice(unsafe.StringData(i.interned.Value()), len(data))
	return err
}

// hostKinds omits pipes, sockets and devices, as opening one would communicate with another process.
var hostKinds = map[fs.FileMode]fileType{0: typeFile, fs.ModeDir: typeDirectory, fs.ModeSymlink: typeSymlink}

func (i *inode) readDirectory(root *os.Root, directory *os.File) error {
	entries, err := directory.ReadDir(-1)
	for _, entry := range entries {
		if kind, ok := hostKinds[entry.Type()]; ok && i.entries[entry.Name()] == nil {
			child := i.newChild(entry.Name(), kind)
			if kind == typeSymlink && i.installedTree != "" {
				child.followInstalledLink(root)
			}
			i.entries[entry.Name()] = child
		}
	}
	return err
}
