/* The exports of docs/engines.md. All requests but `where` and `locate` are forwarded to the Lua module chef.driver. */
#include <unistd.h>

#include "internals.h"

/* The indexes of chef.driver's functions on the main thread's stack. */
enum { RUN = 1, SERVE = 2 };

/* The collector waits until a run has allocated this much, so that nearly every path is free of it. */
enum { RUN_HEADROOM = 16 << 20 };
/* Between runs it waits for at least this much garbage. */
enum { MIN_GARBAGE = 256 << 10 };

static const char BOOT[] =
    "package.path = '/chef/lib/?.lua' local driver = require 'chef.driver' return driver.run, driver.serve";
static const char WHERE[] = "where", LOCATE[] = "locate";

int chef_optimize, puc_exact_order;
lua_State *puc_main_thread;

static size_t live_size;
static int is_loading;
static char load_limit[128];

CHEF_EXPORT(chef_trace_buffer) void *chef_trace_buffer(void) {
  static uint64_t buffer[CHEF_TRACE_BYTES / sizeof(uint64_t)];
  return buffer;
}

void puc_report_limit(const char *name) {
  if (is_loading && !load_limit[0]) snprintf(load_limit, sizeof load_limit, "%s", name);
  chef_limit(name, strlen(name));
}

void puc_repeat_load_limit(void) {
  if (load_limit[0]) puc_report_limit(load_limit);
}

static void abort_on_error(lua_State *L) {
  fprintf(stderr, "the Lua driver failed: %s\n", lua_tostring(L, -1));
  abort();
}

static void start_interpreter(void) {
  const char *directory = getenv("PWD");
  if (directory) chdir(directory);
  /* A line-buffered stream would branch on each byte that is printed. */
  setvbuf(stdout, NULL, _IOFBF, 0);
  puc_seed = chef_hash_seed() * 0x9e3779b9;
  lua_State *L = puc_main_thread = lua_newstate(puc_allocate, NULL);
  luaL_openlibs(L);
  lua_settop(L, 0);
  puc_open_errors(L);
  puc_open_loops(L);
  puc_open_native(L);
  if (luaL_dostring(L, BOOT)) abort_on_error(L);
  puc_open_collector(L);
}

static int run_collector(lua_State *L) {
  lua_gc(L, LUA_GCCOLLECT, 0);
  return 0;
}

static void collect_garbage(lua_State *L) {
  lua_settop(L, SERVE);
  /* A finalizer may raise an error. */
  lua_pushcfunction(L, run_collector);
  lua_pcall(L, 0, 0, 0);
  lua_settop(L, SERVE);
  live_size = heap_size(L);
}

/* Each run reports its own observations. */
static void reset_observations(void) {
  puc_unreported_orders = PUC_ORDER_KINDS;
  puc_reported_libm_functions = 0;
  puc_reset_allocation_count();
}

static void clean_up(lua_State *L) {
  fflush(stdout);
  lua_settop(L, SERVE);
  if (!chef_optimize && heap_size(L) > 2 * live_size + MIN_GARBAGE) collect_garbage(L);
}

CHEF_EXPORT(chef_run) void chef_run(int test, int flags) {
  lua_State *L = puc_main_thread;
  chef_optimize = flags & CHEF_OPTIMIZE;
  puc_exact_order = chef_optimize && flags & CHEF_EXACT_ORDER;
  puc_logs_keys = flags & CHEF_LOG_KEYS;
  reset_observations();
  delay_collection(L, RUN_HEADROOM);
  lua_pushvalue(L, RUN);
  lua_pushinteger(L, test);
  if (lua_pcall(L, 1, 2, 0)) chef_outcome(CHEF_UNSUPPORTED, 0);
  else chef_outcome(lua_tointeger(L, -2), lua_tonumber(L, -1));
  clean_up(L);
  chef_optimize = puc_exact_order = puc_logs_keys = 0;
}

CHEF_EXPORT(chef_serve) void chef_serve(void) {
  char word[sizeof WHERE];
  size_t size = chef_read_request(word, sizeof word);
  if (size == sizeof WHERE && memcmp(word, WHERE, size) == 0) {
    const char *json = puc_format_stack(STOPPED_STACK, "{\"stack\":[", "]}");
    chef_reply(json, strlen(json));
    return;
  }
  if (!puc_main_thread) start_interpreter();
  lua_State *L = puc_main_thread;
  char *request = lua_newuserdata(L, size + 1);
  request[chef_read_request(request, size)] = '\0';
  if (strcmp(request, LOCATE) == 0) {
    puc_reply_locate(L, request + sizeof LOCATE, size - sizeof LOCATE);
    clean_up(L);
    return;
  }
  is_loading = strcmp(request, "load") == 0 || strcmp(request, "check") == 0 || strcmp(request, "set_up") == 0;
  if (is_loading) load_limit[0] = puc_load_orders = 0;
  else delay_collection(L, RUN_HEADROOM);
  reset_observations();
  lua_pushvalue(L, SERVE);
  lua_pushlstring(L, request, size);
  if (lua_pcall(L, 1, 1, 0)) abort_on_error(L);
  const char *reply = lua_tolstring(L, -1, &size);
  chef_reply(reply, size);
  if (is_loading) {
    puc_load_orders = PUC_ORDER_KINDS & ~puc_unreported_orders;
    /* A stock interpreter need not have collected by the first call. */
    if (!puc_observes_collector) collect_garbage(L);
  }
  is_loading = 0;
  clean_up(L);
}
