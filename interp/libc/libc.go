// Package libc holds the C code that makes WASI's libc act as that of Linux does, for every interpreter written in C.
package libc

import "embed"

// Files holds the directory c. as_linux.h must precede each file of the interpreter.
//
//go:embed c
var Files embed.FS
