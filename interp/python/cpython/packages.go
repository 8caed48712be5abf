package cpython

import (
	"context"
	"embed"
	"errors"
	"path/filepath"

	"github.com/chef-symex/chef/interp/image"
	"github.com/chef-symex/chef/symapi"
)

//go:embed packages.go lib/*.py
var packageFiles embed.FS

// writePackages adds Chef's own Python packages, and the standard modules in lib/, to the library of the base image,
// with their bytecode.
func (v Version) writePackages(ctx context.Context, b *image.Builder) error {
	if err := errors.Join(b.Copy(symapi.Python, "python", b.Library), b.Copy(packageFiles, "lib", b.Library)); err != nil {
		return err
	}
	jobs, err := v.libraryJobs(b)
	if err != nil {
		return err
	}
	return runCompiler(ctx, b, filepath.Join(b.Base.Dir, compilerFile), jobs)
}
