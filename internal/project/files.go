package project

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/chef-symex/chef/internal/text"
)

// glob matches a pattern below a directory, whose own name may hold any character.
func glob(dir, pattern string) []string {
	matches, _ := fs.Glob(os.DirFS(dir), pattern)
	for i, match := range matches {
		matches[i] = filepath.Join(dir, filepath.FromSlash(match))
	}
	return matches
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// IsFile reports whether path exists and is no directory.
func IsFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && !info.IsDir()
}

// IsWithin reports whether path is dir, or is below it.
func IsWithin(dir, path string) bool {
	relativePath, err := filepath.Rel(dir, path)
	return err == nil && filepath.IsLocal(relativePath)
}

// IsDir reports whether path is a directory.
func IsDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// readLines returns a file's lines, trimmed, or none if it cannot be read.
func readLines(path string) (trimmed []string) {
	content, _ := text.ReadFile(path)
	for line := range strings.Lines(content) {
		trimmed = append(trimmed, strings.TrimSpace(line))
	}
	return trimmed
}
