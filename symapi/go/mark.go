package chef

import (
	"math"
	"unsafe"
)

// Mark lets an integer hold any value, under `chef run`. A finding shows it under the name.
func Mark[I ~int | ~int8 | ~int16 | ~int32 | ~int64 | ~uint | ~uint8 | ~uint16 | ~uint32 | ~uint64](name string, value *I) {
	low, high := int64(math.MinInt64), int64(math.MaxInt64)
	if spare := 64 - 8*unsafe.Sizeof(*value); ^I(0) < 0 {
		low, high = low>>spare, high>>spare
	} else if spare > 0 {
		low, high = 0, high>>(spare-1)
	}
	label(name)
	*value = I(Integer(low, high))
}

// MarkBytes lets each byte of a slice hold any value.
func MarkBytes(name string, bytes []byte) {
	label(name)
	copy(bytes, Sequence[byte](len(bytes), len(bytes), []Range{{0, math.MaxUint8}}))
}

// Assert panics with the message unless the condition holds.
func Assert(condition bool, message string) {
	if !condition {
		panic("assertion failed: " + message)
	}
}
