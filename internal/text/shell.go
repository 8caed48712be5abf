package text

import (
	"fmt"
	"regexp"
	"runtime"
	"strings"
)

var bareWord = regexp.MustCompile(`^[\pL\pN_./:@+-][\pL\pN_./:@+=-]*$`)

// FormatCommand writes words as a line for the shell: a POSIX one, or PowerShell on Windows.
func FormatCommand(words ...string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = quoteWord(word)
	}
	return strings.Join(quoted, " ")
}

func quoteWord(word string) string {
	switch {
	case bareWord.MatchString(word):
		return word
	case runtime.GOOS == "windows":
		return "'" + strings.ReplaceAll(word, "'", "''") + "'"
	case Escape(word) == word:
		return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
	}
	escaped := []byte("$'")
	for _, b := range []byte(word) {
		if b < ' ' || b > '~' || b == '\'' || b == '\\' {
			escaped = fmt.Appendf(escaped, `\%03o`, b)
		} else {
			escaped = append(escaped, b)
		}
	}
	return string(escaped) + "'"
}
