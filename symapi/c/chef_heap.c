/* A malloc that calls the hooks of chef_program.h. Link it into a program to have its heap checked.
 *
 * Each block lies between reserved bytes, and none is used twice, so that a stale pointer stays stale. */
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "chef_program.h"

enum { GAP = 16, PAGE = 1 << 16, NULL_BYTES = 1024, LIVE = 0x4c495645 };

/* The end of the gap before a block. */
typedef struct { uint32_t state, size; } header;

static uintptr_t next, end;

/* Linkers leave the lowest addresses empty, or to the far end of the stack. */
__attribute__((constructor)) static void guard_null(void) { chef_poison(NULL, NULL_BYTES, CHEF_NULL); }

static int make_room(size_t size) {
    if (size <= end - next) return 1;
    size = (size + PAGE - 1) / PAGE * PAGE;
    void *more = sbrk(size);
    if (more == (void *)-1) return 0;
    if ((uintptr_t)more != end) next = (uintptr_t)more;
    end = (uintptr_t)more + size;
    return 1;
}

void *aligned_alloc(size_t alignment, size_t size) {
    if (alignment < GAP) alignment = GAP;
    if (size > INT32_MAX / 2 || alignment > PAGE || !make_room(GAP + alignment + size + GAP)) {
        errno = ENOMEM;
        return NULL;
    }
    size = chef_concretize(size);
    char *first = (char *)next, *block = (char *)((next + GAP + alignment - 1) & -alignment);
    ((header *)block)[-1] = (header){LIVE, size};
    chef_reserved(first, block - first);
    chef_reserved(block + size, GAP);
    next = (uintptr_t)block + size + GAP;
    return block;
}

/* Returns the size of a live block, and gives it a state. */
static size_t visit(void *block, uint32_t state) {
    header *h = (header *)block - 1;
    chef_allocated(h, sizeof *h);
    if (h->state != LIVE) __assert_fail("no double free, and no invalid pointer", "chef_heap.c", __LINE__, "free");
    h->state = state;
    size_t size = h->size;
    chef_reserved(h, sizeof *h);
    return size;
}

void *malloc(size_t size) { return aligned_alloc(GAP, size); }

void free(void *block) {
    if (block) chef_freed(block, visit(block, 0));
}

size_t malloc_usable_size(void *block) { return block ? visit(block, LIVE) : 0; }

/* New memory is zero. */
void *calloc(size_t count, size_t size) {
    size_t total;
    return aligned_alloc(GAP, __builtin_mul_overflow(count, size, &total) ? SIZE_MAX : total);
}

void *realloc(void *block, size_t size) {
    size_t old_size = malloc_usable_size(block);
    void *moved = aligned_alloc(GAP, size);
    if (moved && block) {
        memcpy(moved, block, old_size < size ? old_size : size);
        free(block);
    }
    return moved;
}

int posix_memalign(void **block, size_t alignment, size_t size) {
    return (*block = aligned_alloc(alignment, size)) ? 0 : ENOMEM;
}

/* The names by which the C library allocates for itself. zig links its own ahead of these. */
__attribute__((weak)) void *__libc_malloc(size_t size) { return malloc(size); }
__attribute__((weak)) void *__libc_calloc(size_t count, size_t size) { return calloc(count, size); }
__attribute__((weak)) void __libc_free(void *block) { free(block); }
