package fetch

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"os"
	"slices"
	"strings"
	"testing"
)

// FuzzUnpack checks that no archive makes a file outside its directory. The fuzzer writes a tarball before its
// compression, and the members that precede it in a Debian package.
func FuzzUnpack(f *testing.F) {
	var plain bytes.Buffer
	archive := tar.NewWriter(&plain)
	for _, member := range []tar.Header{
		{Name: "top/a/file"},
		{Name: "top/soft", Typeflag: tar.TypeSymlink, Linkname: "a"},
		{Name: "top/soft/hard", Typeflag: tar.TypeLink, Linkname: "top/a/file"},
		{Name: "top/../out"},
	} {
		if err := archive.WriteHeader(&member); err != nil {
			f.Fatal(err)
		}
	}
	f.Add(plain.Bytes(), makeDebianPackage("other", "odd"))
	f.Fuzz(func(t *testing.T, tarball []byte, members string) {
		var packed bytes.Buffer
		compressor, _ := gzip.NewWriterLevel(&packed, gzip.NoCompression)
		_, err := compressor.Write(tarball)
		requireNoError(t, err)
		requireNoError(t, compressor.Close())
		parent := t.TempDir()
		_ = unpackInto(t, parent, "a.deb", members+makeDebianMember("data.tar.gz", packed.String()))
		if siblings, err := os.ReadDir(parent); len(siblings) != 1 {
			t.Errorf("the directory above holds %v: %v", siblings, err)
		}
	})
}

// FuzzMirror checks that the mirror is one word of apt's list, and so cannot add to a line of sources.list.
func FuzzMirror(f *testing.F) {
	f.Add("http://vendor.example/ bookworm main\nhttp://mirror.example/debian/ bookworm-updates main\n")
	f.Fuzz(func(t *testing.T, targets string) {
		if mirror, err := selectMirror(targets); err == nil && !slices.Contains(strings.Fields(targets), mirror) {
			t.Errorf("the mirror is %q", mirror)
		}
	})
}
