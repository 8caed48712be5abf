package host

import (
	"path/filepath"
	"runtime"
	"strings"
)

// ToGuestPath returns the path under which a guest sees a host path: the same on Unix.
// On Windows, C:\x becomes /C/x, and \\server\share\x becomes /UNC/server/share/x.
func ToGuestPath(hostPath string) string {
	if runtime.GOOS == "windows" {
		return fromWindows(hostPath)
	}
	return hostPath
}

// ToHostPath is the inverse of ToGuestPath.
func ToHostPath(guestPath string) string {
	if runtime.GOOS == "windows" {
		return toWindows(guestPath)
	}
	return guestPath
}

// NewMount returns a mount of directory at its own path, which must be absolute.
func NewMount(directory string) Mount {
	return Mount{ToGuestPath(filepath.Clean(directory)), filepath.Clean(directory)}
}

func fromWindows(p string) string {
	p = strings.ReplaceAll(p, `\`, "/")
	if share, ok := strings.CutPrefix(p, "//"); ok {
		return "/UNC/" + share
	}
	if len(p) >= 2 && p[1] == ':' {
		return "/" + strings.ToUpper(p[:1]) + p[2:]
	}
	return p
}

func toWindows(p string) string {
	if share, ok := strings.CutPrefix(p, "/UNC/"); ok {
		p = "//" + share
	} else if len(p) >= 2 && p[0] == '/' && (len(p) == 2 || p[2] == '/') {
		p = p[1:2] + ":/" + p[min(3, len(p)):]
	}
	return strings.ReplaceAll(p, "/", `\`)
}
