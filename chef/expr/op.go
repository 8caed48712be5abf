package expr

import (
	"math"
	"math/bits"
)

// Op is an operation on values. Those from SDiv to FCopySign exist only as arguments of Fold and Apply,
// which lowers them to the others.
type Op uint8

// The operations. A comparison gives 0 or 1. Shifts take their count modulo the width.
const (
	Const Op = iota
	Var
	Lookup // an entry of a constant table
	Ite    // if-then-else
	Guard  // Ite with zero as its else, which is never simplified: the VM forks when it loads one

	Add
	Sub
	Mul
	UDiv
	URem
	And
	Or
	Xor
	Shl
	LShr
	AShr
	Clz
	Ctz
	Popcnt
	Eq
	Ult

	SDiv
	SRem
	Rotl
	Rotr
	Slt
	SExt // extends the low b bits of a
	FEq
	FLt
	FLe
	FAbs
	FNeg
	FCopySign

	FAdd
	FSub
	FMul
	FDiv
	FMin
	FMax
	FSqrt
	FCeil
	FFloor
	FTrunc
	FNearest
	FResize   // from the other float width
	FFromInt  // from a signed integer of b bits
	FFromUint // from an unsigned integer
	FToInt    // to a signed integer of b bits, saturating
	FToUint   // to an unsigned integer of b bits, saturating
)

// IsFloat reports whether op is float arithmetic, which can be evaluated but not bit-blasted.
func (op Op) IsFloat() bool { return op >= FAdd }

// Fold defines the semantics of each operation at width w. The VM's dispatch loop is generated from these cases,
// so each is one return statement.
func Fold(op Op, w uint8, a, b uint64) uint64 {
	switch op {
	case Add:
		return (a + b) & Mask(w)
	case Sub:
		return (a - b) & Mask(w)
	case Mul:
		return (a * b) & Mask(w)
	case UDiv:
		return divide(w, a, b)
	case URem:
		return a - divide(w, a, b)*b
	case And:
		return a & b
	case Or:
		return a | b
	case Xor:
		return a ^ b
	case Shl:
		return a << (b & uint64(w-1)) & Mask(w)
	case LShr:
		return a >> (b & uint64(w-1))
	case AShr:
		return uint64(Signed(w, a)>>(b&uint64(w-1))) & Mask(w)
	case Clz:
		return uint64(int(w) - bits.Len64(a))
	case Ctz:
		return uint64(min(int(w), bits.TrailingZeros64(a)))
	case Popcnt:
		return uint64(bits.OnesCount64(a))
	case Eq:
		return Bit(a == b)
	case Ult:
		return Bit(a < b)
	case SDiv:
		return negateIf(w, a^b, divide(w, negateIf(w, a, a), negateIf(w, b, b)))
	case SRem:
		return negateIf(w, a, Fold(URem, w, negateIf(w, a, a), negateIf(w, b, b)))
	case Rotl:
		return (a<<(b&uint64(w-1)) | a>>(-b&uint64(w-1))) & Mask(w)
	case Rotr:
		return (a>>(b&uint64(w-1)) | a<<(-b&uint64(w-1))) & Mask(w)
	case Slt:
		return Bit(Signed(w, a) < Signed(w, b))
	case SExt:
		return uint64(Signed(uint8(b), a)) & Mask(w)
	case FEq:
		return Bit(Float(w, a) == Float(w, b))
	case FLt:
		return Bit(Float(w, a) < Float(w, b))
	case FLe:
		return Bit(Float(w, a) <= Float(w, b))
	case FAbs:
		return a &^ SignBit(w)
	case FNeg:
		return a ^ SignBit(w)
	case FCopySign:
		return a&^SignBit(w) | b&SignBit(w)
	// A double has over twice the precision of a single, so rounding these twice is exact.
	case FAdd:
		return FloatBits(w, Float(w, a)+Float(w, b))
	case FSub:
		return FloatBits(w, Float(w, a)-Float(w, b))
	case FMul:
		return FloatBits(w, Float(w, a)*Float(w, b))
	case FDiv:
		return FloatBits(w, Float(w, a)/Float(w, b))
	case FSqrt:
		return toCanonicalBits(w, math.Sqrt(Float(w, a)))
	case FMin:
		return toCanonicalBits(w, min(Float(w, a), Float(w, b)))
	case FMax:
		return toCanonicalBits(w, max(Float(w, a), Float(w, b)))
	case FCeil:
		return toCanonicalBits(w, math.Ceil(Float(w, a)))
	case FFloor:
		return toCanonicalBits(w, math.Floor(Float(w, a)))
	case FTrunc:
		return toCanonicalBits(w, math.Trunc(Float(w, a)))
	case FNearest:
		return toCanonicalBits(w, math.RoundToEven(Float(w, a)))
	case FResize:
		return FloatBits(w, Float(32+64-w, a))
	case FFromInt:
		return FromInt(w, Signed(uint8(b), a))
	case FFromUint:
		return fromUint(w, a)
	case FToInt:
		return toInt(uint8(b), Float(w, a))
	case FToUint:
		return toUint(uint8(b), Float(w, a))
	default:
		panic("expr: not a foldable operation")
	}
}

