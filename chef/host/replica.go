package host

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/chef-symex/chef/chef/guest"
)

// A guest can run on another machine than the user's, and see the same as there. This file describes the user's machine
// as plain data, and builds the guest's tree from that.

// Replica stands for the user's machine. A State that has one does not depend on the machine that it runs on.
type Replica struct {
	// Roots holds the guest paths of the user's mounts, and Files at least what is in those, parents first.
	Roots []string
	Files []File
	// ContentDir is the host directory that has the file of each [File].ContentName.
	ContentDir string

	// VariableHashes has the names of the environment's variables, and EntryHashes the paths of the entries of the
	// directories that are above the mounts. A guest learns only whether one exists.
	VariableHashes, EntryHashes []NameHash
	// MissingPaths holds other paths outside the mounts that are known not to exist.
	MissingPaths []string
	User, Group  uint32
	// ZoneFiles has the content of the machine's own zone file, and of one that TZ names, by path.
	ZoneFiles map[string][]byte
}

// NameHash identifies a name without showing it.
type NameHash [8]byte

func hashName(name string) NameHash {
	sum := sha256.Sum256([]byte(name))
	return NameHash(sum[:len(NameHash{})])
}

// File describes a file, a directory or a link in a mount.
type File struct {
	// Path is the guest path.
	Path                     string
	Kind                     fileType
	Size, Modified           uint64
	Permissions, User, Group uint32
	LinkTarget               string
	// HasContent reports that the replica has a directory's entries, or a regular file's bytes under ContentName.
	HasContent  bool
	ContentName string
}

// IsDir reports whether f is a directory.
func (f File) IsDir() bool { return f.Kind == typeDirectory }

// IsRegular reports whether f is a regular file.
func (f File) IsRegular() bool { return f.Kind == typeFile }

// MountedFile is a file of this machine, as the guest sees it.
type MountedFile struct {
	File
	// WasRead reports that a guest has read the file, or looked into the directory.
	WasRead bool
	inode   *inode
}

// Read returns the content of a regular file.
func (f MountedFile) Read() ([]byte, error) {
	if f.WasRead {
		return f.inode.bytes, nil
	}
	root, err := f.inode.root()
	if err != nil {
		return nil, err
	}
	return root.ReadFile(f.inode.hostPath)
}

// WalkMount visits the mount at guestPath, and the entries of each directory for which visit returns true. No guest of
// the state or of its clones may be running.
func (s *State) WalkMount(guestPath string, visit func(MountedFile) bool) {
	var walk func(*inode)
	walk = func(i *inode) {
		f := MountedFile{Path: i.getPath(), Kind: i.kind, WasRead: i.entries != nil || i.bytes != nil, inode: i}
		f.Size, f.Modified = i.stat()
		if a := i.attributes; a != nil {
			f.Permissions, f.User, f.Group = a.permissions, a.user, a.group
		}
		if i.kind == typeSymlink && i.load() == success {
			f.LinkTarget = string(i.bytes)
		}
		if visit(f) && f.IsDir() && i.load() == success {
			for _, child := range i.entries {
				walk(child)
			}
		}
	}
	mount := s.root
	for _, name := range splitPath(guestPath) {
		mount = mount.staticEntries[name]
	}
	walk(mount)
}

// DescribeMachine returns a replica of this machine with no roots and no files.
func (s *State) DescribeMachine() Replica {
	r := Replica{ZoneFiles: map[string][]byte{}}
	r.User, r.Group = getUserIDs()
	for _, name := range []string{systemZoneFile, strings.TrimPrefix(os.Getenv("TZ"), ":")} {
		if data, _ := os.ReadFile(name); path.IsAbs(name) && bytes.HasPrefix(data, []byte("TZif")) {
			r.ZoneFiles[name] = data
		}
	}
	for _, name := range listVariableNames() {
		r.VariableHashes = append(r.VariableHashes, hashName(name))
	}
	var addEntries func(*inode)
	addEntries = func(directory *inode) {
		if directory.root != nil || directory.kind != typeDirectory {
			return
		}
		entries, err := os.ReadDir(ToHostPath(directory.getPath()))
		if err != nil && !os.IsNotExist(err) {
			r.EntryHashes = append(r.EntryHashes, hashName(path.Join(directory.getPath(), anyName)))
		}
		for _, entry := range entries {
			r.EntryHashes = append(r.EntryHashes, hashName(path.Join(directory.getPath(), strings.ToLower(entry.Name()))))
		}
		for _, child := range directory.staticEntries {
			addEntries(child)
		}
	}
	addEntries(s.root)
	r.MissingPaths = s.config.missingPaths.list()
	return r
}

// anyName stands in EntryHashes for the entries of a directory that cannot be listed.
const anyName = "\x00"

// pathLog holds the first paths outside the mounts that were looked up and not found. Goroutines may share it.
type pathLog struct {
	lock  sync.Mutex
	paths []string
}

