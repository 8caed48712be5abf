package fetch

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"testing"
	"testing/fstest"

	"github.com/klauspost/compress/zstd"
	"github.com/ulikunitz/xz"
)

// makeTarball packs members, each regular one holding content.
func makeTarball(t *testing.T, extension, content string, members ...tar.Header) string {
	var out bytes.Buffer
	var compressor io.WriteCloser
	var err error
	switch extension {
	case ".gz":
		compressor = gzip.NewWriter(&out)
	case ".xz":
		compressor, err = xz.NewWriter(&out)
	case ".zst":
		compressor, err = zstd.NewWriter(&out)
	}
	requireNoError(t, err)
	archive := tar.NewWriter(compressor)
	for _, member := range members {
		if member.Linkname == "" {
			member.Size = int64(len(content))
		}
		requireNoError(t, archive.WriteHeader(&member))
		_, err := archive.Write([]byte(content[:member.Size]))
		requireNoError(t, err)
	}
	requireNoError(t, archive.Close())
	requireNoError(t, compressor.Close())
	return out.String()
}

func makeDebianMember(name, content string) string {
	return fmt.Sprintf("%-48s%-10d`\n%s%s", name, len(content), content, "\n"[:len(content)%2])
}

func makeDebianPackage(dataName, data string) string {
	return "!<arch>\n" + makeDebianMember("debian-binary", "2.0\n") + makeDebianMember("control.tar.gz", "odd") + makeDebianMember(dataName, data)
}

// unpackInto unpacks an archive into parent/out.
func unpackInto(t *testing.T, parent, name, archive string) error {
	path := filepath.Join(t.TempDir(), name)
	requireNoError(t, os.WriteFile(path, []byte(archive), 0o644))
	return unpack(t.Context(), path, filepath.Join(parent, "out"))
}

func TestUnpack_ExtractsEachFormatAndRejectsTruncation(t *testing.T) {
	var zipped bytes.Buffer
	writer := zip.NewWriter(&zipped)
	requireNoError(t, writer.AddFS(fstest.MapFS{"top/usr/file": {Data: []byte("content")}}))
	requireNoError(t, writer.Close())
	inTop, inDot := tar.Header{Name: "top/usr/file"}, tar.Header{Name: "./usr/file"}
	for name, archive := range map[string]string{
		"a.tar.gz": makeTarball(t, ".gz", "content", inTop),
		"a.tar.xz": makeTarball(t, ".xz", "content", inTop),
		"a.zip":    zipped.String(),
		"xz.deb":   makeDebianPackage("data.tar.xz", makeTarball(t, ".xz", "content", inDot)),
		"zst.deb":  makeDebianPackage("data.tar.zst", makeTarball(t, ".zst", "content", inDot)),
	} {
		parent := t.TempDir()
		requireNoError(t, unpackInto(t, parent, name, archive))
		expectFile(t, filepath.Join(parent, "out", "usr", "file"), "content")
		expectError(t, unpackInto(t, t.TempDir(), name, archive[:len(archive)/3]), "cannot unpack "+name)
	}
}

func TestUnpack_KeepsInternalLinks(t *testing.T) {
	parent := t.TempDir()
	requireNoError(t, unpackInto(t, parent, "a.tar.gz", makeTarball(t, ".gz", "content",
		tar.Header{Name: "top/file"},
		tar.Header{Name: "top/sub/soft", Typeflag: tar.TypeSymlink, Linkname: "../file"},
		tar.Header{Name: "top/sub/hard", Typeflag: tar.TypeLink, Linkname: "top/file"})))
	expectFile(t, filepath.Join(parent, "out", "sub", "soft"), "content")
	expectFile(t, filepath.Join(parent, "out", "sub", "hard"), "content")
}

func TestUnpack_WritesNothingOutsideTarget(t *testing.T) {
	link := func(kind byte, name, target string) tar.Header {
		return tar.Header{Name: name, Typeflag: kind, Linkname: target}
	}
	parent := t.TempDir()
	victim := filepath.Join(parent, "victim")
	requireNoError(t, os.WriteFile(victim, []byte("unharmed"), 0o644))
	for _, members := range [][]tar.Header{
		{{Name: "top/../victim"}},
		{{Name: "top/" + victim}},
		{link(tar.TypeSymlink, "top/a", ".."), {Name: "top/a/victim"}},
		{link(tar.TypeSymlink, "top/b", victim), {Name: "top/b"}},
		{link(tar.TypeSymlink, "top/c", "."), link(tar.TypeSymlink, "top/c/d", ".."), {Name: "top/d/victim"}},
		{link(tar.TypeLink, "top/e", "top/../victim"), {Name: "top/e"}},
	} {
		_ = unpackInto(t, parent, "a.tar.gz", makeTarball(t, ".gz", "harmed", members...))
		expectFile(t, victim, "unharmed")
	}
}
