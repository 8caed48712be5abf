package native

import (
	"slices"
	"sync"

	"github.com/chef-symex/chef/chef/host"
	"github.com/chef-symex/chef/chef/wasm"
)

// Snapshot is the state of a guest between two calls. It is immutable, and goroutines may share it.
type Snapshot struct {
	// Globals holds the bits of each global of the original module, zero-extended; a reference is zero.
	Globals []uint64
	Host    *host.State
	// TraceBuffer is the address of the guest's trace buffer, or zero if it has none.
	TraceBuffer uint32

	size int
	lock sync.Mutex
	// memory is nil while the snapshot is spilled. After the first spill, pages holds the indices of its pages in store.
	memory []byte
	store  *PageStore
	pages  []uint32
	file   snapshotFile
}

// Snapshot copies the guest's state.
func (i *Instance) Snapshot() *Snapshot {
	s := &Snapshot{
		memory:      slices.Clone(i.memory.bytes),
		size:        len(i.memory.bytes),
		Globals:     make([]uint64, len(i.globals)),
		Host:        i.Host.Clone(),
		TraceBuffer: i.traceBuffer,
	}
	for index, g := range i.globals {
		if g.global != nil {
			s.Globals[index] = g.getBits()
		}
	}
	if !i.interrupted {
		i.base = s
	}
	return s
}

// GetSize returns the size of the memory, in bytes.
func (s *Snapshot) GetSize() int { return s.size }

// GetMemory returns the guest's memory.
func (s *Snapshot) GetMemory() []byte {
	s.lock.Lock()
	defer s.lock.Unlock()
	return s.loadMemory()
}

// WithHost returns a snapshot with the same memory and globals, and another state of the host.
func (s *Snapshot) WithHost(state *host.State) *Snapshot {
	return &Snapshot{memory: s.GetMemory(), size: s.size, Globals: s.Globals, Host: state, TraceBuffer: s.TraceBuffer}
}

// GetBase returns the snapshot that the instance has last restored or taken.
func (i *Instance) GetBase() *Snapshot { return i.base }

// Restore puts the guest in the state of a snapshot of the same Program.
// It is quickest for the snapshot that it restored last.
func (i *Instance) Restore(s *Snapshot) {
	before := i.memory.bytes
	i.memory.restore(s)
	if len(before) != s.GetSize() {
		i.machine.adoptMemory()
	}
	for index, g := range i.globals {
		if g.Mutable {
			g.Set(s.Globals[index])
		}
	}
	i.Host, i.traceBuffer, i.base, i.interrupted = s.Host.Clone(), s.TraceBuffer, s, false
}

// getBits returns the value of g, zero-extended: a 32-bit global does not write the upper half of its word.
func (g typedGlobal) getBits() uint64 {
	if g.Type == wasm.I32 || g.Type == wasm.F32 {
		return uint64(uint32(g.Get()))
	}
	return g.Get()
}
