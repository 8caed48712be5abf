package report

import (
	"fmt"
	"strings"

	"github.com/chef-symex/chef/internal/text"
)

// style is the parameter of a terminal's SGR sequence.
type style string

const (
	plain  style = ""
	bold   style = "1"
	faint  style = "2"
	red    style = "1;31"
	green  style = "1;32"
	yellow style = "33"
)

// indentation is one level of nesting.
const indentation = "  "

// line is one line of output. Its text is not escaped yet.
type line struct {
	style style
	text  string
}

// splitMessage splits a message into lines, and truncates a very long one. The JSON report has all of it.
func splitMessage(messageStyle style, message string) (lines []line) {
	const maxCharacters = 2000
	for l := range strings.Lines(text.Truncate(message, maxCharacters)) {
		lines = append(lines, line{messageStyle, strings.ReplaceAll(strings.TrimRight(l, "\r\n"), "\t", "    ")})
	}
	return lines
}

// indentLines nests lines by one level, in place.
func indentLines(lines []line) []line {
	for i := range lines {
		lines[i].text = indentation + lines[i].text
	}
	return lines
}

// escapeLines returns the escaped text of each line.
func escapeLines(lines []line) (escaped []string) {
	for _, l := range lines {
		escaped = append(escaped, text.Escape(l.text))
	}
	return escaped
}

// FormatTitle names a test as the command line does.
func FormatTitle(file, name string) string {
	if name == "" {
		return file
	}
	return file + "::" + name
}

// FormatCount writes a number with a noun whose plural takes an s.
func FormatCount(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}
