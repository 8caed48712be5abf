//go:build wasip1

package driver

import "unicode/utf8"

// AppendString appends a JSON string. Unlike encoding/json it needs no allocation, which `where` cannot make.
func AppendString(out []byte, text string) []byte {
	const digits = "0123456789abcdef"
	out = append(out, '"')
	for _, r := range text {
		if r < ' ' || r == '"' || r == '\\' {
			out = append(out, '\\', 'u', '0', '0', digits[r>>4], digits[r&15])
		} else {
			out = utf8.AppendRune(out, r)
		}
	}
	return append(out, '"')
}

// Quote returns a JSON string.
func Quote(text string) string { return string(AppendString(nil, text)) }

// FormatError returns the reply that holds an error.
func FormatError(message string) string { return `{"error":` + Quote(message) + `}` }
