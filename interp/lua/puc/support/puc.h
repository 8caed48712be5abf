/* What the patches of Lua 5.1, 5.4 and 5.5 call. The recipe includes this header before every file. */
#ifndef PUC_H
#define PUC_H

/* These come first, so that the macros below replace uses and not declarations. */
#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "as_linux.h"
#include "chef.h"

struct CallInfo;
struct lua_State;
struct Proto;
struct Table;

/* PUC_54 is defined from Lua 5.4 on. The recipe of 5.5 defines PUC_55 too. */
#if __has_include("lprefix.h")
#define PUC_54 1
typedef struct TValue puc_Value;
typedef struct TString puc_String;
#else
typedef struct lua_TValue puc_Value;
typedef union TString puc_String;
#endif

/* True only while chef_run runs on the symbolic VM. It guards every optimization. */
extern int chef_optimize;
/* True only under the flag CHEF_EXACT_ORDER. */
extern int puc_exact_order;

#define puc_is_symbolic(integer) (chef_optimize && chef_is_symbolic_value(integer))
#define puc_concrete(integer) (chef_optimize ? (__typeof__(integer))chef_concretize(integer) : (integer))

/* Hides a value from the compiler, which would otherwise split one branch on `a & b` into two. */
static inline int puc_opaque(int value) {
  __asm__("" : "+r"(value));
  return value;
}

static inline uint64_t puc_bits(double number) {
  union { double number; uint64_t bits; } both = {number};
  return both.bits;
}

/* driver.c */

extern struct lua_State *puc_main_thread;

/* Calls chef_limit. A limit that is met during `load` applies to every later call too. */
void puc_report_limit(const char *name);

/* hlpc.c */

extern int puc_tracing;
extern const uint32_t *puc_last_jump;
void puc_name_chunk(struct Proto *chunk);

/* The sum of this and an instruction's address is its HLPC, and 0 means not to log. Hooks are off within a finalizer,
   whose timing the collector decides, so it is not part of a path. */
#define puc_hlpc_base(L, p) (puc_tracing && (L)->allowhook ? (p)->hlpc_base : 0)
#define puc_log(base, pc, opcode) \
  if (base) chef_log_hlpc((base) + (uintptr_t)(pc), opcode)

/* Logs a step of a parser in a C module, as if its line were an instruction. `outcome` is below 256. */
#define puc_log_c_step(outcome) \
  if (puc_tracing) chef_log_hlpc(((uint64_t)1 << 53) + (__LINE__ << 8) + puc_concrete(outcome), 0)

/* A bit in the field `order` of a table that a C module has made of its input. */
enum { PUC_DECODED = 16 };
void puc_mark_decoded(struct lua_State *L);
void puc_log_field_read(struct Table *t, const puc_Value *key);
#define puc_note_field_read(container, key) \
  if (ttistable(container) && hvalue(container)->order & PUC_DECODED) puc_log_field_read(hvalue(container), key)

/* A run cannot tell a keyword from a name that the input has made up, so keys have few classes. */
extern int puc_logs_keys;
#define puc_log_key(base, key, value, hash) \
  if (puc_logs_keys && (base) && ttisstring(key) && !ttisnil(value)) chef_log_key((hash) % 64)

/* frames.c */

/* A frame that a tail call has replaced. `proto` is valid only while no function has been freed since. */
typedef struct {
  struct Proto *proto;
  const uint32_t *pc;
  unsigned freed_proto_count;
} puc_TailCaller;

/* The last of the frames that tail calls have replaced, innermost first. */
typedef struct { puc_TailCaller frames[2]; } puc_TailCallers;

/* How a function raises the error of one of its calls; roles.c computes it. */
typedef struct { int16_t call_index, callee, behavior; } puc_RoleCache;

extern unsigned puc_freed_proto_count;

/* Precedes a tail call by the function p. A test framework's frames are not kept. */
#define puc_note_tail_call(ci, was_tail_called, p, pc) { \
  puc_TailCaller *callers = (ci)->tail_callers.frames; \
  if (!(was_tail_called)) callers[0].proto = callers[1].proto = NULL; \
  if (!(p)->is_library) callers[1] = callers[0], callers[0] = (puc_TailCaller){p, pc, puc_freed_proto_count}; }

/* errors.c */

void puc_record_error(struct lua_State *L, int ends_test);
void puc_note_failed_assertion(struct lua_State *L);
void puc_note_failure_result(struct lua_State *L, int first_register);

/* unwind.c */

void puc_try(struct lua_State *L, void (*body)(struct lua_State *, void *), void *argument, volatile int *status);

/* bytes.c */

