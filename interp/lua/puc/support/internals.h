/* One view of the internals of Lua 5.1, 5.4 and 5.5, and what the support files share among themselves. */
#ifndef PUC_INTERNALS_H
#define PUC_INTERNALS_H

#define LUA_CORE
#include "lua.h"

#include "ldebug.h"
#include "ldo.h"
#include "lfunc.h"
#include "lgc.h"
#include "lobject.h"
#include "lopcodes.h"
#include "lstate.h"
#include "lstring.h"
#include "ltable.h"
#include "lvm.h"

/* These come last, since their lua_assert would turn on the checks in the headers above. */
#include "lauxlib.h"
#include "lualib.h"

#undef fclose
#undef fmod
#undef fopen
#undef pow
#undef snprintf
#undef sprintf

#ifndef PUC_54

#define string_of(value) rawtsvalue(value)
#define string_length(string) ((string)->tsv.len)
#define set_integer(value, integer) setnvalue(value, (lua_Number)(integer))
#define set_float(value, number) setnvalue(value, number)
#define array_size(t) ((unsigned)(t)->sizearray)
#define is_lua_function(value) isLfunction(value)
#define proto_of(value) (clvalue(value)->l.p)
#define c_function_of(value) (iscfunction(value) ? clvalue(value)->c.f : NULL)
#define c_closure_of(value) (&clvalue(value)->c)
#define userdata_memory(value) ((void *)(rawuvalue(value) + 1))
#define stack_top(L) ((L)->top)
#define is_on_stack(L, value) ((value) >= (L)->stack && (value) < (L)->stack + (L)->stacksize)
#define is_base_frame(L, ci) ((ci) <= (L)->base_ci)
#define frame_caller(ci) ((ci) - 1)
#define frame_function(ci) ((ci)->func)
#define frame_register(ci, n) ((ci)->base + (n))
#define frame_pc(L, frame) ((frame) == (L)->ci ? (L)->savedpc : (frame)->savedpc)
#define frame_handle(L, ci) ((int)((ci) - (L)->base_ci))
#define was_tail_called(ci) ((ci)->tailcalls > 0)
#define line_at(p, index) getline(p, index)
#define has_value(slot) (!ttisnil(slot))
#define get_key(key, node) setobj((lua_State *)NULL, key, key2tval(node))
#define has_integer_type(value) 0
#define get_element(t, index) luaH_getnum(t, index)
#define value_in_slot(slot, offset) ((const TValue *)(slot) + (offset))
#define count_slots_above(L, slot) ((L)->top - (const TValue *)(slot) - 1)
#define store_barrier(L, t, value) luaC_barriert(L, t, value)
#define heap_size(L) (G(L)->totalbytes)
#define delay_collection(L, bytes) (G(L)->GCthreshold = heap_size(L) + (bytes))

#else

#define string_of(value) tsvalue(value)
#define string_length(string) tsslen(string)
#define set_integer(value, integer) setivalue(value, integer)
#define set_float(value, number) setfltvalue(value, number)
#define is_lua_function(value) ttisLclosure(value)
#define proto_of(value) (clLvalue(value)->p)
#define c_function_of(value) (ttislcf(value) ? fvalue(value) : ttisCclosure(value) ? clCvalue(value)->f : NULL)
#define c_closure_of(value) clCvalue(value)
#define userdata_memory(value) ((void *)getudatamem(uvalue(value)))
#define stack_top(L) s2v((L)->top.p)
#define is_on_stack(L, value) ((value) >= s2v((L)->stack.p) && (value) < s2v((L)->stack_last.p + EXTRA_STACK))
#define is_base_frame(L, ci) ((ci) == &(L)->base_ci)
#define frame_caller(ci) ((ci)->previous)
#define frame_function(ci) s2v((ci)->func.p)
#define frame_register(ci, n) s2v((ci)->func.p + 1 + (n))
#define frame_pc(L, frame) ((frame)->u.l.savedpc)
#define frame_handle(L, ci) (ci)
#define was_tail_called(ci) ((ci)->callstatus & CIST_TAIL)
#define line_at(p, index) luaG_getfuncline(p, index)
#define has_value(slot) (!isempty(slot))
#define get_key(key, node) getnodekey((lua_State *)NULL, key, node)
#define has_integer_type(value) ttisinteger(value)
#define value_in_slot(slot, offset) s2v((const StackValue *)(slot) + (offset))
#define count_slots_above(L, slot) ((L)->top.p - (const StackValue *)(slot) - 1)
#define store_barrier(L, t, value) luaC_barrierback(L, obj2gco(t), value)
#define heap_size(L) gettotalbytes(G(L))

