/* The request `locate`. The collector frees a file's main function once it has run, so each file is compiled again,
   which gives it the same HLPCs. */
#include "internals.h"

typedef struct File {
  struct File *next;
  char name[];
} File;

static File *files;

void puc_note_file(const char *name) {
  if (chef_optimize) return;
  for (File *file = files; file; file = file->next) {
    if (strcmp(file->name, name) == 0) return;
  }
  File *file = malloc(sizeof(File) + strlen(name) + 1);
  if (!file) return;
  strcpy(file->name, name);
  file->next = files;
  files = file;
}

/* The compiler ends each function with a return of its own, which most never reach. */
static int get_source_line(const Proto *p, int index) {
#ifdef PUC_54
  if (GET_OPCODE(p->code[index]) == OP_VARARGPREP) return 0;
#endif
  return index == p->sizecode - 1 ? -line_at(p, index) : line_at(p, index);
}

/* An instruction is logged by the address that follows it. */
static void write_functions(FILE *out, const Proto *p, int is_top) {
  fprintf(out, "%s{\"pc\":\"%llu\",\"line\":%d,\"top\":%d,\"spans\":[", is_top ? "" : ",",
          (unsigned long long)puc_get_function_id(p) + sizeof(Instruction), p->linedefined, is_top);
  for (int i = 0; i < p->sizecode; i++) fprintf(out, "%s%zu,%d", i ? "," : "", (i + 1) * sizeof(Instruction), get_source_line(p, i));
  fputs("]}", out);
  for (int i = 0; i < p->sizep; i++) write_functions(out, p->p[i], 0);
}

static int has_word(const char *words, size_t size, const char *expected) {
  for (const char *word = words; word < words + size; word += strlen(word) + 1) {
    if (strcmp(word, expected) == 0) return 1;
  }
  return 0;
}

void puc_reply_locate(lua_State *L, const char *known, size_t known_size) {
  char *json, name[PUC_TEXT_BYTES];
  size_t size;
  const char *separator = "";
  FILE *out = open_memstream(&json, &size);
  fputs("{\"files\":[", out);
  for (File *file = files; file; file = file->next) {
    if (has_word(known, known_size, file->name)) continue;
    *puc_write_text(name, file->name) = '\0';
    fprintf(out, "%s{\"file\":\"%s\",\"functions\":[", separator, name);
    if (luaL_loadfile(L, file->name) == 0) write_functions(out, proto_of(stack_top(L) - 1), 1);
    lua_pop(L, 1);
    fputs("]}", out);
    separator = ",";
  }
  fputs("]}", out);
  fclose(out);
  chef_reply(json, size);
  free(json);
}
