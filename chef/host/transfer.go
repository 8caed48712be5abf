package host

import (
	"math"
	"slices"
)

// direction is reading or writing. Its move function copies up to n bytes between guest memory and a file, and
// returns the number copied.
type direction struct {
	right uint64
	move  func(s *State, m Memory, i *inode, offset int64, addr, n uint32) (uint32, errno)
}

var (
	reading = direction{rightRead, (*State).readInto}
	writing = direction{rightWrite, (*State).writeFrom}
)

// transferSequential implements fd_read and fd_write.
func (dir direction) transferSequential(s *State, m Memory, d descriptor, a []uint64) errno {
	if dir.right == rightWrite && d.flags&flagAppend != 0 {
		d.offset = s.getSize(d.inode)
	}
	moved, err := dir.transfer(s, m, d, a[1], a[2])
	if err != success {
		return err
	}
	if d.inode.kind == typeFile && moved > 0 {
		s.setOffsetAndFlags(a[0], d.offset+int64(moved), d.flags)
	}
	return put32(m, a[3], moved)
}

// transferAtOffset implements fd_pread and fd_pwrite.
func (dir direction) transferAtOffset(s *State, m Memory, d descriptor, a []uint64) errno {
	if d.inode.kind == typePipe {
		return errPipe
	}
	d.offset = int64(a[3])
	if d.offset < 0 {
		return errInvalid
	}
	moved, err := dir.transfer(s, m, d, a[1], a[2])
	if err != success {
		return err
	}
	return put32(m, a[4], moved)
}

func (dir direction) transfer(s *State, m Memory, d descriptor, vectors, count uint64) (uint32, errno) {
	const maxVectors, vectorBytes = 1024, 8
	switch {
	case d.rights&dir.right == 0:
		return 0, errBadFile
	case d.inode.kind == typeDirectory:
		return 0, errIsDir
	case count > maxVectors:
		return 0, errInvalid
	}
	list, ok := m.Read(uint32(vectors), uint32(count*vectorBytes))
	if !ok {
		return 0, errFault
	}
	var total uint32
	for vector := range slices.Chunk(slices.Clone(list), vectorBytes) {
		addr, n := le.Uint32(vector), min(le.Uint32(vector[4:]), math.MaxInt32-total)
		if n == 0 {
			continue
		}
		moved, err := dir.move(s, m, d.inode, d.offset+int64(total), addr, n)
		if err != success && total == 0 {
			return 0, err
		}
		total += moved
		if moved < n {
			break
		}
	}
	return total, success
}

func (s *State) readInto(m Memory, i *inode, offset int64, addr, n uint32) (uint32, errno) {
	var d Data
	if i == stdin {
		d = s.getStdin(m).sliceClamped(s.stdinRead, int64(n))
		s.stdinRead += int64(len(d.Bytes))
	} else {
		d = s.readFile(i, offset, int64(n))
	}
	if !m.Store(addr, d) {
		return 0, errFault
	}
	return uint32(len(d.Bytes)), success
}

func (s *State) writeFrom(m Memory, i *inode, offset int64, addr, n uint32) (uint32, errno) {
	switch {
	case i == stdout:
		return s.appendOutput(&s.stdout, m, addr, n)
	case i == stderr:
		return s.appendOutput(&s.stderr, m, addr, n)
	case i.kind == typeDevice:
		return n, success
	case offset > MaxOverlay-int64(n):
		return 0, errNoSpace
	}
	d, ok := m.Load(addr, n)
	if !ok {
		return 0, errFault
	}
	file, err := s.resize(i, max(s.getSize(i), offset+int64(n)))
	if err != success {
		return 0, err
	}
	file.content.write(file.owner, offset, d)
	return n, success
}

// appendOutput appends to stream. It does not load the bytes past MaxOutput, so excess output has no cost.
func (s *State) appendOutput(stream *content, m Memory, addr, n uint32) (uint32, errno) {
	if freeBytes := uint32(MaxOutput - stream.size); freeBytes > 0 {
		d, ok := m.Load(addr, min(n, freeBytes))
		if !ok {
			return 0, errFault
		}
		stream.write(s.getGeneration(), stream.size, d)
	}
	return n, success
}
