package host

import (
	"cmp"
	"io"
	"slices"
)

// The calls on descriptors, other than reads and writes.

type descriptor struct {
	inode     *inode
	offset    int64
	rights    uint64 // only reading and writing are enforced
	flags     uint16
	preopened bool
	// shareGroup, unless zero, is equal for the duplicates of a descriptor, which share the offset and the flags.
	shareGroup int
	// listing is a snapshot of the directory from the first read, so that a later change invalidates no cookie.
	listing []entry
}

// getDescriptor returns nil if fd is not open. To change the result, call editDescriptor instead.
func (s *State) getDescriptor(fd uint64) *descriptor {
	if fd >= uint64(len(s.descriptors)) || s.descriptors[fd].inode == nil {
		return nil
	}
	return &s.descriptors[fd]
}

func (s *State) editDescriptor(fd uint64) *descriptor {
	s.editDescriptors()
	return &s.descriptors[fd]
}

// setOffsetAndFlags changes fd and its duplicates.
func (s *State) setOffsetAndFlags(fd uint64, offset int64, flags uint16) {
	changed := s.editDescriptor(fd)
	changed.offset, changed.flags = offset, flags
	for i := 0; changed.shareGroup != 0 && i < len(s.descriptors); i++ {
		if d := &s.descriptors[i]; d.shareGroup == changed.shareGroup {
			d.offset, d.flags = offset, flags
		}
	}
}

// findFreeDescriptor returns the lowest number that is not open, which is MaxOpen if all are.
func (s *State) findFreeDescriptor() uint64 {
	if fd := slices.IndexFunc(s.descriptors, func(d descriptor) bool { return d.inode == nil }); fd >= 0 {
		return uint64(fd)
	}
	return uint64(len(s.descriptors))
}

// setDescriptor opens fd as d, and closes what it was.
func (s *State) setDescriptor(fd uint64, d descriptor) {
	s.editDescriptors()
	for uint64(len(s.descriptors)) <= fd {
		s.descriptors = append(s.descriptors, descriptor{})
	}
	replaced := s.descriptors[fd].inode
	s.descriptors[fd] = d
	s.release(replaced)
}

// callDuplicateDescriptor is dup2, or dup if the target is -1.
func callDuplicateDescriptor(s *State, m Memory, d descriptor, a []uint64) errno {
	target := a[1]
	if int32(target) == -1 {
		if target = s.findFreeDescriptor(); target == MaxOpen {
			return errTooManyFiles
		}
	}
	if target >= MaxOpen {
		return errBadFile
	}
	if d.shareGroup == 0 {
		d.shareGroup = 1 + slices.MaxFunc(s.descriptors, func(a, b descriptor) int { return a.shareGroup - b.shareGroup }).shareGroup
		s.setDescriptor(a[0], d)
	}
	s.setDescriptor(target, d)
	return put32(m, a[2], uint32(target))
}

// withDescriptor wraps a call whose first argument must be an open descriptor.
func withDescriptor(call func(*State, Memory, descriptor, []uint64) errno) handler {
	return func(s *State, m Memory, a []uint64) errno {
		d := s.getDescriptor(a[0])
		if d == nil {
			return errBadFile
		}
		return call(s, m, *d, a)
	}
}

func returnErrno(err errno) handler {
	return withDescriptor(func(*State, Memory, descriptor, []uint64) errno { return err })
}

func fdClose(s *State, _ Memory, d descriptor, a []uint64) errno {
	*s.editDescriptor(a[0]) = descriptor{}
	s.release(d.inode)
	return success
}

func fdRenumber(s *State, _ Memory, d descriptor, a []uint64) errno {
	if s.getDescriptor(a[1]) == nil {
		return errBadFile
	}
	*s.editDescriptor(a[0]) = descriptor{}
	s.setDescriptor(a[1], d)
	return success
}

func fdPrestatGet(_ *State, m Memory, d descriptor, a []uint64) errno {
	if !d.preopened {
		return errBadFile
	}
	return put64(m, a[1], uint64(len("/"))<<32)
}

