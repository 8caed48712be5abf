package fetch

import (
	"context"
	_ "embed"
	"io"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/chef-symex/chef/internal/command"
)

// The routes in this file install a tool on a machine that has no package manager.

// debianPackages has a line for each pinned package of Debian 12 for amd64: its path in the pool, its SHA-256, and its
// SHA-1, under which the snapshot archive keeps it.
//
//go:embed debian_packages.txt
var debianPackages string

// installPinnedDebian downloads and unpacks the packages of p.PinnedDebian.
func (p Program) installPinnedDebian(ctx context.Context, dir string, progress io.Writer) error {
	for line := range strings.Lines(debianPackages) {
		fields := strings.Fields(line)
		source := Source{
			Name: path.Base(fields[0]), SHA256: fields[1],
			URLs: []string{"https://deb.debian.org/debian/pool/main/" + fields[0], "https://snapshot.debian.org/file/" + fields[2]},
		}
		if name, _, _ := strings.Cut(source.Name, "_"); !slices.Contains(strings.Fields(p.PinnedDebian), name) {
			continue
		}
		if err := source.Unpack(ctx, filepath.Join(dir, "root"), progress); err != nil {
			return err
		}
	}
	return p.writeLauncher(dir)
}

// installWithPip makes dir a virtual environment of the stock Python, with the packages of p.Pip.
func (p Program) installWithPip(ctx context.Context, dir string, progress io.Writer) error {
	python, err := Tool(ctx, Python, progress)
	if err == nil {
		_, err = command.Output(ctx, "", nil, python, "-m", "venv", dir)
	}
	if err == nil {
		args := append([]string{"-m", "pip", "install", "--quiet"}, strings.Fields(p.Pip)...)
		_, err = command.Output(ctx, "", nil, filepath.Join(dir, "bin", "python"), args...)
	}
	return err
}

// compileSource builds the program from the C files in the directory src of p.Source, with zig.
func (p Program) compileSource(ctx context.Context, dir string, progress io.Writer) error {
	zig, err := Tool(ctx, Zig, progress)
	if err != nil {
		return err
	}
	if err := p.Source.Unpack(ctx, dir, progress); err != nil {
		return err
	}
	entries, err := os.ReadDir(filepath.Join(dir, "src"))
	if err != nil {
		return err
	}
	output := filepath.Join(dir, p.Commands[0])
	if runtime.GOOS == "windows" {
		output += ".exe"
	}
	args := append([]string{"cc", "-O2", "-o", output}, p.CompilerFlags...)
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) == ".c" && !slices.Contains(p.ExcludedFiles, entry.Name()) {
			args = append(args, entry.Name())
		}
	}
	zigCache := filepath.Join(dir, "zig-cache")
	defer func() { _ = os.RemoveAll(zigCache) }()
	env := []string{"ZIG_GLOBAL_CACHE_DIR=" + zigCache, "ZIG_LOCAL_CACHE_DIR=" + zigCache}
	_, err = command.Output(ctx, filepath.Join(dir, "src"), env, zig, args...)
	return err
}
