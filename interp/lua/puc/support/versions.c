/* Detects arithmetic whose result differs in the version of Lua that this engine stands in for. A hook checks each
   instruction, which is slow, so only a simulation installs it. */
#include "internals.h"

#ifdef PUC_54

/* Lua 5.2 writes a number from this one on with an exponent, and rounds it from 2^53 on. */
static const double MIN_DIFFERING_INTEGER = 1e14;

static const char *limit_name;

static int is_differing_integer(double number) { return fabs(number) >= MIN_DIFFERING_INTEGER || (number == 0 && signbit(number)); }

static int has_differing_result(CallInfo *ci, const Proto *p, Instruction instruction) {
  OpCode opcode = GET_OPCODE(instruction);
  int has_constant = opcode == OP_MULK || opcode == OP_MODK;
  if (!has_constant && opcode != OP_MUL && opcode != OP_MOD && opcode != OP_UNM) return 0;
  const TValue *left = frame_register(ci, GETARG_B(instruction));
  if (opcode == OP_UNM) return ttisinteger(left) && ivalue(left) == 0;
  const TValue *right = has_constant ? &p->k[GETARG_C(instruction)] : frame_register(ci, GETARG_C(instruction));
  if (!ttisnumber(left) || !ttisnumber(right)) return 0;
  double a = nvalue(left), b = nvalue(right);
  int are_integers = ttisinteger(left) && ttisinteger(right);
  if (opcode == OP_MUL || opcode == OP_MULK) return are_integers && is_differing_integer(a * b);
  return !are_integers && a - floor(a / b) * b != luaV_modf(puc_main_thread, a, b);
}

static void check_instruction(lua_State *L, lua_Debug *event) {
  (void)event;
  const Proto *p = puc_get_frame_proto(L, L->ci);
  if (!p) return;
  int differs = has_differing_result(L->ci, p, p->code[get_running_index(p, frame_pc(L, L->ci))]);
  for (int i = 0; i < p->maxstacksize; i++) {
    const TValue *value = frame_register(L->ci, i);
    differs |= ttisinteger(value) && is_differing_integer(ivalue(value));
  }
  if (differs) puc_report_limit(limit_name);
}

/* This is native.limit_integer_arithmetic. */
int puc_limit_integer_arithmetic(lua_State *L) {
  limit_name = strdup(lua_tostring(L, 1));
  lua_sethook(L, check_instruction, LUA_MASKCOUNT, 1);
  return 0;
}

#endif
