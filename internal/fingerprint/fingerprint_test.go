package fingerprint

import "testing"

func TestGetSummary_DropsOnlyPositions(t *testing.T) {
	for message, expected := range map[string]string{
		"/my café/a.lua:4: C:/b.lua:5: bad: value\r\nsecond line": "bad: value",
		`old returns 1, new raises "/p/m.lua:5: x"`:               `old returns 1, new raises "x"`,
		"line 4: no position":                                     "line 4: no position",
	} {
		if summary := GetSummary(message); summary != expected {
			t.Errorf("%q: got %q, expected %q", message, summary, expected)
		}
	}
}
