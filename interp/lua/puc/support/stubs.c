/* The stubs of chef.stubs. Lua has no metamethod for the truth of a value, its type, its use as a key, or its comparison
   with a value of another type. Each of those is an unmodeled operation on a stub. */
#include "internals.h"

enum { UNDECIDED = -1 };

typedef struct {
  const void *tag;
  /* A module, a global, or a field that has been stored into. It is true, and equals only itself. */
  int is_container;
  int truth; /* that a simulation has drawn */
  char operation[];
} Stub;

static const char stub_tag;
static char latest_decision[128];
lua_CFunction puc_type_function, puc_pcall_function;

/* This is native.create_stub. */
int puc_create_stub(lua_State *L) {
  size_t length;
  const char *operation = lua_tolstring(L, 1, &length);
  int is_container = lua_toboolean(L, 2);
  Stub *stub = lua_newuserdata(L, sizeof(Stub) + length + 1);
  *stub = (Stub){.tag = &stub_tag, .is_container = is_container, .truth = UNDECIDED};
  memcpy(stub->operation, operation, length + 1);
  lua_newtable(L);
  lua_setmetatable(L, -2);
  return 1;
}

/* This is native.get_stub_decision. */
int puc_get_stub_decision(lua_State *L) {
  lua_pushstring(L, latest_decision[0] ? latest_decision : NULL);
  return 1;
}

/* Returns whether this is a simulation. */
static int report_decision(const Stub *stub) {
  if (!puc_tracing) strlcpy(latest_decision, stub->operation, sizeof latest_decision);
  return report_unmodeled(stub->operation);
}

static lua_State *get_running_thread(void) { return puc_depth ? puc_threads[puc_depth - 1] : puc_main_thread; }

/* Returns NULL if the value is no stub, or if the innermost Lua function is one of the chef module. */
static Stub *get_stub(const TValue *value) {
  if (!puc_is_userdata(value) || uvalue(value)->len <= sizeof(Stub)) return NULL;
  Stub *stub = userdata_memory(value);
  if (stub->tag != &stub_tag) return NULL;
  lua_State *L = get_running_thread();
  CallInfo *ci = L->ci;
  while (!is_base_frame(L, ci) && !is_lua_function(frame_function(ci))) ci = frame_caller(ci);
  return is_base_frame(L, ci) || proto_of(frame_function(ci))->hlpc_base ? stub : NULL;
}

static int is_unknown(const Stub *stub) { return stub && !stub->is_container; }

int puc_decide_falsehood(const TValue *value) {
  Stub *stub = get_stub(value);
  if (!is_unknown(stub) || !report_decision(stub)) return 0;
  if (stub->truth == UNDECIDED) stub->truth = !chef_concretize(chef_make_symbolic(0, 1));
  return !stub->truth;
}

int puc_decide_equality(const TValue *a, const TValue *b) {
  Stub *first = get_stub(a), *second = get_stub(b), *stub = is_unknown(first) ? first : second;
  if (first == second || !is_unknown(stub) || !report_decision(stub)) return 0;
  return chef_concretize(chef_make_symbolic(0, 1));
}

/* Precedes an operation that has too many results to simulate. */
void puc_observe_stub(const TValue *value) {
  Stub *stub = get_stub(value);
  if (!stub) return;
  lua_CFunction observer = c_function_of(frame_function(get_running_thread()->ci));
  /* `require` and `pcall` only check that there is a value. */
  int is_observed = stub->is_container ? observer == puc_type_function : observer != puc_pcall_function;
  if (is_observed && report_decision(stub)) puc_report_limit(stub->operation);
}

/* Follows an error of an instruction. These instructions reject an operand by its type, with no metamethod. */
void puc_observe_operands(lua_State *L) {
  const Proto *p = puc_get_frame_proto(L, L->ci);
  if (!p) return;
  OpCode opcode = GET_OPCODE(p->code[get_running_index(p, frame_pc(L, L->ci))]);
  if (opcode != OP_LT && opcode != OP_LE && opcode != OP_FORPREP) return;
  for (int i = 0; i < p->maxstacksize; i++) puc_note_observation(frame_register(L->ci, i));
}
