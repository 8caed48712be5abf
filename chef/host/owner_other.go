//go:build !unix

package host

import "io/fs"

func getOwner(fs.FileInfo) (user, group uint32) { return getUserIDs() }
