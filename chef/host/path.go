package host

// The calls on paths. Each takes the arguments of its WASI function, in their order.

func pathOpen(s *State, m Memory, a []uint64) errno {
	fd, lookup, addr, size, openFlags, rights, flags, result := a[0], a[1], a[2], a[3], a[4], a[5], a[7], a[8]
	exclusive := openFlags&openCreate != 0 && openFlags&openExclusive != 0
	t, err := s.resolve(m, fd, addr, size, lookup&lookupFollow != 0 && !exclusive, openFlags&openCreate != 0)
	if err != success {
		return err
	}
	freeFD := s.findFreeDescriptor()
	if freeFD == MaxOpen {
		return errTooManyFiles
	}
	switch {
	case openFlags&openCreate != 0 && openFlags&openDirectory != 0:
		err = errInvalid
	case t.inode == nil && openFlags&openCreate == 0:
		err = errNoEntry
	case t.inode == nil && t.hasTrailingSlash:
		err = errIsDir
	case t.inode == nil:
		t.inode, err = s.create(t.entryLocation, typeFile)
	case exclusive:
		err = errExist
	default:
		err = s.openExisting(t.inode, openFlags, rights)
	}
	if err != success {
		return err
	}
	s.setDescriptor(freeFD, descriptor{inode: t.inode, rights: rights, flags: uint16(flags)})
	return put32(m, result, uint32(freeFD))
}

func (s *State) openExisting(i *inode, openFlags, rights uint64) errno {
	switch {
	case i.kind == typeDirectory:
		if openFlags&(openCreate|openTruncate) != 0 || openFlags&openDirectory == 0 && rights&rightWrite != 0 {
			return errIsDir
		}
	case openFlags&openDirectory != 0:
		return errNotDir
	case i.kind == typeSymlink:
		return errLoop
	case i.kind == typeFile && openFlags&openTruncate != 0:
		_, err := s.resize(i, 0)
		return err
	case i.root != nil:
		if n := s.overlay[i]; n == nil || !n.written {
			s.filesOpened++
			if s.recordOmitted(i); i.isOmitted() {
				return errAccess
			}
			return i.load()
		}
	}
	return success
}

func pathFilestatGet(s *State, m Memory, a []uint64) errno {
	t, err := s.resolveExisting(m, a[0], a[2], a[3], a[1]&lookupFollow != 0)
	if err != success {
		return err
	}
	return s.putStat(m, a[4], t.inode)
}

func pathFilestatSetTimes(s *State, m Memory, a []uint64) errno {
	t, err := s.resolveExisting(m, a[0], a[2], a[3], a[1]&lookupFollow != 0)
	if err != success {
		return err
	}
	return s.setTimes(t.inode, a[4], a[5], a[6])
}

// resolveNewEntry resolves a path at which a new file of the given kind will be linked. The path must not exist.
func (s *State) resolveNewEntry(m Memory, fd, addr, size uint64, kind fileType) (entryLocation, errno) {
	t, err := s.resolve(m, fd, addr, size, false, true)
	switch {
	case t.inode != nil && err == success:
		err = errExist
	case t.hasTrailingSlash && kind != typeDirectory && err == success:
		err = errNoEntry
	}
	return t.entryLocation, err
}

func pathCreateDirectory(s *State, m Memory, a []uint64) errno {
	location, err := s.resolveNewEntry(m, a[0], a[1], a[2], typeDirectory)
	if err == success {
		_, err = s.create(location, typeDirectory)
	}
	return err
}

func pathSymlink(s *State, m Memory, a []uint64) errno {
	link, err := readPath(m, a[0], a[1])
	if err != success {
		return err
	}
	location, err := s.resolveNewEntry(m, a[2], a[3], a[4], typeSymlink)
	if err != success {
		return err
	}
	i, err := s.create(location, typeSymlink)
	if err != success {
		return err
	}
	n, err := s.resize(i, int64(len(link)))
	if err != success {
		s.unlink(location, i)
		return err
	}
	n.content.write(n.owner, 0, Data{Bytes: []byte(link)})
	return success
}

func pathReadlink(s *State, m Memory, a []uint64) errno {
	t, err := s.resolveExisting(m, a[0], a[1], a[2], false)
	if err != success {
		return err
	}
	if t.inode.kind != typeSymlink {
		return errInvalid
	}
	link := s.readFile(t.inode, 0, int64(a[4])).Bytes
	if err := put(m, a[3], link); err != success {
		return err
	}
	return put32(m, a[5], uint32(len(link)))
}

func pathLink(s *State, m Memory, a []uint64) errno {
	old, err := s.resolveExisting(m, a[0], a[2], a[3], a[1]&lookupFollow != 0)
	if err != success {
		return err
	}
	location, err := s.resolveNewEntry(m, a[4], a[5], a[6], typeFile)
	switch {
	case err != success:
		return err
	case old.inode.kind == typeDirectory:
		return errPermission
	case !s.hasCapacity(entryBytes):
		return errNoSpace
	}
	s.setEntry(location, old.inode)
	s.editNode(old.inode).links++
	return success
}

func pathUnlinkFile(s *State, m Memory, a []uint64) errno {
	t, err := s.resolveExisting(m, a[0], a[1], a[2], false)
	if err != success {
		return err
	}
	return s.remove(t, false)
}

func pathRemoveDirectory(s *State, m Memory, a []uint64) errno {
	t, err := s.resolveExisting(m, a[0], a[1], a[2], false)
	if err != success {
		return err
	}
	return s.remove(t, true)
}

func (s *State) remove(t resolvedPath, expectsDirectory bool) errno {
	isDirectory := t.inode.kind == typeDirectory
	switch {
	case isDirectory && !expectsDirectory:
		return errIsDir
	case expectsDirectory && !isDirectory:
		return errNotDir
	case t.parent == nil:
		return errInvalid
	case expectsDirectory && len(s.listEntries(t.inode)) > 0:
		return errNotEmpty
	}
	s.unlink(t.entryLocation, t.inode)
	return success
}

func pathRename(s *State, m Memory, a []uint64) errno {
	from, err := s.resolve(m, a[0], a[1], a[2], false, false)
	if err != success {
		return err
	}
	to, err := s.resolve(m, a[3], a[4], a[5], false, true)
	switch {
	case err != success:
		return err
	case from.parent == nil || to.parent == nil:
		return errBusy
	case from.inode == nil:
		return errNoEntry
	case to.hasTrailingSlash && from.inode.kind != typeDirectory:
		return errNotDir
	case s.isDescendant(to.parent, from.inode):
		return errInvalid
	case s.isDescendant(from.parent, to.inode):
		return errNotEmpty
	case from.inode == to.inode:
		return success
	}
	if to.inode != nil {
		if err := s.remove(to, from.inode.kind == typeDirectory); err != success {
			return err
		}
	}
	s.setEntry(from.entryLocation, nil)
	s.setEntry(to.entryLocation, from.inode)
	return success
}

// isDescendant reports whether directory is ancestor or one of its descendants.
func (s *State) isDescendant(directory, ancestor *inode) bool {
	for ; directory != nil; directory = s.getLocation(directory).parent {
		if directory == ancestor {
			return true
		}
	}
	return false
}
