package chef

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"time"

	"github.com/chef-symex/chef/chef/host"
	"github.com/chef-symex/chef/internal/cache"
	"github.com/chef-symex/chef/interp/image"
)

// The guest paths of the image's library, and of the files that a guest keeps between runs.
const (
	guestLibrary = "/chef/lib"
	guestCache   = "/chef/cache"
)

// layout is the guest's view of the machine.
type layout struct {
	config host.Config
	// configurationRequests precede loadRequest.
	configurationRequests []configurationRequest
	// loadRequest is the request that loads the source.
	loadRequest []string
	// isScript reports that the source is a script, each run of which stands for a new process.
	isScript bool
	// libraryDir is the host path of guestLibrary.
	libraryDir string
	// baseDirs holds the guest paths that the files of a stack are shown relative to.
	baseDirs []string
}

// configurationRequest is sent before loading, if it has arguments. refusal is the message if the engine rejects it.
type configurationRequest struct {
	verb    string
	args    []string
	refusal string
}

func newLayout(source Source, libraryDir string) (*layout, error) {
	dir, err := filepath.Abs(source.Dir)
	if err != nil {
		return nil, err
	}
	makeAbsolute := func(path string) string {
		if filepath.IsAbs(path) {
			return filepath.Clean(path)
		}
		return filepath.Join(dir, path)
	}
	file := makeAbsolute(source.File)
	l := &layout{loadRequest: []string{"load", host.ToGuestPath(file)}, libraryDir: libraryDir}
	info, err := os.Stat(file)
	switch {
	case source.Package != "":
		l.loadRequest = []string{"package", "start", source.Package}
		l.mount(findPackageRoot(filepath.Dir(file)))
	case err == nil && info.IsDir():
		return nil, &UsageError{Message: source.File + " is a directory"}
	case err == nil:
		l.isScript = source.Check
		l.mount(findPackageRoot(filepath.Dir(file)))
	case source.Check && strings.Contains(source.File, ":"):
		l.loadRequest[1] = source.File
	case errors.Is(err, fs.ErrNotExist):
		return nil, &UsageError{Message: source.File + ": no such file"}
	default:
		return nil, &UsageError{Message: err.Error()}
	}
	if source.Check {
		l.loadRequest = []string{"check", l.loadRequest[1], strings.Join(source.Spec, "\n")}
	}
	l.mount(dir)
	l.addConfiguration(source)
	for _, root := range source.Roots {
		root = makeAbsolute(root)
		l.loadRequest = append(l.loadRequest, host.ToGuestPath(root))
		if prefix, _, isTemplate := strings.Cut(root, "?"); isTemplate {
			root = filepath.Dir(prefix + "x")
		}
		l.mount(root)
	}
	l.config.Mounts = append(l.config.Mounts, host.Mount{Guest: guestLibrary, Host: libraryDir})
	l.baseDirs = append(l.baseDirs, guestLibrary)
	l.config.Substitutes = listShippedZones(libraryDir)
	if len(l.config.Substitutes) > 0 && cache.Exists(filepath.Join(image.GuestTimeZones, "UTC")) {
		l.config.Substitutes[0].Host = image.GuestTimeZones
	}
	// The date is real, as code may compare it with another. The time of day is fixed, so that a run repeats.
	l.config.Start, l.config.HasHostZone = time.Now().Truncate(24*time.Hour), true
	l.setEnvironment(dir)
	return l, nil
}

// listShippedZones returns the mount of an image's time zone database, if it has one.
func listShippedZones(libraryDir string) []host.Mount {
	if zones := filepath.Join(libraryDir, image.TimeZoneDirName); cache.Exists(zones) {
		return []host.Mount{{Guest: image.GuestTimeZones, Host: zones}}
	}
	return nil
}

