package native

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestPageStore_RestoresSnapshotsAndStoresEachPageOnce(t *testing.T) {
	const pageCount, snapshotCount = 16, 5
	store, err := NewPageStore(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	defer store.Close() //nolint:errcheck // nothing reads it again
	memory := make([]byte, pageCount*spillPageBytes)
	_, _ = rand.NewChaCha8([32]byte{}).Read(memory)
	expected := map[*Snapshot][]byte{}
	for i := range snapshotCount {
		memory[i*spillPageBytes]++
		expected[&Snapshot{memory: slices.Clone(memory), size: len(memory)}] = slices.Clone(memory)
	}
	for range 2 {
		for snapshot := range expected {
			if err := store.Spill(snapshot); err != nil || snapshot.memory != nil {
				t.Fatalf("Spill gave %v, and kept %d bytes", err, len(snapshot.memory))
			}
		}
		for snapshot, memory := range expected {
			if !bytes.Equal(snapshot.GetMemory(), memory) {
				t.Error("a snapshot has changed")
			}
		}
	}
	if info, err := store.file.Stat(); err != nil || info.Size() != (pageCount+snapshotCount-1)*spillPageBytes {
		t.Errorf("the file is %+v (%v)", info, err)
	}
}
