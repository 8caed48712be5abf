// Gen writes one of the tables of package stock into the working directory. Its argument is constants or names.
package main

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"log"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/chef-symex/chef/internal/command"
	"github.com/chef-symex/chef/internal/fetch"
	"github.com/chef-symex/chef/interp/python/cpython/stock"
)

//go:embed *.py
var scripts embed.FS

const header = "# Written by `go generate`, from stock interpreters. stock.go describes the format.\n"

// debianPython is built against a newer libc than conda-forge's interpreters, and so has more system calls.
var debianPython = fetch.Program{
	Name: "python", Version: "of-debian", Commands: []string{"python3"}, Debian: "python3",
	Probe: []string{"-I", "-c", "import sys; print(sys.base_prefix)"}, Prints: regexp.MustCompile(`/usr$`),
	Home: "https://packages.debian.org/python3",
}

// systemName matches the keys for which that matters.
var systemName = regexp.MustCompile(`^_?(fcntl|os|posix|select|signal|socket|termios|time)\.[a-zA-Z]`)

func describePython(minor int) fetch.Program {
	if minor == stock.ImageVersion {
		return fetch.Python
	}
	version := fmt.Sprint("3.", minor)
	return fetch.Program{
		Name: "python", Version: version, Commands: []string{"python" + version}, Conda: "python=" + version,
		// A distribution's build leaves some modules to other packages.
		Probe:  []string{"-I", "-c", "import os, sys; print(os.path.isdir(sys.base_prefix + '/conda-meta'), sys.version)"},
		Prints: regexp.MustCompile(`^True ` + regexp.QuoteMeta(version) + `\.`), Home: "https://conda-forge.org/",
	}
}

func main() {
	log.SetFlags(0)
	steps := map[string]func(context.Context, string) error{"constants": writeConstants, "names": writeNames}
	if len(os.Args) != 2 || steps[os.Args[1]] == nil {
		log.Fatal("usage: gen constants|names")
	}
	directory, err := os.MkdirTemp("", "chef-stock")
	if err == nil {
		err = os.CopyFS(directory, scripts)
	}
	if err == nil {
		err = steps[os.Args[1]](context.Background(), directory)
	}
	if err = errors.Join(err, os.RemoveAll(directory)); err != nil {
		log.Fatal(err)
	}
}

// runScript returns the lines that a script prints on a stock interpreter.
func runScript(ctx context.Context, program fetch.Program, script string) ([]string, error) {
	python, err := fetch.Tool(ctx, program, os.Stderr)
	if err != nil {
		return nil, err
	}
	output, err := command.Output(ctx, filepath.Dir(script), nil, python, "-I", "-S", "-B", script)
	return strings.Split(strings.TrimSpace(output), "\n"), err
}

func writeConstants(ctx context.Context, directory string) error {
	rows, isListed := map[string][]string{}, map[string]bool{}
	for _, program := range []fetch.Program{fetch.Python, debianPython} {
		lines, err := runScript(ctx, program, filepath.Join(directory, "constants.py"))
		if err != nil {
			return err
		}
		for _, line := range lines {
			module, constant, _ := strings.Cut(line, " ")
			key, _, _ := strings.Cut(line, "=")
			if !isListed[key] {
				rows[module], isListed[key] = append(rows[module], constant), true
			}
		}
	}
	return errors.Join(writeTable(stock.ConstantsFile, rows), writeTable(stock.NamesFile, nil))
}

func writeNames(ctx context.Context, directory string) error {
	script, versions := filepath.Join(directory, "names.py"), map[string]stock.Versions{}
	var allVersions stock.Versions
	for minor := stock.OldestVersion; minor <= stock.NewestVersion; minor++ {
		lines, err := runScript(ctx, describePython(minor), script)
		if err != nil {
			return err
		}
		for _, line := range lines {
			versions[line] |= 1 << minor
		}
		allVersions |= 1 << minor
	}
	if err := addSystemNames(ctx, script, versions, allVersions); err != nil {
		return err
	}
	missing, err := findMissingNames(ctx, script, slices.Sorted(maps.Keys(versions)))
	if err != nil {
		return err
	}
	versionsByKey := map[string]stock.Versions{}
	for _, line := range missing {
		key, _, _ := strings.Cut(line, " ")
		versionsByKey[key] |= versions[line]
	}
	addSurplusNames(versionsByKey, versions, allVersions)
	rows := map[string][]string{}
	for key, versions := range versionsByKey {
		// The image has each keyword of its own version, whether or not the function has a signature to show it.
		if strings.Contains(key, "(") && versions.Has(stock.ImageVersion) {
			continue
		}
		split := strings.LastIndexAny(key, ".:("+stock.SurplusMark) + 1
		prefix := key[:split]
		if prefix == "" {
			prefix = stock.NoPrefix
		}
		start := fmt.Sprint(versions, " ", prefix)
		rows[start] = append(rows[start], key[split:])
	}
	return writeTable(stock.NamesFile, rows)
}

// addSurplusNames adds to missing the public modules and attributes that the image has, for the versions that have only
// their owner. versions is keyed by the lines of names.py.
func addSurplusNames(missing, versions map[string]stock.Versions, all stock.Versions) {
	present, presentOwners := map[string]stock.Versions{}, map[string]stock.Versions{}
	for line, lineVersions := range versions {
		key, _, _ := strings.Cut(line, " ")
		present[key] |= lineVersions
	}
	for line := range versions {
		key, owner, _ := strings.Cut(line, " ")
		presentOwners[key] |= present[owner]
	}
	for key, keyVersions := range present {
		lacking := all & presentOwners[key] &^ keyVersions
		if lacking != 0 && keyVersions.Has(stock.ImageVersion) && missing[key] == 0 && !privateOrKeyword.MatchString(key) {
			missing[stock.SurplusMark+key] = lacking
		}
	}
}

var privateOrKeyword = regexp.MustCompile(`(^|[.:])_|\(`)

// addSystemNames gives every version the system calls that Debian's build has, and conda-forge's of that version lacks.
func addSystemNames(ctx context.Context, script string, versions map[string]stock.Versions, all stock.Versions) error {
	lines, err := runScript(ctx, debianPython, script)
	if err != nil {
		return err
	}
	python, err := fetch.Tool(ctx, debianPython, os.Stderr)
	if err != nil {
		return err
	}
	output, err := command.Output(ctx, "", nil, python, "-I", "-c", "import sys; print(sys.version_info.minor)")
	if err != nil {
		return err
	}
	minor, err := strconv.Atoi(strings.TrimSpace(output))
	if err != nil {
		return err
	}
	for _, line := range lines {
		if systemName.MatchString(line) && !versions[line].Has(minor) {
			versions[line] = all
		}
	}
	return nil
}

// writeTable writes each row after its key, on as many lines as it needs.
func writeTable(file string, rows map[string][]string) error {
	const lineLength = 120
	var lines []string
	for _, start := range slices.Sorted(maps.Keys(rows)) {
		line := start
		for _, word := range slices.Sorted(slices.Values(rows[start])) {
			if len(line)+1+len(word) > lineLength && line != start {
				lines, line = append(lines, line+"\n"), start
			}
			line += " " + word
		}
		lines = append(lines, line+"\n")
	}
	return os.WriteFile(file, []byte(header+strings.Join(lines, "")), 0o644)
}
