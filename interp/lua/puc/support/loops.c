/* Recognizes the loops over `pairs` whose effect cannot depend on the order of the entries. There are three kinds:

   - The body does not read the loop's variables, calls nothing and stores in no table.
   - The iterations are independent. Each stores only under its own key, or under its own value if the values are
     distinct, and may increment a counter or set a flag that the body does not read.
   - The body appends to an empty list, which the next statement sorts.

   The bytecode is checked as the loop starts. The last two kinds are then monitored: an error, or a call of a function
   that is not known to be pure, as of a metamethod, reports the order after all. */
#include "bytecode.h"

enum { MAX_BODY_INSTRUCTIONS = 64, MAX_PURE_FUNCTIONS = 32 };

static const char KNOWN_FUNCTIONS[] =
    "local s, m = string, math "
    "return next, table.insert, table.sort, type, tostring, tonumber, select, rawequal, m.abs, m.ceil, m.floor, m.max, "
    "m.min, m.type or type, s.byte, s.char, s.find, s.format, s.len, s.lower, s.match, s.rep, s.reverse, s.sub, s.upper";

static lua_CFunction next_function, insert_function, sort_function, pure_functions[MAX_PURE_FUNCTIONS];

unsigned char puc_monitored_orders, puc_inherited_orders;

static struct {
  const Instruction *iterate_pc;
  const Table *list;
  int has_finished;
} monitor;

/* What the body of a loop does. */
typedef struct {
  lua_State *L;
  CallInfo *ci;
  const Proto *proto;
  Table *table;
  int start, end;   /* the indexes of the body's instructions, end excluded */
  int key, value;   /* the registers of the loop's variables; value is NONE if it has only one */
  int list;         /* the register of the list that is sorted after the loop, or NONE */
  int store_key;    /* the register under which the body stores, or NONE */
  int store_count, stores_constant, sums_values;
  Operation operations[MAX_BODY_INSTRUCTIONS];
  int operation_count;
} Loop;

#define each_operation(op, loop) \
  for (const Operation *op = (loop)->operations; op < (loop)->operations + (loop)->operation_count; op++)

void puc_open_loops(lua_State *L) {
  int base = lua_gettop(L);
  (void)luaL_dostring(L, KNOWN_FUNCTIONS);
  next_function = lua_tocfunction(L, base + 1);
  insert_function = lua_tocfunction(L, base + 2);
  sort_function = lua_tocfunction(L, base + 3);
  for (int i = 0; base + 4 + i <= lua_gettop(L); i++) pure_functions[i] = lua_tocfunction(L, base + 4 + i);
  lua_settop(L, base);
}

static const TValue *get_register(const Loop *loop, int index) { return frame_register(loop->ci, index); }

static void decode_body(Loop *loop) {
  loop->operation_count = 0;
  for (int index = loop->start; index < loop->end; index += loop->operations[loop->operation_count++].size) {
    loop->operations[loop->operation_count] = puc_decode(loop->proto, index);
  }
}

static int count_reads(const Loop *loop, int target) {
  int count = 0;
  each_operation(op, loop) count += reads_register(op, target);
  return count;
}

static int count_writes(const Loop *loop, int target) {
  int count = 0;
  each_operation(op, loop) count += writes_register(op, target);
  return count;
}

static int ignores_entries(const Loop *loop) {
  each_operation(op, loop) {
    if (op->kind == OTHER || op->kind == SET_INDEX || op->kind == CALL || op->kind >= ITERATE) return 0;
    if (reads_register(op, loop->key) || (loop->value != NONE && reads_register(op, loop->value))) return 0;
  }
  return 1;
}

/* Returns the register of an empty table if the statement at `index` calls a function on that alone, or else NONE. */
static int find_sorted_list(const Loop *loop, int index) {
  int argument = NONE;
  Operation op = puc_decode(loop->proto, index);
  for (; op.kind != CALL; op = puc_decode(loop->proto, index)) {
    int is_load = op.kind == MOVE || op.kind == GET_UPVALUE || op.kind == GET_FIELD || op.kind == NO_EFFECT;
    if (!is_load || op.next != ++index) return NONE;
    argument = op.kind == MOVE ? op.first : NONE;
  }
  if (GET_OPCODE(loop->proto->code[index]) != OP_CALL || op.range_end - op.range_start != 2) return NONE;
  if (argument == NONE || argument >= loop->key || !ttistable(get_register(loop, argument))) return NONE;
  Table *list = hvalue(get_register(loop, argument));
  return !list->metatable && !array_size(list) && !list->lsizenode && !has_value(gval(list->node)) ? argument : NONE;
}

