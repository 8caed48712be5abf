// Command release builds the archives of a release: the commands for each system, with every image and licence.
// docs/install.md describes them.
//
//	go run ./internal/release DIR [GOOS/GOARCH...]
package main

import (
	"context"
	"crypto/sha256"
	"debug/buildinfo"
	"errors"
	"fmt"
	"io/fs"
	"log"
	"os"
	"os/signal"
	"path"
	"path/filepath"
	"strings"

	"github.com/chef-symex/chef/internal/command"
	"github.com/chef-symex/chef/interp"
	"github.com/chef-symex/chef/interp/image"
)

var allTargets = []string{"linux/amd64", "linux/arm64", "darwin/amd64", "darwin/arm64", "windows/amd64"}

func main() {
	log.SetFlags(0)
	if len(os.Args) < 2 {
		log.Fatal("usage: go run ./internal/release DIR [GOOS/GOARCH...]")
	}
	targets := os.Args[2:]
	if len(targets) == 0 {
		targets = allTargets
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := buildRelease(ctx, os.Args[1], targets)
	stop()
	if err != nil {
		log.Fatal(err)
	}
}

func buildRelease(ctx context.Context, dir string, targets []string) error {
	workDir, err := os.MkdirTemp("", "chef-release-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(workDir) //nolint:errcheck // it is temporary
	shared, err := collectSharedFiles(ctx, workDir)
	if err := errors.Join(err, os.MkdirAll(dir, 0o777)); err != nil {
		return err
	}
	var sums []byte
	for _, target := range targets {
		archive, err := buildArchive(ctx, target, shared, workDir, dir)
		if err != nil {
			return fmt.Errorf("%s: %w", target, err)
		}
		content, err := os.ReadFile(archive)
		if err != nil {
			return err
		}
		sums = fmt.Appendf(sums, "%x  %s\n", sha256.Sum256(content), filepath.Base(archive))
		fmt.Println(archive)
	}
	return os.WriteFile(filepath.Join(dir, "SHA256SUMS"), sums, 0o666)
}

// archiveFiles maps the names in an archive to files on this machine.
type archiveFiles map[string]string

// addPath adds a file, or all the files of a directory.
func (c archiveFiles) addPath(name, from string) error {
	return filepath.WalkDir(from, func(file string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			c[path.Join(name, filepath.ToSlash(strings.TrimPrefix(file, from)))] = file
		}
		return err
	})
}

// collectSharedFiles collects what every archive has.
func collectSharedFiles(ctx context.Context, workDir string) (archiveFiles, error) {
	c := archiveFiles{}
	for _, recipe := range interp.Engines() {
		built, err := image.Ensure(ctx, recipe, os.Stderr)
		if err != nil {
			return nil, err
		}
		err = errors.Join(c.addPath(path.Join(image.DirName, filepath.Base(built.Dir)), built.Dir), c.addUpstreamLicences(ctx, recipe, workDir))
		if err != nil {
			return nil, err
		}
	}
	return c, errors.Join(c.addToolchainLicences(ctx), c.addPath("LICENSE", "LICENSE"), c.addPath("docs", "docs"), c.addPath("symapi/c", "symapi/c"))
}

// commandNames are the directories of cmd that an archive has.
var commandNames = []string{"chef", "chef-cluster"}

// buildArchive compiles the commands for a target, and returns the path of its archive.
func buildArchive(ctx context.Context, target string, shared archiveFiles, workDir, dir string) (string, error) {
	system, architecture, _ := strings.Cut(target, "/")
	suffix, extension, write := "", ".tar.gz", writeTar
	if system == "windows" {
		suffix, extension, write = ".exe", ".zip", writeZip
	}
	executableDir, targetFiles := filepath.Join(workDir, system+"-"+architecture), archiveFiles{}
	env := []string{"GOOS=" + system, "GOARCH=" + architecture, "CGO_ENABLED=0"}
	var info *buildinfo.BuildInfo
	for _, name := range commandNames {
		executable := filepath.Join(executableDir, name+suffix)
		// The version comes from the repository, even where the user's GOFLAGS turn that off.
		_, err := command.Output(ctx, "", env, "go", "build", "-buildvcs=auto", "-trimpath", "-ldflags=-s -w", "-o", executable, "./cmd/"+name)
		if err != nil {
			return "", err
		}
		if info, err = buildinfo.ReadFile(executable); err != nil {
			return "", err
		}
		targetFiles[name+suffix] = executable
		for _, module := range info.Deps {
			if err := targetFiles.addModuleLicences(ctx, image.GoModule{Path: module.Path, Version: module.Version, Sum: module.Sum}); err != nil {
				return "", err
			}
		}
	}
	// With no repository, Go calls the version "(devel)".
	top := strings.Join([]string{"chef", strings.Trim(info.Main.Version, "()"), system, architecture}, "-")
	all := archiveFiles{}
	for _, part := range []archiveFiles{shared, targetFiles} {
		for name, file := range part {
			all[path.Join(top, name)] = file
		}
	}
	archive := filepath.Join(dir, top+extension)
	out, err := os.Create(archive)
	if err != nil {
		return "", err
	}
	if err := errors.Join(write(out, all, executableDir), out.Close()); err != nil {
		return "", errors.Join(err, os.Remove(archive))
	}
	return archive, nil
}
