package report

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/owenrumney/go-sarif/v3/pkg/report/v210/sarif"
	"github.com/xeipuuv/gojsonschema"

	"github.com/chef-symex/chef/chef/result"
	"github.com/chef-symex/chef/internal/command"
)

// loadSARIFSchema reads the published schema from the source of go-sarif, which does not export it.
func loadSARIFSchema(t *testing.T) gojsonschema.JSONLoader {
	t.Helper()
	dir, listErr := command.Output(t.Context(), "", nil, "go", "list", "-f", "{{.Dir}}", reflect.TypeFor[sarif.Report]().PkgPath())
	source, readErr := os.ReadFile(filepath.Join(strings.TrimSpace(dir), "schema.go"))
	parts := strings.Split(string(source), "`")
	if listErr != nil || readErr != nil || len(parts) != 3 {
		t.Fatalf("schema.go must have one raw string: %v, %v", listErr, readErr)
	}
	return gojsonschema.NewStringLoader(parts[1])
}

func TestEncodeSARIF_MeetsSchema(t *testing.T) {
	root := filepath.Join(t.TempDir(), "my café")
	inProject := result.Frame{File: "a b#.py", Path: filepath.Join(root, "src", "a b#.py"), Line: 3, Function: "parse"}
	installed := result.Frame{File: "dep.py", Path: filepath.Join(root, ".venv", "site-packages", "dep.py"), Line: 9}
	subject := Subject{Title: "a_test.py::test_a", FormatReplayCommand: func(result.Case) string { return "chef replay" }}
	run := Run{Root: root, Version: "(devel)", Outcomes: []Outcome{
		NewOutcome(subject, &result.Result{
			File: "a_test.py", Status: result.Failed,
			Findings: []result.Finding{
				{Kind: result.KindMemory, Type: "memory", Rank: 200, Fingerprint: "b"},
				{Type: "KeyError", Message: "{0} [a](1) \x1b\xff", Stack: []result.Frame{inProject, installed}, Rank: 1, Fingerprint: "a"},
			},
			Accepted: []result.Finding{{Type: "KeyError", Stack: []result.Frame{{File: "<frozen os>"}}, Rank: 201, Fingerprint: "c", Reason: "known"}},
		}),
		NewOutcome(subject, &result.Result{Status: result.Errored, Error: "no module"}),
	}}
	schema := loadSARIFSchema(t)
	decode := func(r Run) *sarif.Run {
		data, err := EncodeSARIF(r)
		var log sarif.Report
		validation, validationErr := gojsonschema.Validate(schema, gojsonschema.NewBytesLoader(data))
		if err := errors.Join(err, validationErr, json.Unmarshal(data, &log)); err != nil {
			t.Fatal(err)
		}
		if !validation.Valid() || !IsSARIF(string(data)) {
			t.Fatalf("%v in\n%s", validation.Errors(), data)
		}
		return log.Runs[0]
	}
	decode(Run{Root: root})
	decoded := decode(run)
	if len(decoded.Results) != 3 || *decoded.Invocations[0].ExecutionSuccessful {
		t.Fatalf("got %d results, or a successful run", len(decoded.Results))
	}
	first, accepted := decoded.Results[0], decoded.Results[2]
	if uri := *first.Locations[0].PhysicalLocation.ArtifactLocation.URI; uri != "src/a%20b%23.py" {
		t.Errorf("got the location %s", uri)
	}
	if message := *first.Message.Text; !strings.HasPrefix(message, `KeyError: {{0}} \[a\](1) \\x1b`) {
		t.Errorf("got the message %s", message)
	}
	if len(first.Suppressions) != 0 || *accepted.Suppressions[0].Justification != "known" {
		t.Errorf("got the suppressions %v and %v", first.Suppressions, accepted.Suppressions)
	}
}
