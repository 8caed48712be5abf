//go:build wasip1

#include "textflag.h"

// The offset of stackguard0 in runtime.g, which the compiler's own stack checks use. With zero there, they all pass.
#define STACK_GUARD 16

TEXT ·callOnSpareStack(SB), NOSPLIT, $0-0
	MOVD STACK_GUARD(g), R0
	MOVD $0, STACK_GUARD(g)
	Get SP
	I64ExtendI32U
	Set R1
	I32Const $·spareStack+16384(SB)
	Set SP
	CALLNORESUME ·replyToWhere(SB)
	Get R1
	I32WrapI64
	Set SP
	MOVD R0, STACK_GUARD(g)
	RET