func (l *pathLog) add(guestPath string) {
	const maxPaths = 256
	l.lock.Lock()
	defer l.lock.Unlock()
	if len(l.paths) < maxPaths && !slices.Contains(l.paths, guestPath) {
		l.paths = append(l.paths, guestPath)
	}
}

func (l *pathLog) list() []string {
	l.lock.Lock()
	defer l.lock.Unlock()
	return slices.Clone(l.paths)
}

// hasVariable reports whether the user's environment has a variable.
func (s *State) hasVariable(name string) bool {
	if replica := s.config.Replica; replica != nil {
		return slices.Contains(replica.VariableHashes, hashName(name))
	}
	_, isSet := os.LookupEnv(name)
	return isSet
}

// statOutsidePath reports whether the user's machine may have a path that is outside the mounts.
func (s *State) statOutsidePath(guestPath string) (mayExist, isDir bool) {
	replica := s.config.Replica
	if replica == nil {
		info, err := os.Stat(ToHostPath(guestPath))
		if err != nil {
			s.config.missingPaths.add(guestPath)
		}
		return err == nil, err == nil && info.IsDir()
	}
	if slices.Contains(replica.MissingPaths, guestPath) {
		return false, false
	}
	directory := s.root
	for _, name := range splitPath(guestPath) {
		if directory.root != nil { // it is a substitute
			break
		}
		if directory.staticEntries[name] == nil {
			hasEntry := func(name string) bool {
				return slices.Contains(replica.EntryHashes, hashName(path.Join(directory.getPath(), name)))
			}
			return hasEntry(strings.ToLower(name)) || hasEntry(anyName), false
		}
		directory = directory.staticEntries[name]
	}
	return true, false
}

// mountFiles adds the files that are in the replica's roots to a tree.
func (r *Replica) mountFiles(root *inode) {
	contentRoot := sync.OnceValues(func() (*os.Root, error) { return os.OpenRoot(r.ContentDir) })
	for index := range r.Files {
		f := &r.Files[index]
		if !slices.ContainsFunc(r.Roots, func(root string) bool { return strings.HasPrefix(f.Path+"/", strings.TrimSuffix(root, "/")+"/") }) {
			continue
		}
		i, names := root, splitPath(f.Path)
		for depth, name := range names {
			kind := typeDirectory
			if depth == len(names)-1 {
				kind = f.Kind
			}
			if i.staticEntries == nil {
				i.staticEntries = map[string]*inode{}
			}
			if i.staticEntries[name] == nil {
				i.staticEntries[name] = i.newChild(name, kind)
				// Until a file describes it, a directory between two roots has unknown entries.
				if i.replicaFile != nil {
					i.staticEntries[name].setReplicaFile(&File{Path: path.Join(i.getPath(), name), Kind: kind})
				}
			}
			i = i.staticEntries[name]
		}
		i.root, i.hostPath = contentRoot, f.ContentName
		i.setReplicaFile(f)
	}
}

func (i *inode) setReplicaFile(f *File) {
	i.statOnce.Do(func() {})
	i.replicaFile, i.size, i.modified = f, f.Size, f.Modified
	i.attributes = &attributes{f.Permissions, f.User, f.Group}
	if f.Kind == typeSymlink {
		i.bytes = []byte(f.LinkTarget)
	}
}

// isOmitted reports whether the content of a file or of a directory is not in the replica.
func (i *inode) isOmitted() bool {
	return i.replicaFile != nil && !i.replicaFile.HasContent && i.kind != typeSymlink
}

// recordOmitted records that the guest has used the content of i, if that is not in the replica.
func (s *State) recordOmitted(i *inode) {
	if i.isOmitted() {
		description := i.replicaFile.Path + ", which was not uploaded"
		s.observations.Add(guest.Observations{Unmodeled: description, OmittedFile: description})
	}
}

// getReplicaTime returns the modification time of a host file under a replica. The library's depends on its installation.
func (i *inode) getReplicaTime() uint64 {
	if i.replicaFile == nil {
		return defaultEpoch
	}
	return cmp.Or(i.modified, defaultEpoch)
}

// loadReplicaZone takes the zones that the replica lacks from the first substitute, which is the image's database.
func (s *State) loadReplicaZone(name string) (*time.Location, error) {
	data, isOwn := s.config.Replica.ZoneFiles[name]
	if name == systemZoneFile && !isOwn {
		return time.UTC, nil
	}
	if substitutes := s.config.Substitutes; !isOwn && len(substitutes) > 0 {
		if relative := strings.TrimPrefix(name, substitutes[0].Guest+"/"); filepath.IsLocal(relative) {
			data, _ = os.ReadFile(filepath.Join(substitutes[0].Host, relative)) // no data is an error below
		}
	}
	return time.LoadLocationFromTZData(name, data)
}
