package conformance_test

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"testing"
)

// The kinds of entry that change what is checked. Any other kind is a plain failure.
const (
	// kindLimit is a failure that the image must mark as a limit.
	kindLimit = "limit"
	// kindUnmodeled is a failure that follows an operation which the image must report as unmodeled.
	kindUnmodeled = "unmodeled"
	// kindSlow is a case that is not run.
	kindSlow = "slow"
)

// entry is one line of a list of known failures: a pattern for the names of cases, and after " | " some text that
// their failures must hold. A line "[kind] reason" stands above each run of entries.
type entry struct {
	kind, pattern, text string
	isMatched           bool
}

type knownFailures []*entry

// readKnownFailures reads testdata/known/name.txt. A suite with no failures has no such file.
func readKnownFailures(t *testing.T, name string) (list knownFailures) {
	content, err := os.ReadFile(filepath.Join("testdata", "known", name+".txt"))
	if !errors.Is(err, fs.ErrNotExist) {
		must(t, err)
	}
	kind := ""
	for line := range strings.Lines(string(content)) {
		line = strings.TrimSpace(line)
		if heading, ok := strings.CutPrefix(line, "["); ok {
			kind, _, _ = strings.Cut(heading, "] ")
		} else if line != "" && !strings.HasPrefix(line, "#") {
			pattern, text, _ := strings.Cut(line, " | ")
			if _, err := path.Match(pattern, ""); err != nil || kind == "" {
				t.Fatalf("%s.txt: %q needs a valid pattern, and a reason above it", name, line)
			}
			list = append(list, &entry{kind: kind, pattern: pattern, text: text})
		}
	}
	return list
}

// find returns the entry that matches the case name, or nil.
func (list knownFailures) find(name string) *entry {
	for _, e := range list {
		if matched, _ := path.Match(e.pattern, name); matched {
			e.isMatched = true
			return e
		}
	}
	return nil
}
