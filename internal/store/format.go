package store

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/chef-symex/chef/internal/text"
)

// The versions of the format. The later one adds earlier calls and hash seeds.
const (
	baseVersion   = 1
	latestVersion = 2
)

const recordExtension = ".jsonl"

type headerLine struct {
	Version int `json:"version"`
	Header
}

// getVersion returns the oldest version of the format that can hold the record.
func (r *Record) getVersion() int {
	if slices.ContainsFunc(r.Entries, func(e Entry) bool { return len(e.EarlierCalls) > 0 || e.HashSeed != nil }) {
		return latestVersion
	}
	return baseVersion
}

// encode writes one line for each entry, in an order that depends only on the cases, so that branches merge well.
func (r *Record) encode() []byte {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(headerLine{r.getVersion(), r.Header}) // These types always encode.
	for _, entry := range slices.SortedFunc(slices.Values(r.Entries), compareEntries) {
		_ = encoder.Encode(entry)
	}
	return out.Bytes()
}

// compareEntries puts short cases first. Of the cases that show one bug, the first to run is the one reported.
func compareEntries(a, b Entry) int {
	return cmp.Or(
		cmp.Compare(len(a.EarlierCalls), len(b.EarlierCalls)),
		compareArgs(a.Args, b.Args),
		slices.CompareFunc(a.EarlierCalls, b.EarlierCalls, compareArgs),
		cmp.Compare(a.ToCase().GetHashSeed(), b.ToCase().GetHashSeed()),
		compareArgs([]string{a.Stdin, a.Marked}, []string{b.Stdin, b.Marked}),
	)
}

func compareArgs(a, b []string) int {
	return slices.CompareFunc(a, b, func(a, b string) int { return cmp.Or(len(a)-len(b), strings.Compare(a, b)) })
}

// sourceLine is one line of a record's file.
type sourceLine struct {
	path    string
	number  int
	content string
}

func (l sourceLine) wrapError(err error) error {
	if strings.HasPrefix(l.content, "<<<<<<<") {
		return fmt.Errorf("%s:%d: a merge conflict; remove its markers, and keep the lines of both sides", l.path, l.number)
	}
	return fmt.Errorf("%s:%d: fix or remove this line: %w", l.path, l.number, err)
}

func (l sourceLine) parseHeader() (Header, error) {
	var parsed headerLine
	err := json.Unmarshal([]byte(l.content), &parsed)
	switch {
	case parsed.Version > latestVersion:
		return Header{}, fmt.Errorf("%s has version %d of the format, and this Chef reads up to version %d: upgrade Chef", l.path, parsed.Version, latestVersion)
	case err != nil:
		return Header{}, l.wrapError(err)
	case parsed.Version < baseVersion || parsed.File == "" || parsed.Engine == "":
		return Header{}, l.wrapError(errors.New(`it needs "version", "file" and "engine"`))
	}
	expectedName := parsed.getFileStem() + recordExtension
	if filepath.Base(l.path) != expectedName {
		return Header{}, fmt.Errorf("%s:%d: the test that this line names belongs in %s; fix the line, or rename the file", l.path, l.number, expectedName)
	}
	return parsed.Header, nil
}

// parseEntry returns nil for a header: a merge of two branches that each created the file leaves both headers in it.
func (l sourceLine) parseEntry() (*Entry, error) {
	var parsed struct {
		Entry
		Version *int `json:"version"`
	}
	err := json.Unmarshal([]byte(l.content), &parsed)
	switch {
	case parsed.Version != nil && parsed.Args == nil:
		_, err := l.parseHeader()
		return nil, err
	case err != nil:
		return nil, l.wrapError(err)
	case parsed.Args == nil:
		return nil, l.wrapError(errors.New(`it needs "args"`))
	case slices.ContainsFunc(parsed.EarlierCalls, func(args []string) bool { return args == nil }):
		return nil, l.wrapError(errors.New(`each of "earlier_calls" must be a list of arguments`))
	}
	return &parsed.Entry, nil
}

// readHeader returns the first header of a file, and the text after it.
func readHeader(path string) (header Header, rest string, err error) {
	content, err := text.ReadFile(path)
	if err != nil {
		return Header{}, "", err
	}
	first, rest, _ := strings.Cut(content, "\n")
	header, err = sourceLine{path, 1, first}.parseHeader()
	return header, rest, err
}

func readRecord(path string) (*Record, error) {
	header, rest, err := readHeader(path)
	if err != nil {
		return nil, err
	}
	var findings, plainCases []Entry
	for i, content := range strings.Split(rest, "\n") {
		// The second side of a merge may start with its own byte-order mark.
		content = strings.TrimSpace(strings.TrimPrefix(content, "\ufeff"))
		if content == "" {
			continue
		}
		entry, err := sourceLine{path, i + 2, content}.parseEntry()
		switch {
		case err != nil:
			return nil, err
		case entry == nil:
		case entry.Finding != nil:
			findings = append(findings, *entry)
		default:
			plainCases = append(plainCases, *entry)
		}
	}
	return &Record{header, removeDuplicates(append(findings, plainCases...))}, nil
}

// removeDuplicates keeps the first entry of each case. Both sides of a merge may have it.
func removeDuplicates(entries []Entry) []Entry {
	seen := map[string]bool{}
	return slices.DeleteFunc(entries, func(e Entry) bool {
		key := e.ToCase().GetKey()
		isDuplicate := seen[key]
		seen[key] = true
		return isDuplicate
	})
}
