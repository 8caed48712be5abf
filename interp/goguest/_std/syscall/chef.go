package syscall

// ChefOnLimit is called with the name of a limit of the sandbox, when a call fails on it.
var ChefOnLimit func(name string)

func chefCheckErrno(e Errno) {
	switch {
	case ChefOnLimit == nil:
	case e == ENOSPC || e == EFBIG:
		ChefOnLimit("the size of the sandbox's files")
	case e == EMFILE:
		ChefOnLimit("the number of open files")
	}
}

// chefGetLinuxMessage returns the text that Go has for an error on Linux, given that for WASI.
func chefGetLinuxMessage(e Errno, message string) string {
	switch {
	case e == EBADF:
		return "bad file descriptor"
	case e == ELOOP:
		return "too many levels of symbolic links"
	case e == ENOSYS:
		return "function not implemented"
	case e == EXDEV:
		return "invalid cross-device link"
	case message[0] >= 'A' && message[0] <= 'Z':
		return string(rune(message[0]-'A'+'a')) + message[1:]
	}
	return message
}
