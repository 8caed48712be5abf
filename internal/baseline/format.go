package baseline

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/chef-symex/chef/chef/result"
	"github.com/chef-symex/chef/internal/fingerprint"
)

// FileName is that of the accepted findings, in the project's root.
const FileName = "chef-accepted.jsonl"

// Entry is one accepted bug, and one line of the file.
type Entry struct {
	fingerprint.Site
	Function string `json:"function,omitempty"`
	Message  string `json:"message,omitempty"`
	Reason   string `json:"reason,omitempty"`
	// Context tells apart lines with one text. See [computeContext].
	Context string  `json:"context,omitempty"`
	Witness Witness `json:"witness"`
}

// Witness is an input that shows the bug.
type Witness struct {
	// Test has the form FILE::NAME, with FILE from the project's root.
	Test   string `json:"test"`
	Engine string `json:"engine"`
	// The other fields are those of [result.Case].
	Args         []string   `json:"args"`
	EarlierCalls [][]string `json:"earlier_calls,omitempty"`
	HashSeed     uint32     `json:"hash_seed,omitempty"`
	Stdin        string     `json:"stdin,omitempty"`
	Marked       string     `json:"marked,omitempty"`
}

// ToCase returns the input as the engine takes it.
func (w Witness) ToCase() result.Case {
	c := result.Case{Args: w.Args, EarlierCalls: w.EarlierCalls, Stdin: w.Stdin, Marked: w.Marked}
	if w.HashSeed != 0 {
		c.HashSeed = &w.HashSeed
	}
	return c
}

func (e *Entry) encode() []byte {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(e) // This type always encodes.
	return out.Bytes()
}

// encodeEntries sorts the lines, which start with the file and the source, so that their order depends only on the bugs.
func encodeEntries(entries []*Entry) []byte {
	var lines [][]byte
	for _, e := range entries {
		lines = append(lines, e.encode())
	}
	slices.SortFunc(lines, bytes.Compare)
	return bytes.Join(lines, nil)
}

// parseEntries reads the text of the file at path. Both sides of a merge may have an entry, and it then keeps both reasons.
func parseEntries(path, content string) (entries []*Entry, _ error) {
	type entryKey struct {
		fingerprint.Site
		function, context, witness string
	}
	byKey := map[entryKey]*Entry{}
	for i, line := range strings.Split(content, "\n") {
		// The second side of a merge may start with its own byte-order mark.
		if line = strings.TrimSpace(strings.TrimPrefix(line, "\ufeff")); line == "" {
			continue
		}
		if strings.HasPrefix(line, "<<<<<<<") {
			return nil, fmt.Errorf("%s:%d: a merge conflict; remove its markers, and keep the lines of both sides", path, i+1)
		}
		e, err := parseEntry(line)
		if err != nil {
			return nil, fmt.Errorf("%s:%d: fix or remove this line: %w", path, i+1, err)
		}
		key := entryKey{e.Site, e.Function, e.Context, e.Witness.Test + e.Witness.ToCase().GetKey()}
		if first := byKey[key]; first != nil {
			first.Reason = joinReasons(first.Reason, e.Reason)
			continue
		}
		byKey[key], entries = e, append(entries, e)
	}
	return entries, nil
}

func joinReasons(a, b string) string {
	if a == "" || strings.Contains(a, b) {
		return cmp.Or(a, b)
	}
	return a + "; " + b
}

func parseEntry(line string) (*Entry, error) {
	var e Entry
	decoder := json.NewDecoder(strings.NewReader(line))
	decoder.DisallowUnknownFields() // `chef accept` would drop such a field
	switch err := decoder.Decode(&e); {
	case err != nil:
		return nil, err
	case decoder.InputOffset() < int64(len(line)):
		return nil, errors.New("it has text after its entry")
	case e.Kind == "" || e.Witness.Test == "" || e.Witness.Args == nil:
		return nil, errors.New(`it needs "kind", and a "witness" with "test" and "args"`)
	}
	return &e, nil
}

// IsBaseline reports whether content is a file of accepted findings.
func IsBaseline(content string) bool {
	_, err := parseEntries(FileName, content)
	return err == nil
}