enum {
  PUC_UPPER = 1, PUC_LOWER = 2, PUC_DIGIT = 4, PUC_HEX = 8, PUC_SPACE = 16, PUC_PUNCT = 32, PUC_CONTROL = 64,
  PUC_ALPHA = PUC_UPPER | PUC_LOWER, PUC_ALNUM = PUC_ALPHA | PUC_DIGIT,
};
extern const unsigned char puc_classes[256];

/* The classes of the C locale, with no branch. */
#define puc_in(c, classes) ((puc_classes[(unsigned char)(c)] & (classes)) != 0)
#undef isalpha
#undef isdigit
#undef isgraph
#undef islower
#undef isspace
#undef isupper
#define isalnum(c) puc_in(c, PUC_ALNUM)
#define isalpha(c) puc_in(c, PUC_ALPHA)
#define iscntrl(c) puc_in(c, PUC_CONTROL)
#define isdigit(c) puc_in(c, PUC_DIGIT)
#define isgraph(c) puc_in(c, PUC_ALNUM | PUC_PUNCT)
#define islower(c) puc_in(c, PUC_LOWER)
#define ispunct(c) puc_in(c, PUC_PUNCT)
#define isspace(c) puc_in(c, PUC_SPACE)
#define isupper(c) puc_in(c, PUC_UPPER)
#define isxdigit(c) puc_in(c, PUC_HEX)
#define tolower puc_tolower
#define toupper puc_toupper

static inline int puc_tolower(int c) { return c + (isupper(c) << 5); }
static inline int puc_toupper(int c) { return c - (islower(c) << 5); }
/* The value of a letter or a digit, in a base of up to 36. */
static inline int puc_digit(int c) { return (c & 31) + 9 - 25 * isdigit(c); }

#define strlen puc_strlen

size_t puc_strlen(const char *s);
void puc_concretize_bytes(const char *bytes, size_t size);
int puc_equal_bytes(const char *a, const char *b, size_t size);
const char *puc_find_bytes(const char *text, size_t size, const char *needle, size_t needle_size);
int puc_match_set(int c, const char *open, const char *close, int (*match_class)(int, int));

/* strings.c */

#ifdef PUC_54
/* A symbolic string is a long one, whatever its length, with this in `extra`. */
enum { PUC_SYMBOLIC = 2 };
#define puc_is_marked(s) ((s)->tt == LUA_VLNGSTR && (s)->extra == PUC_SYMBOLIC)
#define puc_capacity(s) ((s)->hash)
void puc_mark_if_symbolic(puc_String *string);
#else
#define puc_is_marked(s) ((s)->tsv.symbolic)
#define puc_capacity(s) ((s)->tsv.hash)
#endif

puc_String *puc_copy_if_symbolic(struct lua_State *L, const char **bytes, size_t *length);
int puc_equal_strings(const puc_String *a, const puc_String *b);
int puc_compare_strings(const puc_String *a, const puc_String *b);

/* tables.c */

#ifdef PUC_54
#define puc_is_symbolic_key(key) \
  (ttislngstring(key) ? puc_is_marked(tsvalue(key)) : ttisnumber(key) && puc_is_symbolic(val_(key).i))
#else
#define puc_is_symbolic_key(key) \
  (ttisstring(key) ? puc_is_marked(rawtsvalue(key)) : ttisnumber(key) && puc_is_symbolic(puc_bits(nvalue(key))))
#endif
#define puc_needs_scan(t, key) (chef_optimize && ((t)->flat || puc_is_symbolic_key(key)))
#ifdef PUC_55
/* This is luaH_get, for a macro of Lua's that passes no state. */
#define puc_get_in_L(t, key, result) \
  (puc_is_symbolic_key(key) ? puc_read_into(L, t, key, result) : luaH_get(t, key, result))
unsigned char puc_read_into(struct lua_State *L, struct Table *t, const puc_Value *key, puc_Value *result);
int puc_insert_key(struct Table *t, const puc_Value *key, const puc_Value *value);
#else
#define puc_get(L, t, key) (puc_is_symbolic_key(key) ? puc_read(L, t, key) : luaH_get(t, key))
/* The same, for a macro of Lua's that passes no state. */
#define puc_get_in_L(t, key) puc_get(L, t, key)
puc_Value *puc_add_key(struct lua_State *L, struct Table *t, const puc_Value *key, int has_nodes);
#endif

