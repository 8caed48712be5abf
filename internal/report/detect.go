package report

import (
	"encoding/json"
	"encoding/xml"
	"regexp"
	"strings"
)

// This file recognizes earlier reports, which an output may replace.

// IsJSON reports whether content is a JSON report.
func IsJSON(content string) bool {
	var parsed struct {
		Version int
		Tests   []struct{ Engine, Status *string }
	}
	if json.Unmarshal([]byte(content), &parsed) != nil || parsed.Version < jsonVersion || parsed.Tests == nil {
		return false
	}
	for _, test := range parsed.Tests {
		if test.Engine == nil || test.Status == nil {
			return false
		}
	}
	return true
}

var xmlStart = regexp.MustCompile(`^\s*<(\?xml|testsuite)`)

// IsJUnit reports whether content is a JUnit report.
func IsJUnit(content string) bool {
	var root struct{ XMLName xml.Name }
	// The decoder would skip any text before the first element, such as a test that has a report in a string.
	if !xmlStart.MatchString(content) || xml.Unmarshal([]byte(content), &root) != nil {
		return false
	}
	return root.XMLName.Local == "testsuites" || root.XMLName.Local == "testsuite"
}

var pageStart = regexp.MustCompile(`^<!doctype html>\s*<html[^>]*>\s*<head>(\s*<meta[^>]*>)*\s*<title>[^<]* · Chef report</title>`)

// IsHTML reports whether content is a page that Chef wrote.
func IsHTML(content string) bool { return pageStart.MatchString(content) }

var tracefile = regexp.MustCompile(`^((TN:.*\s+)?SF:.*\s+([A-Z]+:.*\s+)*end_of_record\s*)+$`)

// IsLCOV reports whether content is an LCOV tracefile.
func IsLCOV(content string) bool { return tracefile.MatchString(strings.TrimSpace(content)) }