/* Reports whether the store is `list[#list + 1] = x`, with no other use of that index. Returns its operation `#`. */
static const Operation *find_append_length(const Loop *loop, const Operation *store) {
  int index = store->second;
  const Operation *add = store - 1;
  while (add > loop->operations && !writes_register(add, index) && !reads_register(add, index)) add--;
  if (add <= loop->operations || !add->adds_one || add->result != index || add->first != index) return NULL;
  const Operation *length = add - 1;
  int is_append = length->kind == LENGTH && length->first == loop->list && length->result == index;
  int is_temporary = index > loop->key && store->third != index && puc_is_only_tested(loop->proto, store->next, index, 0);
  return is_append && is_temporary ? length : NULL;
}

/* Reports whether the store is `list[count] = x`, right after `count = count + 1`, where count starts at 0. */
static int is_counted_append(const Loop *loop, const Operation *store) {
  int count = store->second;
  if (store == loop->operations || count >= loop->key || count_reads(loop, count) != 2) return 0;
  const TValue *start = get_register(loop, count);
  return store[-1].adds_one && store[-1].result == count && (store->third == loop->key || store->third == loop->value) &&
         ttisnumber(start) && is_certain(nvalue(start) == 0);
}

/* Reports whether an operation that writes a variable from outside the loop is a count, a sum or a flag. */
static int is_accumulation(Loop *loop, const Operation *op) {
  if (op->result_count != 1 || op->result == loop->list || count_writes(loop, op->result) != 1) return 0;
  int read_count = count_reads(loop, op->result);
  if (op->kind == CONSTANT) return read_count == 0;
  const Operation *store = op + 1;
  if (store < loop->operations + loop->operation_count && store->kind == SET_INDEX && store->first == loop->list &&
      store->second == op->result) {
    read_count--;
  }
  if (op->kind != ADD || op->first != op->result || read_count != 1) return 0;
  if (op->second == NONE) return 1;
  loop->sums_values = 1;
  return op->second == loop->value && has_integer_type(get_register(loop, op->result));
}

static int check_store(Loop *loop, const Operation *op, int *append_count) {
  if (loop->list != NONE) {
    if (op->first != loop->list) return 0;
    int uses_length = find_append_length(loop, op) != NULL;
    *append_count += uses_length;
    return uses_length || is_counted_append(loop, op);
  }
  if (op->second != loop->key && op->second != loop->value) return 0;
  if (loop->store_key != NONE && loop->store_key != op->second) return 0;
  loop->store_key = op->second;
  loop->stores_constant = ++loop->store_count == 1 && op->third == NONE;
  return 1;
}

/* Reports whether a read of a table cannot see the store of another iteration. */
static int is_independent_read(const Loop *loop, const Operation *op) {
  if (loop->list == NONE) return loop->store_key == NONE || op->second == loop->store_key;
  const TValue *table = op->first < loop->key ? get_register(loop, op->first) : NULL;
  return table && ttistable(table) && hvalue(table) == loop->table;
}

static int has_independent_iterations(Loop *loop) {
  int append_count = 0, length_count = 0;
  loop->store_key = NONE;
  loop->store_count = loop->stores_constant = loop->sums_values = 0;
  each_operation(op, loop) {
    if (op->kind == OTHER || op->kind == SET_UPVALUE || op->kind >= RETURN) return 0;
    if (op->next < loop->start || op->next > loop->end || op->alternative > loop->end) return 0;
    if (writes_register(op, loop->key) || (loop->value != NONE && writes_register(op, loop->value))) return 0;
    if (op->result_count > 0 && op->result < loop->key && !is_accumulation(loop, op)) return 0;
    if (op->kind == SET_INDEX && !check_store(loop, op, &append_count)) return 0;
    length_count += op->kind == LENGTH;
  }
  each_operation(op, loop) {
    if (op->kind == GET_INDEX && !is_independent_read(loop, op)) return 0;
    if (op->kind == GET_INDEX) loop->stores_constant = 0;
  }
  return length_count == append_count || (loop->list == NONE && loop->store_key == NONE);
}

/* Reports whether the body reads a field whose name is a key of `keys`, and so may be stored to. */
static int reads_field_in(const Loop *loop, Table *keys) {
  each_operation(op, loop) {
    if (op->kind == GET_FIELD && has_value(luaH_getstr(keys, op->name))) return 1;
  }
  return 0;
}