#endif

#ifdef PUC_55

/* An array part holds no TValue, so these return a copy, which is valid until the next call. */
const TValue *puc_copy_element(Table *t, unsigned offset);
const TValue *puc_copy_value(Table *t, const TValue *key);
const TValue *puc_copy_indexed(Table *t, int64_t index);
const TValue *puc_copy_field(Table *t, TString *name);
unsigned luaS_hash(const char *text, size_t length, unsigned seed);

#define array_size(t) ((t)->asize)
#define array_element(t, offset) puc_copy_element(t, offset)
#define get_element(t, index) puc_copy_indexed(t, index)
#define luaH_get(t, key) puc_copy_value(t, key)
#define luaH_getstr(t, name) puc_copy_field(t, name)
#define delay_collection(L, bytes) luaE_setdebt(G(L), bytes)
#define lua_newstate(allocate, context) (lua_newstate)(allocate, context, puc_seed)

#else

#define array_element(t, offset) (&(t)->array[offset])
#ifdef PUC_54
#define array_size(t) luaH_realasize(t)
#define get_element(t, index) luaH_getint(t, index)
#define delay_collection(L, bytes) luaE_setdebt(G(L), -(l_mem)(bytes))
#endif

#endif

#define opaque puc_opaque

#define each_node(node, t) for (Node *node = (t)->node, *end = node + sizenode(t); node < end; node++)

/* Reports, with no fork, whether a condition holds for every input on this path. */
static inline int is_certain(int condition) { return opaque(!chef_is_symbolic_value(condition) & (condition != 0)); }

/* driver.c */

void puc_repeat_load_limit(void);

static inline int report_unmodeled(const char *name) { return chef_unmodeled(name, __builtin_strlen(name)); }

/* c_modules.c */

void puc_push_c_modules(lua_State *L);

/* tables.c */

int puc_is_index(const TValue *key, int64_t *index);

/* numbers.c */

int puc_as_integer(double number, int64_t *integer);
double puc_sample(double number);

/* libm.c */

/* A bit for each function that this run has reported as unmodeled. */
extern unsigned puc_reported_libm_functions;

/* numerals.c */

/* If it is set, formatting a float as `tostring` does is this unmodeled operation, and in a simulation this limit. */
extern const char *puc_float_text_limit;

/* strings.c */

TString *puc_new_string(lua_State *L, size_t capacity);
void puc_push_input(lua_State *L, size_t min, size_t max, const chef_range *alphabet, size_t range_count);

/* hlpc.c */

/* The values of a function's field `is_library`. The results of the second kind do not depend on the order of a table. */
enum { PUC_LIBRARY = 1, PUC_ORDER_INDEPENDENT_LIBRARY };
void puc_mark_library(Proto *p, int kind);
uint64_t puc_get_function_id(const Proto *p);

static inline uint64_t mix_hash(uint64_t hash, uint64_t value) {
  hash = (hash ^ value) * 0x9e3779b97f4a7c15;
  return hash ^ hash >> 29;
}

/* locate.c */

void puc_note_file(const char *name);
void puc_reply_locate(lua_State *L, const char *known, size_t known_size);

/* roles.c: the behavior of a function is one of these, or else the index of the parameter whose truth decides
   whether it raises an error. */

