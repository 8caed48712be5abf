//go:build unix

package fetch

import (
	"archive/tar"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"
)

func makeScript(version string) string { return "#!/bin/sh\necho " + version + "\n" }

// newWidget returns a program whose release holds one version, on a machine with another on PATH and no package manager.
func newWidget(t *testing.T, onPath, released string) (p Program, pathDir string, downloads func() int32) {
	release := makeTarball(t, ".gz", makeScript(released), tar.Header{Name: "top/widget", Mode: 0o755})
	url, hits := serveFiles(t, map[string]string{"release": release})
	pathDir = t.TempDir()
	t.Setenv("PATH", pathDir)
	requireNoError(t, os.WriteFile(filepath.Join(pathDir, "widget"), []byte(makeScript(onPath)), 0o755))
	return Program{
		Name: "widget", Version: "2", Commands: []string{"widget"}, Prints: regexp.MustCompile(`^2$`),
		Debian: "widget", Conda: "widget", Home: "the widget shop",
		Releases: map[string]Source{
			runtime.GOOS + "/" + runtime.GOARCH: {Name: "widget.tar.gz", SHA256: hashContent(release), URLs: []string{url + "release"}},
		},
	}, pathDir, hits.Load
}

func TestTool_PrefersPath(t *testing.T) {
	p, pathDir, downloads := newWidget(t, "2", "2")
	if path, err := Tool(t.Context(), p, nil); path != filepath.Join(pathDir, "widget") || downloads() != 0 {
		t.Errorf("got %q after %d downloads: %v", path, downloads(), err)
	}
}

func TestTool_InstallsAndRepairsRequiredVersion(t *testing.T) {
	p, _, downloads := newWidget(t, "1", "2")
	for range 2 {
		path, err := Tool(t.Context(), p, nil)
		requireNoError(t, err)
		expectFile(t, path, makeScript("2"))
		requireNoError(t, os.Truncate(path, 0))
	}
	if downloads() != 1 {
		t.Errorf("%d downloads", downloads())
	}
}

func TestTool_ReportsEveryFailedRoute(t *testing.T) {
	p, _, _ := newWidget(t, "1", "3")
	_, err := Tool(t.Context(), p, nil)
	expectError(t, err, "widget 2 is not on PATH", "apt-get", "micromamba", `version "3"`, "Get it from the widget shop")
}

func TestPinnedDebian_NamesOnlyPinnedPackages(t *testing.T) {
	for name := range strings.FieldsSeq(Busted.PinnedDebian + " " + LuaRocks.PinnedDebian + " " + LuaJIT.PinnedDebian) {
		if !strings.Contains(debianPackages, "/"+name+"_") {
			t.Errorf("debian_packages.txt lacks %s", name)
		}
	}
}

func TestRequiredTools_NeedNoPackageManager(t *testing.T) {
	for _, p := range []Program{Zig, Python, Lua51, Lua54, Lua55, LuaJIT, Z3, Pytest, Pytest7, Hypothesis, Atheris, Busted, LuaRocks} {
		if _, hasRelease := p.Releases["linux/amd64"]; !hasRelease && p.Source == nil && p.Pip == "" && p.PinnedDebian == "" {
			t.Errorf("%s %s comes only from apt or conda", p.Name, p.Version)
		}
	}
}
