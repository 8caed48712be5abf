package fetch

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"

	"github.com/chef-symex/chef/internal/cache"
	"github.com/chef-symex/chef/internal/command"
)

// Program is a tool, and the ways to install it.
type Program struct {
	// Name and Version identify the required release.
	Name, Version string
	// Commands are the names that it may have on PATH.
	Commands []string
	// Probe holds the arguments that make it print its version, which must match Prints.
	Probe  []string
	Prints *regexp.Regexp

	// Debian and Conda name its packages, with spaces between them, in the machine's apt sources and in conda-forge.
	Debian, Conda string
	// DebianSetup holds shell lines to run before a Debian package that is not where it expects to be.
	// $root stands for /, and $libraries for the architecture's directory in /usr/lib.
	DebianSetup string
	// Releases holds pinned builds to download, by GOOS/GOARCH.
	Releases map[string]Source
	// PinnedDebian names its packages in debian_packages.txt, with all that they need, for Linux on x86-64.
	PinnedDebian string
	// Pip names its packages in PyPI.
	Pip string
	// Source, if set, has the program's C files in its directory src, besides ExcludedFiles.
	Source                       *Source
	CompilerFlags, ExcludedFiles []string
	// Home is the URL of its home page.
	Home string
}

// Tool returns the path of a program in the right version: from PATH, else from the cache, into which
// it is installed if need be.
func Tool(ctx context.Context, p Program, progress io.Writer) (string, error) {
	for _, dir := range filepath.SplitList(os.Getenv("PATH")) {
		if path, err := p.findIn(ctx, dir); err == nil {
			return path, nil
		}
	}
	path, err := p.install(ctx, progress)
	if err != nil {
		return "", fmt.Errorf("%s %s is not on PATH, and cannot be installed: %w\nGet it from %s and put it on PATH", p.Name, p.Version, err, p.Home)
	}
	return path, nil
}

// findIn returns the first of the program's commands that is in one of dirs, runs, and has the right version.
func (p Program) findIn(ctx context.Context, dirs ...string) (string, error) {
	failure := fmt.Errorf("it holds no %s", p.Commands[0])
	for _, dir := range dirs {
		for _, name := range p.Commands {
			path, err := exec.LookPath(filepath.Join(dir, name))
			if err != nil || !filepath.IsAbs(path) {
				continue
			}
			version, err := command.Output(ctx, "", nil, path, p.Probe...)
			version = strings.TrimSpace(version)
			if err != nil {
				failure = err
			} else if !p.Prints.MatchString(version) {
				failure = fmt.Errorf("it has version %q", version)
			} else {
				return path, nil
			}
		}
	}
	return "", failure
}

// install works in place, as a conda environment cannot be moved. A last, empty file marks it complete.
func (p Program) install(ctx context.Context, progress io.Writer) (path string, err error) {
	dir, err := cache.Path("tools", p.Name+"-"+p.Version)
	if err != nil {
		return "", err
	}
	find := func() (err error) {
		path, err = p.findIn(ctx, filepath.Join(dir, "bin"), filepath.Join(dir, "Library", "bin"), dir)
		return err
	}
	marker := filepath.Join(dir, ".complete")
	isInstalled := func() bool { return cache.Exists(marker) && find() == nil }
	if isInstalled() {
		return path, nil
	}
	unlock, err := cache.Lock(ctx, dir, progress)
	if err != nil {
		return "", err
	}
	defer unlock()
	if isInstalled() {
		return path, nil
	}
	if ctx.Err() != nil {
		return "", ctx.Err() // The probe was interrupted, so the installation may be valid.
	}
	if err := tryRoutes(ctx, progress, "installing "+p.Name+" "+p.Version, p.listRoutes(ctx, dir, progress), find); err != nil {
		return "", errors.Join(err, os.RemoveAll(dir))
	}
	return path, os.WriteFile(marker, nil, 0o644)
}

func (p Program) listRoutes(ctx context.Context, dir string, progress io.Writer) []route {
	var routes []route
	add := func(name string, install func() error) {
		routes = append(routes, route{name, func() error {
			if err := errors.Join(os.RemoveAll(filepath.Join(dir, ".complete")), os.RemoveAll(dir)); err != nil {
				return err
			}
			return install()
		}})
	}
	if p.Debian != "" {
		add("apt", func() error { return p.installDebian(ctx, dir, progress) })
	}
	if p.Conda != "" {
		add("conda-forge", func() error { return p.installConda(ctx, dir) })
	}
	if release, ok := p.Releases[runtime.GOOS+"/"+runtime.GOARCH]; ok {
		add("download", func() error { return release.Unpack(ctx, dir, progress) })
	}
	if p.PinnedDebian != "" && runtime.GOOS+"/"+runtime.GOARCH == "linux/amd64" {
		add("download", func() error { return p.installPinnedDebian(ctx, dir, progress) })
	}
	if p.Pip != "" {
		add("pip", func() error { return p.installWithPip(ctx, dir, progress) })
	}
	if p.Source != nil {
		add("source", func() error { return p.compileSource(ctx, dir, progress) })
	}
	return routes
}

func (p Program) installConda(ctx context.Context, dir string) error {
	for _, name := range []string{"micromamba", "mamba", "conda"} {
		if conda, err := exec.LookPath(name); err == nil {
			args := []string{"create", "--yes", "--quiet", "--prefix", dir, "--override-channels", "--channel", "conda-forge"}
			_, err = command.Output(ctx, "", nil, conda, append(args, strings.Fields(p.Conda)...)...)
			return err
		}
	}
	return errors.New("none of micromamba, mamba and conda is on PATH")
}

// installDebian unpacks the package, and those it needs that the machine lacks, and writes a script that
// runs the program with their libraries.
func (p Program) installDebian(ctx context.Context, dir string, progress io.Writer) error {
	args := append([]string{"install", "--download-only", "--reinstall", "--no-install-recommends", "--yes"}, strings.Fields(p.Debian)...)
	err := privateApt{name: "machine"}.get(ctx, args, "*.deb", progress, func(debs []string) error {
		for _, deb := range debs {
			if err := unpack(ctx, deb, filepath.Join(dir, "root")); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	return p.writeLauncher(dir)
}

func (p Program) writeLauncher(dir string) error {
	if err := os.MkdirAll(filepath.Join(dir, "bin"), 0o755); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, "bin", p.Commands[0]), fmt.Appendf(nil, debianLauncher, p.DebianSetup), 0o755)
}

const debianLauncher = `#!/bin/sh
root=${0%%/*}/../root
for libraries in "$root"/lib/*-linux-* "$root"/usr/lib/*-linux-*; do
	[ ! -d "$libraries" ] || export LD_LIBRARY_PATH="$libraries${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
done
%s
exec "$root/usr/bin/${0##*/}" "$@"
`
