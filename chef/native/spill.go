package native

import (
	"errors"
	"fmt"
	"hash/maphash"
	"os"
	"slices"
)

const spillPageBytes = 4096

// PageStore keeps the memories of idle snapshots in a temporary file. The snapshots of one interpreter have most pages
// in common, so it stores each page once. It is not safe for concurrent use.
type PageStore struct {
	file *os.File
	// indexes maps the hash of a page to its index in the file.
	indexes map[[2]uint64]uint32
	// seeds are random, so no guest can make two pages have one hash.
	seeds [2]maphash.Seed
}

// NewPageStore creates the file in a directory.
func NewPageStore(directory string) (*PageStore, error) {
	file, err := os.CreateTemp(directory, "snapshots")
	if err != nil {
		return nil, err
	}
	_ = os.Remove(file.Name()) // so that a killed process leaves nothing; on Windows, only Close can
	return &PageStore{file, map[[2]uint64]uint32{}, [2]maphash.Seed{maphash.MakeSeed(), maphash.MakeSeed()}}, nil
}

// Close deletes the file. A snapshot that is spilled cannot be used afterwards.
func (p *PageStore) Close() error {
	defer os.Remove(p.file.Name()) //nolint:errcheck // see NewPageStore
	return p.file.Close()
}

// Spill frees a snapshot's memory until its next use. No instance or executor may be using it.
func (p *PageStore) Spill(s *Snapshot) error {
	s.lock.Lock()
	defer s.lock.Unlock()
	if s.store != p {
		var pages []uint32
		for page := range slices.Chunk(s.loadMemory(), spillPageBytes) {
			index, err := p.addPage(page)
			if err != nil {
				return fmt.Errorf("cannot write a snapshot to the cache: %w", err)
			}
			pages = append(pages, index)
		}
		s.store, s.pages = p, pages
	}
	s.memory = nil
	s.file.close()
	return nil
}

func (p *PageStore) addPage(page []byte) (index uint32, err error) {
	hash := [2]uint64{maphash.Bytes(p.seeds[0], page), maphash.Bytes(p.seeds[1], page)}
	index, isStored := p.indexes[hash]
	if isStored {
		return index, nil
	}
	index = uint32(len(p.indexes))
	if _, err := p.file.WriteAt(page, int64(index)*spillPageBytes); err != nil {
		return 0, err
	}
	p.indexes[hash] = index
	return index, nil
}

// loadMemory reads a spilled memory back from the store. The caller must hold s.lock.
func (s *Snapshot) loadMemory() []byte {
	if s.memory != nil || s.store == nil {
		return s.memory
	}
	memory := make([]byte, s.size)
	for i, index := range s.pages {
		if _, err := s.store.file.ReadAt(memory[i*spillPageBytes:][:spillPageBytes], int64(index)*spillPageBytes); err != nil {
			panic(errors.Join(errors.New("cannot read a snapshot back from the cache"), err))
		}
	}
	s.memory = memory
	return memory
}
