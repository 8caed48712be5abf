package vm

import (
	"unsafe"

	"github.com/chef-symex/chef/chef/guest"
	"github.com/chef-symex/chef/chef/vm/internal/form"
)

//go:generate go run ./internal/gen

// instr is one instruction of the register code. d, a and b are slots of the current frame.
// A call keeps the number of its arguments in d, and a return that of its results. A jump keeps its distance in bytes,
// from the next instruction, in the upper half of imm.
type instr struct {
	op      uint16
	d, a, b uint16
	imm     uint64
}

const instrBytes = 16

const (
	opMove         uint16 = iota // d = a
	opConst                      // d = imm
	opSelect                     // d = a if slot imm, else b
	opGlobalGet                  // d = global imm
	opGlobalSet                  // global imm = a
	opJump                       //
	opSwitch                     // take jump number min(a, imm) of those that follow
	opCall                       // call function imm, with its frame at a
	opCallIndirect               // call entry b of table imm>>32, of signature uint32(imm), with its frame at a
	opReturn                     // slot 0 = a, and go back to the link in b
	opLog                        // log_hlpc(a, b), or with zeros there the event imm
	opIsSymbolic                 // d = is_symbolic_value(a)
	opConcretize                 // d = concretize(a)
	opJoin                       // a join point, or if a is set, a log_hlpc follows

	// The dispatch loop leaves these to step. Their operands start at a, where the result goes.
	opHalt
	opUnreachable
	opBoxedConst // d = imm, which looks like a symbolic value
	opHost       // call the host's function imm
	opTry        // push a handler that resumes three instructions later
	opEndTry
	opUseMemory // switch to memory imm
	opStorage   // the WebAssembly instruction b, with the indices in imm

	opAccess  // the first of form.Accesses: d = [a], or [a] = b; see getEffectiveAddress
	opNumeric = opAccess + 16
)

// numericOps is the inverse of form.Forms.
var numericOps = func() map[form.Form]uint16 {
	ops := map[form.Form]uint16{}
	for i, f := range form.Forms {
		ops[f] = opNumeric + uint16(i)
	}
	return ops
}()

// getNumericForm returns the form of a numeric instruction.
func (in *instr) getNumericForm() (form.Form, bool) {
	if in.op < opNumeric {
		return form.Form{}, false
	}
	return form.Forms[in.op-opNumeric], true
}

// getJumpTarget returns the destination of the jump at pc.
func (in *instr) getJumpTarget(pc int) int { return pc + 1 + int(int64(in.imm)>>32)/instrBytes }

// getEffectiveAddress adds the upper half of imm with wrap-around, as i32.add would, and then the offset in the lower
// half.
func getEffectiveAddress(base, imm uint64) uint64 {
	return uint64(uint32(base)+uint32(imm>>32)) + uint64(uint32(imm))
}

func packEvent(pc, opcode uint64) uint64 { return guest.PackEvent(pc, uint32(opcode)) }

// getSlot and getElement skip bounds checks: the compiler generated every index, and a call checks that its
// frame fits.
//
//go:nocheckptr
func getSlot(frame unsafe.Pointer, index uint16) *uint64 {
	return (*uint64)(unsafe.Add(frame, uintptr(index)*8))
}

//go:nocheckptr
func getElement[T any](s []T, index uint64) *T {
	return (*T)(unsafe.Add(unsafe.Pointer(unsafe.SliceData(s)), uintptr(index)*unsafe.Sizeof(*new(T))))
}
