package input

import (
	"encoding/binary"
	"slices"
)

// Packed is an input that is waiting to be used, in about an eighth of the memory. It holds the number of values, and
// then those before the zeros that pad the input's end.
type Packed []byte

// Pack returns the packed form of an input, which is nil only if the input is.
func (in Input) Pack() Packed {
	if in == nil {
		return nil
	}
	packed := binary.AppendUvarint(nil, uint64(len(in)))
	for len(in) > 0 && in[len(in)-1] == 0 {
		in = in[:len(in)-1]
	}
	for _, value := range in {
		packed = binary.AppendUvarint(packed, value)
	}
	return slices.Clone(packed)
}

// CountValues returns the length of the input.
func (p Packed) CountValues() int {
	count, _ := binary.Uvarint(p)
	return int(count)
}

// Unpack is the inverse of [Input.Pack].
func (p Packed) Unpack() Input {
	count, offset := binary.Uvarint(p)
	in := make(Input, count)
	for i := 0; offset < len(p); i++ {
		value, size := binary.Uvarint(p[offset:])
		in[i], offset = value, offset+size
	}
	return in
}
