package cpython

import (
	"context"
	"path/filepath"

	"github.com/chef-symex/chef/interp/image"
)

// pytestDirName is the directory of the library that has pytest, for a project whose import roots have none.
const pytestDirName = "site-packages"

func writePytest(ctx context.Context, b *image.Builder) error {
	for _, source := range pytestSources {
		if err := b.Unpack(ctx, source, filepath.Join(b.Library, pytestDirName)); err != nil {
			return err
		}
	}
	return nil
}
