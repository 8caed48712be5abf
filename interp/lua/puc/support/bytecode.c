/* Decoding of instructions, and the data flow of one register. */
#include "bytecode.h"

static void set_results(Operation *op, OperationKind kind, int result, int count) {
  op->kind = kind, op->result = result, op->result_count = count;
}

static void set_operation(Operation *op, OperationKind kind, int result, int first, int second) {
  set_results(op, kind, result, result != NONE);
  op->first = first, op->second = second;
}

/* A negative count is that of an open range, which puc_decode ends. */
static void set_range(Operation *op, int start, int count) {
  op->range_start = start, op->range_end = count < 0 ? NONE : start + count;
}

static void set_branch(Operation *op, OperationKind kind, int first, int second) {
  set_operation(op, kind, NONE, first, second);
  op->alternative = op->next + 1;
}

static void extend(Operation *op, int instruction_count) {
  op->size += instruction_count, op->next += instruction_count;
}

/* Sets a read of a table with a constant key. */
static void set_constant_read(Operation *op, int result, int table, const TValue *key) {
  set_operation(op, ttisstring(key) ? GET_FIELD : GET_INDEX, result, table, NONE);
  op->name = ttisstring(key) ? string_of(key) : NULL;
}

#ifdef PUC_54

#define get_upvalue_name(p, index) ((p)->upvalues[index].name)

#ifdef PUC_55
/* A generic loop keeps no copy of its control variable, and the key of a method is always a constant. */
enum { LOOP_STATE_SIZE = 3, HAS_METHOD_IN_REGISTER = 0 };
#else
enum { LOOP_STATE_SIZE = 4, HAS_METHOD_IN_REGISTER = 1 };
#endif

static void decode_version(const Proto *p, int index, Instruction i, int a, Operation *op) {
  int b = getarg(i, POS_B, SIZE_B), c = getarg(i, POS_C, SIZE_C), bx = getarg(i, POS_Bx, SIZE_Bx);
  int register_c = TESTARG_k(i) ? NONE : c;
  OpCode code = GET_OPCODE(i);
  /* An arithmetic instruction is followed by the one that calls its metamethod, and these two by an extra argument. */
  if ((code >= OP_ADDI && code <= OP_SHR) || code == OP_LOADKX || code == OP_NEWTABLE) extend(op, 1);
  switch (code) {
    case OP_LFALSESKIP: op->next++; /* fall through */
    case OP_LOADI ... OP_LOADFALSE: case OP_LOADTRUE: set_results(op, CONSTANT, a, 1); break;
    case OP_LOADNIL: set_results(op, CONSTANT, a, b + 1); break;
    case OP_GETTABUP: set_constant_read(op, a, NONE, &p->k[c]); break;
    case OP_GETFIELD: set_constant_read(op, a, b, &p->k[c]); break;
    case OP_GETTABLE: set_operation(op, GET_INDEX, a, b, c); break;
    case OP_GETI: set_operation(op, GET_INDEX, a, b, NONE); break;
    case OP_SELF:
      if (register_c == NONE || !HAS_METHOD_IN_REGISTER) set_constant_read(op, a, b, &p->k[c]);
      else set_operation(op, GET_INDEX, a, b, c);
      op->result_count = 2;
      break;
    case OP_SETTABUP: op->third = register_c; break;
    case OP_SETTABLE: set_operation(op, SET_INDEX, NONE, a, b), op->third = register_c; break;
    case OP_SETI: case OP_SETFIELD: op->first = a, op->third = register_c; break;
    case OP_ADDI: set_operation(op, ADD, a, b, NONE), op->adds_one = sC2int(c) == 1; break;
    case OP_ADDK ... OP_BXORK: case OP_SHLI: case OP_SHRI: case OP_UNM: case OP_BNOT: set_operation(op, COMPUTE, a, b, NONE); break;
    case OP_ADD: set_operation(op, ADD, a, b, c); break;
    case OP_SUB ... OP_SHR: set_operation(op, COMPUTE, a, b, c); break;
    case OP_CONCAT: set_results(op, COMPUTE, a, 1), set_range(op, a, b); break;
    case OP_MMBIN ... OP_MMBINK: case OP_VARARGPREP: case OP_EXTRAARG: op->kind = NO_EFFECT; break;
    case OP_TBC: op->first = a; break;
    case OP_JMP: op->kind = NO_EFFECT, op->next += GETARG_sJ(i); break;
    case OP_EQ ... OP_LE: set_branch(op, COMPARE, a, b); break;
    case OP_EQK: set_branch(op, ttisnil(&p->k[b]) ? TEST_NIL : COMPARE, a, NONE); break;
    case OP_EQI ... OP_GEI: set_branch(op, COMPARE, a, NONE); break;
    case OP_RETURN0: case OP_RETURN1:
      op->kind = RETURN, op->next = NONE, set_range(op, a, code == OP_RETURN1);
      break;
    case OP_FORLOOP: op->kind = NUMERIC_FOR, op->alternative = op->next - bx, set_range(op, a, 3); break;
    case OP_FORPREP: op->kind = NUMERIC_FOR, op->alternative = op->next + bx + 1, set_range(op, a, 3); break;
    case OP_TFORPREP: op->next += bx, set_range(op, a, 4); break;
    case OP_TFORCALL:
      set_results(op, ITERATE, a + LOOP_STATE_SIZE, c), set_range(op, a, 3), extend(op, 1);
      op->alternative = op->next - GETARG_Bx(p->code[index + 1]);
      break;
    case OP_CLOSURE: set_results(op, CLOSURE, a, 1); break;
    case OP_VARARG: set_results(op, OTHER, a, c ? c - 1 : 1); break;
#ifdef PUC_55
    case OP_GETVARG: set_operation(op, OTHER, a, b, c); break;
    case OP_ERRNNIL: op->first = a; break;
#endif
    default: break;
  }
}

