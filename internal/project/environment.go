package project

import (
	"cmp"
	"crypto/sha256"
	"encoding/base64"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
)

// findEnvironment returns the active virtual environment, else that of a project, else the active conda one, or "".
func findEnvironment(projects []string) string {
	if active := os.Getenv("VIRTUAL_ENV"); active != "" {
		return active
	}
	for _, project := range projects {
		var candidates []string
		workspace := cmp.Or(findWorkspace(project), project)
		if configured := os.Getenv("UV_PROJECT_ENVIRONMENT"); configured != "" {
			candidates = append(candidates, resolvePath(workspace, configured))
		}
		for _, name := range []string{".venv", "venv", ".env", "env"} {
			candidates = append(candidates, filepath.Join(project, name))
		}
		candidates = slices.Concat(candidates, []string{filepath.Join(workspace, ".venv")}, listPoetryEnvironments(project))
		if index := slices.IndexFunc(candidates, isEnvironment); index >= 0 {
			return candidates[index]
		}
	}
	return os.Getenv("CONDA_PREFIX")
}

func isEnvironment(dir string) bool {
	return exists(filepath.Join(dir, "pyvenv.cfg")) || exists(filepath.Join(dir, "conda-meta"))
}

// findWorkspace returns the root of the uv workspace that a project is a member of, or "".
func findWorkspace(project string) string {
	for dir := project; dir != filepath.Dir(dir); {
		dir = filepath.Dir(dir)
		var file struct {
			Tool struct {
				UV struct {
					Workspace struct{ Members, Exclude []string }
				}
			}
		}
		readTOML(filepath.Join(dir, PyprojectFile), &file)
		matches := func(pattern string) bool {
			parent, isRecursive := strings.CutSuffix(pattern, "**")
			return slices.Contains(glob(dir, filepath.ToSlash(filepath.Clean(pattern))), project) || isRecursive && IsWithin(filepath.Join(dir, parent), project)
		}
		if workspace := file.Tool.UV.Workspace; slices.ContainsFunc(workspace.Members, matches) && !slices.ContainsFunc(workspace.Exclude, matches) {
			return dir
		}
	}
	return ""
}

// listPoetryEnvironments lists the environments that Poetry keeps for a project, the selected one first. Their names are
// NAME-HASH-pyVERSION, with a hash of the project's path.
func listPoetryEnvironments(project string) []string {
	const hashLength = 8
	path, _ := filepath.EvalSymlinks(project)
	cacheDir, _ := os.UserCacheDir()
	cacheDir = filepath.Join(cacheDir, "pypoetry")
	if runtime.GOOS == "windows" {
		path, cacheDir = strings.ToLower(path), filepath.Join(cacheDir, "Cache")
	}
	dir := cmp.Or(os.Getenv("POETRY_VIRTUALENVS_PATH"), filepath.Join(cmp.Or(os.Getenv("POETRY_CACHE_DIR"), cacheDir), "virtualenvs"))
	sum := sha256.Sum256([]byte(path))
	suffix := "-" + base64.URLEncoding.EncodeToString(sum[:])[:hashLength]
	var selections map[string]struct{ Minor string }
	readTOML(filepath.Join(dir, "envs.toml"), &selections)
	var environments []string
	for name, selection := range selections {
		if strings.HasSuffix(name, suffix) {
			environments = append(environments, filepath.Join(dir, name+"-py"+selection.Minor))
		}
	}
	return append(environments, glob(dir, "*"+suffix+"-py*")...)
}

// The lines of pyvenv.cfg.
var (
	includesSystemLine = regexp.MustCompile(`(?i)^include-system-site-packages\s*=\s*true$`)
	homeLine           = regexp.MustCompile(`(?i)^home\s*=\s*(.+)`)
)

// findSitePackages lists an environment's directories of packages, in the order of Python's `site`.
func findSitePackages(environment string) []string {
	if environment == "" {
		return nil
	}
	sites := append(glob(environment, "lib/py*/site-packages"), glob(environment, "Lib/site-packages")...)
	lines := readLines(filepath.Join(environment, "pyvenv.cfg"))
	home, version := findVersion(homeLine, lines...), findVersion(venvVersion, lines...)
	if !slices.ContainsFunc(lines, includesSystemLine.MatchString) || home == nil || version == nil {
		return sites
	}
	library, prefix := "lib/python"+version[0], filepath.Dir(home[0])
	userHome, _ := os.UserHomeDir()
	if os.Getenv("PYTHONNOUSERSITE") == "" {
		sites = append(sites, filepath.Join(cmp.Or(os.Getenv("PYTHONUSERBASE"), filepath.Join(userHome, ".local")), library, "site-packages"))
	}
	// After upstream's directory come those of Debian and of Fedora.
	for _, pattern := range []string{
		library + "/site-packages", "local/" + library + "/dist-packages", "lib/python3/dist-packages", "lib64/python" + version[0] + "/site-packages",
	} {
		sites = append(sites, glob(prefix, pattern)...)
	}
	return append(sites, glob(home[0], "Lib/site-packages")...)
}
