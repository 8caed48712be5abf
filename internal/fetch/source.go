// Package fetch obtains everything that Chef needs and does not carry: pinned sources, and tools.
//
// It takes the cache first, then the machine's package managers, and the upstream download last.
// Whatever the route, a source is used only if it has its pinned SHA-256.
package fetch

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/chef-symex/chef/internal/cache"
)

// Source is one pinned archive.
type Source struct {
	// Name is the archive's file name. Its extension determines the format: .tar.gz, .tar.xz, .zip, .deb or .conda.
	Name   string `json:"name"`
	SHA256 string `json:"sha256"`
	// Debian, if set, says where Debian has the same bytes.
	Debian Debian `json:"debian"`
	// URLs are tried in order, after Debian.
	URLs []string `json:"urls"`
	// Original, if set, is upstream's own archive, where this one is repacked. Its bytes differ, and the files that Chef
	// uses do not.
	Original *Source `json:"-"`
	// Members, if set, holds the patterns of the only files and directories to unpack. Each loses its parent directories.
	Members []string `json:"-"`
}

// Debian names a file in Debian's archive: the upstream tarball of a Source package, or one Version
// of a Binary package.
type Debian struct {
	Suite   string `json:"suite"`
	Source  string `json:"source"`
	Binary  string `json:"binary"`
	Version string `json:"version"`
	// Architecture is that of a binary package that is not built for "all".
	Architecture string `json:"architecture"`
}

// NewCondaSource pins a pure-Python package of conda-forge. build is NAME-VERSION-BUILD, and original the source
// distribution that it was built from.
func NewCondaSource(build, checksum string, original *Source) Source {
	name := build + ".conda"
	return Source{Name: name, SHA256: checksum, URLs: []string{"https://conda.anaconda.org/conda-forge/noarch/" + name}, Original: original}
}

// NewPyPISource pins the source distribution of a pure-Python package. modules is the pattern of its top-level modules.
func NewPyPISource(project, version, modules, checksum string) *Source {
	name := project + "-" + version + ".tar.gz"
	url := fmt.Sprintf("https://files.pythonhosted.org/packages/source/%c/%s/%s", project[0], project, name)
	return &Source{Name: name, SHA256: checksum, URLs: []string{url}, Members: []string{modules, "LICENSE*"}}
}

// WithOriginal returns s with an Original of the same name.
func (s Source) WithOriginal(checksum string, urls ...string) Source {
	s.Original = &Source{Name: s.Name, SHA256: checksum, URLs: urls}
	return s
}

// File returns the path of the archive in the cache, and fetches it if it is missing or corrupt.
func (s Source) File(ctx context.Context, progress io.Writer) (string, error) {
	_, path, err := s.fetchCandidate(ctx, progress)
	return path, err
}

// fetchCandidate returns s or its Original, whichever is cached or can be fetched, and the path of that archive.
func (s Source) fetchCandidate(ctx context.Context, progress io.Writer) (Source, string, error) {
	candidates := []Source{s}
	if s.Original != nil {
		candidates = append(candidates, *s.Original)
		if path, err := s.Original.getCachePath(); err == nil && cache.Exists(path) {
			slices.Reverse(candidates)
		}
	}
	var failures error
	for _, candidate := range candidates {
		path, err := candidate.fetchFile(ctx, progress)
		if err == nil {
			return candidate, path, nil
		}
		failures = errors.Join(failures, err)
	}
	return Source{}, "", failures
}

func (s Source) getCachePath() (string, error) {
	if sum, err := hex.DecodeString(s.SHA256); err != nil || len(sum) != sha256.Size {
		return "", fmt.Errorf("%s is not pinned: %q is no SHA-256", s.Name, s.SHA256)
	}
	return cache.Path("sources", s.SHA256[:16]+"-"+filepath.Base(s.Name))
}

func (s Source) fetchFile(ctx context.Context, progress io.Writer) (string, error) {
	path, err := s.getCachePath()
	if err != nil {
		return "", err
	}
	isValid := func(path string) bool { return s.verify(path) == nil }
	err = cache.Ensure(ctx, path, progress, isValid, func(temporary string) error {
		return tryRoutes(ctx, progress, "fetching "+s.Name, s.listRoutes(ctx, temporary, progress),
			func() error { return s.verify(temporary) })
	})
	if err != nil {
		return "", fmt.Errorf("cannot fetch %s: %w\nA copy of it can be put at %s", s.Name, err, path)
	}
	return path, nil
}

// Unpack fetches the archive and unpacks it into dir. A tarball or a zip file loses its top directory;
// a Debian package yields the files that it would install, and a conda package those of its site-packages.
func (s Source) Unpack(ctx context.Context, dir string, progress io.Writer) error {
	fetched, archive, err := s.fetchCandidate(ctx, progress)
	if err != nil {
		return err
	}
	if fetched.Members != nil {
		return unpackMembers(ctx, archive, dir, fetched.Members)
	}
	return unpack(ctx, archive, dir)
}

func (s Source) listRoutes(ctx context.Context, path string, progress io.Writer) []route {
	var routes []route
	if s.Debian != (Debian{}) {
		routes = append(routes, route{"apt", func() error { return s.Debian.download(ctx, path, progress) }})
	}
	for _, url := range s.URLs {
		routes = append(routes, route{url, func() error { return download(ctx, url, path) }})
	}
	return routes
}

func (s Source) verify(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	hash := sha256.New()
	if _, err := io.Copy(hash, file); err != nil {
		return err
	}
	if sum := hex.EncodeToString(hash.Sum(nil)); sum != s.SHA256 {
		return fmt.Errorf("wrong checksum: its SHA-256 is %s, and the pin is %s", sum, s.SHA256)
	}
	return nil
}
