/* High-level program counters: a name for each function that is the same in every process. */
#include "internals.h"

#define CHEF_MODULE_SOURCE "@/chef/lib/chef"

int puc_tracing, puc_logs_keys;
const uint32_t *puc_last_jump;

/* A function is named by its index among its parent's functions, since two may share a line. */
static void name_function(Proto *p, uint64_t id, int is_logged) {
  for (int i = 0; i < p->sizecode; i++) id = mix_hash(id, GET_OPCODE(p->code[i]));
  /* Bit 54 keeps the base from being 0, and the offsets below 2^56. */
  p->hlpc_base = is_logged ? (id >> 10 | (uint64_t)1 << 54) - (uintptr_t)p->code : 0;
  p->is_library = 0;
  p->role_cache.call_index = -1;
  for (int i = 0; i < p->sizep; i++) name_function(p->p[i], mix_hash(id, i + 1), is_logged);
}

/* The name of a chunk made from a string is that string, which may be symbolic, so only a file's name counts. */
void puc_name_chunk(Proto *chunk) {
  const char *source = chunk->source ? getstr(chunk->source) : "";
  uint64_t id = 1;
  int is_logged = 1;
  if (source[0] == '@') {
    for (const char *c = source; *c; c++) id = mix_hash(id, (unsigned char)*c);
    is_logged = strncmp(source, CHEF_MODULE_SOURCE, sizeof CHEF_MODULE_SOURCE - 1) != 0;
    if (is_logged) puc_note_file(source + 1);
  }
  name_function(chunk, id, is_logged);
}

void puc_mark_library(Proto *p, int kind) {
  p->is_library = kind;
  for (int i = 0; i < p->sizep; i++) puc_mark_library(p->p[i], kind);
}

uint64_t puc_get_function_id(const Proto *p) { return p->hlpc_base + (uintptr_t)p->code; }
