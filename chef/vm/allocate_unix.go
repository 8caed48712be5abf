//go:build unix

package vm

import (
	"runtime"
	"unsafe"

	"golang.org/x/sys/unix"
)

// allocate returns a large array of zeros, of which only the pages that are written take memory. On Go's heap all of it
// would count against the memory limit.
func allocate[T byte | uint64](length int) *buffer[T] {
	space, err := unix.Mmap(-1, 0, length*int(unsafe.Sizeof(T(0))), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON)
	if err != nil {
		panic("cannot allocate the VM's memory: " + err.Error())
	}
	b := &buffer[T]{unsafe.Slice((*T)(unsafe.Pointer(&space[0])), length)}
	runtime.AddCleanup(b, func(space []byte) { _ = unix.Munmap(space) }, space)
	return b
}