#else

#define get_upvalue_name(p, index) ((index) < (p)->sizeupvalues ? (p)->upvalues[index] : NULL)

static void decode_version(const Proto *p, int index, Instruction i, int a, Operation *op) {
  int b = GETARG_B(i), c = GETARG_C(i), register_b = ISK(b) ? NONE : b, register_c = ISK(c) ? NONE : c;
  OpCode code = GET_OPCODE(i);
  switch (code) {
    case OP_LOADBOOL: op->next += c != 0; /* fall through */
    case OP_LOADK: set_results(op, CONSTANT, a, 1); break;
    case OP_LOADNIL: set_results(op, CONSTANT, a, b - a + 1); break;
    case OP_GETGLOBAL: set_constant_read(op, a, NONE, &p->k[GETARG_Bx(i)]); break;
    case OP_GETTABLE: case OP_SELF:
      if (ISK(c)) set_constant_read(op, a, b, &p->k[INDEXK(c)]);
      else set_operation(op, GET_INDEX, a, b, c);
      op->result_count += code == OP_SELF;
      break;
    case OP_SETGLOBAL: op->first = a; break;
    case OP_SETTABLE: set_operation(op, ISK(b) ? OTHER : SET_INDEX, NONE, a, register_b), op->third = register_c; break;
    case OP_ADD:
      set_operation(op, ADD, a, register_b, register_c);
      op->adds_one = ISK(c) && ttisnumber(&p->k[INDEXK(c)]) && nvalue(&p->k[INDEXK(c)]) == 1;
      break;
    case OP_SUB ... OP_POW: set_operation(op, COMPUTE, a, register_b, register_c); break;
    case OP_UNM: set_operation(op, COMPUTE, a, b, NONE); break;
    case OP_CONCAT: set_results(op, COMPUTE, a, 1), set_range(op, b, c - b + 1); break;
    case OP_JMP: op->kind = NO_EFFECT, op->next += GETARG_sBx(i); break;
    case OP_EQ ... OP_LE:
      set_branch(op, COMPARE, register_b, register_c);
      if (code == OP_EQ && ISK(c) && ttisnil(&p->k[INDEXK(c)])) op->kind = TEST_NIL;
      if (code == OP_EQ && ISK(b) && ttisnil(&p->k[INDEXK(b)])) set_branch(op, TEST_NIL, register_c, NONE);
      break;
    case OP_FORLOOP: case OP_FORPREP:
      op->kind = NUMERIC_FOR, op->alternative = op->next + GETARG_sBx(i), set_range(op, a, 3);
      break;
    case OP_TFORLOOP:
      set_results(op, ITERATE, a + 3, c), set_range(op, a, 3), extend(op, 1);
      op->alternative = op->next + GETARG_sBx(p->code[index + 1]);
      break;
    case OP_CLOSURE: set_results(op, CLOSURE, a, 1), extend(op, p->p[GETARG_Bx(i)]->nups); break;
    case OP_VARARG: set_results(op, OTHER, a, b ? b - 1 : 1); break;
    default: break;
  }
}

