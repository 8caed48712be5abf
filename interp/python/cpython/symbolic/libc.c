/* These replace libc's. Its string functions read a word at a time, and so past the length. */
#include "Python.h"

#include "chef_python.h"

#define REPLACEMENT __attribute__((no_builtin))

REPLACEMENT int memcmp(const void *left, const void *right, size_t size)
{
    const uint8_t *a = left, *b = right;
    size_t i = 0;
    if (!CHEF_SYMBOLIC_BYTES(a, size) && !CHEF_SYMBOLIC_BYTES(b, size)) {
        while (i < size && a[i] == b[i])
            i++;
        return i < size ? a[i] - b[i] : 0;
    }
    int equal = 1, less = 0;
    for (size = chef_concretize(size); i < size && (chef_is_symbolic_value(equal) || equal); i++) {
        less = chef_opaque(less | (equal & (a[i] < b[i])));
        equal = chef_opaque(equal & (a[i] == b[i]));
    }
    return chef_opaque(equal ? 0 : chef_opaque(less ? -1 : 1));
}

REPLACEMENT void *memchr(const void *memory, int needle, size_t size)
{
    for (const char *s = memory; size; s++, size--)
        if (*s == (char)needle)
            return (void *)s;
    return NULL;
}

REPLACEMENT char *strchr(const char *s, int needle)
{
    for (; *s != (char)needle; s++)
        if (!*s)
            return NULL;
    return (char *)s;
}

/* libc's aborts when malloc rounds a size up to 2 GiB, which it takes as negative. */
void *sbrk(intptr_t bytes)
{
    enum { PAGE_BYTES = 1 << 16 };
    size_t pages = __builtin_wasm_memory_grow(0, (size_t)bytes / PAGE_BYTES);
    return pages == (size_t)-1 ? (errno = ENOMEM, (void *)-1) : (void *)(pages * PAGE_BYTES);
}
