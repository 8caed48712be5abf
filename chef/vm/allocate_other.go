//go:build !unix

package vm

func allocate[T byte | uint64](length int) *buffer[T] { return &buffer[T]{make([]T, length)} }
