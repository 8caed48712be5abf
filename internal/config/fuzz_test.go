package config

import (
	"math"
	"os"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"github.com/chef-symex/chef/internal/project"
)

// applyFile returns the settings of a project whose only file has this name and content.
func applyFile(t *testing.T, name, content string) (Settings, error) {
	dir := t.TempDir()
	t.Chdir(dir)
	if err := os.WriteFile(name, []byte(content), 0o666); err != nil {
		t.Fatal(err)
	}
	s, cmd := Settings{Project: project.Find(dir)}, new(cobra.Command)
	s.AddLoadFlags(cmd)
	s.AddResultFlags(cmd)
	s.AddSearchFlags(cmd)
	s.flags = cmd.Flags()
	err := s.applyLayers()
	if err != nil && !strings.HasPrefix(err.Error(), name) {
		t.Errorf("the error does not name %s: %v", name, err)
	}
	s.flags, s.Project = nil, nil
	return s, err
}

// FuzzSettings checks that each file is accepted or else rejected with its name, and that keys mean the same in both.
func FuzzSettings(f *testing.F) {
	f.Add("time = '10s'\njobs = 2\nmax-memory = '1GiB'\npath = ['a', 'b']\nfail-fast = true\nstub = 'c'\n")
	f.Add("[time]\nseed = 1e3\n")
	f.Add("jobs = 2\r\njobs = 3")
	f.Add("tool = {chef = 1}")
	// A header would end [tool.chef], a byte-order mark is valid only at the start, and the keys are not case-sensitive.
	isNotComparable := regexp.MustCompile(`(?m)^\s*\[|[^\x00-\x7f]|[A-Z][^=\n]*=`)
	f.Fuzz(func(t *testing.T, content string) {
		_, _ = applyFile(t, project.PyprojectFile, content)
		expected, expectedErr := applyFile(t, project.SettingsFile, content)
		actual, err := applyFile(t, project.PyprojectFile, "[tool.chef]\n"+content)
		if !isNotComparable.MatchString(content) && ((err == nil) != (expectedErr == nil) || !reflect.DeepEqual(actual, expected)) {
			t.Errorf("pyproject.toml gave %+v, %v; chef.toml gave %+v, %v", actual, err, expected, expectedErr)
		}
	})
}

// FuzzSize checks that a size round-trips through its text, which has four digits.
func FuzzSize(f *testing.F) {
	for _, seed := range []string{"512MiB", "1.5 g", "1e30", "NaN", "-1"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		var size, parsed byteSize
		if size.Set(text) != nil {
			return
		}
		if err := parsed.Set(size.String()); err != nil || math.Abs(float64(parsed)/float64(size)-1) > 1e-3 {
			t.Errorf("%d is formatted as %s, which parses as %d: %v", size, &size, parsed, err)
		}
	})
}
