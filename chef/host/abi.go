package host

// WASI preview 1 defines the numbers in this file.

type errno uint32

const (
	success         errno = 0
	errAccess       errno = 2
	errBadFile      errno = 8
	errBusy         errno = 10
	errExist        errno = 20
	errFault        errno = 21
	errTooBig       errno = 22
	errInvalid      errno = 28
	errIO           errno = 29
	errIsDir        errno = 31
	errLoop         errno = 32
	errTooManyFiles errno = 33
	errNameTooLong  errno = 37
	errNoEntry      errno = 44
	errNoSpace      errno = 51
	errNoSys        errno = 52
	errNotDir       errno = 54
	errNotEmpty     errno = 55
	errNotSocket    errno = 57
	errPermission   errno = 63
	errPipe         errno = 70
)

type fileType uint8

const (
	typePipe      fileType = 0 // WASI's "unknown": it has no type for a pipe
	typeDevice    fileType = 2
	typeDirectory fileType = 3
	typeFile      fileType = 4
	typeSymlink   fileType = 7
)

const (
	rightRead    = 1 << 1
	rightReaddir = 1 << 14
	rightWrite   = 1 << 6
	allRights    = 1<<30 - 1
)

const (
	openCreate = 1 << iota
	openDirectory
	openExclusive
	openTruncate
)

const (
	flagAppend   = 1 // of a descriptor
	lookupFollow = 1 // of a path
)

const (
	setAccessed = 1 << iota
	setAccessedNow
	setModified
	setModifiedNow
)
