package cluster

import (
	"log/slog"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/chef-symex/chef/chef/input"
	"github.com/chef-symex/chef/chef/result"
	"github.com/chef-symex/chef/chef/search"
)

func openTestStore(t *testing.T) (_ *Store, dir string) {
	dir = t.TempDir()
	store, err := OpenStore(t.Context(), dir, slog.New(slog.DiscardHandler))
	requireNoError(t, err)
	return store, dir
}

func TestStore_KeepsEveryFieldAndDetectsCorruption(t *testing.T) {
	store, dir := openTestStore(t)
	expected := search.Record{Failures: []result.Finding{{
		Message: "\xff", Variant: "loop", Stack: []result.Frame{{Path: "/a.py"}},
		Case: result.Case{Args: []string{}, HashSeed: new(uint32), Input: input.Input{}, EarlierInputs: []input.Input{nil, {1 << 63}}},
	}}}
	ref, err := store.put(t.Context(), &expected)
	requireNoError(t, err)
	if actual, err := get[search.Record](t.Context(), store, ref); err != nil || !reflect.DeepEqual(actual, expected) {
		t.Errorf("got %#v and the error %v, expected %#v", actual.Failures, err, expected.Failures)
	}
	other, _, err := encodeValue(&search.Record{HasPassed: true})
	requireNoError(t, err)
	requireNoError(t, os.WriteFile(filepath.Join(dir, string(ref)), other, 0o600))
	if _, err := get[search.Record](t.Context(), store, ref); err == nil || !strings.Contains(err.Error(), "corrupt") {
		t.Errorf("got the error %v for a replaced object", err)
	}
}

func TestLogReader_CountsEachRecordOnceAcrossMerges(t *testing.T) {
	store, _ := openTestStore(t)
	var refs []Ref
	for i := range 4 {
		ref, err := store.put(t.Context(), &search.Record{Paths: []uint64{9, uint64(i)}, LowLevelPaths: 1 << i})
		requireNoError(t, err)
		refs = append(refs, ref)
	}
	out, err := (&sliceRunner{store: store}).writeSlice(t.Context(), sliceInput{Log: recordLog{Refs: refs}, MergeCount: 2}, search.SliceResult{Record: &search.Record{}})
	requireNoError(t, err)
	for readCount := range len(refs) + 1 {
		var reader logReader
		requireNoError(t, reader.update(t.Context(), store, recordLog{Refs: refs[:readCount]}))
		requireNoError(t, reader.update(t.Context(), store, recordLog{Base: out.Base, BaseCount: 2, Refs: refs[2:]}))
		if progress := reader.GetProgress(); progress.HLPaths != 5 || progress.LLPaths != 0b1111 {
			t.Errorf("after %d records before the merge, got %+v", readCount, progress)
		}
	}
}

func TestRunSlice_RefusesOtherVersion(t *testing.T) {
	out, err := (&sliceRunner{version: "v1.0.0"}).runSlice(t.Context(), sliceInput{Config: campaignConfig{Version: "v1.1.0"}})
	if err != nil || out.Failure == nil || !strings.Contains(out.Failure.Message, "version v1.0.0 of Chef, and the client has v1.1.0") {
		t.Errorf("got %+v and the error %v", out, err)
	}
}
