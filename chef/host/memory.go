package host

import "encoding/binary"

// Data is bytes that may depend on the input.
type Data struct {
	Bytes []byte
	// Symbols is nil if every byte is concrete. Otherwise it holds an opaque id for each byte, 0 for a concrete one.
	Symbols []uint32
}

func (d Data) slice(from, to int) Data {
	if d.Symbols == nil {
		return Data{Bytes: d.Bytes[from:to]}
	}
	return Data{d.Bytes[from:to], d.Symbols[from:to]}
}

// sliceClamped returns up to n bytes from offset.
func (d Data) sliceClamped(offset, n int64) Data {
	size := int64(len(d.Bytes))
	from := min(offset, size)
	return d.slice(int(from), int(min(from+n, size)))
}

// overwrite copies source over d, from offset on.
func (d *Data) overwrite(offset int, source Data) {
	copy(d.Bytes[offset:], source.Bytes)
	if source.Symbols != nil {
		if d.Symbols == nil {
			d.Symbols = make([]uint32, len(d.Bytes))
		}
		copy(d.Symbols[offset:], source.Symbols)
	} else if d.Symbols != nil {
		clear(d.Symbols[offset:][:len(source.Bytes)])
	}
}

// Memory is a guest's linear memory. Each method returns false if the range is out of bounds,
// and none may retain or modify its slice arguments.
type Memory interface {
	// Read concretizes, so it is only for data that the host branches on. The result is valid until the next write.
	Read(addr, n uint32) ([]byte, bool)
	// Write stores concrete bytes.
	Write(addr uint32, b []byte) bool
	// Load returns a copy that keeps the symbols.
	Load(addr, n uint32) (Data, bool)
	// Store is the inverse of Load.
	Store(addr uint32, d Data) bool
}

var le = binary.LittleEndian

func put(m Memory, addr uint64, b []byte) errno {
	if !m.Write(uint32(addr), b) {
		return errFault
	}
	return success
}

func put32(m Memory, addr uint64, v uint32) errno { return put(m, addr, le.AppendUint32(nil, v)) }

func put64(m Memory, addr uint64, words ...uint64) errno {
	b := make([]byte, 0, 8*len(words))
	for _, word := range words {
		b = le.AppendUint64(b, word)
	}
	return put(m, addr, b)
}
