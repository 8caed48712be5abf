/* Work on bytes that may be symbolic, with as few branches as its result allows. */
#include "internals.h"

const unsigned char puc_classes[256] = {
    [0 ... 8] = PUC_CONTROL,
    ['\t' ... '\r'] = PUC_CONTROL | PUC_SPACE,
    [14 ... 31] = PUC_CONTROL,
    [' '] = PUC_SPACE,
    ['!' ... '/'] = PUC_PUNCT,
    ['0' ... '9'] = PUC_DIGIT | PUC_HEX,
    [':' ... '@'] = PUC_PUNCT,
    ['A' ... 'F'] = PUC_UPPER | PUC_HEX,
    ['G' ... 'Z'] = PUC_UPPER,
    ['[' ... '`'] = PUC_PUNCT,
    ['a' ... 'f'] = PUC_LOWER | PUC_HEX,
    ['g' ... 'z'] = PUC_LOWER,
    ['{' ... '~'] = PUC_PUNCT,
    [127] = PUC_CONTROL,
};

/* Concretizes bytes in place. Each keeps its value, so they may be part of a string. */
void puc_concretize_bytes(const char *bytes, size_t size) {
  for (size_t i = 0; i < size; i++) ((char *)bytes)[i] = chef_concretize((unsigned char)bytes[i]);
}

/* Returns the condition, and leaves the one branch to the caller. */
int puc_equal_bytes(const char *a, const char *b, size_t size) {
  int equal = 1;
  for (size_t i = 0; i < size; i++) {
    int same = opaque(a[i] == b[i]);
    if (chef_is_symbolic_value(same)) equal = opaque(equal & same);
    else if (!same) return 0;
  }
  return equal;
}

const char *puc_find_bytes(const char *text, size_t size, const char *needle, size_t needle_size) {
  needle_size = chef_concretize(needle_size);
  /* An alphabet is searched for a symbolic character: one load returns its index. */
  if (needle_size == 1 && puc_is_symbolic(*needle) && !chef_is_symbolic(text, size) && size <= 256) {
    unsigned char is_member[256] = {0}, indexes[256] = {0}, c = *needle;
    for (size_t at = size; at-- > 0;) is_member[(unsigned char)text[at]] = 1, indexes[(unsigned char)text[at]] = at;
    return chef_concretize(is_member[c]) ? text + indexes[c] : NULL;
  }
  for (size_t at = 0; opaque(at + needle_size <= size); at++) {
    if (puc_equal_bytes(text + at, needle, needle_size)) return text + at;
  }
  return NULL;
}

/* Tests c against the [set] of a pattern, which runs from `open` to `close`. */
int puc_match_set(int c, const char *open, const char *close, int (*match_class)(int, int)) {
  const unsigned char *item = (const unsigned char *)open + 1, *end = (const unsigned char *)close;
  int negated = chef_concretize(*item == '^'), member = 0;
  for (item += negated; item < end; item++) {
    if (*item == '%') {
      member |= match_class(c, *++item);
    } else if (item + 2 < end && item[1] == '-') {
      member |= opaque(item[0] <= c) & opaque(c <= item[2]);
      item += 2;
    } else {
      member |= *item == c;
    }
    member = opaque(member);
  }
  return member ^ negated;
}

/* A C string seldom ends early by design, so inputs with no NUL in it come first. */
static inline int is_end(char c) { return puc_is_symbolic(c != 0) ? !chef_prefer(c != 0) : c == 0; }

size_t puc_strlen(const char *s) {
  size_t length = 0;
  while (!is_end(s[length])) length++;
  return length;
}

/* The functions below replace libc's, for libc's own callers too. Those read a word at a time, which
   fuses four input bytes into one expression. */
#define REPLACEMENT __attribute__((no_builtin))

REPLACEMENT char *strcpy(char *restrict to, const char *restrict from) { return memcpy(to, from, strlen(from) + 1); }

REPLACEMENT void *memchr(const void *memory, int character, size_t size) {
  for (const char *s = memory; size; s++, size--) {
    if (character ? *s == (char)character : is_end(*s)) return (void *)s;
  }
  return NULL;
}

REPLACEMENT char *strchr(const char *s, int character) {
  for (; *s != (char)character; s++) {
    if (is_end(*s)) return NULL;
  }
  return (char *)s;
}

REPLACEMENT size_t strspn(const char *s, const char *set) {
  for (size_t length = 0;; length++) {
    int member = 0;
    for (const char *c = set; *c; c++) member = opaque(member | (s[length] == *c));
    if (!member) return length;
  }
}
