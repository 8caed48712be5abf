package expr

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
)

// Digest is a hash of an expression that is the same in every pool.
type Digest [16]byte

// HashBytes hashes data.
func HashBytes(data []byte) Digest {
	sum := sha256.Sum256(data)
	return Digest(sum[:16])
}

// ComputeDigests returns the digest of each root.
func (p *Pool) ComputeDigests(roots []ID) []Digest {
	cache := map[ID]Digest{0: {}}
	var digest func(ID) Digest
	digest = func(id ID) Digest {
		if d, ok := cache[id]; ok {
			return d
		}
		n := &p.nodes[id]
		a, b, c := digest(n.A), digest(n.B), digest(n.C)
		// Apply orders these operands by their IDs, which differ between pools.
		if isCommutative(n.Op) && bytes.Compare(a[:], b[:]) > 0 {
			a, b = b, a
		}
		k := n.K
		switch n.Op {
		case Var:
			k = uint64(n.Index())
		case Lookup:
			k, b = 0, p.tables[n.K].getDigest()
		}
		data := append(make([]byte, 0, 64), byte(n.Op), n.Width)
		data = append(append(append(binary.LittleEndian.AppendUint64(data, k), a[:]...), b[:]...), c[:]...)
		cache[id] = HashBytes(data)
		return cache[id]
	}
	digests := make([]Digest, len(roots))
	for i, root := range roots {
		digests[i] = digest(root)
	}
	return digests
}

func isCommutative(op Op) bool { return op == Add || op == Mul || op == Eq || op >= And && op <= Xor }

func (t *Table) getDigest() Digest {
	if t.sum == (Digest{}) {
		t.sum = HashBytes(binary.AppendUvarint(append([]byte(t.data), byte(t.size)), uint64(t.stride)))
	}
	return t.sum
}