/* Checks what a sum of the table's values, or a store under them, requires of them. */
static int has_suitable_values(const Loop *loop) {
  lua_State *L = loop->L;
  int is_stored_under = loop->store_key != NONE && loop->store_key == loop->value, is_suitable = 1, top = lua_gettop(L);
  if (!is_stored_under && !loop->sums_values) return 1;
  lua_newtable(L);
  Table *seen = hvalue(stack_top(L) - 1);
  for (lua_pushnil(L); is_suitable && lua_next(L, 1); lua_settop(L, top + 2)) {
    const TValue *value = stack_top(L) - 1;
    is_suitable = !loop->sums_values || has_integer_type(value);
    if (!is_suitable || !is_stored_under) continue;
    is_suitable = lua_rawequal(L, -1, -1) && !has_value(luaH_get(loop->table, value)) &&
                  (loop->stores_constant || !has_value(luaH_get(seen, value)));
    lua_pushboolean(L, 1);
    if (is_suitable) lua_rawset(L, top + 1);
  }
  is_suitable = is_suitable && !(is_stored_under && reads_field_in(loop, seen));
  lua_settop(L, top);
  return is_suitable;
}

/* Reports whether the loop that is starting in the frame ci is of one of the three kinds. The table t must be the first
   argument of the running function. */
int puc_is_order_independent(lua_State *L, CallInfo *ci, Table *t, int kinds) {
  static Loop loop;
  const Proto *p = proto_of(frame_function(ci));
  int end = get_running_index(p, frame_pc(L, ci));
  Operation iterate = puc_decode(p, end);
  if (end - iterate.alternative > MAX_BODY_INSTRUCTIONS) return 0;
  /* The body is decoded only if it is not that of the last loop. */
  static unsigned freed_proto_count;
  if (loop.proto != p || loop.end != end || freed_proto_count != puc_freed_proto_count) loop.operation_count = NONE;
  freed_proto_count = puc_freed_proto_count;
  loop.L = L, loop.ci = ci, loop.proto = p, loop.table = t, loop.start = iterate.alternative, loop.end = end;
  loop.key = iterate.result, loop.value = iterate.result_count > 1 ? loop.key + 1 : NONE;
  if (loop.operation_count == NONE) decode_body(&loop);
  if (ignores_entries(&loop)) return 1;

  loop.list = find_sorted_list(&loop, iterate.next);
  if (loop.list != NONE && !has_independent_iterations(&loop)) loop.list = NONE;
  if (loop.list == NONE && !has_independent_iterations(&loop)) return 0;
  if (loop.store_key == loop.key && reads_field_in(&loop, t)) return 0;
  if (!has_suitable_values(&loop)) return 0;
  monitor.iterate_pc = frame_pc(L, ci);
  monitor.list = loop.list == NONE ? NULL : hvalue(get_register(&loop, loop.list));
  monitor.has_finished = 0;
  puc_monitored_orders = kinds;
  puc_inherited_orders = monitor.list ? 0 : kinds;
  return 1;
}

void puc_stop_monitoring(int is_observed) {
  if (is_observed) puc_report_order(puc_monitored_orders);
  puc_monitored_orders = puc_inherited_orders = 0;
}

void puc_finish_monitored_loop(void) {
  monitor.has_finished = 1;
  if (!monitor.list) puc_stop_monitoring(0);
}

/* Reports whether sorting gives one result for every order: elements that compare equal are indistinguishable. */
static int has_total_order(Table *list) {
  int string_count = 0, integer_count = 0, count = 0;
  for (;; count++) {
    const TValue *element = get_element(list, count + 1);
    if (!has_value(element)) return string_count == count || integer_count == count;
    string_count += ttisstring(element), integer_count += has_integer_type(element);
  }
}

/* Precedes each call while a loop is monitored. */
void puc_check_monitored_call(lua_State *L, const void *function_slot) {
  const TValue *function = value_in_slot(function_slot, 0), *argument = value_in_slot(function_slot, 1);
  lua_CFunction callee = c_function_of(function);
  int argument_count = count_slots_above(L, function_slot);
  int is_on_list = argument_count > 0 && ttistable(argument) && hvalue(argument) == monitor.list;
  if (monitor.has_finished) {
    puc_stop_monitoring(!(callee == sort_function && is_on_list && has_total_order(hvalue(argument))));
    return;
  }
  if (callee == next_function && is_lua_function(frame_function(L->ci)) && frame_pc(L, L->ci) == monitor.iterate_pc) return;
  if (callee == insert_function && is_on_list && argument_count == 2) return;
  for (const lua_CFunction *pure = pure_functions; *pure; pure++) {
    if (callee == *pure) return;
  }
  puc_stop_monitoring(1);
}
