/* The C modules that are linked into the image, and what their patches call. */
#include <errno.h>

#include "internals.h"

int luaopen_bit(lua_State *L), luaopen_cjson(lua_State *L), luaopen_cjson_safe(lua_State *L);
int luaopen_lfs(lua_State *L), luaopen_lpeg(lua_State *L);

static const luaL_Reg loaders[] = {
    {"bit", luaopen_bit}, {"cjson", luaopen_cjson}, {"cjson.safe", luaopen_cjson_safe},
    {"lfs", luaopen_lfs}, {"lpeg", luaopen_lpeg},
};

void puc_push_c_modules(lua_State *L) {
  lua_newtable(L);
  for (size_t i = 0; i < sizeof loaders / sizeof *loaders; i++) {
    lua_pushcfunction(L, loaders[i].func);
    lua_setfield(L, -2, loaders[i].name);
  }
}

/* Reports whether an argument is a symbolic integer, and stores its low bits. */
int puc_get_symbolic_bits(lua_State *L, int index, uint32_t *bits) {
  if (!chef_optimize || lua_type(L, index) != LUA_TNUMBER) return 0;
  int64_t integer = lua_tointeger(L, index);
  if (!chef_is_symbolic_value(integer)) return 0;
  if (!has_integer_type(frame_register(L->ci, index - 1)) && !puc_as_integer(lua_tonumber(L, index), &integer)) return 0;
  *bits = integer;
  /* Upstream rounds a larger number in its own way. */
  const int64_t max_exact = (int64_t)1 << 51;
  return opaque((integer > -max_exact) & (integer < max_exact));
}

static const char *skip_digits(const char *text) {
  while (isdigit(*text)) text++;
  return text;
}

/* This is strtod, which keeps a decimal integer symbolic and uses no software floats for one. */
double puc_strtod(const char *text, char **end) {
  enum { MAX_LENGTH = 63 };
  if (!chef_optimize) return strtod(text, end);
  const char *digits = text + chef_concretize(*text == '-'), *last = skip_digits(digits);
  if (last == digits || puc_tolower(*last) == 'x') return strtod(text, end);
  if (*last == '.') last = skip_digits(last + 1);
  if (puc_tolower(*last) == 'e') {
    const char *exponent = last + 1 + chef_concretize(opaque((last[1] == '+') | (last[1] == '-')));
    if (isdigit(*exponent)) last = skip_digits(exponent);
  }
  if (last - text > MAX_LENGTH) return strtod(text, end);
  char numeral[MAX_LENGTH + 1] = {0};
  TValue value;
  puc_parse_number(memcpy(numeral, text, last - text), &value);
  *end = (char *)last;
  double number = nvalue(&value);
  return digits != text && number == 0 ? -0.0 : number;
}

/* Marks the table at the top of the stack. */
void puc_mark_decoded(lua_State *L) { hvalue(stack_top(L) - 1)->order |= PUC_DECODED; }

static int is_nonempty_string(const TValue *value) { return ttisstring(value) && string_length(string_of(value)) > 0; }

/* Logs the type of the field. Only a string that is not empty can be symbolic, and so give a comparison hint. So this
   also logs whether the field, or a key of a table that lacks the field, is such a string. */
void puc_log_field_read(Table *t, const TValue *key) {
  if (!ttisstring(key)) return;
  const TValue *value = luaH_get(t, key);
  int has_text = is_nonempty_string(value), type = ttype(value);
  each_node(node, t) {
    TValue stored;
    get_key(&stored, node);
    has_text |= type == LUA_TNIL && has_value(gval(node)) && is_nonempty_string(&stored);
  }
  puc_log_c_step(2 * type + has_text);
}

/* Returns the result of fcntl for a lock. */
int puc_lock_file(void) {
  errno = EAGAIN;
  return report_unmodeled("a lock on a file") && chef_make_symbolic(0, 1) ? -1 : 0;
}

/* Precedes the result of lfs.attributes. A null name stands for all of them. */
void puc_note_attribute(const char *name) {
  static const char *const modeled_names[] = {"mode", "size", "access", "modification", "change"};
  const char *operation = "the permissions, the owner or the inode of a file";
  for (size_t i = 0; name && i < sizeof modeled_names / sizeof *modeled_names; i++) {
    if (!strcmp(name, modeled_names[i])) return;
  }
  if (report_unmodeled(operation) && name) puc_report_limit(operation);
}
