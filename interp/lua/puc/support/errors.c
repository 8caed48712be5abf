/* A record of the latest errors, caught or not, from which chef.failure finds the cause of a failure. */
#include "bytecode.h"

enum { MAX_RECORDS = 32, KEY_BITS = 44 };
/* Code may catch millions of errors, so past this many it keeps only the frames that identify one. */
enum { MAX_FULL_STACKS = 4 };

typedef struct {
  uint64_t key;
  lua_CFunction raiser;     /* NULL if an instruction raised it */
  int is_nil, has_message;  /* of the arguments of a failed assertion */
  int index;                /* of the instruction in the innermost frame */
  int return_index;         /* of the instruction that returned its message, if one did */
  char *stack;
} Record;

/* The elements of `references` for one record: the error value, the function of its innermost frame, and the function
   that returned its message. */
enum { VALUE, RAISING_FUNCTION, RETURNING_FUNCTION, SLOT_COUNT };
enum { NODE_COUNT = SLOT_COUNT * (MAX_RECORDS + 1) };

int puc_keeps_stacks;

static Record records[MAX_RECORDS], assertion;
static unsigned record_count;
/* A weak table whose nodes are the slots of each record, and then those of the latest `return nil, message`. */
static Table *references;
static int latest_return_index;
static lua_CFunction wrapped_coroutine;
static const lua_State *failed_thread;

void puc_open_errors(lua_State *L) {
  (void)luaL_dostring(L, "return error, assert, coroutine.wrap(function() end), {__mode = 'v'}");
  puc_error_function = lua_tocfunction(L, -4);
  puc_assert_function = lua_tocfunction(L, -3);
  wrapped_coroutine = lua_tocfunction(L, -2);
  lua_createtable(L, 0, NODE_COUNT);
  references = hvalue(stack_top(L) - 1);
  for (int key = -1; key >= -NODE_COUNT; key--) {
    lua_pushboolean(L, 1);
    lua_rawseti(L, -2, key);
  }
  each_node(node, references) setnilvalue(gval(node));
  lua_insert(L, -2);
  lua_setmetatable(L, -2);
  luaL_ref(L, LUA_REGISTRYINDEX);
  lua_pop(L, 3);
}

static Node *get_latest_return(void) { return &references->node[SLOT_COUNT * MAX_RECORDS]; }

void puc_clear_errors(void) {
  setnilvalue(gval(&get_latest_return()[VALUE]));
  record_count = 0;
  failed_thread = NULL;
}

void puc_note_failed_assertion(lua_State *L) {
  assertion = (Record){.is_nil = lua_isnil(L, 1), .has_message = lua_gettop(L) > 1};
}

static Node *get_references(unsigned serial) { return &references->node[SLOT_COUNT * (serial % MAX_RECORDS)]; }

static void set_reference(lua_State *L, TValue *slot, const TValue *value) {
  setobj(L, slot, value);
  store_barrier(L, references, value);
}

/* Compares addresses, as the text may be symbolic. */
static int is_latest_returned(const TValue *value) {
  const TValue *returned = gval(&get_latest_return()[VALUE]);
  return iscollectable(value) && iscollectable(returned) && gcvalue(value) == gcvalue(returned);
}

/* Precedes a return of two or more values, the first of which is nil or false. A function that only passes on the
   message of its callee does not count. */
void puc_note_failure_result(lua_State *L, int first_register) {
  const TValue *message = frame_register(L->ci, first_register + 1);
  const Proto *p = puc_get_frame_proto(L, L->ci);
  if (!p || p->is_library || !iscollectable(message)) return;
  int index = get_running_index(p, frame_pc(L, L->ci));
  if (is_latest_returned(message) && (index == 0 || puc_decode(p, index - 1).kind != CONSTANT)) return;
  set_reference(L, gval(&get_latest_return()[VALUE]), message);
  set_reference(L, gval(&get_latest_return()[RETURNING_FUNCTION]), frame_function(L->ci));
  latest_return_index = index;
}

/* Reports whether the running `error` or `assert` has been given the latest message that was returned. */
static int raises_returned_message(lua_State *L) {
  return is_latest_returned(frame_register(L->ci, 0)) || (lua_gettop(L) > 1 && is_latest_returned(frame_register(L->ci, 1)));
}

