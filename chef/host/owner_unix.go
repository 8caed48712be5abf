//go:build unix

package host

import (
	"io/fs"
	"syscall"
)

func getOwner(info fs.FileInfo) (user, group uint32) {
	status := info.Sys().(*syscall.Stat_t)
	return status.Uid, status.Gid
}
