package wasm

import (
	"encoding/binary"
	"errors"
	"fmt"
	"unicode/utf8"
)

var (
	errTruncated = errors.New("unexpected end")
	errInteger   = errors.New("an integer is too long or too large")
)

// UnsupportedError names a feature beyond WebAssembly 2.0 without SIMD.
type UnsupportedError struct{ Feature string }

func (e *UnsupportedError) Error() string {
	return "it uses " + e.Feature + ", which Chef does not support"
}

// cursor reads the primitives of the format. After its first error it is at the end, and reads zeros.
type cursor struct {
	data []byte
	pos  int
	err  error
}

func (c *cursor) fail(err error) {
	if c.err == nil {
		c.err = err
	}
	c.pos = len(c.data)
}

func (c *cursor) failf(format string, args ...any) { c.fail(fmt.Errorf(format, args...)) }

func (c *cursor) failUnsupported(feature string) { c.fail(&UnsupportedError{feature}) }

func (c *cursor) hasMore() bool { return c.pos < len(c.data) }

func (c *cursor) readByte() byte {
	if c.pos >= len(c.data) {
		c.fail(errTruncated)
		return 0
	}
	c.pos++
	return c.data[c.pos-1]
}

func (c *cursor) readBytes(n uint32) []byte {
	if uint64(n) > uint64(len(c.data)-c.pos) {
		c.fail(errTruncated)
		return nil
	}
	start := c.pos
	c.pos += int(n)
	return c.data[start:c.pos:c.pos]
}

func (c *cursor) readSized() []byte { return c.readBytes(c.readU32()) }

func (c *cursor) readName() string {
	b := c.readSized()
	if !utf8.Valid(b) {
		c.failf("a name is not UTF-8")
	}
	return string(b)
}

func (c *cursor) readFixed(size uint32) uint64 {
	var word [8]byte
	copy(word[:], c.readBytes(size))
	return binary.LittleEndian.Uint64(word[:])
}

func (c *cursor) readU32() uint32 {
	var v uint32
	for shift := 0; ; shift += 7 {
		b := c.readByte()
		if shift == 28 && b > 0x0f {
			c.fail(errInteger)
			return 0
		}
		v |= uint32(b&0x7f) << shift
		if b < 0x80 {
			return v
		}
	}
}

func (c *cursor) readSigned(bits int) int64 {
	var v int64
	for shift := 0; shift < bits; shift += 7 {
		b := c.readByte()
		if b >= 0x80 {
			v |= int64(b&0x7f) << shift
			continue
		}
		last := int64(int8(b<<1) >> 1)
		if left := bits - shift; left < 7 && last>>(left-1) != last>>7 {
			break
		}
		return v | last<<shift
	}
	c.fail(errInteger)
	return 0
}

// readCount reads the length of a vector. Each item takes a byte at least, which bounds what is allocated.
func (c *cursor) readCount() int {
	n := c.readU32()
	if uint64(n) > uint64(len(c.data)-c.pos) {
		c.fail(errTruncated)
		return 0
	}
	return int(n)
}

func readVector[T any](c *cursor, item func() T) []T {
	items := make([]T, c.readCount())
	for i := 0; i < len(items) && c.err == nil; i++ {
		items[i] = item()
	}
	return items
}

func (c *cursor) readValueType() ValueType {
	t := ValueType(c.readByte())
	switch {
	case t >= F64 && t <= I32, t == FuncRef, t == ExternRef:
	case t == 0x7b:
		c.failUnsupported("SIMD")
	case t == 0x69:
		c.failUnsupported("exception handling")
	case t >= 0x63 && t <= 0x74:
		c.failUnsupported("typed references or garbage collection")
	default:
		c.failf("unknown value type %#x", byte(t))
	}
	return t
}

func (c *cursor) readRefType() ValueType {
	t := c.readValueType()
	if t != FuncRef && t != ExternRef {
		c.failf("%#x is not a reference type", byte(t))
	}
	return t
}