func fdPrestatDirName(_ *State, m Memory, d descriptor, a []uint64) errno {
	if !d.preopened {
		return errBadFile
	}
	if a[2] == 0 {
		return errNameTooLong
	}
	return put(m, a[1], []byte("/"))
}

// fdFdstatGet returns the rights from which wasi-libc derives the access mode, and the inheriting rights.
func fdFdstatGet(_ *State, m Memory, d descriptor, a []uint64) errno {
	const access = rightRead | rightWrite | rightReaddir
	return put64(m, a[1], uint64(d.inode.kind)|uint64(d.flags)<<16, allRights&^access|d.rights&access, allRights)
}

func fdFdstatSetFlags(s *State, _ Memory, d descriptor, a []uint64) errno {
	s.setOffsetAndFlags(a[0], d.offset, uint16(a[1]))
	return success
}

func fdFdstatSetRights(s *State, _ Memory, _ descriptor, a []uint64) errno {
	s.editDescriptor(a[0]).rights &= a[1]
	return success
}

func fdFilestatGet(s *State, m Memory, d descriptor, a []uint64) errno {
	return s.putStat(m, a[1], d.inode)
}

func fdFilestatSetTimes(s *State, _ Memory, d descriptor, a []uint64) errno {
	return s.setTimes(d.inode, a[1], a[2], a[3])
}

func fdFilestatSetSize(s *State, _ Memory, d descriptor, a []uint64) errno {
	if d.inode.kind != typeFile || d.rights&rightWrite == 0 {
		return errInvalid
	}
	_, err := s.resize(d.inode, int64(a[1]))
	return err
}

func fdAllocate(s *State, _ Memory, d descriptor, a []uint64) errno {
	offset, size := int64(a[1]), int64(a[2])
	switch {
	case d.inode.kind != typeFile || d.rights&rightWrite == 0:
		return errBadFile
	case offset < 0 || size <= 0:
		return errInvalid
	case offset+size < 0:
		return errTooBig
	}
	_, err := s.resize(d.inode, max(s.getSize(d.inode), offset+size))
	return err
}

func fdSeek(s *State, m Memory, d descriptor, a []uint64) errno {
	offset := int64(a[1])
	switch whence := a[2]; {
	case d.inode.kind == typePipe:
		return errPipe
	case whence == io.SeekCurrent:
		offset += d.offset
	case whence == io.SeekEnd:
		offset += s.getSize(d.inode)
	case whence != io.SeekStart:
		return errInvalid
	}
	if offset < 0 {
		return errInvalid
	}
	s.setOffsetAndFlags(a[0], offset, d.flags)
	return put64(m, a[3], uint64(offset))
}

func fdTell(s *State, m Memory, d descriptor, a []uint64) errno {
	return fdSeek(s, m, d, []uint64{a[0], 0, io.SeekCurrent, a[1]})
}

func fdReaddir(s *State, m Memory, d descriptor, a []uint64) errno {
	buffer, capacity, cookie, result := a[1], a[2], a[3], a[4]
	if d.inode.kind != typeDirectory {
		return errNotDir
	}
	if cookie == 0 || d.listing == nil {
		if s.isPlaceholder(d.inode) {
			s.recordUnmodeled("the entries of " + d.inode.getPath() + ", which is outside the sandbox")
		}
		dots := []entry{{".", d.inode}, {"..", cmp.Or(s.getLocation(d.inode).parent, s.root)}}
		d.listing = append(dots, s.listEntries(d.inode)...)
		s.reorderEntries(d.listing[len(dots):])
		*s.editDescriptor(a[0]) = d
	}
	var b []byte
	for ; cookie < uint64(len(d.listing)) && uint64(len(b)) < capacity; cookie++ {
		e := d.listing[cookie]
		b = le.AppendUint64(le.AppendUint64(b, cookie+1), e.inode.number)
		b = le.AppendUint32(le.AppendUint32(b, uint32(len(e.name))), uint32(e.inode.kind))
		b = append(b, e.name...)
	}
	b = b[:min(uint64(len(b)), capacity)]
	if err := put(m, buffer, b); err != success {
		return err
	}
	return put32(m, result, uint32(len(b)))
}
