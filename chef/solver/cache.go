package solver

import (
	"encoding/binary"

	"github.com/chef-symex/chef/chef/input"
)

// cacheEntry is the cached result for a partition.
type cacheEntry struct {
	result Result
	values []uint64 // of the partition's variables, if Sat
	gates  int      // Limit.Gates of the query
}

// getCacheKey encodes the constraints and domains of p. The constraints determine the variables, and so the number of
// domains.
func (s *Solver) getCacheKey(p partition) string {
	key := binary.AppendUvarint(nil, uint64(len(p.constraints)))
	for _, constraint := range p.constraints {
		key = binary.AppendUvarint(key, uint64(constraint))
	}
	for _, v := range p.variables {
		key = binary.AppendUvarint(key, uint64(s.getDomainSet(v)))
	}
	return string(key)
}

func (s *Solver) storeInCache(key string, p partition, model input.Input, result Result, limit Limit) {
	entry := cacheEntry{result: result, gates: limit.Gates}
	if result == Sat {
		entry.values = s.getValues(model, p.variables)
	}
	s.cache[key] = entry
	s.cacheBytes += 96 + len(key) + 8*cap(entry.values)
}
