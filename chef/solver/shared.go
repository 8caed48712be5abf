package solver

import (
	"bytes"
	"encoding/binary"
	"slices"
	"sync"

	"github.com/chef-symex/chef/chef/expr"
	"github.com/chef-symex/chef/chef/input"
)

// SharedCache holds results of the SAT solver, for solvers with different pools. The zero value is empty.
type SharedCache struct {
	mu      sync.RWMutex
	results map[expr.Digest][]uint64 // the values of the variables, in the input's order; nil for Unsat
}

const maxSharedEntries = 1 << 17

func (c *SharedCache) get(key expr.Digest) (values []uint64, ok bool) {
	c.mu.RLock()
	defer c.mu.RUnlock()
	values, ok = c.results[key]
	return values, ok
}

func (c *SharedCache) put(key expr.Digest, values []uint64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.results == nil || len(c.results) >= maxSharedEntries {
		c.results = map[expr.Digest][]uint64{}
	}
	c.results[key] = values
}

// getSharedKey returns a key for p that does not depend on the pool, and its variables in input order.
func (s *Solver) getSharedKey(p partition) (expr.Digest, []expr.ID) {
	digests := s.pool.ComputeDigests(p.constraints)
	slices.SortFunc(digests, func(a, b expr.Digest) int { return bytes.Compare(a[:], b[:]) })
	text := binary.AppendUvarint(nil, uint64(len(digests)))
	for _, d := range digests {
		text = append(text, d[:]...)
	}
	variables := slices.SortedFunc(slices.Values(p.variables), func(a, b expr.ID) int {
		return s.pool.Node(a).Index() - s.pool.Node(b).Index()
	})
	for _, v := range variables {
		text = input.AppendRanges(text, s.GetDomain(v))
	}
	return expr.HashBytes(text), variables
}

// blastCached calls blast, unless the shared cache has a result for p.
func (s *Solver) blastCached(p partition, model input.Input, limit Limit) Result {
	key, variables := s.getSharedKey(p)
	if values, ok := s.SharedCache.get(key); ok {
		s.Stats.CacheHits++
		if values == nil {
			return Unsat
		}
		s.assign(model, variables, values)
		return Sat
	}
	s.Stats.Blasted++
	result := s.blast(p, model, limit)
	switch result {
	case Sat:
		s.SharedCache.put(key, s.getValues(model, variables))
	case Unsat:
		s.SharedCache.put(key, nil)
	}
	return result
}
