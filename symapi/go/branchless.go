package chef

import "unsafe"

// Bit returns 1 for true and 0 for false. Conditions joined with & and | on their bits cost one branch, where
// && and || cost one each.
func Bit(condition bool) int { return int(*(*uint8)(unsafe.Pointer(&condition))) }

// True is the inverse of Bit.
func True(bit int) bool { return bit != 0 }

// Choose returns yes if the bit is 1 and no if it is 0, with no branch.
func Choose(bit, yes, no int) int { return no ^ (no^yes)&-bit }

// Between returns 1 if value is from low to high, and else 0, with no branch.
func Between(value, low, high int) int { return Bit(low <= value) & Bit(value <= high) }