enum { RAISES_ON_COMPARISON = -3 /* of two parameters */, NOT_HELPER = -2, ALWAYS_RAISES = -1 };
int puc_get_behavior(Proto *p, int call_index, int callee_behavior);

/* frames.c */

typedef enum { NO_ROLE, LIBRARY_ROLE, HELPER_ROLE } Role;

/* A call of a Lua function outside the chef module. */
typedef struct {
  lua_State *thread;
  CallInfo *ci; /* NULL if a tail call has replaced the frame */
  Proto *proto;
  int index; /* of the running instruction */
  Role role;
} Frame;

/* Visits the frames of all running threads, innermost first. */
typedef struct {
  int thread_index;
  lua_State *thread;
  CallInfo *ci;
  const puc_TailCaller *tail_caller, *tail_end;
  int callee_behavior;
} FrameCursor;

extern lua_CFunction puc_error_function, puc_assert_function;
Proto *puc_get_frame_proto(lua_State *L, CallInfo *ci);
FrameCursor puc_start_frames(void);
int puc_next_frame(FrameCursor *cursor, Frame *frame);
void puc_push_location(lua_State *L, const Proto *p, int index);

static inline int get_running_index(const Proto *p, const Instruction *pc) { return pc > p->code ? pc - p->code - 1 : 0; }

/* stack.c */

/* Writes the inside of a JSON string, truncated to fit PUC_TEXT_BYTES, and returns its end. */
enum { PUC_MAX_TEXT = 1024, PUC_TEXT_BYTES = 6 * PUC_MAX_TEXT + 8 };
char *puc_write_text(char *out, const char *text);
/* A BRIEF_STACK ends at the innermost frame with no role. A STOPPED_STACK is that of a run that was interrupted. */
typedef enum { FULL_STACK, BRIEF_STACK, STOPPED_STACK } StackKind;
const char *puc_format_stack(StackKind kind, const char *prefix, const char *suffix);

/* errors.c */

extern int puc_keeps_stacks;
void puc_open_errors(lua_State *L);
void puc_clear_errors(void);
int puc_get_error(lua_State *L);
int puc_get_sole_key(lua_State *L);

/* unwind.c */

/* The thread of each protected call that is running. A resume is one, so this lists the running coroutines. */
extern lua_State *puc_threads[];
extern int puc_depth;
enum chef_outcome puc_call_test(lua_State *L, int argument_count);
void puc_end_test(lua_State *L, enum chef_outcome outcome);

/* order.c */

/* The kinds that loading has reported. A run need not analyze a traversal to avoid reporting those. */
extern unsigned char puc_load_orders;
void puc_report_order(int kinds);
uint64_t puc_expose_address(const void *address);

/* loops.c */

void puc_open_loops(lua_State *L);
int puc_is_order_independent(lua_State *L, CallInfo *ci, Table *t, int kinds);
void puc_finish_monitored_loop(void);
void puc_stop_monitoring(int is_observed);

/* collector.c */

/* Whether the code under test has made a finalizer, or a table with weak values. */
extern int puc_observes_collector;
void puc_open_collector(lua_State *L);
void puc_reset_allocation_count(void);
void puc_count_allocation(size_t size);
void puc_note_traversal(lua_State *L, const Table *t);
int puc_may_have_collected(void);

/* memory.c */

void *puc_allocate(void *context, void *block, size_t old_size, size_t size);

/* system.c */

extern int puc_is_loading_test_file;
FILE *puc_open_text(const char *text, size_t length);

/* stubs.c */

extern lua_CFunction puc_type_function, puc_pcall_function;
int puc_create_stub(lua_State *L);
int puc_get_stub_decision(lua_State *L);
void puc_observe_operands(lua_State *L);

/* versions.c */

int puc_limit_integer_arithmetic(lua_State *L);

/* native.c */

void puc_open_native(lua_State *L);

#endif