const puc_Value *puc_find(struct Table *t, const puc_Value *key);
const puc_Value *puc_find_integer(struct Table *t, int64_t key);
const puc_Value *puc_find_string(struct Table *t, puc_String *key);
const puc_Value *puc_read(struct lua_State *L, struct Table *t, const puc_Value *key);
unsigned puc_get_grown_size(struct Table *t);
unsigned puc_get_traversal_index(struct lua_State *L, struct Table *t, const puc_Value *key);
unsigned puc_hash_symbolic_string(puc_String *key);

/* Under CHEF_EXACT_ORDER the main position of a symbolic key is symbolic, and the path forks on it. */
#define puc_concrete_node(t, position) \
  (puc_exact_order ? (t)->node + chef_concretize((position) - (t)->node) : (position))

/* order.c */

/* The field `order` of a table holds the kinds of chef.h that the positions of its keys depend on. With this bit, so
   does the size of its array part. */
enum { PUC_ORDER_KINDS = 7, PUC_VARIABLE_SIZES = 8 };

/* The kinds that this run has not reported yet, and those of a traversal that loops.c is monitoring. */
extern unsigned char puc_unreported_orders, puc_monitored_orders;
/* The kinds that a table inherits if it gets a key now, as that traversal decides the order of insertion. */
extern unsigned char puc_inherited_orders;
/* Zero for the hash seed 0, and else a number with well-mixed bits. */
extern unsigned puc_seed;

#if defined PUC_LUAJIT
/* LuaJIT has other hash functions, so no order of this engine is known to be one of its own. */
#define puc_get_key_order(key) CHEF_ADDRESS_ORDER
#else
#ifdef PUC_54
#define PUC_STRING_ORDER CHEF_SEEDED_ORDER
#else
#define PUC_STRING_ORDER 0
#endif
#define puc_get_key_order(key) \
  (ttisstring(key) ? PUC_STRING_ORDER : ttisnumber(key) || ttisboolean(key) ? 0 : CHEF_ADDRESS_ORDER)
#endif

/* Precedes the insertion of a key. Whether it reuses the node of a removed key decides when the table is resized. */
#define puc_note_new_key(t, key, reuses_node) \
  (puc_is_collector_field(key) ? puc_note_collector_field(puc_is_event(key, TM_MODE)) : (void)0, \
   (t)->order |= ((t)->lsizenode ? puc_get_key_order(key) : 0) | puc_inherited_orders | \
                 ((reuses_node) || (puc_inherited_orders && ttisnumber(key)) ? PUC_VARIABLE_SIZES : 0))
#define puc_hash_address(address) ((((unsigned)(uintptr_t)(address) ^ puc_seed) * 0x9e3779b1u) >> 4)
#define puc_note_length(t) \
  if (((t)->order & PUC_VARIABLE_SIZES) && ((t)->order & puc_unreported_orders)) \
    puc_observe_border(t, (t)->order & PUC_ORDER_KINDS)

/* This is lua_next on the first argument, for the functions that show a table's order to the code. */
#define puc_next(L) \
  (puc_get_first_table(L)->order & puc_unreported_orders || puc_monitored_orders || \
   puc_get_first_table(L)->metatable ? puc_observe_next(L) : lua_next(L, 1))
#ifdef PUC_54
#define puc_get_first_table(L) hvalue(s2v((L)->ci->func.p + 1))
#else
#define puc_get_first_table(L) hvalue((L)->base)
#endif

int puc_observe_next(struct lua_State *L);
void puc_observe_table(struct lua_State *L, int index);
void puc_observe_border(struct Table *t, int kinds);

/* collector.c */

#define puc_is_event(key, event) ((void *)gcvalue(key) == (void *)G(puc_main_thread)->tmname[event])
#define puc_is_collector_field(key) (ttisstring(key) && (puc_is_event(key, TM_GC) || puc_is_event(key, TM_MODE)))
void puc_note_collector_field(int is_mode);

/* c_modules.c */

int puc_get_symbolic_bits(struct lua_State *L, int index, uint32_t *bits);
double puc_strtod(const char *text, char **end);
int puc_lock_file(void);
void puc_note_attribute(const char *name);

/* stubs.c */

#ifdef PUC_54
#define puc_is_userdata(value) ttisfulluserdata(value)
#else
#define puc_is_userdata(value) ttisuserdata(value)
#endif

/* These are true only in a simulation. */
#define puc_is_false_stub(value) (puc_is_userdata(value) && puc_decide_falsehood(value))
#define puc_is_equal_stub(a, b) ((puc_is_userdata(a) || puc_is_userdata(b)) && puc_decide_equality(a, b))
#define puc_note_observation(value) \
  if (puc_is_userdata(value)) puc_observe_stub(value)

int puc_decide_falsehood(const puc_Value *value);
int puc_decide_equality(const puc_Value *a, const puc_Value *b);
void puc_observe_stub(const puc_Value *value);

