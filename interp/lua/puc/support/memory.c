/* Lua's allocator, and the requests for memory that it must see before upstream makes them piece by piece. */
#include "internals.h"

/* The size of a string's header and terminator on a 64-bit machine. */
enum { STRING_OVERHEAD = 25 };

static size_t largest_block_size;

void *puc_allocate(void *context, void *block, size_t old_size, size_t size) {
  if (size == 0) {
    free(block);
    return NULL;
  }
  puc_check_request(size);
  if (size > largest_block_size) largest_block_size = size;
  if (puc_observes_collector && puc_tracing) puc_count_allocation(size);
  /* libc aborts if malloc rounds a size up to 2 GiB. No memory holds such a block anyway. */
  const size_t max_block_size = 0x7ff00000;
  block = size >= max_block_size ? NULL : block ? realloc(block, size) : malloc(size);
  if (!block) puc_report_limit("memory");
  return block;
}

/* Ends the run if a string of this length is a finding, with one branch if the length is symbolic. Otherwise reports
   whether it is at least PUC_LARGE_STRING. The search seldom takes that side, where each length is a costly path. */
int puc_is_large_string(uint64_t length) {
  puc_check_request(length + STRING_OVERHEAD);
  return puc_is_symbolic(length) ? !chef_prefer(length < PUC_LARGE_STRING) : length >= PUC_LARGE_STRING;
}

/* This is string.rep for a large result. It doubles the bytes that it has, so that few steps are counted. */
int puc_push_repeated(lua_State *L, const char *text, size_t length, const char *separator, size_t separator_length,
                      size_t count) {
  count = puc_concrete(count), length = puc_concrete(length), separator_length = puc_concrete(separator_length);
  size_t total = count * length + (count - 1) * separator_length, filled = length;
  char *buffer = lua_newuserdata(L, total);
  memcpy(buffer, text, length);
  if (count > 1) filled = (char *)mempcpy(buffer + length, separator, separator_length) - buffer;
  for (; filled < total; filled *= 2) memcpy(buffer + filled, buffer, filled < total - filled ? filled : total - filled);
  lua_pushlstring(L, buffer, total);
  return 1;
}

/* Precedes table.concat on the first argument. The sum is computed only if the largest block makes it possible. */
void puc_check_table_concat(lua_State *L, int64_t first, int64_t last, size_t separator_length) {
  if (puc_is_symbolic(last - first) || puc_is_symbolic(separator_length) || last <= first) return;
  if ((uint64_t)last - first < CHEF_MAX_ALLOCATION / (largest_block_size + separator_length)) return;
  uint64_t total = 0;
  for (int64_t i = first; i <= last && lua_istable(L, 1); i++) {
    const TValue *element = get_element(hvalue(frame_register(L->ci, 0)), i);
    if (!ttisstring(element) && !ttisnumber(element)) return;
    total += (ttisstring(element) ? string_length(string_of(element)) : 1) + (i < last ? separator_length : 0);
    puc_is_large_string(total);
  }
}
