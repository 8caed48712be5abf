package main

import "testing"

func TestCheckReport_RequiresFourUndocumentedTypes(t *testing.T) {
	const three = `{"kind": "error", "type": "IndexError"}, {"kind": "error", "type": "struct.error"}, {"kind": "error", "type": "BadZipFile"}`
	for fourth, passes := range map[string]bool{
		`{"kind": "error", "type": "AssertionError"}`:       true,
		`{"kind": "error", "type": "IndexError"}`:           false,
		`{"kind": "error", "type": "xlrd.biffh.XLRDError"}`: false,
		`{"kind": "hang", "type": "hang"}`:                  false,
		`{"kind": "err`:                                     false,
	} {
		_, err := checkReport([]byte(`{"tests": [{"findings": [` + three + `, ` + fourth + `]}]}`))
		if (err == nil) != passes {
			t.Errorf("with %s: error %v", fourth, err)
		}
	}
}
