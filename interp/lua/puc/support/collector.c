/* The driver delays the collector, and a stock one may run at any allocation. Its timing is an unmodeled operation
   wherever the code under test can observe it. */
#include "internals.h"

/* A stock interpreter starts with about this much on its heap, and collects when that has doubled. */
enum { STOCK_COLLECTION_BYTES = 32 << 10 };

static const char TIMING[] = "the timing of the garbage collector";

int puc_observes_collector;

static size_t bytes_until_collection;
static lua_CFunction rawset_function;

void puc_open_collector(lua_State *L) {
  lua_getglobal(L, "rawset");
  rawset_function = lua_tocfunction(L, -1);
  lua_pop(L, 1);
  puc_observes_collector = 0;
}

/* Reports whether a simulation has chosen that a collection happens now. */
int puc_may_have_collected(void) { return report_unmodeled(TIMING) && chef_make_symbolic(0, 1); }

void puc_reset_allocation_count(void) { bytes_until_collection = STOCK_COLLECTION_BYTES; }

/* A failure of a run that allocates less can happen on stock, so only a longer run is simulated with a collection. */
void puc_count_allocation(size_t size) {
  if (bytes_until_collection == 0) return;
  bytes_until_collection -= size < bytes_until_collection ? size : bytes_until_collection;
  if (bytes_until_collection == 0 && puc_may_have_collected()) delay_collection(puc_main_thread, 0);
}

/* Returns the function of a frame if it is of the code under test, and else NULL. */
static const Proto *get_tested_proto(lua_State *L, CallInfo *ci) {
  const Proto *p = is_base_frame(L, ci) ? NULL : puc_get_frame_proto(L, ci);
  return p && !p->is_library ? p : NULL;
}

/* Reports whether "k" is the only weak mode among the constants of a function. */
static int names_only_weak_keys(const Proto *p) {
  int names_weak_keys = 0;
  for (const TValue *constant = p->k; constant < p->k + p->sizek; constant++) {
    const char *text = ttisstring(constant) ? getstr(string_of(constant)) : "";
    if (!strcmp(text, "v") || !strcmp(text, "kv") || !strcmp(text, "vk")) return 0;
    names_weak_keys |= !strcmp(text, "k");
  }
  return names_weak_keys;
}

/* Precedes the insertion of the key "__gc" or "__mode". The value is not known yet. Only a traversal can observe that
   an entry with a weak key is gone. */
void puc_note_collector_field(int is_mode) {
  lua_State *L = puc_depth ? puc_threads[puc_depth - 1] : puc_main_thread;
  int is_rawset = !is_base_frame(L, L->ci) && c_function_of(frame_function(L->ci)) == rawset_function;
  const Proto *p = get_tested_proto(L, is_rawset ? frame_caller(L->ci) : L->ci);
  if (!p || (is_mode && names_only_weak_keys(p))) return;
  puc_observes_collector = 1;
  report_unmodeled(TIMING);
}

/* Precedes `next` on a table that has a metatable. */
void puc_note_traversal(lua_State *L, const Table *t) {
  if (!has_value(luaH_getstr(t->metatable, G(L)->tmname[TM_MODE])) || !get_tested_proto(L, frame_caller(L->ci))) return;
  puc_observes_collector = 1;
  report_unmodeled(TIMING);
}
