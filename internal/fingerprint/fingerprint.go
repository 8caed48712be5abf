// Package fingerprint describes a finding by the text of its source, so that the description depends neither on the
// machine nor on line numbers.
package fingerprint

import (
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"github.com/chef-symex/chef/chef/result"
	"github.com/chef-symex/chef/internal/text"
)

// maxSourceLength bounds the Source of a line of generated or minified code.
const maxSourceLength = 400

// Site is a type of failure on a line of source. Two lines of a file that have the same text have equal sites.
type Site struct {
	// File is from the project's root, or else from its import root.
	File string `json:"file"`
	// Source is the line with its white space collapsed, or its number if the file cannot be read.
	Source string `json:"source"`
	Kind   string `json:"kind"`
	Type   string `json:"type"`
	// Cause has the type, the file and the source of the error that the code caught.
	Cause   string `json:"cause,omitempty"`
	Variant string `json:"variant,omitempty"`
	// Scope is the name of the test, if the failure means nothing apart from it: a difference, or one with no stack.
	Scope string `json:"scope,omitempty"`
}

// Location is the site of a finding in the source as it is now.
type Location struct {
	Site
	Function string
	Line     int
	// Lines holds the file's lines, each in the form of Source.
	Lines []string
}

// Locator reads each file once. It serves one goroutine.
type Locator struct {
	root  string
	lines map[string][]string
}

// NewLocator returns a locator for the project in the directory root.
func NewLocator(root string) *Locator { return &Locator{root, map[string][]string{}} }

// Locate returns the location of a finding. testName has the form FILE::NAME, with FILE from the project's root.
func (l *Locator) Locate(testName string, f *result.Finding) Location {
	frame, variant := result.GetLocation(f.Stack), f.Variant
	if firstLine, err := strconv.Atoi(variant); err == nil && f.Kind == result.KindHang {
		frame.Line, variant = firstLine, "" // a loop may be stopped on any of its lines
	}
	location := l.locateFrame(frame)
	location.Kind, location.Type, location.Variant = f.Kind, toValidText(f.Type), toValidText(variant)
	if f.Cause != nil {
		cause := l.locateFrame(result.GetLocation(f.Cause.Stack))
		location.Cause = fmt.Sprintf("%s at %s: %s", toValidText(f.Cause.Type), cause.File, cause.Source)
	}
	if frame.File == "" || f.IsDifference() {
		location.Scope = toValidText(testName)
	}
	return location
}

func (l *Locator) locateFrame(frame result.Frame) Location {
	location := Location{Function: toValidText(frame.Function), Line: frame.Line, Lines: l.ReadLines(frame.Path)}
	location.File, location.Source = toValidText(frame.File), fmt.Sprintf("line %d in %s", frame.Line, location.Function)
	if path, isInProject := GetProjectPath(l.root, frame.Path); isInProject {
		location.File = toValidText(path)
	}
	if frame.Line >= 1 && frame.Line <= len(location.Lines) {
		location.Source = location.Lines[frame.Line-1]
	}
	return location
}

// ReadLines returns the Lines of a [Location] in the file at path.
func (l *Locator) ReadLines(path string) []string {
	lines, isCached := l.lines[path]
	if !isCached {
		lines = text.ReadLines(path)
		for i, line := range lines {
			lines[i] = text.Truncate(strings.Join(strings.Fields(toValidText(line)), " "), maxSourceLength)
		}
		l.lines[path] = lines
	}
	return lines
}

// toValidText returns what s would be after a round trip through JSON.
func toValidText(s string) string { return string([]rune(s)) }

// dependencyDir matches a directory of third-party code, which may be inside the project.
var dependencyDir = regexp.MustCompile(`(^|/)(site-packages|dist-packages|lua_modules|\.luarocks)/`)

// GetProjectPath returns a file's path from root, with slashes, and reports whether it is the project's own.
func GetProjectPath(root, path string) (string, bool) {
	relativePath, err := filepath.Rel(root, path)
	slashed := filepath.ToSlash(relativePath)
	return slashed, err == nil && filepath.IsLocal(relativePath) && !dependencyDir.MatchString(slashed)
}

// ComputeHash returns the Fingerprint of a finding. It counts the earlier lines with the same text, to tell them apart.
func (l Location) ComputeHash() string {
	occurrence := 0
	for _, line := range l.Lines[:min(max(l.Line-1, 0), len(l.Lines))] {
		if line == l.Source {
			occurrence++
		}
	}
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%q %d", l.Site, occurrence)))[:16]
}

var (
	// position matches the file and the line that start a Lua message, which a difference has in quotes.
	position = regexp.MustCompile(`(^|")(?:(?:[A-Z]:)?[^":]*\.lua:\d+: )+`)
	// operand matches a quoted string or a number.
	operand = regexp.MustCompile(`\bb?'(?:[^'\\]|\\.)*'\B|\B'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|-?\b\d\w*`)
)

// GetSummary returns the first line of a message, without the file and the line that Lua puts before it.
func GetSummary(message string) string {
	firstLine, _, _ := strings.Cut(message, "\n")
	return position.ReplaceAllString(strings.TrimSpace(firstLine), "$1")
}

// GetTemplate returns the summary of a message without the operands, which may depend on the input.
func GetTemplate(message string) string { return operand.ReplaceAllString(GetSummary(message), "_") }
