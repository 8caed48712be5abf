package text

import (
	"encoding/xml"
	"os/exec"
	"runtime"
	"strings"
	"testing"
	"unicode"
)

func TestEscape(t *testing.T) {
	const raw, expected = "é \"a\\b\" \x1b[0m\u009b\u202e\r\n\xff\ufffd\uffff", `é "a\b" \x1b[0m\u009b\u202e\r\n\xff` + "\ufffd" + `\uffff`
	if got := Escape(raw); got != expected {
		t.Errorf("got %q, expected %q", got, expected)
	}
}

func TestFormatCommand_RoundTripsThroughBash(t *testing.T) {
	if _, err := exec.LookPath("bash"); err != nil || runtime.GOOS == "windows" {
		t.Skip("it needs bash, and POSIX quoting")
	}
	words := []string{"", "a b", "é", "~", "{a,b}", "'\\'\n1"}
	for b := 1; b < 256; b++ {
		words = append(words, string([]byte{byte(b)}))
	}
	command := FormatCommand(append([]string{"printf", `%s\0`}, words...)...)
	out, err := exec.Command("bash", "-c", command).Output()
	if err != nil || string(out) != strings.Join(words, "\x00")+"\x00" || Escape(command) != command {
		t.Errorf("%s gave %q, %v", command, out, err)
	}
}

// FuzzEscape checks that any text becomes one line that XML keeps as it is.
func FuzzEscape(f *testing.F) {
	f.Add("a\x1b[2J\n\xff\ufffe\u202e\"é")
	f.Fuzz(func(t *testing.T, s string) {
		escaped, decoded := Escape(s), ""
		encoded, err := xml.Marshal(escaped)
		if err != nil || xml.Unmarshal(encoded, &decoded) != nil || decoded != escaped || strings.ContainsFunc(escaped, unicode.IsControl) {
			t.Errorf("%q decoded as %q: %v", escaped, decoded, err)
		}
	})
}
