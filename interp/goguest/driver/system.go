//go:build wasip1

package driver

import (
	"os"
	"slices"
	"strings"
)

// systemDirectories are those that Linux has and the sandbox lacks, as in is_system_path of interp/libc.
var systemDirectories = []string{"/bin", "/dev", "/etc", "/home", "/lib", "/opt", "/proc", "/run", "/sys", "/usr", "/var"}

var initialEnvironment, projectDirectory = os.Environ(), os.Getenv("PWD")

// IsSystemPath reports whether a path is outside the project, in a directory that the user's machine has.
func IsSystemPath(path string) bool {
	contains := func(directory string) bool { return strings.HasPrefix(path+"/", directory+"/") }
	return !contains(projectDirectory) && slices.ContainsFunc(systemDirectories, contains)
}

// ResetProcess restores the environment, the working directory and the standard streams of a new process.
func ResetProcess() {
	os.Clearenv()
	for _, variable := range initialEnvironment {
		name, value, _ := strings.Cut(variable, "=")
		_ = os.Setenv(name, value)
	}
	_ = os.Chdir(projectDirectory)
	for descriptor, stream := range []*os.File{os.Stdin, os.Stdout, os.Stderr} {
		if _, err := stream.Stat(); err != nil {
			*stream = *os.NewFile(uintptr(descriptor), stream.Name())
		}
	}
}
