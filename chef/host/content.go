package host

import "slices"

const chunkSize = 4096

// content is the bytes of a file or a stream. It is copy-on-write, one chunk at a time.
type content struct {
	size   int64
	chunks []chunk
	owner  *generation
}

// chunk may be short, or missing from the end of the list: the rest reads as zero.
type chunk struct {
	Data
	owner *generation
}

// newSharedContent wraps b, which it never modifies.
func newSharedContent(b []byte) content {
	c := content{size: int64(len(b))}
	for part := range slices.Chunk(b, chunkSize) {
		c.chunks = append(c.chunks, chunk{Bytes: part})
	}
	return c
}

// read returns a copy of up to n bytes.
func (c *content) read(offset, n int64) Data {
	n = max(0, min(n, c.size-offset))
	out := Data{Bytes: make([]byte, n)}
	for done := int64(0); done < n; {
		index, chunkOffset := (offset+done)/chunkSize, (offset+done)%chunkSize
		if index >= int64(len(c.chunks)) {
			break
		}
		out.overwrite(int(done), c.chunks[index].sliceClamped(chunkOffset, n-done))
		done += chunkSize - chunkOffset
	}
	return out
}

func (c *content) write(owner *generation, offset int64, d Data) {
	c.ensureOwned(owner)
	for done := 0; done < len(d.Bytes); {
		index, chunkOffset := int(offset/chunkSize), int(offset%chunkSize)
		if missing := index + 1 - len(c.chunks); missing > 0 {
			c.chunks = append(c.chunks, make([]chunk, missing)...)
		}
		n := min(len(d.Bytes)-done, chunkSize-chunkOffset)
		c.chunks[index].write(owner, chunkOffset, d.slice(done, done+n))
		done, offset = done+n, offset+int64(n)
		c.size = max(c.size, offset)
	}
}

func (c *content) truncate(owner *generation, size int64) {
	c.ensureOwned(owner)
	if last := size / chunkSize; last < int64(len(c.chunks)) {
		c.chunks = slices.Delete(c.chunks, int(last)+1, len(c.chunks))
		c.chunks[last].Data = c.chunks[last].sliceClamped(0, size%chunkSize)
	}
	c.size = size
}

func (c *content) ensureOwned(owner *generation) {
	if c.owner != owner {
		c.chunks, c.owner = slices.Clone(c.chunks), owner
	}
}

func (c *chunk) write(owner *generation, offset int, d Data) {
	if c.owner != owner {
		*c = chunk{Data{slices.Clone(c.Bytes), slices.Clone(c.Symbols)}, owner}
	}
	if missing := offset + len(d.Bytes) - len(c.Bytes); missing > 0 {
		c.Bytes = append(c.Bytes, make([]byte, missing)...)
		if c.Symbols != nil {
			c.Symbols = append(c.Symbols, make([]uint32, missing)...)
		}
	}
	c.overwrite(offset, d)
}
