package report

import (
	"strings"
	"testing"

	"github.com/chef-symex/chef/chef/result"
)

var detectors = map[string]func(string) bool{"json": IsJSON, "junit": IsJUnit, "html": IsHTML, "lcov": IsLCOV}

// encodeReports returns a report of each kind, with name wherever a user's text goes.
func encodeReports(t *testing.T, name string) map[string]string {
	outcomes := []Outcome{NewOutcome(Subject{}, &result.Result{File: name, Name: name, Status: result.Errored, Error: name})}
	file := &result.SourceFile{Name: name, Path: name, Lines: map[int]*result.Line{1: {Cases: 1}}}
	coverage := CoverageReport{Root: name, Tests: []CoveredTest{{Coverage: &result.Coverage{Files: []*result.SourceFile{file}}}}}
	toString := func(data []byte, err error) string {
		if err != nil {
			t.Fatal(err)
		}
		return string(data)
	}
	return map[string]string{
		"json": toString(EncodeJSON(Run{Outcomes: outcomes})), "junit": toString(EncodeJUnit(outcomes)),
		"html": toString(coverage.EncodeHTML()), "lcov": toString(coverage.EncodeLCOV()),
	}
}

// FuzzDetectors checks that each report is recognized as its own kind and as no other, also with CRLF.
func FuzzDetectors(f *testing.F) {
	f.Add("a_test.py")
	f.Add("</title> é\r\nend_of_record\xff")
	f.Fuzz(func(t *testing.T, name string) {
		// The prefix keeps the name from being a file that the page would read.
		for kind, content := range encodeReports(t, "absent"+strings.ReplaceAll(name, "..", "")) {
			for detectorKind, detect := range detectors {
				expected := kind == detectorKind
				if detect(content) != expected || detect(strings.ReplaceAll(content, "\n", "\r\n")) != expected {
					t.Errorf("the %s detector is wrong about this %s report:\n%.500s", detectorKind, kind, content)
				}
			}
		}
	})
}

func TestDetectors_RejectSimilarFiles(t *testing.T) {
	contents := []string{
		`{"version": 1}`, `{"version": 1, "tests": [{"name": "a"}]}`, `{"tests": []}`,
		`<?xml version="1.0"?><project/>`, "<!doctype html>\n<html><head><title>Shop</title>", "TODO: end_of_record\n",
	}
	for _, content := range encodeReports(t, "a") {
		contents = append(contents, "REPORT = '''"+content+"'''\n")
	}
	for _, content := range contents {
		for kind, detect := range detectors {
			if detect(content) {
				t.Errorf("taken for a %s report: %.200s", kind, content)
			}
		}
	}
}
