package fetch

import (
	"archive/tar"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/chef-symex/chef/internal/cache"
)

func requireNoError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func expectError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("the error lacks %q: %v", part, err)
		}
	}
}

func expectFile(t *testing.T, path, expected string) {
	t.Helper()
	if got, err := os.ReadFile(path); string(got) != expected || err != nil {
		t.Errorf("%s holds %q, expected %q: %v", path, got, expected, err)
	}
}

func hashContent(content string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(content))) }

// serveFiles gives the test an empty cache, and a loopback server of files, by their last element.
func serveFiles(t *testing.T, files map[string]string) (url string, hits *atomic.Int32) {
	t.Setenv("CHEF_CACHE", filepath.Join(t.TempDir(), "café cache"))
	hits = new(atomic.Int32)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		hits.Add(1)
		content, ok := files[path.Base(r.URL.Path)]
		switch {
		case r.URL.Path == "/cut":
			w.Header().Set("Content-Length", "100")
		case r.URL.Path == "/silent":
			w.(http.Flusher).Flush()
			<-r.Context().Done()
		case ok:
			_, _ = w.Write([]byte(content))
		default:
			http.NotFound(w, r)
		}
	}))
	t.Cleanup(server.Close)
	return server.URL + "/", hits
}

func TestSourceFile_IsCachedUntilCorrupt(t *testing.T) {
	url, hits := serveFiles(t, map[string]string{"good": "content"})
	source := Source{Name: "a.tar.gz", SHA256: hashContent("content"), URLs: []string{url + "good"}}
	fetch := func(expectedHits int32) string {
		path, err := source.File(t.Context(), nil)
		requireNoError(t, err)
		expectFile(t, path, "content")
		if hits.Load() != expectedHits {
			t.Errorf("%d downloads, expected %d", hits.Load(), expectedHits)
		}
		return path
	}
	fetch(1)
	requireNoError(t, os.WriteFile(fetch(1), []byte("corrupt"), 0o644))
	fetch(2)
}

func TestSourceFile_ReportsFailedRoutesAndFallsBack(t *testing.T) {
	url, _ := serveFiles(t, map[string]string{"good": "content", "wrong": "other"})
	source := Source{Name: "a.tar.gz", SHA256: hashContent("content"), URLs: []string{url + "gone", url + "wrong", url + "cut"}}
	_, err := source.File(t.Context(), nil)
	expectError(t, err, "a.tar.gz", "404", "wrong checksum", hashContent("other"), "unexpected EOF")
	dir, err := cache.Path("sources")
	requireNoError(t, err)
	if left, _ := os.ReadDir(dir); len(left) != 1 {
		t.Errorf("more than the lock was left: %v", left)
	}

	source.URLs = append(source.URLs, url+"good")
	path, err := source.File(t.Context(), nil)
	requireNoError(t, err)
	expectFile(t, path, "content")

	source.SHA256 = ""
	_, err = source.File(t.Context(), nil)
	expectError(t, err, "not pinned")
}

func TestDownload_TimesOutOnIdleServer(t *testing.T) {
	url, _ := serveFiles(t, nil)
	defer func(old time.Duration) { idleTimeout = old }(idleTimeout)
	idleTimeout = 20 * time.Millisecond
	expectError(t, download(t.Context(), url+"silent", filepath.Join(t.TempDir(), "file")), "no data for")
}

func TestDownload_ReportsFullDisk(t *testing.T) {
	if !cache.Exists("/dev/full") {
		t.Skip("no /dev/full")
	}
	url, _ := serveFiles(t, map[string]string{"good": "content"})
	if err := download(t.Context(), url+"good", "/dev/full"); !errors.Is(err, syscall.ENOSPC) {
		t.Errorf("got %v", err)
	}
}

func TestSourceFile_FetchesAnySuiteFromAptMirror(t *testing.T) {
	if _, err := exec.LookPath("apt-get"); err != nil {
		t.Skip("no apt-get")
	}
	url, _ := serveFiles(t, map[string]string{
		"a_1_all.deb":     "binary",
		"a_1.orig.tar.gz": "source",
		"Packages":        "Package: a\nVersion: 1\nArchitecture: all\nFilename: pool/a_1_all.deb\nSize: 6\nSHA256: " + hashContent("binary") + "\n",
		"Sources":         "Package: a\nBinary: a\nVersion: 1\nDirectory: pool\nChecksums-Sha256:\n " + hashContent("source") + " 6 a_1.orig.tar.gz\n",
	})
	etc := t.TempDir()
	sources := fmt.Sprintf("deb %[1]svendor bookworm main\ndeb %[1]s bookworm main\ndeb %[1]s bookworm-updates main\n", url)
	requireNoError(t, os.WriteFile(filepath.Join(etc, "sources.list"), []byte(sources), 0o644))
	requireNoError(t, os.WriteFile(filepath.Join(etc, "apt.conf"), fmt.Appendf(nil, "Dir::Etc %q;\nAcquire::http::Proxy \"DIRECT\";\n", etc), 0o644))
	t.Setenv("APT_CONFIG", filepath.Join(etc, "apt.conf"))

	if mirror, err := findDebianMirror(t.Context()); mirror != url {
		t.Fatalf("the mirror is %q, expected %q: %v", mirror, url, err)
	}
	for content, debian := range map[string]Debian{
		"binary": {Suite: "trixie", Binary: "a", Version: "1"},
		"source": {Suite: "trixie", Source: "a"},
	} {
		path, err := Source{Name: content, SHA256: hashContent(content), Debian: debian}.File(t.Context(), nil)
		requireNoError(t, err)
		expectFile(t, path, content)
	}
}

func TestSourceFile_FallsBackToOriginal(t *testing.T) {
	url, hits := serveFiles(t, map[string]string{"original": "upstream"})
	source := Source{
		Name: "a.tar.gz", SHA256: hashContent("repacked"), URLs: []string{url + "absent"},
		Original: &Source{Name: "a.tar.gz", SHA256: hashContent("upstream"), URLs: []string{url + "original"}},
	}
	for range 2 {
		path, err := source.File(t.Context(), nil)
		requireNoError(t, err)
		expectFile(t, path, "upstream")
	}
	if hits.Load() != 2 {
		t.Errorf("%d requests, expected one for each archive", hits.Load())
	}
}

func TestSourceUnpack_TakesOnlyTheMembersOfTheOriginal(t *testing.T) {
	tarball := makeTarball(t, ".gz", "text", tar.Header{Name: "a-1/src/a/b.py"}, tar.Header{Name: "a-1/tests/c.py"}, tar.Header{Name: "a-1/LICENSE"})
	url, _ := serveFiles(t, map[string]string{"original": tarball})
	source := Source{Name: "a.conda", SHA256: hashContent("repacked"), Original: NewPyPISource("a", "1", "src/*", hashContent(tarball))}
	source.Original.URLs = []string{url + "original"}
	dir := t.TempDir()
	requireNoError(t, source.Unpack(t.Context(), dir, nil))
	expectFile(t, filepath.Join(dir, "a", "b.py"), "text")
	if entries, _ := os.ReadDir(dir); len(entries) != 2 {
		t.Errorf("the directory has %v, expected LICENSE and a", entries)
	}
	source.Original.Members = []string{"lib/*"}
	expectError(t, source.Unpack(t.Context(), t.TempDir(), nil), `no member that matches "lib/*"`)
}
