package fetch

import (
	"archive/tar"
	"archive/zip"
	"bufio"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"

	"github.com/klauspost/compress/zstd"
	"github.com/ulikunitz/xz"
)

// unpack writes an archive's files into dir, without the first element of their paths: a tarball's top
// directory, or the "." of a Debian package. No name or link can make it write elsewhere.
func unpack(ctx context.Context, archive, dir string) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer func() { _ = root.Close() }()
	file, err := os.Open(archive)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()

	switch filepath.Ext(archive) {
	case ".zip":
		err = unpackZip(ctx, file, root)
	case ".conda":
		err = unpackConda(ctx, file, root)
	case ".deb":
		err = unpackDeb(ctx, file, root)
	default:
		err = unpackTar(ctx, archive, file, root)
	}
	if err != nil {
		return fmt.Errorf("cannot unpack %s: %w", filepath.Base(archive), err)
	}
	return nil
}

// unpackMembers writes into dir the files and directories that match patterns, each of which must have a match.
func unpackMembers(ctx context.Context, archive, dir string, patterns []string) error {
	staging := filepath.Join(dir, ".unpacking")
	defer os.RemoveAll(staging) //nolint:errcheck // a leftover is never read
	if err := unpack(ctx, archive, staging); err != nil {
		return err
	}
	for _, pattern := range patterns {
		names, _ := fs.Glob(os.DirFS(staging), pattern)
		if len(names) == 0 {
			return fmt.Errorf("%s has no member that matches %q", filepath.Base(archive), pattern)
		}
		for _, name := range names {
			if err := os.Rename(filepath.Join(staging, name), filepath.Join(dir, path.Base(name))); err != nil {
				return err
			}
		}
	}
	return nil
}

// unpackDeb finds the data tarball among the members of an ar archive; see deb(5).
func unpackDeb(ctx context.Context, deb io.ReaderAt, root *os.Root) error {
	var header [60]byte
	for offset := int64(len("!<arch>\n")); ; {
		if _, err := deb.ReadAt(header[:], offset); err != nil {
			return fmt.Errorf("no data member: %w", err)
		}
		offset += int64(len(header))
		name := strings.TrimRight(string(header[:16]), " /")
		size, err := strconv.ParseInt(strings.TrimSpace(string(header[48:58])), 10, 64)
		if err != nil || size < 0 {
			return errors.New("not a Debian package")
		}
		if strings.HasPrefix(name, "data.tar") {
			return unpackTar(ctx, name, io.NewSectionReader(deb, offset, size), root)
		}
		offset += size + size%2
	}
}

func unpackTar(ctx context.Context, name string, compressed io.Reader, root *os.Root) error {
	stream, err := decompress(name, bufio.NewReader(compressed))
	if err != nil {
		return err
	}
	defer func() { _ = stream.Close() }()
	for archive := tar.NewReader(stream); ctx.Err() == nil; {
		header, err := archive.Next()
		if err == io.EOF {
			return nil
		}
		if err != nil {
			return err
		}
		switch header.Typeflag {
		case tar.TypeReg:
			err = writeFile(root, header.Name, header.FileInfo().Mode(), archive)
		case tar.TypeSymlink:
			err = createMember(root, header.Name, func(name string) error { return createSymlink(root, header.Linkname, name) })
		case tar.TypeLink:
			err = createMember(root, header.Name, func(name string) error { return root.Link(stripTopDir(header.Linkname), name) })
		}
		if err != nil {
			return err
		}
	}
	return ctx.Err()
}

func decompress(name string, compressed io.Reader) (io.ReadCloser, error) {
	extension := filepath.Ext(name)
	switch extension {
	case ".gz":
		return gzip.NewReader(compressed)
	case ".xz":
		stream, err := xz.NewReader(compressed)
		return io.NopCloser(stream), err
	case ".zst": // the packages of Ubuntu and conda
		stream, err := zstd.NewReader(compressed)
		if err != nil {
			return nil, err
		}
		return stream.IOReadCloser(), nil
	default:
		return nil, fmt.Errorf("unknown format %q", extension)
	}
}

func openZip(file *os.File) (*zip.Reader, error) {
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	return zip.NewReader(file, info.Size())
}

// unpackConda finds the tarball of a conda package's files, which is a member of a zip file.
func unpackConda(ctx context.Context, file *os.File, root *os.Root) error {
	archive, err := openZip(file)
	if err != nil {
		return err
	}
	for _, member := range archive.File {
		if strings.HasPrefix(member.Name, "pkg-") {
			content, err := member.Open()
			if err != nil {
				return err
			}
			return errors.Join(unpackTar(ctx, member.Name, content, root), content.Close())
		}
	}
	return errors.New("not a conda package")
}

func unpackZip(ctx context.Context, file *os.File, root *os.Root) error {
	archive, err := openZip(file)
	if err != nil {
		return err
	}
	for _, member := range archive.File {
		if !member.Mode().IsRegular() {
			continue
		}
		content, err := member.Open()
		if err != nil {
			return err
		}
		if err := errors.Join(writeFile(root, member.Name, member.Mode(), content), content.Close(), ctx.Err()); err != nil {
			return err
		}
	}
	return nil
}

func writeFile(root *os.Root, member string, mode fs.FileMode, content io.Reader) error {
	return createMember(root, member, func(name string) error {
		file, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o644|mode&0o111)
		if err != nil {
			return err
		}
		_, err = io.Copy(file, content)
		return errors.Join(err, file.Close())
	})
}

// createSymlink leaves out a link that leads out of the root, as those between Debian's packages may.
func createSymlink(root *os.Root, target, name string) error {
	resolved := path.Join(path.Dir(name), target)
	if path.IsAbs(target) || !filepath.IsLocal(resolved) {
		return nil
	}
	if runtime.GOOS != "windows" {
		return root.Symlink(target, name)
	}
	// There a symbolic link needs a privilege. A link to a file becomes a hard link, and any other is left out.
	if info, err := root.Stat(resolved); err == nil && !info.IsDir() {
		return root.Link(resolved, name)
	}
	return nil
}

// createMember creates the parent directory of an archive's member, and calls create for the member.
func createMember(root *os.Root, member string, create func(name string) error) error {
	name := stripTopDir(member)
	if name == "" {
		return fmt.Errorf("%q is not inside a top directory", member)
	}
	if err := root.MkdirAll(path.Dir(name), 0o755); err != nil {
		return err
	}
	return create(name)
}

func stripTopDir(member string) string {
	_, name, _ := strings.Cut(member, "/")
	return name
}
