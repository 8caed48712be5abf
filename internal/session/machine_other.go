//go:build !linux

package session

func getFreeAddressSpace() (byteCount int64, isLimited bool) { return 0, false }

func canExecuteMemory() bool { return true }
