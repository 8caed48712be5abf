package session

import (
	"compress/gzip"
	"io"
	"slices"
	"strings"

	"github.com/chef-symex/chef/internal/export"
	"github.com/chef-symex/chef/internal/output"
	"github.com/chef-symex/chef/internal/report"
)

var (
	jsonFormat    = output.Format{Flag: "--json", Description: "JSON report", ExampleName: "report.json", Detect: report.IsJSON}
	junitFormat   = output.Format{Flag: "--junit", Description: "JUnit report", ExampleName: "report.xml", Detect: report.IsJUnit}
	sarifFormat   = output.Format{Flag: "--sarif", Description: "SARIF log of Chef", ExampleName: "chef.sarif", Detect: report.IsSARIF}
	htmlFormat    = output.Format{Flag: "--html", Description: "HTML report", ExampleName: "report.html", Detect: report.IsHTML}
	lcovFormat    = output.Format{Flag: "--lcov", Description: "LCOV report", ExampleName: "coverage.lcov", Detect: report.IsLCOV}
	exportFormat  = output.Format{Flag: "-o", Description: "export", ExampleName: "test_cases.py", Detect: export.IsExport}
	profileFormat = output.Format{Flag: "--cpu-profile", Description: "CPU profile", ExampleName: "cpu.prof", Detect: isCPUProfile}
)

// isCPUProfile looks for the sample type in the string table of a gzipped profile.proto, which is its field 6.
func isCPUProfile(content string) bool {
	const maxBytes = 256 << 20
	reader, err := gzip.NewReader(strings.NewReader(content))
	if err != nil {
		return false
	}
	message, err := io.ReadAll(io.LimitReader(reader, maxBytes))
	return err == nil && strings.Contains(string(message), "\x32\x03cpu\x32\x0bnanoseconds")
}

func (s *Session) checkOutputs() error {
	files := []output.File{
		{Format: jsonFormat, Path: s.settings.JSONPath},
		{Format: junitFormat, Path: s.settings.JUnitPath},
		{Format: sarifFormat, Path: s.settings.SARIFPath},
		{Format: htmlFormat, Path: s.settings.HTMLPath},
		{Format: lcovFormat, Path: s.settings.LCOVPath},
		{Format: exportFormat, Path: s.settings.ExportPath},
		{Format: profileFormat, Path: s.settings.CPUProfilePath},
	}
	if err := output.CheckAll(slices.DeleteFunc(files, func(f output.File) bool { return f.Path == "" })); err != nil {
		return UsageErrorf("%v", err)
	}
	return nil
}

// encodeOutput writes the encoding of value, unless path is empty.
func encodeOutput[T any](format output.Format, path string, encode func(T) ([]byte, error), value T) error {
	if path == "" {
		return nil
	}
	data, err := encode(value)
	if err != nil {
		return err
	}
	return writeOutput(format, path, data)
}

func writeOutput(format output.Format, path string, data []byte) error {
	if err := (output.File{Format: format, Path: path}).Write(data); err != nil {
		return UsageErrorf("%v", err)
	}
	return nil
}