// Mask returns the largest value of w bits.
func Mask(w uint8) uint64 { return math.MaxUint64 >> ((64 - w) & 63) }

// SignBit returns the top bit of a value of w bits.
func SignBit(w uint8) uint64 { return 1 << ((w - 1) & 63) }

// Signed reads the low w bits of a as two's complement.
func Signed(w uint8, a uint64) int64 { return int64(a<<((64-w)&63)) >> ((64 - w) & 63) }

// Bit returns 1 for true and 0 for false.
func Bit(b bool) uint64 {
	if b {
		return 1
	}
	return 0
}

// Float reads a as a float of w bits.
func Float(w uint8, a uint64) float64 {
	if w == 32 {
		return float64(math.Float32frombits(uint32(a)))
	}
	return math.Float64frombits(a)
}

// FloatBits rounds f to a float of w bits.
func FloatBits(w uint8, f float64) uint64 {
	if w == 32 {
		return uint64(math.Float32bits(float32(f)))
	}
	return math.Float64bits(f)
}

// FromInt rounds n to a float of w bits.
func FromInt(w uint8, n int64) uint64 {
	if w == 32 {
		return uint64(math.Float32bits(float32(n)))
	}
	return math.Float64bits(float64(n))
}

func fromUint(w uint8, n uint64) uint64 {
	if w == 32 {
		return uint64(math.Float32bits(float32(n)))
	}
	return math.Float64bits(float64(n))
}

// toCanonicalBits is FloatBits with the canonical NaN, for results whose NaN Go does not specify.
func toCanonicalBits(w uint8, f float64) uint64 {
	if f != f {
		f = math.Float64frombits(0x7ff8 << 48)
	}
	return FloatBits(w, f)
}

// divide is total: as in SMT-LIB, a division by zero gives all ones.
func divide(w uint8, a, b uint64) uint64 {
	if b == 0 {
		return Mask(w)
	}
	return a / b
}

func negateIf(w uint8, sign, a uint64) uint64 {
	if sign&SignBit(w) != 0 {
		return -a & Mask(w)
	}
	return a
}

func toInt(w uint8, f float64) uint64 {
	switch limit := float64(SignBit(w)); {
	case f != f:
		return 0
	case f >= limit:
		return SignBit(w) - 1
	case f <= -limit:
		return SignBit(w)
	}
	return uint64(int64(f)) & Mask(w)
}

func toUint(w uint8, f float64) uint64 {
	switch {
	case f >= 2*float64(SignBit(w)):
		return Mask(w)
	case f > 0:
		return uint64(f)
	}
	return 0
}
