package fetch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/chef-symex/chef/internal/cache"
	"github.com/chef-symex/chef/internal/command"
)

// download asks the machine's Debian mirror for the file, and leaves it at path.
func (d Debian) download(ctx context.Context, path string, progress io.Writer) error {
	mirror, err := findDebianMirror(ctx)
	if err != nil {
		return err
	}
	kind, pattern, args := "deb-src", "*.orig.tar.?z", []string{"source", "--download-only", "--only-source", "--tar-only", d.Source}
	if d.Binary != "" {
		kind, pattern, args = "deb", "*.deb", []string{"download", d.Binary + "=" + d.Version}
	}
	// Packages for "all" are in every architecture's list.
	architecture := cmp.Or(d.Architecture, "amd64")
	lists := privateApt{
		name: strings.Join([]string{d.Suite, kind, architecture}, "-"),
		// The pinned checksum authenticates the file, so the machine need not have this suite's keys.
		source:  fmt.Sprintf("%s [trusted=yes] %s %s main\n", kind, mirror, d.Suite),
		options: []string{"APT::Architecture=" + architecture, "APT::Architectures=" + architecture},
	}
	return lists.get(ctx, args, pattern, progress, func(files []string) error { return os.Rename(files[0], path) })
}

// findDebianMirror finds Debian's archive among the machine's sources.
func findDebianMirror(ctx context.Context) (string, error) {
	out, err := command.Output(ctx, "", nil, "apt-get", "indextargets", "--no-release-info", "--format", "$(REPO_URI) $(RELEASE) $(COMPONENT)")
	if err != nil {
		return "", err
	}
	return selectMirror(out)
}

// selectMirror reads lines of an address, a suite and a component.
func selectMirror(targets string) (string, error) {
	// A vendor's repository may reuse a suite's name, but only Debian's own has its updates as well.
	suites := []string{"bullseye", "bookworm", "trixie", "forky", "duke", "oldstable", "stable", "testing", "unstable", "sid"}
	var mirror string
	for line := range strings.Lines(targets) {
		fields := strings.Fields(line)
		if len(fields) != 3 || fields[2] != "main" {
			continue
		}
		suite, updates := strings.CutSuffix(fields[1], "-updates")
		if slices.Contains(suites, suite) && (updates || mirror == "") {
			mirror = fields[0]
		}
	}
	if mirror == "" {
		return "", errors.New("the machine's sources name no Debian mirror")
	}
	return mirror, nil
}

// privateApt runs apt-get with package lists of its own, in the cache. So it needs no root and changes
// nothing on the machine, but still obeys the machine's proxy settings.
type privateApt struct {
	name string
	// source is the one line of its sources.list. If empty, the machine's sources are used as they are.
	source  string
	options []string
}

// get runs an apt-get command that downloads, and passes the files that match pattern to use.
func (a privateApt) get(ctx context.Context, args []string, pattern string, progress io.Writer, use func(files []string) error) error {
	dir, err := cache.Path("apt", a.name)
	if err != nil {
		return err
	}
	unlock, err := cache.Lock(ctx, dir, progress)
	if err != nil {
		return err
	}
	defer unlock()
	flags, err := a.prepare(dir)
	if err != nil {
		return err
	}
	downloads := filepath.Join(dir, "downloads")
	defer func() { _ = os.RemoveAll(downloads) }()
	run := func(args ...string) error {
		_, err := command.Output(ctx, downloads, nil, "apt-get", slices.Concat(flags, args)...)
		return err
	}
	// The lists are large, so they are updated only after a failure.
	if run(args...) != nil {
		if err := run("update"); err != nil {
			return err
		}
		if err := run(args...); err != nil {
			return err
		}
	}
	files, err := fs.Glob(os.DirFS(downloads), pattern)
	if err != nil || len(files) == 0 {
		return fmt.Errorf("apt-get downloaded no file that matches %s", pattern)
	}
	for i, name := range files {
		files[i] = filepath.Join(downloads, name)
	}
	return use(files)
}

// prepare creates apt's directories in dir, and returns the flags that point apt-get at them.
func (a privateApt) prepare(dir string) ([]string, error) {
	join := func(name string) string { return filepath.Join(dir, name) }
	if err := os.RemoveAll(join("downloads")); err != nil {
		return nil, err
	}
	for _, name := range []string{"lists/partial", "downloads/partial", "empty"} {
		if err := os.MkdirAll(join(name), 0o755); err != nil {
			return nil, err
		}
	}
	// The machine's hooks, which run after an update, would work on the machine's own lists and cache.
	const noHooks = "#clear APT::Update;\n#clear Acquire::IndexTargets::deb::DEP-11;\n"
	if err := os.WriteFile(join("apt.conf"), []byte(noHooks), 0o644); err != nil {
		return nil, err
	}
	options := slices.Concat(a.options, []string{
		"Dir::State::lists=" + join("lists"), "Dir::Cache=" + dir, "Dir::Cache::archives=" + join("downloads"),
		"Dir::Cache::pkgcache=pkgcache.bin", "Acquire::Languages=none", "Acquire::Retries=2", "Debug::NoLocking=true",
	})
	if a.source != "" {
		if err := os.WriteFile(join("sources.list"), []byte(a.source), 0o644); err != nil {
			return nil, err
		}
		options = append(options, "Dir::Etc::sourcelist="+join("sources.list"), "Dir::Etc::sourceparts="+join("empty"))
	}
	flags := []string{"-qq", "-c", join("apt.conf")}
	for _, option := range options {
		flags = append(flags, "-o", option)
	}
	return flags, nil
}
