/* The instructions of Lua 5.1, 5.4 and 5.5 in one form, for the analyses in roles.c, order.c and loops.c. */
#ifndef PUC_BYTECODE_H
#define PUC_BYTECODE_H

#include "internals.h"

enum { NONE = -1 };

typedef enum {
  OTHER,         /* a side effect that has no kind of its own */
  NO_EFFECT,     /* also a jump */
  CONSTANT,      /* result = a constant */
  MOVE,          /* result = first */
  COMPUTE,       /* result = a function of the registers that it reads */
  ADD,           /* result = first + second, or first + constant */
  NOT,           /* result = not first */
  LENGTH,        /* result = #first */
  GET_UPVALUE,   /* result = the upvalue `name` */
  SET_UPVALUE,   /* an upvalue = first */
  GET_FIELD,     /* result = the field `name` of first, or of a table that is in no register */
  GET_INDEX,     /* result = first[second], or first[a constant] */
  SET_INDEX,     /* first[second] = third, or a constant */
  TEST,          /* branches on the truth of first, and may copy it to result */
  TEST_NIL,      /* branches on first == nil */
  COMPARE,       /* any other branch on values */
  CALL,          /* calls range_start with the rest of the range */
  RETURN,
  NUMERIC_FOR,
  ITERATE,       /* calls the iterator of a generic for; `alternative` is the start of its body */
  CLOSURE,       /* may capture any register */
} OperationKind;

typedef struct {
  OperationKind kind;
  int size;                 /* in instructions */
  int next, alternative;    /* the indexes of its successors, or NONE */
  int result, result_count; /* the registers that it writes */
  int first, second, third; /* registers that it reads, or NONE */
  int range_start, range_end; /* more that it reads, end excluded */
  int adds_one;
  TString *name;
} Operation;

Operation puc_decode(const Proto *p, int index);
int puc_find_writer(const Proto *p, int index, int target);
int puc_is_only_tested(const Proto *p, int index, int target, int allows_tests);

static inline int reads_register(const Operation *op, int target) {
  return op->first == target || op->second == target || op->third == target ||
         (target >= op->range_start && target < op->range_end);
}

static inline int writes_register(const Operation *op, int target) {
  return target >= op->result && target < op->result + op->result_count;
}

#endif
