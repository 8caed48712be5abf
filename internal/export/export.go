// Package export writes saved cases as a file of plain tests, for pytest or busted, that needs no part of Chef.
//
// The file loads the user's own test files and modules when it runs, so it follows their fixes. It holds a table of
// cases for each test, below a prelude from this directory's templates. What the prelude shares with the chef module
// is copied in from symapi.
package export

import (
	"bytes"
	"embed"
	"slices"
	"strings"
	"text/template"

	"github.com/chef-symex/chef/chef/result"
	"github.com/chef-symex/chef/internal/text"
)

// Kind says what a test calls.
type Kind string

// The kinds of test: the two of `chef test`, the two of `chef check`, and that of `chef diff`.
const (
	Declared Kind = "declared"
	Harness  Kind = "harness"
	Function Kind = "function"
	Script   Kind = "script"
	Pair     Kind = "pair"
)

// Test is one of Chef's tests, with its cases. Paths have slashes, and are absolute or start from the export's directory.
type Test struct {
	Kind Kind
	// Title is for display, and Engine is what its cases ran on.
	Title, Engine string
	// File and Name are those of a Declared test. A Harness or a Script has only a File.
	File, Name string
	// Functions holds the MODULE:FUNCTION of a Function, or the two of a Pair.
	Functions []string
	// Roots are the import roots that the stock interpreter may not have.
	Roots []string
	// Allow holds the values of --allow, and ByPosition counts those of --arg.
	Allow      []string
	ByPosition int
	// Prelude is the file of --prelude, and GlobalCount counts the values of --global, which are the last parameters.
	Prelude     string
	GlobalCount int
	// AllowsRejections is the value of --allow-rejections.
	AllowsRejections bool
	Parameters       []string
	Cases            []Case
	// IsStateful reports that the cases end differently when they share a process, in this order or the reverse.
	IsStateful bool
	// NeedsSetUp reports that a Declared test may have fixtures.
	NeedsSetUp bool
}

// Case is an input, and how it ended. Its Kind and HashSeed are those of the Ending.
type Case struct {
	ID   string
	Args []string
	// EarlierCalls holds the arguments of the calls that come first, in one process.
	EarlierCalls [][]string
	result.Ending
}

// marker starts the first line of every export, after the sign of a comment.
const marker = "Written by `chef export`"

// IsExport reports whether a file's text is that of an export, which may be written over.
func IsExport(content string) bool {
	return strings.HasPrefix(strings.TrimLeft(content, "#- "), marker)
}

//go:embed *.tmpl
var templates embed.FS

// Write returns the file for tests of one language: "python" or "lua".
func Write(language string, tests []Test) ([]byte, error) {
	syntax := map[string]template.FuncMap{"python": pythonSyntax(), "lua": luaSyntax()}[language]
	file, err := template.New(language+".tmpl").Delims("<%", "%>").Funcs(syntax).Funcs(template.FuncMap{
		"needsSetUp": func() bool { return slices.ContainsFunc(tests, func(t Test) bool { return t.NeedsSetUp }) },
		"needsLibrary": func() bool {
			return slices.ContainsFunc(tests, func(t Test) bool { return slices.ContainsFunc(t.Cases, Case.needsLibrary) })
		},
		"marker": func() string { return marker },
		"has": func(kinds ...Kind) bool {
			return slices.ContainsFunc(tests, func(t Test) bool { return slices.Contains(kinds, t.Kind) })
		},
		"comment": func(s string) string { return text.Escape(text.Truncate(s, 200)) },
	}).ParseFS(templates, language+".tmpl")
	if err != nil {
		return nil, err
	}
	var out bytes.Buffer
	err = file.Execute(&out, tests)
	return out.Bytes(), err
}

// listOf returns a function that writes each of some texts, with commas between them.
func listOf(write func(string) string) func([]string) string {
	return func(texts []string) string {
		written := make([]string, len(texts))
		for i, s := range texts {
			written[i] = write(s)
		}
		return strings.Join(written, ", ")
	}
}

// isOneValue reports whether source, with its strings taken out, has no comma outside its brackets.
func isOneValue(source string) bool {
	depth := 0
	for _, c := range source {
		if strings.ContainsRune("([{", c) {
			depth++
		} else if strings.ContainsRune(")]}", c) {
			depth--
		}
		if depth < 0 || depth == 0 && c == ',' {
			return false
		}
	}
	return depth == 0
}
