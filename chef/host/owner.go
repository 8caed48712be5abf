package host

import (
	"io/fs"
	"os"
)

// defaultID is that of the user and of the group on a system that has no such numbers.
const defaultID = 1000

// attributes is what Linux's stat reports and WASI's does not.
type attributes struct{ permissions, user, group uint32 }

func getUserIDs() (user, group uint32) {
	if os.Getuid() < 0 {
		return defaultID, defaultID
	}
	return uint32(os.Getuid()), uint32(os.Getgid())
}

func getAttributes(info fs.FileInfo) attributes {
	a := attributes{permissions: uint32(info.Mode().Perm())}
	for flag, bit := range map[fs.FileMode]uint32{fs.ModeSetuid: 0o4000, fs.ModeSetgid: 0o2000, fs.ModeSticky: 0o1000} {
		if info.Mode()&flag != 0 {
			a.permissions |= bit
		}
	}
	a.user, a.group = getOwner(info)
	return a
}

func callUserIDs(s *State, m Memory, a []uint64) errno {
	user, group := getUserIDs()
	if replica := s.config.Replica; replica != nil {
		user, group = replica.User, replica.Group
	}
	return put64(m, a[0], uint64(group)<<32|uint64(user))
}

// callFileAttributes stores the attributes of the file whose status was read last, if it is a file of the host.
func callFileAttributes(s *State, m Memory, a []uint64) errno {
	if s.lastStatted == nil || s.lastStatted.attributes == nil || s.config.Replica != nil && s.lastStatted.replicaFile == nil {
		return success
	}
	found := s.lastStatted.attributes
	return put(m, a[0], le.AppendUint32(le.AppendUint32(le.AppendUint32(nil, found.permissions), found.user), found.group))
}
