package host

import (
	"maps"
	"slices"
)

// The bytes that an inode and a directory entry count against MaxOverlay.
const (
	nodeBytes  = 512
	entryBytes = 512
)

// node is the current version of an inode that the guest created or modified.
type node struct {
	owner *generation
	entryLocation
	links              uint64
	accessed, modified uint64

	// entries holds the changes to a directory. A nil entry is a whiteout of the host's entry.
	entries      map[string]*inode
	entriesOwner *generation

	// content replaces the host's bytes once written is set.
	content content
	written bool
}

// editNode returns a version of i that s may modify, copying it if necessary.
func (s *State) editNode(i *inode) *node {
	s.editOverlay()
	n := s.overlay[i]
	switch {
	case n == nil:
		modified := s.getModificationTime(i)
		n = &node{entryLocation: i.entryLocation, links: 1, accessed: modified, modified: modified}
		s.overlayBytes += nodeBytes
	case n.owner != s.generation:
		n = new(*n)
	default:
		return n
	}
	n.owner, s.overlay[i] = s.generation, n
	return n
}

// UndoWrites restores the files to their state in earlier, which s must descend from. A file that was created since
// then and is still open stays open, unlinked.
func (s *State) UndoWrites(earlier *State) {
	if s.overlayOwner == earlier.overlayOwner {
		return
	}
	written := s.overlay
	s.overlay, s.overlayOwner, s.overlayBytes = earlier.overlay, earlier.overlayOwner, earlier.overlayBytes
	for _, d := range s.descriptors {
		if i := d.inode; i != nil && i.number <= s.lastNumber && s.overlay[i] == nil {
			n := *written[i]
			n.links, n.entries, n.entriesOwner = 0, nil, nil
			s.editOverlay()
			s.overlay[i], s.overlayBytes = &n, s.overlayBytes+nodeBytes+n.content.size
		}
	}
}

func (s *State) hasCapacity(bytes int64) bool {
	return bytes <= 0 || bytes <= MaxOverlay-s.overlayBytes
}

func (s *State) getLocation(i *inode) entryLocation {
	if n := s.overlay[i]; n != nil {
		return n.entryLocation
	}
	return i.entryLocation
}

func (s *State) isUnlinked(i *inode) bool {
	n := s.overlay[i]
	return n != nil && n.links == 0
}

func (s *State) lookup(directory *inode, name string) *inode {
	if n := s.overlay[directory]; n != nil {
		if child, changed := n.entries[name]; changed {
			return child
		}
	}
	directory.load()
	if directory.entries[name] == nil {
		s.recordOmitted(directory)
	}
	return directory.entries[name]
}

type entry struct {
	name  string
	inode *inode
}

func (s *State) listEntries(directory *inode) []entry {
	s.recordOmitted(directory)
	directory.load()
	all := cloneMap(directory.entries)
	if n := s.overlay[directory]; n != nil {
		maps.Copy(all, n.entries)
	}
	var entries []entry
	for _, name := range slices.Sorted(maps.Keys(all)) {
		if all[name] != nil {
			entries = append(entries, entry{name, all[name]})
		}
	}
	return entries
}

// setEntry links child at location, or removes that entry if child is nil.
func (s *State) setEntry(location entryLocation, child *inode) {
	n := s.editNode(location.parent)
	if n.entriesOwner != n.owner {
		n.entries, n.entriesOwner = cloneMap(n.entries), n.owner
	}
	before := len(n.entries)
	location.parent.load()
	if child == nil && location.parent.entries[location.name] == nil {
		delete(n.entries, location.name)
	} else {
		n.entries[location.name] = child
	}
	s.overlayBytes += int64(len(n.entries)-before) * entryBytes
	n.modified = s.readAndAdvanceClock()
	if child != nil {
		s.editNode(child).entryLocation = location
	}
}

func (s *State) create(location entryLocation, kind fileType) (*inode, errno) {
	if !s.hasCapacity(nodeBytes + entryBytes) {
		return nil, errNoSpace
	}
	s.lastNumber++
	i := &inode{number: s.lastNumber, kind: kind}
	s.setEntry(location, i)
	n := s.editNode(i)
	n.modified = s.readAndAdvanceClock()
	n.accessed, n.written = n.modified, true
	return i, success
}

func (s *State) unlink(location entryLocation, i *inode) {
	s.setEntry(location, nil)
	s.editNode(i).links--
	s.release(i)
}

// release frees i if it has no links and no open descriptors.
func (s *State) release(i *inode) {
	if !s.isUnlinked(i) || slices.ContainsFunc(s.descriptors, func(d descriptor) bool { return d.inode == i }) {
		return
	}
	n := s.overlay[i]
	s.overlayBytes -= nodeBytes + n.content.size + int64(len(n.entries))*entryBytes
	s.editOverlay()
	delete(s.overlay, i)
}

func (s *State) getSize(i *inode) int64 {
	if n := s.overlay[i]; n != nil && n.written {
		return n.content.size
	}
	size, _ := i.stat()
	return int64(size)
}

// readFile returns up to n bytes of a file or a link, which the caller must not change.
func (s *State) readFile(i *inode, offset, n int64) Data {
	if changed := s.overlay[i]; changed != nil && changed.written {
		return changed.content.read(offset, n)
	}
	i.load()
	return Data{Bytes: i.bytes}.sliceClamped(offset, n)
}

// resize copies a file's content into the overlay, and truncates or extends it to size.
func (s *State) resize(i *inode, size int64) (*node, errno) {
	if size < 0 {
		return nil, errInvalid
	}
	growth := size
	if n := s.overlay[i]; n != nil {
		growth -= n.content.size
	}
	if !s.hasCapacity(growth) {
		return nil, errNoSpace
	}
	n := s.editNode(i)
	if !n.written && size > 0 {
		i.load()
		n.content = newSharedContent(i.bytes)
	}
	n.content.truncate(n.owner, size)
	n.written, n.modified = true, s.readAndAdvanceClock()
	s.overlayBytes += growth
	return n, success
}

func (s *State) putStat(m Memory, addr uint64, i *inode) errno {
	const device = 1
	s.lastStatted = i
	modified := s.getModificationTime(i)
	links, accessed := uint64(1), modified
	if n := s.overlay[i]; n != nil {
		links, accessed, modified = n.links, n.accessed, n.modified
	}
	return put64(m, addr, device, i.number, uint64(i.kind), links, uint64(s.getSize(i)), accessed, modified, modified)
}

func (s *State) setTimes(i *inode, accessed, modified, flags uint64) errno {
	if flags&setAccessed != 0 && flags&setAccessedNow != 0 || flags&setModified != 0 && flags&setModifiedNow != 0 {
		return errInvalid
	}
	n, now := s.editNode(i), s.readAndAdvanceClock()
	if flags&setAccessed != 0 {
		n.accessed = accessed
	} else if flags&setAccessedNow != 0 {
		n.accessed = now
	}
	if flags&setModified != 0 {
		n.modified = modified
	} else if flags&setModifiedNow != 0 {
		n.modified = now
	}
	return success
}