/* Reports whether coroutine.wrap is propagating the error of the last record. */
static int is_propagated(const TValue *function) {
  return c_function_of(function) == wrapped_coroutine && record_count > 0 &&
         thvalue(&c_closure_of(function)->upvalue[0]) == failed_thread;
}

/* Adds a record for the value at the top of the stack. The frames that raised it must still be there, as they are in a
   message handler and just after a throw. The key is that of the innermost frame with no role, or else of a library. */
void puc_record_error(lua_State *L, int ends_test) {
  const TValue *function = frame_function(L->ci);
  int is_new = !is_propagated(function);
  failed_thread = L;
  record_count += is_new;
  Node *slots = get_references(record_count - 1);
  set_reference(L, gval(&slots[VALUE]), stack_top(L) - 1);
  if (!is_new) return;

  Record *record = &records[(record_count - 1) % MAX_RECORDS];
  if (record->stack) free(record->stack);
  lua_CFunction raiser = c_function_of(function);
  *record = raiser == puc_assert_function ? assertion : (Record){.has_message = raiser == puc_error_function};
  record->raiser = raiser;
  if (!raiser) puc_observe_operands(L);
  StackKind kind = ends_test || record_count <= MAX_FULL_STACKS ? FULL_STACK : BRIEF_STACK;
  if (puc_keeps_stacks) record->stack = strdup(puc_format_stack(kind, "[", "]"));

  setnilvalue(gval(&slots[RAISING_FUNCTION]));
  setnilvalue(gval(&slots[RETURNING_FUNCTION]));
  if (record->has_message && raises_returned_message(L)) {
    set_reference(L, gval(&slots[RETURNING_FUNCTION]), gval(&get_latest_return()[RETURNING_FUNCTION]));
    record->return_index = latest_return_index;
  }
  FrameCursor cursor = puc_start_frames();
  Frame frame;
  uint64_t key_location = 0;
  for (int level = 0; puc_next_frame(&cursor, &frame); level++) {
    uint64_t location = puc_get_function_id(frame.proto) + frame.index;
    if (level == 0) {
      set_reference(L, gval(&slots[RAISING_FUNCTION]), frame_function(frame.ci));
      record->index = frame.index;
    }
    if (frame.role == NO_ROLE || (frame.role == LIBRARY_ROLE && !key_location)) key_location = location;
    if (frame.role == NO_ROLE) break;
  }
  record->key = mix_hash(1, key_location) >> (64 - KEY_BITS);
}

/* This is native.get_sole_key. */
int puc_get_sole_key(lua_State *L) {
  lua_pushnumber(L, records[0].key);
  return record_count == 1 && !has_value(gval(&get_references(0)[RETURNING_FUNCTION]));
}

/* This is native.get_error. */
int puc_get_error(lua_State *L) {
  unsigned age = lua_tointeger(L, 1), serial = record_count - 1 - age;
  if (age >= record_count || age >= MAX_RECORDS) return 0;
  const Record *record = &records[serial % MAX_RECORDS];
  Node *slots = get_references(serial);
  lua_createtable(L, 0, 8);
  lua_pushnil(L);
  if (has_value(gval(&slots[VALUE]))) setobj(L, stack_top(L) - 1, gval(&slots[VALUE]));
  lua_setfield(L, -2, "value");
  lua_pushnumber(L, record->key);
  lua_setfield(L, -2, "key");
  lua_pushboolean(L, record->raiser == puc_error_function || record->raiser == puc_assert_function);
  lua_setfield(L, -2, "is_deliberate");
  lua_pushboolean(L, record->has_message);
  lua_setfield(L, -2, "has_message");
  lua_pushboolean(L, record->is_nil);
  lua_setfield(L, -2, "is_nil_assertion");
  lua_pushstring(L, record->stack);
  lua_setfield(L, -2, "stack");
  if (is_lua_function(gval(&slots[RAISING_FUNCTION]))) {
    puc_push_location(L, proto_of(gval(&slots[RAISING_FUNCTION])), record->index);
    lua_setfield(L, -3, "line");
    lua_setfield(L, -2, "file");
  }
  if (is_lua_function(gval(&slots[RETURNING_FUNCTION]))) {
    puc_push_location(L, proto_of(gval(&slots[RETURNING_FUNCTION])), record->return_index);
    lua_setfield(L, -3, "return_line");
    lua_setfield(L, -2, "return_file");
  }
  return 1;
}
