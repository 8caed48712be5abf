package session

import (
	"fmt"
	"os"

	"golang.org/x/sys/unix"
)

// getFreeAddressSpace returns the bytes that `ulimit -v` leaves to the process, and whether it sets a limit.
func getFreeAddressSpace() (byteCount int64, isLimited bool) {
	var limit unix.Rlimit
	if unix.Getrlimit(unix.RLIMIT_AS, &limit) != nil || limit.Cur == unix.RLIM_INFINITY {
		return 0, false
	}
	statm, _ := os.ReadFile("/proc/self/statm") // without /proc, nothing is known to be in use
	var pageCount int64
	_, _ = fmt.Sscan(string(statm), &pageCount)
	return int64(limit.Cur) - pageCount*int64(os.Getpagesize()), true
}

// canExecuteMemory reports whether the system lets the process run machine code that it has written.
func canExecuteMemory() bool {
	page, err := unix.Mmap(-1, 0, os.Getpagesize(), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANONYMOUS)
	if err != nil {
		return false
	}
	defer unix.Munmap(page) //nolint:errcheck // it fails only on a wrong range
	return unix.Mprotect(page, unix.PROT_READ|unix.PROT_EXEC) == nil
}
