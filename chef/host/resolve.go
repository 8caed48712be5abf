package host

import (
	"cmp"
	"iter"
	"path"
	"strings"
)

// Linux's limits on a path.
const (
	maxPath     = 4095
	maxName     = 255
	maxSymlinks = 40
)

// resolvedPath is the result of resolving a path.
type resolvedPath struct {
	entryLocation        // has no parent if the path ends in ".", ".." or is the root
	inode         *inode // nil if the entry does not exist
	// hasTrailingSlash is set if the path ends in a slash, and so can only name a directory.
	hasTrailingSlash bool
	// outsidePath is the full path, if a component was not found in a placeholder directory or a substitute.
	outsidePath string
}

func readPath(m Memory, addr, size uint64) (string, errno) {
	if size > maxPath {
		return "", errNameTooLong
	}
	b, ok := m.Read(uint32(addr), uint32(size))
	switch p := string(b); {
	case !ok:
		return "", errFault
	case p == "":
		return "", errNoEntry
	case strings.Contains(p, "\x00"):
		return "", errInvalid
	default:
		return p, success
	}
}

// resolve looks up the path at addr in guest memory, relative to the directory fd. Only its last component may be
// missing. If creates is set, the caller is about to create the path.
func (s *State) resolve(m Memory, fd, addr, size uint64, follow, creates bool) (resolvedPath, errno) {
	d := s.getDescriptor(fd)
	if d == nil {
		return resolvedPath{}, errBadFile
	}
	p, err := readPath(m, addr, size)
	if err != success {
		return resolvedPath{}, err
	}
	t, err := s.walk(d.inode, p, follow)
	if comparer, ok := m.(Comparer); ok && t.inode == nil && t.parent != nil && !creates {
		if offset := strings.LastIndex("/"+p+"/", "/"+t.name+"/"); offset >= 0 { // else the name is from a link
			s.reportSiblings(comparer, uint32(addr)+uint32(offset), t.entryLocation)
		}
	}
	if creates && err == errNoEntry && t.outsidePath != "" {
		t.outsidePath = path.Dir(t.outsidePath)
	}
	if t.outsidePath != "" && s.checkHostPath(m, t.outsidePath) {
		return s.walk(d.inode, p, follow)
	}
	return t, err
}

// Comparer is a Memory that can use the names which a path might have had.
type Comparer interface {
	// Compare reports that the host has compared a range with constants.
	Compare(addr, n uint32, constants iter.Seq[string])
}

// reportSiblings treats the look-up of a missing name at addr as a comparison with each name of its directory that has
// the same extension. So a module that is named by the input is found, as a key of a table is.
func (s *State) reportSiblings(comparer Comparer, addr uint32, missing entryLocation) {
	extension := path.Ext(missing.name)
	comparer.Compare(addr, uint32(len(missing.name)-len(extension)), func(yield func(string) bool) {
		for _, sibling := range s.listEntries(missing.parent) {
			if path.Ext(sibling.name) == extension && !yield(strings.TrimSuffix(sibling.name, extension)) {
				return
			}
		}
	})
}

// resolveExisting is resolve for a file that must exist.
func (s *State) resolveExisting(m Memory, fd, addr, size uint64, follow bool) (resolvedPath, errno) {
	t, err := s.resolve(m, fd, addr, size, follow, false)
	if err == success && t.inode == nil {
		err = errNoEntry
	}
	return t, err
}

// HasFile reports whether an absolute guest path leads to a regular file. It does not change s.
func (s *State) HasFile(guestPath string) bool {
	resolved, err := s.Clone().walk(s.root, path.Join("/", guestPath), true)
	return err == success && resolved.inode != nil && resolved.inode.kind == typeFile
}

// walk resolves p one inode at a time. It never passes a guest's path to the host's operating system.
func (s *State) walk(from *inode, p string, follow bool) (resolvedPath, errno) {
	t := resolvedPath{inode: from, hasTrailingSlash: strings.HasSuffix(p, "/")}
	if p[0] == '/' {
		t.inode = s.root
	}
	for names, links := splitPath(p), 0; len(names) > 0; {
		name, directory := names[0], t.inode
		names = names[1:]
		switch {
		case directory == nil, s.isUnlinked(directory):
			return t, errNoEntry
		case directory.kind != typeDirectory:
			return t, errNotDir
		case len(name) > maxName:
			return t, errNameTooLong
		case name == ".":
			t.entryLocation = entryLocation{}
		case name == "..":
			t.entryLocation, t.inode = entryLocation{}, cmp.Or(s.getLocation(directory).parent, s.root)
		default:
			t.entryLocation, t.inode = entryLocation{directory, name}, s.lookup(directory, name)
			if t.inode == nil && (s.isPlaceholder(directory) || directory.isSubstitute) {
				t.outsidePath = path.Join(directory.getPath(), name, path.Join(names...))
			}
		}
		if t.inode == nil || t.inode.kind != typeSymlink || len(names) == 0 && !follow && !t.hasTrailingSlash {
			continue
		}
		links++
		if links > maxSymlinks {
			return t, errLoop
		}
		link := string(s.readFile(t.inode, 0, maxPath).Bytes)
		if link == "" {
			return t, errNoEntry
		}
		t.hasTrailingSlash = t.hasTrailingSlash || len(names) == 0 && strings.HasSuffix(link, "/")
		names, t.entryLocation, t.inode = append(splitPath(link), names...), entryLocation{}, directory
		if link[0] == '/' {
			t.inode = s.root
		}
	}
	if t.hasTrailingSlash && t.inode != nil && t.inode.kind != typeDirectory {
		return t, errNotDir
	}
	return t, success
}
