/* What a program under `chef run` can tell Chef. docs/programs.md is the manual. */
#ifndef CHEF_PROGRAM_H
#define CHEF_PROGRAM_H

#include <string.h>

#ifdef __cplusplus
extern "C" {
#endif

#include "chef.h"

CHEF_IMPORT(label) void chef_label(const char *name, size_t size);

/* Lets memory hold any value. A finding shows it under the name: as a signed integer if it has the size of one. */
static inline void chef_mark(void *memory, size_t size, const char *name) {
    chef_label(name, strlen(name));
    if (size == 2 || size == 4 || size == 8) {
        int64_t high = INT64_MAX >> (64 - 8 * size), value = chef_make_symbolic(-high - 1, high);
        memcpy(memory, &value, size);
        return;
    }
    static const chef_range any_byte = {0, 255};
    chef_make_symbolic_sequence(memory, 1, size, size, &any_byte, 1);
}

/* Marks a variable, an array or a field, under its own name. */
#define CHEF_MARK(object) chef_mark(&(object), sizeof(object), #object)

/* Is assert, whether or not NDEBUG is defined. */
_Noreturn void __assert_fail(const char *, const char *, int, const char *);
#define chef_assert(condition) ((condition) ? (void)0 : __assert_fail(#condition, __FILE__, __LINE__, __func__))

enum chef_poison { CHEF_USABLE, CHEF_RESERVED, CHEF_FREED, CHEF_NULL };
CHEF_IMPORT(poison) void chef_poison(const void *memory, size_t size, enum chef_poison poison);

/* The hooks of an allocator. To touch reserved or freed bytes is a finding, until they are allocated. */
static inline void chef_reserved(const void *memory, size_t size) { chef_poison(memory, size, CHEF_RESERVED); }
static inline void chef_allocated(const void *memory, size_t size) { chef_poison(memory, size, CHEF_USABLE); }
static inline void chef_freed(const void *memory, size_t size) { chef_poison(memory, size, CHEF_FREED); }

#ifdef __cplusplus
}
#endif

#endif
