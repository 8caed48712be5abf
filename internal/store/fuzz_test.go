package store

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/chef-symex/chef/chef/input"
)

// FuzzRecord checks that a file is either rejected with its name, or round-trips.
func FuzzRecord(f *testing.F) {
	record := Record{header, []Entry{
		{Args: []string{"'é'", "1"}, Bounds: "0a1b2c3d", Draws: Draws{1, 0, 0}},
		{Args: []string{"''"}, Finding: &Failure{Kind: "error", Type: "KeyError", File: "a.py"}},
		{Args: []string{"1"}, EarlierCalls: [][]string{{"2"}, {"3"}}, EarlierDraws: []Draws{nil, {3}}, HashSeed: new(uint32(7))},
	}}
	f.Add(record.encode())
	f.Add(append(record.encode(), "<<<<<<< HEAD\n"...))
	f.Add(bytes.Repeat(record.encode(), 2))
	f.Add(slices.Concat([]byte("\ufeff"), bytes.ReplaceAll(record.encode(), []byte("\n"), []byte("\r\n"))))
	path := filepath.Join(f.TempDir(), header.getFileStem()+recordExtension)
	f.Fuzz(func(t *testing.T, content []byte) {
		requireNoError(t, os.WriteFile(path, content, 0o666))
		first, err := readRecord(path)
		if err != nil {
			if !strings.Contains(err.Error(), path) {
				t.Errorf("the error does not name the file: %v", err)
			}
			return
		}
		requireNoError(t, os.WriteFile(path, first.encode(), 0o666))
		second, err := readRecord(path)
		requireNoError(t, err)
		if !bytes.Equal(first.encode(), second.encode()) {
			t.Errorf("saved %s, read %s", first.encode(), second.encode())
		}
	})
}

func FuzzDraws(f *testing.F) {
	f.Add("3 0*12 18446744073709551615")
	f.Add("1*65536 2")
	f.Fuzz(func(t *testing.T, text string) {
		var first, second Draws
		if first.UnmarshalText([]byte(text)) != nil {
			return
		}
		encoded, err := first.MarshalText()
		requireNoError(t, err)
		requireNoError(t, second.UnmarshalText(encoded))
		if !slices.Equal(first, second) || len(first) > input.MaxDraws {
			t.Errorf("%d draws decoded as %d, from %q", len(first), len(second), encoded)
		}
	})
}
