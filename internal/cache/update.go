package cache

import (
	"context"
	"errors"
	"os"
)

// UpdateDir calls change on a directory whose files can all be regenerated, and which need not exist. It first removes the
// directory if it does not match its manifest. change reports whether it wrote anything, and may be nil.
func UpdateDir(ctx context.Context, dir string, change func() (bool, error)) (changed bool, err error) {
	unlock, err := Lock(ctx, dir, nil)
	if err != nil {
		return false, err
	}
	defer unlock()
	if !VerifyManifest(dir) {
		if err := os.RemoveAll(dir); err != nil {
			return false, err
		}
	}
	if change != nil {
		changed, err = change()
	}
	if changed {
		err = errors.Join(err, writeManifest(dir))
	}
	return changed, err
}