/* loops.c */

void puc_check_monitored_call(struct lua_State *L, const void *function_slot);

/* memory.c */

/* A string below this size is built as upstream builds it. */
enum { PUC_LARGE_STRING = 1 << 16 };

/* Returns size, or ends the run if a request for that many bytes is a finding. */
static inline uint64_t puc_check_request(uint64_t size) {
  if (size > CHEF_MAX_ALLOCATION) chef_oversized_allocation(size);
  return size;
}

int puc_is_large_string(uint64_t length);
int puc_push_repeated(struct lua_State *L, const char *text, size_t length, const char *separator,
                      size_t separator_length, size_t count);
void puc_check_table_concat(struct lua_State *L, int64_t first, int64_t last, size_t separator_length);

/* libm.c */

double puc_adjust_inexact(int function_id, double result);
double puc_call_pow(double base, double exponent);

#define acos(x) puc_adjust_inexact(1, acos(x))
#define asin(x) puc_adjust_inexact(2, asin(x))
#define atan(x) puc_adjust_inexact(3, atan(x))
#define atan2(y, x) puc_adjust_inexact(4, atan2(y, x))
#define cos(x) puc_adjust_inexact(5, cos(x))
#define cosh(x) puc_adjust_inexact(6, cosh(x))
#define exp(x) puc_adjust_inexact(7, exp(x))
#define log(x) puc_adjust_inexact(8, log(x))
#define log10(x) puc_adjust_inexact(9, log10(x))
#define log2(x) puc_adjust_inexact(10, log2(x))
#define sin(x) puc_adjust_inexact(11, sin(x))
#define sinh(x) puc_adjust_inexact(12, sinh(x))
#define tan(x) puc_adjust_inexact(13, tan(x))
#define tanh(x) puc_adjust_inexact(14, tanh(x))

/* numbers.c */

/* A cast as x86-64 does it: a value out of range becomes INT64_MIN. */
static inline int64_t puc_to_signed(double number) {
  return number < 0x1p63 ? __builtin_wasm_trunc_saturate_s_i64_f64(number) : INT64_MIN;
}

static inline uint64_t puc_to_unsigned(double number) {
  return number >= 0x1p63 ? puc_to_signed(number - 0x1p63) ^ INT64_MIN : puc_to_signed(number);
}

/* A size past 32 bits must not wrap. */
static inline size_t puc_size(uint64_t size) { return size > PTRDIFF_MAX ? PTRDIFF_MAX : size; }

double puc_modulo(double a, double b);
double puc_divide(double a, double b);
double puc_negate(double number);
double puc_fmod(double a, double b);
double puc_pow(double base, double exponent);

/* numerals.c */

size_t puc_parse_number(const char *text, puc_Value *result);
int puc_scan_number(FILE *file, double *result);
int puc_snprintf(char *out, size_t size, const char *format, ...);

#define fmod puc_fmod
#define pow puc_pow
#define snprintf puc_snprintf
#define sprintf(out, ...) puc_snprintf(out, INT32_MAX, __VA_ARGS__)

/* system.c */

int puc_system(const char *command);
FILE *puc_popen(void);
int puc_accept_byte_order_mark(void);
FILE *puc_fopen(const char *path, const char *mode);
int puc_fclose(FILE *file);
int puc_tmpname(char *name);
FILE *puc_tmpfile(void);

#define system puc_system
#define fopen(path, mode) puc_fopen(path, mode)
#define fclose(file) puc_fclose(file)
#define tmpfile puc_tmpfile

/* random.c */

int puc_rand(void);
void puc_srand(unsigned seed);

#define rand puc_rand
#define srand puc_srand

#ifdef PUC_54
/* Lua 5.4 lets these be set from outside; the patch of 5.1 sets its own in luaconf.h. */
#define LUAI_THROW(L, c) chef_throw()
#define LUAI_TRY(L, c, ...) puc_try(L, f, ud, &(c)->status)
#define luai_jmpbuf int
#ifdef PUC_55
/* This seeds math.random. The driver passes the seed of the hash function itself. */
#define luai_makeseed() 0u
#else
#define luai_makeseed(L) puc_seed
#endif
#define l_randomizePivot(...) 0u
#define LUA_TMPNAMBUFSIZE 32
#define lua_tmpnam(name, error) ((error) = puc_tmpname(name))
#define l_popen(L, command, mode) puc_popen()
#define l_pclose(L, file) (-1)
#define l_fseek fseeko
#define l_ftell ftello
#define l_seeknum off_t
#endif

#endif
