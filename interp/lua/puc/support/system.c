/* The files and processes that Lua uses. The module chef.system reports those that the sandbox does not model. */
#include <errno.h>
#include <fcntl.h>
#include <stdio_ext.h>
#include <unistd.h>

#include "internals.h"

int puc_is_loading_test_file;

/* A null command asks whether there is a shell. */
int puc_system(const char *command) {
  errno = command ? ENOSYS : 0;
  return command ? -1 : 1;
}

FILE *puc_popen(void) {
  errno = ENOSYS;
  return NULL;
}

/* The files that are open for writing. */
typedef struct Writer {
  struct Writer *next;
  FILE *file;
  char path[];
} Writer;

static Writer *writers;

/* A stock interpreter may have collected, and so flushed and closed, the files that are no longer referenced. */
FILE *puc_fopen(const char *path, const char *mode) {
  for (Writer *writer = writers; writer; writer = writer->next) {
    if (__fpending(writer->file) && !strcmp(writer->path, path) && puc_may_have_collected()) fflush(writer->file);
  }
  FILE *file = fopen(path, mode);
  if (!file && errno == EMFILE) puc_report_limit("the number of open files");
  Writer *writer = file && strpbrk(mode, "wa+") ? malloc(sizeof(Writer) + strlen(path) + 1) : NULL;
  if (writer) {
    *writer = (Writer){writers, file};
    strcpy(writer->path, path);
    writers = writer;
  }
  return file;
}

int puc_fclose(FILE *file) {
  Writer **link = &writers;
  while (*link && (*link)->file != file) link = &(*link)->next;
  Writer *closed = *link;
  if (closed) *link = closed->next;
  free(closed);
  return fclose(file);
}

/* Reports whether Lua 5.1 is to skip a byte-order mark. A simulation also explores the stock behavior. */
int puc_accept_byte_order_mark(void) {
  if (puc_is_loading_test_file) return 1;
  return !report_unmodeled("a byte-order mark, which stock Lua 5.1 rejects") || chef_make_symbolic(0, 1) == 0;
}

/* Makes an empty file, as mkstemp does, and reports whether that failed. */
int puc_tmpname(char *name) {
  static unsigned file_count;
  int file;
  do {
    sprintf(name, "/tmp/lua_%06u", file_count++);
    file = open(name, O_WRONLY | O_CREAT | O_EXCL, 0600);
  } while (file < 0 && errno == EEXIST);
  return file < 0 || close(file) != 0;
}

FILE *puc_tmpfile(void) {
  char name[32];
  return puc_tmpname(name) ? NULL : puc_fopen(name, "w+");
}

static struct {
  const char *text;
  size_t length, position;
} source;

/* One byte at a time, so that a symbolic length forks only as far as the program reads. */
static ssize_t read_text(void *cookie, char *buffer, size_t size) {
  if (size == 0 || source.position >= source.length) return 0;
  *buffer = source.text[source.position++];
  return 1;
}

/* Returns a stream that reads the text, and closes the one given before. */
FILE *puc_open_text(const char *text, size_t length) {
  static FILE *stream;
  if (stream) fclose(stream);
  source.text = text, source.length = length, source.position = 0;
  stream = fopencookie(NULL, "r", (cookie_io_functions_t){.read = read_text});
  if (stream) setvbuf(stream, NULL, _IONBF, 0);
  return stream;
}
