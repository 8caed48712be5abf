/* The module chef.native, which symapi/lua/chef/native.lua documents. */
#include "internals.h"

static int draw_integer(lua_State *L) {
  lua_pushinteger(L, chef_make_symbolic(lua_tointeger(L, 1), lua_tointeger(L, 2)));
  return 1;
}

/* Maps the bits of doubles to integers in the same order, and back. */
static int64_t to_ordered(int64_t bits) { return bits ^ (bits >> 63 & INT64_MAX); }

static int64_t get_rank(lua_State *L, int index) {
  union { double number; int64_t bits; } value = {lua_tonumber(L, index)};
  return to_ordered(value.bits);
}

/* Returns the rank of the first float of draw_float. Just below minus infinity lies a NaN. And 0 is not above -0,
 * though its bits are. */
static int64_t get_first_rank(lua_State *L) {
  int64_t first = get_rank(L, 1), last = get_rank(L, 2);
  return (first < last ? first : last) - lua_toboolean(L, 3);
}

static int draw_float(lua_State *L) {
  union { int64_t bits; double number; } drawn = {to_ordered(chef_make_symbolic(get_first_rank(L), get_rank(L, 2)))};
  lua_pushnumber(L, drawn.number);
  return 1;
}

static int push_offset(lua_State *L, int64_t low, int64_t value) {
  char digits[24];
  snprintf(digits, sizeof digits, "%llu", value < low ? 0 : (unsigned long long)value - low);
  lua_pushstring(L, digits);
  return 1;
}

static int encode_integer(lua_State *L) { return push_offset(L, lua_tointeger(L, 1), lua_tointeger(L, 2)); }

static int encode_float(lua_State *L) {
  int64_t first = get_first_rank(L), last = get_rank(L, 2), rank = isnan(lua_tonumber(L, 4)) ? first : get_rank(L, 4);
  return push_offset(L, first, rank < last ? rank : last);
}

static int start_span(lua_State *L) {
  chef_start_span(lua_tointeger(L, 1), lua_toboolean(L, 2));
  return 0;
}

static int end_span(lua_State *L) {
  (void)L;
  chef_end_span();
  return 0;
}

static int draw_string(lua_State *L) {
  chef_range alphabet[128];
  size_t min = lua_tointeger(L, 1), max = lua_tointeger(L, 2), size;
  const unsigned char *bounds = (const unsigned char *)lua_tolstring(L, 3, &size);
  for (size_t i = 0; i < size / 2; i++) alphabet[i] = (chef_range){bounds[2 * i], bounds[2 * i + 1]};
  puc_push_input(L, min, max, alphabet, size / 2);
  return 1;
}

static int call_test(lua_State *L) {
  lua_pushinteger(L, puc_call_test(L, lua_gettop(L) - 1));
  lua_insert(L, 1);
  return lua_gettop(L);
}

static int assume(lua_State *L) {
  int is_true = lua_toboolean(L, 1);
  /* On wazero a failed chef_assume would leave Lua in mid-call, unfit for the next run. */
  if (chef_optimize) chef_assume(is_true);
  else if (!is_true) puc_end_test(L, CHEF_REJECTED);
  return 0;
}

static int finish_test(lua_State *L) {
  puc_end_test(L, CHEF_PASSED);
  return 0;
}

static int keep_stacks(lua_State *L) {
  puc_keeps_stacks = 1;
  return 0;
}

static int get_location(lua_State *L) {
  FrameCursor cursor = puc_start_frames();
  Frame frame;
  if (!puc_next_frame(&cursor, &frame)) return 0;
  puc_push_location(L, frame.proto, frame.index);
  return 2;
}

static int mask_symbolic(lua_State *L) {
  size_t length;
  const char *text = lua_tolstring(L, 1, &length);
  lua_settop(L, 1);
  if (!puc_is_marked(string_of(stack_top(L) - 1))) return 1;
  if (chef_is_symbolic_value(length)) text = "?", length = 1;
  length = chef_concretize(length);
  char *masked = lua_newuserdata(L, length);
  for (size_t i = 0; i < length; i++) masked[i] = chef_is_symbolic(text + i, 1) ? '?' : chef_concretize(text[i]);
  lua_pushlstring(L, masked, length);
  return 1;
}

static int report_limit(lua_State *L) {
  puc_report_limit(lua_tostring(L, 1));
  return 0;
}

static int report_unmodeled_operation(lua_State *L) {
  lua_pushboolean(L, report_unmodeled(lua_tostring(L, 1)));
  return 1;
}

static int report_unset_variable(lua_State *L) {
  size_t length;
  const char *name = lua_tolstring(L, 1, &length);
  lua_pushboolean(L, chef_unset_variable(name, length));
  return 1;
}

static int check_system_path(lua_State *L) {
  lua_pushboolean(L, is_system_path(lua_tostring(L, 1)));
  return 1;
}

/* The first upvalue is that of the stock function, which runs in this frame and so reports errors as it always does. */
enum { STOCK_UPVALUE = 2, HANDLER_UPVALUE = 3 };