func (l *layout) addConfiguration(source Source) {
	l.configurationRequests = []configurationRequest{
		{"stub", source.Stubs, "this engine cannot stub modules"},
		{"options", source.Options, "this engine runs no tests of pytest or Hypothesis"},
		{"libfuzzer", source.LibFuzzerFlags, "this engine runs no Atheris harness"},
		{"version", strings.Fields(source.Version), "this engine takes no version"},
		{"prelude", l.mountFile(source.Prelude), "this engine takes no prelude"},
		{"busted", l.mountFile(source.BustedSettings), "this engine does not run busted specs"},
	}
}

// mountFile mounts the directory of a file, and returns its guest path. An empty path gives nothing.
func (l *layout) mountFile(path string) []string {
	if path == "" {
		return nil
	}
	l.mount(filepath.Dir(path))
	return []string{host.ToGuestPath(path)}
}

// passedVariables, with HOME, describe a login, its time zone, its locale and where it has modules. Code may branch on
// them, and they hold no secret.
const passedVariables = `USER PATH TZ LANG LANGUAGE LC_ALL LC_COLLATE LC_CTYPE LC_MESSAGES LC_MONETARY LC_NUMERIC LC_TIME
	LUA_CPATH LUA_CPATH_5_2 LUA_CPATH_5_3 LUA_CPATH_5_4 LUA_CPATH_5_5`

// setEnvironment gives the guest the real values of those variables.
func (l *layout) setEnvironment(dir string) {
	l.config.Env, l.config.Home = []string{"PWD=" + host.ToGuestPath(dir)}, "/"
	if home, err := os.UserHomeDir(); err == nil && filepath.IsAbs(home) {
		l.config.Home = host.ToGuestPath(home)
		l.config.Env = append(l.config.Env, "HOME="+l.config.Home)
	}
	for _, name := range strings.Fields(passedVariables) {
		if value, isSet := os.LookupEnv(name); isSet {
			l.config.Env = append(l.config.Env, name+"="+value)
		}
	}
}

func (l *layout) mount(dir string) {
	l.config.Mounts, l.baseDirs = append(l.config.Mounts, host.NewMount(dir)), append(l.baseDirs, host.ToGuestPath(dir))
}

// findPackageRoot returns the directory that holds the package which dir is part of, or else dir itself.
func findPackageRoot(dir string) string {
	for filepath.Dir(dir) != dir {
		if inits, _ := fs.Glob(os.DirFS(dir), "__init__.*"); len(inits) == 0 {
			break
		}
		dir = filepath.Dir(dir)
	}
	return dir
}

// CanRead reports whether the guest can read the file at an absolute path of this machine. A path that the guest has
// named must pass this check before Chef reads it.
func (s *Suite) CanRead(hostPath string) bool {
	return cmp.Or(s.parent, s).initialHost.HasFile(host.ToGuestPath(hostPath))
}

// resolveHostPath returns the path on this machine of a file that the guest names, or "" if that is outside the sandbox.
func (s *Suite) resolveHostPath(guestPath string) string {
	guestPath = path.Clean(guestPath)
	if inLibrary, ok := strings.CutPrefix(guestPath, guestLibrary+"/"); ok && filepath.IsLocal(inLibrary) {
		return filepath.Join(s.libraryDir, filepath.FromSlash(inLibrary))
	}
	if hostPath := host.ToHostPath(guestPath); path.IsAbs(guestPath) && s.CanRead(hostPath) {
		return hostPath
	}
	return ""
}

// resolvePaths turns the guest paths of a stack into short names and paths of this machine.
func (s *Suite) resolvePaths(stack []Frame) []Frame {
	resolved := make([]Frame, len(stack))
	for i, frame := range stack {
		resolved[i] = frame
		resolved[i].Path = s.resolveHostPath(frame.File)
		for _, dir := range s.baseDirs {
			if short, ok := strings.CutPrefix(frame.File, dir+"/"); ok && len(short) < len(resolved[i].File) {
				resolved[i].File = short
			}
		}
	}
	return resolved
}
