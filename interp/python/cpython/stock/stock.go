// Package stock holds tables of what stock CPython has on x86-64 Linux. The recipe compiles them into the image.
//
// The first step of `go generate` writes the constants and empties the names. The second step is therefore built with
// an image that hides nothing, and lists what that lacks.
package stock

import (
	"embed"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

//go:generate go run ./gen constants
//go:generate go run ./gen names

// The files of the tables. In both, a line that starts with # is a comment.
const (
	// ConstantsFile has lines of a module's name and some NAME=VALUE.
	ConstantsFile = "constants.txt"
	// NamesFile has lines of minor versions, such as 8-11,13, a prefix and some names. Each key is the prefix and a name.
	NamesFile = "names.txt"
)

// NoPrefix stands for the empty prefix of a top-level module.
const NoPrefix = "-"

// SurplusMark starts the key of a name that the image has. Its versions are those that lack it.
const SurplusMark = "!"

// The minor versions that NamesFile covers, and that of the image.
const (
	OldestVersion = 8
	NewestVersion = 15
	ImageVersion  = 13
)

// Files holds the tables and the code that reads them.
//
//go:embed *.txt stock.go
var Files embed.FS

// Versions has a bit for each minor version.
type Versions uint32

// Has reports whether v includes a minor version.
func (v Versions) Has(minor int) bool { return v>>minor&1 != 0 }

// String returns the ranges of v, such as 8-11,13.
func (v Versions) String() string {
	var ranges []string
	for first := OldestVersion; first <= NewestVersion; first++ {
		if !v.Has(first) || v.Has(first-1) {
			continue
		}
		last := first
		for v.Has(last + 1) {
			last++
		}
		ranges = append(ranges, strings.TrimSuffix(fmt.Sprint(first, "-", last), fmt.Sprint("-", first)))
	}
	return strings.Join(ranges, ",")
}

func parseVersions(text string) (versions Versions, err error) {
	for span := range strings.SplitSeq(text, ",") {
		bounds := strings.Split(span, "-")
		first, firstErr := strconv.Atoi(bounds[0])
		last, lastErr := strconv.Atoi(bounds[len(bounds)-1])
		if firstErr != nil || lastErr != nil || first < OldestVersion || last > NewestVersion {
			return 0, fmt.Errorf("%s: %q is no range of versions", NamesFile, span)
		}
		versions |= 1<<(last+1) - 1<<first
	}
	return versions, nil
}

func readRows(file string) (rows [][]string, err error) {
	content, err := Files.ReadFile(file)
	for line := range strings.Lines(string(content)) {
		if !strings.HasPrefix(line, "#") {
			rows = append(rows, strings.Fields(line))
		}
	}
	return slices.DeleteFunc(rows, func(row []string) bool { return len(row) < 2 }), err
}

// ReadMissingNames returns the versions that have each name which the image lacks. A key is MODULE, MODULE.NAME,
// CLASS:NAME, or FUNCTION(KEYWORD. It also has the keys that start with [SurplusMark].
func ReadMissingNames() (map[string]Versions, error) {
	rows, err := readRows(NamesFile)
	if err != nil {
		return nil, err
	}
	names := map[string]Versions{}
	for _, row := range rows {
		versions, err := parseVersions(row[0])
		if err != nil {
			return nil, err
		}
		for _, name := range row[2:] {
			names[strings.TrimPrefix(row[1], NoPrefix)+name] = versions
		}
	}
	return names, nil
}

// ReadConstants returns the integer constants of each built-in module that describes the system, as NAME=VALUE.
func ReadConstants() (map[string][]string, error) {
	rows, err := readRows(ConstantsFile)
	constants := map[string][]string{}
	for _, row := range rows {
		constants[row[0]] = append(constants[row[0]], row[1:]...)
	}
	return constants, err
}