static int call_intercepted(lua_State *L) {
  int argument_count = lua_gettop(L);
  luaL_checkstack(L, argument_count + 1, "too many arguments");
  lua_pushvalue(L, lua_upvalueindex(HANDLER_UPVALUE));
  for (int i = 1; i <= argument_count; i++) lua_pushvalue(L, i);
  lua_call(L, argument_count, LUA_MULTRET);
  int result_count = lua_gettop(L) - argument_count;
  return result_count ? result_count : lua_tocfunction(L, lua_upvalueindex(STOCK_UPVALUE))(L);
}

static int intercept(lua_State *L) {
  if (!lua_getupvalue(L, 1, 1)) lua_pushnil(L);
  lua_pushvalue(L, 1);
  lua_pushvalue(L, 2);
  lua_pushcclosure(L, call_intercepted, HANDLER_UPVALUE);
#ifndef PUC_54
  lua_getfenv(L, 1);
  lua_setfenv(L, -2);
#endif
  return 1;
}

static int mark_library(lua_State *L) {
  int kind = lua_toboolean(L, 2) ? PUC_ORDER_INDEPENDENT_LIBRARY : PUC_LIBRARY;
  lua_settop(L, 1);
  if (is_lua_function(stack_top(L) - 1)) puc_mark_library(proto_of(stack_top(L) - 1), kind);
  return 0;
}

static int limit_float_text(lua_State *L) {
  puc_float_text_limit = strdup(lua_tostring(L, 1));
  return 0;
}

static int reply(lua_State *L) {
  size_t size;
  const char *json = lua_tolstring(L, 1, &size);
  chef_reply(json, size);
  return 0;
}

static int load_file(lua_State *L) {
  puc_is_loading_test_file = lua_toboolean(L, 2);
  int has_failed = luaL_loadfile(L, lua_tostring(L, 1));
  puc_is_loading_test_file = 0;
  if (!has_failed) return 1;
  lua_pushnil(L);
  lua_insert(L, -2);
  return 2;
}

static int reset_process(lua_State *L) {
  fflush(NULL);
  puc_srand(1);
  return 0;
}

static int get_parameters(lua_State *L) {
  const Proto *p = is_lua_function(stack_top(L) - 1) ? proto_of(stack_top(L) - 1) : NULL;
  lua_newtable(L);
  for (int i = 0; p && i < p->numparams && i < p->sizelocvars; i++) {
    lua_pushstring(L, getstr(p->locvars[i].varname));
    lua_rawseti(L, -2, i + 1);
  }
  return 1;
}

/* In both versions a file's userdata starts with its FILE. */
static FILE **stdin_handle;

static int set_stdin(lua_State *L) {
  size_t length;
  const char *text = luaL_checklstring(L, 1, &length);
  lua_setfield(L, LUA_REGISTRYINDEX, "chef.stdin");
  *stdin_handle = puc_open_text(text, length);
  return 0;
}

static const luaL_Reg primitives[] = {
    {"assume", assume},
    {"call_test", call_test},
    {"create_stub", puc_create_stub},
    {"draw_float", draw_float},
    {"draw_integer", draw_integer},
    {"draw_string", draw_string},
    {"encode_float", encode_float},
    {"encode_integer", encode_integer},
    {"end_span", end_span},
    {"finish_test", finish_test},
    {"get_error", puc_get_error},
    {"get_location", get_location},
    {"get_parameters", get_parameters},
    {"get_sole_key", puc_get_sole_key},
    {"get_stub_decision", puc_get_stub_decision},
    {"intercept", intercept},
    {"is_system_path", check_system_path},
    {"keep_stacks", keep_stacks},
    {"limit_float_text", limit_float_text},
#ifdef PUC_54
    {"limit_integer_arithmetic", puc_limit_integer_arithmetic},
#endif
    {"load_file", load_file},
    {"mark_library", mark_library},
    {"mask_symbolic", mask_symbolic},
    {"reply", reply},
    {"report_limit", report_limit},
    {"report_unmodeled", report_unmodeled_operation},
    {"report_unset_variable", report_unset_variable},
    {"reset_process", reset_process},
    {"set_stdin", set_stdin},
    {"start_span", start_span},
};

void puc_open_native(lua_State *L) {
  (void)luaL_dostring(L, "return pcall, type, io.stdin, package.loaded");
  puc_pcall_function = lua_tocfunction(L, -4);
  puc_type_function = lua_tocfunction(L, -3);
  stdin_handle = lua_touserdata(L, -2);
  lua_newtable(L);
  for (size_t i = 0; i < sizeof primitives / sizeof *primitives; i++) {
    lua_pushcfunction(L, primitives[i].func);
    lua_setfield(L, -2, primitives[i].name);
  }
  puc_push_c_modules(L);
  lua_setfield(L, -2, "c_modules");
  lua_pushliteral(L, PUC_ENGINE);
  lua_setfield(L, -2, "engine");
  lua_setfield(L, -2, "chef.native");
  lua_pop(L, 4);
}
