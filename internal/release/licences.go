package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"github.com/chef-symex/chef/internal/command"
	"github.com/chef-symex/chef/internal/fetch"
	"github.com/chef-symex/chef/interp/image"
)

// licenceFiles are where upstreams keep their licence texts. CPython's manual has those of the code that it incorporates,
// Lua 5.4 has its own only in its read-me, LPeg in its manual and LuaBitOp in its source. The last two patterns are
// for a conda and a Debian package.
var licenceFiles = []string{"LICEN[CS]E*", "COPYRIGHT", "COPYING*", "NOTICE*", "PATENTS", "Doc/license.rst", "doc/readme.html", "lpeg.html", "bit.c", "*.dist-info/licenses/*", "usr/share/doc/*/copyright"}

// addLicences adds those of the upstream in a directory, which must have one.
func (c archiveFiles) addLicences(upstream, dir string) error {
	var found []string
	for _, pattern := range licenceFiles {
		matches, _ := fs.Glob(os.DirFS(dir), pattern) // The patterns are well formed.
		found = append(found, matches...)
	}
	if len(found) == 0 {
		return fmt.Errorf("%s has no licence in %s", upstream, dir)
	}
	for _, name := range found {
		if err := c.addPath(path.Join("licenses", upstream, path.Base(name)), filepath.Join(dir, name)); err != nil {
			return err
		}
	}
	return nil
}

func (c archiveFiles) addModuleLicences(ctx context.Context, module image.GoModule) error {
	dir, err := module.Download(ctx)
	if err != nil {
		return err
	}
	return c.addLicences(module.Path, dir)
}

func (c archiveFiles) addUpstreamLicences(ctx context.Context, recipe image.Recipe, workDir string) (err error) {
	for _, source := range recipe.ListSources() {
		name, _, _ := strings.Cut(strings.TrimSuffix(strings.TrimSuffix(source.Name, ".conda"), "_all.deb"), ".tar")
		dir := filepath.Join(workDir, recipe.Name, name)
		if err := source.Unpack(ctx, dir, os.Stderr); err != nil {
			return err
		}
		err = errors.Join(err, c.addLicences(name, dir))
	}
	for _, module := range recipe.Modules {
		err = errors.Join(err, c.addModuleLicences(ctx, module))
	}
	return err
}

var zigLibrary = regexp.MustCompile(`\.lib_dir = (".*")`)

// addToolchainLicences adds those of what the compilers link in: Go's runtime, and zig's C library for WASI.
func (c archiveFiles) addToolchainLicences(ctx context.Context) error {
	goRoot, err := command.Output(ctx, "", nil, "go", "env", "GOROOT")
	if err != nil {
		return err
	}
	zig, err := fetch.Tool(ctx, fetch.Zig, os.Stderr)
	if err != nil {
		return err
	}
	settings, err := command.Output(ctx, "", nil, zig, "env")
	match := zigLibrary.FindStringSubmatch(settings)
	if match == nil {
		return errors.Join(err, errors.New("'zig env' does not name zig's library"))
	}
	library, err := strconv.Unquote(match[1])
	return errors.Join(err,
		c.addLicences("go", strings.TrimSpace(goRoot)),
		c.addLicences("wasi-libc", filepath.Join(library, "libc/wasi")),
		c.addLicences("cloudlibc", filepath.Join(library, "libc/wasi/libc-bottom-half/cloudlibc")),
		c.addLicences("musl", filepath.Join(library, "libc/musl")))
}
