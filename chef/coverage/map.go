package coverage

import (
	"sync"
	"sync/atomic"

	"github.com/chef-symex/chef/hltree"
)

// Map is the control-flow graph that a search has covered. Goroutines may share it. The zero value is empty.
type Map struct {
	lock  sync.RWMutex
	graph hltree.Graph
	// distances is nil after the graph has grown.
	distances atomic.Pointer[map[hltree.PC]int]
}

// Add records edges, and reports whether any is new.
func (m *Map) Add(edges []hltree.Edge) (isNew bool) {
	if len(edges) == 0 || m.hasAll(edges) {
		return false
	}
	m.lock.Lock()
	defer m.lock.Unlock()
	m.distances.Store(nil)
	return m.graph.Add(edges) > 0
}

func (m *Map) hasAll(edges []hltree.Edge) bool {
	m.lock.RLock()
	defer m.lock.RUnlock()
	return m.graph.HasAll(edges)
}

// ListEdges returns the covered edges.
func (m *Map) ListEdges() []hltree.Edge {
	m.lock.RLock()
	defer m.lock.RUnlock()
	return m.graph.ListEdges()
}

// Count returns the numbers of covered edges and instructions.
func (m *Map) Count() (edges, instructions int) {
	m.lock.RLock()
	defer m.lock.RUnlock()
	return m.graph.CountEdges(), m.graph.CountInstructions()
}

// ListInstructions returns the covered instructions.
func (m *Map) ListInstructions() []hltree.PC {
	m.lock.RLock()
	defer m.lock.RUnlock()
	return m.graph.ListInstructions()
}

// GetDistances returns [hltree.Graph.Distances], which the caller must not change.
func (m *Map) GetDistances() map[hltree.PC]int {
	if distances := m.distances.Load(); distances != nil {
		return *distances
	}
	m.lock.RLock()
	defer m.lock.RUnlock()
	distances := m.graph.ComputeDistances()
	m.distances.Store(&distances)
	return distances
}
