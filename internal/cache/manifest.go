package cache

import (
	"context"
	"encoding/json"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// manifestName is the file, at the top of a directory, that lists the directory's other files.
const manifestName = ".manifest.json"

type manifestEntry struct {
	Path     string `json:"path"`
	Size     int64  `json:"size"`
	Modified int64  `json:"modified"`
	CRC      uint32 `json:"crc"`
}

// EnsureDir creates the directory at path, unless [VerifyManifest] accepts it. fill is given an empty directory.
func EnsureDir(ctx context.Context, path string, progress io.Writer, fill func(dir string) error) error {
	return Ensure(ctx, path, progress, VerifyManifest, func(dir string) error {
		if err := os.Mkdir(dir, 0o755); err != nil {
			return err
		}
		if err := fill(dir); err != nil {
			return err
		}
		return writeManifest(dir)
	})
}

// VerifyManifest reports whether a directory made by [EnsureDir] still has all its files, unchanged.
// It runs at every start of Chef, so a file in a subdirectory is read only if its time has changed.
func VerifyManifest(dir string) bool {
	manifest, err := os.ReadFile(filepath.Join(dir, manifestName))
	var entries []manifestEntry
	if err != nil || json.Unmarshal(manifest, &entries) != nil {
		return false
	}
	for _, r := range entries {
		path := filepath.Join(dir, r.Path)
		info, err := os.Lstat(path)
		if err != nil || info.Size() != r.Size {
			return false
		}
		if filepath.Dir(r.Path) == "." || info.ModTime().UnixNano() != r.Modified {
			if crc, err := computeChecksum(path); err != nil || crc != r.CRC {
				return false
			}
		}
	}
	return true
}

func writeManifest(dir string) error {
	var entries []manifestEntry
	err := fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() || path == manifestName {
			return err
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		crc, err := computeChecksum(filepath.Join(dir, path))
		entries = append(entries, manifestEntry{path, info.Size(), info.ModTime().UnixNano(), crc})
		return err
	})
	if err != nil {
		return err
	}
	manifest, err := json.Marshal(entries)
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, manifestName), manifest, 0o644)
}

func computeChecksum(path string) (uint32, error) {
	file, err := os.Open(path)
	if err != nil {
		return 0, err
	}
	defer func() { _ = file.Close() }()
	sum := crc32.NewIEEE()
	_, err = io.Copy(sum, file)
	return sum.Sum32(), err
}
