package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/chef-symex/chef/internal/fetch"
	"github.com/chef-symex/chef/internal/project"
)

// hasProject reports whether -projects is not given, or has the sources of t.
func (b *bench) hasProject(t target) bool {
	return b.projectDir == "" || project.IsDir(filepath.Join(b.projectDir, t.pin))
}

// createProject replaces dir with an empty project, or with a copy of the one in -projects. It returns t with its roots.
func (b *bench) createProject(t target, dir string) (target, error) {
	err := errors.Join(os.RemoveAll(dir), os.MkdirAll(dir, 0o755), os.WriteFile(filepath.Join(dir, "chef.toml"), nil, 0o644))
	if b.projectDir == "" || err != nil {
		return t, err
	}
	err = os.CopyFS(dir, os.DirFS(filepath.Join(b.projectDir, t.pin)))
	for _, root := range []string{dir + "/src", dir + "/lib", dir + "/lua", dir, b.projectDir + "/dependencies"} {
		if path, pathErr := filepath.Abs(root); pathErr == nil && project.IsDir(path) {
			t.roots = append(t.roots, path)
		}
	}
	return t, err
}

// compareProjectLines returns the three counts of stock/project_lines.py, for a Python project that has been checked in dir.
func (b *bench) compareProjectLines(config runConfig, t target, dir string) ([]string, error) {
	const timeout = 2 * time.Minute
	python, err := fetch.Tool(b.ctx, fetch.Pytest, os.Stderr)
	script, pathErr := filepath.Abs("bench/stock/project_lines.py")
	if err := errors.Join(err, pathErr); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(b.ctx, timeout)
	defer cancel()
	cmd := b.newCommand(ctx, config, python, slices.Concat([]string{script, t.test}, t.roots)...)
	cmd.Dir, cmd.WaitDelay = dir, time.Second
	lines, err := readOutputLines(cmd)
	counts := strings.Fields(strings.Join(lines, " "))
	if err == nil && len(counts) != 3 {
		err = fmt.Errorf("project_lines.py printed %q, expected 3 numbers", lines)
	}
	return counts, err
}
