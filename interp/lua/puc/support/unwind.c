/* Lua's errors without longjmp, and the ways in which a test's call ends. */
#include "internals.h"

/* Lua stops at about 220 nested C calls, and each holds at most two protected ones. */
enum { MAX_DEPTH = 1024 };

lua_State *puc_threads[MAX_DEPTH];
int puc_depth;

/* The depth of the call that runs a test, or 0. */
static int test_depth;
/* Set while puc_end_test unwinds the stack. */
static int is_ending;
static enum chef_outcome ending_outcome;

typedef struct {
  lua_State *L;
  void (*body)(lua_State *, void *);
  void *argument;
} Call;

static void run_call(void *argument) {
  Call *call = argument;
  call->body(call->L, call->argument);
}

/* `call` gives this function the stack frame that chef_try requires. */
void puc_try(lua_State *L, void (*body)(lua_State *, void *), void *argument, volatile int *status) {
  Call call = {L, body, argument};
  int outer_depth = puc_depth;
  if (outer_depth == MAX_DEPTH) abort();
  puc_threads[outer_depth] = L;
  puc_depth = outer_depth + 1;
  int has_thrown = chef_try(run_call, &call);
  if (has_thrown && puc_monitored_orders) puc_stop_monitoring(1);
  if (has_thrown && !is_ending && *status != LUA_YIELD) {
    puc_depth = outer_depth + 1;
    puc_record_error(L, outer_depth == test_depth);
  }
  puc_depth = outer_depth;
  if (has_thrown && is_ending) {
    if (outer_depth > test_depth) chef_throw();
    *status = LUA_ERRERR;
  }
}

/* Calls the function below its arguments, and leaves the value of an error on the stack. */
enum chef_outcome puc_call_test(lua_State *L, int argument_count) {
  test_depth = puc_depth;
  puc_last_jump = NULL;
  puc_clear_errors();
  puc_repeat_load_limit();
  puc_tracing = 1;
  int has_failed = lua_pcall(L, argument_count, 0, 0);
  enum chef_outcome outcome = is_ending ? ending_outcome : has_failed ? CHEF_FAILED : CHEF_PASSED;
  puc_tracing = test_depth = is_ending = puc_keeps_stacks = 0;
  return outcome;
}

void puc_end_test(lua_State *L, enum chef_outcome outcome) {
  if (!test_depth) luaL_error(L, "chef.assume may be called only while a test runs");
  is_ending = 1;
  ending_outcome = outcome;
  chef_throw();
}