#endif

Operation puc_decode(const Proto *p, int index) {
  Instruction i = p->code[index];
  int a = GETARG_A(i), b = GETARG_B(i), c = GETARG_C(i);
  Operation op = {
      .kind = OTHER, .size = 1, .next = index + 1, .alternative = NONE, .first = NONE, .second = NONE, .third = NONE};
  switch (GET_OPCODE(i)) {
    case OP_MOVE: set_operation(&op, MOVE, a, b, NONE); break;
    case OP_GETUPVAL: set_results(&op, GET_UPVALUE, a, 1), op.name = get_upvalue_name(p, b); break;
    case OP_SETUPVAL: set_operation(&op, SET_UPVALUE, NONE, a, NONE); break;
    case OP_NOT: set_operation(&op, NOT, a, b, NONE); break;
    case OP_LEN: set_operation(&op, LENGTH, a, b, NONE); break;
    case OP_TEST: set_branch(&op, TEST, a, NONE); break;
    case OP_TESTSET: set_branch(&op, TEST, b, NONE), set_results(&op, TEST, a, 1); break;
    /* A tail call is followed by a return of its results. */
    case OP_TAILCALL: c = 0; /* fall through */
    case OP_CALL: set_results(&op, CALL, a, c ? c - 1 : 1), set_range(&op, a, b ? b : NONE); break;
    case OP_RETURN: op.kind = RETURN, op.next = NONE, set_range(&op, a, b - 1); break;
    case OP_NEWTABLE: set_results(&op, COMPUTE, a, 1), decode_version(p, index, i, a, &op); break;
    case OP_SETLIST:
#ifdef PUC_55
      b = GETARG_vB(i);
#endif
      op.kind = COMPUTE, set_range(&op, a, b ? b + 1 : NONE);
      break;
    case OP_CLOSE: op.kind = NO_EFFECT; break;
    default: decode_version(p, index, i, a, &op);
  }
  /* An open range ends with the results of the instruction before. */
  if (op.range_end == NONE) op.range_end = GETARG_A(p->code[index - 1]) + 1;
  return op;
}

/* Returns the index of the last instruction before `index` that writes the register `target`, or NONE. */
int puc_find_writer(const Proto *p, int index, int target) {
  while (--index >= 0) {
    if (GETARG_A(p->code[index]) != target) continue;
    Operation op = puc_decode(p, index);
    if (writes_register(&op, target)) return index;
  }
  return NONE;
}

static int is_unread_from(const Proto *p, int index, int target, int allows_tests, unsigned char *is_visited) {
  while (index != NONE && !is_visited[index]) {
    is_visited[index] = 1;
    Operation op = puc_decode(p, index);
    int is_test = op.kind == TEST_NIL || op.kind == NOT || (op.kind == TEST && op.result_count == 0);
    if (op.kind == CLOSURE && luaF_getlocalname(p, target + 1, index)) return 0;
    if (reads_register(&op, target) && !(allows_tests && is_test)) return 0;
    if (writes_register(&op, target) && op.kind != TEST) return 1;
    if (op.alternative != NONE && !is_unread_from(p, op.alternative, target, allows_tests, is_visited)) return 0;
    index = op.next;
  }
  return 1;
}

/* Reports whether the value that the register `target` has at `index` is never read, except, if allows_tests is set,
   for its truth or to compare it with nil. */
int puc_is_only_tested(const Proto *p, int index, int target, int allows_tests) {
  enum { MAX_INSTRUCTIONS = 1 << 14 };
  if (p->sizecode > MAX_INSTRUCTIONS) return 0;
  unsigned char is_visited[p->sizecode];
  memset(is_visited, 0, sizeof is_visited);
  return is_unread_from(p, index, target, allows_tests, is_visited);
}
