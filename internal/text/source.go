package text

import "strings"

var newlineNormalizer = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// ReadLines returns the lines of a file, or nil if it cannot be read.
func ReadLines(path string) []string {
	content, err := ReadFile(path)
	if err != nil {
		return nil
	}
	return strings.Split(strings.TrimSuffix(newlineNormalizer.Replace(content), "\n"), "\n")
}

// SourceCache holds the lines of the files that have been read, by path.
type SourceCache map[string][]string

// GetLines returns the lines of a file, or nil if it cannot be read.
func (s SourceCache) GetLines(path string) []string {
	lines, isCached := s[path]
	if !isCached {
		lines = ReadLines(path)
		s[path] = lines
	}
	return lines
}

// GetLine returns a line, by its number from 1, trimmed and cut for display. It returns "" if there is none.
func (s SourceCache) GetLine(path string, number int) string {
	const maxCharacters = 200
	lines := s.GetLines(path)
	if number < 1 || number > len(lines) {
		return ""
	}
	return Truncate(strings.ReplaceAll(strings.TrimSpace(lines[number-1]), "\t", " "), maxCharacters)
}
