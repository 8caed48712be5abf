/* Reports where the code under test observes an order that a concrete run, or another process, may not have. */
#include "bytecode.h"

unsigned char puc_unreported_orders, puc_load_orders;
unsigned puc_seed;

void puc_report_order(int kinds) {
  if (kinds & puc_unreported_orders) chef_observe_order(kinds & puc_unreported_orders);
  puc_unreported_orders &= ~kinds;
}

/* Returns an address as the code may see it: of the width that it has on 64-bit Linux, and varying with the seed. */
uint64_t puc_expose_address(const void *address) {
  const uint64_t heap_start = 0x550000000000;
  puc_report_order(CHEF_ADDRESS_ORDER);
  return heap_start + ((uintptr_t)address ^ (puc_seed & ~7u));
}

/* Reports whether two or more entries have positions that depend on t->order. */
static int has_variable_order(Table *t) {
  int count = 0;
  each_node(node, t) {
    count += has_value(gval(node));
    if (count == 2) return 1;
  }
  unsigned size = t->order & PUC_VARIABLE_SIZES ? array_size(t) : 0;
  for (unsigned i = 0; i < size && count < 2; i++) count += has_value(array_element(t, i));
  return count == 2;
}

/* Reports whether a call of `next` is only a test of emptiness, as in `next(t) == nil`. The key false would tell
   the orders apart. */
static int is_emptiness_test(lua_State *L, const Proto *p, const Operation *call, Table *t) {
  lua_pushboolean(L, 0);
  int has_false_key = has_value(luaH_get(t, stack_top(L) - 1));
  lua_pop(L, 1);
  int is_open = GETARG_C(p->code[call->next - 1]) == 0 || GET_OPCODE(p->code[call->next - 1]) == OP_TAILCALL;
  return !has_false_key && !is_open && call->result_count <= 1 && puc_is_only_tested(p, call->next, call->result, 1);
}

static int observes_order(lua_State *L, Table *t, int kinds) {
  /* The last traversal that was found to be independent of the order. */
  static const Table *accepted_table;
  static const Instruction *accepted_pc;
  CallInfo *caller = frame_caller(L->ci);
  if (!is_lua_function(frame_function(caller))) return has_variable_order(t);
  const Proto *p = proto_of(frame_function(caller));
  const Instruction *pc = frame_pc(L, caller);
  int is_first = lua_isnil(L, -1);
  if (!p->hlpc_base || p->is_library == PUC_ORDER_INDEPENDENT_LIBRARY) return 0;
  if ((!is_first && t == accepted_table && pc == accepted_pc) || !has_variable_order(t)) return 0;
  if (!is_first || lua_gettop(L) > 2 || !(kinds & ~puc_load_orders)) return 1;
  Operation op = puc_decode(p, get_running_index(p, pc));
  if (op.kind == CALL) return !is_emptiness_test(L, p, &op, t);
  if (op.kind != ITERATE || !puc_is_order_independent(L, caller, t, kinds)) return 1;
  accepted_table = t, accepted_pc = pc;
  return 0;
}

int puc_observe_next(lua_State *L) {
  Table *t = hvalue(frame_register(L->ci, 0));
  if (t->metatable && lua_isnil(L, -1)) puc_note_traversal(L, t);
  int kinds = t->order & puc_unreported_orders;
  if (kinds && !puc_monitored_orders && observes_order(L, t, kinds)) puc_report_order(kinds);
  int has_entry = lua_next(L, 1);
  if (!has_entry && puc_monitored_orders) puc_finish_monitored_loop();
  return has_entry;
}

/* Precedes a traversal by a C module. */
void puc_observe_table(lua_State *L, int index) {
  Table *t = (Table *)lua_topointer(L, index);
  if (has_variable_order(t)) puc_report_order(t->order & PUC_ORDER_KINDS);
}

/* A table has one border unless its positive integer keys leave a hole, and a symbolic number may be any key. */
void puc_observe_border(Table *t, int kinds) {
  int64_t count = 0, max_index = 0, index;
  for (unsigned i = 0, size = array_size(t); i < size; i++) {
    if (has_value(array_element(t, i))) count++, max_index = i + 1;
  }
  each_node(node, t) {
    TValue key;
    get_key(&key, node);
    if (!has_value(gval(node)) || !ttisnumber(&key)) continue;
    if (puc_is_symbolic_key(&key)) {
      max_index = INT64_MAX;
    } else if (puc_is_index(&key, &index) && index > 0) {
      count++;
      if (index > max_index) max_index = index;
    }
  }
  if (count != max_index) puc_report_order(kinds);
}
