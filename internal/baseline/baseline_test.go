package baseline

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chef-symex/chef/chef/result"
)

const source = `def parse(s):
    if s.startswith("a"):
        return s[1]
    if s.startswith("b"):
        return s[1]
    return None

def other(s):
    log(s)
    return s[1]
`

var witnessTest, otherTest = Test{"a_test.py::test_a", "cpython"}, Test{"b_test.py::test_b", "cpython"}

func writeFile(t *testing.T, path, content string) {
	t.Helper()
	if err := os.WriteFile(path, []byte(content), 0o666); err != nil {
		t.Fatal(err)
	}
}

func readBaseline(t *testing.T, root string) *Baseline {
	t.Helper()
	b, err := Read(root)
	if err != nil {
		t.Fatal(err)
	}
	return b
}

func newFinding(root string, line int, function, arg string) *result.Finding {
	frame := result.Frame{File: "p.py", Path: filepath.Join(root, "p.py"), Line: line, Function: function}
	return &result.Finding{Kind: result.KindError, Type: "IndexError", Message: "out of range", Args: []string{arg}, Stack: []result.Frame{frame}}
}

// TestMatch_FollowsOneLine accepts line 5 of source, edits the file, and tries a finding on each line.
func TestMatch_FollowsOneLine(t *testing.T) {
	const identicalAbove = "def parse(s):\n    if s == 'c':\n        return s[1]\n"
	for name, c := range map[string]struct {
		old, replacement string
		// witnessLine is where the witness fails, or 0 if it does not run.
		witnessLine, expectedLine int
	}{
		"no edit":                          {"", "", 0, 5},
		"CRLF":                             {"\n", "\r\n", 0, 5},
		"byte-order mark and lines above":  {"def parse", "\ufeff# one\n\ndef parse", 0, 7},
		"identical line above":             {"def parse(s):\n", identicalAbove, 0, 7},
		"identical line below":             {"    return None", "    if s == 'c':\n        return s[1]\n    return None", 0, 5},
		"indentation":                      {"    ", "\t", 0, 5},
		"swapped branches, with a witness": {"\"a\"):\n        return s[1]\n    if s.startswith(\"b\"", "\"b\"):\n        return s[1]\n    if s.startswith(\"a\"", 3, 3},
		"edited line, with a witness":      {"s[1]", "s[1].lower()", 5, 5},
		"edited line, with no witness":     {"s[1]", "s[1].lower()", 0, 0},
		"replaced line, with a witness":    {"return s[1]", "check(table[key])", 5, 0},
		"witness stopped by a new line":    {"def parse(s):\n", "def parse(s):\n    s[1].lower()\n", 2, 6},
	} {
		t.Run(name, func(t *testing.T) {
			root := t.TempDir()
			writeFile(t, filepath.Join(root, "p.py"), source)
			b := readBaseline(t, root)
			b.Add(witnessTest, newFinding(root, 5, "parse", "'b'"), "known")
			writeFile(t, b.Path, string(b.Encode()))
			edited := strings.ReplaceAll(source, c.old, c.replacement)
			writeFile(t, filepath.Join(root, "p.py"), edited)
			b = readBaseline(t, root)
			if c.witnessLine > 0 {
				b.Match(witnessTest, newFinding(root, c.witnessLine, "parse", "'b'"))
			}
			for line := 1; line <= strings.Count(edited, "\n"); line++ {
				reason, isAccepted := b.Match(otherTest, newFinding(root, line, "parse", "'x'"))
				if isAccepted != (line == c.expectedLine) || isAccepted && reason != "known" {
					t.Errorf("line %d: isAccepted=%v and reason=%q, expected only line %d", line, isAccepted, reason, c.expectedLine)
				}
			}
		})
	}
}

func TestMatch_RejectsSameTextInAnotherFunction(t *testing.T) {
	root := t.TempDir()
	writeFile(t, filepath.Join(root, "p.py"), source)
	b := readBaseline(t, root)
	b.Add(witnessTest, newFinding(root, 5, "parse", "'b'"), "")
	writeFile(t, b.Path, string(b.Encode()))
	writeFile(t, filepath.Join(root, "p.py"), source[strings.Index(source, "def other"):])
	if _, isAccepted := readBaseline(t, root).Match(otherTest, newFinding(root, 3, "other", "'x'")); isAccepted {
		t.Error("the entry of parse matches a line of other")
	}
}

const validLine = `{"file":"p.py","source":"s[1]","kind":"error","type":"E","reason":"a","witness":{"test":"t","engine":"e","args":["1"]}}`

func TestParseEntries_KeepsBothReasonsOfMerge(t *testing.T) {
	entries, err := parseEntries("f", validLine+"\r\n\ufeff"+strings.Replace(validLine, `"a"`, `"b"`, 1))
	if err != nil || len(entries) != 1 || entries[0].Reason != "a; b" {
		t.Errorf("got %s and the error %v", encodeEntries(entries), err)
	}
}

func TestParseEntries_NamesLineAndCause(t *testing.T) {
	for line, expected := range map[string]string{
		"<<<<<<< HEAD": "f:2: a merge conflict", "{}": `f:2: fix or remove this line: it needs "kind"`, validLine + "x": "text after its entry",
	} {
		if _, err := parseEntries("f", validLine+"\n"+line); err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("%s: got %v, expected %q", line, err, expected)
		}
	}
}

// FuzzParseEntries checks that what parses is written in a form that parses to the same, in any order and with any line ending.
func FuzzParseEntries(f *testing.F) {
	f.Add(validLine + "\n" + strings.Replace(validLine, "p.py", `\u00e9\n`, 1))
	f.Add("\ufeff" + validLine + "\r\n=======\r\n")
	f.Fuzz(func(t *testing.T, content string) {
		entries, err := parseEntries("f", content)
		if err != nil {
			return
		}
		encoded := encodeEntries(entries)
		for _, e := range entries {
			if score := compareContexts(e.Context, computeContext([]string{"a"}, 0)); score > 2*len(e.Context)/hashLength {
				t.Errorf("the context %q has the score %d", e.Context, score)
			}
		}
		merged := "\ufeff" + strings.ReplaceAll(string(encoded), "\n", "\r\n") + string(encoded)
		again, err := parseEntries("f", merged)
		if err != nil || !bytes.Equal(encodeEntries(again), encoded) {
			t.Errorf("%q became %q, with the error %v", encoded, encodeEntries(again), err)
		}
	})
}
